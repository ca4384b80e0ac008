"""Align, and redo a range."""

from dataclasses import replace

import bpy
from bpy.props import IntProperty
from bpy.types import Event, Object

from ..blender.properties.access import setup_of
from ..blender.stubs import Context, Outcome
from ..core import limits
from ..job import run
from ..job.inputs.obstacles import obstacle
from ..job.inputs.pins import marked_pins
from ..job.repinning import frames_to_redo
from ..job.request import Request, prepare, prepare_redo
from ..job.takes import is_repeat
from .base import Button, RigOperator, Waiting, required_rig, required_take


class _Solving(Waiting, RigOperator):
    _job: run.Job | None = None

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        return "A solve is running." if run.state.job else obstacle(context.scene, rig)

    def request(self, context: Context, rig: Object) -> Request:
        raise NotImplementedError

    def perform(self, context: Context, rig: Object) -> None:
        self._finish(run.Job(self.request(context, rig)))

    def begin(self, context: Context) -> None:
        self._job = run.state.job = run.Job(self.request(context, required_rig(context)))

    def step(self, context: Context) -> Outcome | None:
        if not self._job or run.state.job is not self._job:
            return {"CANCELLED"}
        if not self._job.has_ended:
            return None
        self._finish(self._job)
        return {"FINISHED"}

    def abandon(self) -> None:
        if run.state.job is self._job:
            run.cancel()

    def _finish(self, job: run.Job) -> None:
        solution, takes = job.finish()
        more = f" and {len(takes) - 1} more" * (len(takes) > 1)
        where = f"on the {solution.device.upper()} in {solution.seconds:.1f} s"
        self.report({"INFO"}, f'Made "{takes[0].action.name}"{more}, {where}')
        if solution.notice:
            self.report({"WARNING"}, solution.notice)


class MAMM_OT_align(_Solving, bpy.types.Operator):
    """Make a new action from the source's own moves, following the control"""

    bl_idname, bl_label = "mamm.align", "Align"
    _is_pressed = False

    def invoke(self, context: Context, event: Event) -> Outcome:
        self._is_pressed = True
        return super().invoke(context, event)

    def request(self, context: Context, rig: Object) -> Request:
        # A script gets what its seed gives. Whoever presses the button again wants another take.
        request, setup = prepare(context.scene, rig), setup_of(rig)
        take, pins = setup.active_take, marked_pins(context.scene, rig)
        if take and (spans := frames_to_redo(take, request, pins)):
            # A pin asks for no new moves, so those that play may carry on into its range.
            redo = prepare_redo(context.scene, rig, take, spans)
            return redo.changed(replace(redo.problem, unlike=()))
        if self._is_pressed and is_repeat(setup, request):
            return request.with_seed((setup.seed + setup.take_count) % limits.SEEDS)
        return request


class MAMM_OT_redo_range(_Solving, bpy.types.Operator):
    """Solve some frames of this take again, as a new take that keeps all the others"""

    bl_idname, bl_label = "mamm.redo_range", "Redo Range"

    start: IntProperty(name="Start", description="The first frame to solve again")
    end: IntProperty(name="End", description="The last frame to solve again")

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        return super().obstacle(context, rig) or (
            "" if setup_of(rig).active_take else "Choose a take."
        )

    def request(self, context: Context, rig: Object) -> Request:
        return prepare_redo(
            context.scene, rig, required_take(rig), [range(self.start, self.end + 1)]
        )


class MAMM_OT_cancel(Button, bpy.types.Operator):
    """Stop the solve, and leave the scene as it is (Esc)"""

    bl_idname, bl_label, bl_options = "mamm.cancel", "Cancel", {"INTERNAL"}

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "" if run.state.job else "No solve is running."

    def work(self, context: Context) -> None:
        run.cancel()


CLASSES = (MAMM_OT_align, MAMM_OT_redo_range, MAMM_OT_cancel)
