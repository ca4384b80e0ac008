"""A request on its way through the worker."""

import sys
from dataclasses import replace

from ..blender.properties import Take
from ..core.model import Solution
from ..worker.client import Ticket
from . import takes
from .background import service
from .request import Request
from .session import session


class Job:
    """A request that has been sent off. One that has its moves needs no worker."""

    def __init__(self, request: Request) -> None:
        self.request, self._worker = request, None if request.edit else service.worker()
        if self._worker:
            self.ticket = self._worker.solve(request.search)
        elif request.edit:
            self.ticket = Ticket(0, solution=Solution((request.edit,), "cpu", 0.0))
            self.ticket.finished.set()

    @property
    def has_ended(self) -> bool:
        """Whether `finish` would return at once."""
        return self.ticket.finished.is_set()

    def cancel(self) -> None:
        """Call it off."""
        if self._worker:
            self._worker.cancel(self.ticket)

    def finish(self) -> tuple[Solution, list[Take]]:
        """Wait for the solution, and give the rig its takes. Its notice then has theirs too."""
        try:
            solution = self.ticket.wait()
        except KeyboardInterrupt:
            self.cancel()
            raise
        if solution.device != "cpu" or solution.gpu_failure:
            service.note_gpu_use()
        if solution.gpu_failure:
            print(solution.gpu_failure, file=sys.stderr)
        made = takes.deliver(self.request, solution)
        short = [(number, take.notice) for number, take in enumerate(made, 1) if take.notice]
        lines = [f"Take {number}: " * (len(made) > 1) + notice for number, notice in short]
        return replace(solution, notice=" ".join(filter(None, [solution.notice, *lines]))), made


def cancel() -> None:
    """Call off the job that a button started, if there is one."""
    if session.job:
        session.job.cancel()
    session.job = None
