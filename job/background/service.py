"""The one warm worker, and how it is started."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...blender.properties.preferences import ADDON, preference
from ...blender.redraw import redraw_panels
from ...core.errors import MammError
from ...worker import failures, packages
from ...worker.client import Ticket, Worker
from ...worker.downloads import Downloads
from ...worker.launch import PYTHON_VARIABLE, Launch

BUNDLED = Path(__file__).parents[2] / packages.folder_name("{}.{}".format(*sys.version_info))
"""The zip's own solver. As wheels, it would replace other add-ons' torch, and they its."""
REST_SECONDS = 300.0
"""Long enough that an animator at work never waits for a fresh worker."""


@dataclass
class State:
    """What is running."""

    worker: Worker | None = None
    rehearsal: Ticket | None = None
    """The last warm-up or self-test."""
    warmed: Launch | None = None


state = State()


def user_folder() -> Path | None:
    """Where an installed extension may write. The pip package has no such place, or need."""
    if not ADDON.startswith("bl_ext."):
        return None
    return Path(bpy.utils.extension_path_user(ADDON, create=True))


def downloads() -> Downloads | None:
    """Where the Install button puts the solver."""
    folder = user_folder()
    return Downloads(folder) if folder else None


def chosen_python() -> str:
    """The user's own Python for the solver, if one is named."""
    return preference("python") or os.environ.get(PYTHON_VARIABLE, "")


def launch() -> Launch:
    """How the worker is to be started, by the preferences as they are now."""
    chosen, folder = chosen_python(), user_folder()
    if not folder:
        return Launch(chosen or sys.executable)
    cache = (("NUMBA_CACHE_DIR", str(folder / "numba")),)
    if chosen:
        return Launch(chosen, environment=cache)
    solver = Downloads(folder).in_use() or BUNDLED
    return Launch(sys.executable, (str(solver),), cache, isolated=True)


def lacks_solver() -> bool:
    """Whether the worker has been tried, and found no torch or librosa."""
    return bool(state.rehearsal and state.rehearsal.error.startswith(failures.NOT_INSTALLED))


def worker() -> Worker:
    """The worker, started if need be."""
    wanted = launch()
    if not (state.worker and state.worker.alive and state.worker.launch == wanted):
        stop_worker()
        state.worker = Worker(wanted)
    return state.worker


def warm() -> None:
    """Have the worker load and compile in the background, once for each choice of Python."""
    if not state.rehearsal or state.warmed != launch():
        state.warmed = launch()
        try:
            state.rehearsal = worker().rehearse(in_background=True)
        except MammError as error:
            state.rehearsal = Ticket(0, error=str(error))
            state.rehearsal.finished.set()
        if not bpy.app.timers.is_registered(_show_when_warm):
            bpy.app.timers.register(_show_when_warm, persistent=True)


def _show_when_warm() -> float | None:
    redraw_panels()
    return 0.5 if state.rehearsal and not state.rehearsal.finished.is_set() else None


def note_gpu_use() -> None:
    """Have the worker ended once it has been idle for long. Only that frees all video memory."""
    if bpy.app.timers.is_registered(_rest):
        bpy.app.timers.unregister(_rest)
    bpy.app.timers.register(_rest, first_interval=REST_SECONDS, persistent=True)


def _rest() -> float | None:
    if state.worker and state.worker.busy:
        return REST_SECONDS
    stop_worker()
    redraw_panels()  # A panel that is open starts a fresh one, which holds no video memory.
    return None


def stop_worker() -> None:
    """End the worker, if there is one."""
    if state.worker:
        state.worker.stop()
    state.worker = state.rehearsal = None


def shut_down() -> None:
    """End the worker and its timers."""
    stop_worker()
    for timer in (_show_when_warm, _rest):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
