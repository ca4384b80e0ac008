import json

import bpy
import pytest

import material
import stage
from mamm import cli
from mamm.blender.animation import actions
from mamm.blender.files import writing
from playing import bones_over, empty_scene


def export(path, change=lambda rig: None, fps=30):
    """Two seconds of a walk, in a file."""
    scene = empty_scene()
    scene.render.fps, scene.frame_end = fps, 2 * fps + 1
    rig = stage.walker(2 * fps + 1, period=32 * fps // 30)
    change(rig)
    bpy.context.view_layer.update()
    writing.write(path, scene, rig)


def in_centimetres_and_turned(rig):
    rig.scale, rig.rotation_euler.z, rig.location.x = (100, 100, 100), 2, 900
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.parent = rig
    for name in ("Basis", "Smile"):
        bpy.context.object.shape_key_add(name=name)


def heads(rig, action):
    actions.assign(rig, action, action.slots[0])
    return bones_over(rig, range(1, 62))[:, :, 0]


def test_a_folder_of_any_format_scale_heading_and_rate_plays_as_it_was_made(scene, tmp_path):
    export(tmp_path / "a.bvh", fps=60)
    for name in ("b.BVH", "c.fbx", "d.glb"):
        export(tmp_path / name.lower(), in_centimetres_and_turned)
    (tmp_path / "b.bvh").rename(tmp_path / "b.BVH")
    (tmp_path / "._a.bvh").write_text("a hidden twin")
    scene, rig = empty_scene(), stage.walker(61)
    bpy.ops.object.mode_set(mode="POSE")
    own, before = rig.animation_data.action, stage.everything()
    for _ in range(2):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert [clip.action.name for clip in rig.mamm.clips] == ["Dance", "a", "b", "c", "d"]
    after = stage.everything()
    assert after["blocks"].pop(1) == [*before["blocks"].pop(1), "a", "b", "c", "d"]
    assert after | {"keys": None} == before | {"keys": None}
    assert (bpy.context.scene, scene.render.fps) == (scene, 30)
    assert not (bpy.data.meshes or bpy.data.shape_keys)
    wanted = heads(rig, own)
    for clip in rig.mamm.clips:
        played = heads(rig, clip.action)
        assert stage.track_gap(wanted, played) < 0.005
        assert (played[-1] - played[0]) == pytest.approx(wanted[-1] - wanted[0], abs=0.15)


def test_a_file_whose_rest_is_another_pose(scene, tmp_path):
    def rest_as_posed(rig):
        scene, action = bpy.context.scene, rig.animation_data.action
        poses = []
        for frame in range(1, 62):
            scene.frame_set(frame)
            poses.append([bone.matrix.copy() for bone in rig.pose.bones])
        bpy.data.actions.remove(action)
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.armature_apply()
        for frame, matrices in enumerate(poses, 1):
            for bone, matrix in zip(rig.pose.bones, matrices, strict=True):
                bone.matrix = matrix
                bpy.context.view_layer.update()
                for channel in ("location", "rotation_quaternion"):
                    bone.keyframe_insert(channel, frame=frame)

    export(tmp_path / "a.fbx", rest_as_posed)
    empty_scene()
    rig = stage.walker(61)
    bpy.ops.mamm.import_clips(directory=str(tmp_path), files=[{"name": "a.fbx"}])
    wanted, played = (heads(rig, clip.action) for clip in rig.mamm.clips)
    assert stage.track_gap(wanted, played) < 0.01


def rename(rig):
    rig.data.bones["hand.L"].name = "paw.L"


def reparent(rig):
    with stage.editing(rig) as bones:
        bones["thigh.L"].parent = bones["chest"]


def stretch(rig):
    with stage.editing(rig) as bones:
        for side in "LR":
            bones[f"shin.{side}"].head.z = bones[f"forearm.{side}"].head.z = 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [(rename, 'no bone "hand.L"'), (reparent, '"thigh.L" has another'), (stretch, "other lengths")],
)
def test_another_skeleton_is_refused_by_name_and_nothing_is_added(scene, tmp_path, change, cause):
    export(tmp_path / "a.bvh")
    export(tmp_path / "other.bvh", change)
    empty_scene()
    rig = stage.walker(61)
    with stage.refused(f'"other.bvh" is on another skeleton than "Dancer": .*{cause}'):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert not rig.mamm.clips


def test_an_empty_folder_and_a_broken_file(walker, tmp_path):
    with stage.refused("holds no .bvh"):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))
    (tmp_path / "a.fbx").write_text("no")
    with stage.refused('"a.fbx" cannot be read'):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))


def test_the_command_adds_clips_that_labels_can_name(scene, tmp_path):
    export(tmp_path / "walk.glb")
    scene = empty_scene()
    writing.write(tmp_path / "dance.bvh", scene, stage.dancer(material.improvisation(250)))
    words = ["align", tmp_path / "dance.bvh", "--clips", tmp_path, "--labels", "dance:40 walk*1"]
    assert cli.main(list(map(str, [*words, "-o", tmp_path / "walk.glb"]))) == 2
    words += ["-o", tmp_path / "out.blend", "--report", tmp_path / "r.json"]
    assert cli.main(list(map(str, words))) == 0
    moves = json.loads((tmp_path / "r.json").read_text())["moves"]
    assert (moves[0]["action"], moves[-1]["action"]) == ("dance", "walk")


def test_real_walks_lose_a_first_frames_jump_and_another_set_is_refused(scene, real_data):
    folder = real_data / "walks" / "cmu16"
    bpy.ops.import_anim.bvh(filepath=str(folder / "jog_16_35.bvh"), use_fps_scale=True)
    names = ["jog_16_35.bvh", "walk_16_15.bvh", "walk_veer_left_16_23.bvh"]
    bpy.ops.mamm.import_clips(directory=str(folder), files=[{"name": name} for name in names])
    source = stage.captured(bpy.context.object)
    assert [f"{clip.action}.bvh" for clip in source.clips] == names
    assert max(motion.limb_speed().max() for motion in source.motions) < 0.05
    with stage.refused('"idle.bvh" is on another skeleton'):
        bpy.ops.mamm.import_clips(directory=str(real_data / "walks" / "100style"))


def test_a_script_adds_files_in_a_scene_that_no_window_shows(scene, tmp_path):
    export(tmp_path / "a.fbx", fps=60)
    shown, other = empty_scene(), bpy.data.scenes.new("Other")
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        rig = stage.walker(61)
        bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert rig.mamm.clips[1].action.frame_range[:] == (1, 49)
    assert (bpy.context.scene, shown.render.fps, other.render.fps) == (shown, 30, 24)


def test_names_with_spaces_pair_with_those_that_blender_gives(scene, tmp_path):
    export(tmp_path / "a.bvh", lambda rig: setattr(rig.data.bones["chest"], "name", "Bip01 Chest"))
    empty_scene()
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "a.bvh"))
    rig = bpy.context.object
    own = rig.animation_data.action
    own.name = "Own"
    bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert "Bip01_Chest" in rig.data.bones
    assert stage.track_gap(heads(rig, own), heads(rig, rig.mamm.clips[1].action)) < 0.005
