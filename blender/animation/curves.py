"""Reads F-curves from slotted actions."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from bpy.types import Action, ActionSlot, FCurve, Scene
from bpy_extras.anim_utils import action_get_channelbag_for_slot

from ...core.bake.keys import Keys
from ...core.errors import MammError
from ...core.maths import Array
from ..stubs import Owner

CONSTANT, LINEAR, BEZIER = range(3)
"""Blender's numbers for a key's interpolation."""
FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)
"""Its numbers for a handle's type."""
STYLE = {
    "interpolation": BEZIER,
    "handle_left_type": AUTO_CLAMPED,
    "handle_right_type": AUTO_CLAMPED,
}
"""What shapes the curve beside a key, and how a new key has it."""
LOOKS = {"easing": 0, "type": 0, "back": 1.70158, "amplitude": 0.8, "period": 4.1}
"""The rest of what a key has beside its points, likewise."""
HANDLE_STEPS = 48, 1000
"""The parts of a frame, and of a value, to which a handle is compared. Thirds come out whole."""
KEYS_PER_CALL = 30
"""Copying this many keys in bulk takes as long as one call, for one frame or one key."""
FEW_FRAMES = 50
"""Evaluating a curve at this many frames takes as long as setting its arrays up."""


def curves_in(action: Action | None, slot: ActionSlot | None) -> list[FCurve]:
    """The curves of a slot that Blender plays."""
    bag = action_get_channelbag_for_slot(action, slot) if action and slot else None
    listed: Iterable[FCurve] = bag.fcurves if bag else ()
    return [curve for curve in listed if not (curve.is_empty or is_muted(curve))]


def is_muted(curve: FCurve) -> bool:
    """Whether a curve, or its group, is muted."""
    return bool(curve.mute or (curve.group and curve.group.mute))


def playing(owner: Owner | Scene) -> list[FCurve]:
    """The curves that a data-block's active action plays on it."""
    animation = owner.animation_data
    return curves_in(animation.action, animation.action_slot) if animation else []


def slot_for(action: Action, owner: Owner, preferred: str = "") -> ActionSlot | None:
    """The slot of an action that is meant for a data-block, or None."""
    suitable = [s for s in action.slots if s.target_id_type in {owner.id_type, "UNSPECIFIED"}]
    for slot in suitable:
        if slot.identifier == preferred:
            return slot
    for slot in suitable:
        if slot.name_display == owner.name:
            return slot
    if owner.id_type != "OBJECT":
        return None
    posing = [
        [c for c in curves_in(action, s) if c.data_path.startswith("pose.")] for s in suitable
    ]
    fits = [sum(value_of(owner, c.data_path, c.array_index) is not None for c in p) for p in posing]
    if len(fits) > 1 and max(fits) and fits.count(max(fits)) > 1:
        raise MammError(
            f'Several slots of "{action.name}" fit "{owner.name}". Assign the action to the rig, '
            "and choose its slot in the Action editor."
        )
    return suitable[fits.index(max(fits))] if suitable else None


def value_of(owner: Owner, path: str, index: int) -> object:
    """The present value of a property that can be animated, or None if there is none."""
    try:
        value = owner.path_resolve(path)
        return value if isinstance(value, str | int | float) else value[index]
    except (ValueError, IndexError, TypeError):
        return None


def key_values(curve: FCurve, name: str = "co") -> Array:
    """One property of all a curve's keys: (keys, 2) for a point, and otherwise (keys,)."""
    keys = curve.keyframe_points
    is_point = name in {"co", "handle_left", "handle_right"}
    is_float = is_point or name in {"back", "amplitude", "period"}
    # Blender copies in bulk only into the type that it stores.
    kind = np.float32 if is_float else np.uint8 if name in STYLE else np.int32
    values = np.empty(len(keys) * (1 + is_point), kind)
    keys.foreach_get(name, values)
    return values.reshape(-1, 2) if is_point else values


def add_keys(curve: FCurve, keys: Keys) -> None:
    """Give an empty curve some keys."""
    if len(keys.points) > 2:  # With a key in each frame, smoothing only triples the time.
        curve.auto_smoothing = "NONE"
    _set_columns(curve, _columns(keys))


def replace_keys(curve: FCurve, first: float, last: float, keys: Keys | None = None) -> None:
    """Put some keys, or none, in the place of those from one frame to another.

    Keys that were at the two ends keep their outer handles, so the curve beyond stays as it is.
    """
    times, given = key_values(curve)[:, 0], _columns(keys) if keys else {}
    start, stop = np.searchsorted(times, first), np.searchsorted(times, last, "right")
    count, columns = len(given.get("co", ())), {}
    for name in ("co", "handle_left", "handle_right", *STYLE, *LOOKS):
        old = key_values(curve, name)
        new = np.empty((count, *old.shape[1:]), old.dtype)
        if count:
            new[:] = given.get(name, (STYLE | LOOKS).get(name, given["co"]))
        # Beside a free handle, Blender would move a kept one that is aligned or automatic.
        if count and start < stop and not (name.endswith("_type") and name in given):
            if name.startswith("handle_left") and times[start] == first:
                new[0] = old[start]
            if name.startswith(("handle_right", "interpolation")) and stop < len(times):
                new[-1] = old[stop - 1]
        columns[name] = np.concatenate([old[:start], new, old[stop:]])
    curve.keyframe_points.clear()
    _set_columns(curve, columns)


def split(curve: FCurve, frame: int) -> None:
    """Have a key at a frame. Blender shortens the handles beside it, so the shape stays."""
    if frame not in key_values(curve)[:, 0]:
        curve.keyframe_points.insert(frame, curve.evaluate(frame))


def _columns(keys: Keys) -> dict[str, Array]:
    """`key_values` for some keys, where they are not a new key's."""
    columns, count = {"co": keys.points}, len(keys.points)
    if keys.is_stepped:
        columns["interpolation"] = np.full(count, CONSTANT, np.uint8)
    for side, places in zip(("handle_left", "handle_right"), keys.handles or (), strict=False):
        columns[f"{side}_type"] = np.full(count, FREE, np.uint8)
        columns[side] = places.astype(np.float32)
    return columns


def _set_columns(curve: FCurve, columns: dict[str, Array]) -> None:
    curve.keyframe_points.add(len(columns["co"]))
    for name, values in columns.items():
        curve.keyframe_points.foreach_set(name, values.ravel())
    curve.keyframe_points.handles_recalc()


def is_dense(keys: Array) -> bool:
    """Whether some `key_values` lie on whole frames in a row."""
    first = int(keys[0, 0]) if len(keys) else 0
    return bool((keys[:, 0] == _whole_frames(first, len(keys))).all())


@lru_cache(8)
def _whole_frames(first: int, count: int) -> Array:
    return np.arange(first, first + count, dtype=np.float32)


def move_keys(curve: FCurve, keys: Array, rows: slice) -> None:
    """Give a curve other `key_values`, which differ from its own only in some rows."""
    points = curve.keyframe_points
    if len(keys[rows]) * KEYS_PER_CALL < len(keys):
        for point, place in zip(points[rows], keys[rows].tolist(), strict=True):
            point.co = place
    else:
        points.foreach_set("co", keys.ravel())
    points.handles_recalc()


class KeyCache:
    """`key_values`, read once. Blender copies only whole curves, which is slow on a long take."""

    def __init__(self) -> None:
        self._read: defaultdict[FCurve, dict[str, Array]] = defaultdict(dict)

    def of(self, curve: FCurve, name: str = "co") -> Array:
        """The array itself: whoever changes the curve must change this alike, or `forget` it."""
        known = self._read[curve]
        if name not in known:
            known[name] = key_values(curve, name)
        return known[name]

    def note_plain(self, curve: FCurve, keys: Array) -> None:
        """Take a curve to have some keys, all in a new key's style."""
        self._read[curve] = {"co": keys, "odd": np.zeros(0, int)}

    def forget(self, curve: FCurve) -> None:
        """Have a curve read afresh."""
        self._read.pop(curve, None)

    def is_plain(self, curve: FCurve, rows: slice = slice(None)) -> bool:
        """Whether some keys all have a new key's style."""
        known = self._read[curve]
        if "odd" not in known:
            kinds = [self.of(curve, name) != usual for name, usual in STYLE.items()]
            known["odd"] = np.flatnonzero(kinds[0] | kinds[1] | kinds[2])
        odd = known["odd"]
        return not (len(odd) and np.isin(odd, np.arange(len(self.of(curve)))[rows]).any())


def check_finite(curve: FCurve, frames: Array, values: Array) -> None:
    """Refuse a curve that is not a number somewhere."""
    if not (is_finite := np.isfinite(values)).all():
        raise MammError(
            f'"{curve.id_data.name}" has a NaN or infinite value in {curve.data_path} at frame '
            f"{frames[~is_finite][0]:g}. Delete or mend that key."
        )


def sample(curve: FCurve, frames: Array) -> Array:
    """A curve's values at some frames. Dense or linear keys need no call for each frame."""
    if len(frames) < FEW_FRAMES + len(curve.keyframe_points) / KEYS_PER_CALL:
        sampled = np.fromiter(map(curve.evaluate, frames.tolist()), np.float32, len(frames))
        if np.isfinite(sampled).all():  # Or else the keys say which of them is at fault.
            return sampled
    times, values = key_values(curve).T
    check_finite(curve, times, values)
    if len(times) and not curve.modifiers:
        nearest = np.minimum(np.searchsorted(times, frames - 1e-3), len(times) - 1)
        sampled = values[nearest]
        between = np.abs(times[nearest] - frames) > 1e-3
        inside = between & (frames > times[0]) & (frames < times[-1])
        if inside.sum() > 8 and (key_values(curve, "interpolation") == LINEAR).all():
            sampled[inside] = np.interp(frames[inside], times, values)
            between &= ~inside
    else:
        sampled, between = np.empty(len(frames), np.float32), np.ones(len(frames), bool)
    sampled[between] = list(map(curve.evaluate, frames[between].tolist()))
    check_finite(curve, frames, sampled)
    return sampled


def frame_range(action: Action, curves: Iterable[FCurve]) -> tuple[float, float]:
    """An action's manual range, or else that of these curves' keys."""
    if action.use_frame_range:
        return action.frame_start, action.frame_end
    ranges = [curve.range() for curve in curves]
    return min((r[0] for r in ranges), default=0), max((r[1] for r in ranges), default=0)


def fingerprint(curves: Iterable[FCurve], start: int = 0) -> str:
    """A digest of what some curves play from a frame on, whichever properties they play it on."""
    digest = hashlib.sha256()
    for curve in curves:
        keys, kinds = key_values(curve), key_values(curve, "interpolation").tobytes()
        digest.update(f"{curve.array_index} {curve.extrapolation}".encode() + kinds)
        keys[:, 0] -= start
        digest.update(keys.data)
        # Handles shape nothing that is read where each frame has a key.
        if BEZIER in kinds and (len(keys) < 2 or not is_dense(keys)):
            for side in ("handle_left", "handle_right"):
                # A slide rounds a handle's time, and so the height at which Blender places it.
                reach = key_values(curve, side) - keys - (start, 0)
                digest.update(np.rint(reach * HANDLE_STEPS).astype(np.int64).data)
        is_eased = kinds.translate(None, bytes((CONSTANT, LINEAR, BEZIER)))
        if curve.modifiers or is_eased or curve.sampled_points:
            # Easing and modifiers have too many settings to list, so their effect stands in.
            first, last = curve.range()[:]
            frames = np.linspace(2 * first - last - 50, 2 * last - first + 50, 600)
            digest.update(repr(list(map(curve.evaluate, frames.tolist()))).encode())
    return digest.hexdigest()[:16]
