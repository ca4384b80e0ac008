"""Puts newly baked frames into a take's action, and leaves the rest of it playing as it did."""

from bisect import bisect_left
from dataclasses import replace
from itertools import groupby

import bpy
import numpy as np
from bpy.types import Action, ActionChannelbag, FCurve, Object

from ...core.maths.series import Array
from ...core.rig.layout import UNCHANGED, Track
from ..animation import actions, curves
from ..animation.curves import KeyCache
from ..stubs import Owners
from .carry import KEY_PROPERTIES, EarlierTake, is_muted, is_users
from .thin import thin

TURN = 2 * np.pi
ROTATIONS = "rotation_quaternion", "rotation_axis_angle", "rotation_euler"
SAME_FORM = 0.1
"""Values of a rotation that are this near each other cannot be two forms of it."""


def splice(
    action: Action,
    owners: Owners,
    tracks: list[Track],
    frames: range,
    joined: tuple[bool, bool],
    earlier: EarlierTake,
    thinning: tuple[Array, float] | None,
    cache: KeyCache,
) -> list[Track]:
    """Replace the keys in some frames, and give the tracks that were written.

    `joined` says, of the first frame and the last, whether the tracks have the take's own pose
    there. `thinning` is the frames that must keep their keys, and the tolerance.
    """
    bags = {
        owner: actions.bag_of(action, owners[owner]) for owner in {t.address[0] for t in tracks}
    }
    found = {
        (owner, curve.data_path, curve.array_index): curve
        for owner, bag in bags.items()
        for curve in (bag.fcurves if bag else ())
    }
    pairs = []
    for track in [*tracks, *_at_rest(tracks, earlier, len(frames))]:
        bag, curve = bags.get(track.address[0]), found.get(track.address)
        if bag and not curve and track.added is not None and np.ptp(track.values - track.added):
            curve = _new_curve(bag, track, earlier)
        elif not curve or curve.is_empty or is_muted(curve) or is_users(track, earlier):
            continue
        pairs.append((track, curve))
    written, sparse = [], []
    for _, group in groupby(pairs, lambda pair: pair[0].address[:2]):
        for track, curve in _continued(list(group), frames, joined, cache):
            written.append(track)
            if not _set_values(curve, track, frames, not thinning, cache):
                sparse.append((track, curve))
    if sparse:
        fresh, lacking = bpy.data.actions.new("Splice"), [track for track, _ in sparse]
        try:
            actions.write(fresh, owners, lacking, frames.start)
            if thinning:
                thin(fresh, owners, lacking, frames.start, *thinning)
            for track, curve in sparse:
                owner, path, index = track.address
                new = actions.bag_of(fresh, owners[owner]).fcurves.find(path, index=index)
                _merge(curve, new, frames)
                cache.forget(curve)
        finally:
            bpy.data.actions.remove(fresh)
    action.update_tag()
    return written


def close_turns(action: Action, rig: Object, frames: range, cache: KeyCache) -> None:
    """End a loop's Euler curves whole turns from their start, or each cycle would twist on."""
    for curve in curves.curves_in(action, actions.slot_written_for(action, rig)):
        if curve.data_path.endswith("rotation_euler") and curve.modifiers:
            (start, first), (stop, last) = cache.of(curve)[[0, -1]].tolist()
            miss = (first - last + np.pi) % TURN - np.pi
            if (start, stop) == (frames.start, frames.stop) and abs(miss) > SAME_FORM:
                key = curve.keyframe_points[-1]
                key.co_ui.y += miss
                cache.forget(curve)


def _at_rest(tracks: list[Track], earlier: EarlierTake, count: int) -> list[Track]:
    """Tracks for what the take's bake added, and these frames have no need of."""
    baked = {track.address for track in tracks}
    return [
        Track((0, path, int(index)), "", np.full(count, value), added=value)
        for path, values in earlier.added.items()
        for index, value in values.items()
        if (0, path, int(index)) not in baked
    ]


def _new_curve(bag: ActionChannelbag, track: Track, earlier: EarlierTake) -> FCurve:
    curve = bag.fcurves.new(track.address[1], index=track.address[2])
    curve.group = bag.groups.get(track.group) or bag.groups.new(track.group)
    for frame in (earlier.frames[0], earlier.frames[-1] + earlier.loop):
        curve.keyframe_points.insert(frame, track.added or 0)
    if earlier.loop:
        curve.modifiers.new("CYCLES")
    return curve


def _continued(
    group: list[tuple[Track, FCurve]], frames: range, joined: tuple[bool, bool], cache: KeyCache
) -> list[tuple[Track, FCurve]]:
    """One property's tracks, in the form that its curves have where the two meet.

    A rotation has many forms. If the new frames spin once more than the old ones did, the keys
    after them take another form too, which leaves their poses as they were.
    """
    path, axes = group[0][0].address[1], [track.address[2] for track, _ in group]
    if not (path.endswith(ROTATIONS) and any(joined)):
        return group
    values = np.array([track.values for track, _ in group], float)
    old = np.array([[curve.evaluate(f) for f in (frames[0], frames[-1])] for _, curve in group])
    if np.abs(values[:, [0, -1]] - old)[:, joined].max() < SAME_FORM:
        return group
    forms, edge = _forms(path, axes), 0 if joined[0] else -1
    scale, shift = _nearest(forms, values[:, edge], old[:, edge])
    values = values * scale[:, None] + shift[:, None]
    if all(joined):
        scale, shift = _nearest(forms, old[:, -1], values[:, -1])
        for (_, curve), times, plus in zip(group, scale, shift, strict=True):
            if times != 1 or plus:
                _reform(curve, frames[-1], times, plus)
                cache.forget(curve)
    return [(replace(t, values=row), c) for (t, c), row in zip(group, values, strict=True)]


def _forms(path: str, axes: list[int]) -> list[tuple[Array, Array, Array]]:
    """The scales and shifts that leave a rotation as it is, and which of its parts are angles."""
    ones = np.ones(len(axes))
    if path.endswith("rotation_quaternion"):
        return [(sign * ones, 0 * ones, 0 * ones) for sign in (1, -1)]
    if path.endswith("rotation_axis_angle"):
        return [(sign * ones, 0 * ones, np.equal(axes, 0)) for sign in (1, -1)]
    # Whichever axis is the middle one of the order, only its own flipped form will come near.
    flipped = [(1 - 2 * np.equal(axes, middle), np.pi * ones, ones) for middle in axes]
    return [(ones, 0 * ones, ones), *flipped * (len(axes) == 3)]


def _nearest(
    forms: list[tuple[Array, Array, Array]], values: Array, wanted: Array
) -> tuple[Array, Array]:
    choices = [
        (scale, shift + angles * TURN * np.rint((wanted - values * scale - shift) / TURN))
        for scale, shift, angles in forms
    ]
    return min(choices, key=lambda form: np.abs(values * form[0] + form[1] - wanted).max())


def _reform(curve: FCurve, frame: int, scale: float, shift: float) -> None:
    """Scale and shift a curve from one frame on."""
    _split(curve, frame)
    later = curves.key_values(curve)[:, 0] >= frame
    for name in ("co", "handle_left", "handle_right"):
        points = curves.key_values(curve, name)
        points[later, 1] = points[later, 1] * scale + shift
        curve.keyframe_points.foreach_set(name, points.ravel())


def _split(curve: FCurve, frame: int) -> None:
    """Have a key at a frame. Blender shortens the handles beside it, so the shape stays."""
    if frame not in curves.key_values(curve)[:, 0]:
        curve.keyframe_points.insert(frame, curve.evaluate(frame))


def _set_values(
    curve: FCurve, track: Track, frames: range, is_dense: bool, cache: KeyCache
) -> bool:
    """The quick way, for a curve with a plain key in each frame, or still. Says if it served."""
    keys, least = cache.of(curve), UNCHANGED * track.unit
    if len(keys) <= 2:
        both = np.concatenate([keys[:, 1], track.values])
        if both.max() - both.min() <= least:
            return True
    first = bisect_left(keys[:, 0], frames.start)
    rows = slice(first, first + len(frames))
    is_dense = is_dense and np.array_equal(keys[rows, 0], np.arange(frames.start, frames.stop))
    if not (is_dense and cache.is_plain(curve, rows)):
        return False
    changed = np.flatnonzero(np.abs(keys[rows, 1] - track.values) > least)
    if len(changed):
        rows = slice(first + changed[0], first + changed[-1] + 1)
        keys[rows, 1] = track.values[changed[0] : changed[-1] + 1]
        curves.move_keys(curve, keys, rows)
    return True


def _merge(curve: FCurve, new: FCurve, frames: range) -> None:
    """Put one curve's keys among another's. The keys at the two ends keep their outer handles."""
    for frame in (frames[0], frames[-1]):
        _split(curve, frame)
    first, last = np.searchsorted(curves.key_values(curve)[:, 0], (frames[0], frames[-1]))
    merged = {}
    for name in KEY_PROPERTIES:
        old, inner = curves.key_values(curve, name), curves.key_values(new, name)
        if name.startswith("handle_left"):
            inner[0] = old[first]
        if name.startswith("handle_right") or name == "interpolation":
            inner[-1] = old[last]
        merged[name] = np.concatenate([old[:first], inner, old[last + 1 :]])
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(merged["co"]))
    for name, values in merged.items():
        curve.keyframe_points.foreach_set(name, values.ravel())
    curve.keyframe_points.handles_recalc()
