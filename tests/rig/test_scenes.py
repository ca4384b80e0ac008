"""Scenes as people really have them, each beside its clean twin."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import material
import quality
import stage
from mamm.blender.animation import actions, curves
from mamm.core.maths import rotations
from mamm.core.rig.layout import rotation_property
from mamm.job.tools.example import key_routine
from playing import empty_scene, joints

FRAMES, LENGTH = 150, 160
BODY = list(material.BONES)


def performance():
    """A dance that turns and travels."""
    dance, time = material.improvisation(FRAMES, seed=3), np.arange(FRAMES)
    yaw = rotations.about(rotations.UP, time / 60)
    hips = rotations.rotate(yaw, dance.hips) + time[:, None] * (0.01, 0.004, 0)
    return material.Routine(hips, {n: rotations.product(yaw, t) for n, t in dance.turns.items()})


def outcome(rig, names=BODY):
    """The source as the solver sees it, and the result's joints, in heights."""
    source = stage.captured(rig)
    stage.sketch(rig)
    stage.align(rig, length=LENGTH)
    deforming = [bone.name for bone in rig.pose.bones if bone.bone.use_deform]
    result = joints(rig)[:, [deforming.index(name) for name in names]] / source.anatomy.height
    return source.motions[0], result - (0, 0, result[..., 2].min())


@pytest.fixture(scope="module")
def clean(addon):
    empty_scene()
    return outcome(stage.dancer(performance()))


@pytest.fixture
def rig(clean, scene):
    return stage.dancer(performance())


def rekey(rig, pose_frame, paths):
    """Key some properties again, after `pose_frame` has set them for each frame of the source."""
    hips = []
    for frame in range(1, FRAMES + 1):
        bpy.context.scene.frame_set(frame)
        hips.append(rig.pose.bones["hips"].matrix.copy())
    for frame, matrix in enumerate(hips, 1):
        pose_frame(frame, matrix)
        for path in paths:
            rig.keyframe_insert(path, frame=frame)


def add_root(rig, name="root", children=("hips",)):
    with stage.editing(rig) as bones:
        root = bones.new(name)
        root.tail, root.use_deform = (0, 0.3, 0), False
        for child in children:
            bones[child].parent = root


def travel_on(rig, carrier):
    hips = rig.pose.bones["hips"]
    carrier.rotation_mode = "XYZ"

    def pose(frame, matrix):
        carrier.location = (*matrix.translation[:2], 0)
        carrier.rotation_euler.z = frame / 50
        local = carrier.matrix_basis.inverted() @ matrix
        hips.matrix_basis = hips.bone.matrix_local.inverted() @ local

    carried = [carrier.path_from_id(name) for name in ("location", "rotation_euler")]
    rekey(rig, pose, carried + [hips.path_from_id(n) for n in ("location", "rotation_quaternion")])


def travel_on_the_object(rig):
    travel_on(rig, rig)


def travel_on_a_root_bone(rig):
    add_root(rig)
    travel_on(rig, rig.pose.bones["root"])


def hips_under_a_still_root(rig):
    add_root(rig)


def a_second_root_bone(rig):
    add_root(rig)
    add_root(rig, "prop", ())


def imported_at_a_hundredth_and_turned(rig):
    placed = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    rig.data.transform(placed.inverted())
    rig.matrix_world = placed
    for index in range(3):
        for key in stage.curve(rig, 'pose.bones["hips"].location', index).keyframe_points:
            key.co.y *= 100


def half_a_unit_high(rig):
    rig.scale = [0.3] * 3


def huge_and_turned_under_an_empty(rig):
    bpy.ops.object.empty_add(location=(500, -300, 40), rotation=(0, 0, 2))
    rig.parent, bpy.context.object.scale = bpy.context.object, [200] * 3


def mixed_rotation_modes(rig):
    modes = ["AXIS_ANGLE", "XYZ", "ZXY", "QUATERNION", "YZX", "ZYX"] * 3
    for bone, mode in zip(rig.pose.bones, modes[4:] + modes, strict=False):
        old = [stage.curve(rig, bone.path_from_id("rotation_quaternion"), i) for i in range(4)]
        turns = np.array([curves.sample(c, np.arange(1.0, FRAMES + 1)) for c in old], float).T
        bone.rotation_mode = mode
        if mode == "AXIS_ANGLE":
            stage.key(
                rig, bone.path_from_id(rotation_property(mode)), rotations.to_axis_angle(turns)
            )
        elif mode != "QUATERNION":
            spun = rotations.to_euler(turns, mode) + 4 * np.pi
            stage.key(rig, bone.path_from_id("rotation_euler"), spun)


def quaternion_sign_flips(rig):
    frames = np.arange(1.0, FRAMES + 1)
    for bone in rig.pose.bones:
        path = bone.path_from_id("rotation_quaternion")
        turns = np.array([curves.sample(stage.curve(rig, path, i), frames) for i in range(4)]).T
        stage.key(rig, path, turns * np.where(frames % 7 < 3, -1, 1)[:, None])


def shift_keys(rig, frames):
    for curve in stage.fcurves(rig):
        for key in curve.keyframe_points:
            key.co_ui.x += frames


def a_range_below_one(rig):
    shift_keys(rig, -60)


def a_t_pose_first(rig):
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
        for frame in (-1, 0):
            bone.keyframe_insert("rotation_quaternion", frame=frame)


def a_jump_after_the_first_frame(rig):
    rig.pose.bones["hips"].location = 3, 0, 2
    rig.keyframe_insert('pose.bones["hips"].location', frame=0)


def muted_curves_and_curves_for_no_bone(rig):
    stage.key(rig, 'pose.bones["head"].scale', [(1, 1, 1), (9, 9, 9)], [1, 900])
    for index in range(3):
        stage.curve(rig, 'pose.bones["head"].scale', index).mute = True
    rig.pose.bones["head"].scale = 1, 1, 1
    gone = actions.bag_of(rig.animation_data.action, rig).fcurves.new('pose.bones["gone"].location')
    gone.keyframe_points.insert(20, 5)


def one_action_with_several_slots(rig):
    action, rig_slot = rig.animation_data.action, rig.animation_data.action_slot
    rig_slot.name_display = "Take 1"
    other = bpy.data.objects.new("Other", None)
    actions.assign(other, action, action.slots.new("OBJECT", "Dancer"))
    stage.key(other, "location", [(0, 0, 0), (9, 9, 9)], [1, 900])


def nla_tracks_underneath(rig):
    action, slot = rig.animation_data.action, rig.animation_data.action_slot
    under = key_routine(rig, material.walk(60), "Under")
    rig.animation_data.nla_tracks.new().strips.new("Under", 1, under)
    actions.assign(rig, action, slot)


def awkward_names(rig):
    rig.name = 'リグ "1"'
    names = ['a"b', "a.b.c", "back\\slash", "mixamorig:Head", "左腕", '"].location', "it's"]
    for bone, name in zip(BODY, names, strict=False):
        rig.data.bones[bone].name = name
    return names + BODY[len(names) :]


def a_constraint_that_changes_nothing(rig):
    rig.pose.bones["head"].constraints.new("LIMIT_SCALE")


def hidden_and_in_rest_position(rig):
    a_constraint_that_changes_nothing(rig)
    rig.data.pose_position = "REST"
    stage.captured(rig)
    rig.data.pose_position = "POSE"
    rig.hide_set(True)


TWINS = [
    travel_on_the_object,
    travel_on_a_root_bone,
    hips_under_a_still_root,
    a_second_root_bone,
    imported_at_a_hundredth_and_turned,
    half_a_unit_high,
    huge_and_turned_under_an_empty,
    mixed_rotation_modes,
    quaternion_sign_flips,
    a_range_below_one,
    a_t_pose_first,
    a_jump_after_the_first_frame,
    muted_curves_and_curves_for_no_bone,
    one_action_with_several_slots,
    nla_tracks_underneath,
    awkward_names,
    a_constraint_that_changes_nothing,
    hidden_and_in_rest_position,
]


def assert_twins(clean, twin):
    (features, result), (twin_features, twin_result) = clean, twin
    assert np.abs(twin_features.joints[..., :2] - features.joints[..., :2]).max() < 1e-4
    assert np.ptp(twin_features.joints[..., 2] - features.joints[..., 2]) < 1e-4
    assert np.abs(twin_features.root - features.root).max() < 1e-4
    assert stage.track_gap(result, twin_result) < 2e-3


@pytest.mark.parametrize("change", TWINS, ids=lambda change: change.__name__)
def test_a_scene_gives_the_motion_of_its_clean_twin(clean, rig, change):
    names = change(rig) or BODY
    keys = {action: stage.keys_of(action) for action in bpy.data.actions}
    assert_twins(clean, outcome(rig, names))
    assert all(stage.keys_of(action) == before for action, before in keys.items())


@pytest.mark.parametrize("keyed", [False, True])
def test_an_uneven_scale_only_stretches_the_result(clean, rig, keyed):
    rig.scale = 0.8, 1.5, 1.1
    if keyed:
        stage.key(rig, "location", [(0, 0, 0)] * 2)
    features, stretched = outcome(rig)
    assert_twins(clean, (features, stretched / (0.8, 1.5, 1.1) * np.cbrt(0.8 * 1.5 * 1.1)))


def test_a_linked_rig_needs_an_override_and_then_keeps_its_takes(clean, rig, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {rig})
    scene = empty_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, taken):
        taken.objects = ["Dancer"]
    scene.collection.objects.link(taken.objects[0])
    with stage.refused("Make an editable library override"):
        bpy.ops.mamm.align()
    layer = bpy.context.view_layer
    rig = taken.objects[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    assert_twins(clean, outcome(rig))
    before = joints(rig)
    bpy.ops.ed.undo_push()
    stage.reopen(tmp_path / "shot.blend")
    rig = next(o for o in bpy.data.objects if o.override_library and o.type == "ARMATURE")
    assert np.allclose(joints(rig), before, atol=1e-5)
    assert np.allclose(stage.align(rig) and joints(rig), before, atol=1e-5)
    assert len(rig.mamm.takes) == 2


def test_tweak_mode_is_named(rig):
    strip = rig.animation_data.nla_tracks.new().strips.new("Dance", 1, rig.animation_data.action)
    strip.select, rig.animation_data.use_tweak_mode = True, True
    with stage.refused("NLA tweak mode"):
        bpy.ops.mamm.align()


def test_a_bone_that_follows_another_object_is_named(rig):
    rig.pose.bones["hand.L"].constraints.new("IK").target = bpy.data.objects.new("Cup", None)
    with stage.refused('"hand.L" follows the object "Cup"'):
        bpy.ops.mamm.align()


def sparse_keys_between_frames(rig):
    for curve in stage.fcurves(rig):
        for index in reversed(range(len(curve.keyframe_points) - 1)):
            if index % 5:
                curve.keyframe_points.remove(curve.keyframe_points[index])
    shift_keys(rig, 0.4)
    return range(2, FRAMES + 1)


def curve_modifiers(rig):
    noise = stage.curve(rig, 'pose.bones["chest"].rotation_quaternion', 1).modifiers.new("NOISE")
    noise.scale = 20
    return range(1, FRAMES + 1)


def somersaults(rig):
    hips = rig.pose.bones["hips"]

    def pose(frame, matrix):
        roll = Matrix.Rotation(
            2 * math.pi * material.ease((frame % 70 - 20) / 30), 4, "ZX"[frame > 70]
        )
        hips.matrix_basis = hips.bone.matrix_local.inverted() @ matrix @ roll

    rekey(rig, pose, [hips.path_from_id("rotation_quaternion")])
    return range(1, FRAMES + 1)


@pytest.mark.parametrize("change", [sparse_keys_between_frames, curve_modifiers, somersaults])
def test_the_source_is_read_as_blender_plays_it(rig, change):
    played, source = joints(rig, change(rig)), stage.captured(rig)
    order = [
        rig.pose.bones.find(source.anatomy.layout.skeleton.names[n]) for n in source.anatomy.matched
    ]
    seen = source.motions[0].world() * source.anatomy.height
    assert stage.track_gap(played[:, order], seen) < 1e-4
    stage.align(rig, length=400)
    assert quality.likeness(played, joints(rig))["pop"] < 2


def test_a_walk_on_the_spot_stays_on_it(scene):
    rig = stage.walker(travel=False)
    before = stage.centre(rig)
    stage.align(rig, length=400, control="WAVE")
    assert np.abs(stage.centre(rig) - before.mean()).max() < 0.1


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (25, 1), (30, 1.001), (60, 1)])
def test_the_frame_rate_does_not_change_the_look(scene, fps, base):
    figures = []
    for scene.render.fps, scene.render.fps_base in ((30, 1), (fps, base)):
        rig = stage.dancer()
        source = joints(rig)
        stage.sketch(rig)
        rows = []
        for seed in range(3):  # One take's figures are partly luck.
            stage.align(rig, length=round(10 * scene.render.fps), seed=seed)
            result = joints(rig)
            follow = quality.follow(result, material.figure_eight(len(result)))
            rows.append({"follow": follow, **quality.likeness(source, result)})
        figures.append({name: np.mean([row[name] for row in rows]) for name in rows[0]})
    for name, within in (("follow", 0.05), ("stray", 0.05), ("energy", 0.2), ("skate", 1.5)):
        assert figures[1][name] == pytest.approx(figures[0][name], abs=within)
