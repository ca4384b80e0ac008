"""Edits change a take where they are made, and nowhere else."""

import bpy
import numpy as np
import pytest

import quality
import stage
from mamm.blender.animation import actions, curves
from mamm.core.maths import rotations
from mamm.core.model.pulse import pulse_of
from mamm.core.rig import layout
from mamm.job import run
from mamm.job.reading import from_panel
from mamm.job.tools import audition
from mamm.job.tools.editing import Editor, selected_move
from mamm.job.tools.example import add_stroke
from playing import empty_scene, joints

ops = bpy.ops.mamm
HEAD = 'pose.bones["head"].rotation_quaternion'
STILL = 1e-3 * stage.HEIGHT
FAR = np.r_[0:60, 480:540]
"""Rows that no edit near the middle may reach."""


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    """A file with one take of a song, its joints, and the dance's own hardest jolt."""
    empty_scene()
    rig, folder = stage.dancer(), tmp_path_factory.mktemp("editing")
    natural = quality.jolt(joints(rig)).max()
    ops.add_sound(filepath=str(stage.wav(folder)))
    stage.align(rig, length=540)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "take.blend"))
    return folder / "take.blend", joints(rig), natural


@pytest.fixture
def rig(saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved[0]))
    return bpy.data.objects["Dancer"]


def move_at(rig, frame):
    return next(move for move in rig.mamm.active_take.moves if move.frame_end >= frame)


def middle_cut(rig):
    return min((m.frame_start for m in rig.mamm.active_take.moves), key=lambda f: abs(f - 270))


def gaps(before, after):
    return np.linalg.norm(after - before, axis=2).max(1)


EDITS = {
    "cut": lambda cut: ops.move_cut(frame=cut, to=cut + 15),
    "swap": lambda cut: ops.swap_move(frame=cut - 1, source_frame=400),
    "slip": lambda cut: ops.slip_move(frame=270, by=40),
    "fade": lambda cut: ops.set_transition(frame=cut, length=40),
    "mirror": lambda cut: ops.mirror_move(frame=270),
    "repeat": lambda cut: ops.repeat_move(frame=cut - 1),
    "delete": lambda cut: ops.delete_move(frame=cut - 1),
    "redo": lambda cut: ops.redo_range(start=200, end=340),
    "pin": lambda cut: (ops.add_pin(frame=270, source_frame=stage.MOVES["kick"]), ops.align()),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_local_and_smooth(saved, rig, name):
    _, before, natural = saved
    cut = middle_cut(rig)
    copy_end = 2 * cut - move_at(rig, cut - 1).frame_start
    EDITS[name](cut)
    after, take = joints(rig), rig.mamm.active_take
    far = FAR[(cut > FAR) | (copy_end + 105 < FAR)] if name == "repeat" else FAR
    assert gaps(before, after)[far].max() < STILL
    assert stage.pose_gap(before, after)[180:400].max() > 0.01
    assert quality.jolt(after).max() < 1.5 * natural
    assert [m.frame_start for m in take.moves] == [1, *(m.frame_end + 1 for m in take.moves)][:-1]
    assert all(m.source_start == take.source_frames()[m.frame_start - 1] for m in take.moves)
    assert not stage.hand_keyed(take)


@pytest.mark.parametrize("into", [-3, 0, 3])
def test_a_redo_that_ends_in_a_transition_is_smooth(saved, rig, into):
    cuts = [m.frame_start for m in rig.mamm.active_take.moves if m.fade_before and m.fade_after]
    start, stop = cuts[1] + into, cuts[-1] + into
    ops.redo_range(start=start, end=stop - 1)
    after = joints(rig)
    assert gaps(saved[1], after)[np.r_[: start - 1, stop - 1 : 540]].max() < STILL
    assert stage.pose_gap(saved[1], after).max() > 0.01
    assert quality.jolt(after).max() < 1.5 * saved[2]


def test_a_pin_is_local_after_the_button_has_chosen_another_seed(rig):
    run.Job(from_panel(bpy.context.scene, rig).with_seed(7)).finish()
    played = rig.mamm.active_take.source_frames()
    EDITS["pin"](0)
    assert rig.mamm.active_take.action.name.endswith("195-345")
    assert rig.mamm.active_take.source_frames()[:190] == played[:190]


def test_the_moves_are_what_was_asked_for(rig):
    cut, take = middle_cut(rig), rig.mamm.active_take
    played = take.source_frames()
    bpy.context.window_manager.mamm.move_frame = cut
    ops.move_cut(to=cut + 9)
    assert take.moves[selected_move(take)].frame_start == cut + 9
    assert take.source_frames()[cut + 8 :] == played[cut + 8 :]
    keys = stage.keys_of(take.action)
    ops.split_move(frame=cut + 20)
    assert (move_at(rig, cut + 20).frame_start, stage.keys_of(take.action)) == (cut + 20, keys)
    rig.animation_data.action.name, other = "Renamed", bpy.data.actions["Dance"].copy()
    ops.swap_move(frame=cut + 9, source_frame=301, action=other.name)
    ops.mirror_move(frame=cut + 9)
    ops.set_transition(frame=cut + 9, length=5)
    move = move_at(rig, cut + 9)
    assert (move.action, move.source_start, move.mirrored) == (other, 301, True)
    assert (move.fade_before, move.fade_after, take.moment_at(cut + 9)) == (
        2,
        3,
        (other, 301, True),
    )
    with stage.refused("There is no cut at frame .* Choose the nearest, at"):
        ops.move_cut(frame=cut + 10, to=cut)
    with stage.refused("can go from"):
        ops.move_cut(frame=cut + 9, to=cut + 20)
    with stage.refused("has no frame 9000"):
        ops.swap_move(frame=cut, source_frame=9000)
    with stage.refused("outside the take"):
        ops.delete_move(frame=541)


def test_slips_and_offers_keep_the_dance_in_step(rig):
    rig.mamm.active_take.settings.sound.dance_tempo = 120
    source = stage.captured(rig)
    count, first = pulse_of(source.motions[0], 120).count, source.clips[0].first
    beat = count[move_at(rig, 270).source_start - first]
    ops.find_swaps(frame=270, count=3)
    starts = [offer.source_frame for offer in bpy.context.window_manager.mamm.swaps]
    ops.slip_move(frame=270, by=43)
    ahead = count[np.array([*starts, move_at(rig, 270).source_start]) - first] - beat
    assert len(set(starts)) == 3
    assert np.abs(ahead).min() > 1
    assert np.abs((ahead + 1) % 2 - 1).max() < 0.1


def test_a_preview_plays_the_swap_and_leaves_no_trace_even_in_a_saved_file(saved, rig, tmp_path):
    before, take = stage.everything(), rig.mamm.active_take
    editor = Editor(bpy.context.scene, take)
    audition.begin(take, lambda copy: editor.audition(editor.swapped(270, None, 400, None), copy))
    shown = joints(rig)
    bpy.context.scene.frame_set(before["frame"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "previewed.blend"))
    assert stage.everything() == before
    ops.swap_move(frame=270, source_frame=400)
    assert gaps(shown, joints(rig)).max() < 1e-5 < 0.1 < gaps(shown, saved[1]).max()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "previewed.blend"))
    assert gaps(joints(bpy.data.objects["Dancer"]), saved[1]).max() == 0


def test_a_locked_move_outlasts_align_a_redo_and_edits(rig):
    ops.lock_move(frame=270)
    move = move_at(rig, 270)
    rows = slice(move.frame_start - 1, move.frame_end)
    played = rig.mamm.active_take.source_frames()
    with stage.refused("is locked"):
        ops.mirror_move(frame=270)
    assert stage.align(rig, seed=5).source_frames() != played
    ops.redo_range(start=150, end=400)
    take = rig.mamm.active_take
    assert take.source_frames()[rows] == played[rows]
    assert np.flatnonzero(take.locked_frames()).tolist() == list(range(540))[rows]


def test_keys_made_by_hand_are_kept_or_named(rig):
    stage.key(rig, "location", [(0, 0, 0), (0, 0, 0.5)], [250, 290])
    for frame in (20, 270):
        stage.curve(rig, HEAD, 1).keyframe_points[frame - 1].co.y = 0.5
    ops.redo_range(start=440, end=500)
    with stage.refused("keys that you made in frame 270"):
        ops.mirror_move(frame=270)
    ops.mirror_move(frame=270, replace_keys=True)
    assert [stage.curve(rig, HEAD, 1).evaluate(f) > 0.4 for f in (20, 270)] == [True, False]
    assert curves.key_values(stage.curve(rig, "location", 2)).tolist() == [[250, 0], [290, 0.5]]
    with stage.refused("keys that you made in frame 20"):
        ops.mirror_move(frame=20)


@pytest.mark.parametrize("thin", [False, True])
def test_a_handle_that_was_moved_is_named_and_then_replaced(rig, thin):
    rig.mamm.thin = thin
    ops.bake_again()
    key = min(stage.curve(rig, HEAD, 1).keyframe_points, key=lambda key: abs(key.co.x - 270))
    frame, key.handle_right_type = key.co.x, "FREE"
    key.handle_right.y += 3
    with stage.refused(f"keys that you made in frame {frame:g}"):
        ops.mirror_move(frame=int(frame))
    ops.mirror_move(frame=int(frame), replace_keys=True)
    assert abs(stage.curve(rig, HEAD, 1).evaluate(frame + 0.4)) < 0.5


def test_a_key_on_a_baked_property_is_named(dancer):
    dancer["smile"] = 0.0
    for frame, dancer["smile"] in ((1, 0.0), (700, 1.0)):
        dancer.keyframe_insert('["smile"]', frame=frame)
    stage.align(dancer, length=100)
    dancer.keyframe_insert('["smile"]', frame=50)
    stage.curve(dancer, '["smile"]').keyframe_points[49].co.y = 5
    with stage.refused("keys that you made in frame 50"):
        ops.mirror_move(frame=50)


def test_an_edited_take_undoes_reopens_and_bakes_again_in_place(rig, tmp_path):
    def state():
        take = bpy.data.objects["Dancer"].mamm.active_take
        return stage.keys_of(take.action), take.record, [m.timing for m in take.moves]

    before = state()
    bpy.ops.ed.undo_push()
    ops.swap_move("EXEC_DEFAULT", True, frame=270, source_frame=400)
    bpy.ops.ed.undo_push()
    after = state()
    while state() == after:
        bpy.ops.ed.undo()
    assert state() == before
    bpy.ops.ed.redo()
    stage.reopen(tmp_path / "edited.blend")
    assert state() == after
    rig = bpy.data.objects["Dancer"]
    edited = joints(rig)
    ops.bake_again()
    assert np.median(gaps(edited, joints(rig))[FAR[60:]]) < STILL


@pytest.mark.parametrize("root", ["FREE", "IN_PLACE"])
def test_baking_again_keeps_the_steps_unless_the_source_has_others(walker, root):
    stage.align(walker, length=300, root=root)
    ops.redo_range(start=100, end=200)
    ops.split_move(frame=40)
    ops.mirror_move(frame=40)
    edited = joints(walker)
    ops.bake_again()
    again, toes = joints(walker), edited[..., 2].mean(0).argsort()[:2]
    assert gaps(edited[:, toes], again[:, toes]).max() < 7 * STILL
    for curve in stage.all_curves(walker.mamm.own_action()):
        if "thigh.L" in curve.data_path and curve.array_index == 3:
            for key in curve.keyframe_points:
                key.co.y += 0.1
    ops.bake_again()
    assert np.median(gaps(edited[:, toes], joints(walker)[:, toes])) > 0.1


@pytest.mark.parametrize(
    "settings", [{"thin": True}, {"loop": True}, {"root": "IN_PLACE"}], ids=lambda s: next(iter(s))
)
def test_a_walk_keeps_its_track_whatever_its_settings(walker, settings):
    natural, frames = quality.jolt(joints(walker)).max(), range(1, 421)
    stage.align(walker, length=400, **settings)
    frames = frames if "loop" in settings else frames[:400]
    for frame in {30, 50} - {move.frame_start for move in walker.mamm.active_take.moves}:
        ops.split_move(frame=frame)
    before = joints(walker, frames)
    ops.mirror_move(frame=40)
    edited = joints(walker, frames)
    assert gaps(before, edited)[170:310].max() < STILL < 0.1 < gaps(before, edited)[40]
    assert quality.jolt(edited).max() < 2.5 * natural
    ops.redo_range(start=200, end=300)
    assert gaps(edited, joints(walker, frames))[np.r_[:199, 300 : len(frames)]].max() < 2 * STILL


@pytest.mark.parametrize("root", ["FREE", "STAY"])
def test_a_redo_beside_a_loops_seam_leaves_it_closed(walker, root):
    natural = quality.jolt(joints(walker)).max()
    stage.align(walker, length=200, loop=True, root=root)
    for start, end in ((1, 60), (2, 60), (130, 199), (130, 200)):
        walker.mamm.take_index = 0
        ops.redo_range(start=start, end=end)
        assert quality.jolt(joints(walker, range(195, 208))).max() < 1.5 * natural


def test_a_redo_by_blend_fades_into_the_frames_that_it_keeps(walker):
    stage.align(walker, length=200, method="BLEND")
    roughest = quality.jolt(joints(walker)).max()
    ops.redo_range(start=30, end=100)
    assert quality.jolt(joints(walker)).max() < 1.5 * roughest


def test_an_edit_keeps_to_a_route_that_crosses_itself_on_the_upper_storey(scene, walker):
    """A ramp winds round one and a half times, so its end lies over its start."""
    natural, turn = quality.jolt(joints(walker)).max(), np.linspace(-0.5, 10.5, 200)
    spokes = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    rims = [radius * spokes + 0.35 * turn[:, None] * (0, 0, 1) for radius in (1.5, 2.5, 3.5)]
    ramp = bpy.data.objects.new("Ramp", bpy.data.meshes.new("Ramp"))
    faces = [(n, n + 200, n + 201, n + 1) for n in range(199)]
    ramp.data.from_pydata(np.r_[rims[0], rims[2]].tolist(), [], faces)
    scene.collection.objects.link(ramp)
    take = stage.align(walker, route=add_stroke(scene, rims[1][9:-9]), ground=ramp)
    frame, before = take.frames[-160], joints(walker)
    for at in {frame, frame + 30} - {move.frame_start for move in take.moves}:
        ops.split_move(frame=at)
    ops.mirror_move(frame=frame)
    after = joints(walker)
    assert gaps(before, after)[np.r_[: frame - 120, -10:0]].max() < STILL
    assert gaps(before, after)[frame + 15] > 0.1
    assert np.abs(np.abs(stage.centre(walker)) - 2.5).max() < 0.15 * stage.HEIGHT
    assert np.abs(after - before).mean(1)[:, 2].max() < 0.3
    assert quality.jolt(after).max() < 2 * natural
    assert quality.jolt(after)[np.r_[: frame - 30, frame + 60 : len(after)]].max() < 1.4 * natural


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_a_spin_more_or_less_leaves_no_jump_in_the_curves(scene, mode):
    def tracks(yaw):
        turns = rotations.product(rotations.about(rotations.UP, yaw), np.array([0.96, 0.28, 0, 0]))
        values = layout._from_quaternion(turns[:, None], mode, False)[:, 0, : 4 - (mode == "ZXY")]
        path = layout.rotation_property(mode)
        return [layout.Track((0, path, n), "", row) for n, row in enumerate(values.T)]

    bpy.ops.object.empty_add()
    body, action = bpy.context.object, bpy.data.actions.new("Spin")
    body.rotation_mode, yaw = mode, np.linspace(0, 8, 100)
    actions.write(action, (body,), tracks(yaw), 1)
    actions.assign(body, action, action.slots[0])
    scene.frame_set(90)
    before = np.array(body.matrix_world)
    spun = tracks(yaw + np.interp(range(100), (50, 79), (0, 2 * np.pi)))
    stage.write(action, (body,), spun, changed=slice(51, 79))
    scene.frame_set(90)
    assert np.allclose(body.matrix_world, before, atol=1e-4)
    keys = np.array(
        [curves.key_values(c)[:, 1] for c in stage.fcurves(body) if len(c.keyframe_points) > 2]
    )
    assert np.abs(np.diff(keys))[:, [49, 79]].max() < 0.5


def test_a_loop_whose_euler_angles_end_in_their_other_form_is_closed(scene):
    bpy.ops.object.empty_add()
    body, action = bpy.context.object, bpy.data.actions.new("Loop")
    rows = (0.1, 0.1, 0.1 + np.pi), (0.2, 0.2, np.pi - 0.2), (0.3, 3, 0.3 + 3 * np.pi)
    tracks = [layout.Track((0, "rotation_euler", n), "", np.array(r)) for n, r in enumerate(rows)]
    stage.write(action, (body,), tracks, loop=True)
    actions.assign(body, action, action.slots[0])
    assert np.allclose(np.cos([c.evaluate(4) - c.evaluate(2) for c in stage.fcurves(body)]), 1)


def test_labels_trim_or_ripple_and_the_scene_follows(scene, dancer):
    labels, scene.frame_end = dancer.mamm.labels, 50
    for name, start in (("A", 1), ("B", 41), ("A", 81)):
        labels.add(name, start, 40)
    stage.align(dancer, control="LABELS")
    assert scene.frame_end == 120
    ops.move_label(index=1, start=31, end=90)
    assert [(r.start, r.end) for r in labels.ranges] == [(1, 30), (31, 90), (91, 120)]
    ops.move_label(index=0, start=1, end=20, ripple=True)
    assert [(r.start, r.end) for r in labels.ranges] == [(1, 20), (21, 80), (81, 110)]
    assert scene.frame_end == 110
    with stage.refused('cover the label "B"'):
        ops.move_label(index=0, start=1, end=85)
