"""Where the music changes, and which of its stretches are the same."""

from itertools import pairwise

import numpy as np
import scipy

from ...core.maths import Array, linear, runs
from ...core.model import Grid, Section
from .repeats import find_repeats
from .spectrum import Spectrum, between

FREE_BAR_SECONDS = 2.0
"""What stands for a bar where there is no grid."""
LEAST_BARS = 2
"""One bar alone is a fill."""
SLOTS = 4
"""Parts of a bar that are compared in turn, to tell one tune or pattern from another."""
POOLED_BANDS = 8
"""Mel bands taken together, so that timbre is the instruments' and not the notes'."""
CHROMA_WEIGHT = 0.5
"""Harmony against timbre in a bar's colour. Chords change within a section too."""
FAINTEST = 0.07
"""A spread of timbre or harmony, as a share of its size, that is not heard as a change."""
BOUNDARY_COST = 1.0
"""The variance, in bars of the whole song's, that a boundary must explain in even music."""
RESTLESS_COST = 8.0
"""And how many of the usual steps from bar to bar it must explain as well."""
SAME = 0.06
"""Stretches whose colours are nearer than this share of the song's variance are one kind."""
PERIOD_BARS = 8
"""Two phrases. No more than this, marked off by the song's repeats, is one section."""
BREAK = 2.0
"""A step of timbre, in the song's variance, as large as between any two of its bars at random."""
BREAK_RATIO = 5.0
"""How many times the steps before and after it such a step must be, to end a section at once."""
PHRASE_BARS = 4
"""A shorter stretch is a section only where it stands out from its neighbours."""
CONTRAST = 1.0
"""The squared distance of colour, in the song's variance, at which it does."""


def find_sections(sound: Spectrum, grid: Grid, seconds: float) -> tuple[Section, ...]:
    """Sections that cover the sound from its start to its end."""
    lines = _bar_lines(grid, seconds)
    count = len(lines) - 1
    if count < 2 * LEAST_BARS:
        return (Section(0.0, seconds, 0),)
    slots = linear(lines, np.arange(count * SLOTS + 1) / SLOTS)
    colours = _describe(sound, lines, CHROMA_WEIGHT)
    repeats = find_repeats(_describe(sound, slots, 1).reshape(count, -1))
    labels = _parts(colours, repeats, _breaks(_describe(sound, lines, 0)))
    kinds = _absorb_fills(_kinds(labels, colours), colours)
    firsts = _edges(kinds)[:-1]
    times = [0.0, *lines[firsts[1:]].tolist(), seconds]
    order = list(dict.fromkeys(kinds))
    return tuple(
        Section(start, stop, order.index(kind))
        for (start, stop), kind in zip(pairwise(times), kinds[firsts], strict=True)
    )


def _bar_lines(grid: Grid, seconds: float) -> Array:
    """The start of each bar that is at least half there, and the end of the last."""
    lines = grid.beats[grid.numbers == 1]
    if len(lines) < 2:
        lines = np.arange(0, seconds, FREE_BAR_SECONDS if not len(grid.beats) else np.inf)
    if len(lines) < 2:
        return lines
    bar = lines[-1] - lines[-2]
    return np.r_[lines, min(lines[-1] + bar, seconds)] if seconds - lines[-1] > bar / 2 else lines


def _describe(sound: Spectrum, times: Array, chroma_weight: float) -> Array:
    """The timbre and harmony between `times`, scaled so that the song's variance is at most 1."""
    timbre = between(sound.loudness, times)[:-1].reshape(len(times) - 1, -1, POOLED_BANDS).mean(2)
    timbre /= np.sqrt((timbre**2).sum(1).mean()) + 1e-12
    chroma = between(sound.chroma, times)[:-1]
    chroma /= np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-12
    timbre, chroma = (v / np.sqrt(v.var(0).sum() + FAINTEST**2) for v in (timbre, chroma))
    return np.c_[timbre, chroma_weight * chroma] / np.hypot(1, chroma_weight)


def _breaks(timbre: Array) -> Array:
    """Whether each bar begins with a sudden and lasting change."""
    steps = np.r_[0, 0, (np.diff(timbre, axis=0) ** 2).sum(1), 0]
    return steps[1:-1] > np.maximum(BREAK, BREAK_RATIO * np.maximum(steps[:-2], steps[2:]))


def _parts(colours: Array, repeats: list[tuple[Array, int]], breaks: Array) -> Array:
    """A label for each bar. Each passage is split where its colour changes, alike each time."""
    steps = (np.diff(colours, axis=0) ** 2).sum(1)
    # Each bar's nearer neighbour is in its own section, however short the sections are.
    price = BOUNDARY_COST + RESTLESS_COST * np.median(np.minimum(steps[1:], steps[:-1]))
    labels = np.full(len(colours), -1)

    def label(starts: Array, length: int) -> None:
        bars = starts[:, None] + np.arange(length)
        whole = repeats and length <= PERIOD_BARS
        edges = [0, length] if whole else _split(colours[bars].mean(0), price)
        for start, stop in pairwise(np.union1d(edges, np.flatnonzero(breaks[bars].all(0)))):
            labels[bars[:, start:stop]] = labels.max() + 1

    for starts, length in repeats:
        label(starts, length)
    for start, stop in runs(labels < 0):
        label(np.array([start]), stop - start)
    return labels


def _split(colours: Array, price: float) -> list[int]:
    """The edges of the stretches that vary least within, at a price for each."""
    sums = np.r_[0 * colours[:1], colours.cumsum(0)]
    best, starts = np.r_[0, np.full(len(colours), -np.inf)], np.zeros(len(sums), int)
    for stop in range(LEAST_BARS, len(sums)):
        begin = np.arange(stop - LEAST_BARS + 1)
        explained = best[begin] + ((sums[stop] - sums[begin]) ** 2).sum(1) / (stop - begin)
        best[stop], starts[stop] = explained.max() - price, explained.argmax()
    edges = [len(colours)]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return edges[::-1]


def _kinds(labels: Array, colours: Array) -> Array:
    """`labels`, with one for all those that sound alike."""
    if not labels.any():
        return labels
    means = [colours[labels == label].mean(0) for label in range(labels.max() + 1)]
    tree = scipy.cluster.hierarchy.linkage(means, "average", "sqeuclidean")
    return scipy.cluster.hierarchy.fcluster(tree, SAME, "distance")[labels]


def _absorb_fills(kinds: Array, colours: Array) -> Array:
    """`kinds`, with each stretch too slight to be a section given to the nearer neighbour."""
    kinds = kinds.copy()
    while len(edges := _edges(kinds)) > 2:
        lengths = np.diff(edges)
        means = np.add.reduceat(colours, edges[:-1]) / lengths[:, None]
        steps = np.r_[np.inf, (np.diff(means, axis=0) ** 2).sum(1), np.inf]
        nearest = np.minimum(steps[:-1], steps[1:])
        slight = (lengths < LEAST_BARS) | ((lengths < PHRASE_BARS) & (nearest < CONTRAST))
        if not slight.any():
            break
        fill = np.where(slight, nearest, np.inf).argmin()
        beside = edges[fill] - 1 if steps[fill] <= steps[fill + 1] else edges[fill + 1]
        kinds[edges[fill] : edges[fill + 1]] = kinds[beside]
    return kinds


def _edges(kinds: Array) -> Array:
    """The first bar of each run of one kind, and the end of the last."""
    return np.flatnonzero(np.diff(kinds, prepend=-1, append=-1))
