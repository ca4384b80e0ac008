"""The keys for a track: one in each frame or, thinned, a few Bézier segments within a tolerance.

Thinned keys lie on the dense curve and handles at thirds of their segment, which makes a segment a
cubic in time. Its two handles are fitted by least squares, and it is made as long as will fit.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Array
from ..rig import Track

FIRST_TRIAL = 6
"""Frames: about a usual segment's length, from which the search doubles or halves."""
LONGEST_STRETCH = 1024
"""Frames between forced keys. Stretches are searched side by side, so this bounds the steps."""
BATCH_VALUES = 1_000_000
"""How many values are thinned at once, which bounds the memory."""


@dataclass(frozen=True)
class Keys:
    """One curve's keys."""

    points: Array
    """(keys, 2): frames and values."""
    is_stepped: bool = False
    handles: tuple[Array, Array] | None = None
    """The left ones and the right ones, if Blender is not to place them."""


@dataclass(frozen=True)
class Thinning:
    """How keys are thinned."""

    tolerance: float
    """In radians."""
    landmarks: Array
    """A flag for each frame that keeps its keys."""


def keys_of(tracks: list[Track], start: int, thinning: Thinning | None = None) -> list[Keys]:
    """Keys for some tracks, from the frame `start`. One that is still has only two."""
    keys = [_dense(track, start) for track in tracks]
    if not thinning:
        return keys
    numbers = [n for n, own in enumerate(keys) if len(own.points) > 2 and not own.is_stepped]
    forced = thinning.landmarks.copy()
    forced[::LONGEST_STRETCH] = forced[-1] = True
    size = max(BATCH_VALUES // len(forced), 1)
    for batch in (numbers[first : first + size] for first in range(0, len(numbers), size)):
        values = np.array([tracks[number].values for number in batch], float)
        allowed = thinning.tolerance * np.array([[_unit(tracks[number])] for number in batch])
        keyed = _choose_keys(values, allowed - _rounding(values, start), forced)
        for number, row, flags in zip(batch, values, keyed, strict=True):
            keys[number] = _fitted(row, np.flatnonzero(flags), start)
    return keys


def _dense(track: Track, start: int) -> Keys:
    values = track.values
    needed = np.ones(len(values), bool)
    if track.stepped or track.is_still:
        needed[1:-1] = track.stepped & (values[1:-1] != values[:-2])
    frames = np.flatnonzero(needed)
    return Keys(np.stack([frames + start, values[frames]], 1, dtype=np.float32), track.stepped)


def _unit(track: Track) -> float:
    # A quaternion's parts change half as fast as its angle.
    return track.unit / (1 + track.address[1].endswith("rotation_quaternion"))


def _rounding(values: Array, start: int) -> Array:
    """The error that Blender's single precision may add, in a value and in a handle's time."""
    frames = np.abs(start + np.arange(values.shape[1]))
    slope = np.abs(np.gradient(values, axis=1))
    return np.finfo(np.float32).eps * (4 * np.abs(values) + slope * frames)


def _choose_keys(values: Array, allowed: Array, forced: Array) -> Array:
    """(curves, frames): which values are keys. Each stretch between forced keys is walked once."""
    keyed = np.tile(forced, (len(values), 1))
    edges = np.flatnonzero(keyed).reshape(len(values), -1)
    at, end = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    # The longest length from `at` that is known to fit, and the shortest known not to, or 0.
    fits, fails = np.ones_like(at), np.zeros_like(at)
    while (unfinished := end - at > 1).any():
        at, end, fits, fails = (each[unfinished] for each in (at, end, fits, fails))
        grown = np.minimum(np.maximum(2 * fits, FIRST_TRIAL), end - at)
        trial = np.where(fails, (fits + fails) // 2, grown)
        _, rows, error = _fit(values.ravel(), at, trial)
        strays = np.logical_or.reduceat(error > allowed.ravel()[rows], trial.cumsum() - trial)
        fits, fails = np.where(strays, fits, trial), np.where(strays, trial, fails)
        settled = (fails == fits + 1) | (fits == end - at)
        at[settled] += fits[settled]
        keyed.ravel()[at[settled]] = True
        fits[settled], fails[settled] = 1, 0
    return keyed


def _fit(values: Array, starts: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """For some segments: their handles' values (2, segments), their rows, and each row's error."""
    firsts, segment = lengths.cumsum() - lengths, np.repeat(np.arange(len(starts)), lengths)
    step = np.arange(1, len(segment) + 1) - firsts[segment]
    rows, t = starts[segment] + step, step / lengths[segment]
    base, rise = values[starts], values[starts + lengths] - values[starts]
    rest = values[rows] - base[segment] - rise[segment] * t
    # Off its chord, a cubic is a bulge plus an S-bend. They are orthogonal, so each fits alone.
    bulge, amounts = 3 * t * (1 - t), []
    for shape in (bulge, bulge * (1 - 2 * t)):
        size = np.maximum(np.add.reduceat(shape**2, firsts), 1e-12)
        amounts.append(np.add.reduceat(shape * rest, firsts) / size)
        rest -= shape * amounts[-1][segment]
    even, odd = amounts
    return base + np.array([rise / 3 + even + odd, 2 * rise / 3 + even - odd]), rows, np.abs(rest)


def _fitted(values: Array, frames: Array, start: int) -> Keys:
    lengths = np.diff(frames)
    leaving, arriving = _fit(values, frames[:-1], lengths)[0]
    points = np.c_[frames + start, values[frames]]
    right = np.c_[points[:-1, 0] + lengths / 3, leaving]
    left = np.c_[points[1:, 0] - lengths / 3, arriving]
    left = np.vstack([2 * points[0] - right[0], left])
    right = np.vstack([right, 2 * points[-1] - left[-1]])
    return Keys(points.astype(np.float32), handles=(left, right))
