"""Several clips, mirroring, some bones only, and what is kept between solves."""

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.blender import compat
from mamm.job.tools.example import key_routine
from playing import joints

ARMS = [f"{bone}.{side}" for bone in ("upper_arm", "forearm", "hand") for side in "LR"]


def listed(rig, *actions):
    for action in actions:
        bpy.ops.mamm.add_clip()
        rig.mamm.clips[-1].action = action
    return rig.mamm.clips


@pytest.mark.parametrize("method", ["SHARP", "BLEND"])
def test_labels_lay_whole_clips_out_as_one_action(dancer, method):
    dance, natural = dancer.animation_data.action, quality.jolt(joints(dancer)).max()
    walk = key_routine(dancer, material.walk(33), "Walk")
    run = key_routine(dancer, material.walk(21, period=20, stride=1.1), "Run")
    listed(dancer, dance, walk, run)
    order = [walk, dance, run, walk]
    for number, action in enumerate(order):
        dancer.mamm.labels.add(action.name, 1 + 70 * number, 70).action = action
    take = stage.align(dancer, control="LABELS", method=method)
    for number, action in enumerate(order):
        assert {take.source_at(70 * number + f)[0] for f in range(10, 60)} == {action.name}
    assert quality.jolt(joints(dancer)).max() < 3 * natural


def test_clips_that_are_nothing_alike_still_follow_one_another(dancer):
    dance, aloft = dancer.animation_data.action, material.improvisation(600)
    high = material.Routine(aloft.hips + np.array([0, 0, 1]), aloft.turns)
    order = [dance, key_routine(dancer, high, "Aloft"), dance]
    listed(dancer, *order[:2])
    for number, action in enumerate(order):
        dancer.mamm.labels.add(action.name, 1 + 60 * number, 60).action = action
    take = stage.align(dancer, control="LABELS")
    assert [take.source_at(frame)[0] for frame in (30, 90, 150)] == ["Dance", "Aloft", "Dance"]


def test_only_a_clips_range_plays_less_what_is_left_out(dancer):
    (clip,) = listed(dancer, dancer.animation_data.action)
    clip.use_range, clip.start, clip.end, clip.left_out = True, 100, 400, "150-200; 300 to 320"
    pieces = [(piece.first, piece.last) for piece in stage.captured(dancer).clips]
    assert pieces == [(100, 149), (201, 299), (321, 400)]
    played = set(stage.align(dancer, length=600).source_frames())
    assert played <= {*range(100, 150), *range(201, 300), *range(321, 401)}
    assert min(played) < 300 < 320 < max(played)
    clip.left_out = "the middle"
    with stage.refused('"the middle" is not a range of frames'):
        bpy.ops.mamm.align()


def test_mirroring_doubles_the_material(dancer):
    dancer.mamm.mirror = True
    plain, mirrored = (motion.joints for motion in stage.captured(dancer).motions)
    skeleton = stage.captured(dancer).anatomy.layout.skeleton
    swap = [skeleton.names.index(bpy.utils.flip_name(name)) - 1 for name in skeleton.names[1:]]
    assert stage.pose_gap(plain[:, swap] * (1, -1, 1), mirrored).max() < 1e-3
    assert stage.pose_gap(plain, mirrored).max() > 0.1


def test_a_clip_and_its_mirror_image_are_both_played(dancer):
    source, bones = joints(dancer), dancer.pose.bones
    image = source[:, [bones.find(bpy.utils.flip_name(bone.name)) for bone in bones]] * (-1, 1, 1)
    rows = np.array(stage.align(dancer, mirror=True, length=900).source_frames()) - 1
    played = joints(dancer)
    leaning = stage.pose_gap(played, source[rows]) - stage.pose_gap(played, image[rows])
    assert min((leaning > 0.05).mean(), (leaning < -0.05).mean()) > 0.1


def test_gestures_on_a_bone_collection_lie_over_a_walk(dancer):
    dance = dancer.animation_data.action
    walk = key_routine(dancer, material.walk(120), "Walk")
    walking, collection = joints(dancer), dancer.data.collections.new('Arms "all"')
    dancer.animation_data.nla_tracks.new().strips.new("Walk", 1, walk)
    listed(dancer, dance)
    for name in ARMS:
        collection.assign(dancer.data.bones[name])
    for choice in (dancer.mamm.matched, dancer.mamm.baked):
        choice.mode, choice.collection = "COLLECTION", collection.name
    stage.align(dancer, length=120)
    assert {curve.group.name for curve in stage.fcurves(dancer)} == set(ARMS)
    bpy.ops.mamm.push_take()
    moved = np.abs(joints(dancer, range(1, 121)) - walking).max((0, 2)) > 1e-4
    assert {bone.name for bone in np.array(dancer.pose.bones.values())[moved]} == set(ARMS)


def test_selected_bones_are_the_ones_matched(dancer):
    for bone in dancer.pose.bones:
        (bone if compat.SINCE_5 else bone.bone).select = bone.name in ARMS
    bpy.ops.mamm.add_bones(role="matched")
    bpy.ops.mamm.remove_bone(role="matched")
    assert stage.captured(dancer).motions[0].joints.shape[1] == len(ARMS) - 1


def test_fingers_and_helpers_do_not_drown_out_the_body(dancer):
    with stage.editing(dancer) as bones:
        for number in range(40):
            finger = bones.new(f"finger{number}")
            finger.parent, finger.head = bones["hand.L"], bones["hand.L"].tail
            finger.tail = (0.9, 0.001 * number, 1.42)
        helper = bones.new("helper")
        helper.tail, helper.use_deform = (0, 9, 9), False
    anatomy = stage.captured(dancer).anatomy
    names = np.array(anatomy.layout.skeleton.names)[anatomy.matched]
    assert "helper" not in names
    assert (
        anatomy.importance[np.char.startswith(names, "finger")].sum() < anatomy.importance.sum() / 4
    )


def move_a_key(rig):
    stage.fcurves(rig)[5].keyframe_points[30].co.y += 0.1


def lengthen_a_bone(rig):
    with stage.editing(rig) as bones:
        bones["hand.L"].length *= 1.5


def pose_an_unkeyed_channel(rig):
    rig.pose.bones["head"].scale.y = 2


def add_a_modifier(rig):
    stage.fcurves(rig)[5].modifiers.new("NOISE")


@pytest.mark.parametrize(
    "edit", [move_a_key, lengthen_a_bone, pose_an_unkeyed_channel, add_a_modifier]
)
def test_a_capture_is_kept_until_its_inputs_change(scene, walker, edit):
    first = stage.captured(walker)
    stage.align(walker, length=60)
    scene.frame_set(20)
    assert stage.captured(walker) is first
    walker.mamm.take_index = -1
    edit(walker)
    assert not np.allclose(stage.captured(walker).motions[0].joints, first.motions[0].joints)
