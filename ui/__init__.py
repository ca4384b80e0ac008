"""Panels and overlays."""

import bpy

from ..properties.preferences import Preferences
from . import constraints, main, overlays, preferences, results, settings

CLASSES = (*main.CLASSES, *constraints.CLASSES, *results.CLASSES, *settings.CLASSES)

_register_panels, _unregister_panels = bpy.utils.register_classes_factory(CLASSES)


def register() -> None:
    """Add the sidebar's panels, the preferences' page and the overlays."""
    _register_panels()
    Preferences.painter = preferences.draw
    overlays.register()


def unregister() -> None:
    """Remove them."""
    overlays.unregister()
    Preferences.painter = None
    _unregister_panels()
