"""The list that Find Swaps makes, and the preview of each offer on the rig."""

import bpy
from bpy.props import IntProperty
from bpy.types import Event, UILayout

from ..blender import Context, Outcome, fps_of, window_state
from ..blender.properties import TakeMove
from ..blender.redraw import redraw
from ..core.errors import MammError
from ..job.inputs.obstacles import EDIT_OBSTACLES
from ..job.session import session
from ..job.tools import audition
from ..job.tools.editing import Editor, selected_move
from ..operators.base import RigOperator, required_rig, required_take

LEAD_SECONDS = 1.0
"""Played on each side of the move, so that its joins show."""
LOOKING = "MIDDLEMOUSE", "WHEEL", "NDOF", "NUMPAD", "LEFT_SHIFT", "LEFT_CTRL", "LEFT_ALT"
"""How the names of presses begin that only turn the view, and so leave a preview playing."""
RANGE = "use_preview_range", "frame_preview_start", "frame_preview_end", "frame_current"


class MAMM_OT_preview_swap(RigOperator, bpy.types.Operator):
    """Play this offer on the rig, in its place, until the next click or key. Nothing is changed"""

    bl_options = {"INTERNAL"}

    index: IntProperty(description="Which of the offers", min=0)
    _range: dict[str, int] | None = None
    _was_playing = False

    obstacles = EDIT_OBSTACLES

    def invoke(self, context: Context, event: Event) -> Outcome:
        scene, offer = context.scene, window_state().swaps[self.index]
        audition.end()
        try:
            rig = required_rig(context)
            take = required_take(rig)
            move, editor = take.moves[selected_move(take)], Editor(scene, take)
            if not (action := bpy.data.actions.get(offer.name)):
                raise MammError(f'There is no action "{offer.name}" now. Find swaps again.')
            moves = editor.swapped(move.frame_start, action, offer.source_frame, offer.mirrored)
            audition.begin(take, lambda copy: editor.audition(moves, copy))
        except MammError as error:
            return self.refuse(error)
        window_state().swap_on_show, lead = self.index, round(LEAD_SECONDS * fps_of(scene))
        self._range = {name: getattr(scene, name) for name in RANGE}
        self._was_playing = context.screen.is_animation_playing
        first = max(move.frame_start - lead, take.frames[0])
        last = min(move.frame_end + lead, take.frames[-1])
        for name, value in zip(RANGE, (True, first, last, first), strict=True):
            setattr(scene, name, value)
        if not self._was_playing:
            bpy.ops.screen.animation_play()
        context.workspace.status_text_set("Previewing. Click an offer to take it, or press Esc.")
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        if session.audition and (event.value != "PRESS" or event.type.startswith(LOOKING)):
            return {"PASS_THROUGH"}
        self.cancel(context)
        return {"CANCELLED"} if event.type == "ESC" else {"CANCELLED", "PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        audition.end()
        if context.screen.is_animation_playing and not self._was_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        for name, value in reversed((self._range or {}).items()):
            setattr(context.scene, name, value)
        context.workspace.status_text_set(None)
        redraw()


def list_swaps(layout: UILayout, move: TakeMove) -> None:
    """A row for each offer: a button that takes it, and one that previews it."""
    playing = move.action and move.action.name, move.source_start, move.mirrored
    shown = window_state().swap_on_show if session.audition else None
    for index, offer in enumerate(window_state().swaps):
        row = layout.row(align=True)
        button = row.operator(
            "mamm.swap_move",
            text=f"{offer.name} from {offer.source_frame}" + ", mirrored" * offer.mirrored,
            translate=False,
            depress=(offer.name, offer.source_frame, offer.mirrored) == playing,
        )
        button.action, button.source_frame = offer.name, offer.source_frame
        button.mirrored = offer.mirrored
        preview = row.operator("mamm.preview_swap", text="", icon="PLAY", depress=index == shown)
        preview.index = index
