"""Finds the data-blocks that a take keys, writes tracks into actions, and assigns them."""

from typing import cast

import bpy
from bpy.types import (
    Action,
    ActionChannelbag,
    ActionKeyframeStrip,
    ActionSlot,
    FCurve,
    NlaTrack,
    Object,
)

from ...core.bake.keys import keys_of
from ...core.rig import Address, Track
from ..stubs import Owner, Owners, armature_of, untyped
from . import curves
from .channels import Curves


def write(action: Action, owners: Owners, tracks: list[Track], start: int) -> None:
    """Key tracks from frame `start`, in a slot for each owner, replacing what that holds."""
    bags = {owner: bag_of(action, owners[owner]) for owner in {t.address[0] for t in tracks}}
    for bag in bags.values():
        bag.fcurves.clear()
    for track, keys in zip(tracks, keys_of(tracks, start), strict=True):
        curves.add_keys(new_curve(bags[track.address[0]], track), keys)


def new_curve(bag: ActionChannelbag, track: Track) -> FCurve:
    """An empty curve for a track, in its group."""
    curve = bag.fcurves.new(track.address[1], index=track.address[2])
    if track.group:
        curve.group = bag.groups.get(track.group) or bag.groups.new(track.group)
    return curve


def bag_of(action: Action, owner: Owner) -> ActionChannelbag:
    """The curves that an action has for a data-block. A slot is made for it if need be."""
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    slot = slot_written_for(action, owner) or action.slots.new(owner.id_type, owner.name)
    return cast("ActionKeyframeStrip", strip).channelbag(slot, ensure=True)


def curves_for(action: Action, owners: Owners) -> dict[Address, FCurve]:
    """All the curves that an action has for some data-blocks, muted ones too."""
    return {
        (number, curve.data_path, curve.array_index): curve
        for number, owner in enumerate(owners)
        if slot_written_for(action, owner)
        for curve in bag_of(action, owner).fcurves
    }


def copied(action: Action, owners: Owners) -> Action:
    """A copy whose slots have the present names of the data-blocks that they are for."""
    copy = action.copy()
    for owner in owners:
        if slot := slot_written_for(action, owner):
            copy.slots[slot.identifier].name_display = owner.name
    return copy


def assign(owner: Owner, action: Action | None, slot: ActionSlot | None) -> None:
    """Make an action play on a data-block. Blender alone would often leave it with no slot."""
    animation = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if action and slot:
        animation.action_slot = slot


def starred(owner: Owner) -> list[NlaTrack]:
    """The NLA tracks that play alone, and so would hide a take."""
    return [t for t in owner.animation_data.nla_tracks if t.is_solo] if owner.animation_data else []


def slot_written_for(action: Action, owner: Owner) -> ActionSlot | None:
    """The slot that `write` made for a data-block, or None.

    After a renaming, the only slot of the right type will do, except for one of many shape keys.
    """
    suitable = [slot for slot in action.slots if slot.target_id_type == owner.id_type]
    playing = [slot for slot in suitable if owner in slot.users()]
    if found := playing or [slot for slot in suitable if slot.name_display == owner.name]:
        return found[0]
    taken = owner.id_type == "KEY" and any(s.name_display in bpy.data.shape_keys for s in suitable)
    return suitable[0] if len(suitable) == 1 and not taken else None


def dependents(rig: Object) -> list[Object]:
    """The objects that hang from a rig, or that it deforms."""
    children = set(rig.children_recursive)
    modifiers = ((o, m) for o in bpy.data.objects for m in o.modifiers if m.type == "ARMATURE")
    deformed = {other for other, modifier in modifiers if untyped(modifier).object == rig}
    return [other for other in bpy.data.objects if other in children or other in deformed]


def owners_of(rig: Object) -> Owners:
    """The data-blocks that a take keys: the rig, its armature, and its meshes' shape keys."""
    keys = (getattr(other.data, "shape_keys", None) for other in dependents(rig))
    editable = dict.fromkeys(key for key in keys if key and key.is_editable)
    companions: tuple[Owner, ...] = (armature_of(rig), *editable)
    return rig, *companions


def addressed(owner: int, action: Action, slot: ActionSlot | None) -> Curves:
    """A slot's curves, as those of the owner with that number."""
    return {(owner, c.data_path, c.array_index): c for c in curves.curves_in(action, slot)}
