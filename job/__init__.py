"""Capture, solve, bake: the one path that buttons, live mode, scripts and the command share."""

import bpy

from ..blender.read import capture
from . import live, run
from .background import installer, service
from .inputs import hearing
from .tools import audition, suggest


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    run.cancel()
    live.stop()
    suggest.forget()
    hearing.forget()
    capture.forget()


def register() -> None:
    """Watch for edits and for other files. The worker starts only when it is first wanted."""
    bpy.app.handlers.load_pre.append(_leave_file)
    live.register()
    audition.register()


def unregister() -> None:
    """Leave nothing running."""
    audition.unregister()
    live.unregister()
    bpy.app.handlers.load_pre.remove(_leave_file)
    _leave_file()
    installer.cancel_install()
    service.shut_down()
