"""What is exported arrives as it was in the scene. Blender's own importers are the judges."""

from functools import partial
from pathlib import Path

import bpy
import numpy as np
import pytest

import material
import stage
from mamm import cli
from mamm.blender.files.importing import import_file
from playing import bones_over, empty_scene

NAMES = {"head": "Bip01 Head", "hand.L": 'mixamorig:"左手"'}
COLORS = {"packed": (1, 0, 0), "tinted": (0, 1, 0), "unlit": (0, 0, 1), "painted": (1, 1, 0)}
COLORS |= {"a/skin": (0, 1, 1), "b/skin": (1, 0, 1)}
FRAMES = 40


def textured(name, folder):
    """A material with a picture, stored and wired in the way that its name says."""
    image = bpy.data.images.new(name, 4, 4)
    image.pixels = (*COLORS[name], 1) * 16
    if "/" in name:
        (folder / name).parent.mkdir()
        image.filepath_raw = f"{folder / name}.png"
        image.save()
    elif name != "painted":
        image.pack()
    made = bpy.data.materials.new(name)
    if not made.node_tree:
        made.use_nodes = True
    nodes, links = made.node_tree.nodes, made.node_tree.links
    picture, shader = nodes.new("ShaderNodeTexImage"), nodes["Principled BSDF"]
    picture.image, color, socket = image, picture.outputs[0], shader.inputs["Base Color"]
    if name == "tinted":
        tint = nodes.new("ShaderNodeMix")
        tint.data_type, tint.blend_type = "RGBA", "MULTIPLY"
        links.new(color, tint.inputs["A"])
        color = tint.outputs["Result"]
    elif name == "unlit":
        nodes.remove(shader)
        socket = nodes["Material Output"].inputs["Surface"]
    links.new(color, socket)
    return made


@pytest.fixture
def character(scene, tmp_path):
    """A walker in centimetres at 29.97, in a hidden collection, with a mirrored skin and a face."""
    rig = stage.walker(100)
    for part in rig.children:
        bpy.data.objects.remove(part)
    scene.render.fps_base, scene.unit_settings.scale_length = 1.001, 0.01
    for old, new in NAMES.items():
        rig.data.bones[old].name = new
    hidden = bpy.data.collections.new("Hidden")
    scene.collection.children.link(hidden)
    for name in ("Skin", "Face"):
        mesh = bpy.data.meshes.new(name)
        corners = [(x, 0.1 * n, z) for n in range(6) for x, z in ((0.2, 1), (0.3, 1), (0.3, 1.6))]
        mesh.from_pydata(corners, [], np.arange(18).reshape(6, 3).tolist())
        mesh.uv_layers.new()
        part = bpy.data.objects.new(name, mesh)
        hidden.objects.link(part)
        part.parent = rig
        part.vertex_groups.new(name=NAMES["head"]).add(range(18), 1, "REPLACE")
        part.modifiers.new("Mirror", "MIRROR")
        part.modifiers.new("Armature", "ARMATURE").object = rig
    skin, face = (bpy.data.objects[name] for name in ("Skin", "Face"))
    for number, name in enumerate(COLORS):
        skin.data.materials.append(textured(name, tmp_path))
        skin.data.polygons[number].material_index = number
    face.shape_key_add(name="Basis")
    face.shape_key_add(name="Smile").data[0].co.z += 0.1
    stage.key(face.data.shape_keys, 'key_blocks["Smile"].value', [0, 1], [1, 100])
    rig.scale, rig.rotation_euler.z, hidden.hide_viewport = (100, 100, 100), 1, True
    return rig


def heads(rig, frames, names):
    order = [rig.pose.bones.find(name) for name in names]
    assert min(order) >= 0
    return bones_over(rig, frames)[:, order, 0] * bpy.context.scene.unit_settings.scale_length


def state():
    """What an export changes for a while."""
    scene, data = bpy.context.scene, bpy.data
    trees = [each.node_tree for each in data.materials if each.node_tree]
    return (
        stage.everything(),
        (scene.render.fps, scene.render.fps_base, scene.frame_end, scene.collection.objects.keys()),
        [(i.filepath_raw, i.source, i.is_dirty, i.pixels[:4]) for i in data.images],
        [(t.nodes.keys(), {(k.from_socket, k.to_socket) for k in t.links}) for t in trees],
        [(m.show_viewport, m.show_render) for part in data.objects for m in part.modifiers],
        [action.frame_range[:] for action in data.actions],
    )


@pytest.mark.parametrize("by", ["panel", "command"])
@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".glb"])
def test_a_loop_arrives_whole(character, tmp_path, monkeypatch, suffix, by):
    names, out = character.data.bones.keys(), tmp_path / f"out{suffix}"
    if by == "command":
        bpy.data.images["painted"].pack()
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
        words = "align", tmp_path / "in.blend", "--loop", "--frames", FRAMES, "-o", out
        assert cli.main(list(map(str, words))) == 0
        character = bpy.data.objects["Dancer"]
    else:
        stage.align(character, length=FRAMES, loop=True)
        before = state()
        bpy.ops.mamm.export_take(filepath=str(out))
        assert state() == before
    # A BVH lasts a frame for each row. The others end at their last key, which is the first again.
    count, take = FRAMES + (suffix != ".bvh"), character.animation_data.action.name
    played = heads(character, range(1, count + 1), names)
    assert np.ptp(played[0, :, 2]) == pytest.approx(0.85 * stage.HEIGHT, rel=0.15)
    for folder in "ab":
        (tmp_path / folder / "skin.png").unlink()

    scene = empty_scene(25)
    if suffix == ".bvh":
        # Blender's own Python reads text as UTF-8. Under the wheel, Windows's does not.
        as_utf8 = partial(open, encoding="utf-8")
        monkeypatch.setattr("io_anim_bvh.import_bvh.open", as_utf8, raising=False)
        bpy.ops.import_anim.bvh(filepath=str(out), update_scene_fps=True)
        assert f"JOINT {NAMES['head']}\n" in out.read_text(encoding="utf-8")
        names = [name.replace(" ", "_") for name in names]
    else:
        import_file(out)
    (rig,) = (each for each in scene.objects if each.type == "ARMATURE")
    action, fps = rig.animation_data.action, scene.render.fps / scene.render.fps_base
    assert fps == pytest.approx(25 if suffix == ".glb" else 29.97, rel=1e-5)
    assert np.ptp(action.frame_range) / fps == pytest.approx((count - 1) / 29.97, rel=1e-5)
    assert len(rig.data.bones) == len(names)
    arrived = heads(rig, np.linspace(*action.frame_range, count), names)
    assert np.abs(arrived - played).max() < 1e-3
    if suffix == ".bvh":
        return
    assert take in action.name
    assert stage.pose_gap(arrived[0], arrived[-1]) < 1e-4
    assert {tuple(image.pixels[:3]) for image in bpy.data.images} == set(COLORS.values())
    skin, (face,) = bpy.data.objects["Skin"], bpy.data.shape_keys
    assert {slot.name for slot in skin.material_slots} == set(COLORS)
    assert len(skin.data.polygons) == 12
    corners = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    assert np.ptp([(skin.matrix_world @ v.co).z for v in corners]) == pytest.approx(0.6, abs=0.1)
    assert [c.data_path for c in stage.fcurves(face)] == ['key_blocks["Smile"].value']


@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".glb"])
def test_an_imported_file_keeps_its_size_and_rate(scene, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    scene.render.fps = 30 if suffix == ".glb" else 60
    stage.align(stage.walker(160, period=64), length=120)
    bpy.ops.mamm.export_take(filepath=f"in{suffix}")
    seen = []
    for name in (f"in{suffix}", "out.bvh", "out.fbx", "out.glb"):
        if name.startswith("out"):
            assert cli.main(["align", f"in{suffix}", "--frames", "31", "-o", name]) == 0
        render = empty_scene().render
        import_file(Path(name).absolute())
        (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
        pose = heads(rig, [2], list(material.BONES))[0]
        seen.append(
            [np.linalg.norm(pose[1] - pose[2]), np.ptp(rig.animation_data.action.frame_range)]
        )
        seen[-1][1] *= render.fps_base / render.fps
    for size, seconds in seen[1:]:
        assert (size, seconds) == pytest.approx((seen[0][0], 1 if suffix == ".glb" else 0.5), 1e-3)


def test_a_rounded_frame_time_is_exported_as_the_whole_rate(scene, walker, tmp_path):
    scene.render.fps_base = 0.0333333 * 30
    stage.align(walker, length=20)
    bpy.ops.mamm.export_take(filepath=str(tmp_path / "out.fbx"))
    render = empty_scene(25).render
    import_file(tmp_path / "out.fbx")
    assert (render.fps, render.fps_base) == (30, 1)


def test_an_fbx_bone_at_its_parents_tail_still_slides(scene, tmp_path):
    rig = stage.walker(20)
    with stage.editing(rig) as bones:
        bones["head"].use_connect = False
    stage.key(rig, 'pose.bones["head"].location', [(0, 0, 0), (0, 0.3, 0)], [1, 20])
    played = heads(rig, [20], ["head"])
    stage.export(tmp_path / "a.fbx", rig, range(1, 21))
    empty_scene()
    import_file(tmp_path / "a.fbx")
    rig = bpy.data.objects["Dancer"]
    last = rig.animation_data.action.frame_range[1]
    assert heads(rig, [last], ["head"]) == pytest.approx(played, abs=1e-4)
    assert rig.data.bones["shin.L"].use_connect
