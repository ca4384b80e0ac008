"""The steps of docs/characters.md, by real clicks. tools/window.py starts it."""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
from hands import (
    area,
    click,
    export,
    fill_in,
    find,
    perform,
    press,
    region,
    screenshot,
    show_panels,
    until,
    window,
)

import characters

SHOTS, FOLDER = map(Path, sys.argv[-2:])
CLIPS = FOLDER / "clips"
view = bpy.context.preferences.view
view.show_splash = view.show_tooltips = bpy.context.preferences.use_preferences_save = False
view.filebrowser_display_type = "SCREEN"
bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.


def setup():
    return bpy.data.objects["Figure"].mamm


def lay_out():
    """A folder of the example's dance, with a broken file in it, and a stranger with no action."""
    CLIPS.mkdir()
    with bpy.context.temp_override(window=window(), area=area(), region=region()):
        bpy.ops.mamm.load_example()
        dancer = bpy.data.objects["Dancer"]
        for number in range(12):
            frames = range(1 + 40 * number, 200 + 40 * number)
            export(CLIPS / f"dance_{number:02}.bvh", dancer, frames)
        (CLIPS / "broken.fbx").write_text("no")
        bpy.data.batch_remove([o for o in bpy.data.objects if o.type not in {"CAMERA", "LIGHT"}])
        rig, names = characters.build(characters.person(2, fingers=2), 2)
    for true, name in names.items():
        rig.data.bones[name].name = true.title().replace(".", "_")


def add_files():
    yield from click("mamm.import_clips")
    yield from until(lambda: any(a.type == "FILE_BROWSER" for a in window().screen.areas))
    yield 0.5
    area("FILE_BROWSER").spaces.active.params.directory = bytes(CLIPS)
    yield 0.5
    with bpy.context.temp_override(window=window(), area=area("FILE_BROWSER")):
        bpy.ops.file.execute()
    yield from until(lambda: session.importing and session.importing.done > 1)


def everything():
    yield from press("ESC", (800, 500))
    lay_out()
    area().spaces.active.show_region_ui = True
    yield 0.5
    region("UI").active_panel_category = "MAMM"
    yield from show_panels("Source", "Bone Pairs")
    yield from add_files()
    yield from press("ESC", (800, 500))
    yield from until(lambda: not session.importing)
    assert not setup().clips
    yield 1.0
    yield from add_files()
    yield from until(lambda: not session.importing)
    assert (len(setup().clips), len(session.skipped)) == (12, 1)
    skeleton = setup().skeletons[0]
    skeleton.pair_index = skeleton.pairs.find("Head")
    yield from screenshot(SHOTS / "character_pairs.png")
    at = yield from find("mamm.correct_pair", 0.7)
    yield from press("LEFTMOUSE", at)
    yield 0.5
    yield from screenshot(SHOTS / "character_correct.png", stay=True)
    yield from fill_in((at[0] - 60, at[1] - 34), "chest")  # The dialog opens about the pointer.
    yield from press("RET", at)
    yield from until(lambda: setup().skeletons[0].pairs["Head"].is_corrected)
    assert setup().skeletons[0].pairs["Head"].source == "chest"
    yield from click("mamm.align")
    yield from until(lambda: setup().takes and not session.job, 300)
    yield from screenshot(SHOTS / "character_aligned.png")


perform(everything())
