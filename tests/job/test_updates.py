"""An update notices what has changed, uses the take's own settings, and keeps the rest."""

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.blender.animation import curves
from mamm.job.tools.example import add_stroke
from playing import joints

ops = bpy.ops.mamm
STILL = 1e-4
LINE = np.c_[np.zeros(9), np.linspace(0, -12, 9), np.zeros(9)]


def gaps(before, after):
    return np.linalg.norm(after - before, axis=2).max(1)


def change_keys(action, times=1, plus=(0, 0), part=""):
    for curve in (curve for curve in stage.all_curves(action) if part in curve.data_path):
        keys = curves.key_values(curve) * np.float32((times, 1)) + np.float32(plus)
        curves.move_keys(curve, keys, slice(None))


def mirror_some(take, frame):
    for at in {frame, frame + 20} - {move.frame_start for move in take.moves}:
        ops.split_move(frame=at)
    ops.mirror_move(frame=frame)


def plane(**placing):
    active = bpy.context.object
    bpy.ops.mesh.primitive_plane_add(**placing)
    made, bpy.context.view_layer.objects.active = bpy.context.object, active
    return made


def test_an_edit_follows_a_clip_that_has_slid_and_refuses_one_that_is_retimed(dancer):
    take = stage.align(dancer, length=400)
    before, played = joints(dancer), np.array(take.source_frames())
    change_keys(bpy.data.actions["Dance"], plus=(40, 0))
    ops.set_transition(frame=take.moves[-1].frame_start, length=12)
    assert gaps(before, joints(dancer))[:100].max() < STILL
    assert not take.notice
    assert take.source_frames() == (played + 40).tolist()
    change_keys(bpy.data.actions["Dance"], times=2, plus=(-81, 0))
    with stage.refused('"Dance" is longer or shorter'):
        ops.mirror_move(frame=50)
    assert ops.bake_again() == {"FINISHED"}
    change_keys(bpy.data.actions["Dance"], times=0.02)
    with stage.refused('frames that "Dance" no longer has'):
        ops.bake_again()


def test_an_edit_takes_up_a_clip_that_was_polished_and_says_so_once(walker):
    take = stage.align(walker, length=300)
    before, root = joints(walker), take.performed().root
    change_keys(bpy.data.actions["Dance"], plus=(0, 0.2), part="forearm.L")
    ops.split_move(frame=21)
    assert gaps(before, joints(walker)).min() > 0.02
    assert np.abs(before - joints(walker))[:, material.FEET, 2].max() < 0.01
    assert np.abs(take.performed().root - root).max() < STILL
    assert '"Dance" has changed' in take.notice
    ops.split_move(frame=22)
    assert not take.notice


@pytest.mark.parametrize("how", ["pin", "edit", "redo"])
def test_the_whole_take_stands_on_the_ground_as_it_now_is(walker, how):
    ground = plane(size=99)
    take = stage.align(walker, length=400, ground=ground)
    ground.location.z = 0.3
    if how == "pin":
        ops.add_pin(frame=60, source_frame=take.source_frames()[59])
        assert stage.align(walker).action.name.endswith("1-135")
    else:
        ops.redo_range(start=30, end=90) if how == "redo" else mirror_some(take, 60)
    assert joints(walker)[..., 2].min(1) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("has_route", [False, True])
def test_a_take_goes_along_when_its_rig_is_moved(scene, walker, has_route):
    natural = quality.jolt(joints(walker)).max()
    take = stage.align(walker, length=400, route=add_stroke(scene, LINE) if has_route else None)
    walker.location, walker.rotation_euler.z = (4, 1, 0.5), 2
    before = joints(walker)
    mirror_some(take, 200)
    ops.redo_range(start=160, end=260)
    after = joints(walker)
    assert gaps(before, after)[np.r_[:80, 340:400]].max() < STILL
    assert np.abs(before - after).mean(1).max() < 0.5  # The rig was moved by 4 m.
    assert quality.jolt(after).max() < 2.5 * natural
    assert ('"Sketch" is now elsewhere' in walker.mamm.active_take.notice) == has_route


def test_a_redo_goes_to_a_handle_that_has_moved_and_an_edit_names_it(scene, walker):
    stage.align(walker, length=400)
    scene.frame_set(200)
    ops.start_here()
    ops.add_place(frame=200)
    scene.timeline_markers.remove(scene.timeline_markers[0])
    handle, take = scene.timeline_markers[0].mamm.handle, stage.align(walker)
    handle.location.x += 0.6
    mirror_some(take, 30)
    assert f'"{handle.name}" is now elsewhere' in take.notice
    ops.redo_range(start=100, end=300)
    assert abs(stage.centre(walker, [200])[0] - complex(*handle.location.xy)) < 0.15
    assert not walker.mamm.active_take.notice


@pytest.mark.parametrize("how", ["edit", "redo"])
def test_an_update_is_the_same_whatever_the_panel_says(scene, walker, how):
    def updated(**panel):
        walker.mamm.take_index = 0
        ops.bake_again()
        for name, value in panel.items():
            setattr(walker.mamm, name, value)
        walker.mamm.feet.choose(["foot.L"]) if panel else None
        take = walker.mamm.active_take
        ops.redo_range(start=100, end=200) if how == "redo" else mirror_some(take, 150)
        seen = joints(walker)
        while len(walker.mamm.takes) > 1:
            walker.mamm.take_index = 1
            ops.delete_take()
        return seen

    stage.align(walker, route=add_stroke(scene, LINE))
    others = {"route": None, "root": "IN_PLACE", "loop": True, "thin": True, "mirror": True}
    others |= {"plant_feet": False, "control": "SKETCH", "method": "BLEND", "seed": 9}
    assert gaps(updated(), updated(**others)).max() < STILL


def test_a_take_that_is_also_a_clip_can_be_redone(dancer):
    dancer.mamm.add_clip(stage.align(dancer, length=200).action)
    before = joints(dancer)
    ops.redo_range(start=50, end=100)
    assert gaps(before, joints(dancer))[100:].max() < STILL < gaps(before, joints(dancer)).max()


def test_a_notice_stays_with_its_frames_and_goes_with_its_cause(scene, walker):
    ground = plane(size=10, location=(0, -6, 0))
    take = stage.align(walker, route=add_stroke(scene, LINE), ground=ground)
    start, end = (np.array(span) for span in take.warnings()[0].spans)
    mirror_some(take, 10)
    near, far = take.warnings()[0].spans  # Only the first is within the edit's reach.
    assert (near[0], far) == (start[0], tuple(end))
    ops.resize_take(end=end[0] - 5)
    assert len(take.warnings()[0].spans) == 1
    ground.scale = 2, 2, 2
    mirror_some(take, 100)
    assert not take.notice


@pytest.mark.parametrize(
    "settings", [{}, {"thin": True}, {"method": "BLEND"}, {"root": "IN_PLACE"}], ids=str
)
def test_a_take_is_made_longer_and_shorter_and_the_rest_stays(scene, dancer, settings):
    natural = quality.jolt(joints(dancer)).max()
    take = stage.align(dancer, length=200, **settings)
    before, played = joints(dancer), take.source_frames()
    natural = max(natural, quality.jolt(before).max())
    ops.resize_take(start=-49, end=300)
    after = joints(dancer)
    assert (take.frames, len(dancer.mamm.takes), scene.frame_end) == (range(-49, 301), 1, 300)
    assert take.source_frames()[50:250] == played
    assert gaps(before, after[50:250]).max() < STILL
    assert quality.jolt(after)[np.r_[30:55, 245:270]].max() < 1.5 * natural
    assert quality.limb_speed(after[-60:]).mean() > 0.3 * quality.limb_speed(before).mean()
    ops.resize_take(start=21, end=150)
    assert take.action.frame_range[:] == (21, 150)
    assert gaps(before[20:150], joints(dancer)).max() < STILL
    ops.redo_range(start=140, end=220)
    assert dancer.mamm.active_take.frames == range(21, 221)
    assert gaps(before[20:139], joints(dancer)[:119]).max() < STILL
    assert not stage.hand_keyed(dancer.mamm.active_take)
    with stage.refused("leaves nothing"):
        ops.resize_take(end=21)


@pytest.mark.parametrize("end", [150, 280])
def test_a_loop_of_another_length_still_closes(walker, end):
    natural = quality.jolt(joints(walker)).max()
    stage.align(walker, length=200, loop=True)
    before = joints(walker, range(31, 60))
    ops.resize_take(end=end)
    seen = joints(walker, range(1, end + 30))
    assert gaps(before, seen[30:59]).max() < STILL
    assert stage.pose_gap(seen[5], seen[end + 5]) < 1e-3
    assert quality.jolt(seen).max() < 2.5 * natural


def test_a_walk_goes_on_past_its_route_and_a_shortened_one_does_not_rush_to_its_end(scene, walker):
    take = stage.align(walker, route=add_stroke(scene, LINE))
    end = take.frames[-1]
    ops.resize_take(end=end + 90)
    assert stage.centre(walker)[-1].imag < -13.5
    ops.resize_take(end=end // 2)
    ops.redo_range(start=end // 4, end=end // 2)
    assert abs(stage.centre(walker)[-1] + 6j) < 0.5
    assert not walker.mamm.active_take.notice


def test_leaving_a_stretch_out_redoes_only_the_moves_that_played_it(scene):
    rig = stage.dancer(material.improvisation(900))
    natural = quality.jolt(joints(rig)).max()
    ops.add_clip()
    stage.sketch(rig)
    take = stage.align(rig, length=600)
    before, played = joints(rig), np.array(take.source_frames())
    first = min(played[30::30], key=lambda frame: (abs(played - frame) < 60).sum()) - 3
    rig.mamm.clips[0].left_out = f"{first}-{first + 6}"
    redone = np.zeros(600, bool)
    for move in take.moves:
        is_near = move.source_start - 20 <= first + 6 and move.source_end + 20 >= first
        redone[move.frame_start - 1 : move.frame_end] = is_near
    now, after = np.array(stage.align(rig).source_frames()), joints(rig)
    assert not ((now >= first) & (now <= first + 6)).any()
    assert (~redone).sum() > 150
    assert (now == played)[~redone].all()
    assert gaps(before, after)[np.convolve(redone, np.ones(61), "same") == 0].max() < STILL
    assert quality.jolt(after).max() < 1.5 * natural


def test_a_lock_lasts_from_take_to_take_though_the_search_plays_the_move_on(walker):
    stage.align(walker, length=200)
    for frame in (60, 80):
        ops.split_move(frame=frame)
    ops.lock_move(frame=70)
    for seed in (1, 2):
        assert np.flatnonzero(stage.align(walker, seed=seed).locked_frames()).tolist() == [
            *range(59, 79)
        ]


def resized():
    ops.resize_take(end=640)


def shortened():
    ops.resize_take(end=500)


def moved():
    bpy.context.object.location.x += 2


@pytest.mark.parametrize("change", [resized, shortened, moved])
def test_align_still_keeps_the_rest_after(dancer, change):
    stage.sketch(dancer)
    stage.align(dancer, length=560)
    change()
    before = joints(dancer)
    ops.add_pin(frame=100, source_frame=stage.MOVES["kick"])
    ops.align()
    assert gaps(before, joints(dancer))[200:].max() < STILL < gaps(before, joints(dancer))[99]


def test_align_in_place_bakes_the_same_moves(walker):
    stage.align(walker, length=200)
    ops.slip_move(frame=100, by=7)
    played = walker.mamm.active_take.source_frames()
    assert stage.align(walker, root="IN_PLACE").source_frames() == played
    assert np.ptp(np.abs(stage.centre(walker))) < 0.3
