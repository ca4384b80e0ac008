"""The one warm worker, and how it is started."""

import os
import sys
from pathlib import Path

import bpy

from ...blender.properties.preferences import ADDON, preference
from ...blender.redraw import redraw_panels
from ...blender.registering import start_timer, stop_timer
from ...core.errors import MammError
from ...worker import failures, packages
from ...worker.client import Ticket, Worker
from ...worker.downloads import Downloads
from ...worker.launch import PYTHON_VARIABLE, Launch
from ..session import session

BUNDLED = Path(__file__).parents[2] / packages.folder_name("{}.{}".format(*sys.version_info))
"""The zip's own solver. As wheels, it would replace other add-ons' torch, and they its."""
REST_SECONDS = 300.0
"""Long enough that an animator at work never waits for a fresh worker."""


def user_folder() -> Path | None:
    """Where an installed extension may write. The pip package has no such place, or need."""
    if not ADDON.startswith("bl_ext."):
        return None
    folder = bpy.utils.extension_path_user(ADDON, create=True)
    return Path(folder) if folder else None  # Blender gives no path where it cannot make one.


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
    cache = (("NUMBA_CACHE_DIR", str(folder / "numba")),) if folder else ()
    if chosen or not ADDON.startswith("bl_ext."):
        return Launch(chosen or sys.executable, environment=cache)
    solver = (folder and Downloads(folder).in_use()) or BUNDLED
    return Launch(sys.executable, (str(solver),), cache, isolated=True)


def lacks_solver() -> bool:
    """Whether the worker has been tried, and found no torch or librosa."""
    return bool(session.rehearsal and session.rehearsal.error.startswith(failures.NOT_INSTALLED))


def worker() -> Worker:
    """The worker, started if need be."""
    wanted = launch()
    if not (session.worker and session.worker.alive and session.worker.launch == wanted):
        stop_worker()
        session.worker = Worker(wanted)
    return session.worker


def warm() -> None:
    """Have the worker load and compile in the background, once for each choice of Python."""
    if not session.rehearsal or session.warmed != launch():
        session.warmed = launch()
        try:
            session.rehearsal = worker().rehearse(in_background=True)
        except MammError as error:
            session.rehearsal = Ticket(0, error=str(error))
            session.rehearsal.finished.set()
        start_timer(_show_when_warm, lasts=True)


def _show_when_warm() -> float | None:
    redraw_panels()
    return 0.5 if session.rehearsal and not session.rehearsal.finished.is_set() else None


def note_gpu_use() -> None:
    """Have the worker ended once it has been idle for long. Only that frees all video memory."""
    stop_timer(_rest)
    start_timer(_rest, REST_SECONDS, lasts=True)


def _rest() -> float | None:
    if session.worker and session.worker.busy:
        return REST_SECONDS
    stop_worker()
    redraw_panels()  # A panel that is open starts a fresh one, which holds no video memory.
    return None


def stop_worker() -> None:
    """End the worker, if there is one."""
    if session.worker:
        session.worker.stop()
    session.worker = session.rehearsal = None


def shut_down() -> None:
    """End the worker and its timers."""
    stop_worker()
    stop_timer(_show_when_warm)
    stop_timer(_rest)
