"""Blender's own importers and exporters are add-ons, which a user may have switched off."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import addon_utils

from ...core.errors import MammError

FBX, GLTF = "io_scene_fbx", "io_scene_gltf2"


@contextmanager
def switched_on(addon: str) -> Iterator[None]:
    """Have one of them on for a while. The preferences stay as they are."""
    if getattr(sys.modules.get(addon), "__addon_enabled__", False):
        yield
        return
    if not addon_utils.enable(addon):
        raise MammError(f'This Blender lacks its add-on "{addon}". Install Blender again.')
    try:
        yield
    finally:
        addon_utils.disable(addon)
