"""The panel and the menu for the selected move."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of
from ..blender.properties import Take, TakeMove, rig_of
from ..blender.stubs import Context, Icon
from ..job.tools.editing import selected_move
from .base import Sidebar
from .timeline import caption

BUTTONS: tuple[tuple[str, str, Icon], ...] = (
    ("move_cut", "Start\u2026", "TRACKING_BACKWARDS_SINGLE"),
    ("set_transition", "Transition\u2026", "IPO_EASE_IN_OUT"),
    ("slip_move", "Slip\u2026", "ARROW_LEFTRIGHT"),
    ("split_move", "Split", "MOD_EDGESPLIT"),
    ("repeat_move", "Repeat", "DUPLICATE"),
    ("mirror_move", "Flip", "MOD_MIRROR"),
    ("copy_move", "Copy", "COPYDOWN"),
    ("paste_move", "Paste", "PASTEDOWN"),
)


def _edited_take(context: Context) -> Take | None:
    rig = rig_of(context)
    take = setup_of(rig).active_take if rig else None
    return take if take and take.moves else None


class MAMM_PT_move(Sidebar, bpy.types.Panel):
    """The move that is selected on the timeline."""

    bl_label, bl_options = "Move", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return _edited_take(context) is not None

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        if not (take := _edited_take(context)):
            return
        move, column = take.moves[selected_move(take)], layout.column(align=True)
        column.label(text=caption(move), translate=False)
        column.label(text=f"Plays in frames {move.frame_start} to {move.frame_end}")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        _buttons(grid, move)


class MAMM_MT_move(bpy.types.Menu):
    """What can be done with the selected move"""

    bl_label = "Move"

    def draw(self, context: Context) -> None:
        if (take := _edited_take(context)) and self.layout:
            self.layout.operator_context = "INVOKE_DEFAULT"
            _buttons(self.layout, take.moves[selected_move(take)])


def _buttons(layout: UILayout, move: TakeMove) -> None:
    layout.operator("mamm.browse_moves", text="Swap\u2026", icon="UV_SYNC_SELECT").swap = True
    lock: tuple[str, Icon] = ("Unlock", "LOCKED") if move.locked else ("Lock", "UNLOCKED")
    layout.operator("mamm.lock_move", text=lock[0], icon=lock[1]).locked = not move.locked
    for name, text, icon in BUTTONS:
        layout.operator(f"mamm.{name}", text=text, icon=icon)
    layout.operator("mamm.delete_move", text="Delete", icon="X")
