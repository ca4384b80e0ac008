import json

import bpy
import numpy as np
import pytest

import characters
import material
import rigs
import stage
from mamm import cli
from mamm.blender.animation import actions
from mamm.blender.read import capture
from mamm.core.body.anatomy import Anatomy
from mamm.core.formats import glb
from mamm.core.memo import digest
from mamm.job.session import session
from mamm.job.tools import library
from playing import bones_over, empty_scene, forget_source


def export(path, change=lambda rig: None, fps=30):
    """Two seconds of a walk, in a file."""
    scene = empty_scene()
    scene.render.fps, scene.frame_end = fps, 2 * fps + 1
    rig = stage.walker(2 * fps + 1, period=32 * fps // 30)
    change(rig)
    bpy.context.view_layer.update()
    stage.export(path, rig)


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


def stretch(rig):
    with stage.editing(rig) as bones:
        for side in "LR":
            bones[f"forearm.{side}"].tail.x = bones[f"hand.{side}"].head.x = (
                bones[f"hand.{side}"].head.x * 1.15
            )


@pytest.mark.parametrize("change", [rename, stretch])
def test_another_skeleton_is_retargeted_and_walks_as_far(scene, tmp_path, change):
    export(tmp_path / "other.bvh", change)
    empty_scene()
    rig = stage.walker(61)
    bpy.ops.mamm.import_clips(directory=str(tmp_path))
    wanted, played = (heads(rig, clip.action) for clip in rig.mamm.clips)
    assert stage.track_gap(wanted, played) < 0.03


def test_bad_files_are_named_and_skipped_and_the_rest_are_added(scene, tmp_path):
    export(tmp_path / "b.bvh")
    (tmp_path / "a.fbx").write_text("no")
    (tmp_path / "c.glb").write_text("")
    (tmp_path / "d.vrma").write_text("no")
    empty_scene()
    stage.export(tmp_path / "beast.bvh", rigs.beast(60))
    empty_scene()
    rig = stage.walker(61)
    assert bpy.ops.mamm.import_clips(directory=str(tmp_path)) == {"FINISHED"}
    assert [clip.action.name for clip in rig.mamm.clips] == ["Dance", "b"]
    assert [line.split('"')[1] for line in session.skipped] == [
        "a.fbx",
        "beast.bvh",
        "c.glb",
        "d.vrma",
    ]
    with stage.refused("it is a four-legged animal, and the rig is a person. .*Follow to Motion"):
        bpy.ops.mamm.import_clips(directory=str(tmp_path), files=[{"name": "beast.bvh"}])


def test_the_rigs_own_skeleton_with_another_up_axis_plays_upright(scene, tmp_path):
    export(tmp_path / "a.bvh", lambda rig: setattr(rig.rotation_euler, "x", np.pi / 2))
    empty_scene()
    rig = stage.walker(61)
    bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert stage.track_gap(*(heads(rig, clip.action) for clip in rig.mamm.clips)) < 0.02


def test_another_motion_with_the_name_of_the_rigs_own_is_added(scene, tmp_path):
    stage.export(tmp_path / "Dance.bvh", stage.walker(61, period=20), range(1, 62))
    empty_scene()
    rig = stage.walker(61)
    bpy.ops.mamm.import_clips(directory=str(tmp_path))
    assert len(rig.mamm.clips) == 2


def test_a_file_is_known_by_what_it_holds_and_is_read_once(scene, tmp_path, monkeypatch):
    for folder, period in (("a", 32), ("b", 24)):
        (tmp_path / folder).mkdir()
        empty_scene()
        stage.export(tmp_path / folder / "take.bvh", stage.walker(61, period=period), range(1, 62))
    empty_scene()
    rig, read, importer = stage.walker(61), [], library.import_file
    monkeypatch.setattr(library, "import_file", lambda path: (read.append(path), importer(path)))
    for folder in "aba":
        bpy.ops.mamm.import_clips(directory=str(tmp_path / folder))
    assert [clip.action.name for clip in rig.mamm.clips] == ["Dance", "take", "take.001"]
    assert len(read) == 2


def test_one_more_clip_is_the_only_one_that_is_played_and_measured(scene, monkeypatch):
    others = [stage.walker(61, period=period) for period in range(24, 31)]
    rig, played, measured = stage.walker(61), [], []
    for other in others[:-1]:
        rig.mamm.add_clip(other.animation_data.action)
    stage.captured(rig)
    record, measure = capture.record, Anatomy.measure
    monkeypatch.setattr(capture, "record", lambda *a: (played.append(a[1].action), record(*a))[1])
    monkeypatch.setattr(
        Anatomy, "measure", lambda *a: (measured.append(a[1].clip.action), measure(*a))[1]
    )
    rig.mamm.add_clip(new := others[-1].animation_data.action)
    source = stage.captured(rig)
    assert (played, measured) == ([new], [new.name])
    forget_source()
    afresh = stage.captured(rig)
    assert digest(source.motions, source.clips) == digest(afresh.motions, afresh.clips)


def test_a_vrm_character_takes_a_vrm_animation(scene, tmp_path):
    export(tmp_path / "walk.glb")
    gltf, binary = glb._unpacked((tmp_path / "walk.glb").read_bytes())
    hips = next(n for n, node in enumerate(gltf["nodes"]) if node["name"] == "hips")
    del gltf["skins"]
    gltf["extensions"] = {
        "VRMC_vrm_animation": {"humanoid": {"humanBones": {"hips": {"node": hips}}}}
    }
    gltf["extensionsUsed"] = ["VRMC_vrm_animation"]
    gltf["nodes"] = [
        {k: v for k, v in node.items() if k not in {"skin", "mesh"}} for node in gltf["nodes"]
    ]
    (tmp_path / "walk.vrma").write_bytes(glb._packed(gltf, binary))
    empty_scene()
    names = characters.build(characters.person(1), 1)[1]
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "figure.glb"))
    figure = (tmp_path / "figure.glb").rename(tmp_path / "figure.vrm")
    words = ["retarget", figure, "--clips", tmp_path / "walk.vrma", "-o", tmp_path / "out.blend"]
    assert cli.main(list(map(str, words))) == 0
    rig = bpy.data.objects["Figure"]
    assert rig.mamm.skeletons[0].pairs[names["shin.L"]].source == "shin.L"
    assert rig.animation_data.action.frame_range[:] == (1, 61)


def test_the_command_retargets_frame_for_frame_and_keeps_the_characters_own_action(
    scene, tmp_path, capfd
):
    (tmp_path / "clips").mkdir()
    export(tmp_path / "clips" / "a.bvh", rename, fps=60)
    export(tmp_path / "clips" / "b.fbx")
    (tmp_path / "clips" / "c.bvh").write_text("no")
    empty_scene()
    stage.export(tmp_path / "dancer.blend", stage.walker(40))
    words = ["retarget", tmp_path / "dancer.blend", "--clips", tmp_path / "clips", "-o"]
    for name in ("out.glb", "out.blend"):
        assert cli.main(list(map(str, [*words, tmp_path / name]))) == 0
    assert 'Skipped: "c.bvh"' in capfd.readouterr().err
    assert (tmp_path / "out_2.glb").exists()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert {a.name: a.frame_range[:] for a in bpy.data.actions} == {
        "Dance": (1, 40),
        "a": (1, 61),
        "b": (1, 61),
    }
    assert bpy.data.objects["Dancer"].animation_data.action.name == "a"


def test_a_character_with_no_action_dances_to_a_folder(scene, tmp_path):
    stage.export(tmp_path / "dance.bvh", stage.dancer(material.improvisation(250)))
    empty_scene()
    stage.export(tmp_path / "figure.blend", characters.build(characters.person(2), 2)[0])
    words = ["align", tmp_path / "figure.blend", "--clips", tmp_path / "dance.bvh", "--frames", 90]
    assert cli.main(list(map(str, [*words, "-o", tmp_path / "out.blend"]))) == 0
    take = bpy.data.objects["Figure"].mamm.active_take
    assert (len(take.frames), take.moves[0].action.name, take.notice) == (90, "dance", "")


def test_an_empty_folder_and_a_broken_file(walker, tmp_path):
    with stage.refused("holds no .bvh"):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))
    (tmp_path / "a.fbx").write_text("no")
    with stage.refused('"a.fbx" cannot be read'):
        bpy.ops.mamm.import_clips(directory=str(tmp_path))


def test_the_command_adds_clips_that_labels_can_name(scene, tmp_path):
    export(tmp_path / "walk.glb")
    empty_scene()
    stage.export(tmp_path / "dance.bvh", stage.dancer(material.improvisation(250)))
    words = ["align", tmp_path / "dance.bvh", "--clips", tmp_path, "--labels", "dance:40 walk*1"]
    assert cli.main(list(map(str, [*words, "-o", tmp_path / "walk.glb"]))) == 2
    words += ["-o", tmp_path / "out.blend", "--report", tmp_path / "r.json"]
    assert cli.main(list(map(str, words))) == 0
    moves = json.loads((tmp_path / "r.json").read_text())["moves"]
    assert (moves[0]["action"], moves[-1]["action"]) == ("dance", "walk")


def test_real_walks_lose_a_first_frames_jump_and_another_set_stands_on_their_floor(
    scene, real_data
):
    folder = real_data / "walks" / "cmu16"
    bpy.ops.import_anim.bvh(filepath=str(folder / "jog_16_35.bvh"), use_fps_scale=True)
    names = ["jog_16_35.bvh", "walk_16_15.bvh", "walk_veer_left_16_23.bvh"]
    bpy.ops.mamm.import_clips(directory=str(folder), files=[{"name": name} for name in names])
    source = stage.captured(bpy.context.object)
    assert [f"{clip.action}.bvh" for clip in source.clips] == names
    assert max(motion.limb_speed().max() for motion in source.motions) < 0.05
    bpy.ops.mamm.import_clips(directory=str(real_data / "walks" / "100style"))
    source = stage.captured(bpy.context.object)
    floors = [np.quantile(motion.joints[..., 2].min(1), 0.2) for motion in source.motions]
    assert len(floors) == 7
    assert np.ptp(floors) < 0.04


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
