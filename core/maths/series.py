"""Smoothing and resampling of arrays whose first axis is time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
CONTEXT_ROWS = 3
"""The known rows that `rejoined` reads at an edge."""


def smooth(values: Array, sigma: float) -> Array:
    """A Gaussian blur of `sigma` samples that keeps straight lines straight, ends included."""
    radius = min(int(3 * sigma + 0.5), len(values) - 1)
    if radius < 1:
        return values
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    flat = values.reshape(len(values), -1)
    before, after = 2 * flat[0] - flat[radius:0:-1], 2 * flat[-1] - flat[::-1][1 : radius + 1]
    padded = np.concatenate([before, flat, after])
    columns = [np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T]
    return np.stack(columns, -1).reshape(values.shape) if columns else values


def spread(values: Array, sigma: float) -> Array:
    """A Gaussian blur of one series that takes it to be zero beyond its ends."""
    radius = int(4 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.convolve(values, kernel / kernel.sum())[radius : radius + len(values)]


def envelope(needed: Array, reach: float, softness: float = 0.5) -> Array:
    """A smooth series that all but covers the peaks of another, and is never negative."""
    padded = np.pad(needed, round(reach), "edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * round(reach) + 1)
    return smooth(around.max(1), softness * reach).clip(0)


def linear(values: Array, at: Array) -> Array:
    """`values` at fractional rows, held beyond the ends."""
    at = np.clip(at, 0, len(values) - 1)
    below = at.astype(int)
    share = _per_row(at - below, values)
    return values[below] * (1 - share) + values[np.minimum(below + 1, len(values) - 1)] * share


def straight_on(values: Array, at: Array) -> Array:
    """`linear`, but that beyond an end the values keep their speed."""
    below = np.clip(np.floor(at).astype(int), 0, max(len(values) - 2, 0))
    step = values[np.minimum(below + 1, len(values) - 1)] - values[below]
    return values[below] + step * _per_row(at - below, values)


def cubic(values: Array, at: Array, first: Array | int = 0, last: Array | None = None) -> Array:
    """`values` at fractional rows, on a Catmull-Rom spline that reads rows `first` to `last`."""
    end = len(values) - 1 if last is None else last
    at = np.clip(at, first, end)
    if np.abs(at - np.rint(at)).max(initial=0) < 1e-4:
        return values[np.rint(at).astype(int)]
    below = np.clip(at.astype(int), first, np.maximum(end - 1, first))
    t = at - below
    taps = np.stack(
        [-t * (1 - t) ** 2, 2 - t**2 * (5 - 3 * t), t + t**2 * (4 - 3 * t), t**2 * (t - 1)]
    )
    # A tap beyond an end reads the straight continuation, so that speed holds to the end.
    for outer, edge, inner, beyond in ((0, 1, 2, below == first), (3, 2, 1, below + 2 > end)):
        missing = taps[outer] * beyond
        taps[outer] -= missing
        taps[edge] += 2 * missing
        taps[inner] -= missing
    total = np.zeros(at.shape + values.shape[1:], values.dtype)
    for offset, tap in enumerate(taps / 2, -1):
        total += values[np.clip(below + offset, first, end)] * _per_row(tap, values)
    return total


def coasting(values: Array, at: Array, first: Array, last: Array, reach: float) -> Array:
    """`cubic`, but that beyond an end the values keep their speed, and lose it in `reach` rows."""
    total, edge = cubic(values, at, first, last), np.clip(at, first, last)
    out = np.flatnonzero(np.abs(at - edge) > 1e-4)
    beyond, edge = (at - edge)[out], edge[out].astype(int)
    inner = np.clip(edge - np.sign(beyond).astype(int), first[out], last[out])
    carried = -reach * np.expm1(-np.abs(beyond) / reach)
    total[out] += (values[edge] - values[inner]) * _per_row(carried, values)
    return total


def ease(values: Array, first: float = 0, last: float = 1) -> Array:
    """A step from 0 at `first` to 1 at `last`, level at both ends."""
    share = np.clip((values - first) / (last - first), 0, 1)
    return share * share * (3 - 2 * share)


def rejoined(values: Array, wanted: Array, known: Array, reach: float) -> Array:
    """`wanted` in the `known` rows. Beside those, `values` lose their gap to it in `reach` rows.

    This is inertialization: the gap sets off at the speed that it had, if that was steady.
    """
    result = values.copy()
    result[known] = wanted[known]
    for start, stop in runs(~known):
        steps = np.arange(1, min(round(reach), stop - start + 1))
        fade = ease(1 - steps / (len(steps) + 1))
        for edge, way in ((start - 1, 1), (stop, -1)):
            rows = (edge - way * np.arange(CONTEXT_ROWS)).clip(0, len(values) - 1)
            if rows[0] == edge:
                gaps = wanted[rows] - values[rows]
                speed = minmod(*(gaps[:-1] - gaps[1:])) if known[rows].all() else 0 * gaps[0]
                eased = np.multiply.outer(fade, gaps[0]) + np.multiply.outer(steps * fade**3, speed)
                result[edge + way * steps] += eased
    return result


def minmod(a: Array, b: Array) -> Array:
    """The lesser of two slopes, or none where they disagree, as they do at a step or a spike."""
    return np.where(a * b > 0, np.where(abs(a) < abs(b), a, b), 0)


def widened(flags: Array, reach: int, loop: bool = False) -> Array:
    """Flags that are also true within `reach` rows of a true one."""
    counts = np.pad(flags, (reach + 1, reach), "wrap" if loop else "constant").cumsum()
    return np.asarray(counts[2 * reach + 1 :] > counts[: len(flags)])


def reframed(values: Array, old: range, new: range, blank: object) -> Array:
    """Values for some frames, as values for others. Those that they lack are `blank`."""
    result = np.full((len(new), *values.shape[1:]), blank, values.dtype)
    start, stop = max(old.start, new.start), min(old.stop, new.stop)
    if start < stop:
        result[start - new.start : stop - new.start] = values[start - old.start : stop - old.start]
    return result


def runs(flags: Array) -> list[tuple[int, int]]:
    """The start and stop of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(np.r_[0, flags.astype(np.int8), 0]))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def evenly(count: int, most: int) -> Array:
    """At most `most` row numbers, spread over `count` rows."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def standardised(values: Array) -> Array:
    """`values` with mean 0 and deviation 1, or zeros where they are constant."""
    return (values - values.mean()) / max(float(values.std()), 1e-6)


def _per_row(factors: Array, values: Array) -> Array:
    kind = np.result_type(values.dtype, np.float32)
    return factors.reshape(factors.shape + (1,) * (values.ndim - 1)).astype(kind)
