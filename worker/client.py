"""Blender's side of the worker. Threads move the bytes; none of them touches Blender."""

import collections
import contextlib
import itertools
import os
import queue
import subprocess
import sys
import threading
from dataclasses import dataclass, field

from ..core.errors import MammError
from ..core.model import Problem, Solution, Sound
from . import failures, wire
from .launch import Launch, start

WAKE_SECONDS = 0.1
"""On Windows, Ctrl+C is heard only between waits."""
LAST_LINES = 20
"""How much of a worker's standard error is kept. numba takes nine lines to fail an import."""
WATCH_SECONDS = 0.5
SUSPENDED_SECONDS = 2.0
"""A profiler suspends a process too, but only for a moment."""
SILENT_SECONDS = 600.0
"""A worker that is at work reports its progress far more often, even on a slow machine."""
CLOSING_SECONDS = 1.0
"""How long a dead process's pipe may take to close. A launcher's child can hold it for ever."""


@dataclass
class Ticket:
    """A request on its way."""

    number: int
    progress: float = 0.0
    doing: str = wire.LOADING
    solution: Solution | None = None
    error: str = ""
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def status(self) -> str:
        """What is happening, and how far it is."""
        return f"{self.doing} {self.progress:.0%}" if self.doing == wire.ALIGNING else self.doing

    def wait(self) -> Solution:
        """The solution, once there is one."""
        while not self.finished.wait(WAKE_SECONDS):
            pass
        if self.solution is None:
            raise MammError(self.error)
        return self.solution


class Worker:
    """One warm process."""

    def __init__(self, launch: Launch, started: subprocess.Popen[bytes] | None = None) -> None:
        self.launch, self._process = launch, started or start(launch)
        self._numbers = itertools.count(wire.WARM_UP + 1)
        self._tickets: dict[int, Ticket] = {}
        self._outbox: queue.SimpleQueue[dict[str, object] | None] = queue.SimpleQueue()
        self._last_words: collections.deque[bytes] = collections.deque(maxlen=LAST_LINES)
        self._exit_message, self._doing = "", wire.LOADING
        self._silence, self._ended = 0.0, threading.Event()
        self._asked: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=job, daemon=True)
            for job in (self._read_errors, self._write, self._read, self._watch)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def pid(self) -> int:
        """The process's number."""
        return self._process.pid

    @property
    def alive(self) -> bool:
        """Whether it can still answer."""
        return not self._exit_message and self._process.poll() is None

    @property
    def busy(self) -> bool:
        """Whether anyone is waiting for it."""
        return any(number != wire.WARM_UP for number in list(self._tickets))

    def solve(self, problem: Problem) -> Ticket:
        """Ask for a solve. It starts when those before it have ended."""
        return self._ask(next(self._numbers), problem=problem)

    def analyse(self, sound: Sound) -> Ticket:
        """Ask for a sound's beats and sections, as a solution with no takes."""
        return self._ask(next(self._numbers), sound=sound)

    def rehearse(self, in_background: bool = False) -> Ticket:
        """Ask for a small solve, which loads and compiles all that a real one needs."""
        return self._ask(wire.WARM_UP if in_background else next(self._numbers))

    def expect_sound(self) -> None:
        """Have it load what a sound needs, before the problem is ready."""
        self._outbox.put({"expect": "sound"})

    def cancel(self, ticket: Ticket) -> None:
        """Call off a request."""
        if not ticket.finished.is_set():
            self._finish(ticket.number, error="Cancelled.")
            self._outbox.put({"cancel": ticket.number})

    def stop(self) -> None:
        """End the process and its threads."""
        self._end(failures.STOPPED)
        for thread in self._threads:
            thread.join(CLOSING_SECONDS)

    def _end(self, why: str = "") -> None:
        """Kill the process, and fail every request. With no `why`, its last words say it."""
        if why and not self._exit_message:
            self._exit_message = why
        self._process.kill()
        self._ended.set()
        self._outbox.put(None)
        self._asked.put(False)
        code = self._process.wait()
        if not self._exit_message:
            self._threads[0].join(CLOSING_SECONDS)
            message = b"".join(self._last_words.copy()).decode(errors="replace")
            self._exit_message = failures.explain_exit(code, message, self.launch.python)
        for number in list(self._tickets):
            self._finish(number, error=self._exit_message)

    def _ask(self, number: int, **request: object) -> Ticket:
        ticket = self._tickets[number] = Ticket(number, doing=self._doing)
        self._outbox.put({"id": number, **request})
        self._asked.put(True)
        if self._exit_message:
            self._finish(number, error=self._exit_message)
        return ticket

    def _finish(self, number: int, solution: Solution | None = None, error: str = "") -> None:
        if ticket := self._tickets.pop(number, None):
            ticket.solution, ticket.error = solution, error
            ticket.finished.set()

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while message := self._outbox.get():
                wire.send(pipe, message)

    def _read_errors(self) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            self._last_words.extend(line for line in pipe if line.strip())

    def _read(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(EOFError, ValueError), self._process.stdout as pipe:
            while True:
                reply, self._silence = wire.receive(pipe), 0.0
                if "error" in reply:
                    reply["error"] = failures.explain_error(reply["error"], self.launch.python)
                self._doing = reply.get("doing", self._doing)
                if "progress" not in reply:
                    self._finish(reply.pop("id"), **reply)
                elif ticket := self._tickets.get(reply["id"]):
                    ticket.progress, ticket.doing = reply["progress"], reply["doing"]
        # A process closes its pipes just before it ends, and a kill would hide its exit code.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSING_SECONDS)
        self._end()

    def _watch(self) -> None:
        """End a worker that will never answer. Looks are counted, as a clock runs on in sleep.

        It sleeps while nothing is asked: Blender 4.5 can crash if a thread wakes while an operator
        runs under `temp_override`.
        """
        while self._asked.get():
            suspended = self._silence = 0.0
            while self.busy and not self._ended.wait(WATCH_SECONDS):
                self._silence += WATCH_SECONDS
                suspended = suspended + WATCH_SECONDS if _is_suspended(self.pid) else 0.0
                if suspended >= SUSPENDED_SECONDS or self._silence >= SILENT_SECONDS:
                    self._end(failures.SUSPENDED if suspended else failures.SILENT)


def _is_suspended(pid: int) -> bool:
    """Only Linux says so. Elsewhere, such a worker is known by its silence."""
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            return bool(os.waitid(os.P_PID, pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))
    return False
