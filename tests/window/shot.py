"""The steps of docs/shot.md that editing.py leaves, by real clicks. tools/window.py starts it."""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
from hands import (
    area,
    click,
    fill_in,
    find,
    inside,
    perform,
    press,
    region,
    screenshot,
    show_panels,
    until,
    write,
)

SHOTS, FOLDER = map(Path, sys.argv[-2:])
HEAD = 'pose.bones["head"].rotation_quaternion'
view = bpy.context.preferences.view
view.show_splash = view.show_tooltips = bpy.context.preferences.use_preferences_save = False
bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.


def setup():
    return bpy.data.objects["Dancer"].mamm


def curve():
    bag = setup().active_take.action.layers[0].strips[0].channelbags[0]
    return bag.fcurves.find(HEAD, index=2)


def shot(name):
    print("Seen:", name, flush=True)
    yield from screenshot(SHOTS / f"shot_{name}.png")


def aligned():
    count = len(setup().takes)
    yield from click("mamm.align")
    yield from until(lambda: len(setup().takes) > count and not session.job, 300)


def keep_what_is_right():
    yield from press("ESC", (800, 500))
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    area().spaces.active.show_region_ui = True
    yield 0.5
    region("UI").active_panel_category = "MAMM"
    yield from click("mamm.load_example")
    yield from show_panels("Move")
    yield from aligned()
    move = setup().active_take.moves[1]
    rows, played = slice(move.frame_start - 1, move.frame_end), setup().active_take.source_frames()
    bpy.context.window_manager.mamm.move_frame = move.frame_start
    yield from click("mamm.lock_move", 0.65)
    yield from aligned()
    again = setup().active_take.source_frames()
    assert (again != played, again[rows]) == (True, played[rows])


def hit_a_pose():
    played = setup().active_take.source_frames()
    yield from show_panels("Pins and Hits")
    bpy.context.scene.frame_set(400)
    bpy.data.objects["Dancer"].pose.bones["head"].rotation_quaternion = 0.8, 0, 0.6, 0
    x, y = yield from click("hand_made=True", 0.65)
    yield from press("LEFTMOUSE", (region("UI").x + 25, y - 28))  # The pin's row, which opens.
    yield 0.4
    yield from fill_in((x, y - 110), "10")  # Frames. A marker's fields have no path to find.
    yield from aligned()
    yield from shot("pin")
    assert all(abs(abs(curve().evaluate(frame)) - 0.6) < 1e-3 for frame in (400, 409))
    again = setup().active_take.source_frames()
    assert (again[:300], again[510:]) == (played[:300], played[510:])


def thin():
    yield from show_panels("Motion")
    yield from click("thin", 0.45)
    yield from show_panels("Takes", "This Take")
    count = len(setup().takes)
    yield from click("mamm.bake_again")
    yield from until(lambda: len(setup().takes) > count)
    assert len(curve().keyframe_points) < len(setup().active_take.frames) / 3
    assert abs(abs(curve().evaluate(405)) - 0.6) < 1e-3


def hand_it_on():
    _, y = yield from find("mamm.polish", 0.25)
    at = region("UI").x + 130, y + 48  # The last take's row.
    yield from press("LEFTMOUSE", at, ctrl=True)
    yield from write("Shot 12", at)
    yield from shot("named")
    assert setup().active_take.action.name == "Shot 12"
    yield from click("mamm.export_take", 0.25)
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) == 2)
    yield 1
    browser = windows[1].screen.areas[0]
    chosen = browser.spaces.active.params
    chosen.directory = bytes(FOLDER)
    assert chosen.filename == "Shot_12.fbx"
    yield from shot("export")
    with bpy.context.temp_override(window=windows[1], area=browser):
        bpy.ops.file.execute()
    yield from until((FOLDER / "Shot_12.fbx").exists)
    assert b"Shot 12" in (FOLDER / "Shot_12.fbx").read_bytes()
    yield from click("mamm.take_to_strips")
    assert len(bpy.data.objects["Dancer"].animation_data.nla_tracks) == 3
    area().type = "NLA_EDITOR"
    yield 0.5
    with inside(kind="NLA_EDITOR"):
        bpy.ops.nla.view_all()
    yield from shot("strips")


def everything():
    try:
        for part in (keep_what_is_right, hit_a_pose, thin, hand_it_on):
            yield from part()
    except Exception:
        yield from shot("failure")
        raise


perform(everything())
