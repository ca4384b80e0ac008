"""Plays a take with a change that has not been made yet, from a copy of its action."""

from dataclasses import dataclass

import bpy
from bpy.types import Action, Object

from ...blender.animation import actions
from ...blender.animation.owners import owners_of
from ...blender.properties.access import setup_of
from ...blender.properties.settings import by_uid
from ...blender.properties.take import Take
from ...blender.stubs import object_of
from ...core.edit.editing import Moves
from ..session import session
from .editing import Editor


@dataclass(frozen=True)
class Audition:
    """What it takes to go back. It holds no Blender data."""

    rig: int
    action: int
    copy: int
    """Session ids: the take's own action, and the one that stands in for it."""


def begin(take: Take, editor: Editor, moves: Moves) -> None:
    """Have the rig play a take with other moves, until `end`. Its own keys are not touched."""
    rig, own = object_of(take), take.action
    copy = actions.copied(own, owners_of(rig))
    copy.name, copy.use_fake_user = "Preview", False
    session.audition = Audition(rig.session_uid, own.session_uid, copy.session_uid)
    try:
        setup_of(rig).put_back()
        editor.audition(moves, copy)
        setup_of(rig).exchange(take, copy)
    except BaseException:
        end()
        raise


def end(*_: object) -> None:
    """Have the take as it was. No file and no undo step may ever hold the copy."""
    audition, session.audition = session.audition, None
    if not audition:
        return
    rig, own, copy = map(by_uid, (audition.rig, audition.action, audition.copy))
    if isinstance(rig, Object) and isinstance(own, Action) and copy:
        setup = setup_of(rig)
        setup.put_back()  # The channels that only the copy keyed.
        for take in (take for take in setup.takes if take.action == copy):
            setup.exchange(take, own)
    if copy:
        bpy.data.batch_remove([copy])
