"""The version of what is stored. docs/architecture.md says how to change it."""

from typing import Any

import bpy

FORMAT_VERSION = 1


def stamp() -> None:
    """Record the version on every rig and scene that holds something of the add-on's."""
    rigs: list[Any] = [o for o in bpy.data.objects if o.type == "ARMATURE"]
    scenes: list[Any] = list(bpy.data.scenes)
    holders = [rig for rig in rigs if rig.is_property_set("mamm")]
    holders += [s for s in scenes if s.mamm.rig or any(m.mamm.is_pin for m in s.timeline_markers)]
    for holder in holders:
        if holder.is_editable and holder.mamm.format_version < FORMAT_VERSION:
            holder.mamm.format_version = FORMAT_VERSION


def too_new(*holders: Any) -> str:
    """Why some rig's or scene's settings cannot be trusted, if a later release saved them."""
    for holder in holders:
        if holder.mamm.format_version > FORMAT_VERSION:
            return f'"{holder.name}" was set up with a newer MAMM. Update the add-on.'
    return ""
