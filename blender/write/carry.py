"""Carries what the user keyed on a take into the take that is baked from it.

The bake owns the channels that the source keys and those that a bake added, within the take's
frames. Everything else is the user's. So the result starts as a copy of the earlier action, and
the new keys are put into that.
"""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, ActionChannelbag, FCurve

from ...core.maths.series import Array
from ...core.rig.layout import Address, Layout, Resting, Track
from ..animation import actions, curves
from ..animation.channels import Curves
from ..stubs import Owner, Owners

SHAPE = ("co", "handle_left", "handle_right", "handle_left_type", "handle_right_type")
KEY_PROPERTIES = (*SHAPE, "interpolation", "easing", "type", "back", "amplitude", "period")


@dataclass(frozen=True)
class EarlierTake:
    """A take to carry from. It holds no Blender data."""

    action: int
    """The session id of its action."""
    frames: range
    loop: bool
    added: Resting
    """The channels that its bake may have added, from `added_channels`."""


def added_channels(layout: Layout, resting: Resting, bones: tuple[str, ...] | None) -> Resting:
    """The part of `resting` that a bake of some bones, or of all, writes to."""
    names = layout.skeleton.names
    paths = {
        path
        for (_, path, _), (node, _) in layout.cells.items()
        if path in resting and (bones is None or not node or names[node] in bones)
    }
    return {path: resting[path] for path in paths}


def without_carried(played: Curves, layout: Layout, resting: Resting) -> Curves:
    """A take's curves, less the user's transforms, which would count twice if baked as well."""
    return {
        at: curve
        for at, curve in played.items()
        if at not in layout.cells or layout.keyed[layout.cells[at]] or _is_in(resting, at)
    }


def carry_over(
    earlier: EarlierTake, fresh: Action, owners: Owners, tracks: list[Track]
) -> tuple[Action, list[Track]]:
    """The action that replaces `fresh`, which `tracks` were written to, and the tracks it holds."""
    old = next((a for a in bpy.data.actions if a.session_uid == earlier.action), None)
    if not (old and old.layers and old.layers[0].strips):
        return fresh, tracks
    merged = old.copy()
    try:
        bags = {
            number: _bag_for(owners[number], old, merged)
            for number in {track.address[0] for track in tracks} | {0}
        }
        written = [t for t in tracks if _put(t, fresh, owners, bags[t.address[0]], earlier)]
        _drop_added(bags[0], {track.address for track in tracks}, earlier)
        if fresh.use_frame_range or earlier.loop:
            merged.frame_start, merged.frame_end = fresh.frame_start, fresh.frame_end
            merged.use_frame_range = fresh.use_frame_range
    except BaseException:
        bpy.data.actions.remove(merged)
        raise
    name = fresh.name
    bpy.data.actions.remove(fresh)
    merged.name = name
    return merged, written


def _is_in(resting: Resting, address: Address) -> bool:
    return not address[0] and str(address[2]) in resting.get(address[1], {})


def is_users(track: Track, earlier: EarlierTake) -> bool:
    """Whether a curve that a take has for a track is one that the user added."""
    return track.added is not None and not _is_in(earlier.added, track.address)


def is_muted(curve: FCurve) -> bool:
    """Whether a curve, or its group, is muted."""
    return bool(curve.mute or (curve.group and curve.group.mute))


def _bag_for(owner: Owner, old: Action, merged: Action) -> ActionChannelbag:
    """The owner's curves in the copy, in a slot that bears its present name."""
    playing = (slot for slot in old.slots if owner in slot.users())
    slot = next(playing, None) or actions.slot_written_for(old, owner)
    slot = merged.slots[slot.identifier] if slot else merged.slots.new(owner.id_type, owner.name)
    slot.name_display = owner.name
    return actions.ensure_bag(merged, slot)


def _put(
    track: Track, fresh: Action, owners: Owners, bag: ActionChannelbag, earlier: EarlierTake
) -> bool:
    """Put a track's new keys among the earlier take's curves, unless the user's curve stands."""
    owner, path, index = track.address
    curve = bag.fcurves.find(path, index=index)
    if curve and (is_users(track, earlier) or is_muted(curve)):
        return False
    if not curve:
        curve = bag.fcurves.new(path, index=index)
        if track.group:
            curve.group = bag.groups.get(track.group) or bag.groups.new(track.group)
    baked = actions.bag_of(fresh, owners[owner]).fcurves.find(path, index=index)
    _drop_baked_modifiers(curve, earlier, is_loop=bool(baked.modifiers))
    if baked.modifiers and not curve.modifiers:
        cycles = curve.modifiers.new("CYCLES")
        for mode in ("mode_before", "mode_after"):
            setattr(cycles, mode, getattr(baked.modifiers[0], mode))
    first, last = baked.range()[:]
    times = curves.key_values(curve)[:, 0]
    outside = _outside(curve, earlier) & ((times < first) | (times > last))
    names = KEY_PROPERTIES if outside.any() else (*SHAPE, "interpolation")
    keys = {name: curves.key_values(baked, name) for name in names}
    if outside.any():
        keys = {n: np.concatenate([curves.key_values(curve, n)[outside], keys[n]]) for n in names}
    order = np.argsort(keys["co"][:, 0])
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(order))
    for name, values in keys.items():
        curve.keyframe_points.foreach_set(name, values[order].ravel())
    curve.keyframe_points.handles_recalc()
    return True


def _outside(curve: FCurve, earlier: EarlierTake) -> Array:
    """Which keys lie outside a take's frames. A loop's bake has one frame more."""
    times = curves.key_values(curve)[:, 0]
    return (times < earlier.frames[0]) | (times > earlier.frames[-1] + earlier.loop)


def _drop_baked_modifiers(curve: FCurve, earlier: EarlierTake, is_loop: bool) -> None:
    """What a modifier did within the take is in the new keys, and must not be done again."""
    for modifier in list(curve.modifiers):
        elsewhere = modifier.use_restricted_range and (
            modifier.frame_end < earlier.frames[0] or modifier.frame_start > earlier.frames[-1]
        )
        repeats = modifier.type == "CYCLES" and is_loop == earlier.loop
        if not (modifier.mute or elsewhere or repeats):
            curve.modifiers.remove(modifier)


def _drop_added(bag: ActionChannelbag, written: set[Address], earlier: EarlierTake) -> None:
    """Take out what the earlier bake added, and this one has no need of."""
    for curve in list(bag.fcurves):
        address = 0, curve.data_path, curve.array_index
        if address in written or not _is_in(earlier.added, address) or is_muted(curve):
            continue
        outside, keys = _outside(curve, earlier), curve.keyframe_points
        if not outside.any():
            bag.fcurves.remove(curve)
            continue
        for index in np.flatnonzero(~outside)[::-1].tolist():
            keys.remove(keys[index], fast=True)
        for frame in (earlier.frames[0], earlier.frames[-1]):
            keys.insert(frame, earlier.added[curve.data_path][str(curve.array_index)])
