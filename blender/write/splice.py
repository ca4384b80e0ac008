"""Puts newly baked frames into a take's action, and leaves the rest of it playing as it did."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Action, FCurve, FModifierCycles

from ...core.bake.keys import Thinning, keys_of
from ...core.bake.pinning import EASE_SECONDS
from ...core.edit.diff import Remake
from ...core.maths.series import CONTEXT_ROWS, Array, reframed, rejoined, runs
from ...core.rig.layout import UNCHANGED, Address, Track
from ..animation import Curves, KeyCache, actions, curves
from ..stubs import Owners
from . import turns
from .ownership import HandKeys, Ownership

Pairs = list[tuple[Track, FCurve]]


@dataclass(frozen=True)
class Splice:
    """Some baked frames, and their place in a take. Frames here are the timeline's."""

    tracks: list[Track]
    start: int
    landmarks: Array
    """A flag for each of the tracks' frames whose pose is pinned."""
    frames: range
    """The take's, and for a loop the next, whose key carries the velocity and the travel on."""
    loop: bool
    remake: Array
    """A `Remake` for each of those."""
    fps: float
    tolerance: float | None
    """To thin the keys, in radians."""

    @property
    def baked(self) -> range:
        """The tracks' frames."""
        return range(self.start, self.start + len(self.landmarks))

    def thinning(self, rows: slice = slice(None)) -> Thinning | None:
        """How the keys in some of those are thinned."""
        return Thinning(self.tolerance, self.landmarks[rows]) if self.tolerance else None


def splice(
    action: Action, owners: Owners, new: Splice, old: Ownership, kept: HandKeys, cache: KeyCache
) -> Ownership:
    """Write new keys into the channels that an action owns, around the `kept` hand keys."""
    found, is_whole = actions.curves_for(action, owners), bool(new.remake.all())
    rests = {at: channel.rest for at, channel in old.channels.items() if at in found}
    numbers = {address[0] for address in (*rests, *(track.address for track in new.tracks))}
    bags = {number: actions.bag_of(action, owners[number]) for number in numbers}
    for address in list(rests):
        if is_whole and address not in kept and _is_as_baked(found[address]):
            cache.forget(found[address])
            bags[address[0]].fcurves.remove(found.pop(address))
            del rests[address]
        elif old.frames != new.frames:
            _trim(found[address], old.frames, new.frames)
            cache.forget(found[address])
    pairs = [(t, found[t.address]) for t in _with_rests(new, rests) if t.address in rests]
    # Any other curve that is there is the user's. In a part of a take, so is one that is missing.
    missing = (track for track in new.tracks if track.address not in found)
    fresh = [track for track in missing if is_whole or track.added is not None]
    whole = [t if is_whole else replace(t, values=np.full(len(new.frames), t.added)) for t in fresh]
    made = keys_of(whole, new.frames.start, new.thinning() if is_whole else None)
    for track, keys in zip(fresh, made, strict=True):
        curve = found[track.address] = actions.new_curve(bags[track.address[0]], track)
        curves.add_keys(curve, keys)
        rests[track.address] = track.added
        if not is_whole:
            pairs.append((track, curve))
        elif not (keys.handles or keys.is_stepped):
            cache.note_plain(curve, keys.points)
    pairs = [(track, curve) for track, curve in pairs if is_whole or not curves.is_muted(curve)]
    pairs = [pair for pair in pairs if not (pair[0].address in kept and pair[0].is_still)]
    with _unmodified([curve for _, curve in pairs]):
        for rows, group in _by_rows(pairs, new, kept, cache):
            for start, stop in runs(rows):
                _put(group, new, start, stop, cache)
    for track, curve in pairs:
        if _is_at_rest(track, curve, cache) and track.address not in kept:
            cache.forget(curve)
            bags[track.address[0]].fcurves.remove(found.pop(track.address))
            del rests[track.address]
    for number, bag in bags.items():
        if number and not bag.fcurves:  # Or the take would keep a companion from its own action.
            action.slots.remove(bag.slot)
    if new.loop or is_whole or old.frames != new.frames:
        _set_loop(action, {at: found[at] for at in rests}, new, cache)
    action.update_tag()
    return Ownership.of(found, rests, new.frames, kept, cache)


def _is_as_baked(curve: FCurve) -> bool:
    return not curves.is_muted(curve) and all(m.type == "CYCLES" for m in curve.modifiers)


def _is_at_rest(track: Track, curve: FCurve, cache: KeyCache) -> bool:
    """Whether a channel that a bake added has no more need of a curve."""
    if track.added is None or not _is_as_baked(curve):
        return False
    return bool(np.abs(cache.of(curve)[:, 1] - track.added).max() <= UNCHANGED * track.unit)


def _with_rests(new: Splice, rests: dict[Address, float | None]) -> list[Track]:
    """The tracks, and one for each channel that an earlier bake added and these frames leave."""
    baked = {track.address for track in new.tracks}
    return new.tracks + [
        Track(address, "", np.full(len(new.baked), rest), added=rest)
        for address, rest in rests.items()
        if rest is not None and address not in baked
    ]


def _trim(curve: FCurve, old: range, new: range) -> None:
    """Take out the keys in the frames that a take no longer has."""
    before = new[0], old[0], min(old[-1], new[0] - 0.01)
    for edge, first, last in (before, (new[-1], max(old[0], new[-1] + 0.01), old[-1])):
        if first <= last:
            with _unmodified([curve]):
                curves.split(curve, edge)
            curves.replace_keys(curve, first, last)


@contextmanager
def _unmodified(some: list[FCurve]) -> Iterator[None]:
    """Have curves evaluate as their keys say. A Noise modifier goes on over the new ones."""
    modifiers = [m for curve in some for m in curve.modifiers if not m.mute and m.type != "CYCLES"]
    for modifier in modifiers:
        modifier.mute = True
    try:
        yield
    finally:
        for modifier in modifiers:
            modifier.mute = False


def _by_rows(
    pairs: Pairs, new: Splice, kept: HandKeys, cache: KeyCache
) -> list[tuple[Array, Pairs]]:
    """The tracks' rows that are written, and for which. A hand key shields its whole property."""
    remake = reframed(new.remake, new.frames, new.baked, Remake.NOTHING)
    frames, shields = np.array(new.baked), dict[tuple[int, str], Array]()
    for track, curve in (pair for pair in pairs if pair[0].address in kept):
        # A key shapes its curve as far as the keys beside it.
        times, keyed = np.r_[-np.inf, cache.of(curve)[:, 0], np.inf], kept[track.address]
        firsts = times[np.searchsorted(times, keyed - 0.5) - 1].clip(min=keyed[0] - len(frames))
        lasts = times[np.searchsorted(times, keyed + 0.5)]
        near = np.searchsorted(firsts, frames, "right") > np.searchsorted(lasts, frames)
        if new.loop:
            near[[0, -1]] = near[[0, -1]].any()
        name = track.address[:2]
        shields[name] = shields.get(name, near) | near
    groups: dict[tuple[int, str] | None, Pairs] = defaultdict(list)
    for pair in pairs:
        groups[pair[0].address[:2] if pair[0].address[:2] in shields else None].append(pair)
    return [
        (remake > (shields[name] * Remake.ROOT if name else Remake.NOTHING), group)
        for name, group in groups.items()
    ]


def _put(pairs: Pairs, new: Splice, start: int, stop: int, cache: KeyCache) -> None:
    """Key some of the tracks' rows. Whatever gap is left to the keys beside them is eased away."""
    first, last = max(start - CONTEXT_ROWS, 0), min(stop + CONTEXT_ROWS, len(new.baked))
    around, joined = new.baked[first:last], np.array([start > first, stop < last])
    values = np.array([track.values[first:last] for track, _ in pairs], float)
    is_kept = (np.arange(first, last) < start) | (np.arange(first, last) >= stop)
    # The frame on each side is keyed too, as it is, so that a sparse curve keeps its shape beyond.
    rows = slice(start - joined[0], stop + joined[1])
    inner, frames = slice(rows.start - first, rows.stop - first), new.baked[rows]

    def wanted_now() -> Array:
        beside, wanted = np.array(around)[is_kept].tolist(), values.copy()
        wanted[:, is_kept] = [list(map(curve.evaluate, beside)) for _, curve in pairs]
        return wanted

    wanted = wanted_now()
    is_apart = (np.abs(values - wanted) > turns.SAME_FORM).any(1)
    apart = {pairs[number][0].address[:2] for number in np.flatnonzero(is_apart)}
    for name in (name for name in apart if name[1].endswith(turns.ROTATIONS)):
        numbers = [n for n, (track, _) in enumerate(pairs) if track.address[:2] == name]
        parts = [pairs[number][1] for number in numbers]
        values[numbers] = turns.continued(parts, values[numbers], around, frames, joined)
        for curve in parts:
            cache.forget(curve)
    wanted, known = wanted_now() if apart else wanted, is_kept | new.landmarks[first:last]
    eased = rejoined(values.T, wanted.T, known, EASE_SECONDS * new.fps).T
    sparse = []
    for (track, curve), stepped, smooth in zip(pairs, wanted, eased, strict=True):
        row = (stepped if track.stepped else smooth)[inner]
        if not _set_values(curve, row, UNCHANGED * track.unit, frames, not new.tolerance, cache):
            sparse.append((replace(track, values=row), curve))
    made = keys_of([track for track, _ in sparse], frames.start, new.thinning(rows))
    for (_, curve), keys in zip(sparse, made, strict=True):
        for frame in (frames[0], frames[-1]):
            curves.split(curve, frame)
        curves.replace_keys(curve, frames[0], frames[-1], keys)
        cache.forget(curve)


def _set_values(
    curve: FCurve, values: Array, least: float, frames: range, is_dense: bool, cache: KeyCache
) -> bool:
    """The quick way, for a curve with a plain key in each frame, or still. Says if it served."""
    keys = cache.of(curve)
    if len(keys) == 2 and keys[0, 0] <= frames[0] and keys[1, 0] >= frames[-1]:
        both = np.concatenate([keys[:, 1], values])
        if both.max() - both.min() <= least:
            return True
    first = int(keys[:, 0].searchsorted(np.float32(frames.start)))
    rows = slice(first, first + len(frames))
    is_dense = is_dense and len(keys) >= rows.stop and keys[first, 0] == frames.start
    if not (is_dense and curves.is_dense(keys[rows]) and cache.is_plain(curve, rows)):
        return False
    changed = np.flatnonzero(np.abs(keys[rows, 1] - values) > least)
    if len(changed):
        rows = slice(first + changed[0], first + changed[-1] + 1)
        keys[rows, 1] = values[changed[0] : changed[-1] + 1]
        curves.move_keys(curve, keys, rows)
    return True


def _set_loop(action: Action, owned: Curves, new: Splice, cache: KeyCache) -> None:
    """Have the curves repeat, or not. A loop's last key lies just past the action's range."""
    for (_, path, _), curve in owned.items():
        cycles = next((m for m in curve.modifiers if m.type == "CYCLES"), None)
        if new.loop and not cycles:
            added = cast("FModifierCycles", curve.modifiers.new("CYCLES"))
            if not path.endswith(("rotation_quaternion", "rotation_axis_angle")):
                added.mode_before = added.mode_after = "REPEAT_OFFSET"
            curve.keyframe_points.handles_recalc()
        elif cycles and action.use_frame_range and not new.loop:
            curve.modifiers.remove(cycles)
        if new.loop and path.endswith("rotation_euler") and turns.close_turns(curve, new.frames):
            cache.forget(curve)
    action.use_frame_range = new.loop
    if new.loop:
        action.frame_range = new.frames[0], new.frames[-2]
