"""A cutscene from words to a file, by real clicks and drags. tools/window.py starts it."""

import math
import os
import sys
import time
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.blender.files.importing import import_file
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
from hands import (
    area,
    click,
    drag,
    fill_in,
    find,
    inside,
    move,
    on_screen,
    on_timeline,
    perform,
    press,
    region,
    screenshot,
    show_panels,
    tile,
    until,
    window,
    write,
)

SHOTS, FOLDER = map(Path, sys.argv[-2:])
KNIGHT = Path(
    os.environ.get("MAMM_DATA", Path(__file__).parents[3] / "shared/data"), "rigs/knight.glb"
)
STEPS = (
    "Idle for 2 s, Walk to Mark, PickUp, walk to Foe, Block, 1H_Melee_Attack_Chop, Cheer, "
    "run to Gate, walk to Chair, Sit_Chair_Down"
)
PLACES = {"Mark": (0, -2.5, 0), "Gate": (5, 2, 0), "Chair": (3, 3, 0)}
view = bpy.context.preferences.view
view.show_splash = view.show_tooltips = bpy.context.preferences.use_preferences_save = False
bpy.context.preferences.inputs.use_mouse_continuous = False
bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.


def rig():
    return next(o for o in bpy.context.scene.objects if o.type == "ARMATURE")


def setup():
    return rig().mamm


def shot(name, stay=False):
    print("Seen:", name, flush=True)
    yield from screenshot(SHOTS / f"cutscene_{name}.png", stay)


def turn_of(bone, frame):
    bpy.context.scene.frame_set(frame)
    return rig().pose.bones[bone].matrix_basis.to_quaternion()


def aligned():
    count = len(setup().takes)
    yield from click("mamm.align")
    yield from until(lambda: len(setup().takes) > count and not session.job, 300)


def set_the_stage():
    yield from press("ESC", (800, 500))
    scene, foe = bpy.context.scene, bpy.data.objects["Cube"]
    foe.name, foe.location, foe.scale, scene.render.fps = "Foe", (4, -3.5, 0.8), (0.4, 0.4, 0.8), 30
    with inside():
        import_file(KNIGHT)
    for name, place in PLACES.items():
        scene.collection.objects.link(mark := bpy.data.objects.new(name, None))
        mark.location, mark.show_name, mark.empty_display_size = place, True, 0.4
    bpy.context.view_layer.objects.active, rig().data.display_type = rig(), "STICK"
    space = area().spaces.active
    space.show_region_ui, space.region_3d.view_location = True, (3.5, 0, 0.5)
    space.region_3d.view_distance, space.overlay.show_bones = 15, False
    yield 0.5
    region("UI").active_panel_category = "MAMM"
    setup().control = "LABELS"
    yield from until(lambda: session.rehearsal and session.rehearsal.finished.is_set(), 300)


def block():
    at = yield from click("mamm.block")
    yield from write(STEPS, at)
    yield from shot("words", stay=True)
    yield from press("RET", at)
    yield from until(lambda: len(setup().labels.ranges) == 10)
    yield from aligned()
    take = setup().active_take
    for label in (label for label in setup().labels.ranges if label.place):
        away = math.dist(take.performed().path[label.end - 1, :2], label.place.location.xy)
        assert away < (1.3 if label.place.name == "Foe" else 0.2), (label.name, away)
    yield from find("mamm.export_take")  # With no panel closed, and no scrolling.
    yield from shot("blocked")


def wave():
    walk = setup().labels.ranges[1]
    before = turn_of("upperarm.r", walk.start + 55)
    bpy.context.scene.frame_set(walk.start + 5)
    yield from show_panels("Layers", "Takes")
    x, y = yield from click("kind='CLIP'", 0.2)
    yield from fill_in((x - 20, y - 4), "Cheer")
    yield 0.3
    yield from shot("add_layer", stay=True)
    yield from press("LEFTMOUSE", (x - 35, y - 60))
    yield from until(lambda: setup().layers, 10)
    start = setup().layers[0].frame_start
    yield from drag([on_timeline(start + 20 + 8 * step, "of_layers", 0) for step in range(4)])
    yield from until(lambda: setup().layers[0].frame_start > start + 15, 10)
    assert turn_of("upperarm.r", walk.start + 55).rotation_difference(before).angle > 0.5
    edge = area().y - 2
    yield from drag([(400, edge + lift) for lift in (0, 10, 60, 90)])
    yield from shot("layer")


def swap():
    blocks, own = setup().labels.ranges[4], setup().active_take.action
    middle = (blocks.start + blocks.end) // 2
    yield from press("RIGHTMOUSE", on_timeline(middle))
    yield 0.3
    yield from press("S", on_timeline(middle))
    yield from until(lambda: session.browser, 10)
    yield 1
    x, y = yield from tile(0)
    yield from press("LEFTMOUSE", (x + 330, y + 22))
    assert bpy.context.window_manager.mamm.shelf == "ALL"
    at = yield from tile([card.title for card in session.browser.page].index("Cheer"))
    yield from until(lambda: session.audition and window().screen.is_animation_playing, 10)
    yield from shot("browser", stay=True)
    yield from press("LEFTMOUSE", at)
    assert setup().active_take.source_at(middle)[0] == "Cheer"
    at = yield from tile(2, "name")
    yield from fill_in(at, "Swagger")
    yield from press("LEFTMOUSE", (yield from tile(2, "favoured")))
    assert [(m.name, m.favoured) for m in setup().named_moves] == [("Swagger", True)]
    yield from shot("marked", stay=True)
    yield from press("ESC", at)
    yield from until(lambda: not session.browser, 5)
    assert not (window().screen.is_animation_playing or bpy.context.scene.use_preview_range)
    assert setup().active_take.action == own


def polish():
    frame = setup().labels.ranges[6].start + 20
    before = turn_of("head", frame)
    yield from click("mamm.polish", 0.25)
    for bone in rig().pose.bones:
        bone.select = bone.name == "head"
    area().spaces.active.overlay.show_bones = True
    at = on_screen(rig().matrix_world @ rig().pose.bones["head"].tail)
    for key in ("R", "Z", "FOUR", "ZERO", "RET", "I"):
        yield from press(key, at, {"FOUR": "4", "ZERO": "0"}.get(key, ""))
    assert math.degrees(turn_of("head", frame).rotation_difference(before).angle) > 35
    setup().seed = 5
    yield from aligned()
    assert math.degrees(turn_of("head", frame).rotation_difference(before).angle) > 35
    yield from shot("polish")
    yield from press("F5", at)
    assert setup().take_index == 0
    yield from press("F5", at)
    assert setup().take_index == 1


def export():
    yield from click("mamm.export_take")
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2)
    yield 1
    browser = windows[1].screen.areas[0]
    chosen = browser.spaces.active.params
    chosen.directory, chosen.filename = bytes(FOLDER), "cutscene.fbx"
    yield from shot("export")
    with bpy.context.temp_override(window=windows[1], area=browser):
        bpy.ops.file.execute()
    yield from until((FOLDER / "cutscene.fbx").exists, 200)


def browse_a_library():
    """It opens at once on 200 clips, and no step of its pictures stalls Blender."""
    clips = setup().possible_clips()
    for number in range(200):
        setup().add_clip(clips[number % len(clips)].copy())
    yield from show_panels("Source")
    at = yield from find("mamm.browse_moves", 0.7)
    waits = []
    for _ in range(40):
        began = time.perf_counter()
        yield from press("LEFTMOUSE", at) if not waits else move(at)
        waits.append(time.perf_counter() - began)
    assert len(session.browser.every) >= 200
    print(
        f"The browser opened in {waits[0]:.2f} s, and its longest step took {max(waits[1:]):.2f} s."
    )
    yield from shot("library", stay=True)


def everything():
    if not KNIGHT.exists():
        print("Skipped: the knight is not part of the repository; MAMM_DATA names its folder.")
        return
    try:
        for part in (set_the_stage, block, wave, swap, polish, export, browse_a_library):
            yield from part()
    except Exception:
        yield from shot("failure", stay=True)
        raise


perform(everything())
