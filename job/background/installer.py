"""Installs the solver into the extension's user folder, and removes it."""

import atexit
import shutil
from functools import cache

import bpy

from ...blender.properties.preferences import ADDON, preference
from ...blender.redraw import redraw_panels
from ...blender.registering import start_timer, stop_timer
from ...core.errors import MammError
from ...worker import cards, packages
from ...worker.install import LOOK_SECONDS, Installation
from ..session import session
from . import service


def has_download() -> bool:
    """Whether the Install button has put a solver in place."""
    downloads = service.downloads()
    return bool(downloads and downloads.in_use())


@cache
def has_nvidia_card() -> bool:
    """Whether NVIDIA's driver is installed."""
    return bool(shutil.which("nvidia-smi"))


def install_obstacle() -> str:
    """Why the solver cannot be installed now, if it cannot."""
    if not service.downloads():
        if ADDON.startswith("bl_ext."):
            return "Blender cannot make its user folder for the add-on. Let it write there."
        return "This Python is yours: install torch and librosa into it with pip."
    if service.chosen_python():
        where = "Solver's Python" if preference("python") else "MAMM_PYTHON"
        return f"{where} names your own Python: give it torch and librosa with pip, or clear that."
    if session.installation:
        return "An install is running."
    if not (preference("wheel_folder") or bpy.app.online_access):
        return "Allow Online Access in Preferences > System, or choose a folder of wheels."
    return ""


def begin_install(cuda: bool) -> None:
    """Start installing the solver. It carries on whichever windows close or files open."""
    downloads, wheels = service.downloads(), preference("wheel_folder")
    assert downloads
    session.install_failure = ""
    build = cards.build_for(cards.read()) if cuda else "cpu"
    pinned = [*packages.online(packages.SYSTEM, build), "--constraint", str(packages.PINS)]
    wanted = packages.offline(wheels) if wheels else pinned
    session.installation = Installation(service.launch(), downloads, wanted, cuda)
    start_timer(_look_in, lasts=True)


def install_has_ended() -> bool:
    """Carry the install on. When it is ready, it takes over from the solver in use."""
    installation, session.installation = session.installation, None
    worker = session.worker
    if installation and (not installation.is_ready() or (worker and worker.busy)):
        session.installation = installation
        return False
    if installation:
        service.stop_worker()
        installation.commit()
    return True


def _look_in() -> float | None:
    try:
        install_has_ended()
    except MammError as error:
        session.install_failure = str(error)
    redraw_panels()
    return LOOK_SECONDS if session.installation else None


def cancel_install() -> None:
    """Call off the install, if there is one."""
    _abandon()
    stop_timer(_look_in)


def remove_solver() -> None:
    """Delete what the Install button put in place."""
    service.stop_worker()
    if downloads := service.downloads():
        downloads.remove()


@atexit.register
def _abandon() -> None:
    if session.installation:
        session.installation.cancel()
    session.installation = None
