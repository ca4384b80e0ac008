"""What comes in is what the user has, and what goes out is what the viewport plays."""

import json

import bpy
import numpy as np
import pytest

import characters
import stage
from mamm.blender.controls.strokes import strokes_of
from mamm.blender.files.importing import import_file
from mamm.core.formats import glb
from playing import bones_over, empty_scene

FRAMES = 1, 9, 20, 33


def meshes(scene, offset):
    """Where each mesh's corners are in some frames, in no order."""
    found = {"Skin": [], "Prop": []}
    for frame in FRAMES:
        scene.frame_set(frame + offset)
        for name, seen in found.items():
            mesh = next(o for o in scene.objects if o.type == "MESH" and o.name.startswith(name))
            shown = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
            seen.append(np.array([shown.matrix_world @ v.co for v in shown.data.vertices]))
    return found


def pushed(animation, blend="REPLACE"):
    """Play an action from a strip instead."""
    strip = animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    strip.blend_type, animation.action = blend, None


def generated_scene(seed):
    """A character that walks, with some of all that a scene can do to it."""
    scene, random = empty_scene(), np.random.default_rng(seed)
    walker = stage.walker(41)
    rig, names = characters.build(characters.person(seed), seed)
    bpy.ops.mamm.import_rig(armature=walker.name)
    bpy.data.objects.remove(walker)
    skin, head = bpy.data.objects["Skin"], rig.pose.bones[names["head"]]
    if random.integers(2):
        rig.parent = bpy.data.objects.new("Stage", None)
        scene.collection.objects.link(rig.parent)
        rig.parent.scale, rig.parent.location = (random.uniform(0.5, 3),) * 3, (1, 2, 0)
    if random.integers(2):
        look = bpy.data.objects.new("Look", None)
        scene.collection.objects.link(look)
        look.location, head.constraints.new("DAMPED_TRACK").target = (5, -9, 9), look
    skin.shape_key_add(name="Basis")
    puff = skin.shape_key_add(name="Puff")
    for point in puff.data:
        point.co *= 1.1
    for frame in (1, 15, 30, 41):
        puff.value = random.uniform()
        puff.keyframe_insert("value", frame=frame)
    if random.integers(2):
        pushed(skin.data.shape_keys.animation_data)
    bpy.ops.mesh.primitive_cube_add(size=0.2 / rig.matrix_world.to_scale().x)
    prop = bpy.context.object
    prop.name = "Prop"
    if random.integers(2):
        prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", names["hand.L"]
    else:
        holding = prop.constraints.new("COPY_TRANSFORMS")
        holding.target, holding.subtarget = rig, names["hand.L"]
    if random.integers(2):  # The action has only a nod, over the walk in a strip.
        pushed(rig.animation_data)
        stage.key(
            rig, head.path_from_id("rotation_quaternion"), [(1, 0, 0, 0), (0.9, 0.4, 0, 0)], (1, 41)
        )
    if seed % 2:
        skin.modifiers.new("Twin", "ARRAY")
        skin.modifiers.move(len(skin.modifiers) - 1, 0)
    if seed % 3:
        puff.vertex_group = skin.vertex_groups[0].name
        muted = skin.shape_key_add(name="Muted", from_mix=False)
        muted.data[0].co.z += 1
        muted.value, muted.mute = 1, True
    return scene, rig


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("seed", range(5))
def test_a_file_that_is_read_back_matches_the_viewport(addon, tmp_path, seed, suffix):
    scene, rig = generated_scene(seed)
    wanted, path = meshes(scene, 0), tmp_path / f"out{suffix}"
    before = stage.everything()
    stage.export(path, rig, range(1, 42))
    assert stage.everything() == before
    scene = empty_scene()
    import_file(path)
    first = min(action.frame_range[0] for action in bpy.data.actions)
    size = np.ptp(wanted["Skin"][0], axis=0).max()
    for name, frames in meshes(scene, round(first) - 1).items():
        for ours, theirs in zip(frames, wanted[name], strict=True):
            gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
            assert max(gaps.min(0).max(), gaps.min(1).max()) < 0.005 * size, name


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_still_shape_key_and_a_held_curve_are_exported(addon, tmp_path, suffix):
    scene, rig = generated_scene(1)
    bpy.data.objects["Skin"].data.shape_keys.animation_data_clear()
    bpy.ops.curve.primitive_bezier_circle_add()
    ring = bpy.context.object
    ring.name, ring.data.bevel_depth, ring.constraints.new("CHILD_OF").target = "Ring", 0.1, rig
    corners = len(meshes(scene, 0)["Skin"][0])
    stage.export(path := tmp_path / f"out{suffix}", rig, range(1, 9))
    assert bpy.data.objects["Skin"].data.shape_keys.key_blocks.keys() == ["Basis", "Puff", "Muted"]
    empty_scene()
    import_file(path)
    (skin,) = (mesh for mesh in bpy.data.meshes if mesh.shape_keys)
    assert "Puff" in skin.shape_keys.key_blocks
    assert len(skin.vertices) >= corners
    assert bpy.data.objects["Ring"].type == "MESH"


def test_a_starred_track_hides_neither_a_take_nor_its_export(walker, tmp_path):
    track = walker.animation_data.nla_tracks.new()
    track.strips.new("Other", 1, stage.walker(61, period=20).animation_data.action)
    track.is_solo = True
    stage.align(walker, length=60)
    assert not track.is_solo
    for name in ("plain", "starred"):
        stage.export(tmp_path / f"{name}.bvh", walker, range(1, 61))
        assert track.is_solo == (name == "starred")
        track.is_solo = True
    assert (tmp_path / "plain.bvh").read_text() == (tmp_path / "starred.bvh").read_text()


@pytest.mark.parametrize(
    ("module", "suffix"), [("io_scene_fbx", ".fbx"), ("io_scene_gltf2", ".glb")]
)
def test_files_go_out_and_in_with_blenders_own_add_on_off(walker, tmp_path, module, suffix):
    import addon_utils  # It exists only once bpy is imported.

    addon_utils.disable(module)
    try:
        stage.export(tmp_path / f"out{suffix}", walker, range(1, 30))
        import_file(tmp_path / f"out{suffix}")
        assert not addon_utils.check(module)[1]
    finally:
        addon_utils.enable(module)
    assert len(bpy.data.armatures) == 2


def test_an_animation_for_each_bone_is_one_clip(walker, tmp_path):
    stage.export(path := tmp_path / "walk.glb", walker, range(1, 30))
    wanted, (gltf, binary) = (
        bones_over(walker, range(1, 30))[:, :, 0],
        glb._unpacked(path.read_bytes()),
    )
    (whole,) = gltf["animations"]
    joints = gltf["skins"][0]["joints"]
    parts = ([c for c in whole["channels"] if c["target"]["node"] == node] for node in joints)
    gltf["animations"] = [
        {"channels": part, "samplers": whole["samplers"]} for part in parts if part
    ]
    path.write_bytes(glb._packed(json.loads(json.dumps(gltf)), binary))
    empty_scene()
    import_file(path)
    assert bpy.data.actions.keys() == ["walk"]
    assert (
        stage.track_gap(wanted, bones_over(bpy.data.objects["Dancer"], range(29))[:, :, 0]) < 0.002
    )


def as_text(node, depth=0):
    """An FBX's node, as the text format has it."""
    kinds, pad = node.props_type.decode(), "\t" * depth
    if kinds and kinds in "fdlib":
        values = f"*{len(node.props[0])} {{\n{pad}a: {','.join(map(str, node.props[0]))}\n{pad}}}"
    else:
        words = (
            '"' + "::".join(value.decode().split("\0\1")[::-1]) + '"'
            if kind == "S"
            else '""'
            if kind == "R"
            else "1"
            if isinstance(value, bytes)
            else str(value + 0)
            for value, kind in zip(node.props, kinds, strict=True)
        )
        inner = "".join(as_text(child, depth + 1) for child in node.elems)
        values = ", ".join(words) + f" {{\n{inner}{pad}}}" * bool(inner or not kinds)
    return f"{pad}{node.id.decode()}: {values}\n"


def test_an_fbx_in_text_is_read(walker, tmp_path):
    from io_scene_fbx import parse_fbx

    stage.export(path := tmp_path / "walk.fbx", walker, range(1, 30))
    wanted, nodes = bones_over(walker, range(1, 30))[:, :, 0], parse_fbx.parse(str(path))[0].elems
    kept = (node for node in nodes if node.id not in {b"FileId", b"CreationTime", b"Creator"})
    path.write_text("; FBX 7.4.0 project file\n" + "".join(map(as_text, kept)))
    scene = empty_scene()
    import_file(path)
    rig = next(o for o in scene.objects if o.type == "ARMATURE")
    first = round(rig.animation_data.action.frame_range[0])
    heights = (
        np.sort(at[..., 2]) for at in (wanted, bones_over(rig, range(first, first + 29))[:, :, 0])
    )
    assert next(heights) == pytest.approx(next(heights), abs=0.002)


@pytest.mark.parametrize("kind", ["bezier", "nurbs"])
def test_a_pencil_stroke_that_is_a_curve_is_read_as_it_is_drawn(scene, kind):
    getattr(bpy.ops.curve, f"primitive_{kind}_circle_add")(radius=2)
    (curve,) = strokes_of(bpy.context.object, 1)
    bpy.ops.object.convert(target="GREASEPENCIL")
    (stroke,) = strokes_of(bpy.context.object, 1)
    assert stroke.points == pytest.approx(curve.points, abs=1e-3)
    assert np.ptp(np.linalg.norm(stroke.points, axis=1)) < 0.02
