"""Runs and other quick cycles on the spot: which ones travel, and whether their feet hold."""

import bpy
import numpy as np
import pytest

import material
import quality
import rigs
import stage
from mamm.core.body.contact import stance
from mamm.core.maths import floor, rotations
from mamm.core.rig.continuity import unbroken
from mamm.core.travel.ground import Ground
from playing import bones_over, joints

LINE = np.array([(0, 0, 0), (0, -8, 0)], float)


def test_feet_that_only_pivot_are_no_walk():
    time = np.arange(120) % 40
    swing = np.interp(time, (0, 17, 23, 40), (0, -0.15, 0.15, 0))
    dip = np.interp(time, (17, 20, 23), (0, -0.08, 0))
    foot = np.c_[swing, 0 * time, dip]
    assert not stance(np.stack([foot, foot + np.array([0, 0.3, 0])], 1), np.arange(2), 30)[1].any()


@pytest.mark.parametrize(("row", "kept"), [(0, (1, 90)), (-1, (0, 89))])
def test_a_small_jump_at_an_end_of_a_walk_is_cut_off(row, kept):
    walk = material.joints_of(material.walk(90))
    assert unbroken(walk, 30) == [(0, 90)]
    walk[row] += (0.1, 0, 0)
    assert unbroken(walk, 30) == [kept]


def test_a_cycle_whose_feet_lurch_is_planted_all_the_same(crawler, send):
    rig = crawler(ik=True, pairs=2)
    walk = rig.animation_data.action
    assert not send(rig, route=LINE / 4).notice
    rig.animation_data.action = walk
    # All four feet race and stall together while they are down.
    for number in range(4):
        curve = stage.curve(rig, f'pose.bones["goal{number}"].location', 1)
        for key in curve.keyframe_points:
            key.co.y += 0.1 * np.sin(4 * np.pi * (key.co.x - 1) / 24)
    assert not send(rig, route=LINE / 4).notice
    feet = [
        [b.name for b in rig.pose.bones if b.bone.use_deform].index(f"shin{n}") for n in range(4)
    ]
    assert stillest(bones_over(rig, range(1, 60))[:, feet, 1]) < 0.03


def stillest(feet):
    """The mean speed a second of the stillest foot that is down."""
    is_down = feet[..., 2] < np.quantile(feet[..., 2], 0.1, axis=0) + 0.01
    speeds = np.where(
        is_down[1:] & is_down[:-1], np.abs(np.diff(floor.as_complex(feet), axis=0)), np.inf
    ).min(1)
    return 30 * speeds[np.isfinite(speeds)].mean()


def circling(rig, radius):
    """Have a rig walk half a circle to its left."""
    angles, curve = np.linspace(0, np.pi, 60), bpy.data.curves.new("Route", "CURVE")
    points = curve.splines.new("POLY").points
    points.add(len(angles) - 1)
    points.foreach_set(
        "co",
        np.c_[radius * np.cos(angles), radius * np.sin(angles), 0 * angles, 1 + 0 * angles].ravel(),
    )
    route = bpy.data.objects.new("Route", curve)
    bpy.context.scene.collection.objects.link(route)
    return stage.align(rig, route=route)


@pytest.mark.parametrize("legs", [4, 6, 8])
def test_an_uneven_cycle_on_any_number_of_legs_keeps_to_a_circle_and_bends_into_it(scene, legs):
    rig, names = rigs.crawler(legs, legs)
    height, order = stage.captured(rig).anatomy.height, rig.pose.bones.keys()
    own = quality.jolt(joints(rig)).max()
    assert not circling(rig, 4 * height).notice
    assert quality.jolt(joints(rig, range(30, 150))).max() < 1.5 * own
    seen = bones_over(rig, range(30, 150)) / height
    feet = [order.index(name) for true, name in names.items() if true.startswith("shin")]
    assert stillest(seen[:, feet, 1]) < 0.03
    rump, head = (
        floor.as_complex(np.diff(seen[:, order.index(names[n])], axis=1))
        for n in ("spine0", "head")
    )
    assert 0.05 < np.angle(head / rump).mean() < 1


def test_an_animals_head_stays_level_on_a_slope(scene, send):
    rig, names = rigs.crawler(4, 1)
    slope = Ground(np.array([[(-90, -90, -27), (90, -90, 27), (0, 90, 0)]], float))
    send(
        rig,
        90,
        route=np.array([(0, 0, 0), (3, 0, 0)]) * stage.captured(rig).anatomy.height,
        ground=slope,
    )
    seen = np.diff(bones_over(rig, range(30, 60)), axis=2)[:, :, 0]
    trunk, head = (
        rotations.unit(seen[:, rig.pose.bones.find(names[n])])[:, 2].mean()
        for n in ("spine0", "head")
    )
    assert trunk > 0.2
    assert abs(head) < 0.03


def test_a_leg_that_cannot_be_planted_is_named(scene, send):
    rig = stage.walker(97)
    for side in "LR":
        copy = rig.pose.bones[f"shin.{side}"].constraints.new("COPY_ROTATION")
        copy.target, copy.subtarget, copy.influence = rig, f"thigh.{side}", 0.02
    notice = send(rig, 96, route=LINE * 0.42).notice
    assert 'Constraints turn the leg of "foot.L" and "foot.R"' in notice


def test_heels_and_toes_are_found_on_the_skin_and_a_hem_is_not(scene):
    beast = rigs.beast(31)
    stage.curve(beast, 'pose.bones["b0"].location', 1).mute = True
    paw = [(0.12, 0.35, 0), (0.12, 0.18, 0), (0.12, 0.25, 0.1)]
    mesh = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    mesh.data.from_pydata([*paw, (0.12, 0.16, 0)], [], [])
    scene.collection.objects.link(mesh)
    mesh.modifiers.new("Armature", "ARMATURE").object = beast
    for name, vertices in (("b3", [0, 1, 2]), ("b0", [3])):
        mesh.vertex_groups.new(name=name).add(vertices, 1, "REPLACE")
    limbs = {limb.name: limb for limb in stage.captured(beast).anatomy.limbs}
    assert {name: limb.on_skin for name, limb in limbs.items()} == {
        "b3": 2,
        "b5": 0,
        "b7": 0,
        "b9": 0,
    }
    rest = np.array(beast.data.bones["b3"].matrix_local)
    assert np.allclose(limbs["b3"].ends[1:] @ rest[:3, :3].T + rest[:3, 3], paw[:2], atol=1e-5)


def test_a_running_foxs_paws_hold(scene, real_data, send):
    bpy.ops.import_scene.gltf(filepath=str(real_data / "rigs" / "fox.glb"))
    rig = next(o for o in scene.objects if o.type == "ARMATURE")
    mesh = next(o for o in scene.objects if o.find_armature() == rig)
    rig.mamm.clips.add().action = bpy.data.actions["Run"]
    height = stage.captured(rig).anatomy.height
    send(rig, route=LINE * height)
    skin = []
    for frame in range(10, 60):
        joints(rig, [frame])
        shown = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        skin.append([mesh.matrix_world @ vertex.co for vertex in shown.data.vertices])
    skin = np.array(skin) / height
    is_down = (skin[1:, :, 2] < 0.01) & (skin[:-1, :, 2] < 0.01)
    speeds = np.where(is_down, 30 * np.abs(np.diff(floor.as_complex(skin), axis=0)), np.inf).min(1)
    assert speeds[is_down.any(1)].mean() < 0.18, "the body goes at 3 heights a second"
