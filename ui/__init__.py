"""Panels, overlays and gestures."""

import bpy

from ..blender.properties.preferences import Preferences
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


def register() -> None:
    """Add the sidebar's panels, the preferences' page and the overlays."""
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    Preferences.painter = preferences.draw
    overlays.register()
    gestures.register()


def unregister() -> None:
    """Remove them."""
    gestures.unregister()
    overlays.unregister()
    Preferences.painter = None
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
