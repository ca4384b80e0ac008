"""Where the music changes, and which of its stretches are the same."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from ...core.maths import Array, linear, runs
from ...core.model import Grid, Section
from .repeats import bar_likeness, find_repeats
from .returns import Return, edges_of, find_played
from .spectrum import Spectrum, between

FREE_BAR_SECONDS = 2.0
"""What stands for a bar where there is no grid."""
LEAST_BARS = 2
"""One bar alone is a fill."""
SLOTS = 8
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
TUNE_COST = 1.25
"""Bars of notes that a boundary must explain. One between any two unlike bars explains 1."""
SHARED = 0.6
"""Stretches are one kind where each plays this share of its bars in the other too."""
SAME = 0.06
"""So are two that never repeat, with colours nearer than this share of the song's variance."""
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


class Form(NamedTuple):
    """A sound's sections, which cover it from end to end, and the passages that they play again."""

    sections: tuple[Section, ...]
    played: list[Return]


def find_form(sound: Spectrum, grid: Grid, seconds: float) -> Form:
    """Sections that meet on the grid's bar lines."""
    lines = _bar_lines(grid, seconds)
    if len(lines) <= 2 * LEAST_BARS:
        return Form((Section(0.0, seconds, 0),), [])
    colours, notes = _colours(sound, lines, CHROMA_WEIGHT), _notes(sound, lines)
    likeness = bar_likeness(notes)
    labels = _parts(colours, notes, find_repeats(likeness), _breaks(_colours(sound, lines, 0)))
    kinds = _absorb_fills(_kinds(labels, colours, likeness), colours)
    firsts = edges_of(kinds)[:-1]
    times = [0.0, *lines[firsts[1:]].tolist(), seconds]
    order = list(dict.fromkeys(kinds))
    sections = tuple(
        Section(start, stop, order.index(kind))
        for (start, stop), kind in zip(pairwise(times), kinds[firsts], strict=True)
    )
    return Form(sections, find_played(likeness, kinds, lines))


def _bar_lines(grid: Grid, seconds: float) -> Array:
    """The start of each bar that is at least half there, and the end of the last."""
    lines = grid.beats[grid.numbers == 1]
    if len(lines) < 2:
        lines = np.arange(0, seconds, FREE_BAR_SECONDS if not len(grid.beats) else np.inf)
    if len(lines) < 2:
        return lines
    bar = lines[-1] - lines[-2]
    return np.r_[lines, min(lines[-1] + bar, seconds)] if seconds - lines[-1] > bar / 2 else lines


def _colours(sound: Spectrum, times: Array, chroma_weight: float) -> Array:
    """The timbre and harmony between `times`, scaled so that the song's variance is at most 1."""
    timbre = between(sound.loudness, times)[:-1].reshape(len(times) - 1, -1, POOLED_BANDS).mean(2)
    timbre /= np.sqrt((timbre**2).sum(1).mean()) + 1e-12
    chroma = between(sound.chroma, times)[:-1]
    chroma /= np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-12
    timbre, chroma = (v / np.sqrt(v.var(0).sum() + FAINTEST**2) for v in (timbre, chroma))
    return np.c_[timbre, chroma_weight * chroma] / np.hypot(1, chroma_weight)


def _notes(sound: Spectrum, lines: Array) -> Array:
    """What each bar plays, less the song's usual notes, as a row of length 1 at most."""
    count = len(lines) - 1
    slots = linear(lines, np.arange(count * SLOTS + 1) / SLOTS)
    # The root lets a quiet tune count beside a loud accompaniment.
    notes = np.sqrt(between(sound.partials, slots)[:-1])
    notes /= np.linalg.norm(notes, axis=1, keepdims=True) + 1e-12
    notes = (notes - notes.mean(0)).reshape(count, -1)
    return notes / np.sqrt((notes**2).sum(1, keepdims=True) + SLOTS * FAINTEST**2)


def _breaks(timbre: Array) -> Array:
    """Whether each bar begins with a sudden and lasting change."""
    steps = np.r_[0, 0, (np.diff(timbre, axis=0) ** 2).sum(1), 0]
    return steps[1:-1] > np.maximum(BREAK, BREAK_RATIO * np.maximum(steps[:-2], steps[2:]))


def _parts(colours: Array, notes: Array, repeats: list[tuple[Array, int]], breaks: Array) -> Array:
    """A label for each bar. Each passage is split where the music changes, alike each time."""
    steps = (np.diff(colours, axis=0) ** 2).sum(1)
    # Each bar's nearer neighbour is in its own section, however short the sections are.
    price = BOUNDARY_COST + RESTLESS_COST * np.median(np.minimum(steps[1:], steps[:-1]))
    labels = np.full(len(colours), -1)

    def label(starts: Array, length: int) -> None:
        bars = starts[:, None] + np.arange(length)
        whole = repeats and length <= PERIOD_BARS
        edges = [0, length] if whole else _split(colours[bars].mean(0), price)
        # A verse and its refrain may be of one colour, and differ only in their notes.
        for start, stop in pairwise(list(edges)):
            if stop - start > PERIOD_BARS:
                edges += [start + at for at in _split(_tune(notes[bars[:, start:stop]]), TUNE_COST)]
        for start, stop in pairwise(np.union1d(edges, np.flatnonzero(breaks[bars].all(0)))):
            labels[bars[:, start:stop]] = labels.max() + 1

    for starts, length in repeats:
        label(starts, length)
    for start, stop in runs(labels < 0):
        label(np.array([start]), stop - start)
    return labels


def _tune(playings: Array) -> Array:
    """The notes that some playings of a passage share, as loud as those of one."""
    shared = playings.mean(0)
    sizes = np.linalg.norm(playings, axis=2).mean(0) / (np.linalg.norm(shared, axis=1) + 1e-12)
    return shared * sizes[:, None]


def _split(bars: Array, price: float) -> list[int]:
    """The edges of the stretches that vary least within, at a price for each."""
    sums = np.r_[0 * bars[:1], bars.cumsum(0, float)]
    products = sums @ sums.T
    best, starts = np.r_[0, np.full(len(bars), -np.inf)], np.zeros(len(sums), int)
    for stop in range(LEAST_BARS, len(sums)):
        begin = np.arange(stop - LEAST_BARS + 1)
        squares = products[stop, stop] - 2 * products[stop, begin] + products[begin, begin]
        explained = best[begin] + squares / (stop - begin)
        best[stop], starts[stop] = explained.max() - price, explained.argmax()
    edges = [len(bars)]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return edges[::-1]


def _kinds(labels: Array, colours: Array, likeness: Array) -> Array:
    """`labels`, with one for all those that are the same music."""
    if not labels.any():
        return labels
    parts = [labels == label for label in range(labels.max() + 1)]
    is_in = np.stack([likeness[:, part].max(1) > 0 for part in parts], 1)
    shares = np.array([is_in[part].mean(0) for part in parts])
    by_notes = (1 - np.minimum(shares, shares.T)) / (1 - SHARED)
    means = [colours[part].mean(0) for part in parts]
    by_colour = scipy.spatial.distance.cdist(means, means, "sqeuclidean") / SAME
    # Colour decides only where the notes cannot, since different tunes may share it.
    is_free = np.array([(likeness[part] > 0).sum() < 2 * part.sum() for part in parts])
    apart = np.where(is_free[:, None] & is_free, np.minimum(by_notes, by_colour), by_notes)
    tree = scipy.cluster.hierarchy.linkage(apart[np.triu_indices(len(parts), 1)], "average")
    return scipy.cluster.hierarchy.fcluster(tree, 1, "distance")[labels]


def _absorb_fills(kinds: Array, colours: Array) -> Array:
    """`kinds`, with each stretch too slight to be a section given to the nearer neighbour."""
    kinds = kinds.copy()
    while len(edges := edges_of(kinds)) > 2:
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
