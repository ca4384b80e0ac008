"""A request on its way through the worker."""

from dataclasses import dataclass, replace

from ..blender.properties.take import Take
from ..core.model.result import Solution
from . import takes
from .background import service
from .request import Request


class Job:
    """A solve that has been sent off."""

    def __init__(self, request: Request) -> None:
        self.request, self._worker = request, service.worker()
        self.ticket = self._worker.solve(request.problem)

    @property
    def has_ended(self) -> bool:
        """Whether `finish` would return at once."""
        return self.ticket.finished.is_set()

    def cancel(self) -> None:
        """Call it off."""
        self._worker.cancel(self.ticket)

    def finish(self, preview: bool = False) -> tuple[Solution, list[Take]]:
        """Wait for the solution, and give the rig its takes. Its notice then has theirs too."""
        try:
            solution = self.ticket.wait()
        except KeyboardInterrupt:
            self.cancel()
            raise
        if solution.device != "cpu":
            service.note_gpu_use()
        made = takes.deliver(self.request, solution, preview)
        short = [(number, take.notice) for number, take in enumerate(made, 1) if take.notice]
        lines = [f"Take {number}: " * (len(made) > 1) + notice for number, notice in short]
        return replace(solution, notice=" ".join(filter(None, [solution.notice, *lines]))), made


@dataclass
class State:
    """The job that the panel's progress bar shows."""

    job: Job | None = None


state = State()


def cancel() -> None:
    """Call off the job that a button started, if there is one."""
    if state.job:
        state.job.cancel()
    state.job = None
