"""What moves a bone is retimed with it, or named. What moves nothing does not count."""

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.core.model.edit import Move
from playing import joints

FRAMES = 64
ROWS = np.r_[32:64, 0:32]
"""The source's frames in a take. They run on, but at other times and further along."""


@pytest.fixture
def rig(scene):
    return stage.walker(FRAMES + 1)


def empty(name="Target", location=(0.5, -1, 1.3), keys=()):
    thing = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(thing)
    thing.location = location
    if keys:
        stage.key(thing, "location", [location, np.add(location, (1, 0, 1)), location], keys)
    return thing


def constrain(rig, bone, kind, **settings):
    constraint = (rig.pose.bones[bone] if bone else rig).constraints.new(kind)
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def drive(rig, path, index, expression, target=None, reads=""):
    driver = rig.driver_add(path, index).driver
    driver.expression = expression
    if target:
        variable = driver.variables.new().targets[0]
        variable.id_type, variable.id, variable.data_path = target.id_type, target, reads


def recut(rig, send):
    """The metres by which a take's joints miss the source frames that it plays, and its notice."""
    source, moves = joints(rig, 1 + ROWS), [Move(0, at, ROWS[at : at + 32] / 30) for at in (0, 32)]
    notice = send(rig, FRAMES, moves=moves).notice
    clear = np.abs(np.arange(FRAMES) - 32) > 14
    taken = joints(rig, range(1, FRAMES + 1))
    laid = stage.pose_gap(source, taken)[clear].max() * source.shape[1]
    assert np.ptp(taken.mean(1)[:, 1]) > 1.5
    return laid, notice


def aimed_at_a_keyed_empty(rig):
    constrain(rig, "forearm.L", "DAMPED_TRACK", target=empty(keys=(1, 20, 40)))


def aimed_at_the_child_of_one(rig):
    target = constrain(rig, "head", "TRACK_TO", target=empty()).target
    target.parent = empty("Crane", keys=(1, 20, 40))


def aimed_at_one_that_moves_only_after_the_source(rig):
    constrain(rig, "head", "LOCKED_TRACK", target=empty(keys=(200, 205, 210)))


def switched_on_by_keys(rig):
    aim = constrain(rig, "hand.L", "DAMPED_TRACK", target=empty(keys=(1, 30, 60)))
    stage.key(rig, aim.path_from_id("mute"), [True, False, True], [1, 28, 34])


def faded_in_by_keys(rig):
    reach = constrain(rig, "forearm.R", "IK", target=empty(keys=(1, 30, 60)), chain_count=2)
    stage.key(rig, reach.path_from_id("influence"), [0, 1, 0], [20, 30, 40])


def with_a_keyed_pole(rig):
    constrain(
        rig, "forearm.R", "IK", target=rig, subtarget="head", chain_count=2
    ).pole_target = empty(keys=(1, 30, 60))


def driven_by_a_keyed_empty(rig):
    path = 'pose.bones["head"].rotation_quaternion'
    drive(rig, path, 1, "var", empty(keys=(1, 30, 60)), "location.x")


def with_an_influence_that_one_drives(rig):
    copy = constrain(rig, "head", "COPY_ROTATION", target=rig, subtarget="hand.L")
    drive(
        rig, copy.path_from_id("influence"), -1, "var - 0.5", empty(keys=(1, 30, 60)), "location.x"
    )


@pytest.mark.parametrize(
    "change",
    [
        aimed_at_a_keyed_empty,
        aimed_at_the_child_of_one,
        aimed_at_one_that_moves_only_after_the_source,
        switched_on_by_keys,
        faded_in_by_keys,
        with_a_keyed_pole,
        driven_by_a_keyed_empty,
        with_an_influence_that_one_drives,
    ],
)
def test_a_bone_that_follows_another_timing_is_named_with_its_target(rig, change):
    change(rig)
    with stage.refused('Bone ".*" follows "Target".* cannot be retimed'):
        bpy.ops.mamm.align()


def test_a_driver_that_reads_the_frame_is_named(rig):
    drive(rig, 'pose.bones["chest"].scale', 0, "1 + sin(frame / 9) / 5")
    with stage.refused('"chest" follows the frame number'):
        bpy.ops.mamm.align()


def test_a_target_that_is_keyed_later_is_noticed(rig):
    target = constrain(rig, "head", "DAMPED_TRACK", target=empty()).target
    before = stage.captured(rig)
    assert stage.captured(rig) is before
    target.location.x += 1
    assert stage.captured(rig) is not before
    stage.key(target, "location", [(0, 0, 0), (1, 1, 1)], [1, 30])
    with stage.refused('follows "Target"'):
        bpy.ops.mamm.align()


def idle_constraints(rig):
    moving = empty(keys=(1, 20, 40))
    constrain(rig, "hips", "COPY_LOCATION", target=moving, influence=0)
    constrain(rig, "shin.L", "IK", target=moving, chain_count=2, mute=True)
    constrain(rig, "shin.R", "IK", chain_count=2)
    off = constrain(rig, "thigh.R", "COPY_ROTATION", target=moving)
    stage.key(rig, off.path_from_id("influence"), [0, 0], [1, 50])


def ik_that_a_property_switches_off(rig):
    rig["ik"] = 0.0
    reach = constrain(rig, "shin.L", "IK", target=empty(keys=(1, 20, 40)), chain_count=2)
    drive(rig, reach.path_from_id("influence"), -1, "var", rig, '["ik"]')


def a_helper_that_moves_no_skin(rig):
    with stage.editing(rig) as bones:
        bones.new("gauge").tail = 0, 0, 0.1
        bones["gauge"].use_deform = False
    constrain(rig, "gauge", "COPY_LOCATION", target=empty(keys=(1, 20, 40)))


def limits_on_the_hips_and_knees(rig):
    for bone in ("hips", "shin.L", "shin.R"):
        limits = {"use_limit_x": True, "min_x": -0.7, "max_x": 0.7, "owner_space": "LOCAL"}
        constrain(rig, bone, "LIMIT_ROTATION", **limits)


def hips_that_are_the_child_of_a_root(rig):
    with stage.editing(rig) as bones:
        bones.new("root").tail = 0, 0.3, 0
        bones["root"].use_deform = False
    constrain(rig, "hips", "CHILD_OF", target=rig, subtarget="root")


def hips_that_a_driver_squashes(rig):
    stage.key(rig, 'pose.bones["head"].scale', [(1, 1, 1), (1, 1.1, 1), (1, 1, 1)], [1, 33, 65])
    drive(rig, 'pose.bones["hips"].scale', 0, "var", rig, 'pose.bones["head"].scale[1]')


def an_influence_that_is_keyed(rig):
    copy = constrain(rig, "hand.L", "COPY_ROTATION", target=rig, subtarget="thigh.R")
    stage.key(rig, copy.path_from_id("influence"), [0, 1, 0], [1, 40, 65])


def a_hand_on_a_prop_in_the_other(rig):
    prop = empty("Sword", (0, 0, 0))
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "hand.R"
    prop.matrix_parent_inverse.translation = 0.1, 0, 0.1
    constrain(rig, "forearm.L", "IK", target=prop, chain_count=2)


def a_jaw_that_a_shape_key_opens(rig):
    bpy.ops.mesh.primitive_cube_add()
    mesh = bpy.context.object
    mesh.parent = rig
    mesh.shape_key_add(name="Basis")
    path = mesh.shape_key_add(name="Open").path_from_id("value")
    stage.key(mesh.data.shape_keys, path, [0, 1, 0], [1, 40, 65])
    drive(rig, 'pose.bones["head"].rotation_quaternion', 1, "var", mesh.data.shape_keys, path)


@pytest.mark.parametrize(
    "change",
    [
        idle_constraints,
        ik_that_a_property_switches_off,
        a_helper_that_moves_no_skin,
        limits_on_the_hips_and_knees,
        hips_that_are_the_child_of_a_root,
        hips_that_a_driver_squashes,
        an_influence_that_is_keyed,
        a_hand_on_a_prop_in_the_other,
        a_jaw_that_a_shape_key_opens,
    ],
)
def test_what_belongs_to_the_rig_is_retimed_and_what_does_nothing_is_let_be(rig, send, change):
    change(rig)
    blocks, played = stage.everything()["blocks"], joints(rig, range(1, FRAMES + 1))
    source = stage.captured(rig)
    assert stage.everything()["blocks"] == blocks
    names = [source.anatomy.layout.skeleton.names[node] for node in source.anatomy.matched]
    order = [[b.name for b in rig.pose.bones if b.bone.use_deform].index(name) for name in names]
    seen = source.motions[0].world()[:FRAMES] * source.anatomy.height
    assert stage.track_gap(played[:, order], seen) < 1e-4
    assert [bool(limb.chain) for limb in source.anatomy.limbs] == [True, True]
    apart, notice = recut(rig, send)
    assert apart < 0.03
    assert not notice


def test_a_still_target_is_named_only_once_the_body_travels(scene, send):
    rig = stage.walker(33, travel=False)
    constrain(rig, "forearm.L", "IK", target=empty("Rail", (0.4, -0.2, 1.2)), chain_count=2)
    walk = rig.animation_data.action
    assert not send(rig, 30).notice
    rig.mamm.clips.add().action = walk
    notice = send(rig, route=np.array([(0, 0, 0), (0, -2, 0)])).notice
    assert notice.startswith('"upper_arm.L" will keep to "Rail"')


def test_a_head_that_looks_at_a_still_camera_is_named_and_keeps_looking(rig, send):
    constrain(rig, "head", "DAMPED_TRACK", target=empty("Camera"))
    assert recut(rig, send)[1].startswith('"head" will keep to "Camera"')


@pytest.mark.parametrize("how", ["parent", "constraint", "driver"])
def test_a_boat_carries_the_whole_rig_as_it_did(rig, send, how):
    boat = empty("Boat", (0, 0, 0), keys=(1, 20, 40))
    if how == "parent":
        rig.parent = boat
    elif how == "constraint":
        constrain(rig, "", "COPY_LOCATION", target=boat)
    else:
        drive(rig, "location", 0, "var", boat, "location.x")
    source = joints(rig, range(1, 31))
    assert not send(rig, 30).notice
    assert stage.track_gap(source, joints(rig, range(1, 31))) < 0.01


def test_travel_that_is_keyed_on_a_parent_is_planted_and_survives_an_edit(scene):
    walk = material.walk(97)
    rig = stage.dancer(material.Routine(walk.hips * (1, 0, 1), walk.turns))
    rig.parent = empty("Root", (0, 0, 0))
    stage.key(rig.parent, "location", walk.hips * (0, 1, 0))
    source, rig.mamm.wave.start_frequency = joints(rig), 0.7
    take = stage.align(rig, control="WAVE", length=200)
    result = joints(rig)
    assert quality.likeness(source, result)["skate"] < 1.5
    assert (np.diff(result[..., 1].mean(1)) < 0).all()
    scene.frame_set(60)
    bpy.ops.mamm.slip_move(frame=take.moves[-1].frame_start, by=1)
    kept = rig.mamm.active_take.moves[-1].frame_start - 100
    assert kept > 0
    assert joints(rig)[:kept] == pytest.approx(result[:kept], abs=1e-4)
    assert quality.likeness(source, joints(rig))["skate"] < 2


@pytest.mark.parametrize(("speed", "is_carried"), [(1, True), (0.8, True), (-1, False)])
def test_a_bone_that_never_moves_does_not_hide_a_parents_travel(scene, speed, is_carried):
    walk = material.walk(97)
    rig = stage.dancer(material.Routine(walk.hips * (1, 0, 1), walk.turns))
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Spare").tail = 0, 0.2, 0
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.parent = empty("Root", (0, 0, 0))
    stage.key(rig.parent, "location", walk.hips * (0, speed, 0))
    assert stage.captured(rig).anatomy.layout.is_carried == is_carried


def test_a_rig_that_a_constraint_stands_somewhere_keeps_to_its_route(scene, send):
    rig = stage.dancer(material.walk(97))
    constrain(
        rig, "", "COPY_TRANSFORMS", target=empty("Mark", (3, 2, 0))
    ).target.rotation_euler.z = 1
    assert not send(rig, route=np.array([(0, 0, 0), (0, -2, 0)])).notice
    assert np.abs(stage.centre(rig)[[0, -1]] - (0, -2j)).max() < 0.15
