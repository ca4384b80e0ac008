import bpy
import numpy as np
import pytest
from mathutils import Euler

import quality
import stage
from playing import joints

both = pytest.mark.parametrize("method", ["SHARP", "BLEND"])
JOLT = {"SHARP": 1.5, "BLEND": 3}
"""Over the source's worst. With no pin at all, Blend's changes of patch come to twice that."""
KICK, SQUAT = stage.MOVES["kick"], stage.MOVES["squat"]


@both
def test_pins_hold_exactly_and_are_reached_with_no_pop(dancer, method):
    source, pins = joints(dancer), {1: 200, 60: KICK, 130: SQUAT, 180: 5}
    poses = {frame: stage.bone_turns(dancer, played) for frame, played in pins.items()}
    for frame, played in pins.items():
        bpy.ops.mamm.add_pin(frame=frame, source_frame=played)
    stage.sketch(dancer)
    take = stage.align(dancer, length=180, method=method)
    for frame, pose in poses.items():
        assert stage.degrees_apart(pose, stage.bone_turns(dancer, frame)) < 0.1
        assert take.source_at(frame) == ("Dance", pins[frame])
    assert quality.jolt(joints(dancer)).max() < JOLT[method] * quality.jolt(source).max()


def test_a_pin_moves_with_its_marker_and_other_markers_are_no_pins(scene, dancer):
    scene.timeline_markers.new("Chorus", frame=5000)
    scene.timeline_markers.new("12", frame=20).camera = bpy.data.objects.new("Camera", None)
    bpy.ops.mamm.add_pin(frame=20, source_frame=KICK)
    scene.timeline_markers["Pin 1"].frame = 70
    assert stage.align(dancer, length=120).source_frames()[69] == KICK
    bpy.ops.mamm.remove_pin(index=0)
    assert scene.timeline_markers.keys() == ["Chorus", "12"]
    assert stage.align(dancer).source_frames()[69] != KICK


def test_a_new_pin_holds_the_pose_under_the_playhead(scene, dancer):
    played = stage.align(dancer, length=120).source_frames()[49]
    scene.frame_set(50)
    bpy.ops.mamm.add_pin()
    assert stage.align(dancer, seed=5).source_frames()[49] == played


def test_another_rigs_pin_is_not_this_ones(dancer):
    stage.walker()
    bpy.ops.mamm.add_pin(frame=9000, source_frame=3)
    assert len(stage.align(dancer, length=60).frames) == 60


@both
def test_a_pin_holds_a_range(scene, dancer, method):
    wanted = joints(dancer, range(KICK - 15, KICK + 15))
    bpy.ops.mamm.add_pin(frame=40, source_frame=KICK - 15)
    scene.timeline_markers[0].mamm.length = 30
    stage.align(dancer, length=120, method=method)
    assert stage.pose_gap(wanted, joints(dancer, range(40, 70))).max() < 1e-4


@both
def test_a_pin_holds_a_pose_made_by_hand(scene, dancer, method):
    natural = quality.jolt(joints(dancer)).max()
    scene.frame_set(60)
    dancer.pose.bones["upper_arm.L"].rotation_quaternion = Euler((1.2, 0.3, 0)).to_quaternion()
    dancer.pose.bones["head"].rotation_quaternion = Euler((0, 0.9, 0)).to_quaternion()
    bpy.context.view_layer.update()
    pose = np.array([bone.matrix.to_quaternion() for bone in dancer.pose.bones])
    bpy.ops.mamm.add_pin(hand_made=True)
    stage.align(dancer, length=120, method=method)
    assert stage.degrees_apart(pose, stage.bone_turns(dancer, 60)) < 0.1
    assert quality.jolt(joints(dancer)).max() < JOLT[method] * natural


@pytest.mark.parametrize("frame", [50, 51])
def test_pins_that_cannot_both_hold_are_both_named(dancer, frame):
    bpy.ops.mamm.add_pin(frame=50, source_frame=KICK)
    bpy.ops.mamm.add_pin(frame=frame, source_frame=SQUAT)
    with stage.refused('"Pin 1" and "Pin 2" cannot both hold|"Pin 2" and "Pin 1" cannot'):
        bpy.ops.mamm.align()


def test_neighbouring_pins_in_step_both_hold(dancer):
    bpy.ops.mamm.add_pin(frame=50, source_frame=KICK)
    bpy.ops.mamm.add_pin(frame=51, source_frame=KICK + 1)
    assert stage.align(dancer, length=90).source_frames()[49:51] == [KICK, KICK + 1]


@pytest.mark.parametrize(
    ("frame", "source_frame", "message"),
    [(900, 10, "lies outside the result"), (10, 9000, "needs frame 9000"), (10, -5, "frame -5")],
)
def test_a_pin_out_of_range(dancer, frame, source_frame, message):
    bpy.ops.mamm.add_pin(frame=frame, source_frame=source_frame)
    with stage.refused(f'"Pin 1".*{message}'):
        bpy.ops.mamm.align()


@both
@pytest.mark.parametrize("root", ["FREE", "IN_PLACE", "STAY"])
def test_redoing_a_range_keeps_the_poses_outside_it(dancer, method, root):
    natural = quality.jolt(joints(dancer)).max()
    stage.sketch(dancer)
    stage.align(dancer, length=240, method=method, root=root)
    for key in stage.curve(dancer, 'pose.bones["head"].rotation_quaternion', 1).keyframe_points:
        key.co.y += 0.2
    before = joints(dancer)
    bpy.ops.mamm.redo_range(start=81, end=160, replace_keys=True)
    after = joints(dancer)
    assert np.abs(after - before)[:80].max() < 2e-3
    assert stage.pose_gap(before, after)[160:].max() < 1e-4
    assert stage.pose_gap(before, after)[80:160].mean() > 0.03
    assert quality.jolt(after).max() < JOLT[method] * natural


@pytest.mark.parametrize("root", ["FREE", "IN_PLACE"])
@pytest.mark.parametrize("start", [1, 61])
def test_redoing_part_of_a_walk_that_stands_away_from_the_origin(walker, root, start):
    walker.location, walker.rotation_euler.z = (5, 3, 0), 2
    natural = quality.jolt(joints(walker)).max()
    stage.align(walker, length=180, root=root)
    before = joints(walker)
    bpy.ops.mamm.redo_range(start=start, end=120)
    assert stage.pose_gap(before, joints(walker))[120:].max() < 1e-4
    assert np.abs(before - joints(walker)).max() < (1.5 if root == "FREE" else 0.7)
    assert quality.jolt(joints(walker)).max() < 2.5 * natural


def test_the_frames_around_a_redone_range_still_name_their_source(dancer):
    first = stage.align(dancer, length=120)
    before = [first.source_at(frame) for frame in range(61, 121)]
    bpy.ops.mamm.redo_range(start=1, end=60)
    take = dancer.mamm.active_take
    assert take.action.name.endswith(" 1-60")
    assert [take.source_at(frame) for frame in range(61, 121)] == before
    assert take.arrays()["along"].min() >= 0


def test_an_empty_range(dancer):
    stage.align(dancer, length=60)
    with stage.refused("range is empty"):
        bpy.ops.mamm.redo_range(start=50, end=40)
