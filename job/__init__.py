"""Read, solve, bake: the one path that buttons, live mode, scripts and the command share."""

from contextlib import ExitStack

from ..blender.controls.kind import Memos
from ..blender.controls.labels import Label
from ..blender.registering import add_handler
from . import live, run
from .background import installer, service
from .inputs import hearing
from .session import session
from .tools import audition, blocking, suggest


def _leave_file(*_: object) -> None:
    audition.end()
    run.cancel()
    live.stop()
    suggest.forget()
    hearing.forget()
    session.memos, session.skipped = Memos(), []


def register(undo: ExitStack) -> None:
    """Watch for edits and for other files. The worker starts only when it is first wanted."""
    for end in (service.shut_down, installer.cancel_install, _leave_file):
        undo.callback(end)
    add_handler(undo, _leave_file, "load_pre")
    add_handler(undo, audition.end, "save_pre", "undo_pre", "redo_pre")
    Label.on_place = blocking.pace_quietly
    live.register(undo)
