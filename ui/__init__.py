"""Panels, overlays and gestures."""

from contextlib import ExitStack

from ..blender.properties.preferences import Preferences
from ..blender.registering import add_classes, add_handler, classes_in
from ..job.session import session
from . import (
    browser,
    cast,
    constraints,
    gestures,
    install,
    layers,
    main,
    moves,
    overlays,
    pairs,
    results,
    settings,
    song,
)

CLASSES = classes_in(
    *(main, results, moves, layers, cast, song, constraints, settings, pairs), *(browser, gestures)
)
"""In the sidebar's order. Those that are open, from a character to an export, come first."""


def _note_playback(*_: object) -> None:
    session.has_played = True


def register(undo: ExitStack) -> None:
    """Add the sidebar's panels, the preferences' page and the overlays."""
    add_classes(undo, CLASSES)
    Preferences.painter = install.in_preferences
    add_handler(undo, _note_playback, "animation_playback_pre")
    for module in (overlays, gestures, browser):
        module.register(undo)
