"""The version of what is stored. docs/architecture.md says how to change it."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ..access import pin_of, setup_of, state_of

if TYPE_CHECKING:
    from .scene import SceneState
    from .setup import Setup

FORMAT_VERSION = 3


def stamp() -> None:
    """Record the version on every rig and scene that holds something of the add-on's."""
    rigs = [o for o in bpy.data.objects if o.type == "ARMATURE"]
    scenes = bpy.data.scenes
    holders: list[Object | Scene] = [rig for rig in rigs if rig.is_property_set("mamm")]
    holders += [
        s for s in scenes if state_of(s).rig or any(pin_of(m).is_pin for m in s.timeline_markers)
    ]
    for holder in holders:
        if holder.is_editable and _group(holder).format_version < FORMAT_VERSION:
            _group(holder).format_version = FORMAT_VERSION


def too_new(*holders: Object | Scene) -> str:
    """Why some rig's or scene's settings cannot be trusted, if a later release saved them."""
    for holder in holders:
        if _group(holder).format_version > FORMAT_VERSION:
            return f'"{holder.name}" was set up with a newer MAMM. Update the add-on.'
    return ""


def _group(holder: Object | Scene) -> "Setup | SceneState":
    return setup_of(holder) if isinstance(holder, Object) else state_of(holder)
