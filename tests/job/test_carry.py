"""A redo keeps what the user keyed on the take."""

import json

import bpy
import numpy as np
import pytest

import stage
from mamm.blender.animation import actions, curves
from playing import joints

HEAD = 'pose.bones["head"].rotation_quaternion'


def find(rig, path, index=0):
    return actions.bag_of(rig.animation_data.action, rig).fcurves.find(path, index=index)


def keys(curve):
    return curves.key_values(curve).tolist()


@pytest.mark.parametrize("thin", [False, True])
def test_channels_that_are_not_baked_come_through_two_redos(dancer, thin):
    stage.align(dancer, length=120, thin=thin)
    stage.key(dancer, "location", [(0, 0, 0), (0, 0, 0.5), (0, 0, 0)], [10, 20, 70])
    stage.key(dancer, 'pose.bones["head"].scale', [(1, 1, 1), (2, 2, 2)], [5, 65])
    dancer["glow"] = 0.25
    dancer.keyframe_insert('["glow"]', frame=60)
    find(dancer, '["glow"]').modifiers.new("NOISE").strength = 3
    find(dancer, HEAD, 2).mute = True
    muted = keys(find(dancer, HEAD, 2))
    action = dancer.animation_data.action
    lamp = action.layers[0].strips[0].channelbags.new(action.slots.new("OBJECT", "Lamp"))
    lamp.fcurves.new("location").keyframe_points.insert(3, 4)
    untouched = stage.keys_of(action)
    for _ in range(2):
        bpy.ops.mamm.redo_range(start=50, end=90)
        redone = dancer.animation_data.action
        assert keys(find(dancer, "location", 2)) == [[10, 0], [20, 0.5], [70, 0]]
        assert keys(find(dancer, 'pose.bones["head"].scale')) == [[5, 1], [65, 2]]
        assert find(dancer, '["glow"]').modifiers[0].strength == 3
        assert (find(dancer, HEAD, 2).mute, keys(find(dancer, HEAD, 2))) == (True, muted)
        assert keys(curves.curves_in(redone, redone.slots["OBLamp"])[0]) == [[3, 4]]
        assert stage.keys_of(redone) != untouched
    assert (stage.keys_of(action), len(bpy.data.actions)) == (untouched, 4)


def test_keys_on_a_root_bone_do_not_count_twice(walker):
    with stage.editing(walker) as bones:
        root = bones.new("root")
        root.tail, root.use_deform, bones["hips"].parent = (0, 0.3, 0), False, root
    stage.align(walker, length=120)
    stage.key(walker, 'pose.bones["root"].location', [(0, 0, 0), (0, 0, 0.5)], [10, 30])
    before = joints(walker, range(1, 60))
    bpy.ops.mamm.redo_range(start=60, end=100)
    assert np.abs(joints(walker, range(1, 60)) - before).max() < 2e-3


def test_keys_outside_the_take_and_on_bones_left_out_of_the_bake(dancer):
    dancer.mamm.baked.choose([bone.name for bone in dancer.pose.bones if bone.name != "chest"])
    chest = 'pose.bones["chest"].rotation_quaternion'
    stage.align(dancer, length=100)
    stage.key(dancer, chest, [(1, 0.25, 0, 0), (1, 0.5, 0, 0)], [10, 50])
    for frame in (-20, 130):
        find(dancer, HEAD, 1).keyframe_points.insert(frame, 0.75).interpolation = "BOUNCE"
    bpy.ops.mamm.redo_range(start=40, end=70)
    assert keys(find(dancer, chest, 1)) == [[10, 0.25], [50, 0.5]]
    head = find(dancer, HEAD, 1)
    assert [frame for frame, _ in keys(head)] == [-20, *range(1, 101), 130]
    assert (keys(head)[-1], head.keyframe_points[0].interpolation) == ([130, 0.75], "BOUNCE")


def test_a_channel_that_the_earlier_bake_added_is_not_carried(scene, dancer):
    scale = 'pose.bones["head"].scale'
    dancer.pose.bones["head"].scale = 2, 2, 2
    bpy.ops.mamm.add_pin(frame=60, hand_made=True)
    dancer.pose.bones["head"].scale = 1, 1, 1
    stage.align(dancer, length=120)
    assert scale in json.loads(dancer.mamm.resting)
    assert find(dancer, scale).evaluate(60) == 2
    scene.timeline_markers.clear()
    bpy.ops.mamm.redo_range(start=30, end=90)
    assert find(dancer, scale) is None
