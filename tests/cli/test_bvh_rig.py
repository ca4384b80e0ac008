"""Our BVH import against Blender's own, and what Blender's cannot read."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import stage
from mamm.blender.files.importing import import_file
from mamm.core.formats.bvh import POSITIONS, Bvh, Joint, read_bvh, write_bvh
from playing import bones_over, empty_scene

FRAMES = range(1, 13)


def flailing(parents):
    """Joints in every order of rotation, of which some slide and one has no length."""
    random, joints = np.random.default_rng(0), []
    for number, parent in enumerate(parents):
        turns = tuple(f"{axis}rotation" for axis in random.permutation(list("XYZ")))
        offset, end = random.normal(size=(2, 3)).round(3) * (number not in {0, 1, 3})
        channels = POSITIONS * (parent < 0 or number == 5) + turns
        joints.append(Joint(f"J{number}", parent, offset, channels, end))
    joints = [replace(j, end=None) if n in parents else j for n, j in enumerate(joints)]
    reach = [2 if channel in POSITIONS else 170 for joint in joints for channel in joint.channels]
    return Bvh(joints, random.uniform(-1, 1, (len(FRAMES), len(reach))) * reach, 50)


def imported(path, by_blender=False):
    empty_scene()
    if by_blender:
        bpy.ops.import_anim.bvh(filepath=str(path), update_scene_fps=True)
    else:
        import_file(path)
    return bpy.context.object


def test_it_builds_the_armature_that_blender_would(addon, tmp_path):
    write_bvh(tmp_path / "a.bvh", flailing([-1, 0, 1, 2, 2, 0, 5, 6]))
    seen = []
    for by_blender in (True, False):
        rig = imported(tmp_path / "a.bvh", by_blender)
        bones = [(b.name, b.rotation_mode, b.bone.use_connect) for b in rig.pose.bones]
        rest = np.array([bone.matrix_local for bone in rig.data.bones])
        seen.append((rig.name, bpy.context.scene.render.fps, bones, rest, bones_over(rig, FRAMES)))
    theirs, ours = seen
    assert ours[:3] == theirs[:3]
    assert ours[3] == pytest.approx(theirs[3], abs=1e-4)
    assert ours[4] == pytest.approx(theirs[4], abs=1e-4)


def test_a_file_keeps_its_joints_and_channels(addon, tmp_path):
    given = flailing([-1, 0, 1, 2, 2, 0, 5, 6])
    given.joints[2] = replace(given.joints[2], name='Bip01 "L" Thigh')
    write_bvh(tmp_path / "a.bvh", given)
    rig = imported(tmp_path / "a.bvh")
    played = bones_over(rig, FRAMES)
    stage.export(tmp_path / "b.bvh", rig, FRAMES)
    for old, new in zip(given.joints, read_bvh(tmp_path / "b.bvh").joints, strict=True):
        assert (new.name, new.parent, new.channels) == (old.name, old.parent, old.channels)
        assert new.offset == pytest.approx(old.offset, abs=1e-5)
    assert bones_over(imported(tmp_path / "b.bvh"), FRAMES) == pytest.approx(played, abs=1e-4)


def test_several_roots_are_written_under_one(addon, tmp_path):
    write_bvh(tmp_path / "a.bvh", flailing([-1, 0, 1, 2, -1, 4]))
    rig = imported(tmp_path / "a.bvh")
    played = bones_over(rig, FRAMES)
    stage.export(tmp_path / "b.bvh", rig, FRAMES)
    again = bones_over(imported(tmp_path / "b.bvh", by_blender=True), FRAMES)
    assert again[:, 1:] == pytest.approx(played, abs=1e-4)


def test_a_hinge_turns_and_positions_of_zero_are_none(addon, tmp_path):
    root = Joint("Root", -1, np.zeros(3), ("Zrotation",))
    tip = Joint("Tip", 0, np.array([2.0, 0, 0]), POSITIONS, np.ones(3))
    write_bvh(tmp_path / "a.bvh", Bvh([root, tip], np.array([[0, 0, 0, 0], [90, 0, 0, 0]]), 30))
    heads = bones_over(imported(tmp_path / "a.bvh"), [1, 2])[:, 1, 0]
    assert heads == pytest.approx(np.array([[2, 0, 0], [0, 0, 2]]), abs=1e-5)
