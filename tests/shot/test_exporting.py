"""What an export's options leave in the file."""

import bpy
import numpy as np
import pytest

import stage
from mamm.blender.files.importing import import_file
from playing import bones_over, empty_scene

ops = bpy.ops.mamm


def read_back(path):
    empty_scene()
    import_file(path)
    return next(o for o in bpy.context.scene.objects if o.type == "ARMATURE")


def head_of(rig, name, frames):
    return bones_over(rig, frames)[:, rig.pose.bones.find(name), 0]


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".bvh"])
def test_layers_and_polish_are_exported_on_the_spot(scene, waver, tmp_path, suffix):
    stage.empty("Mark", (3, -2, 0))
    ops.block(steps="Walk to Mark")
    frames = stage.align(waver).frames
    ops.add_layer(action="Wave", start=20)
    ops.polish()
    waver.pose.bones["spine"].rotation_quaternion.x += 0.2
    waver.pose.bones["spine"].keyframe_insert("rotation_quaternion")
    seen, before = head_of(waver, "hand.L", frames), stage.everything()
    ops.export_take(filepath=str(tmp_path / f"a{suffix}"), root_motion=False)
    assert stage.everything() == before
    assert np.abs(head_of(waver, "hand.L", frames) - seen).max() < 1e-5
    rig = read_back(tmp_path / f"a{suffix}")
    frames = round(rig.animation_data.action.frame_range[0]) + np.arange(len(frames))
    assert np.abs(head_of(rig, "hand.L", frames)[:, 2] - seen[:, 2]).max() < 2e-3
    assert np.ptp(head_of(rig, "hips", frames), axis=0).max() < 0.15


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_the_armature_goes_alone(scene, tmp_path, suffix):
    ops.load_example(walk=True)
    stage.align(bpy.context.object)
    ops.export_take(filepath=str(tmp_path / f"a{suffix}"), meshes=False)
    assert read_back(tmp_path / f"a{suffix}").animation_data.action
    assert not any(o.find_armature() for o in bpy.context.scene.objects)


def test_all_takes_go_into_one_gltf_or_an_fbx_each(dancer, tmp_path):
    seen = {}
    for seed, length in enumerate((40, 70, 50)):
        take = stage.align(dancer, length=length, seed=seed)
        take.action.name = f"Take {seed}"
        seen[take.action.name] = head_of(dancer, "hand.L", take.frames)
    dancer.mamm.take_index = 1
    for name in ("all.glb", "all.fbx"):
        ops.export_take(filepath=str(tmp_path / name), all_takes=True)
    assert dancer.mamm.take_index == 1
    assert {p.name for p in tmp_path.iterdir()} == {"all.glb", "all.fbx", "all_2.fbx", "all_3.fbx"}
    (tmp_path / "all.fbx").unlink()
    with stage.refused("is there already"):
        ops.export_take(filepath=str(tmp_path / "all.fbx"), all_takes=True)
    rig = read_back(tmp_path / "all.glb")
    for name, hand in seen.items():
        rig.animation_data.action = bpy.data.actions[name]
        rig.animation_data.action_slot = bpy.data.actions[name].slots[0]
        assert np.abs(head_of(rig, "hand.L", range(len(hand))) - hand).max() < 1e-3
