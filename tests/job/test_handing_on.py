"""A take goes to a file or to the NLA, and its pins come back."""

import bpy
import numpy as np
import pytest

import stage
from mamm.blender.files.importing import import_file
from playing import empty_scene, joints

ops = bpy.ops.mamm


@pytest.mark.parametrize("suffix", ["fbx", "glb", "bvh"])
def test_an_export_has_one_take_and_leaves_the_scene_alone(scene, walker, tmp_path, suffix):
    stage.align(walker, length=40, take_count=2).action.name = "Chosen"
    bpy.ops.object.mode_set(mode="POSE")
    before, path = (stage.everything(), scene.frame_end), tmp_path / f"take.{suffix}"
    ops.export_take(filepath=str(path))
    assert (stage.everything(), scene.frame_end) == before
    with stage.refused("End it in .fbx"):
        ops.export_take(filepath=str(tmp_path / "take.obj"))
    assert list(tmp_path.iterdir()) == [path]
    empty_scene()
    scenes, animations = bpy.ops.import_scene, bpy.ops.import_anim
    {"fbx": scenes.fbx, "glb": scenes.gltf, "bvh": animations.bvh}[suffix](filepath=str(path))
    (action,) = bpy.data.actions
    assert suffix == "bvh" or "Chosen" in action.name
    assert np.ptp(action.frame_range) == pytest.approx(39, abs=0.01)


def test_strips_of_the_source_play_as_the_take_did(dancer):
    stage.sketch(dancer)
    take = stage.align(dancer, length=200, plant_feet=False)
    ops.mirror_move(frame=take.moves[2].frame_start)
    baked, count = joints(dancer, take.frames), len(take.moves)
    ops.take_to_strips()
    lower, upper, _ = dancer.animation_data.nla_tracks
    played = [strip.action.name for track in (lower, upper) for strip in track.strips]
    assert (len(played), played.count("Dance"), dancer.animation_data.action) == (
        count,
        count - 1,
        None,
    )
    gaps = np.linalg.norm(joints(dancer, take.frames) - baked, axis=2).mean(1)
    assert gaps.mean() < 0.01
    assert gaps.max() < 0.06


@pytest.mark.parametrize("side", [-3, 3])
def test_a_move_that_is_split_inside_a_transition_goes_to_strips(dancer, side):
    stage.sketch(dancer)
    take = stage.align(dancer, length=200, plant_feet=False)
    cut = take.moves[2].frame_start
    ops.set_transition(frame=cut, length=12)
    ops.split_move(frame=cut + side)
    baked, count = joints(dancer, take.frames), len(take.moves)
    ops.take_to_strips()
    assert sum(len(track.strips) for track in dancer.animation_data.nla_tracks) == count + 1
    assert np.linalg.norm(joints(dancer, take.frames) - baked, axis=2).mean() < 0.01


def test_my_pose_is_previewed_held_and_recalled(scene, dancer):
    scene.frame_set(stage.MOVES["kick"])
    head = dancer.pose.bones["head"]
    head.rotation_quaternion = 0.8, 0.6, 0, 0
    ops.add_pin(frame=40, hand_made=True)
    (marker,) = scene.timeline_markers
    marker.name, marker.mamm.length, pose = "Look down", 10, marker.mamm.action.name
    stage.align(dancer, length=90)
    for frame, is_held in ((40, True), (49, True), (80, False)):
        scene.frame_set(frame)
        assert np.allclose(head.rotation_quaternion, (0.8, 0.6, 0, 0), atol=1e-3) == is_held
    ops.preview_pose(action=pose, source_frame=1)
    assert np.allclose(head.rotation_quaternion, (0.8, 0.6, 0, 0), atol=1e-3)
    ops.remove_pin(index=0)
    ops.add_pin(frame=70, source_frame=5)
    ops.recall_settings()
    (marker,) = scene.timeline_markers
    assert (marker.name, marker.frame, marker.mamm.length) == ("Look down", 40, 10)
    assert marker.mamm.action.name == pose


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_a_scene_that_no_window_shows_is_exported(scene, walker, tmp_path, suffix):
    played = joints(walker, stage.align(walker, length=20).frames)
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        ops.export_take(filepath=str(tmp_path / f"take{suffix}"))
    empty_scene()
    import_file(tmp_path / f"take{suffix}")
    hips = joints(bpy.data.objects["Dancer"])[:, 0]
    assert hips[-1] - hips[0] == pytest.approx(played[-1, 0] - played[0, 0], abs=0.02)
