"""All that the add-on remembers while Blender runs. No file stores it, and no undo changes it.

It holds session ids in place of data-blocks, which an undo would leave dangling.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..blender.controls.kind import Memos

if TYPE_CHECKING:
    from bpy.utils.previews import ImagePreviewCollection

    from ..core.edit.editing import Moves
    from ..core.maths import Array
    from ..worker.client import Ticket, Worker
    from ..worker.install import Installation
    from ..worker.launch import Launch
    from .inputs.hearing import Song
    from .run import Job
    from .tools.browsing import Browser
    from .tools.editing import Editor
    from .tools.library import Import


@dataclass
class Live:
    """What live mode last did, and what it is waiting for."""

    rig: int = 0
    """The one that it was turned on for."""
    is_stale: bool = True
    watched: object = None
    job: Job | None = None
    action: int = 0
    """The preview's."""
    message: str = ""


@dataclass
class Listening:
    """The song that was last asked about, and what came of it."""

    asked: object = None
    rig: int = 0
    frames: range = range(0)
    ticket: Ticket | None = None
    song: Song | None = None
    """It stays on show while a correction is being heard."""
    levels: Array | None = None
    """From 0 to 1, how loud each of the frames is."""
    error: str = ""


@dataclass(frozen=True)
class Ghost:
    """What the drag that is under way would do if it ended now."""

    frames: range
    text: str
    operator: str
    arguments: dict[str, int]
    edit: Callable[[Editor], Moves] | None = field(default=None, compare=False)
    """For a change of moves, the same, to be shown on the rig meanwhile."""


@dataclass(frozen=True)
class Copied:
    """A move on the clipboard: frames of an action, and how many of the timeline they fill."""

    action: int
    mirrored: bool
    first: int
    last: int
    length: int


@dataclass
class Session:
    """There is one: `session`."""

    registered: ExitStack = field(default_factory=ExitStack)
    """Closing this takes the add-on out of Blender again."""
    worker: Worker | None = None
    rehearsal: Ticket | None = None
    """The worker's last warm-up or self-test."""
    warmed: Launch | None = None
    installation: Installation | None = None
    install_failure: str = ""
    job: Job | None = None
    """The one that a button started, and the panel's progress bar shows."""
    importing: Import | None = None
    skipped: list[str] = field(default_factory=list)
    """A line on each file that the last import passed over."""
    audition: ExitStack | None = None
    """Closing this ends what is on trial on a rig. It is closed before any undo."""
    ghost: Ghost | None = None
    copied: Copied | None = None
    browser: Browser | None = None
    has_played: bool = False
    icons: ImagePreviewCollection | None = None
    live: Live = field(default_factory=Live)
    listening: Listening = field(default_factory=Listening)
    memos: Memos = field(default_factory=Memos)


session = Session()
