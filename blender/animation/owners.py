"""Finds what is animated along with a rig."""

import bpy
from bpy.types import Action, ActionSlot, Object

from ..stubs import Owner, Owners, armature_of
from . import curves
from .channels import Curves


def dependents(rig: Object) -> list[Object]:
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


def owners_of(rig: Object) -> Owners:
    """The data-blocks that a take keys: the rig, its armature, and its meshes' shape keys."""
    keys = (getattr(other.data, "shape_keys", None) for other in dependents(rig))
    editable = dict.fromkeys(key for key in keys if key and key.is_editable)
    companions: tuple[Owner, ...] = (armature_of(rig), *editable)
    return rig, *companions


def addressed(owner: int, action: Action, slot: ActionSlot | None) -> Curves:
    """A slot's curves, as those of the owner with that number."""
    return {(owner, c.data_path, c.array_index): c for c in curves.curves_in(action, slot)}
