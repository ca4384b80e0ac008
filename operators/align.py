"""Makes takes: by Align, by a redo, and by a bake. Changes a take's length."""

import bpy
from bpy.props import IntProperty
from bpy.types import Event, Object

from ..blender.properties.access import setup_of
from ..blender.stubs import Context, Outcome
from ..core.errors import MammError, explained
from ..job import asking, run
from ..job.inputs.obstacles import edit_obstacle, obstacle, source_obstacle
from ..job.request import Request
from ..job.session import session
from .base import TRANSIENT, Button, Replacing, RigOperator, Waiting, required_rig, required_take


class _Solving(Replacing, Waiting, RigOperator):
    _job: run.Job | None = None
    _request: Request | None = None
    _is_pressed = False

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        has_take = "" if setup_of(rig).active_take else "Choose a take."
        return source_obstacle(context.scene, rig) or has_take

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "A solve is running." if session.job else super().unavailable(context)

    def request(self, context: Context, rig: Object) -> Request:
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Outcome:
        self._is_pressed = True
        try:
            with explained():
                self._request = self.request(context, required_rig(context))
        except MammError as error:
            return self.refuse(error)
        if (question := self._request.lost_keys()) and not self.replace_keys:
            return self.ask(context, event, question)
        return self.wait(context)

    def perform(self, context: Context, rig: Object) -> None:
        request = self.request(context, rig)
        if (question := request.lost_keys()) and not self.replace_keys:
            # A script that asks for a whole new take has the old one still, keys and all.
            if not (request.is_from_panel and request.is_whole):
                raise question
            self.report({"WARNING"}, question.warning)
        self._finish(run.Job(request))

    def begin(self, context: Context) -> None:
        assert self._request
        self._job = session.job = run.Job(self._request)

    def step(self, context: Context) -> Outcome | None:
        if not self._job or session.job is not self._job:
            return {"CANCELLED"}
        if not self._job.has_ended:
            return None
        self._finish(self._job)
        return {"FINISHED"}

    def abandon(self) -> None:
        if session.job is self._job:
            run.cancel()

    def _finish(self, job: run.Job) -> None:
        solution, takes = job.finish()
        more = f" and {len(takes) - 1} more" * (len(takes) > 1)
        where = f", on the {solution.device.upper()} in {solution.seconds:.1f} s"
        if job.request.into == "new":
            name = takes[0].action.name
            self.report({"INFO"}, f'Made "{name}"{more}{where * (not job.request.edit)}')
        if solution.notice:
            self.report({"WARNING"}, solution.notice)


class MAMM_OT_align(_Solving, bpy.types.Operator):
    """Make a new action from the source's own moves, following the control"""

    bl_idname, bl_label = "mamm.align", "Align"

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        return obstacle(context.scene, rig)

    def request(self, context: Context, rig: Object) -> Request:
        return asking.align(context.scene, rig, self._is_pressed)


class MAMM_OT_redo_range(_Solving, bpy.types.Operator):
    """Solve some frames of this take again, as a new take. Frames past its end make it longer"""

    bl_idname, bl_label = "mamm.redo_range", "Redo Range"

    start: IntProperty(name="Start", description="The first frame to solve again")
    end: IntProperty(name="End", description="The last frame to solve again")

    def request(self, context: Context, rig: Object) -> Request:
        return asking.redo(context.scene, required_take(rig), range(self.start, self.end + 1))


class MAMM_OT_resize_take(_Solving, bpy.types.Operator):
    """Make this take longer or shorter. The frames that it keeps stay as they are"""

    bl_idname, bl_label = "mamm.resize_take", "Resize Take"

    start: IntProperty(name="Start", description="Its new first frame", options=TRANSIENT)
    end: IntProperty(name="End", description="Its new last frame", options=TRANSIENT)

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        return edit_obstacle(context.scene, rig, needs_moves=False)

    def request(self, context: Context, rig: Object) -> Request:
        take, is_set = required_take(rig), self.properties.is_property_set
        start = self.start if is_set("start") else take.frames[0]
        end = self.end if is_set("end") else take.frames[-1]
        return asking.resize(context.scene, take, range(start, end + 1))


class MAMM_OT_bake_again(_Solving, bpy.types.Operator):
    """Bake these moves as a new take, from the clips and the Motion settings as they are now"""

    bl_idname, bl_label = "mamm.bake_again", "Bake Again"

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        take = setup_of(rig).active_take
        if take and not take.moves:
            return "A Blend take has no moves. Align again instead."
        return super().obstacle(context, rig)

    def request(self, context: Context, rig: Object) -> Request:
        return asking.bake_again(context.scene, required_take(rig))


class MAMM_OT_cancel(Button, bpy.types.Operator):
    """Stop the solve, and leave the scene as it is (Esc)"""

    bl_idname, bl_label, bl_options = "mamm.cancel", "Cancel", {"INTERNAL"}

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "" if session.job else "No solve is running."

    def work(self, context: Context) -> None:
        run.cancel()


CLASSES = (
    MAMM_OT_align,
    MAMM_OT_redo_range,
    MAMM_OT_resize_take,
    MAMM_OT_bake_again,
    MAMM_OT_cancel,
)
