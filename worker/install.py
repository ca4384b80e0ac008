"""Installs the solver into a folder of its own, without disturbing one that works."""

import contextlib
import os
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from ..model.errors import MammError
from .client import NO_WINDOW, Launch, Ticket, Worker, environment_of


class Installation:
    """A run of pip into a staging folder, then a trial solve from there. Poll it until it ends."""

    def __init__(self, launch: Launch, folder: Path, arguments: list[str], megabytes: int) -> None:
        self._launch, self._folder, self._bytes = launch, folder, megabytes * 1e6
        self._staging = folder.with_name(f"{folder.name}.partial")
        self._trial: tuple[Worker, Ticket] | None = None
        self.progress = self._measured = 0.0
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(parents=True)
        command = [launch.python, "-P", "-m", "pip", "install", "--only-binary=:all:", "--no-input"]
        command += ["--no-cache-dir", "--no-compile", "--disable-pip-version-check"]
        # Its downloads go into the staging folder too, so that cancelling leaves nothing.
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._staging))
        try:
            with (self._staging / "log").open("wb") as log:
                self._pip = subprocess.Popen(
                    [*command, "--target", str(self._staging / "packages"), *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    env=environment_of(launch) | scratch,
                    creationflags=NO_WINDOW,
                )
        except OSError as error:
            shutil.rmtree(self._staging)
            raise MammError(f'"{launch.python}" cannot be started: {error.strerror}.') from error

    def _measure(self) -> float:
        """The share that is done, judged by the bytes that have arrived."""
        if self._trial:
            return 0.9 + 0.1 * self._trial[1].progress
        arrived = 0
        for folder, _, names in os.walk(self._staging):
            for name in names:
                with contextlib.suppress(OSError):
                    arrived += Path(folder, name).stat().st_size
        return 0.9 * min(arrived / self._bytes, 1)

    def is_ready(self) -> bool:
        """Whether the new solver has passed its trial. A failure cleans up, and raises."""
        try:
            return self._advance()
        except MammError as error:
            self.cancel()
            raise MammError(f"The install failed, and nothing was changed. {error}") from error

    def commit(self) -> None:
        """Put the new solver in the place of the old, which no worker may be using."""
        self._end_processes()
        try:
            if self._folder.exists():
                self._folder.rename(self._staging / "old")
            (self._staging / "packages").rename(self._folder)
        except OSError as error:
            raise MammError(
                f"The solver is in use ({error.strerror}). Close other Blenders."
            ) from error
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Stop, and remove what has arrived."""
        self._end_processes()
        shutil.rmtree(self._staging, ignore_errors=True)

    def _end_processes(self) -> None:
        self._pip.kill()
        self._pip.wait()
        if self._trial:
            self._trial[0].stop()

    def _advance(self) -> bool:
        if time.monotonic() > self._measured + 1:
            self.progress, self._measured = max(self.progress, self._measure()), time.monotonic()
        if self._pip.poll() is None:
            return False
        if self._pip.returncode:
            said = (self._staging / "log").read_text(errors="replace").strip()
            raise MammError(said.rpartition("\n")[2][:300])
        if not self._trial:
            worker = Worker(replace(self._launch, folders=(str(self._staging / "packages"),)))
            self._trial = worker, worker.rehearse()
        ticket = self._trial[1]
        return ticket.finished.is_set() and bool(ticket.wait())
