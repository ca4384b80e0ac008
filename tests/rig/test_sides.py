"""Left and right are told from a rig's shape, whatever its bones are called."""

import re

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import material
import stage
from mamm.blender.animation import actions, curves
from mamm.blender.animation.channels import read_pose
from mamm.core.maths import rotations
from mamm.core.rig.layout import Track
from mamm.core.rig.names import opposite
from playing import bones_over

FRAMES = 40
STYLES = {
    "Mixamo": "mixamorig:{Side}{part}",
    "VRM": "J_Bip_{S}_{part}",
    "Biped": "Bip01 {S} {part}",
    "Character Creator": "CC_Base_{S}_{part}",
    "Daz": "{s}{Part}",
    "MMD": "{kanji}{part}",
    "Unreal": "{part}_01_{s}",
    "Rigify": "DEF-{part}.{S}.001",
}


def styled(style, name):
    part, _, side = name.partition(".")
    word, kanji = ("Left", "左") if side == "L" else ("Right", "右")
    words = {"Side": word, "S": side, "s": side.lower(), "kanji": kanji, "Part": part.title()}
    return style.format(part=part, **words) if side else name


@pytest.fixture
def rig(scene):
    """The dancer, with fingers of like lengths that each move in their own way."""
    rig = stage.dancer(material.improvisation(FRAMES, seed=3))
    with stage.editing(rig) as bones:
        for side, sign in (("L", 1), ("R", -1)):
            for finger in "abc" if sign > 0 else "cab":
                parent = bones[f"hand.{side}"]
                head = parent.tail + Vector((0, 0.02 * ("abc".index(finger) - 1), 0))
                for link in range(2):
                    reach = sign * (0.046 if finger == "a" else 0.05), 0, 0
                    parent = add(bones, f"{finger}{link}.{side}", head, reach, parent)
                    head = parent.tail
    for bone in rig.pose.bones:
        if re.match(r"[abc]\d", bone.name):
            wave(rig, bone.name)
    return rig


def add(bones, name, head, vector, parent):
    bone = bones.new(name)
    bone.head, bone.tail, bone.parent = head, Vector(head) + Vector(vector), parent
    return bone


def wave(rig, name):
    random = np.random.default_rng(list(name.encode()))
    angle = np.sin(np.arange(FRAMES) / 7 + random.random())
    rekey(rig, {name: rotations.about(rotations.unit(random.normal(size=3)), angle)})


def rekey(rig, values, prop="rotation_quaternion"):
    frames = np.arange(1.0, FRAMES + 1)
    keys = {(c.data_path, c.array_index): curves.sample(c, frames) for c in stage.fcurves(rig)}
    for name, rows in values.items():
        path = rig.pose.bones[name].path_from_id(prop)
        keys |= {(path, index): column for index, column in enumerate(np.array(rows).T)}
    tracks = [Track((0, *address), "", column) for address, column in keys.items()]
    actions.write(rig.animation_data.action, [rig], tracks, 1)


def mirrored(rig):
    """The rig's heads and tails in the source, and in its mirror image."""
    source, (frames, action) = (
        stage.captured(rig),
        (range(1, FRAMES + 1), rig.animation_data.action),
    )
    layout, plain = source.anatomy.layout, bones_over(rig, range(1, FRAMES + 1))
    pose = read_pose(
        layout, {(0, c.data_path, c.array_index): c for c in stage.fcurves(rig)}, np.r_[frames]
    )
    image = bpy.data.actions.new("Image")
    actions.write(image, [rig], layout.tracks(source.mirror.image(pose)), 1)
    actions.assign(rig, image, image.slots[0])
    shown = bones_over(rig, frames)
    actions.assign(rig, action, action.slots[0])
    return plain, shown


def miss(rig, names=None):
    """In metres: how far the image's joints lie from a true one's. Bones lose their names first."""
    bones = [bone for bone in rig.pose.bones if bone.bone.use_deform]
    order = [bone.name for bone in bones]
    ours = [n for n, name in enumerate(order) if bpy.utils.flip_name(name) in order]
    ours = [n for n in ours if not order[n].startswith("odd")]
    theirs = [order.index(bpy.utils.flip_name(order[n])) for n in ours]
    numbers = np.random.default_rng(0).permutation(len(rig.data.bones))
    for bone, number in zip(list(rig.data.bones), numbers, strict=True):
        bone.name = styled(names, bone.name) if names else f"joint{number}"
    plain, image = mirrored(rig)
    true, image = plain[:, theirs, 0] * (-1, 1, 1), image[:, ours, 0]
    return max(stage.pose_gap(true, image).max(), stage.track_gap(true, image)) / rig.scale.z


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_every_naming_is_a_hint_and_mirrors_alike(rig, style):
    names = [styled(style, name) for name in ("hand.L", "hand.R", "shin.L", "shin.R", "hips")]
    assert [opposite(name, names) for name in names] == [*np.array(names)[[1, 0, 3, 2]], None]
    assert miss(rig, style) < 1e-4


def as_it_is(rig):
    pass


def turned_and_moved_in_edit_mode(rig):
    rig.data.transform(Matrix.Translation((2, 1, 0)) @ Matrix.Rotation(0.7, 4, "Z"))


def lying_at_a_hundredth(rig):
    rig.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Rotation(np.pi / 2, 4, "Z"))
    rig.rotation_euler.x, rig.scale = np.pi / 2, [0.01] * 3


def travelling_on_an_object_that_stands_aside(rig):
    turned_and_moved_in_edit_mode(rig)
    stage.key(rig, "rotation_euler", [(0, 0, 1), (0, 0, 2.5)], [1, FRAMES])
    stage.key(rig, "location", [(1, 0, 0), (2, 3, 0)], [1, FRAMES])


def rolled_at_random(rig):
    with stage.editing(rig) as bones:
        for number, bone in enumerate(bones):
            bone.roll += number**2


def with_tails_that_an_importer_made(rig):
    with stage.editing(rig) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.tail = bone.head + Vector((0.03, 0, 0.1))


def with_twists_coincident_bones_and_a_tail(rig):
    with stage.editing(rig) as bones:
        for side in "LR":
            arm = bones[f"forearm.{side}"]
            add(bones, f"twist.{side}", arm.center, arm.vector / 2, arm)
            twin = add(bones, f"twin.{side}", arm.head, arm.vector, arm.parent)
            add(bones, f"cuff.{side}", arm.tail, (0, 0, 0.05), twin)
        parent = bones["hips"]
        for link in range(4):
            head = parent.tail if link else parent.head
            parent = add(bones, f"tail{link}", head, (0, 0.15, -0.02), parent)
    for name in ("twist.L", "twin.L", "twin.R", "tail0", "tail2"):
        wave(rig, name)


def with_a_link_more_on_one_side(rig):
    with stage.editing(rig) as bones:
        arm, below = bones["upper_arm.L"], bones["forearm.L"]
        below.use_connect = False
        below.parent = add(bones, "odd twist", arm.center, arm.vector / 2, arm)
    twist = rotations.about(np.array([0, 1, 0]), np.sin(np.arange(FRAMES) / 5))
    rekey(rig, {"odd twist": twist})


def with_props(rig):
    with stage.editing(rig) as bones:
        add(bones, "odd sword", bones["hand.R"].center, (0, -0.9, 0), bones["hand.R"])
        add(bones, "odd pouch", (0.2, 0, 0.9), (0, 0, -0.1), bones["hips"])
        add(bones, "odd flask", (-0.05, 0.15, 1), (0, 0, -0.1), bones["hips"])
    for name in ("odd sword", "odd pouch"):
        wave(rig, name)


def with_hand_targets_under_a_gun_as_in_unreal(rig):
    with stage.editing(rig) as bones:
        gun = add(bones, "odd gun", bones["hand.R"].head, (0, 0.1, 0), bones["hips"])
        for side in "LR":
            add(bones, f"goal.{side}", bones[f"hand.{side}"].head, (0, 0.1, 0), gun)
    wave(rig, "odd gun")
    rekey(rig, {"goal.L": np.linspace(0, (0.3, 0.2, 0.1), FRAMES)}, "location")


def resting_in_a_pose(rig):
    """As a file with no skin does. The motion in the world stays as it was."""
    bones, scene, posed = rig.pose.bones, bpy.context.scene, []
    for frame in range(1, FRAMES + 1):
        scene.frame_set(frame)
        posed.append({bone.name: bone.matrix.copy() for bone in bones})
    tilt = Matrix.Translation((0.5, 0.2, 0)) @ Matrix.Rotation(1, 4, (1, 1, 1))
    with stage.editing(rig) as edited:
        for bone in edited:
            bone.use_connect = False
        for bone in edited:
            bone.matrix = tilt @ posed[20][bone.name]

    def local(bone, at):
        above = (at[bone.parent.name], bone.parent.matrix_local) if bone.parent else (Matrix(),) * 2
        return (above[0] @ above[1].inverted() @ bone.matrix_local).inverted() @ at[bone.name]

    keys = {bone.name: [local(bone, at) for at in posed] for bone in rig.data.bones}
    rekey(rig, {name: [m.to_quaternion() for m in rows] for name, rows in keys.items()})
    rekey(rig, {"hips": [m.translation for m in keys["hips"]]}, "location")


def with_one_arm_lowered(rig):
    with stage.editing(rig) as bones:
        arm = [bones["upper_arm.L"], *bones["upper_arm.L"].children_recursive]
        pivot = Matrix.Translation(arm[0].head)
        lowered = [pivot @ Matrix.Rotation(0.8, 4, "Y") @ pivot.inverted() @ b.matrix for b in arm]
        for bone in arm:
            bone.use_connect = False
        for bone, matrix in zip(arm, lowered, strict=True):
            bone.matrix = matrix


@pytest.mark.parametrize(
    "change",
    [
        as_it_is,
        turned_and_moved_in_edit_mode,
        lying_at_a_hundredth,
        travelling_on_an_object_that_stands_aside,
        rolled_at_random,
        with_tails_that_an_importer_made,
        with_twists_coincident_bones_and_a_tail,
        with_a_link_more_on_one_side,
        with_props,
        with_hand_targets_under_a_gun_as_in_unreal,
        resting_in_a_pose,
        with_one_arm_lowered,
    ],
)
def test_a_rig_with_numbered_bones_gives_a_true_mirror_image(rig, change):
    change(rig)
    assert miss(rig) < 1e-3


def pairs_of(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.mamm.find_sides()
    return {frozenset((pair.bone, pair.opposite)) for pair in rig.mamm.sides}


@pytest.mark.parametrize("seed", range(3))
def test_a_slightly_lopsided_rig_is_mirrored_as_nearly_as_it_can_be(rig, seed):
    random = np.random.default_rng(seed)
    with stage.editing(rig) as bones:
        for bone in bones:
            bone.tail += Vector(random.normal(0, 0.004, 3))
    assert miss(rig) < 0.02
    assert sum(len(pair) == 2 and "" not in pair for pair in pairs_of(rig)) == len(
        [bone for bone in rig.data.bones if bone.head_local.x > 0.025]
    )


def test_a_clear_shape_overrules_names(rig):
    bones = rig.data.bones
    bones["a0.R"].name, bones["c0.R"].name, bones["spare"].name = "spare", "a0.R", "c0.R"
    assert {frozenset(("a0.L", "c0.R")), frozenset(("c0.L", "a0.R"))} <= pairs_of(rig)


def test_what_has_no_opposite_is_named_until_the_user_accepts_it(rig):
    with_props(rig)
    lone = {frozenset((name, "")) for name in ("odd sword", "odd pouch", "odd flask")}
    assert {pair for pair in pairs_of(rig) if "" in pair} == lone
    assert not stage.align(rig, length=60).notice
    bpy.ops.mamm.mirror_move(frame=1)
    assert '"odd sword"' in rig.mamm.active_take.notice
    take = stage.align(rig, length=200, mirror=True)
    assert not any(move.mirrored for move in take.moves)
    assert re.search('is not mirrored, since "odd pouch" and "odd sword" cannot be', take.notice)
    for name in ("odd sword", "odd pouch"):
        bpy.ops.mamm.pair_bones(bone=name)
    take = stage.align(rig)
    assert any(move.mirrored for move in take.moves)
    assert not take.notice


def test_a_missing_arm_and_a_wink_are_named(rig):
    with stage.editing(rig) as bones:
        for bone in [bones["forearm.R"], *bones["forearm.R"].children_recursive]:
            bones.remove(bone)
    for name in ("winkLeft", "smile_L", "smile_R", "JAW_LEVEL"):
        for frame, value in ((1, 0.0), (FRAMES, float(len(name) + (name[-1] == "R")))):
            rig[name] = value
            rig.keyframe_insert(f'["{name}"]', frame=frame)
    rig.mamm.mirror = True
    source = stage.captured(rig)
    assert source.clips[1].strays == ("forearm.L", "winkLeft")
    assert source.table.clips()[1].extras[-1].tolist() == [8, 8, 7, 9]


def test_pairs_are_corrected_kept_with_the_take_and_checked(rig, tmp_path):
    found = pairs_of(rig)
    bpy.ops.mamm.pair_bones(bone="a0.L", opposite="c0.R")
    changed = {("a0.L", "c0.R"), ("a1.L", "c1.R"), ("c0.L", "a0.R"), ("c1.L", "a1.R")}
    for index in reversed(range(len(rig.mamm.sides))):
        if rig.mamm.sides[index].bone[:2] in {"a1", "c1"}:
            rig.mamm.side_index = index
            bpy.ops.mamm.remove_pair()
    assert pairs_of(rig) - found == set(map(frozenset, changed))
    stage.align(rig, length=60, mirror=True)
    stage.reopen(tmp_path / "sides.blend")
    rig = bpy.context.object
    assert len(rig.mamm.active_take.settings.sides) == len(found)
    rig.mamm.sides[0].opposite = "hand.L"
    with stage.refused("has two opposites"):
        bpy.ops.mamm.align()
    rig.mamm.sides[0].opposite = "gone"
    with stage.refused('no bone "gone"'):
        bpy.ops.mamm.align()
    bpy.ops.mamm.remove_pair(all=True)
    assert pairs_of(rig) == found


def test_a_rig_with_no_sides_is_refused(rig):
    with stage.editing(rig) as bones:
        for bone in [bone for bone in bones if bone.name.endswith(".R")]:
            bones.remove(bone)
    rig.mamm.mirror = True
    with stage.refused("no left and right"):
        bpy.ops.mamm.align()


@pytest.mark.parametrize("file", ["fox.glb", "footwork.fbx"])
def test_imported_rigs_pair_up_with_no_names(scene, real_data, file):
    importer = bpy.ops.import_scene.fbx if file.endswith("fbx") else bpy.ops.import_scene.gltf
    importer(filepath=str(real_data / "rigs" / file))
    rig = next(o for o in scene.objects if o.type == "ARMATURE")
    rig.mamm.clips.add().action = rig.animation_data.action
    names = {f"b{n}": re.sub(r"_\d+$", "", bone.name) for n, bone in enumerate(rig.data.bones)}
    for bone, name in zip(list(rig.data.bones), names, strict=True):
        bone.name = name
    assert {frozenset(map(names.get, pair)) for pair in pairs_of(rig)} == {
        frozenset((name, name.replace("Left", "Right")))
        for name in names.values()
        if "Left" in name
    }
    rig.mamm.mirror = True
    assert not any(clip.strays for clip in stage.captured(rig).clips)
