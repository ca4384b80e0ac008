"""Runs inside a windowed Blender that has the extension. tools/window.py starts it."""

import math
import sys
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
from hands import (
    area,
    click,
    drag,
    export,
    find,
    inside,
    move,
    on_screen,
    perform,
    press,
    region,
    screenshot,
    send,
    show_panels,
    until,
    window,
)

SHOTS, SAVED = Path(sys.argv[-2]), Path(sys.argv[-1], "saved.blend")
bpy.context.preferences.view.show_splash = bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.inputs.use_mouse_continuous = False


def setup():
    return bpy.data.objects["Dancer"].mamm


def shot(name):
    print("Seen:", name, flush=True)
    yield from screenshot(SHOTS / f"{name}.png")


def aligned():
    count = len(setup().takes)
    yield from click("mamm.align")
    yield from until(lambda: not session.job)
    assert len(setup().takes) == count + 1


def first_result():
    yield from press("ESC", (800, 500))
    edge = area().y - 2
    yield from drag([(400, edge + lift) for lift in (0, 10, 50, 70)])
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    area().spaces.active.show_region_ui = True
    yield 0.5
    assert session.worker is None
    region("UI").active_panel_category = "MAMM"
    yield from shot("start")
    yield from click("mamm.load_example")
    view = area().spaces.active.region_3d
    view.view_location, view.view_distance = (-0.3, 0, 1), 4.5
    with inside():
        bpy.ops.view3d.view_axis(type="FRONT")
    yield from until(session.rehearsal.finished.is_set, seconds=300)
    yield from until(lambda: session.listening.song)
    yield from shot("heard")
    yield from aligned()
    with inside(kind="DOPESHEET_EDITOR"):
        bpy.ops.action.view_all()
    bpy.context.scene.frame_set(200)


def corrected(button, across):
    """Press a button, and wait for the timeline to show other beats."""
    before = session.listening.song
    yield from click(button, across)
    yield from until(lambda: session.listening.song is not before)
    return session.listening.song.grid


def correct_the_song():
    yield from show_panels("Beats")
    x, y = yield from find("mamm.reset_beats", 0.83)
    yield from press("LEFTMOUSE", (x - 100, y))
    assert round((yield from corrected("scale_tempo(factor=2)", 0.57)).tempo) == 216
    assert (yield from corrected("move_downbeat(beats=1)", 0.83)).numbers[0] == 4
    yield from corrected("mamm.reset_beats", 0.83)
    yield from click("mamm.label_sections")
    assert [label.name for label in setup().labels.ranges] == list("ABACB")
    _, y = yield from find("beats_file", 0.6)
    yield from press("LEFTMOUSE", (x - 100, y - 55))  # The next heading, which has no button.
    yield from click("mamm.find_tempo")
    yield from aligned()
    yield from shot("song")
    bpy.ops.mamm.delete_take()
    setup().sound.use_labels = False
    setup().labels.ranges.clear()


def more_takes():
    yield from show_panels("Takes", "This Take")
    yield from aligned()
    first, second = (take.source_frames() for take in setup().takes)
    assert first != second
    yield from click("mamm.bake_again")
    assert (len(setup().takes), setup().active_take.source_frames()) == (3, second)
    yield from shot("takes")
    for _ in range(2):
        bpy.ops.mamm.delete_take()
    yield from show_panels("Control", "Pins and Hits")


def draw_cancel_and_undo():
    setup().control, setup().use_range, setup().length = "SKETCH", True, 300
    yield from click("mamm.draw")
    turns = [step / 6 for step in range(57)]
    yield from drag(
        [on_screen((0.7 * math.sin(t) - 1.6, 0, 1 + 0.4 * math.sin(2 * t))) for t in turns]
    )
    (stroke,) = setup().sketch.object.data.layers[0].frames[0].drawing.strokes
    assert stroke.points[-1].delta_time > 0
    setup().method, setup().rounds, setup().take_count = "BLEND", 200, 64
    at = yield from click("mamm.align")
    yield from until(lambda: session.job.ticket.progress > 0.005)
    yield from shot("progress")
    yield from press("ESC", at)
    assert (session.job, len(setup().takes)) == (None, 1)
    setup().method, setup().rounds, setup().take_count = "SHARP", 20, 1
    yield from click("mamm.finish_drawing", 0.2)
    yield from aligned()
    yield from press("Z", at, ctrl=True)
    assert len(setup().takes) == 1
    yield from press("Z", at, ctrl=True, shift=True)
    assert len(setup().takes) == 2
    bpy.context.scene.frame_set(70)
    yield from shot("sketch")


def updated(edit):
    """Make an edit, and wait for live mode to play something else."""
    before = setup().active_take.source_frames()
    yield from edit
    yield from until(lambda: setup().active_take.source_frames() != before or session.live.message)
    yield from until(lambda: not session.live.job)
    assert not session.live.message, session.live.message
    assert len(setup().takes) == 3


def live_mode():
    yield from click("mamm.add_pin", 0.2)
    yield from show_panels("Soft Keyframes")
    yield from click("mamm.suggest_poses")
    bpy.context.scene.frame_set(150)
    yield from click('mamm.add_keyframe(action="Dance"', 0.48)
    yield from click("live", 0.75)
    yield from until(lambda: len(setup().takes) == 3)
    handle = setup().keyframes[0].handle

    def grab_handle():
        bpy.data.objects["Dancer"].select_set(False)
        handle.select_set(True)
        yield from press("G", on_screen(handle.location))
        yield from move(on_screen((-1.2, 0, 1.2)))
        yield from press("LEFTMOUSE", on_screen((-1.1, 0, 1.4)))

    yield from updated(grab_handle())
    handle.select_set(False)
    yield from shot("keyframes")
    timeline = region(kind="DOPESHEET_EDITOR")
    xs = [
        timeline.x + timeline.view2d.view_to_region(f, 0, clip=False)[0] for f in range(70, 125, 6)
    ]
    yield from updated(drag([(x, timeline.y + 24) for x in xs]))
    assert bpy.context.scene.timeline_markers[0].frame > 100
    yield from show_panels("Pins and Hits", "Motion")
    x, y = yield from find("continuity", 0.6)
    yield from press("SPACE", on_screen((0, 0, 2)))
    yield from updated(drag([(x - 8 * step, y) for step in range(6)]))
    yield from press("SPACE", on_screen((0, 0, 2)))
    yield from shot("live")
    yield from show_panels("Control")
    yield from click("mamm.draw")
    yield from updated(
        drag([on_screen((t / 20 - 2.2, 0, 1 + 0.4 * math.sin(t / 2))) for t in range(25)])
    )
    yield from click("mamm.finish_drawing", 0.2)
    yield from click("live", 0.75)
    assert not setup().active_take.is_preview


def other_controls():
    setup().use_range, setup().control = False, "LABELS"
    bpy.context.scene.timeline_markers.clear()
    bpy.ops.mamm.remove_keyframe()
    setup().sketch.object.hide_set(True)
    yield from click("mamm.add_label", 0.83)
    for _ in range(3):
        bpy.ops.mamm.add_label()
    setup().labels.ranges[2].name = "A"
    setup().labels.ranges[3].use_source_range = True
    yield from aligned()
    yield from shot("labels")
    for setup().labels.ranges[3].mode in ("WHOLE", "HOLD"):
        yield from shot(f"label_{setup().labels.ranges[3].mode.lower()}")
    leader = bpy.data.objects["Dancer"].copy()
    bpy.context.scene.collection.objects.link(leader)
    leader.name, leader.location.x, setup().motion.rig = "Leader", 1, leader
    for setup().control in ("WAVE", "MOTION", "NONE"):
        yield from aligned()
        yield from shot(setup().control.lower())


def clips_from_files():
    folder = SAVED.with_name("clips")
    folder.mkdir(exist_ok=True)
    scene, dancer = bpy.context.scene, bpy.data.objects["Dancer"]
    for name in ("a.bvh", "b.fbx", "c.glb"):
        export(folder / name, dancer)
    before = len(bpy.data.objects), scene.render.fps
    yield from show_panels("Source")
    yield from click("mamm.import_clips")
    yield from until(lambda: len(bpy.context.window_manager.windows) == 2)
    yield 1
    browser = bpy.context.window_manager.windows[1]
    browser.screen.areas[0].spaces.active.params.directory = bytes(folder)
    yield 1
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        bpy.ops.file.execute()
    yield from until(lambda: session.importing)
    yield from until(lambda: not session.importing)
    assert [clip.action.name for clip in setup().clips] == ["Dance", "a", "b", "c"]
    assert (len(bpy.data.objects), scene.render.fps) == before
    assert (window().scene, window().view_layer.objects.active) == (scene, dancer)
    yield from shot("files")
    setup().clips.clear()


def walk_a_route():
    """In a scene of its own, with the walking example."""
    dance, window().scene = window().scene, bpy.data.scenes.new("Walk")
    yield from show_panels("Route and Facing")
    yield from click("mamm.load_example(walk=True)")
    walker = window().view_layer.objects.active
    way, scene = walker.mamm, window().scene
    yield from click("mamm.align")
    yield from until(lambda: way.takes)
    way.route.hide_set(True)

    def ends_at(x, y):
        path = way.active_take.performed().path
        return not session.live.job and math.dist(path[-1, :2], (x, y)) < 0.4

    yield from click("live", 0.75)
    yield from click("mamm.draw_route")
    line = [(2.5 * math.sin(t / 7) - 0.5, 1 - t / 6, 0) for t in range(45)]
    pixels = [on_screen(point) for point in line]
    yield from move(pixels[0])
    yield from send("LEFTMOUSE", "PRESS", pixels[0])
    for pixel in pixels[1:]:
        yield from move(pixel)
    yield from until(lambda: ends_at(*line[-1][:2]))  # The pen is still down.
    yield from send("LEFTMOUSE", "RELEASE", pixels[-1])
    yield from click("mamm.finish_drawing", 0.2)
    assert scene.tool_settings.gpencil_sculpt.lock_axis == "VIEW"
    scene.frame_set(way.active_take.frames[-1] // 2)
    yield from click("mamm.add_place", 0.2)
    handle = window().view_layer.objects.active
    start = handle.location.copy()
    yield from press("G", on_screen(start))
    yield from press("X", on_screen(start))
    yield from move(on_screen((start.x - 0.2, start.y, 0)))
    yield from press("LEFTMOUSE", on_screen((start.x - 0.5, start.y, 0)))
    assert handle.location.x < start.x - 0.3

    def stands_there():
        spot = way.active_take.performed().path[scene.frame_current - 1]
        return not session.live.job and math.dist(spot[:2], handle.location[:2]) < 0.1

    yield from until(stands_there)
    with inside(kind="DOPESHEET_EDITOR"):
        bpy.ops.anim.scene_range_frame()
    scene.frame_set(scene.frame_current + 70)
    view = area().spaces.active.region_3d
    view.view_location, view.view_distance = (0.7, -3.2, 0), 9.5
    yield from shot("route")
    scene.timeline_markers[0].frame = 20
    yield from until(lambda: "too far" in session.live.message)
    yield from shot("too_far")
    yield from click("live", 0.75)
    with inside():
        bpy.ops.mesh.primitive_plane_add(size=30, location=(0, 0, 1), rotation=(0, -0.15, 0))
        bpy.ops.view3d.view_axis(type="FRONT")
    way.ground = window().view_layer.objects.active
    bpy.ops.mamm.remove_place()
    yield 0.5
    yield from click("mamm.draw_route")  # It tilts the view, from which the floor was a line.
    slope = [(t / 5 - 2, -4, 1 + (t / 5 - 2) * math.tan(0.15)) for t in range(20)]
    yield from drag([on_screen(point) for point in slope])
    yield from click("mamm.finish_drawing", 0.2)
    yield from click("mamm.align")
    yield from until(lambda: len(way.takes) == 3)
    assert math.dist(way.active_take.performed().path[-1], slope[-1]) < 0.2
    yield from shot("ground")
    window().scene = dance


def other_panels():
    yield from show_panels("Source", "Bones", "Advanced")
    yield from click("mamm.add_clip", 0.7)
    yield from click("mamm.find_feet")
    assert len(setup().feet.bones) == 2
    yield from shot("bones")
    setup().thin = True
    yield from aligned()
    assert area().type == "VIEW_3D"
    bpy.ops.wm.save_as_mainfile(filepath=str(SAVED))
    area().type = "PREFERENCES"
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "MAMM"
    bpy.ops.preferences.addon_expand(module="bl_ext.user_default.mamm")
    yield from shot("preferences")


PARTS = [first_result, correct_the_song, more_takes, draw_cancel_and_undo, live_mode]
PARTS += [other_controls, clips_from_files, walk_a_route, other_panels]


def everything():
    try:
        for part in PARTS:
            yield from part()
    except Exception:
        yield from shot("failure")
        raise


perform(everything())
