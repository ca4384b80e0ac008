"""Routes, places and Stay Near, on rigs that Blender plays."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import material
import quality
import rigs
import stage
from mamm.blender.read.trajectory import standing, trajectory_of
from mamm.core.body.contact import stance
from mamm.core.errors import MammError
from mamm.core.maths import floor
from mamm.core.model.edit import Move
from playing import joints

TURN = np.linspace(0, 2 * np.pi, 60, endpoint=False)
RING = np.c_[np.cos(TURN), np.sin(TURN), 0 * TURN]
CORNER = np.array([(1, 2, 0), (5, 2, 0), (5, 6, 0)], float)


@pytest.fixture
def cycle(scene):
    return stage.walker(33)


def empty(x, y, degrees=0):
    """An object's matrix. Unturned, it faces -Y."""
    return np.array(Matrix.Translation((x, y, 0)) @ Matrix.Rotation(np.radians(degrees), 4, "Z"))


def named(rig, seen, *starts):
    names = [bone.name for bone in rig.pose.bones if bone.bone.use_deform]
    return seen[:, [number for number, name in enumerate(names) if name.startswith(starts)]]


def slide(feet):
    """The mean speed of the feet that are down, in metres a second."""
    down = feet[..., 2] < np.quantile(feet[..., 2], 0.25, axis=0) + 0.003
    return 30 * np.abs(np.diff(floor.as_complex(feet), axis=0))[down[1:] & down[:-1]].mean()


def off(seen, route):
    """How far the body is from a line through some points, in each frame."""
    line = np.concatenate([np.linspace(*route[n : n + 2], 100) for n in range(len(route) - 1)])
    return np.abs(floor.as_complex(seen).mean(1)[:, None] - floor.as_complex(line)).min(1)


def facing(rig, frame):
    """The front of the dancer's hips, as a complex direction. A stride swings it by 9 degrees."""
    bpy.context.scene.frame_set(frame)
    left, right = (rig.matrix_world @ rig.pose.bones[f"thigh.{side}"].head for side in "LR")
    return complex(*(left - right).xy.normalized()) * -1j


def degrees(a, b):
    return abs(np.angle(a / b, deg=True))


def test_one_straight_cycle_rounds_a_corner_with_planted_feet(cycle, send):
    natural = quality.jolt(joints(cycle)).max()
    baked = send(cycle, route=CORNER)
    seen = joints(cycle)
    assert len(seen) == pytest.approx(8 / 0.9 * 32, rel=0.05)
    assert np.abs(seen[[0, -1], :, :2].mean(1) - CORNER[[0, -1], :2]).max() < 0.05
    assert off(seen, CORNER).mean() < 0.06
    assert 0.08 < off(seen, CORNER).max() < 0.35
    assert slide(named(cycle, seen, "foot")) < 0.01
    assert quality.jolt(seen).max() < 1.5 * natural
    assert degrees(facing(cycle, 50), 1) < 15
    assert degrees(facing(cycle, len(seen) - 30), 1j) < 15
    assert not baked.notice


def test_the_trail_is_where_the_body_and_its_feet_went(cycle, send):
    trail = send(cycle, route=CORNER).performance
    seen = joints(cycle)
    assert np.abs(trail.path[:, :2] - seen[..., :2].mean(1)).max() < 0.06
    assert len(trail.footfalls) == pytest.approx(len(seen) / 16, abs=2)
    assert (np.diff(trail.footfalls[2:, 1]) != 0).all()
    feet = named(cycle, seen, "foot")[
        np.minimum(trail.footfalls[:, 0].astype(int) + 3, len(seen) - 1)
    ]
    assert np.linalg.norm(feet - trail.footfalls[:, None, 2:], axis=2).min(1).max() < 0.1


@pytest.mark.parametrize("frames", [245, 345])
def test_strides_stretch_and_shrink_to_the_time_that_is_given(cycle, send, frames):
    assert not send(cycle, frames, route=CORNER).notice
    seen = joints(cycle)
    assert np.abs(seen[-1, :, :2].mean(0) - CORNER[-1, :2]).max() < 0.05
    assert slide(named(cycle, seen, "foot")) < 0.02


@pytest.mark.parametrize("turned", [0, 100])
def test_places_are_met_facing_their_way_however_the_rig_is_turned(cycle, send, turned):
    cycle.rotation_euler.z = np.radians(turned)
    marks = [(0, 1 + 1j, 90), (120, 4 + 2j, 180), (260, 1 + 3j, 270)]
    places = [(frame, empty(at.real, at.imag, turn), "") for frame, at, turn in marks]
    assert not send(cycle, places=places).notice
    for frame, at, turn in marks:
        assert abs(stage.centre(cycle, [frame + 1])[0] - at) < 0.05
        assert degrees(facing(cycle, frame + 1), -1j * np.exp(1j * np.radians(turn))) < 12
    assert slide(named(cycle, joints(cycle), "foot")) < 0.015


def test_a_take_can_set_off_from_where_the_rig_stands(cycle, send):
    cycle.location, cycle.rotation_euler.z = (-1, 4, 0), 1
    before, faced = stage.centre(cycle, [9])[0], facing(cycle, 9)
    send(cycle, route=CORNER, start=standing(cycle, stage.captured(cycle)))
    assert abs(stage.centre(cycle, [1])[0] - before) < 0.05
    assert degrees(facing(cycle, 1), faced) < 20
    assert off(joints(cycle)[-240:], CORNER).max() < 0.35


def test_a_loop_goes_round_a_closed_route_and_closes(cycle, send):
    send(cycle, 416, route=2 * RING, closed=True, settings={"loop": True})
    seen = joints(cycle, range(1, 440))
    assert np.abs(seen[416:] - seen[:23]).max() < 2e-3
    assert quality.jolt(seen)[410:422].max() < 1.2 * quality.jolt(seen)[20:400].max()
    assert off(seen, 2 * RING[np.arange(61) % 60]).max() < 0.12


@pytest.mark.parametrize(("pairs", "ik"), [(3, False), (3, True), (4, False)])
def test_a_cycle_on_the_spot_travels_on_its_root_bone(crawler, send, pairs, ik):
    rig = crawler(ik, pairs)
    assert len(stage.captured(rig).anatomy.limbs) == 2 * pairs
    baked = send(rig, route=CORNER)
    seen = joints(rig)
    assert len(seen) == pytest.approx(8 / 0.4 * 24, rel=0.05)
    assert off(seen, CORNER).max() < 0.3
    assert slide(named(rig, seen, "shin")) < 0.01
    assert (rig.pose.bones["base"].head.xy - rig.pose.bones["body"].center.xy).length < 0.02
    assert rig.pose.bones["body"].location.length < 0.05
    assert not baked.notice


def test_without_a_root_bone_the_hips_travel_and_the_search_sees_it(scene, send):
    rig = stage.walker(33, travel=False)
    source = stage.captured(rig)
    pace = (
        np.abs(floor.as_complex(source.travelling.motions[0].root_motion())) * source.anatomy.height
    )
    assert pace.mean() == pytest.approx(0.9 / 32, rel=0.05)
    assert not source.motions[0].root.any()
    send(rig, route=CORNER)
    assert slide(named(rig, joints(rig), "foot")) < 0.01


def test_a_dance_on_the_spot_is_given_no_travel(dancer):
    source = stage.captured(dancer)
    assert np.array_equal(source.travelling.motions[0].root, source.motions[0].root)


def test_of_a_game_characters_clips_only_the_walks_travel_each_its_own_way(scene, real_data):
    bpy.ops.import_scene.gltf(filepath=str(real_data / "rigs" / "knight.glb"))
    rig = next(o for o in scene.objects if o.type == "ARMATURE")
    ways = {"Walking_A": 0, "Running_A": 0, "Walking_Backwards": 180, "Running_Strafe_Left": 60}
    for name in (
        *ways,
        "Idle",
        "2H_Melee_Attack_Chop",
        "Hit_B",
        "2H_Ranged_Shoot",
        "Cheer",
        "Throw",
    ):
        rig.mamm.clips.add().action = bpy.data.actions[name]
    source = stage.captured(rig).travelling
    gone = {
        clip.action: complex(*motion.root[-1, :2]) * np.exp(-1j * source.front)
        for clip, motion in zip(source.clips, source.motions, strict=True)
    }
    assert {name for name, way in gone.items() if way} == set(ways)
    assert all(degrees(gone[name], np.exp(1j * np.radians(ways[name]))) < 5 for name in ways)


def test_a_foot_that_steps_while_the_other_rests_is_no_walk():
    points = material.joints_of(material.walk(96, travel=False))[:, material.FEET] / stage.HEIGHT
    assert stance(points, np.arange(2), 30)[1].all()
    points[:, 1] = points[0, 1]
    assert not stance(points, np.arange(2), 30)[1].any()


def test_a_toe_that_flicks_the_floor_in_mid_swing_is_not_held():
    points = material.joints_of(material.walk(96, travel=False))[:, material.FEET] / stage.HEIGHT
    points[56:59, 0] = points[56, 0] * (1, 1, 0) + np.arange(3)[:, None] * (0, 0.017, 0)
    points[57, 0, 2], points[[56, 58], 0, 2] = points[:, 0, 2].min(), 0.07
    contact = stance(points, np.arange(2), 30)[0]
    assert contact[40, 0] == 1
    assert not contact[55:60, 0].any()


def test_walks_on_tilted_floors_are_levelled(scene, send):
    walk = material.walk(130)
    rig = stage.dancer(material.Routine(walk.hips + walk.hips[:, 1:2] * (0, 0, 0.02), walk.turns))
    send(rig, 130, route=np.array([(0, 0, 0), (3.6, 0, 0)]))
    assert np.ptp(named(rig, joints(rig), "foot")[..., 2].min(1)) < 0.025


def test_a_way_that_the_steps_cannot_keep_to_is_said(cycle, send):
    notice = send(cycle, 300, route=0.3 * RING).notice
    assert notice.startswith("The strides are far too long or short in frames 1")
    assert " to 300. Change the time" in notice


def test_a_walk_gives_up_its_target_rather_than_its_footing_and_says_so(cycle, send):
    line, walk = np.array([(0, 0, 0), (6, 0, 0)]), cycle.animation_data.action
    assert not send(cycle, route=line, target=np.array([30, 5, 0])).notice
    cycle.animation_data.action = walk
    assert "cannot keep facing" in send(cycle, route=line, target=np.array([3, 30, 0])).notice
    assert slide(named(cycle, joints(cycle), "foot")) < 0.02


@pytest.mark.parametrize(
    ("asked", "line"),
    [
        ({"route": np.array([(0, 0, 0), (0, 0, 5)])}, "no length, as seen from above"),
        ({"route": np.zeros((0, 3))}, "no length"),
        ({"route": np.array([(0, 0, 0), (np.nan, 0, 0)])}, "NaN"),
        ({"route": np.array([(0, 0, 0), (1e9, 0, 0)])}, "Check its scale"),
        ({"places": [(0, empty(0, 0), "A"), (9, empty(1e9, 0), "B")]}, "apart"),
    ],
)
def test_a_way_that_makes_no_sense_is_refused(cycle, asked, line):
    with pytest.raises(MammError, match=line):
        trajectory_of(stage.captured(cycle), **asked)


@pytest.mark.parametrize("radius", [2, 0.3])
def test_a_source_that_only_walks_stays_near(cycle, send, radius):
    notice = send(cycle, 600, settings={"travel": "stay", "radius": radius}).notice
    seen = joints(cycle)
    path = floor.as_complex(seen).mean(1)
    assert np.abs(path - path[0]).max() < radius * stage.HEIGHT
    assert ("Widen the radius" in notice) == (radius < 1)
    assert radius < 1 or slide(named(cycle, seen, "foot")) < 0.02


def test_cuts_do_not_turn_a_straight_walk(scene, send):
    rig = stage.walker(125)
    # Each cut is a little out of step, and always the same way.
    moves = [Move(0, 61 * n, (8 + np.arange(61)) / 30) for n in range(10)]
    send(rig, 610, moves=moves)
    path = stage.centre(rig)
    assert np.abs((path - path[0]).real).max() < 0.02 * abs(path[-1] - path[0])


def test_trimming_the_source_leaves_the_start_where_it_was(scene):
    rig = rigs.beast()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.mamm.add_clip()
    whole = stage.captured(rig).start
    rig.mamm.clips[0].use_range, rig.mamm.clips[0].start = True, 70
    assert stage.captured(rig).clips[0].first == 70
    assert np.abs(stage.captured(rig).start - whole)[:2].max() < 0.01


def test_a_body_that_is_steered_as_it_stands_shuffles_or_is_said_to_slide(scene, send):
    walk = material.walk(33)
    rig, rows = stage.dancer(walk), np.zeros(200, int)
    still = material.Routine(walk.hips[rows], {n: turn[rows] for n, turn in walk.turns.items()})
    walking = rig.animation_data.action
    standing_still = stage.dancer(still).animation_data.action
    rig.mamm.clips.add().action, rig.mamm.clips.add().action = standing_still, walking
    assert not send(rig, places=[(0, empty(0, 0), ""), (180, empty(0, -0.8), "")]).notice
    feet = named(rig, joints(rig), "foot")
    assert slide(feet) < 0.02
    assert (feet[..., 2] - feet[0, :, 2]).min(1).max() < 0.005
    assert "slide" in send(rig, places=[(0, empty(0, 0), ""), (90, empty(0, -2.5), "")]).notice


def test_a_rig_with_an_uneven_scale_is_refused(cycle, send):
    cycle.scale.x = 1.2
    with pytest.raises(MammError, match="scale is uneven"):
        send(cycle, route=CORNER)


def test_a_redo_leaves_the_root_bone_where_it_was(crawler):
    rig = crawler()
    rig.pose.bones["base"].bone.use_deform = True
    stage.align(rig, from_feet=True, length=150)
    before = joints(rig)
    bpy.ops.mamm.redo_range(start=100, end=150)
    assert np.abs(joints(rig) - before)[:90].max() < 1e-3
    assert np.ptp(before[:, 0, 1]) > 2


@pytest.mark.parametrize("fps", [24, 60])
def test_a_route_is_walked_alike_at_any_frame_rate(scene, send, fps):
    scene.render.fps = fps
    rig = stage.walker(fps + 1, period=fps, travel=False)
    assert not send(rig, route=CORNER).notice
    seen = joints(rig, np.arange(1, rig.animation_data.action.frame_range[1] + 1))
    assert len(seen) / fps == pytest.approx(8 / 0.9, rel=0.06)
    assert off(seen, CORNER).mean() < 0.06
    assert slide(named(rig, seen, "foot")) * fps / 30 < 0.02
