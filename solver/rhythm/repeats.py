"""The passages that a song plays more than once."""

import numpy as np
import scipy

from ...core.maths import Array

LENGTHS = (4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 20, 24, 32)
"""Bars that a passage may last. A shorter one is a riff, which many sections share."""
TOLERANCE = 0.45
"""How far a repeat may lie from the song's usual best match, towards its usual pair of bars."""
LOOSEST = 0.7
"""A match is nearer than this share of a usual pair's distance, or the song has no repeats."""
SUREST = 0.1
"""Bars this near, where unrelated ones are at 2, are the same however even the song is."""
PLAYING_COST = 1.0
"""Bars of perfect match paid for each playing, so that a passage wins over its own halves."""


def bar_likeness(notes: Array) -> Array:
    """For each pair of bars: 1 where they are the same, and below 0 where neither is a repeat."""
    sizes = (notes**2).sum(1)
    distances = sizes[:, None] + sizes - 2 * notes @ notes.T
    best = usual = 0.0
    if len(notes) >= 2 * LENGTHS[0]:
        phrases = _along(distances, LENGTHS[0]) / LENGTHS[0]
        rows = np.arange(len(phrases))
        apart = np.abs(rows[:, None] - rows) >= LENGTHS[0]
        usual = np.median(phrases[apart])
        best = np.quantile(np.where(apart, phrases, usual).min(1), 0.25)
    limit = max(min(best + TOLERANCE * (usual - best), LOOSEST * usual), SUREST)
    return np.clip((limit - distances) / max(limit - best, 0.1 * usual), -2, 1)


def find_repeats(likeness: Array) -> list[tuple[Array, int]]:
    """The first bar of each playing of each passage, and its length. No two playings overlap."""
    count = len(likeness)
    if count < 2 * LENGTHS[0]:
        return []
    sums = {length: _along(likeness, length) for length in LENGTHS if 2 * length <= count}
    free = np.ones(count, bool)
    found: list[tuple[Array, int]] = []
    while True:
        offers = {length: _best(gains, length, free) for length, gains in sums.items()}
        length = max(offers, key=lambda length: offers[length][0])
        gain, starts = offers[length]
        if gain <= 0:
            return found
        found.append((starts, length))
        free[starts[:, None] + np.arange(length)] = False


def _along(pairs: Array, length: int) -> Array:
    """The sums of `length` cells down the diagonal from each cell."""
    count = len(pairs) - length + 1
    return np.sum([pairs[k : k + count, k : k + count] for k in range(length)], 0)


def _best(gains: Array, length: int, free: Array) -> tuple[float, Array]:
    """The gain of the free passage of this length that explains most, and where it is played."""
    fits = np.lib.stride_tricks.sliding_window_view(free, length).all(1)
    rows = np.flatnonzero(fits)
    if not len(rows):
        return 0.0, rows
    apart = np.abs(rows[:, None] - np.arange(len(fits))) >= length
    offers = np.maximum(gains[rows] - PLAYING_COST, 0) * (fits & apart)
    peaks = offers == scipy.ndimage.maximum_filter1d(offers, 2 * length - 1)
    row = (offers * peaks).sum(1).argmax()
    left, starts, gain = offers[row], [rows[row]], 0.0
    while left.max() > 0:
        starts.append(left.argmax())
        gain += left.max()
        left[max(starts[-1] - length + 1, 0) : starts[-1] + length] = 0
    return gain, np.sort(starts)
