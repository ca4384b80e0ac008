import json

import bpy
import numpy as np
import pytest

import material
import stage
from mamm import cli
from mamm.job import live
from mamm.job.reading import from_panel
from mamm.job.session import session
from mamm.job.tools.example import add_stroke
from playing import joints

TURN = np.linspace(0, np.pi, 40)
ARC = np.c_[5 + 2 * np.cos(TURN), 2 * np.sin(TURN), 0 * TURN]
NEAR = 0.15 * stage.HEIGHT


def route(rig, points=ARC):
    rig.mamm.route = add_stroke(bpy.context.scene, points)
    return rig.mamm.route


def empty(name, x, y, turn=0):
    made = bpy.data.objects.new(name, None)
    made.location, made.rotation_euler.z = (x, y, 0), turn
    bpy.context.scene.collection.objects.link(made)
    return made


def slope():
    """Ground that rises by a tenth along X."""
    bpy.ops.mesh.primitive_plane_add(size=60, rotation=(0, -np.arctan(0.1), 0))
    return bpy.context.object


def off(rig, points=ARC):
    """The furthest that the body strays from a line, or misses one of its ends."""
    path, line = stage.centre(rig), points[:, 0] + 1j * points[:, 1]
    return max(np.abs(path[:, None] - line).min(1).max(), *np.abs(path[[0, -1]] - line[[0, -1]]))


def facing(rig, frame):
    bpy.context.scene.frame_set(frame)
    left, right = (rig.matrix_world @ rig.pose.bones[f"thigh.{side}"].head for side in "LR")
    return complex(*(left - right).normalized()[:2]) * -1j


def test_the_example_walks_its_route_at_its_own_pace_and_the_scene_grows(scene):
    bpy.ops.mamm.load_example(walk=True)
    rig, length = bpy.context.object, bpy.data.curves["Route"].splines[0].calc_length()
    take = stage.align(rig)
    assert len(take.frames) == pytest.approx(length * 33, rel=0.1)
    assert (scene.frame_end, take.notice) == (take.frames[-1], "")
    assert abs(stage.centre(rig)[-1] - (3.4 - 1j)) < NEAR
    assert len(take.performed().footfalls) == pytest.approx(2 * length, rel=0.15)


def test_a_take_keeps_its_route_for_baking_again_on_new_ground(walker, tmp_path):
    line = route(walker)
    stage.align(walker)
    assert off(walker) < NEAR
    bpy.data.objects.remove(line)
    stage.reopen(tmp_path / "saved.blend")
    walker = bpy.data.objects["Dancer"]
    walker.mamm.ground = slope()
    bpy.ops.mamm.bake_again()
    assert off(walker) < NEAR
    assert joints(walker)[[0, -1], :, 2].min(1) == pytest.approx([0.7, 0.3], abs=0.08)


def test_a_redo_stays_on_the_route_and_the_ground(walker):
    route(walker)
    stage.align(walker, ground=slope())
    before = joints(walker)
    bpy.ops.mamm.redo_range(start=80, end=150)
    assert off(walker) < NEAR
    assert np.abs(joints(walker) - before)[np.r_[:60, -40:0]].max() < 0.005


def test_a_closed_curve_loops_and_a_stroke_that_nearly_closes_does_too(scene, walker):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5)
    stage.align(walker, route=bpy.context.object, loop=True)
    assert np.abs(np.abs(stage.centre(walker)) - 1.5).max() < NEAR
    route(walker, np.c_[np.cos(1.95 * TURN), np.sin(1.95 * TURN), 0 * TURN])
    assert from_panel(scene, walker).problem.trajectory.route.closed
    route(walker)
    with stage.refused("Close the route"):
        bpy.ops.mamm.align()


def test_a_route_goes_with_a_song(walker, tmp_path):
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path)))
    route(walker)
    assert len(stage.align(walker, length=240).frames) == 240
    assert off(walker) < NEAR


def test_a_cycle_on_the_spot_travels_only_when_asked(scene):
    rig = stage.walker(33, travel=False)
    for from_feet, distance in ((False, 0), (True, 1.8)):
        stage.align(rig, length=65, from_feet=from_feet)
        assert abs(np.diff(stage.centre(rig)[[0, -1]])[0]) == pytest.approx(distance, abs=0.15)
    route(rig)
    stage.align(rig, from_feet=False, use_range=False)
    assert off(rig) < NEAR


def test_it_starts_where_it_stands_and_is_at_a_moving_place_in_that_frame(scene, walker):
    scene.frame_set(100)
    here, door = stage.centre(walker, [100])[0], empty("Door", 0, 0, np.pi / 2)
    stage.key(door, "location", [(50, 50, 0), (5, -7, 0)], [1, 280])
    scene.frame_set(100)
    bpy.ops.mamm.start_here()
    bpy.ops.mamm.add_place(frame=280, handle="Door")
    assert len(stage.align(walker).frames) == 280
    assert scene.frame_current == 100
    assert np.abs(stage.centre(walker)[[0, -1]] - (here, 5 - 7j)).max() < NEAR
    assert facing(walker, 280).real > 0.9
    for _ in range(2):
        bpy.ops.mamm.remove_place(index=0)
    assert (bpy.data.objects.keys(), len(scene.timeline_markers)) == (["Dancer", "Door"], 0)


def test_a_dancer_keeps_facing_a_moving_target(scene):
    rig, camera = stage.dancer(material.improvisation(200)), empty("Camera", 0, 0)
    stage.key(camera, "location", [(9, 0, 1), (9, 7, 1)], [1, 200])
    stage.align(rig, length=200, target=camera, root="STAY")
    turns = [np.angle(np.mean([facing(rig, f + n) for n in range(30)])) for f in (1, 170)]
    assert turns == pytest.approx([0, 0.66], abs=0.3)


def test_what_cannot_be_done_is_said(walker):
    line = route(walker)
    walker.mamm.use_range, walker.mamm.length = True, 30
    with stage.refused(r"too far: from frame 1 it needs \d+ frames"):
        bpy.ops.mamm.align()
    bpy.ops.mesh.primitive_plane_add(size=3, location=(7, 0, 0))
    assert (
        "off the ground" in stage.align(walker, use_range=False, ground=bpy.context.object).notice
    )
    walker.mamm.baked.choose(["hand.L"])
    with stage.refused("do not carry the body"):
        bpy.ops.mamm.align()
    bpy.context.scene.collection.objects.unlink(line)
    with stage.refused('The route "Sketch" was deleted'):
        bpy.ops.mamm.align()


def test_drawing_keeps_to_the_floor_and_gives_the_pen_back(scene, walker):
    walker.location.z, tools = 2, scene.tool_settings
    tools.gpencil_stroke_placement_view3d = "CURSOR"
    bpy.context.view_layer.update()
    for _ in range(2):
        bpy.ops.mamm.draw_route()
    assert bpy.context.object == walker.mamm.route
    assert walker.mamm.route.location.z == pytest.approx(2, abs=0.05)
    assert tools.gpencil_sculpt.lock_axis == "AXIS_Z"
    bpy.ops.mamm.finish_drawing()
    assert tools.gpencil_stroke_placement_view3d == "CURSOR"
    assert tools.gpencil_sculpt.lock_axis == "VIEW"


def test_live_mode_follows_the_route_the_ground_and_a_place_and_then_rests(scene, walker):
    line, ground, camera = route(walker), slope(), empty("Camera", 0, 0)
    stage.key(camera, "location", [(4, 2, 0), (5, 2.2, 0)], [1, 9])
    bpy.context.window_manager.mamm.live, walker.mamm.ground = True, ground
    stage.settle()
    line.location.y = 3
    stage.settle()
    assert off(walker, np.add(ARC, (0, 3, 0))) < NEAR
    ground.location.z = 0.4
    stage.settle()
    assert joints(walker)[0, :, 2].min() == pytest.approx(1.1, abs=0.08)
    line.location.y = 0
    bpy.ops.mamm.add_place(frame=110, handle="Camera")
    scene.timeline_markers[0].mamm.use_facing = False
    stage.settle()
    scene.timeline_markers[0].frame = 130
    stage.settle()
    assert abs(stage.centre(walker, [130])[0] - (5 + 2.2j)) < NEAR
    stage.settle()
    bpy.context.view_layer.update()
    assert not session.live.is_stale
    live.stop()


def test_the_command_takes_a_route_places_and_ground(walker, tmp_path, capfd):
    add_stroke(bpy.context.scene, ARC).name, slope().name = "Arc", "Hill"
    empty("Mark: 1", 5, 2.3, -np.pi / 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    words = ["align", str(tmp_path / "in.blend"), "-o", str(tmp_path / "out.blend")]
    assert cli.main([*words, "--place", "1:Arc", "--place", "1:Hill"]) == 2
    assert cli.main([*words, "--ground", "Arc"]) == 2
    assert cli.main([*words, "--route", "Hill"]) == 2
    assert len(capfd.readouterr().err.splitlines()) == 3
    words += ["--route", "Arc", "--ground", "Hill", "--report", str(tmp_path / "r.json")]
    assert cli.main([*words, "--start-here", "--place", "400:Mark: 1"]) == 0
    rig = bpy.data.objects["Dancer"]
    assert np.abs(stage.centre(rig)[[0, 399, -1]] - (0, 5 + 2.3j, 3)).max() < NEAR
    assert joints(rig)[-1, :, 2].min() == pytest.approx(0.3, abs=0.08)
    assert json.loads((tmp_path / "r.json").read_text())["notice"] == rig.mamm.active_take.notice
