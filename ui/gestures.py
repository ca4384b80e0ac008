"""Clicks and drags on the timeline's strips. Anywhere else, Blender's own gestures get them."""

from contextlib import ExitStack

import bpy
from bpy.types import Event

from ..blender import setup_of, window_state
from ..blender.properties import rig_of
from ..blender.redraw import redraw
from ..blender.stubs import Context, OperatorMixin, Outcome, untyped
from ..job.session import session
from .bands import View, bands_of
from .grips import Grip, grip_at


class _Gesture(OperatorMixin):
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        area, region = context.area, context.region
        return bool(area and region and (area.type, region.type) == ("DOPESHEET_EDITOR", "WINDOW"))

    def take_hold(self, context: Context, event: Event) -> tuple[Grip, View] | None:
        """Select what lies under the pointer, if anything does."""
        bands, rig = bands_of(context), rig_of(context)
        grip = grip_at(bands, event.mouse_region_x, event.mouse_region_y) if bands else None
        if not (bands and grip and rig):
            return None
        if grip.frame is not None:
            window_state().move_frame = grip.frame
        else:
            setup_of(rig).labels.index = grip.label
        redraw()
        return grip, bands.view


class MAMM_OT_drag_strip(_Gesture, bpy.types.Operator):
    """Select a move or a label on the timeline, and drag it or one of its ends"""

    bl_idname, bl_label = "mamm.drag_strip", "Drag Strip"

    def invoke(self, context: Context, event: Event) -> Outcome:
        if not (held := self.take_hold(context, event)):
            return {"PASS_THROUGH"}
        (self._grip, self._view), self._x = held, event.mouse_x
        context.workspace.status_text_set(self._grip.hint)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        view, moved = self._view, event.mouse_x - self._x
        threshold = context.preferences.inputs.drag_threshold_mouse * view.scale
        if session.ghost or abs(moved) > threshold:
            by = view.frame_at(moved) - view.frame_at(0)
            session.ghost = self._grip.ghost(by, not event.ctrl, event.shift)
            context.area.tag_redraw()
        is_dropped, ghost = (event.type, event.value) == ("LEFTMOUSE", "RELEASE"), session.ghost
        if not (is_dropped or event.type in {"ESC", "RIGHTMOUSE"}):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        if is_dropped and ghost:
            try:  # The edit's own operator makes the undo step, and asks about hand-made keys.
                getattr(untyped(bpy.ops).mamm, ghost.operator)(
                    "INVOKE_DEFAULT", True, **ghost.arguments
                )
            except RuntimeError as refusal:
                self.report({"ERROR"}, str(refusal).removeprefix("Error: ").strip())
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        session.ghost = None
        context.workspace.status_text_set(None)
        redraw()


class MAMM_OT_strip_menu(_Gesture, bpy.types.Operator):
    """Select a move on the timeline, and list what can be done with it"""

    bl_idname, bl_label = "mamm.strip_menu", "Move Menu"

    def invoke(self, context: Context, event: Event) -> Outcome:
        held = self.take_hold(context, event)
        if not held or held[0].frame is None:
            return {"PASS_THROUGH"}
        bpy.ops.wm.call_menu(name="MAMM_MT_move")
        return {"FINISHED"}


def register(undo: ExitStack) -> None:
    """Have the timeline and the Dope Sheet offer their presses to the strips first."""
    if config := bpy.context.window_manager.keyconfigs.addon:
        # The editor's own keymap is too late: in a short timeline the scroll bar would win.
        keymap = config.keymaps.new(name="View2D")
        for item in (
            keymap.keymap_items.new("mamm.drag_strip", "LEFTMOUSE", "PRESS", any=True),
            keymap.keymap_items.new("mamm.strip_menu", "RIGHTMOUSE", "PRESS"),
        ):
            undo.callback(keymap.keymap_items.remove, item)
