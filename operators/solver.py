"""Tests, installs and removes the solver."""

import time

import bpy
from bpy.types import Event

from ..blender import Context, Outcome, props
from ..blender.redraw import redraw_panels
from ..core.errors import MammError
from ..core.example.small import small_problem
from ..core.model import Settings
from ..job.background import installer, service
from ..job.session import session
from ..worker.client import Ticket, Worker
from .base import POLL_SECONDS, Button, Waiting


class MAMM_OT_self_test(Waiting, bpy.types.Operator):
    """Run a small solve, and say which device it ran on"""

    bl_label, bl_options = "Self-Test", {"INTERNAL"}
    rest_seconds = POLL_SECONDS
    _worker: Worker
    _ticket: Ticket | None = None
    _tries_gpu = False

    def begin(self, context: Context) -> None:
        self._worker = service.worker()
        self._ticket = self._worker.rehearse()

    def step(self, context: Context) -> Outcome | None:
        if not (self._ticket and self._ticket.finished.is_set()):
            return None
        if self._worker is session.worker and not self._tries_gpu:
            session.rehearsal = self._ticket
        solution = self._ticket.wait()
        if solution.device != "cpu" and not self._tries_gpu:  # A rehearsal only names the GPU.
            self._tries_gpu = True
            self._ticket = self._worker.solve(
                small_problem(
                    90, 60, Settings(device="mps" if solution.device == "mps" else "cuda")
                )
            )
            service.note_gpu_use()
            return None
        self.report(
            {"WARNING" if solution.notice else "INFO"},
            solution.notice or f"The solver works, on the {solution.device.upper()}",
        )
        return {"FINISHED"}

    def abandon(self) -> None:
        if self._ticket:
            self._worker.cancel(self._ticket)


class MAMM_OT_install_solver(Button, bpy.types.Operator):
    """Download torch and librosa into the extension's user folder"""

    bl_options = {"INTERNAL"}

    cuda: props.flag("CUDA", "Install the build for NVIDIA GPUs")

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return installer.install_obstacle()

    def work(self, context: Context) -> None:
        installer.begin_install(self.cuda)
        try:
            while not installer.install_has_ended():
                time.sleep(POLL_SECONDS)
        finally:
            installer.cancel_install()
        self.report({"INFO"}, "The solver is installed")

    def invoke(self, context: Context, event: Event) -> Outcome:
        # Not modal, since closing a window or opening a file would call it off.
        if bpy.app.background:
            return self.execute(context)
        try:
            installer.begin_install(self.cuda)
        except MammError as error:
            return self.refuse(error)
        return {"FINISHED"}


class MAMM_OT_cancel_install(Button, bpy.types.Operator):
    """Stop the install, and remove what has arrived"""

    bl_label, bl_options = "Cancel", {"INTERNAL"}

    @classmethod
    def unavailable(cls, context: Context) -> str:
        return "" if session.installation else "No install is running."

    def work(self, context: Context) -> None:
        installer.cancel_install()
        redraw_panels()


class MAMM_OT_remove_solver(Button, bpy.types.Operator):
    """Delete the downloaded solver. One that came in the zip is used again"""

    bl_label, bl_options = "Remove Download", {"INTERNAL"}

    @classmethod
    def unavailable(cls, context: Context) -> str:
        if session.installation:
            return "An install is running."
        return "" if installer.has_download() else "No solver has been downloaded."

    def work(self, context: Context) -> None:
        installer.remove_solver()
