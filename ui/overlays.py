"""Starts the overlays, and shows on a sketch where each moment came from."""

from contextlib import ExitStack

import bpy
import gpu
import numpy as np
from bpy.types import SpaceDopeSheetEditor, SpaceView3D

from ..blender import Context, current_context, setup_of, state_of
from ..blender.properties import rig_of
from ..blender.redraw import redraw_panels
from ..blender.registering import add_handler
from ..core.maths import Array, rotations
from .cast import draw_marks
from .drawing import dots, lines, on_screen, polyline, tints
from .timeline import draw_timeline
from .trail import draw_trail

DOT_RADIUS = 7
HANDLE, AVOIDED = (1, 0.85, 0.5, 1), (1, 0.3, 0.3, 1)


def stroke_on_show(context: Context) -> tuple[Array, Array, int] | None:
    """The playing take's stroke in the world, its tints, and the point under the playhead."""
    rig = rig_of(context)
    take = setup_of(rig).active_take if rig and state_of(context.scene).show_overlays else None
    drawing = take.settings.sketch.object if take else None
    if not (take and drawing and drawing.visible_get() and len(take.arrays()["stroke"])):
        return None
    points = rotations.apply(np.array(drawing.matrix_world), take.arrays()["stroke"])
    return points, tints(take.arrays()["along"]), take.row_at(context.scene.frame_current)


def _draw_viewport() -> None:
    context = current_context()
    rig = rig_of(context)
    if not (rig and context.space_data.overlay.show_overlays):
        return
    gpu.state.blend_set("ALPHA")
    draw_marks(context, rig)
    draw_trail(context, rig)
    if shown := stroke_on_show(context):
        _draw_stroke(context, *shown)
    for key in setup_of(rig).keyframes if setup_of(rig).control == "SKETCH" else ():
        # Blender draws a wire black until it is selected.
        if key.has_figure and key.handle.visible_get() and not key.handle.select_get():
            ends = [key.handle.matrix_world @ vertex.co for vertex in key.handle.data.vertices]
            pixels, in_front = on_screen(context, np.array(ends).reshape(-1, 3))
            if in_front.all():
                lines(context, "LINES", pixels, AVOIDED if key.avoid else HANDLE, 2)
    gpu.state.blend_set("NONE")


def _draw_stroke(context: Context, points: Array, colors: Array, row: int) -> None:
    pixels, in_front = on_screen(context, points)
    polyline(context, points, colors, 4)
    if in_front[row]:
        dots(context, pixels[[row]], (1, 1, 1, 1), 1.4 * DOT_RADIUS)
        dots(context, pixels[[row]], colors[row], DOT_RADIUS)


def register(undo: ExitStack) -> None:
    """Start drawing, where there is a window to draw in."""
    if bpy.app.background:
        return
    for space, draw in ((SpaceView3D, _draw_viewport), (SpaceDopeSheetEditor, draw_timeline)):
        handler = space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")
        undo.callback(space.draw_handler_remove, handler, "WINDOW")
    # Playback redraws only the viewport, and the panel shows the source frame.
    add_handler(undo, redraw_panels, "frame_change_post")
