"""Puts the user in Draw Mode on an empty drawing, for a sketch or a route, and takes them out."""

import json

from bpy.types import Object, Scene
from mathutils import Vector

from ..blender import Context, modes, state_of, untyped
from ..blender.controls.sketch import is_drawing, new_drawing


def take_up(context: Context, rig: Object, old: Object | None, name: str, at: Vector) -> Object:
    """Draw in a new object, whose origin is `at`. If the pen is on the `old` one, clear that."""
    scene = context.scene
    state_of(scene).rig = rig
    restore_settings(scene)
    if old and is_drawing(old):
        for frame in (frame for layer in old.data.layers for frame in layer.frames):
            if len(frame.drawing.strokes):
                frame.drawing.remove_strokes()
        old.data.update_tag()
        return old
    if old and old.type == "GREASEPENCIL" and old.name in context.view_layer.objects:
        old.hide_set(True)  # Its takes still refer to it.
    drawing = new_drawing(scene, name)
    drawing.location = at
    context.view_layer.update()
    modes.activate(context, drawing)
    modes.set_mode(context, "PAINT_GREASE_PENCIL")
    return drawing


def keep_to_floor(scene: Scene, on_surface: bool) -> None:
    """Have strokes lie level with their object's origin, or on what is under the pen."""
    state_of(scene).pen = json.dumps(_settings(scene))
    _set(scene, "SURFACE" if on_surface else "ORIGIN", "AXIS_Z", 0.0)


def restore_settings(scene: Scene) -> None:
    """Give the user back the settings that `keep_to_floor` changed."""
    if state_of(scene).pen:
        _set(scene, *json.loads(state_of(scene).pen))
        state_of(scene).pen = ""


def _settings(scene: Scene) -> tuple[str, str, float]:
    tools = scene.tool_settings
    return (
        tools.gpencil_stroke_placement_view3d,
        tools.gpencil_sculpt.lock_axis,
        tools.gpencil_surface_offset,
    )


def _set(scene: Scene, placement: str, plane: str, offset: float) -> None:
    tools = untyped(scene.tool_settings)
    tools.gpencil_stroke_placement_view3d, tools.gpencil_surface_offset = placement, offset
    tools.gpencil_sculpt.lock_axis = plane
