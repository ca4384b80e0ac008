"""Every gesture on the timeline, by real clicks and drags. tools/window.py starts it."""

import sys
from pathlib import Path

import bpy
from bl_ext.user_default.mamm.job.session import session

sys.path.insert(0, str(Path(__file__).parent))
from hands import (
    area,
    click,
    drag,
    inside,
    move,
    on_timeline,
    perform,
    press,
    region,
    screenshot,
    send,
    show_panels,
    tile,
    until,
    window,
    write,
)

SHOTS, TIMELINE = Path(sys.argv[-2]), "DOPESHEET_EDITOR"
view = bpy.context.preferences.view
view.show_splash = view.show_tooltips = bpy.context.preferences.use_preferences_save = False
bpy.context.preferences.inputs.use_mouse_continuous = False
bpy.context.preferences.system.viewport_aa = "OFF"  # A virtual screen draws slowly.


def setup():
    return bpy.data.objects["Dancer"].mamm


def moves():
    return setup().active_take.moves


def edit():
    return [(m.frame_start, m.source_start, m.fade_after, m.mirrored, m.locked) for m in moves()]


def labels():
    return [(label.start, label.end) for label in setup().labels.ranges]


def pose(frame):
    action = bpy.data.objects["Dancer"].animation_data.action
    return tuple(c.evaluate(frame) for c in action.layers[0].strips[0].channelbags[0].fcurves)


def shot(name):
    print("Seen:", name, flush=True)
    yield from screenshot(SHOTS / f"{name}_{view.ui_scale:g}.png")


def dragged(frame, by, band="of_take", **modifiers):
    yield from drag([on_timeline(frame + by * step / 3, band) for step in range(4)], **modifiers)
    yield 0.2


def undone(state, before):
    """One Ctrl+Z takes a whole gesture back."""
    assert state() != before
    yield from press("Z", (600, 600), ctrl=True)
    yield from until(lambda: state() == before, 5)


def align():
    yield from press("ESC", (800, 500))
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    with inside():
        bpy.ops.mamm.load_example()
        bpy.ops.mamm.align()
    area().spaces.active.show_region_ui = True
    area().spaces.active.overlay.show_overlays = False
    bpy.context.scene.frame_end = 600
    with inside(kind=TIMELINE):
        bpy.ops.anim.scene_range_frame()
    yield from until(lambda: session.listening.song)
    yield 0.5
    region("UI").active_panel_category = "MAMM"
    yield from show_panels("Move")
    with inside():
        bpy.ops.ed.undo_push()


def strips():
    before, scene = edit(), bpy.context.scene
    cut, end = moves()[2].frame_start, moves()[2].frame_end
    middle = (cut + end) // 2
    yield from press("LEFTMOUSE", on_timeline(middle))
    assert (bpy.context.window_manager.mamm.move_frame, edit()) == (cut, before)
    assert (scene.mamm.redo_start, scene.mamm.redo_end) == (cut, end)
    assert abs((playhead := scene.frame_current) - middle) <= 1
    yield from shot("strips")
    yield from dragged(cut - 0.5, 20)
    assert abs(session.listening.song.beat_frames - moves()[2].frame_start).min() <= 0.5
    yield from undone(edit, before)
    yield from dragged(cut - 0.5, 8, ctrl=True)
    assert abs(moves()[2].frame_start - cut - 8) <= 1
    yield from undone(edit, before)
    yield from dragged(cut - 0.5, 8, shift=True)
    assert (moves()[2].frame_start, moves()[2].fade_after > before[2][2] + 4) == (cut, True)
    yield from undone(edit, before)
    last = moves()[-1].frame_end
    yield from dragged(last + 0.5, -40, ctrl=True)
    yield from until(lambda: abs(moves()[-1].frame_end - last + 40) <= 1, 5)
    yield from dragged(moves()[-1].frame_end + 0.5, 30, ctrl=True)
    yield from until(lambda: abs(moves()[-1].frame_end - last + 10) <= 2 and not session.job, 30)
    yield from press("Z", (600, 600), ctrl=True)
    yield from undone(lambda: (edit(), moves()[-1].frame_end), (before, last))
    by = 30 if moves()[2].source_start > 60 else -30
    yield from dragged(middle, by, ctrl=True, shift=True)
    assert abs(moves()[2].source_start - before[2][1] + by) <= 1
    yield from undone(edit, before)
    past = moves()[3].frame_end - end
    yield from dragged(middle, past, ctrl=True)
    assert [m.source_start for m in moves()[2:4]] == [before[3][1], before[2][1]]
    yield from undone(edit, before)
    yield from press("C", on_timeline(middle), ctrl=True)
    yield from press("V", on_timeline(moves()[0].frame_end - 9), ctrl=True)
    yield from undone(edit, before)
    still = pose(middle)
    yield from move(on_timeline(middle))
    yield from send("LEFTMOUSE", "PRESS", on_timeline(middle))
    yield from move(on_timeline(middle + 20))
    assert (session.ghost is not None, pose(middle) != still) == (True, True)
    yield from press("ESC", on_timeline(middle + 20))
    yield from send("LEFTMOUSE", "RELEASE", on_timeline(middle + 20))
    assert (session.ghost, edit()) == (None, before)
    assert pose(middle) == still
    yield from press("RIGHTMOUSE", on_timeline(middle))
    yield 0.3
    yield from screenshot(SHOTS / f"menu_{view.ui_scale:g}.png", stay=True)
    yield from press("F", on_timeline(middle))
    yield from until(lambda: moves()[2].mirrored, 5)
    yield from undone(edit, before)
    assert bpy.context.scene.frame_current == playhead
    editor = region(kind=TIMELINE)
    yield from press("LEFTMOUSE", (on_timeline(middle + 9)[0], editor.y + editor.height - 8))
    assert abs(bpy.context.scene.frame_current - middle - 9) <= 1


def buttons():
    before = edit()
    for name, across in (("split", 0.65), ("repeat", 0.25), ("delete", 0.25), ("lock", 0.65)):
        yield from click(f"mamm.{name}_move", across)
        yield from undone(edit, before)
    at = yield from click("mamm.slip_move", 0.25)
    for _ in range(2):  # Out of its field, and out of the dialog.
        yield from press("ESC", at)
    assert edit() == before


def dialogs():
    """Each opens with the move's own value, ready to be typed over."""
    before, move = edit(), moves()[2]
    for name, across, value, changed in (
        ("move_cut", 0.25, move.frame_start + 7, lambda: moves()[2].frame_start),
        ("set_transition", 0.65, 22, lambda: moves()[2].fade_before + moves()[2].fade_after),
    ):
        at = yield from click(f"mamm.{name}", across)
        yield from screenshot(SHOTS / f"{name}_{view.ui_scale:g}.png", stay=True)
        yield from write(str(value), at)
        yield from press("RET", at)
        yield from until(lambda: changed() == value, 5)  # noqa: B023
        yield from undone(edit, before)


def swaps():
    before, scene, own = edit(), bpy.context.scene, setup().active_take.action.name
    playhead, (start, end) = scene.frame_current, (moves()[2].frame_start, moves()[2].frame_end)
    seen = [pose(start + 20)]
    yield from click("browse_moves(swap=True)", 0.25)
    yield 1
    for number in (0, 1):
        at = yield from tile(number)
        yield from until(lambda: session.audition and pose(start + 20) != seen[-1], 5)
        assert window().screen.is_animation_playing
        assert start - 31 <= scene.frame_current <= end + 31
        seen.append(pose(start + 20))
    assert (len(set(seen)), edit()) == (3, before)
    yield from screenshot(SHOTS / f"preview_{view.ui_scale:g}.png", stay=True)
    offered = session.browser.page[1].first
    yield from press("LEFTMOUSE", at)
    yield from press("ESC", at)
    yield from until(lambda: moves()[2].source_start == offered and not session.browser, 5)
    assert (setup().active_take.action.name, pose(start + 20)) == (own, seen[2])
    assert (scene.frame_current, scene.use_preview_range) == (playhead, False)
    assert not (window().screen.is_animation_playing or "Preview" in bpy.data.actions)
    yield from undone(edit, before)
    assert (setup().active_take.action.name, pose(start + 20)) == (own, seen[0])


def key_by_hand(frame):
    head = bpy.data.objects["Dancer"].pose.bones["head"]
    head.rotation_quaternion = 0.8, 0.6, 0, 0
    head.keyframe_insert("rotation_quaternion", frame=frame)


def hand_keys():
    before, cut = edit(), moves()[2].frame_start
    key_by_hand(cut)
    yield from dragged(cut - 0.5, 20)
    assert edit() == before
    yield from screenshot(SHOTS / "hand_keys.png", stay=True)
    yield from press("RET", on_timeline(cut + 20))
    yield from until(lambda: edit() != before, 5)
    yield 0.5
    before, cut = edit(), moves()[2].frame_start
    key_by_hand(cut)
    yield from press("LEFTMOUSE", on_timeline((cut + moves()[2].frame_end) / 2))
    at = yield from click("mamm.move_cut", 0.25)
    yield from write(str(cut - 5), at)
    yield from press("RET", at)
    yield from screenshot(SHOTS / "hand_keys_after_a_dialog.png", stay=True)
    assert edit() == before
    yield from press("RET", at)
    yield from until(lambda: moves()[2].frame_start == cut - 5, 5)


def drag_labels():
    scene = bpy.context.scene
    setup().sound.use_labels, scene.frame_end = True, 400
    setup().labels.ranges.clear()
    for name, start in (("Verse", 1), ("Chorus", 201)):
        setup().labels.add(name, start, 200)
    with inside():
        bpy.ops.ed.undo_push()
    before = labels()
    yield from dragged(199.8, 50, "of_labels", ctrl=True)
    assert 248 <= labels()[0][1] == labels()[1][0] - 1 <= 252
    assert labels()[1][1] == 400
    yield from undone(labels, before)
    yield from dragged(199.8, 50, "of_labels", shift=True)
    assert labels()[1][1] == bpy.context.scene.frame_end == labels()[0][1] + 200 > 430
    yield from dragged(350, 60, "of_labels")
    assert labels()[1][0] > labels()[0][1] + 40
    assert abs(session.listening.song.beat_frames - labels()[1][0]).min() <= 0.5
    yield from shot("labels_dragged")
    setup().sound.use_labels = False
    with inside():
        bpy.ops.ed.undo_push()


def blenders_own():
    """Beside the strips, a click and a drag still select keys."""
    edge = area().y - 2
    yield from drag([(400, edge + lift) for lift in (0, 10, 80, 120)])
    yield 0.5
    yield from shot("moves")
    area(TIMELINE).spaces.active.dopesheet.show_only_selected = False
    bpy.context.scene.show_keys_from_selected_only = False
    with inside(kind=TIMELINE):
        bpy.ops.action.select_all(action="DESELECT")
    yield 0.5
    editor = region(kind=TIMELINE)
    top = editor.y + editor.height
    yield from press("LEFTMOUSE", (on_timeline(300)[0], top - 33))
    yield from until(lambda: selected_keys() and abs(min(selected_keys()) - 300) < 4, 5)
    yield 0.6  # Or the next press would make a double click of it.
    yield from drag([(on_timeline(10 * step)[0], top - 80 + 8 * step) for step in range(1, 8)])
    yield from until(lambda: 50 in selected_keys(), 5)


def selected_keys():
    bag = setup().active_take.action.layers[0].strips[0].channelbags[0]
    keys = max((curve.keyframe_points for curve in bag.fcurves), key=len)
    return [key.co.x for key in keys if key.select_control_point]


def everything():
    try:
        yield from align()
        for part in (strips, buttons, dialogs, swaps, drag_labels):
            yield from part()
        yield from blenders_own()
        view.ui_scale = 1.5
        yield 1
        with inside(kind=TIMELINE):
            bpy.context.scene.frame_end = 600
            bpy.ops.anim.scene_range_frame()
        yield 1
        for part in (strips, swaps, drag_labels, hand_keys):
            yield from part()
    except Exception:
        yield from shot("failure")
        raise


perform(everything())
