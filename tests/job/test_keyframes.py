import itertools

import bpy
import numpy as np
import pytest

import material
import stage
from playing import joints

both = pytest.mark.parametrize("method", ["SHARP", "BLEND"])


def gap_to(pose, rig):
    return stage.pose_gap(pose, joints(rig))


@both
@pytest.mark.parametrize("move", ["squat", "kick"])
def test_a_handle_brings_its_pose_to_its_place_and_can_be_dragged(dancer, method, move):
    pose, points = joints(dancer, [stage.MOVES[move]]), material.figure_eight(200, laps=0.9)
    stage.sketch(dancer, points).data.layers[0].name = "Ink"
    dancer.mamm.use_range, dancer.mamm.length = True, 200
    bpy.ops.mamm.add_keyframe(source_frame=stage.MOVES[move], frame=50)
    handle = dancer.mamm.keyframes[0].handle
    for _ in range(2):
        take = stage.align(dancer, method=method)
        row = np.linalg.norm(take.arrays()["stroke"] - handle.location, axis=1).argmin()
        assert gap_to(pose, dancer)[row - 10 : row + 10].min() < 0.07
        handle.location = points[165]


def test_a_handle_shows_its_pose_and_goes_with_its_keyframe(dancer):
    stage.sketch(dancer)
    bpy.ops.mamm.add_keyframe(source_frame=stage.MOVES["squat"])
    key = dancer.mamm.keyframes[0]

    def height():
        return np.ptp([vertex.co.y for vertex in key.handle.data.vertices])

    squatting, key.source_frame = height(), stage.MOVES["reach"]
    assert height() > 1.25 * squatting
    bpy.ops.mamm.remove_keyframe()
    assert (len(dancer.mamm.keyframes), len(bpy.data.objects), len(bpy.data.meshes)) == (0, 2, 0)


def test_strength_sets_the_pull_at_a_moment_of_any_control(dancer):
    pose = joints(dancer, [stage.MOVES["kick"]])
    for number, name in enumerate("ABC"):
        dancer.mamm.labels.add(name, 1 + 60 * number, 60)
    bpy.ops.mamm.add_keyframe(source_frame=stage.MOVES["kick"], frame=90)
    gaps = []
    for dancer.mamm.keyframes[0].strength in (0, 1):
        stage.align(dancer, control="LABELS")
        gaps.append(gap_to(pose, dancer)[60:120].min())
    assert gaps[1] < 0.03 < gaps[0]


@both
@pytest.mark.parametrize("how", ["avoid", "off the curve"])
def test_a_pose_is_kept_out(dancer, method, how):
    source = joints(dancer)
    stage.sketch(dancer)
    stage.align(dancer, length=240, method=method)
    unusual = stage.pose_gap(source[:1], joints(dancer)).argmax()
    frame = dancer.mamm.active_take.source_frames()[unusual]
    before = gap_to(source[frame - 1], dancer).min()
    bpy.ops.mamm.add_keyframe(source_frame=frame)
    if how == "avoid":
        dancer.mamm.keyframes[0].avoid = True
    else:
        dancer.mamm.keyframes[0].handle.location.z = 3
    stage.align(dancer)
    assert gap_to(source[frame - 1], dancer).min() > max(0.06, 2 * before)


def test_suggested_poses_are_distinct_and_can_be_previewed_and_placed(scene, dancer):
    source, keys = joints(dancer), stage.keys_of(dancer.animation_data.action)
    bpy.ops.mamm.suggest_poses()
    frames = [pose.source_frame for pose in bpy.context.window_manager.mamm.suggestions]
    assert len(frames) == 6
    for a, b in itertools.combinations(frames, 2):
        assert stage.pose_gap(source[a - 1], source[b - 1]) > 0.12
    bpy.ops.mamm.preview_pose(action="Dance", source_frame=frames[3])
    bpy.context.view_layer.update()
    shown = np.array([bone.tail for bone in dancer.pose.bones])
    assert stage.pose_gap(shown, source[frames[3] - 1]) < 1e-4
    bpy.ops.mamm.add_keyframe(action="Dance", source_frame=frames[3])
    assert dancer.mamm.keyframes[0].source_frame == frames[3]
    assert stage.keys_of(dancer.animation_data.action) == keys


def test_a_keyframe_that_the_source_does_not_have(dancer):
    bpy.ops.mamm.add_keyframe(source_frame=9000)
    with stage.refused("frame 9000 .* the source does not play"):
        bpy.ops.mamm.align()
