"""Slopes and steps, under legs that Blender plays."""

import re

import bpy
import numpy as np
import pytest

import quality
import stage
from mamm.blender.read.trajectory import ground_of
from mamm.core.errors import MammError
from mamm.core.maths import rotations
from mamm.core.travel.ground import Ground
from playing import bones_over, joints

LINE = np.array([(0, 0, 0), (7, 0, 0)], float)
RAMP = np.array([(-3, 0), (1.5, 0), (3.5, 0.6), (4.5, 0.6), (6, 0.15), (10, 0.15)])
UP = [(1.5 + 0.45 * n, 0.12 * (n + up)) for n in range(5) for up in (0, 1)]
DOWN = [(4.5 + 0.45 * n, 0.12 * (5 - n - down)) for n in range(3) for down in (0, 1)]
STAIRS = np.array([(-3, 0), *UP, *DOWN, (10, 0.24)])


def ground(profile, level=None):
    """A mesh with this profile along X, as Blender gives it."""
    corners = [(x, y, z) for x, z in profile for y in (-3, 3)]
    faces = [(n, n + 2, n + 3, n + 1) for n in range(0, len(corners) - 2, 2)]
    mesh = bpy.data.meshes.new("Ground")
    mesh.from_pydata(corners, [], faces)
    surface = bpy.data.objects.new("Ground", mesh)
    bpy.context.scene.collection.objects.link(surface)
    return ground_of(surface, bpy.context.evaluated_depsgraph_get(), level)


def above(points, profile):
    return points[..., 2] - np.interp(points[..., 0], *profile.T)


def feet_of(rig, *starts):
    names = [bone.name for bone in rig.pose.bones if bone.bone.use_deform]
    return joints(rig)[:, [number for number, name in enumerate(names) if name.startswith(starts)]]


def assert_stands(feet, profile, sole):
    """No foot is in the ground, and each is planted on it for a good part of the time."""
    heights = above(feet, profile) - sole
    assert heights.min() > -0.015
    planted = (np.abs(heights[1:]) < 0.015) & (rotations.length(np.diff(feet, axis=0)) < 0.003)
    assert planted.mean() > 0.5


@pytest.mark.parametrize("profile", [RAMP, STAIRS], ids=["ramp", "stairs"])
def test_a_biped_finds_the_surface_and_stays_upright(scene, send, profile):
    rig = stage.walker(33)
    flat, sole = joints(rig), feet_of(rig, "foot")[..., 2].min()
    baked = send(rig, route=LINE, ground=ground(profile))
    assert_stands(feet_of(rig, "foot"), profile, sole)
    assert above(feet_of(rig, "shin"), profile).min() > 0.04
    seen = joints(rig)
    assert quality.jolt(seen).max() < 3 * quality.jolt(flat).max()
    assert np.ptp(seen[:, 0, 2]) == pytest.approx(0.6, abs=0.08)
    assert np.ptp((feet_of(rig, "head") - feet_of(rig, "hips"))[..., 0]) < 0.03
    assert np.abs(above(baked.performance.footfalls[:, 2:], profile)).mean() < 0.04
    assert not baked.notice


@pytest.mark.parametrize("ik", [False, True], ids=["FK", "IK"])
@pytest.mark.parametrize("profile", [RAMP, STAIRS], ids=["ramp", "stairs"])
def test_a_long_body_leans_with_the_ground(crawler, send, profile, ik):
    rig = crawler(ik)
    send(rig, route=LINE, ground=ground(profile))
    assert_stands(feet_of(rig, "shin"), profile, 0)
    back, front = bones_over(rig, range(120, 180))[:, 0].swapaxes(0, 1)
    assert 0.15 < (front - back)[:, 2].mean() < 0.35
    assert rig.pose.bones["base"].head.z == pytest.approx(0.42, abs=0.1)


def test_straight_legs_reach_down_a_steep_slope(scene, send):
    rig = stage.walker(33, stride=1.2)
    steep, sole = np.array([(-3, 1.5), (10, -5)]), feet_of(rig, "foot")[..., 2].min()
    send(rig, route=LINE, ground=ground(steep))
    assert_stands(feet_of(rig, "foot"), steep, sole)


def test_a_free_take_stands_on_the_ground_too(scene, send):
    rig = stage.walker(33)
    rig.rotation_euler.z, rig.location.z = np.pi / 2, 3
    sole = feet_of(rig, "foot")[..., 2].min() - 3
    send(rig, 200, ground=ground(RAMP))
    assert_stands(feet_of(rig, "foot"), RAMP, sole)


@pytest.mark.parametrize(("level", "height"), [(None, 0), (3.1, 3)])
def test_of_two_storeys_the_body_keeps_to_its_own(scene, send, level, height):
    rig = stage.walker(33)
    storeys = [ground(np.array([(-3, z), (10, z)])).triangles for z in (3, 0)]
    baked = send(rig, route=LINE, ground=Ground(np.concatenate(storeys), level))
    assert baked.performance.path[:, 2] == pytest.approx(height, abs=0.01)


def test_a_ground_that_cannot_be_walked_is_said(scene, send):
    rig = stage.walker(33)
    with pytest.raises(MammError, match="never over the ground"):
        send(rig, route=np.add(LINE, (0, 9, 0)), ground=ground(RAMP))
    with pytest.raises(MammError, match="has no faces"):
        ground_of(rig, bpy.context.evaluated_depsgraph_get())
    for cliff in ([(2, 1), (9, 1)], [(3, 2.7), (9, 2.7)], [(3, -2.7), (9, -2.7)]):
        with pytest.raises(MammError, match=r"too steep to walk at X 2\.\d, Y -?0\.0"):
            send(rig, route=LINE, ground=ground([(-3, 0), (2, 0), *cliff]))
    notice = send(rig, route=LINE, ground=ground([(-3, 0), (5, 0)])).notice
    assert int(re.search(r"mesh in frames (\d+)", notice)[1]) == pytest.approx(5 / 0.9 * 32, abs=6)


@pytest.mark.parametrize("top", [1, 5])
def test_a_block_on_the_floor_is_refused_and_one_beside_the_way_is_not(scene, send, top):
    rig, level = stage.walker(33), ground([(-3, 0), (10, 0)]).triangles
    block = ground([(3, 0), (3, top), (4, top), (4, 0)]).triangles
    with pytest.raises(MammError, match=r"too steep to walk at X (2\.9|3\.0), Y -?0\.0"):
        send(rig, route=LINE, ground=Ground(np.r_[level, block]))
    assert not send(rig, route=LINE, ground=Ground(np.r_[level, np.add(block, (0, 3.3, 0))])).notice


def test_a_slope_is_as_steep_when_it_is_crossed_sideways(scene, send):
    rig, across = stage.walker(33), np.array([(0, -2, 0), (0, 2, 0)], float)
    assert not send(rig, route=across, ground=ground([(-3, -1), (3, 1)])).notice
    assert not send(rig, route=across, ground=ground([(-3, 0), (0.3, 0), (0.4, -3)])).notice
    with pytest.raises(MammError, match="too steep"):
        send(rig, route=across, ground=ground([(-3, -6), (3, 6)]))
