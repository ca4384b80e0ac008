"""Clips that play once."""

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from playing import joints


def bow(frames=41):
    """From a rest, down, and back to that rest."""
    down = np.sin(np.linspace(0, np.pi, frames))[:, None] ** 2
    hands, feet = (np.tile(at, (frames, 2, 1)) for at in ((0.1, -0.1, -0.45), (0.16, 0, 0.08)))
    return material.dance.posed(
        (0, 0, 0.9) - down * (0, -0.1, 0.3), down * (0.9, 0, 0), hands, feet
    )


def test_a_cut_that_is_dragged_earlier_waits_and_does_not_play_the_clips_end_first(scene):
    act, rig = stage.dancer(bow()).animation_data.action, stage.walker(97)
    rig.mamm.control = "LABELS"
    rig.mamm.labels.add("Walk", 1, 100).action = rig.animation_data.action
    label = rig.mamm.labels.add("Bow", 101, 30)
    label.action, label.mode = act, "WHOLE"
    take = stage.align(rig)
    before = next(move for move in take.moves if move.frame_end == 100)
    bpy.ops.mamm.move_cut(frame=101, to=max(before.frame_start + 3, 80))
    (played,) = (move for move in rig.mamm.active_take.moves if move.action == act)
    assert played.frame_start < 100
    assert played.source_start == 1


@pytest.mark.parametrize("name", ["Lie_StandUp", "Lie_Down"])
def test_one_that_ends_in_another_pose_repeats_without_a_jolt(scene, real_data, name):
    bpy.ops.import_scene.gltf(filepath=str(real_data / "rigs" / "knight.glb"))
    bpy.data.batch_remove([other for other in scene.objects if other.type == "MESH"])
    rig, action = bpy.data.objects["Rig"], bpy.data.actions[name]
    rig.animation_data.action, rig.animation_data.action_slot = action, action.slots[0]
    own = [
        n
        for n, bone in enumerate(rig.pose.bones)
        if "IK" not in bone.name and "roll" not in bone.name
    ]
    source = joints(rig)[:, own]
    stage.align(rig, length=250)
    result = joints(rig)[:, own]
    is_calm = quality.jolt(result).max() < 1.5 * quality.jolt(source).max()
    assert is_calm or quality.likeness(source, result)["pop"] < 2
