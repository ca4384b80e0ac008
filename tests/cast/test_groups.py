"""Groups: how they relate, where they stand, and how takes and edits reach them all."""

import json
from itertools import combinations

import bpy
import numpy as np
import pytest

import characters
import stage
from mamm import cli
from mamm.blender.files.importing import import_file
from mamm.core.example.dance import BONES
from mamm.job.tools.casting import new_marks
from playing import empty_scene, joints

ops = bpy.ops.mamm
FRAMES = range(1, 201)
OPPOSITE = [list(BONES).index(name.translate(str.maketrans("LR", "RL"))) for name in BONES]


def played(rig):
    return rig.mamm.active_take.source_frames()


def about_centre(rig, frames=FRAMES):
    order = [rig.pose.bones.find(name) for name in BONES]
    seen = joints(rig, frames)[:, order]
    return seen - seen.mean(1, keepdims=True) * (1, 1, 0)


def differ(a, b):
    return np.linalg.norm(a - b, axis=2).mean() / stage.HEIGHT


def least_gap(rigs, frames=FRAMES):
    pairs = combinations([joints(rig, frames) for rig in rigs], 2)
    return min(np.linalg.norm(a[:, :, None] - b[:, None], axis=3).min() for a, b in pairs)


def test_a_group_in_unison_is_one_take_and_keeps_to_its_marks(cast, tmp_path):
    lead, *others = cast
    stage.align(lead, length=200)
    for rig in cast:
        assert np.abs(stage.centre(rig, FRAMES) - rig.location.x).max() < 0.6 * stage.HEIGHT
    assert max(differ(about_centre(lead), about_centre(rig)) for rig in others) < 0.005
    first = played(lead)
    stage.align(others[1], seed=0)  # Align on any of them is the lead's.
    stage.align(lead, seed=4)
    assert played(others[2]) == played(lead) != first
    others[0].mamm.take_index = 0
    assert [rig.mamm.take_index for rig in cast] == [0] * 4
    ops.delete_take()
    stage.reopen(tmp_path / "cast.blend")
    cast = bpy.data.objects["Dancer"].mamm.active_take.cast()
    assert [len(take.id_data.mamm.takes) for take in cast] == [2] * 4


def test_each_section_has_its_own_relation(cast):
    lead = cast[0]
    lead.mamm.control, lead.mamm.cast.delay = "LABELS", 1
    for number, together in enumerate(("MIRROR", "CANON", "FREE")):
        lead.mamm.labels.add(together, 1 + 150 * number, 150).together = together
    stage.align(lead)
    assert not lead.mamm.active_take.mirrored_frames().any()
    image = about_centre(cast[3], range(1, 120))[:, OPPOSITE] * (-1, 1, 1)
    assert differ(about_centre(lead, range(1, 120)), image) < 0.02
    assert played(cast[1])[:150] == played(lead)[:150]
    for rank, rig in enumerate(cast):
        assert played(rig)[150:300] == played(lead)[150 - 15 * rank :][:150]
    free = [np.array(played(rig)[300:]) for rig in cast]
    assert max((np.abs(a - b) <= 3).mean() for a, b in combinations(free, 2)) < 0.5


def test_free_dancers_on_close_marks_step_aside(cast):
    for number, rig in enumerate(cast):
        rig.location.x = 1.45 * number
    cast[0].mamm.cast.together = "FREE"
    stage.align(cast[0], length=200)
    assert least_gap(cast) > 0.08 * stage.HEIGHT


def test_dancers_who_cannot_keep_apart_are_named(cast):
    cast[1].location.x = 0.1
    assert 'touches "Dancer.001"' in stage.align(cast[0], length=60).notice


def test_an_edit_reaches_all_who_play_the_move_but_one_that_is_taken_out(cast):
    lead, second, third, alone = cast
    lead.mamm.cast.together, lead.mamm.cast.delay = "CANON", 1
    stage.align(lead, length=200)
    alone.mamm.active_take.shares_edits, before = False, played(alone)
    bpy.context.view_layer.objects.active = second
    ops.put_move(frame=76, action="Dance", source_frame=300, length=40)
    for rig, start in ((lead, 60), (second, 75), (third, 90)):
        assert played(rig)[start:][:40] == list(range(300, 340))
        assert np.abs(stage.centre(rig, FRAMES) - rig.location.x).max() < 0.6 * stage.HEIGHT
    assert played(alone) == before
    bpy.context.view_layer.objects.active, before = alone, played(lead)
    ops.mirror_move(frame=100)
    assert (played(lead), lead.mamm.active_take.mirrored_frames().any()) == (before, False)


@pytest.mark.parametrize("together", ["UNISON", "FREE"])
def test_a_redo_a_new_length_a_bake_and_live_are_for_the_whole_cast(cast, together):
    lead, last = cast[0], cast[3]
    lead.mamm.cast.together = together
    stage.align(lead, length=300)
    before, seen = played(last), joints(last, range(1, 60))
    ops.redo_range(start=150, end=250)
    assert (played(last)[:130], played(last) != before) == (before[:130], True)
    assert np.abs(joints(last, range(1, 60)) - seen).max() < 1e-4
    ops.resize_take(end=360)
    before = played(last)
    ops.bake_again()
    assert (len(before), played(last)) == (360, before)
    bpy.context.window_manager.mamm.live = True
    for lead.mamm.seed in (5, 6):
        stage.settle()
    bpy.context.window_manager.mamm.live = False
    assert [len(rig.mamm.takes) for rig in cast] == [4] * 4
    assert [take.id_data for take in last.mamm.active_take.cast()] == cast
    assert (played(last) == played(lead)) == (together == "UNISON")


def test_several_takes_are_several_shots(cast):
    stage.align(cast[0], length=90, take_count=2)
    assert [(len(rig.mamm.takes), rig.mamm.take_index) for rig in cast] == [(2, 0)] * 4
    first, cast[0].mamm.take_index = played(cast[2]), 1
    assert first != played(cast[2]) == played(cast[0])


def test_a_formation_is_reached_and_held_by_other_characters_too(scene, cast):
    lead, (stranger, _) = cast[0], characters.build(characters.person(2), 2)
    stranger.location, marks = (9.6, 0, 0), [(x * 2.2, 1.5 * (x % 2), 0) for x in (3, 1, 4, 0, 2)]
    lead.mamm.cast.group.objects.link(stranger)
    bpy.context.view_layer.objects.active = lead
    ops.add_formation(frame=240, marks=new_marks(scene, "Zigzag", marks).name)
    lead.mamm.cast.formations[0].frame_end = 300
    stage.align(lead, length=300)
    assert played(stranger) == played(lead)
    assert not stranger.mamm.clips
    for rig, mark in zip([*cast, stranger], sorted(marks), strict=True):
        path = rig.mamm.active_take.performed().path
        assert np.abs(path[[239, 299], :2] - mark[:2]).max() < 0.02
    for rig, mark in zip(cast, sorted(marks), strict=False):
        assert abs(stage.centre(rig, [240])[0] - complex(*mark[:2])) < 0.12 * stage.HEIGHT
    count = len(bpy.data.actions)
    stage.align(lead, seed=2)
    assert len(bpy.data.actions) == count + 5  # Its clip is retargeted once.


@pytest.mark.parametrize(
    ("count", "frame", "message"),
    [(3, 150, "3 marks for 4 performers"), (4, 10, "too far: from frame 1"), (4, 999, "outside")],
)
def test_a_bad_formation_changes_nothing(scene, cast, count, frame, message):
    ops.add_formation(
        frame=frame, marks=new_marks(scene, "F", [(n, 2, 0) for n in range(count)]).name
    )
    with stage.refused(message):
        stage.align(cast[0], length=200)


def test_a_group_walks_its_leads_route_side_by_side(scene):
    ops.load_example(walk=True)
    lead, other = bpy.context.object, bpy.data.objects.new("Other", bpy.context.object.data)
    scene.collection.objects.link(other)
    other.location.x = 6
    other.select_set(True)
    ops.make_cast()
    frames = stage.align(lead).frames
    assert np.abs(stage.centre(other, frames) - stage.centre(lead, frames) - 6).max() < 0.01


def test_the_group_example_aligns_cleanly(scene):
    ops.load_example(group=True)
    takes = stage.align(bpy.context.object).cast()
    assert [take.notice for take in takes] == [""] * 5
    assert sum(take.mirrored_frames().all() for take in takes) == 2


def test_files_hold_everyone_and_a_farm_shares_one_solve(cast, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    words = ["align", "in.blend", "--together", "free", "--frames", "60", "--report", "r.json"]

    def performers(*more):
        assert cli.main([*words, *more]) == 0
        report = json.loads((tmp_path / "r.json").read_text())
        return {performer["rig"]: performer["moves"] for performer in report["performers"]}

    whole = performers("-o", "all.glb", "--save-solution", "solved")
    parts = [performers("-o", "p.bvh", "--solution", "solved", "--part", f"{n}/2") for n in (1, 2)]
    assert (parts[0] | parts[1], [*parts[1]][1:]) == (whole, ["Dancer.001", "Dancer.003"])
    assert len(list(tmp_path.glob("p*.bvh"))) == 4
    assert cli.main([*words, "-o", "x.bvh", "--solution", "solved", "--seed", "1"]) == 2
    scene = empty_scene()
    import_file(tmp_path / "all.glb")
    rigs = [other for other in scene.objects if other.type == "ARMATURE"]
    assert [np.ptp(joints(rig, range(60)), axis=0).max() > 0.1 for rig in rigs] == [True] * 4


@pytest.mark.parametrize("together", ["UNISON", "MIRROR", "CANON"])
def test_the_leads_own_pose_is_pinned_for_all_and_stays_through_an_edit(scene, cast, together):
    lead, last = cast[0], cast[-1]
    lead.mamm.cast.together = together
    stage.align(lead, length=150)
    scene.frame_set(40)
    lead.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    ops.add_pin(hand_made=True)
    stage.align(lead)
    (pin,) = last.mamm.active_take.pins
    assert (pin.frame > 40, pin.mirrored) == (together == "CANON", together == "MIRROR")
    frame = pin.frame
    for _ in range(2):
        scene.frame_set(frame)
        assert abs(last.pose.bones["head"].rotation_quaternion.x) == pytest.approx(0.6, abs=1e-3)
        ops.resize_take(end=140)


def test_only_the_lead_is_directed_and_all_show_their_sources_together(scene, cast):
    stage.align(cast[0], length=60)
    bpy.context.view_layer.objects.active = cast[1]
    assert not (ops.add_pin.poll() or ops.add_hit.poll() or ops.add_place.poll())
    ops.show_source()
    assert [rig.mamm.take_index for rig in cast] == [-1] * 4
    ops.add_hit(frame=20)
    with pytest.raises(RuntimeError, match="follows its lead"):
        stage.align(cast[0])
