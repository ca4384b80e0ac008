"""Makes takes: by Align, by a redo, and by a bake. Changes a take's length."""

from typing import ClassVar

import bpy
from bpy.types import Event, Object

from ..blender import Context, Outcome, props
from ..blender.properties import lead_of
from ..blender.redraw import show_all_frames
from ..core.errors import MammError, explained
from ..job import asking, run
from ..job.inputs.obstacles import (
    Obstacle,
    moves_obstacle,
    obstacle,
    own_take_obstacle,
    played_obstacle,
    take_obstacle,
)
from ..job.request import Request
from ..job.session import session
from .base import TRANSIENT, Button, Replacing, RigOperator, Waiting, required_rig, required_take


class _Solving(Replacing, Waiting, RigOperator):
    _job: run.Job | None = None
    _request: Request | None = None
    _is_pressed = False

    obstacles: ClassVar[tuple[Obstacle, ...]] = played_obstacle, take_obstacle

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "A solve is running." if session.job else super().unavailable(context)

    def request(self, context: Context, rig: Object) -> Request:
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Outcome:
        self._is_pressed = True
        try:
            with explained():
                self._request = self.request(context, lead_of(required_rig(context)))
        except MammError as error:
            return self.refuse(error)
        if (question := self._request.lost_keys()) and not self.replace_keys:
            return self.ask(context, event, question)
        return self.wait(context)

    def work(self, context: Context) -> None:
        request = self.request(context, lead_of(required_rig(context)))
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
        end = bpy.context.scene.frame_end
        solution, takes = job.finish()
        if bpy.context.scene.frame_end != end:
            show_all_frames()
        more = f" and {len(takes) - 1} more" * (len(takes) > 1)
        where = f", on the {solution.device.upper()} in {solution.seconds:.1f} s"
        if job.request.into == "new":
            name = takes[0].action.name
            self.report({"INFO"}, f'Made "{name}"{more}{where * (not job.request.edit)}')
        if solution.notice:
            self.report({"WARNING"}, solution.notice)


class MAMM_OT_align(_Solving, bpy.types.Operator):
    """Make a new action from the source's own moves, following the control"""

    obstacles = (lambda scene, rig: obstacle(scene, lead_of(rig)),)

    def request(self, context: Context, rig: Object) -> Request:
        return asking.align(context.scene, rig, self._is_pressed)


class MAMM_OT_redo_range(_Solving, bpy.types.Operator):
    """Solve some frames of this take again, as a new take. Frames past its end make it longer"""

    start: props.whole("Start", "The first frame to solve again")
    end: props.whole("End", "The last frame to solve again")

    def request(self, context: Context, rig: Object) -> Request:
        return asking.redo(context.scene, required_take(rig), range(self.start, self.end + 1))


class MAMM_OT_resize_take(_Solving, bpy.types.Operator):
    """Make this take longer or shorter. The frames that it keeps stay as they are"""

    start: props.whole("Start", "Its new first frame", options=TRANSIENT)
    end: props.whole("End", "Its new last frame", options=TRANSIENT)

    obstacles = take_obstacle, own_take_obstacle, played_obstacle

    def request(self, context: Context, rig: Object) -> Request:
        take = required_take(rig)
        start, end = self.given("start", take.frames[0]), self.given("end", take.frames[-1])
        return asking.resize(context.scene, take, range(start, end + 1))


class MAMM_OT_bake_again(_Solving, bpy.types.Operator):
    """Bake these moves as a new take, from the clips and the Motion settings as they are now"""

    obstacles = played_obstacle, take_obstacle, moves_obstacle

    def request(self, context: Context, rig: Object) -> Request:
        return asking.bake_again(context.scene, required_take(rig))


class MAMM_OT_cancel(Button, bpy.types.Operator):
    """Stop the solve, and leave the scene as it is (Esc)"""

    bl_options = {"INTERNAL"}

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "" if session.job else "No solve is running."

    def work(self, context: Context) -> None:
        run.cancel()
