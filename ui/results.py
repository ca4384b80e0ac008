"""The list of takes."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of, state_of
from ..blender.properties import Take
from ..blender.stubs import Context, Icon, object_of
from ..blender.widgets import Rows
from .base import Sidebar, listing


class MAMM_UL_takes(Rows, bpy.types.UIList):
    """A row for each take. Its name is its action's."""

    def paint(self, row: UILayout, item: Take) -> None:
        # Long names are cut at the end, which is where they differ.
        number = row.row()
        number.ui_units_x = 1.1
        number.label(text=str(list(setup_of(object_of(item)).takes).index(item) + 1))
        if item.action:
            mark: Icon = "REC" if item.is_preview else "NONE"
            row.prop(item.action, "name", text="", emboss=False, icon=mark)
        else:
            row.label(text="Its action was deleted", icon="ERROR")


class MAMM_PT_takes(Sidebar, bpy.types.Panel):
    """Takes, and what plays under the playhead."""

    bl_label = "Takes"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup, state = setup_of(rig), state_of(context.scene)
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(setup, "seed")
        row.prop(setup, "take_count")
        if not setup.takes:
            return
        buttons = listing(layout, "MAMM_UL_takes", setup, "takes", "take_index")
        buttons.operator("mamm.delete_take", text="", icon="TRASH")
        buttons.operator("mamm.push_take", text="", icon="NLA_PUSHDOWN")
        buttons.operator("mamm.bake_again", text="", icon="KEY_HLT")
        buttons.operator("mamm.recall_settings", text="", icon="PRESET")
        buttons.operator("mamm.show_source", text="", icon="ARMATURE_DATA")
        if take := setup.active_take:
            name, frame = take.source_at(context.scene.frame_current)
            row = layout.row()
            side = "Mirrored" if take.moment_at(context.scene.frame_current).mirrored else "Source"
            row.label(text=f"{side} frame {frame} of {name}", translate=False)
            row.prop(state, "show_overlays", text="", icon="OVERLAY")
            column = layout.column(align=True)
            row = column.row(align=True)
            row.use_property_split = False
            row.prop(state, "redo_start", text="Redo From")
            row.prop(state, "redo_end", text="To")
            button = column.operator("mamm.redo_range", icon="FILE_REFRESH")
            button.start, button.end = state.redo_start, state.redo_end
            row = layout.row(align=True)
            row.operator("mamm.export_take", text="Export\u2026", icon="EXPORT")
            row.operator("mamm.take_to_strips", text="To NLA", icon="NLA")
