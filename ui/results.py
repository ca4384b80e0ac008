"""The list of takes."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of, state_of
from ..blender.properties import Take, rig_of
from ..blender.stubs import Context, Icon, object_of
from ..blender.widgets import Rows
from .base import Sidebar

BUTTONS: tuple[tuple[str, Icon], ...] = (
    ("bake_again", "KEY_HLT"),
    ("recall_settings", "PRESET"),
    ("show_source", "ARMATURE_DATA"),
    ("push_take", "NLA_PUSHDOWN"),
    ("take_to_strips", "NLA"),
    ("delete_take", "TRASH"),
)


class MAMM_UL_takes(Rows, bpy.types.UIList):
    """A row for each take. Its name is its action's."""

    def paint(self, row: UILayout, item: Take) -> None:
        number = row.row()
        number.ui_units_x = 1.1
        number.label(text=str(list(setup_of(object_of(item)).takes).index(item) + 1))
        if item.action:
            mark: Icon = "REC" if item.is_preview else "NONE"
            row.prop(item.action, "name", text="", emboss=False, icon=mark)
        else:
            row.label(text="Its action was deleted", icon="ERROR")


class MAMM_PT_takes(Sidebar, bpy.types.Panel):
    """The takes, and the way out."""

    bl_label = "Takes"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(setup, "seed")
        row.prop(setup, "take_count")
        if not setup.takes:
            return
        layout.template_list("MAMM_UL_takes", "", setup, "takes", setup, "take_index", rows=3)
        row = layout.row(align=True)
        row.use_property_split = False
        if setup.polish:
            row.prop(setup, "use_polish", toggle=True, icon="GREASEPENCIL")
        else:
            row.operator("mamm.polish", icon="GREASEPENCIL")
        row.operator("mamm.compare_takes", icon="ARROW_LEFTRIGHT")
        layout.operator("mamm.export_take", text="Export\u2026", icon="EXPORT")


class MAMM_PT_take(Sidebar, bpy.types.Panel):
    """What else can be done with the take that plays."""

    bl_label, bl_options = "This Take", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool((rig := rig_of(context)) and setup_of(rig).takes)

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        state, layout.use_property_split = state_of(context.scene), False
        if take := setup_of(rig).active_take:
            name, frame = take.source_at(context.scene.frame_current)
            flipped = ", flipped" * take.moment_at(context.scene.frame_current).mirrored
            layout.label(text=f"Frame {frame} of {name}{flipped}", translate=False)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.prop(state, "redo_start", text="From")
        row.prop(state, "redo_end", text="To")
        button = column.operator("mamm.redo_range", icon="FILE_REFRESH")
        button.start, button.end = state.redo_start, state.redo_end
        column = layout.column(align=True)
        for name, icon in BUTTONS:
            column.operator(f"mamm.{name}", icon=icon)
        layout.prop(state, "show_overlays")
