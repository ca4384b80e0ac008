"""Plays a take with a change that has not been made yet, from a copy of its action."""

from collections.abc import Callable
from dataclasses import dataclass

import bpy
from bpy.types import Action, Object

from ...blender.animation import actions
from ...blender.properties.access import setup_of
from ...blender.properties.settings import by_uid
from ...blender.properties.take import Take
from ...blender.stubs import object_of
from ...core.edit.editing import Moves
from .editing import Editor


@dataclass(frozen=True)
class Audition:
    """What it takes to go back. It holds no Blender data."""

    rig: int
    action: int
    copy: int
    """Session ids: the take's own action, and the one that stands in for it."""
    trail: str


@dataclass
class State:
    """The audition that is under way."""

    audition: Audition | None = None


state = State()


def begin(take: Take, editor: Editor, moves: Moves) -> None:
    """Have the rig play a take with other moves, until `end`. Its own keys are not touched."""
    rig, own, copy = object_of(take), take.action, take.action.copy()
    copy.name, copy.use_fake_user = "Preview", False
    state.audition = Audition(rig.session_uid, own.session_uid, copy.session_uid, take.trail)
    try:
        _exchange(take, copy)
        editor.bake_only(moves)
    except BaseException:
        end()
        raise


@bpy.app.handlers.persistent
def end(*_: object) -> None:
    """Have the take as it was. No file and no undo step may ever hold the copy."""
    audition, state.audition = state.audition, None
    if not audition:
        return
    rig, own, copy = map(by_uid, (audition.rig, audition.action, audition.copy))
    if isinstance(rig, Object) and isinstance(own, Action) and copy:
        setup = setup_of(rig)
        for take in (take for take in setup.takes if take.action == copy):
            _exchange(take, own)
            take.trail = audition.trail
        if setup.active_take:  # This puts back the channels that only the copy keyed.
            setup.play(setup.active_take)
    if copy:
        bpy.data.batch_remove([copy])


def _exchange(take: Take, action: Action) -> None:
    """Put an action in the place of a take's, of which it is a copy or the original."""
    for owner in (entry.owner for entry in setup_of(object_of(take)).originals if entry.owner):
        animation = owner.animation_data
        if animation and animation.action == take.action:
            slot = animation.action_slot
            actions.assign(owner, action, slot and action.slots[slot.identifier])
    take.action = action


def _handlers() -> tuple[list[Callable[..., None]], ...]:
    handlers = bpy.app.handlers
    return handlers.save_pre, handlers.load_pre, handlers.undo_pre, handlers.redo_pre


def register() -> None:
    """End an audition before whatever would keep it."""
    for handlers in _handlers():
        handlers.append(end)


def unregister() -> None:
    """End any audition, and stop watching."""
    for handlers in _handlers():
        handlers.remove(end)
    end()
