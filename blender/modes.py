"""Selects objects and sets their mode in the context's scene, which the window may not show.

Under a script's `temp_override`, the context's active and selected objects are still the window's.
"""

from typing import Literal

import bpy
from bpy.types import Object

from .stubs import Context

Mode = Literal["OBJECT", "EDIT", "POSE", "PAINT_GREASE_PENCIL"]


def set_mode(context: Context, mode: Mode) -> None:
    """Set the mode of the view layer's active object, if it has one."""
    active = context.view_layer.objects.active
    if active and active.mode != mode:
        with context.temp_override(active_object=active, object=active):
            bpy.ops.object.mode_set(mode=mode)


def activate(context: Context, target: Object) -> None:
    """Leave an object active and alone selected, in Object Mode."""
    layer = context.view_layer
    set_mode(context, "OBJECT")
    layer.update()
    for selected in list(layer.objects.selected):
        selected.select_set(False, view_layer=layer)
    target.select_set(True, view_layer=layer)
    layer.objects.active = target
