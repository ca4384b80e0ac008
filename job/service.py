"""The one warm worker, and the solver that it runs."""

import atexit
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import bpy

from ..model.errors import MammError
from ..properties.preferences import ADDON, preference
from ..worker import packages
from ..worker.client import Launch, Ticket, Worker
from ..worker.install import Installation
from .editors import redraw_panels

PYTHON = "python{}.{}".format(*sys.version_info)


@dataclass
class State:
    """What is running."""

    worker: Worker | None = None
    rehearsal: Ticket | None = None
    """The last warm-up or self-test."""
    warmed: Launch | None = None
    installation: Installation | None = None


state = State()


def user_folder() -> Path | None:
    """Where an installed extension may write. The pip package has no such place, or need."""
    if not ADDON.startswith("bl_ext."):
        return None
    return Path(bpy.utils.extension_path_user(ADDON, create=True))


def solver_folder() -> Path | None:
    """Where the Install button puts the solver."""
    folder = user_folder()
    return folder / f"solver-{PYTHON}" if folder else None


def launch() -> Launch:
    """How the worker is to be started, by the preferences as they are now."""
    chosen = preference("python") or os.environ.get("MAMM_PYTHON")
    folder = user_folder()
    if not folder:
        return Launch(chosen or sys.executable)
    caches = (
        ("NUMBA_CACHE_DIR", str(folder / "numba")),
        ("PYTHONPYCACHEPREFIX", str(folder / "pyc")),
    )
    if chosen:
        return Launch(chosen, environment=caches)
    bundled = Path(bpy.utils.user_resource("EXTENSIONS"), ".local", "lib", PYTHON, "site-packages")
    folders = tuple(str(path) for path in (solver_folder(), bundled) if path and path.is_dir())
    return Launch(sys.executable, folders, caches)


def worker() -> Worker:
    """The worker, started if need be."""
    wanted = launch()
    if not (state.worker and state.worker.alive and state.worker.launch == wanted):
        stop_worker()
        state.worker, state.rehearsal = Worker(wanted), None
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
        bpy.app.timers.register(_show_when_warm)


def _show_when_warm() -> float | None:
    if state.rehearsal and not state.rehearsal.finished.is_set():
        return 0.5
    redraw_panels()
    return None


def stop_worker() -> None:
    """End the worker, if there is one."""
    if state.worker:
        state.worker.stop()
    state.worker = None


def has_download() -> bool:
    """Whether the Install button has put a solver in place."""
    folder = solver_folder()
    return bool(folder and folder.is_dir())


@cache
def has_nvidia_card() -> bool:
    """Whether NVIDIA's driver is installed."""
    return bool(shutil.which("nvidia-smi"))


def install_obstacle() -> str:
    """Why the solver cannot be installed now, if it cannot."""
    if not solver_folder() or preference("python"):
        return "This Python is yours: install torch and librosa into it with pip."
    if state.installation:
        return "An install is running."
    if not (preference("wheel_folder") or bpy.app.online_access):
        return "Allow Online Access in Preferences > System, or choose a folder of wheels."
    return ""


def begin_install(cuda: bool) -> None:
    """Start installing the solver into the extension's user folder."""
    folder, wheels = solver_folder(), preference("wheel_folder")
    assert folder
    arguments = packages.pip_arguments(packages.SYSTEM, cuda, local=bool(wheels))
    arguments += ["--no-index", "--find-links", wheels] if wheels else []
    state.installation = Installation(launch(), folder, arguments, sum(packages.MEGABYTES[cuda]))


def install_has_ended() -> bool:
    """Carry the install on. When it is ready, it takes over from the solver in use."""
    installation, state.installation = state.installation, None
    if installation and not installation.is_ready():
        state.installation = installation
        return False
    if installation:
        stop_worker()
        installation.commit()
        state.rehearsal = None
    return True


def cancel_install() -> None:
    """Call off the install, if there is one."""
    if state.installation:
        state.installation.cancel()
    state.installation = None


def remove_solver() -> None:
    """Delete what the Install button put in place."""
    stop_worker()
    state.rehearsal = None
    if folder := solver_folder():
        shutil.rmtree(folder, ignore_errors=True)


def shut_down() -> None:
    """End every process."""
    cancel_install()
    stop_worker()
    state.rehearsal = None
    if bpy.app.timers.is_registered(_show_when_warm):
        bpy.app.timers.unregister(_show_when_warm)


atexit.register(cancel_install)
