"""A request on its way through the worker."""

import sys
from collections.abc import Container
from dataclasses import replace

from ..blender.properties import Take
from ..core.model import Solution
from ..worker.client import Ticket
from .background import service
from .cast.delivery import deliver, notice_of
from .request import Request
from .session import session
from .tools.layering import aim_again


class Job:
    """A request on its way. One that has its moves, or was `solved` before, needs no worker."""

    def __init__(self, request: Request, solved: Solution | None = None) -> None:
        solved = Solution((request.edit,), "cpu", 0.0) if request.edit else solved
        self.request, self._worker = request, None if solved else service.worker()
        if self._worker:
            self.ticket = self._worker.solve(request.search)
        else:
            self.ticket = Ticket(0, solution=solved)
            self.ticket.finished.set()

    @property
    def has_ended(self) -> bool:
        """Whether `finish` would return at once."""
        return self.ticket.finished.is_set()

    def cancel(self) -> None:
        """Call it off."""
        if self._worker:
            self._worker.cancel(self.ticket)

    def finish(self, part: Container[int] | None = None) -> tuple[Solution, list[Take]]:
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
        made = deliver(self.request, solution, part)
        for take in reversed(made):  # The first is left playing.
            aim_again(take.cast())
        short = [(number, said) for number, take in enumerate(made, 1) if (said := notice_of(take))]
        lines = [f"Take {number}: " * (len(made) > 1) + notice for number, notice in short]
        return replace(solution, notice=" ".join(filter(None, [solution.notice, *lines]))), made


def cancel() -> None:
    """Call off the job that a button started, if there is one."""
    if session.job:
        session.job.cancel()
    session.job = None
