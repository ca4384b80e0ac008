"""The worker: solves requests in turn, and exits when its input closes."""

import gc
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from ..core.errors import CancelledError, MammError
from ..core.model import Problem, Solution, Sound
from . import starting, wire

Message = dict[str, Any]
"""JSON from the pipe, with the model's dataclasses in it."""
IDLE_SECONDS = 10.0
"""With no request for this long, the GPU's memory is given back."""


def serve() -> None:
    """Answer requests from standard input on standard output."""
    if starting.COMPILER in os.environ:
        from ..solver.runtime import compiling

        with starting.uncollected():
            compiling.load_search()
        return
    # Libraries print, so the real pipes are moved out of their reach.
    replies, incoming = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.SimpleQueue[Message] = queue.SimpleQueue()
    cancelled: set[int] = set()
    threading.Thread(target=_listen, args=(incoming, requests, cancelled), daemon=True).start()
    with starting.uncollected():
        starting.compiling_search()
        from ..solver import align  # Slow, and by now a closed pipe can end it.

        gc.freeze()  # These modules stay for good, so no later collection need look at them.

    def report(number: int, doing: str, share: float) -> None:
        # Warming up gives way to any real request.
        if number in cancelled or (number == wire.WARM_UP and not requests.empty()):
            raise CancelledError
        wire.send(replies, {"id": number, "progress": share, "doing": doing})

    while True:
        try:
            request = requests.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            align.rest()
            request = requests.get()
        if "expect" in request:
            starting.loading_librosa()
            continue
        number = request["id"]
        try:
            if "sound" in request:
                solution = _analyse(request["sound"], partial(report, number))
            else:
                solution = _answer(request.get("problem"), partial(report, number))
            wire.send(replies, {"id": number, "solution": solution})
        except CancelledError:
            cancelled.discard(number)
            if number == wire.WARM_UP:
                requests.put(request)
        except Exception as error:  # Whatever went wrong, the next request must be answered.
            wire.send(replies, {"id": number, "error": _describe(error)})


def _analyse(sound: Sound, report: Callable[[str, float], None]) -> Solution:
    from ..solver.rhythm.audio import analyse

    starting.wait(starting.loading_librosa(), partial(report, wire.LOADING_SOUND, 0.0))
    heard = analyse(sound)
    return Solution((), "cpu", 0.0, grid=heard.grid, sections=heard.sections)


def _answer(problem: Problem | None, report: Callable[[str, float], None]) -> Solution:
    """Solve a problem or, with none, rehearse."""
    from ..solver import align

    if not problem or isinstance(problem.control, Sound):
        starting.wait(starting.loading_librosa(), partial(report, wire.LOADING_SOUND, 0.0))
    if not problem or problem.settings.method == "sharp":
        starting.wait(starting.compiling_search(), partial(report, wire.COMPILING, 0.0))
    progress = partial(report, wire.ALIGNING)
    progress(0)
    return align.align(problem, progress) if problem else align.rehearse(progress)


def _describe(error: Exception) -> str:
    if isinstance(error, MammError):
        return str(error)
    # torch has no class of error for it on the CPU.
    if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
        return "The solver ran out of memory. Close other programs, or use fewer frames."
    traceback.print_exception(error, file=sys.stderr)
    cause = error.__context__ if isinstance(error.__context__, OSError) else error
    return f"The solver failed with {type(error).__name__}: {' '.join(str(cause).split())[:200]}"


def _listen(
    incoming: IO[bytes], requests: "queue.SimpleQueue[Message]", cancelled: set[int]
) -> None:
    try:
        while True:
            request = wire.receive(incoming)
            if "cancel" in request:
                cancelled.add(request["cancel"])
            else:
                requests.put(request)
    finally:
        os._exit(0)
