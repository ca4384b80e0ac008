"""The animator's own keys, on a layer over every take."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

import stage
from playing import joints

ops = bpy.ops.mamm
NOD = Quaternion((1, 0, 0), 0.6)


def nod(rig, frame=30, name="head"):
    """Turn a bone by hand, and key it, as an animator would."""
    bpy.context.scene.frame_set(frame)
    bone = rig.pose.bones[name]
    bone.rotation_quaternion @= NOD
    bone.keyframe_insert("rotation_quaternion")


def added(rig, frame=30, name="head"):
    """The angle by which polish turns a bone."""
    turns = []
    for rig.mamm.use_polish in (False, True):
        bpy.context.scene.frame_set(frame)
        turns.append(rig.pose.bones[name].rotation_quaternion.copy())
    return turns[0].rotation_difference(turns[1]).angle


def test_polish_survives_every_align_edit_and_change_of_take(scene, dancer, tmp_path):
    source = stage.keys_of(bpy.data.actions["Dance"])
    first = stage.keys_of(stage.align(dancer, length=120).action)
    ops.polish()
    assert dancer.mode == "POSE"
    nod(dancer)
    assert stage.keys_of(dancer.mamm.takes[0].action) == first
    for step in (
        lambda: ops.slip_move(frame=30, by=9),
        lambda: stage.align(dancer, seed=3),
        lambda: ops.resize_take(end=200),
        lambda: ops.redo_range(start=20, end=60),
        lambda: setattr(dancer.mamm, "take_index", 0),
        ops.bake_again,
        ops.delete_take,
    ):
        step()
        shown = joints(dancer, dancer.mamm.active_take.frames)
        assert added(dancer) == pytest.approx(0.6, abs=1e-3)
        assert np.abs(joints(dancer, dancer.mamm.active_take.frames) - shown).max() < 1e-5
    assert dancer.mamm.own_action().name == "Dance"
    assert stage.keys_of(bpy.data.actions["Dance"]) == source
    stage.reopen(tmp_path / "polished.blend")
    rig = bpy.data.objects["Dancer"]
    assert added(rig) == pytest.approx(0.6, abs=1e-3)
    ops.show_source()
    assert rig.animation_data.action.name == "Dance"
    assert (len(rig.animation_data.nla_tracks), rig.animation_data.action_blend_type) == (
        0,
        "REPLACE",
    )


@pytest.mark.parametrize("loop", [False, True])
def test_empty_polish_changes_nothing(walker, loop):
    stage.align(walker, frame_start=20, length=64, loop=loop)
    before = joints(walker, range(20, 150))
    ops.polish()
    assert np.abs(joints(walker, range(20, 150)) - before).max() < 1e-4


def test_polish_on_a_bone_that_no_take_keys_is_not_taken_for_the_source(dancer):
    bag = dancer.animation_data.action.layers[0].strips[0].channelbags[0]
    for curve in [c for c in bag.fcurves if '"hand.L"' in c.data_path]:
        bag.fcurves.remove(curve)
    posed = dancer.pose.bones["hand.L"].rotation_quaternion = Quaternion((0, 0, 1), 0.3)
    take = stage.align(dancer, length=120)
    moves, digest = take.source_frames(), stage.captured(dancer).digest
    ops.polish()
    nod(dancer, name="hand.L")
    assert stage.captured(dancer).digest == digest
    assert stage.align(dancer).source_frames() == moves
    assert added(dancer, name="hand.L") == pytest.approx(0.6, abs=1e-3)
    dancer.mamm.use_polish = False
    assert np.allclose(dancer.pose.bones["hand.L"].rotation_quaternion, posed)


def test_a_pinned_pose_gets_its_polish_once(scene, dancer):
    stage.align(dancer, length=120)
    ops.polish()
    nod(dancer)
    seen = stage.bone_turns(dancer, 30)
    ops.add_pin(hand_made=True)
    stage.align(dancer, seed=2)
    assert stage.degrees_apart(stage.bone_turns(dancer, 30), seen) < 0.5


@pytest.mark.parametrize("hand_on", ["push_take", "take_to_strips"])
def test_polish_goes_to_the_nla_with_its_take(dancer, hand_on):
    stage.align(dancer, length=60, plant_feet=False)
    ops.polish()
    nod(dancer, 20)
    bpy.context.scene.frame_set(20)
    seen = dancer.pose.bones["head"].rotation_quaternion.copy()
    getattr(ops, hand_on)()
    bpy.context.scene.frame_set(20)
    assert not dancer.animation_data.action
    assert seen.rotation_difference(dancer.pose.bones["head"].rotation_quaternion).angle < 0.1


def test_an_action_that_is_assigned_over_polish_plays_alone(scene, dancer):
    source = joints(dancer, [20])
    stage.align(dancer, length=60)
    ops.polish()
    dancer.animation_data.action = bpy.data.actions["Dance"]
    stage.settle()
    assert np.allclose(joints(dancer, [20]), source, atol=1e-5)


def test_a_loop_goes_on_under_polish_to_the_scenes_end(scene, waver):
    stage.align(waver, length=32, loop=True)
    bare = joints(waver, [scene.frame_end])
    ops.polish()
    assert np.allclose(joints(waver, [scene.frame_end]), bare, atol=1e-4)
