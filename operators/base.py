"""What all the operators share."""

import time
from typing import ClassVar

import bpy
from bpy.types import Action, Event, Object, PropertyGroup, Scene, Timer

from ..blender import props, setup_of
from ..blender.properties import Moment, Take, lists, rig_of
from ..blender.redraw import redraw, redraw_panels
from ..blender.stubs import Context, OperatorMixin, Outcome, untyped
from ..core.errors import MammError, explained
from ..job.inputs.obstacles import NO_RIG, NO_TAKE, Obstacle, rig_obstacle
from ..job.request import HandKeysError

POLL_SECONDS = 0.02
PROGRESS_SECONDS = 0.15
TRANSIENT = {"SKIP_SAVE"}


class Button(OperatorMixin):
    """A mix-in that greys a button out with a reason, and reports a refusal as one message."""

    bl_options = {"UNDO"}

    def __init_subclass__(cls) -> None:
        """`MAMM_OT_add_pin` is `mamm.add_pin` and, unless it says otherwise, "Add Pin"."""
        if name := cls.__name__.partition("MAMM_OT_")[2]:
            cls.bl_idname = f"mamm.{name}"
            cls.bl_label = vars(cls).get("bl_label", name.replace("_", " ").title())

    @classmethod
    def unavailable(cls, context: Context) -> str:
        """Why it cannot run, if it cannot."""
        return ""

    def work(self, context: Context) -> None:
        """Do the work, or raise a MammError."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        reason = cls.unavailable(context)
        if reason:
            cls.poll_message_set(reason.removesuffix("."))
        return not reason

    def execute(self, context: Context) -> Outcome:
        try:
            with explained():
                self.work(context)
        except MammError as error:
            return self.refuse(error)
        return {"FINISHED"}

    def given(self, name: str, otherwise: int) -> int:
        """A property's value, if the caller has set it."""
        return int(getattr(self, name)) if self.properties.is_property_set(name) else otherwise

    def refuse(self, error: MammError) -> Outcome:
        """End with a message."""
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class RigOperator(Button):
    """A button that acts on the rig that is meant."""

    obstacles: ClassVar[tuple[Obstacle, ...]] = ()
    """What else may stand in its way, in the order of asking."""

    def perform(self, context: Context, rig: Object) -> None:
        """Do the work, or raise a MammError."""
        raise NotImplementedError

    @classmethod
    def unavailable(cls, context: Context) -> str:
        if not (rig := rig_of(context)):
            return NO_RIG
        reasons = (obstacle(context.scene, rig) for obstacle in cls.obstacles)
        return rig_obstacle(rig) or next(filter(None, reasons), "")

    def work(self, context: Context) -> None:
        self.perform(context, required_rig(context))


class Replacing(Button):
    """A mix-in that asks before keys that were made by hand are replaced or left behind."""

    replace_keys: props.flag(
        "Replace Keys", "Go ahead where keys were made by hand", options={"SKIP_SAVE", "HIDDEN"}
    )

    def ask(self, context: Context, event: Event, question: HandKeysError) -> Outcome:
        """Show the question. If the answer is yes, Blender runs the operator again."""
        self.replace_keys = True
        return untyped(context.window_manager).invoke_confirm(
            self, event, message=question.warning, confirm_text="Go Ahead", icon="WARNING"
        )


def required_rig(context: Context) -> Object:
    """The rig that is meant, or a refusal."""
    if rig := rig_of(context):
        return rig
    raise MammError(NO_RIG)


def named_action(name: str) -> Action | None:
    """The action with a name, unless that is empty."""
    if name and name not in bpy.data.actions:
        raise MammError(f'There is no action "{name}". Name another.')
    return bpy.data.actions.get(name)


def named_object(scene: Scene, name: str) -> Object | None:
    """The scene's object with a name, unless that is empty."""
    if name and name not in scene.objects:
        raise MammError(f'There is no object "{name}" in the scene. Name another.')
    return scene.objects.get(name)


def required_take(rig: Object) -> Take:
    """The take that plays, or a refusal."""
    if take := setup_of(rig).active_take:
        return take
    raise MammError(NO_TAKE)


class Waiting(Button):
    """A mix-in for work that takes a while. From a button, Blender stays usable meanwhile."""

    rest_seconds = 0.0
    _timer: Timer | None = None
    _shown = 0.0

    def begin(self, context: Context) -> None:
        """Start the work."""
        raise NotImplementedError

    def step(self, context: Context) -> Outcome | None:
        """Look in on the work: None while it runs, and then how it ended."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Call the work off."""
        raise NotImplementedError

    def work(self, context: Context) -> None:
        try:
            self.begin(context)
            while not self.step(context):
                time.sleep(self.rest_seconds)
        finally:
            self.abandon()

    def invoke(self, context: Context, event: Event) -> Outcome:
        return self.wait(context)

    def wait(self, context: Context) -> Outcome:
        """Begin, and go on as a modal operator."""
        if bpy.app.background:
            return super().execute(context)
        try:
            with explained():
                self.begin(context)
        except MammError as error:
            return self.refuse(error)
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        outcome: Outcome = {"CANCELLED"}
        try:
            if event.type == "ESC" and event.value == "PRESS":
                self.report({"INFO"}, "Cancelled")
            else:
                with explained():
                    ended = self.step(context) if event.type == "TIMER" else None
                outcome = ended or {"PASS_THROUGH"}
        except MammError as error:
            self.refuse(error)
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
                redraw()
            elif time.monotonic() > self._shown + PROGRESS_SECONDS:
                self._shown = time.monotonic()
                redraw_panels()
        return outcome

    def cancel(self, context: Context) -> None:
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
        self._timer = None
        self.abandon()


def moment_here(scene: Scene, rig: Object) -> Moment:
    """The source pose that shows under the playhead, or else the source's start."""
    setup, frame = setup_of(rig), scene.frame_current
    if take := setup.active_take:
        if not take.moment_at(frame).action:
            raise MammError(
                f'This take plays "{take.source_at(frame)[0]}" here, which has been deleted. '
                "Use Pin My Pose instead."
            )
        return take.moment_at(frame)
    action = setup.own_action() or setup.source_actions()[0]
    start, end = action.frame_range[:]
    return Moment(action, round(min(max(frame, start), end)))


def remove_active(items: lists.Items, owner: PropertyGroup, index: str) -> None:
    """Remove a list's active item, and keep its index within the list."""
    lists.check_removable(items, getattr(owner, index))
    items.remove(getattr(owner, index))
    setattr(owner, index, max(min(getattr(owner, index), len(items) - 1), 0))
