"""Finds what is animated along with a rig."""

from typing import Any

import bpy

from . import curves
from .channels import Curves


def dependents(rig: Any) -> list[Any]:
    """The objects that hang from a rig, or that it deforms."""
    children = set(rig.children_recursive)
    return [
        other
        for other in bpy.data.objects
        if other in children
        or any(
            isinstance(m, bpy.types.ArmatureModifier) and m.object == rig for m in other.modifiers
        )
    ]


def owners_of(rig: Any) -> list[Any]:
    """The data-blocks that a take keys: the rig, its armature, and its meshes' shape keys."""
    keys = (getattr(other.data, "shape_keys", None) for other in dependents(rig))
    return [rig, rig.data, *dict.fromkeys(key for key in keys if key and key.is_editable)]


def addressed(owner: int, action: Any, slot: Any) -> Curves:
    """A slot's curves, as those of the owner with that number."""
    return {(owner, c.data_path, c.array_index): c for c in curves.curves_in(action, slot)}
