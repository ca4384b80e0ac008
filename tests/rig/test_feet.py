from itertools import pairwise

import bpy
import numpy as np
import pytest
from mathutils import Vector

import material
import quality
import rigs
import stage
from mamm.core.maths import rotations
from playing import joints


def hurried(rig, **settings):
    rig.mamm.wave.start_frequency, rig.mamm.wave.end_frequency = 0.7, 1.25
    stage.align(rig, control="WAVE", length=240, **settings)
    return joints(rig)


def feet_of(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.mamm.find_feet()
    return set(rig.mamm.feet.names())


def test_feet_are_found_on_two_legs_and_on_four(walker):
    assert feet_of(walker) == {"foot.L", "foot.R"}
    assert feet_of(rigs.beast()) == {"b3", "b5", "b7", "b9"}


def test_a_tail_that_an_importer_points_through_the_floor_is_no_foot(scene):
    beast = rigs.beast()
    with stage.editing(beast) as bones:
        for name, parent, tail in (("dock", "b0", (0, 0.6, 0.5)), ("tip", "dock", (0, 0.7, -0.2))):
            bone = bones.new(name)
            bone.parent, bone.tail = bones[parent], tail
            bone.head = bones[parent].head if parent == "b0" else bones[parent].tail
    assert feet_of(beast) == {"b3", "b5", "b7", "b9"}


def test_hands_on_the_floor_are_found(scene):
    walk = material.walk(120)
    over = rotations.about(np.array([0, 1, 0]), np.pi)
    swing = np.sin(np.arange(120) / 9)[:, None, None]
    hands = np.array([(0.1, 0, 0.5), (0.1, 0, 0.5)]) + (swing > 0.5) * (swing - 0.5) * (0, 0, -0.4)
    feet = np.array([(0.3, 0, 0.2), (0.3, 0, 0.2)]) + swing * (0.1, 0.2, 0)
    posed = material.dance.posed(0 * walk.hips + (0, 0, 1), 0 * walk.hips, hands, feet)
    turns = {name: rotations.product(over, turn) for name, turn in posed.turns.items()}
    assert feet_of(stage.dancer(material.Routine(posed.hips, turns))) == {"hand.L", "hand.R"}


def test_planting_holds_feet_through_joins_with_no_knee_flip(dancer):
    source = joints(dancer)
    stage.sketch(dancer)
    figures = {}
    for planted in (False, True):
        stage.align(dancer, length=400, continuity=0.2, plant_feet=planted)
        figures[planted] = quality.likeness(source, joints(dancer))
    assert figures[True]["skate"] < min(2.5, figures[False]["skate"] / 2)
    assert figures[True]["floor"] < 0.5
    result, names = joints(dancer), dancer.pose.bones.keys()
    assert result[..., 2].min() > source[..., 2].min() - 0.005
    for side in "LR":
        hip, knee, ankle, toe = (
            result[:, names.index(name)]
            for name in ("hips", f"thigh.{side}", f"shin.{side}", f"foot.{side}")
        )
        assert (rotations.dot(2 * knee - hip - ankle, toe - ankle) > -0.01).all()


def test_four_feet_hold_through_changes_of_speed(scene):
    beast = rigs.beast()
    assert quality.likeness(joints(beast), hurried(beast))["skate"] < 1.5


def test_the_list_of_feet_can_be_corrected(dancer):
    dancer.mamm.feet.choose(["foot.L"])
    assert [limb.name for limb in stage.captured(dancer).anatomy.limbs] == ["foot.L"]
    dancer.mamm.feet.choose(["hips", "tail"])
    with stage.refused('no bone "tail"'):
        bpy.ops.mamm.align()


def test_the_sources_own_slides_and_flights_are_left_alone(scene):
    dance = material.dance.dance(30)
    gliding = dance.hips + np.arange(len(dance.hips))[:, None] * (0.004, 0, 0)
    rig = stage.dancer(material.Routine(gliding, dance.turns))
    source = joints(rig, range(500, 700))
    bpy.ops.mamm.add_pin(frame=1, source_frame=500)
    for number in range(10):
        bpy.ops.mamm.add_pin(frame=20 * number + 20, source_frame=20 * number + 519)
    take = stage.align(rig, length=200, continuity=1, slowest=1, fastest=1)
    assert take.source_frames() == list(range(500, 700))
    assert stage.track_gap(source, joints(rig)) < 1e-3


def test_a_walk_keeps_its_pace_and_never_snaps_back(walker):
    natural = quality.jolt(joints(walker)).max()
    stage.align(walker, length=900)
    ahead = -stage.centre(walker).imag
    assert (np.diff(ahead) > 0).all()
    assert np.ptp(ahead) == pytest.approx(900 / 32 * 0.9, rel=0.1)
    assert quality.jolt(joints(walker)).max() < 1.5 * natural


def test_in_place_takes_the_travel_out(walker):
    natural = quality.limb_speed(joints(walker)).mean()
    stage.align(walker, length=300, root="IN_PLACE")
    assert np.abs(stage.centre(walker) - stage.centre(walker)[0]).max() < 0.1
    assert quality.limb_speed(joints(walker)).mean() == pytest.approx(natural, rel=0.1)


def test_stay_keeps_within_its_radius(dancer):
    dance = material.dance.dance(30)
    drifting = dance.hips + np.arange(len(dance.hips))[:, None] * (0.003, 0, 0)
    rig = stage.dancer(material.Routine(drifting, dance.turns))
    stage.align(rig, length=3000, root="STAY", radius=1)
    path = stage.centre(rig, range(1, 3000, 10))
    assert np.abs(path - path[0]).max() < stage.HEIGHT


def test_a_belly_and_trailing_wings_are_no_feet(scene):
    beast = rigs.beast()
    extras = {"belly": [(0, 0, 0.5), (0, 0.1, 0.3), (0, 0, 0.05)]}
    extras |= {f"wing{x}": [(x / 9, 0, 0.5), (x, 0, 0.14), (2 * x, 0, 0.06)] for x in (-1, 1)}
    with stage.editing(beast) as bones:
        for name, (hip, knee, tip) in extras.items():
            upper, lower = bones.new(name), bones.new(f"{name} tip")
            upper.head, upper.tail, upper.parent = hip, knee, bones["b0"]
            lower.head, lower.tail, lower.parent = knee, tip, upper
    # Standing still, all that is low is planted.
    for key in stage.curve(beast, 'pose.bones["b0"].location', 1).keyframe_points[60:]:
        key.co.y = 0.7
    assert feet_of(beast) == {"b3", "b5", "b7", "b9"}


@pytest.mark.parametrize(("file", "action"), [("fox", "Walk"), ("fox", "Run"), ("dragon", "Walk")])
def test_imported_quadrupeds_have_four_feet_and_walk_forward(scene, real_data, file, action):
    bpy.ops.import_scene.gltf(filepath=str(real_data / "rigs" / f"{file}.glb"))
    rig = next(o for o in scene.objects if o.type == "ARMATURE")
    rig.mamm.clips.add().action = bpy.data.actions[action]
    source = stage.captured(rig).travelling
    assert len(source.anatomy.limbs) == 4
    x, y, _ = source.motions[0].root_motion().mean(0)
    assert np.exp(1j * source.front) == pytest.approx(complex(x, y) / np.hypot(x, y), abs=0.1)


TRAILING = {
    "a tail on the floor": (
        "hips",
        [(0, 0.1, 0.9), (0, 0.3, 0.4), (0, 0.35, 0.03), (0, 0.7, 0.02)],
    ),
    "a curled tail": ("hips", [(0, 0.1, 0.9), (0.1, 0.3, 0.4), (0.3, 0.3, 0.03), (0.5, 0, 0.02)]),
    "a cloak": ("chest", [(0.2, 0.1, 1.4), (0.25, 0.2, 0.9), (0.25, 0.2, 0.4), (0.3, 0.3, 0.05)]),
    "a skirt": ("hips", [(0.15, -0.1, 0.9), (0.3, -0.2, 0.5), (0.3, -0.2, 0.05)]),
    "a scabbard": ("hips", [(0.2, 0, 0.9), (0.25, 0.1, 0.6), (0.25, 0.1, 0.05)]),
}


@pytest.mark.parametrize("sways", [False, True])
@pytest.mark.parametrize("thing", TRAILING)
def test_what_only_trails_on_the_floor_is_no_foot(scene, thing, sways):
    dance = material.dance.dance(30)
    rig = stage.dancer(
        material.Routine(dance.hips[:90], {n: t[:90] for n, t in dance.turns.items()})
    )
    parent, points = TRAILING[thing]
    sides = (1, -1) if thing in {"a cloak", "a skirt"} else (1,)
    with stage.editing(rig) as bones:
        for side in sides:
            bone = bones[parent]
            for head, tail in pairwise(np.multiply(points, (side, 1, 1))):
                above, bone = bone, bones.new("trailing")
                bone.head, bone.tail, bone.parent = head, tail, above
    for bone in rig.pose.bones:
        if sways and bone.name.startswith("trailing"):
            turns = rotations.about(np.eye(3)[0], 0.1 * np.sin(np.arange(0, 90, 5) / 9))
            stage.key(rig, bone.path_from_id("rotation_quaternion"), turns, range(1, 91, 5))
    assert feet_of(rig) == {"foot.L", "foot.R"}


def test_a_pole_that_rides_on_a_loose_target_is_no_foot(walker):
    with stage.editing(walker) as bones:
        for side in "LR":
            target, pole = bones.new(f"target.{side}"), bones.new(f"pole.{side}")
            target.head, target.tail = bones[f"foot.{side}"].head, bones[f"foot.{side}"].tail
            pole.head, pole.tail, pole.parent = (
                target.head + Vector((0, -0.5, 0.2)),
                target.head + Vector((0, -0.6, 0)),
                target,
            )
    assert feet_of(walker) == {"foot.L", "foot.R"}


def test_feet_with_no_parent_are_their_legs_own(scene):
    rig, poses = stage.walker(65), []
    for frame in range(1, 66):
        scene.frame_set(frame)
        poses.append({side: rig.pose.bones[f"foot.{side}"].matrix.copy() for side in "LR"})
    with stage.editing(rig) as bones:
        for side in "LR":
            bones[f"foot.{side}"].parent = None
    for frame, pose in enumerate(poses, 1):
        for side, matrix in pose.items():
            bone = rig.pose.bones[f"foot.{side}"]
            bone.matrix_basis = bone.bone.matrix_local.inverted() @ matrix
            for channel in ("location", "rotation_quaternion"):
                bone.keyframe_insert(channel, frame=frame)
    assert feet_of(rig) == {"foot.L", "foot.R"}
    source, result, names = joints(rig), hurried(rig), rig.pose.bones.keys()
    assert quality.likeness(source, result)["skate"] < 1.5
    foot = rotations.length(result[:, names.index("foot.L")] - result[:, names.index("shin.L")])
    assert np.ptp(foot) < 0.02


def test_bones_that_an_importer_made_a_hundred_times_too_long_walk_as_they_should(walker):
    height = stage.captured(walker).anatomy.height
    with stage.editing(walker) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.length *= 100
    assert feet_of(walker) == {"foot.L", "foot.R"}
    assert stage.captured(walker).anatomy.height == pytest.approx(height, rel=0.05)


def test_long_strides_on_the_spot_are_no_travel_until_the_feet_give_it(scene):
    walk = material.walk(33, stride=1.5)
    rig = stage.dancer(material.Routine(walk.hips * (1, 0, 1), walk.turns))
    with stage.editing(rig) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.translate(Vector((-0.8 * bone.head.x, 0, 0)))
    source = stage.captured(rig)
    assert not source.travels
    speed = (
        np.hypot(*source.travelling.motions[0].root_motion().mean(0)[:2]) * source.anatomy.height
    )
    assert speed == pytest.approx(1.5 / 32, rel=0.25)
