"""The add-on's page in the preferences."""

from bpy.types import UILayout

from ..blender.properties.preferences import Preferences
from ..job.background import installer, service
from ..job.session import session
from . import install
from .base import paragraph


def draw(layout: UILayout, preferences: Preferences) -> None:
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
        install.progress(layout)
    elif rehearsal.finished.is_set():
        install.offer(layout, cpu=not device, gpu=device != "cuda")
    if installer.has_download():
        layout.operator("mamm.remove_solver", icon="TRASH")
    layout.prop(preferences, "python")
    layout.prop(preferences, "wheel_folder")
