"""Clicks and drags on the timeline's strips. Anywhere else, Blender's own gestures get them."""

from contextlib import ExitStack, suppress
from functools import partial
from typing import Literal

import bpy
from bpy.types import Event

from ..blender import setup_of, state_of, window_state
from ..blender.properties import Take, rig_of
from ..blender.redraw import redraw
from ..blender.stubs import Context, OperatorMixin, Outcome, untyped
from ..core.errors import MammError, explained
from ..job.session import Ghost, session
from ..job.tools import audition
from ..job.tools.editing import Editor, selected_move
from .bands import View, bands_of
from .grips import Grip, grip_at
from .trial import Trial

COPY_AND_PASTE: tuple[Literal["C", "V"], ...] = "C", "V"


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
        elif grip.layer is not None:
            setup_of(rig).layer_index = grip.layer
        else:
            setup_of(rig).labels.index = grip.label
        redraw()
        return grip, bands.view

    def run(self, operator: str, **arguments: int) -> None:
        """The edit's own operator makes the undo step, and asks about hand-made keys."""
        try:
            getattr(untyped(bpy.ops).mamm, operator)("INVOKE_DEFAULT", True, **arguments)
        except RuntimeError as refusal:
            self.report({"ERROR"}, str(refusal).removeprefix("Error: ").strip())


def _take_of(context: Context) -> Take | None:
    return setup_of(rig).active_take if (rig := rig_of(context)) else None


class MAMM_OT_drag_strip(_Gesture, bpy.types.Operator):
    """Select a move, a label or a layer on the timeline, and drag it or one of its ends"""

    bl_idname, bl_label = "mamm.drag_strip", "Drag Strip"

    def invoke(self, context: Context, event: Event) -> Outcome:
        if not (held := self.take_hold(context, event)):
            return {"PASS_THROUGH"}
        (self._grip, self._view), self._x = held, event.mouse_x
        self._frame, self._trial = round(self._view.frame_at(event.mouse_region_x)), Trial()
        self._editor: Editor | None = None
        context.workspace.status_text_set(self._grip.hint)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        view, moved = self._view, event.mouse_x - self._x
        threshold = context.preferences.inputs.drag_threshold_mouse * view.scale
        if session.ghost or abs(moved) > threshold:
            by = view.frame_at(moved) - view.frame_at(0)
            before, session.ghost = session.ghost, self._grip.ghost(by, not event.ctrl, event.shift)
            if session.ghost != before:
                self._show(context, session.ghost)
        is_dropped, ghost = (event.type, event.value) == ("LEFTMOUSE", "RELEASE"), session.ghost
        if not (is_dropped or event.type in {"ESC", "RIGHTMOUSE"}):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        if is_dropped and ghost:
            self.run(ghost.operator, **ghost.arguments)
        elif is_dropped and (take := _take_of(context)) and self._grip.frame is not None:
            state, frames = state_of(context.scene), take.moves[selected_move(take)].frames
            state.redo_start, state.redo_end = frames[0], frames[-1]
            context.scene.frame_current = min(max(self._frame, frames[0]), frames[-1])
            # As after scrubbing. Or undoing the next edit would take the playhead back too.
            bpy.ops.ed.undo_push(message="Select Move")
        return {"FINISHED"}

    def _show(self, context: Context, ghost: Ghost) -> None:
        """Have the rig play the change, at the middle of its frames."""
        audition.end()
        context.area.tag_redraw()
        if ghost.edit and context.window and (take := _take_of(context)):
            with suppress(MammError), explained():  # The drop will say why not.
                editor = self._editor = self._editor or Editor(context.scene, take)
                audition.begin(take, partial(editor.audition, ghost.edit(editor)))
                self._trial.hold(context.window, (ghost.frames.start + ghost.frames.stop) // 2)

    def cancel(self, context: Context) -> None:
        self._trial.end()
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


class MAMM_OT_strip_clipboard(_Gesture, bpy.types.Operator):
    """Copy the move under the pointer, or paste one from its start"""

    bl_idname, bl_label = "mamm.strip_clipboard", "Copy or Paste Move"

    def invoke(self, context: Context, event: Event) -> Outcome:
        held = self.take_hold(context, event)
        if not held or held[0].frame is None:
            return {"PASS_THROUGH"}
        self.run("copy_move" if event.type == "C" else "paste_move", frame=held[0].frame)
        return {"FINISHED"}


def register(undo: ExitStack) -> None:
    """Have the timeline and the Dope Sheet offer their presses to the strips first."""
    if config := bpy.context.window_manager.keyconfigs.addon:
        # The editor's own keymap is too late: in a short timeline the scroll bar would win.
        keymap = config.keymaps.new(name="View2D")
        for item in (
            keymap.keymap_items.new("mamm.drag_strip", "LEFTMOUSE", "PRESS", any=True),
            keymap.keymap_items.new("mamm.strip_menu", "RIGHTMOUSE", "PRESS"),
            *(
                keymap.keymap_items.new("mamm.strip_clipboard", key, "PRESS", ctrl=on, oskey=not on)
                for key in COPY_AND_PASTE
                for on in (True, False)
            ),
        ):
            undo.callback(keymap.keymap_items.remove, item)
        items = config.keymaps.new(name="Frames").keymap_items
        undo.callback(items.remove, items.new("mamm.compare_takes", "F5", "PRESS"))
