"""The panel of layers."""

import bpy
from bpy.types import Object, UILayout

from ..blender import Context, setup_of
from ..blender.properties import Layer
from ..blender.properties.layers import KINDS
from ..blender.widgets import Rows
from ..job.tools.layering import is_applied
from .base import Sidebar, bone_choice, listing, stacked


class MAMM_UL_layers(Rows, bpy.types.UIList):
    """A row for each layer."""

    def paint(self, row: UILayout, item: Layer) -> None:
        row.label(text=item.title, icon_value=row.enum_item_icon(item, "kind", item.kind))
        row.prop(item, "mute", text="", icon="HIDE_ON" if item.mute else "HIDE_OFF", emboss=False)


class MAMM_PT_layers(Sidebar, bpy.types.Panel):
    """Clips, looks and reaches over the take."""

    bl_label, bl_options = "Layers", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup, row = setup_of(rig), layout.row(align=True)
        for kind, title, *_ in KINDS:
            row.operator("mamm.add_layer", text=title, icon="ADD").kind = kind
        if not is_applied(setup) or any(each.target for each in setup.layers):  # It may have moved.
            layout.operator("mamm.apply_layers", icon="FILE_REFRESH")
        if not (layer := setup.active_layer):
            return
        buttons = listing(layout, "MAMM_UL_layers", setup, "layers", "layer_index")
        buttons.operator("mamm.remove_layer", text="", icon="REMOVE")
        layout.prop(layer, "action" if layer.kind == "CLIP" else "target")
        if layer.kind == "CLIP":
            layout.prop(layer, "speech")
            bone_choice(layout, layer.bones, "layer", "Bones")
        elif layer.kind == "REACH":
            layout.prop(layer, "hand")
        stacked(layout, layer, "frame_start", "frame_end")
        stacked(layout, layer, "fade_in", "fade_out")
        layout.prop(layer, "weight")
