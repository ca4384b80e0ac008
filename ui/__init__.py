"""Panels, overlays and gestures."""

from contextlib import ExitStack

from ..blender.properties.preferences import Preferences
from ..blender.registering import add_classes
from . import (
    constraints,
    gestures,
    main,
    moves,
    overlays,
    preferences,
    results,
    route,
    settings,
    song,
    swaps,
)

CLASSES = tuple(
    cls
    for module in (main, song, route, constraints, results, moves, swaps, settings, gestures)
    for cls in module.CLASSES
)


def register(undo: ExitStack) -> None:
    """Add the sidebar's panels, the preferences' page and the overlays."""
    add_classes(undo, CLASSES)
    Preferences.painter = preferences.draw
    overlays.register(undo)
    gestures.register(undo)
