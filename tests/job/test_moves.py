"""A take is its moves: they are stored, baked again, and dictated by labels."""

from itertools import pairwise

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.core.maths.series import linear
from playing import joints


def clip_from(performance, name):
    """An action of the dancer's skeleton, on no rig."""
    other = stage.dancer(performance)
    action = other.animation_data.action
    action.name, action.use_fake_user = name, True
    bpy.data.objects.remove(other)
    return action


def played_by(rig, action):
    own, rig.animation_data.action = rig.animation_data.action, action
    rig.animation_data.action_slot = action.slots[0]
    result, rig.animation_data.action = joints(rig), own
    return result


def spans(take):
    return [(m.name, m.frame_start, m.frame_end, m.source_start, m.source_end) for m in take.moves]


def label(rig, action, length, **settings):
    labels = rig.mamm.labels
    made = labels.add(action.name, labels.ranges[-1].end + 1 if labels.ranges else 1, length)
    rig.mamm.control, made.action = "LABELS", action
    for name, value in settings.items():
        setattr(made, name, value)
    return made


def test_the_moves_cover_the_take_and_say_what_it_plays(dancer):
    source = joints(dancer)
    stage.sketch(dancer)
    take = stage.align(dancer, frame_start=11, length=400, mirror=True, seed=2)
    result, edges = joints(dancer), [10] + [move.frame_end for move in take.moves]
    assert [move.frame_start for move in take.moves] == [edge + 1 for edge in edges[:-1]]
    assert edges[-1] == 410
    assert {move.mirrored for move in take.moves} == {False, True}
    for move in take.moves:
        frames = take.source_frames()[move.frame_start - 11 : move.frame_end - 10]
        assert (move.action.name, frames[0], frames[-1]) == (
            "Dance",
            move.source_start,
            move.source_end,
        )
        if not move.mirrored and len(frames) > 40:
            middle = len(frames) // 2
            shown = result[move.frame_start - 11 + middle]
            assert stage.pose_gap(shown, source[frames[middle] - 1]) < 0.02


@pytest.mark.parametrize("loop", [False, True])
def test_a_reopened_take_bakes_again_without_the_solver(dancer, tmp_path, monkeypatch, loop):
    bpy.ops.mamm.add_pin(frame=70, source_frame=300)
    stage.sketch(dancer)
    moves = spans(stage.align(dancer, length=240, mirror=True, loop=loop))
    first = joints(dancer)
    stage.reopen(tmp_path / "take.blend")
    rig = bpy.data.objects["Dancer"]
    rig.mamm.mirror, bpy.data.actions["Dance"].name = False, "Renamed"
    monkeypatch.setattr(
        "mamm.job.background.service.worker", lambda: pytest.fail("It asked the solver.")
    )
    bpy.ops.mamm.bake_again()
    assert len(rig.mamm.takes) == 2
    assert spans(rig.mamm.active_take) == [("Renamed", *move[1:]) for move in moves]
    assert np.abs(joints(rig) - first).max() < 2e-3


def test_baking_again_takes_up_an_edit_of_the_clip_and_of_the_travel(walker):
    stage.align(walker, length=150)
    before = joints(walker)
    for curve in stage.all_curves(bpy.data.actions["Dance"]):
        if curve.data_path == 'pose.bones["head"].rotation_quaternion' and curve.array_index == 1:
            for key in curve.keyframe_points:
                key.co_ui.y += 0.4
    walker.mamm.root = "IN_PLACE"
    bpy.ops.mamm.bake_again()
    assert np.abs(stage.centre(walker) - stage.centre(walker)[0]).max() < 0.2
    assert stage.pose_gap(before, joints(walker)).min() > 0.005


def test_a_take_with_no_moves_or_no_clip_is_not_baked_again(walker):
    stage.align(walker, length=60, method="BLEND", rounds=2)
    assert not bpy.ops.mamm.bake_again.poll()
    gone = clip_from(material.improvisation(50), "Gone")
    label(walker, bpy.data.actions["Dance"], 40)
    label(walker, gone, 40)
    stage.align(walker, method="SHARP", use_range=False)
    bpy.data.actions.remove(gone)
    with stage.refused("has been deleted"):
        bpy.ops.mamm.bake_again()


@pytest.mark.parametrize("method", ["SHARP", "BLEND"])
def test_labels_play_whole_clips_and_hold_poses(walker, method):
    walk, chop = bpy.data.actions["Dance"], clip_from(material.improvisation(37, 3), "Chop")
    source = played_by(walker, chop)
    worst = max(quality.jolt(clip).max() for clip in (source, joints(walker)))
    label(walker, walk, 50)
    whole = label(walker, chop, 5, mode="WHOLE")
    label(walker, chop, 40, mode="HOLD", source_start=20).name = "Still"
    whole.repeats = 3
    assert [(r.start, r.end) for r in walker.mamm.labels.ranges] == [(1, 50), (51, 161), (162, 201)]
    take = stage.align(walker, method=method, rounds=3)
    assert take.source_frames()[50:] == [*range(1, 38)] * 3 + [20] * 40
    assert len(walker.mamm.clips) == 0
    result = joints(walker)
    assert stage.pose_gap(result[50 + 37 + 18], source[18]) < 0.03
    assert quality.limb_speed(result[-10:]).max() < 1e-3
    if method == "SHARP":
        assert spans(take)[-4:-1] == [("Chop", 51 + 37 * n, 87 + 37 * n, 1, 37) for n in range(3)]
        assert quality.jolt(result).max() < 1.3 * worst


def test_a_label_too_short_for_its_whole_clip_is_refused(walker):
    label(walker, bpy.data.actions["Dance"], 5, mode="WHOLE", repeats=2).end = 100
    with stage.refused("needs 240"):
        bpy.ops.mamm.align()


def test_a_cycle_under_a_long_label_is_its_own_stride_each_time(scene):
    rig = stage.walker(23, period=22, travel=False)
    stride = joints(rig)
    label(rig, bpy.data.actions["Dance"], 300)
    take = stage.align(rig)
    assert np.abs(joints(rig) - stride[np.array(take.source_frames()) - 1]).max() < 2e-3
    assert set(np.diff(take.source_frames())) == {1, -21}


def test_feet_step_between_stances_that_are_far_apart(scene):
    def stance(width):
        sway = 0.02 * np.sin(np.arange(60) / 7)[:, None]
        feet = np.tile([width, 0, material.ANKLE], (60, 2, 1))
        hips = np.array([0, 0, 0.8]) + sway * (1, 0, 0.3)
        return material.dance.posed(hips, 0 * hips, np.tile([0.1, 0, -0.4], (60, 2, 1)), feet)

    wide, rig = clip_from(stance(0.3), "Wide"), stage.dancer(stance(0.1))
    label(rig, rig.animation_data.action, 60, mode="WHOLE")
    label(rig, wide, 60, mode="WHOLE")
    stage.align(rig)
    toes = joints(rig)[:, [rig.pose.bones.find(name) for name in ("foot.L", "foot.R")]]
    lift, speed = (
        toes[..., 2] - toes[0, :, 2],
        np.linalg.norm(np.gradient(toes[..., :2], axis=0), axis=2),
    )
    assert (lift.max(0) > 0.02).all()
    assert (lift.min(1) < 0.01).all()
    assert (speed * (lift < 0.003)).sum() < 0.2 * speed.sum()


def test_each_press_gives_another_take_and_a_script_gets_its_seeds(dancer, monkeypatch):
    stage.sketch(dancer)
    first = stage.align(dancer, length=150).source_frames()
    assert stage.align(dancer).source_frames() == first
    # With no window Blender never invokes, so the press itself is in the window's tests.
    monkeypatch.setattr("mamm.operators.align.MAMM_OT_align._is_pressed", True)
    for _ in range(3):
        bpy.ops.mamm.align()
    takes = [np.array(take.source_frames()) for take in dancer.mamm.takes][1:]
    assert [take.settings.seed for take in dancer.mamm.takes] == [0, 0, 1, 2, 3]
    assert all(np.abs(a - b)[:30].min() > 8 for a, b in pairwise(takes))
    assert stage.align(dancer, seed=2).source_frames() == takes[2].tolist()


@pytest.mark.parametrize("loop", [False, True])
def test_each_redo_offers_new_moves_and_keeps_those_outside(dancer, loop):
    take = stage.align(dancer, length=240, loop=loop)
    outside, answers = [m for m in spans(take) if m[2] < 150], [take.source_frames()[149:]]
    for _ in range(4):
        bpy.ops.mamm.redo_range(start=150, end=240)
        frames = dancer.mamm.active_take.source_frames()
        assert all((np.abs(np.subtract(frames[149:], old)) < 4).mean() < 0.5 for old in answers)
        assert [m for m in spans(dancer.mamm.active_take) if m[2] < 149] == [
            m for m in outside if m[2] < 149
        ]
        answers.append(frames[149:])
    natural = quality.jolt(linear(played_by(dancer, bpy.data.actions["Dance"]), np.arange(600)))
    dancer.mamm.take_index = 4
    assert quality.jolt(joints(dancer, range(1, 301 if loop else 241))).max() < 2 * natural.max()


@pytest.mark.parametrize("change", ["mirror", "rename"])
def test_a_pin_holds_the_pose_that_was_playing(scene, dancer, change):
    take = stage.align(dancer, length=500, mirror=True, seed=1)
    mirrored = change == "mirror"
    move = max(take.moves, key=lambda m: (m.mirrored == mirrored, m.frame_end - m.frame_start))
    frame = (move.frame_start + move.frame_end) // 2
    assert move.mirrored == mirrored
    pose = stage.bone_turns(dancer, frame)
    if change == "rename":
        bpy.data.actions["Dance"].name = "Old"
        clip_from(material.walk(700), "Dance")
        bpy.context.view_layer.objects.active = dancer
    bpy.ops.mamm.add_pin()
    stage.align(dancer, seed=4, plant_feet=False)
    assert stage.degrees_apart(pose, stage.bone_turns(dancer, frame)) < 5
