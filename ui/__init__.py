"""Panels, overlays and gestures."""

from contextlib import ExitStack

from ..blender.properties.preferences import Preferences
from ..blender.registering import add_classes, classes_in
from . import (
    constraints,
    gestures,
    install,
    main,
    moves,
    overlays,
    pairs,
    results,
    settings,
    song,
    swaps,
)

CLASSES = classes_in(main, pairs, song, constraints, results, moves, swaps, settings, gestures)


def register(undo: ExitStack) -> None:
    """Add the sidebar's panels, the preferences' page and the overlays."""
    add_classes(undo, CLASSES)
    Preferences.painter = install.in_preferences
    overlays.register(undo)
    gestures.register(undo)
