"""Installs the solver into a folder of its own, without disturbing one that works."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from ..core.errors import CancelledError, MammError
from ..core.example.small import small_problem
from ..core.model import Settings
from . import packages
from .client import Ticket, Worker
from .downloads import Downloads
from .launch import NO_WINDOW, Launch, environment_of
from .packages import unpack

FAILED = "The install failed, and nothing was changed."
OFFLINE = r"Retrying|Could not fetch URL|Error\("
"""pip finds no download if it cannot reach the index either, but then it says this first."""
LOOK_SECONDS = 0.2
"""How often the install looks at its progress, and at whether it has been called off."""
RELEASE_SECONDS = 3
"""How long Windows is given to release a killed process's files. The next install clears any."""
DOWNLOADED, UNPACKED = 0.6, 0.8
"""The share of the progress bar at the end of each step. The trial has the rest."""


class Installation:
    """A download, its unpacking and a trial solve, on a thread. Poll it until it ends.

    pip only downloads. Its own unpacking goes through folders too deep for Windows.
    """

    def __init__(self, launch: Launch, downloads: Downloads, wanted: list[str], cuda: bool) -> None:
        self._downloads, self._wanted, self._cuda = downloads, wanted, cuda
        try:
            self._folder = downloads.claim()
        except OSError as error:
            raise MammError(f"{FAILED} {_describe(error)}") from error
        self._wheels = self._folder / "wheels"
        self._launch = replace(launch, folders=(str(self._folder),))
        self.step, self.progress = "Downloading", 0.0
        self._error = "Blender's console says why."
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def is_ready(self) -> bool:
        """Whether the new solver has passed its trial. A failure cleans up, and raises."""
        if self._thread.is_alive():
            return False
        if self._error:
            self.cancel()
            raise MammError(f"{FAILED} {self._error}")
        return True

    def commit(self) -> None:
        """Have the new solver take over, and delete the old."""
        try:
            self._downloads.use(self._folder)
        except OSError as error:
            self.cancel()
            raise MammError(
                f"{FAILED} It could not take over ({error.strerror}). Close other Blenders, and "
                "install again."
            ) from error
        self._downloads.sweep()

    def cancel(self) -> None:
        """Stop, and remove what has arrived."""
        self._cancelled.set()
        self._thread.join()
        if self._folder == self._downloads.in_use():
            return
        for _ in range(round(RELEASE_SECONDS / LOOK_SECONDS)):
            shutil.rmtree(self._folder, ignore_errors=True)
            if not self._folder.exists():
                return
            time.sleep(LOOK_SECONDS)

    def _run(self) -> None:
        try:
            self._download()
            self._unpack()
            self._try_out()
            self._error = ""
        except (CancelledError, MammError) as error:
            self._error = str(error) or "It was cancelled."
        except (zipfile.BadZipFile, zlib.error) as error:
            self._error = f"A wheel is damaged ({error}). Download it again."
        except OSError as error:
            self._error = _describe(error)

    def _report(self, step: str, progress: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self.step, self.progress = step, max(self.progress, progress)

    def _download(self) -> None:
        self._wheels.mkdir()
        command = [*self._launch.command, "-m", "pip", "download", "--only-binary=:all:"]
        command += ["--no-input", "--no-cache-dir", "--disable-pip-version-check"]
        # What is half downloaded lies in the folder too, so that cancelling leaves nothing.
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._wheels))
        # Not in the folder, since a console that outlives pip can hold the log open.
        with tempfile.TemporaryFile() as log:
            pip = subprocess.Popen(
                [*command, "--dest", str(self._wheels), *self._wanted],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=environment_of(self._launch) | scratch,
                creationflags=NO_WINDOW,
            )
            try:
                while pip.poll() is None:
                    share = _bytes_in(self._wheels) / (packages.MEGABYTES[self._cuda][0] * 1e6)
                    self._report("Downloading", DOWNLOADED * min(share, 1))
                    self._cancelled.wait(LOOK_SECONDS)
            finally:
                pip.kill()
                pip.wait()
            log.seek(0)
            said = log.read().decode(errors="replace").strip()
        message = said.rpartition("\n")[2]
        if pip.returncode:
            if message.endswith("No module named pip"):
                raise MammError("Blender's Python has no pip. Install the system's python3-pip.")
            if "No matching distribution" in message and not re.search(OFFLINE, said):
                raise MammError(
                    "There is no such download for this system and this Blender, as on an Intel "
                    f"Mac, or the folder in Install From lacks it. ({message[:300]})"
                )
            raise MammError(
                f"Check the connection, or the folder in Install From. ({message[:300]})"
            )

    def _unpack(self) -> None:
        done, total = 0, _bytes_in(self._wheels)
        for wheel in sorted(self._wheels.glob("*.whl")):
            with contextlib.closing(unpack(wheel, self._folder)) as sizes:
                for size in sizes:
                    done += size
                    self._report("Unpacking", DOWNLOADED + (UNPACKED - DOWNLOADED) * done / total)
        shutil.rmtree(self._wheels, ignore_errors=True)

    def _try_out(self) -> None:
        worker = Worker(self._launch)
        try:
            if self._cuda:
                self._try_the_gpu(worker)
            self._await(worker.rehearse()).wait()
        finally:
            worker.stop()

    def _try_the_gpu(self, worker: Worker) -> None:
        """A rehearsal is content with the CPU, and so is a solve whose GPU fails."""
        ticket = self._await(worker.solve(small_problem(90, 60, Settings(device="cuda"))))
        if not ticket.solution or ticket.solution.device != "cuda":
            cause = ticket.solution.notice if ticket.solution else ticket.error
            raise MammError(
                "The trial did not run on the GPU. Update NVIDIA's driver, and see that any "
                f"wheels in Install From are for CUDA. ({cause})"
            )

    def _await(self, ticket: Ticket) -> Ticket:
        while not ticket.finished.wait(LOOK_SECONDS):
            self._report("Testing", UNPACKED + (1 - UNPACKED) * ticket.progress)
        return ticket


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):  # pip deletes its own files as it goes.
                total += Path(parent, name).stat().st_size
    return total


def _describe(error: OSError) -> str:
    return f"See that the disk has room and can be written to, and install again. ({error})"
