"""Writes tracks into actions, and assigns them."""

from typing import cast

import bpy
import numpy as np
from bpy.types import Action, ActionChannelbag, ActionKeyframeStrip, ActionSlot, FCurve

from ...core.rig.layout import Track
from ..stubs import Owner, Owners
from . import curves


def write(
    action: Action, owners: Owners, tracks: list[Track], start: int, loop: bool = False
) -> None:
    """Key tracks from frame `start`, in a slot for each owner, replacing what the action holds.

    A loop's tracks end with the first frame of the next cycle. That key lies just past the
    action's range, where it carries the velocity and the travel over the seam.
    """
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    if not layer.strips:
        layer.strips.new(type="KEYFRAME")
    strip = _strip_of(action)
    for bag in list(strip.channelbags):
        strip.channelbags.remove(bag)
    bags, groups = {}, {}
    for track in tracks:
        owner, path, index = track.address
        if owner not in bags:
            block = owners[owner]
            slot = slot_written_for(action, block) or action.slots.new(block.id_type, block.name)
            bags[owner] = ensure_bag(action, slot)
        bag = bags[owner]
        curve = bag.fcurves.new(path, index=index)
        if track.group:
            if (owner, track.group) not in groups:
                groups[owner, track.group] = bag.groups.new(track.group)
            curve.group = groups[owner, track.group]
        if loop:
            cycles = cast("bpy.types.FModifierCycles", curve.modifiers.new("CYCLES"))
            if not path.endswith(("rotation_quaternion", "rotation_axis_angle")):
                cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
        _key(curve, track, start)
    action.use_frame_range = loop
    if loop:
        action.frame_range = start, start + len(tracks[0].values) - 2


def bag_of(action: Action, owner: Owner) -> ActionChannelbag:
    """The curves that `write` made for an owner."""
    return _strip_of(action).channelbag(slot_written_for(action, owner))


def ensure_bag(action: Action, slot: ActionSlot) -> ActionChannelbag:
    """A slot's curves in an action that has a strip, made if there are none."""
    return _strip_of(action).channelbag(slot, ensure=True)


def assign(owner: Owner, action: Action | None, slot: ActionSlot | None) -> None:
    """Make an action play on a data-block. Blender alone would often leave it with no slot."""
    animation = owner.animation_data or owner.animation_data_create()
    animation.action = action
    if action and slot:
        animation.action_slot = slot


def slot_written_for(action: Action, owner: Owner) -> ActionSlot | None:
    """The slot that `write` made for a data-block, or None.

    After a renaming, the only slot of the right type will do, except for one of many shape keys.
    """
    suitable = [slot for slot in action.slots if slot.target_id_type == owner.id_type]
    for slot in suitable:
        if slot.name_display == owner.name:
            return slot
    taken = owner.id_type == "KEY" and any(s.name_display in bpy.data.shape_keys for s in suitable)
    return suitable[0] if len(suitable) == 1 and not taken else None


def _strip_of(action: Action) -> ActionKeyframeStrip:
    return cast("ActionKeyframeStrip", action.layers[0].strips[0])


def _key(curve: FCurve, track: Track, start: int) -> None:
    values = track.values
    needed = np.ones(len(values), bool)
    if track.stepped or np.ptp(values) < 1e-6 * track.unit:
        needed[1:-1] = track.stepped & (values[1:-1] != values[:-2])
    frames = np.flatnonzero(needed)
    keys = curve.keyframe_points
    keys.add(len(frames))
    keys.foreach_set("co", np.stack([frames + start, values[frames]], 1, dtype=np.float32).ravel())
    if track.stepped:
        keys.foreach_set("interpolation", np.full(len(frames), curves.CONSTANT, np.int32))
    if len(frames) > 2:  # With a key in each frame, smoothing only triples the time.
        curve.auto_smoothing = "NONE"
    keys.handles_recalc()
