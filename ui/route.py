"""The panel that says where the body goes."""

import bpy
from bpy.types import Object, UILayout

from ..blender.controls.sketch import is_drawing
from ..blender.properties.access import pin_of, setup_of
from ..blender.properties.constraints import places_of
from ..blender.stubs import Context
from .base import Sidebar


class MAMM_PT_route(Sidebar, bpy.types.Panel):
    """A route, places, a target and the ground."""

    bl_label, bl_options = "Route", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup, row = setup_of(rig), layout.row(align=True)
        if is_drawing(setup.route):
            row.operator("mamm.finish_drawing", icon="CHECKMARK")
            row.operator("mamm.draw_route", text="Clear", icon="GREASEPENCIL")
        else:
            row.operator("mamm.draw_route", icon="GREASEPENCIL")
        for name in ("route", "target", "ground", "from_feet"):
            layout.prop(setup, name)
        row = layout.row(align=True)
        row.operator("mamm.add_place", icon="MARKER_HLT")
        row.operator("mamm.start_here", icon="OUTLINER_OB_ARMATURE")
        column = layout.column(align=True)
        column.use_property_split = False
        for index, marker in enumerate(places_of(context.scene, rig)):
            split = column.split(factor=0.24, align=True)
            split.prop(marker, "frame", text="")
            row = split.row(align=True)
            row.prop(pin_of(marker), "handle", text="")
            row.prop(pin_of(marker), "use_facing", text="", icon="FORWARD")
            row.operator("mamm.remove_place", text="", icon="X").index = index


CLASSES = (MAMM_PT_route,)
