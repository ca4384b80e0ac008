"""Works a Blender window with simulated events. Each step is a generator that yields to wait."""

import os
import shutil
import subprocess
import sys
import time
import traceback

import bpy
from bl_ext.user_default.mamm import ui
from bl_ext.user_default.mamm.blender.files import writing
from bl_ext.user_default.mamm.ui import bands, browser
from bpy_extras.view3d_utils import location_3d_to_region_2d

TIMELINE = "DOPESHEET_EDITOR"


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(area for area in window().screen.areas if area.type == kind)


def region(part="WINDOW", kind="VIEW_3D"):
    return next(region for region in area(kind).regions if region.type == part)


def inside(part="WINDOW", kind="VIEW_3D"):
    return bpy.context.temp_override(window=window(), area=area(kind), region=region(part, kind))


def on_screen(point):
    """The pixel of a point in the world."""
    x, y = location_3d_to_region_2d(region(), area().spaces.active.region_3d, point)
    return region().x + x, region().y + y


def on_timeline(frame, band="of_take", number=None):
    """The pixel of a frame in one of the add-on's rows."""
    with inside(kind=TIMELINE):
        laid = bands.bands_of(bpy.context)
    row, editor = getattr(laid, band), region(kind=TIMELINE)
    row = row if number is None else row[number]
    return editor.x + float(laid.view.x_of(frame)), editor.y + row.bottom + row.height / 2


def send(kind, value, at, **modifiers):
    window().event_simulate(kind, value, x=round(at[0]), y=round(at[1]), **modifiers)
    yield


def move(at, **modifiers):
    yield from send("MOUSEMOVE", "NOTHING", at, **modifiers)


def press(kind, at, unicode="", **modifiers):
    yield from move(at)
    yield from send(kind, "PRESS", at, **modifiers, **({"unicode": unicode} if unicode else {}))
    yield from send(kind, "RELEASE", at, **modifiers)
    for held in modifiers:  # Or Blender takes it to be down still, when a later drag begins.
        yield from send(f"LEFT_{held.upper()}", "RELEASE", at)
    yield


def drag(points, **modifiers):
    yield from move(points[0])
    yield from send("LEFTMOUSE", "PRESS", points[0], **modifiers)
    for point in points[1:]:
        yield from move(point, **modifiers)
    yield from send("LEFTMOUSE", "RELEASE", points[-1], **modifiers)
    yield


def write(text, at):
    """Type over the text of the field that is open, and confirm it."""
    yield from press("A", at, ctrl=True)
    for letter in text:
        yield from send("X", "PRESS", at, unicode=letter)
        yield from send("X", "RELEASE", at)
    yield from press("RET", at)


def fill_in(at, text):
    """Type into the field under a pixel."""
    yield from move((at[0] + 1, at[1]))
    yield from press("LEFTMOUSE", at)
    yield from write(text, at)


def find(name, across=0.4):
    """Hover down the sidebar to the button for an operator or a property, and give its pixel."""
    bar, copy = region("UI"), bpy.ops.ui
    bpy.context.window_manager.clipboard = "nothing yet"
    for y in range(bar.y + bar.height - 30, bar.y, -17):
        at = bar.x + across * bar.width, y
        yield from move(at)
        yield
        with inside("UI"):
            for copier in (copy.copy_python_command_button, copy.copy_data_path_button):
                if copier.poll() and copier() and name in bpy.context.window_manager.clipboard:
                    return at
    raise AssertionError(f"The sidebar has no {name}.")


def hovered():
    """The path of the browser's property that is under the pointer."""
    with bpy.context.temp_override(window=window(), region=browser._Open.region):
        return (bpy.context.property or (None, ""))[1]


def tile(number, part="picture"):
    """Hover over the open browser to a part of a tile, and give its pixel."""
    popup = browser._Open.region
    across = (number % 4 + {"favoured": 0.74, "banned": 0.88}.get(part, 0.4)) / 4
    x = popup.x + 18 + (popup.width - 36) * across
    for y in range(popup.y + popup.height - 50, popup.y + 30, -12):
        yield from move((x, y))
        yield
        if hovered() == f"mamm.tiles[{number}].{part}":
            return x, y
    raise AssertionError(f"The browser has no {part} {number}.")


def click(name, across=0.4):
    at = yield from find(name, across)
    yield from press("LEFTMOUSE", at)
    yield 0.4
    return at


def show_panels(*titles):
    """Leave only these panels below the top one, opened. Blender has no call that opens one."""
    panels = [p for p in ui.CLASSES if issubclass(p, bpy.types.Panel) and p.bl_label != "MAMM"]
    for panel in (panel for panel in reversed(panels) if panel.is_registered):
        bpy.utils.unregister_class(panel)
    for panel in (panel for panel in panels if panel.bl_label in titles):
        panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
        bpy.utils.register_class(panel)
    region("UI").tag_redraw()
    yield 0.3


def export(path, rig, frames=None):
    scene = bpy.context.scene
    frames = frames or range(scene.frame_start, scene.frame_end + 1)
    writing.write(path, scene, [rig], frames, path.stem)


def until(holds, seconds=40):
    began = time.monotonic()
    while not holds():
        assert time.monotonic() < began + seconds, "It never came about."
        yield


def screenshot(path, stay=False):
    for editor in window().screen.areas:
        editor.tag_redraw()
    if not stay:
        yield from move((3, window().height - 3))
    yield 0.6
    if shutil.which("import"):  # On a virtual screen, Blender's own comes out black.
        subprocess.run(["import", "-window", "root", "-depth", "8", path], check=True)
    else:
        with inside():
            bpy.ops.screen.screenshot(filepath=str(path))


class Complaints:
    """Stands in for standard error, where Blender reports a panel that fails to draw."""

    text = ""

    def write(self, text):
        self.text += text
        return sys.__stderr__.write(text)

    def flush(self):
        sys.__stderr__.flush()


def perform(steps):
    """Run a generator from a timer, and end Blender with its outcome."""
    sys.stderr = complaints = Complaints()

    def advance():
        try:
            assert "Traceback" not in complaints.text
            return next(steps) or 0.02
        except StopIteration:
            code = 0
        except Exception:
            traceback.print_exc()
            code = 1
        sys.stdout.flush()
        os._exit(code)

    bpy.app.timers.register(advance, first_interval=1, persistent=True)
