"""Shows the solver's state and installs it, in the preferences and in the sidebar."""

from bpy.types import UILayout

from ..blender.properties.preferences import ADDON, Preferences
from ..job.background import installer, service
from ..job.session import session
from ..worker import packages
from .base import paragraph


def in_place_of_align(layout: UILayout) -> None:
    """The top panel, while there is no solver."""
    if session.installation:
        _progress(layout)
        paragraph(layout, "Carry on working. Align appears here when it is done.", "INFO")
        return
    paragraph(layout, "MAMM needs its solver, which is not installed.", "INFO")
    _offer(layout, cpu=True, gpu=True)
    if service.chosen_python() and session.rehearsal:
        paragraph(layout, session.rehearsal.error, "ERROR")
    layout.operator("preferences.addon_show", text="Open Preferences").module = ADDON


def in_preferences(layout: UILayout, preferences: Preferences) -> None:
    """The device in use, the self-test, the installer and the paths."""
    service.warm()
    rehearsal = session.rehearsal
    assert rehearsal
    device = rehearsal.solution.device if rehearsal.solution else ""
    row = layout.row()
    if rehearsal.finished.is_set():
        row.label(text=f"Best device: {device.upper() or 'none'}", icon="SYSTEM")
    else:
        row.label(text=rehearsal.status, icon="TIME")
    row.operator("mamm.self_test")
    if rehearsal.error:
        paragraph(layout, rehearsal.error, "ERROR")
    if session.installation:
        _progress(layout)
    elif rehearsal.finished.is_set():
        _offer(layout, cpu=not device, gpu=device != "cuda")
    if installer.has_download():
        layout.operator("mamm.remove_solver", icon="TRASH")
    layout.prop(preferences, "python")
    layout.prop(preferences, "wheel_folder")


def _progress(layout: UILayout) -> None:
    """The install that is running, and its Cancel button."""
    if installation := session.installation:
        row, done = layout.row(align=True), installation.progress
        row.progress(factor=done, text=f"{installation.step} the solver {done:.0%}")
        row.operator("mamm.cancel_install", text="", icon="X")


def _offer(layout: UILayout, cpu: bool, gpu: bool) -> None:
    """A button for each solver that is wanted and can serve, with its size."""
    gpu = gpu and installer.has_nvidia_card()
    if cpu:
        _button(layout, "Install the Solver", cuda=False)
    if gpu:
        _button(layout, "Use the NVIDIA GPU", cuda=True)
    if (cpu or gpu) and (reason := installer.install_obstacle()):
        paragraph(layout, reason, "INFO")
    if session.install_failure:
        paragraph(layout, session.install_failure, "ERROR")


def _button(layout: UILayout, title: str, cuda: bool) -> None:
    download, on_disk = (size / 1000 for size in packages.MEGABYTES[cuda])
    row = layout.row()
    row.scale_y = 1.5
    row.operator("mamm.install_solver", text=title, icon="IMPORT").cuda = cuda
    paragraph(layout, f"About {download:.1f} GB to download, and {on_disk:.1f} GB on disk.")
