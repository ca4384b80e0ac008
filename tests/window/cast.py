"""The steps of docs/cast.md, by real clicks. tools/window.py starts it."""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
from hands import area, click, inside, perform, press, region, screenshot, show_panels, until

SHOTS = Path(sys.argv[-2])
bpy.context.preferences.view.show_splash = bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.use_preferences_save = False
bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.


def takes():
    return [len(rig.mamm.takes) for rig in bpy.data.objects if rig.type == "ARMATURE"]


def everything():
    yield from press("ESC", (800, 500))
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    area().spaces.active.show_region_ui = True
    with inside():
        bpy.ops.mamm.load_example("EXEC_DEFAULT", True, group=True)
    yield 0.5
    region("UI").active_panel_category = "MAMM"
    yield from show_panels("Cast")
    yield from click("mamm.align")
    yield from until(lambda: all(takes()) and not session.job, 300)
    yield from screenshot(SHOTS / "cast_aligned.png")
    yield from press("Z", (600, 500), ctrl=True)
    yield from until(lambda: takes() == [0] * 5)
    yield from press("Z", (600, 500), ctrl=True, shift=True)
    yield from until(lambda: takes() == [1] * 5)
    bpy.context.scene.frame_set(bpy.context.scene.frame_end)
    yield from click("mamm.add_formation")
    assert bpy.context.view_layer.objects.active.type == "MESH"
    yield from screenshot(SHOTS / "cast_formation.png")
    yield from click("mamm.align")
    yield from until(lambda: takes() == [2] * 5 and not session.job, 300)
    yield from screenshot(SHOTS / "cast_again.png")


perform(everything())
