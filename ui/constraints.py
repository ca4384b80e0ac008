"""The panels for the route and places, pins, soft keyframes and suggested poses."""

import bpy
from bpy.types import Object, UILayout

from ..blender import pin_of, setup_of, window_state
from ..blender.controls.sketch import is_drawing
from ..blender.properties.constraints import SoftKeyframe, hits_of, pins_of, places_of
from ..blender.properties.scene import Suggestion
from ..blender.stubs import Context, Icon, object_of
from ..blender.widgets import Rows, folded
from ..job.inputs.pins import is_pose
from .base import Sidebar, listing, stacked


class MAMM_PT_route(Sidebar, bpy.types.Panel):
    """A route, places, a target and the ground."""

    bl_label, bl_options = "Route and Facing", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup, row = setup_of(rig), layout.row(align=True)
        if is_drawing(setup.route):
            row.operator("mamm.finish_drawing", icon="CHECKMARK")
            row.operator("mamm.draw_route", text="Clear", icon="GREASEPENCIL")
        else:
            row.operator("mamm.draw_route", icon="GREASEPENCIL")
        for name in ("route", "ground", "from_feet", "target"):
            layout.prop(setup, name)
        if setup.target:
            layout.prop(setup, "use_target_range")
            if setup.use_target_range:
                stacked(layout, setup, "target_start", "target_end")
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


class MAMM_PT_pins(Sidebar, bpy.types.Panel):
    """Hard keyframes, and hits."""

    bl_label, bl_options = "Pins and Hits", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        row = layout.row(align=True)
        row.operator("mamm.add_pin", icon="PINNED")
        row.operator("mamm.add_pin", text="Pin My Pose", icon="POSE_HLT").hand_made = True
        for index, marker in enumerate(pins_of(context.scene, rig)):
            header, body = folded(layout, f"mamm_pin_{index}")
            row = header.row(align=True)
            row.use_property_split = False
            row.prop(marker, "frame", text=marker.name or "At", translate=False)
            pin = pin_of(marker)
            if is_pose(pin.action):
                row.label(text="My pose", icon="POSE_HLT")
            else:
                row.prop(pin, "source_frame", text="Pose")
            preview = row.operator("mamm.preview_pose", text="", icon="HIDE_OFF")
            preview.action = pin.action.name if pin.action else ""
            preview.source_frame, preview.mirrored = pin.source_frame, pin.mirrored
            row.operator("mamm.remove_pin", text="", icon="X").index = index
            if body:
                body.prop(marker, "name")
                body.prop(pin, "action")
                body.prop(pin, "length")
                body.prop(pin, "mirrored")
        layout.operator("mamm.add_hit", icon="MARKER_HLT")
        for index, marker in enumerate(hits_of(context.scene, rig)):
            row = layout.row(align=True)
            row.use_property_split = False
            row.prop(marker, "frame", text=marker.name or "At", translate=False)
            row.operator("mamm.remove_hit", text="", icon="X").index = index


class MAMM_UL_keyframes(Rows, bpy.types.UIList):
    """A row for each soft keyframe."""

    def paint(self, row: UILayout, item: SoftKeyframe) -> None:
        on_canvas = item.handle and setup_of(object_of(item)).control == "SKETCH"
        where = "avoided" if item.avoid else "on the sketch" if on_canvas else f"at {item.frame}"
        row.label(
            text=f"Pose {item.source_frame} {where}", icon="CANCEL" if item.avoid else "KEYFRAME"
        )


class MAMM_PT_keyframes(Sidebar, bpy.types.Panel):
    """Soft keyframes, and poses to make them of."""

    bl_label, bl_options = "Soft Keyframes", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        buttons = listing(layout, "MAMM_UL_keyframes", setup, "keyframes", "keyframe_index")
        buttons.operator("mamm.add_keyframe", text="", icon="ADD")
        buttons.operator("mamm.remove_keyframe", text="", icon="REMOVE")
        if 0 <= setup.keyframe_index < len(setup.keyframes):
            key, column = setup.keyframes[setup.keyframe_index], layout.column()
            if len(setup.source_actions()) > 1:
                column.prop(key, "action")
            column.prop(key, "source_frame")
            if setup.mirror or key.mirrored:
                column.prop(key, "mirrored")
            if setup.control == "SKETCH":
                column.prop(key, "handle")
            if not (key.avoid or (key.handle and setup.control == "SKETCH")):
                column.prop(key, "frame")
            column.prop(key, "strength")
            column.prop(key, "avoid")
        layout.operator("mamm.suggest_poses", icon="VIEWZOOM")
        names = {action.name for action in setup.source_actions()}
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True)
        for suggestion in window_state().suggestions:
            if suggestion.action in names:
                _suggestion(grid.column(align=True), suggestion)


def _suggestion(layout: UILayout, suggestion: Suggestion) -> None:
    layout.box().template_icon(icon_value=suggestion.icon, scale=3)
    row = layout.grid_flow(columns=3, even_columns=True, align=True)
    buttons: tuple[tuple[str, Icon], ...] = (
        ("preview_pose", "HIDE_OFF"),
        ("add_keyframe", "KEYFRAME"),
        ("add_pin", "PINNED"),
    )
    for name, icon in buttons:
        button = row.operator(f"mamm.{name}", text="", icon=icon)
        button.action, button.source_frame = suggestion.action, suggestion.source_frame
