"""Edits the moves of the take that plays."""

from typing import ClassVar

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Action, Event, Object, Scene

from ..blender import Context, Outcome, props, untyped, window_state
from ..blender.properties import Moment, Take, TakeMove, by_uid
from ..blender.redraw import redraw
from ..core.edit.editing import Moves, landing
from ..core.errors import MammError, explained
from ..job.inputs.obstacles import EDIT_OBSTACLES, Obstacle
from ..job.request import HandKeysError
from ..job.session import Copied, session
from ..job.tools.editing import Editor, move_number, selected_move
from .base import TRANSIENT, Replacing, RigOperator, named_action, required_rig, required_take


class _OnMove(RigOperator):
    frame: IntProperty(
        description="A frame of the move; if unset, the selected move's first",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    obstacles: ClassVar[tuple[Obstacle, ...]] = EDIT_OBSTACLES

    def meant(self, scene: Scene, take: Take) -> int:
        """The frame of the timeline."""
        return self.given("frame", take.moves[selected_move(take)].frame_start)


class _Editing(Replacing, _OnMove):
    _asked: tuple[str, ...] = ()

    def unanswered(self, move: TakeMove) -> dict[str, object]:
        """What a dialog asks of a button that gave no values, and what it opens with."""
        return {}

    def edited(self, editor: Editor, frame: int) -> Moves:
        """The take's moves after the change."""
        raise NotImplementedError

    def perform(self, context: Context, rig: Object) -> None:
        take = required_take(rig)
        editor = Editor(context.scene, take)
        moves = self.edited(editor, self.meant(context.scene, take))
        if notice := editor.apply(moves, self.replace_keys):
            self.report({"WARNING"}, notice)
        rig.update_tag(refresh={"TIME"})
        redraw()

    def refuse(self, error: MammError) -> Outcome:
        if not (self._asked and isinstance(error, HandKeysError)):
            return super().refuse(error)
        # A dialog cannot ask a second question, but the same edit can, once it has the answers.
        answers = {name: getattr(self, name) for name in self._asked}
        if self.properties.is_property_set("frame"):
            answers["frame"] = self.frame
        getattr(untyped(bpy.ops).mamm, type(self).bl_idname.removeprefix("mamm."))(
            "INVOKE_DEFAULT", True, **answers
        )
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> Outcome:
        try:
            rig = required_rig(context)
            take = required_take(rig)
            asked = self.unanswered(take.moves[move_number(take, self.meant(context.scene, take))])
            if asked and not any(map(self.properties.is_property_set, asked)):
                for name, value in asked.items():
                    setattr(self, name, value)
                self._asked = tuple(asked)
                return untyped(context.window_manager).invoke_props_dialog(self)
            with explained():
                self.perform(context, rig)
        except HandKeysError as error:
            return self.ask(context, event, error)
        except MammError as error:
            return self.refuse(error)
        return {"FINISHED"}


class MAMM_OT_move_cut(_Editing, bpy.types.Operator):
    """Start a move earlier or later. The move before it ends there"""

    bl_property = "to"

    to: props.whole("To", "The frame at which the move now starts", options=TRANSIENT)

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.moved_cut(frame, self.to)

    def perform(self, context: Context, rig: Object) -> None:
        take = required_take(rig)
        selected, cut = take.moves[selected_move(take)].frame_start, self.meant(context.scene, take)
        super().perform(context, rig)
        # The same move stays selected, though it may have lost the frame that said so.
        window_state().move_frame = max(cut, self.to) if selected == cut else selected

    def unanswered(self, move: TakeMove) -> dict[str, object]:
        return {"to": move.frame_start}


class MAMM_OT_shift_move(_Editing, bpy.types.Operator):
    """Play this move earlier or later. Past the middle of another, the two change places"""

    to: props.whole("To", "The frame at which it would start", options=TRANSIENT)

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.shifted(frame, self.to)

    def perform(self, context: Context, rig: Object) -> None:
        take = required_take(rig)
        number = move_number(take, self.meant(context.scene, take))
        start = landing([move.frames for move in take.moves], number, self.to)[1]
        super().perform(context, rig)
        window_state().move_frame = start


class _Putting(_Editing):
    def meant(self, scene: Scene, take: Take) -> int:
        return self.given("frame", scene.frame_current)


class MAMM_OT_put_move(_Putting, bpy.types.Operator):
    """Play some frames of a clip from the playhead, in place of what was there"""

    action: props.text("Clip", "The action that plays", options=TRANSIENT)
    source_frame: props.whole("From Frame", "The clip's frame that it starts on", options=TRANSIENT)
    length: props.whole("Frames", "How long it plays", 30, min=1, max=100_000, options=TRANSIENT)
    mirrored: props.flag("Flipped", "Swap left and right", options=TRANSIENT)

    def edited(self, editor: Editor, frame: int) -> Moves:
        if not self.action:
            raise MammError("No clip is named. Give an action.")
        start = Moment(named_action(self.action), self.source_frame, self.mirrored)
        return editor.put(frame, start, start.frame + self.length - 1, self.length)


class MAMM_OT_copy_move(_OnMove, bpy.types.Operator):
    """Copy this move, to paste it into this take or another"""

    bl_options = set()

    def perform(self, context: Context, rig: Object) -> None:
        take = required_take(rig)
        move = take.moves[move_number(take, self.meant(context.scene, take))]
        if not move.action:
            raise MammError(f'This move plays "{move.name}", which has been deleted.')
        frames = move.source_start, move.source_end, len(move.frames)
        session.copied = Copied(move.action.session_uid, move.mirrored, *frames)
        self.report({"INFO"}, "Copied the move")


class MAMM_OT_paste_move(_Putting, bpy.types.Operator):
    """Play the copied move from the playhead, in place of what was there"""

    obstacles = (*EDIT_OBSTACLES, lambda *_: "Copy a move first." * (not session.copied))

    def edited(self, editor: Editor, frame: int) -> Moves:
        copied = session.copied
        if not (copied and isinstance(action := by_uid(copied.action), Action)):
            raise MammError("The clip of the copied move has been deleted. Copy another.")
        start = Moment(action, copied.first, copied.mirrored)
        return editor.put(frame, start, copied.last, copied.length)


class MAMM_OT_swap_move(_Editing, bpy.types.Operator):
    """Play another part of the source in this move's place"""

    source_frame: props.whole("From Frame", "The clip's frame that it starts on", options=TRANSIENT)
    action: props.text("Clip", "The action that plays; if empty, the move's own", options=TRANSIENT)
    mirrored: props.flag(
        "Flipped",
        "Swap left and right; if unset, a move keeps its side within its own action",
        options=TRANSIENT,
    )

    def edited(self, editor: Editor, frame: int) -> Moves:
        mirrored = self.mirrored if self.properties.is_property_set("mirrored") else None
        return editor.swapped(frame, named_action(self.action), self.source_frame, mirrored)


class MAMM_OT_slip_move(_Editing, bpy.types.Operator):
    """Play an earlier or a later part of this move's clip, in the same frames"""

    bl_property = "by"

    by: props.whole("By", "How many of the clip's frames later it starts", options=TRANSIENT)
    snap: props.flag(
        "Snap",
        "Under a song, go to the nearest frame that keeps the dance in step",
        default=True,
        options=TRANSIENT,
    )

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.slipped(frame, self.by, self.snap)

    def unanswered(self, move: TakeMove) -> dict[str, object]:
        return {"by": 0}


class MAMM_OT_set_transition(_Editing, bpy.types.Operator):
    """Set how long the move before this one takes to give way to it"""

    bl_property = "length"

    length: props.whole("Frames", "With 0, it is a hard cut", min=0, max=10_000, options=TRANSIENT)

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.faded(frame, self.length)

    def unanswered(self, move: TakeMove) -> dict[str, object]:
        return {"length": move.fade_before + move.fade_after}


class MAMM_OT_split_move(_Editing, bpy.types.Operator):
    """Make two moves of the one under the playhead"""

    def meant(self, scene: Scene, take: Take) -> int:
        return self.given("frame", scene.frame_current)

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.split(frame)


class MAMM_OT_repeat_move(_Editing, bpy.types.Operator):
    """Play this move again straight after itself, in place of what was there"""

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.repeated(frame)


class MAMM_OT_mirror_move(_Editing, bpy.types.Operator):
    """Swap left and right in this move"""

    bl_label = "Flip Move"

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.mirrored(frame)


class MAMM_OT_delete_move(_Editing, bpy.types.Operator):
    """Take this move out. Its neighbours play on through its frames"""

    def edited(self, editor: Editor, frame: int) -> Moves:
        return editor.deleted(frame)


class MAMM_OT_lock_move(_OnMove, bpy.types.Operator):
    """Lock this move or unlock it. Align, Redo Range and edits leave a locked move as it is"""

    locked: BoolProperty(description="Lock it, or unlock it", default=True, options=TRANSIENT)

    def perform(self, context: Context, rig: Object) -> None:
        take = required_take(rig)
        take.moves[move_number(take, self.meant(context.scene, take))].locked = self.locked
        redraw()


class MAMM_OT_find_swaps(_OnMove, bpy.types.Operator):
    """List the other moves that fit best in this one's place"""

    bl_options = set()

    count: props.whole("Count", "How many to list", 4, min=1, max=32)

    def perform(self, context: Context, rig: Object) -> None:
        take, state = required_take(rig), window_state()
        frame = self.meant(context.scene, take)
        offers = Editor(context.scene, take).offers(frame, self.count)
        if not offers:
            raise MammError("The source has no other move that long. Split this one, or add clips.")
        state.swaps.clear()
        for action, source_frame, mirrored in offers:
            assert action
            offer = state.swaps.add()
            offer.name, offer.source_frame, offer.mirrored = action.name, source_frame, mirrored
        state.move_frame = frame
