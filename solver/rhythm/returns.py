"""Where a song comes back to something that it has played, so that a dance can too."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.maths import Array, evenly, runs, smooth
from ...core.model import RATE, Grid
from .viterbi import viterbi

COEFFICIENTS = 20
PROBE = np.arange(0, 2 * RATE, 4)
"""The samples of a passage by which its twin is looked for."""
MOST_PROBES, MOST_LAGS = 128, 24
SAME = 0.15
"""The same recording lies nearer to itself than this share of the usual squared distance."""
CROWDED = 0.6
"""At a splice, a beat that is nearer than this share of a beat to a copied one is dropped."""
LEAST_SECONDS = 4.5
"""Four quick bars. Anything shorter is a riff."""
KIND_LIKENESS = 0.3
"""What it adds to the likeness of two bars that their sections are of one kind."""
SWITCH_COST = 1.0
"""Bars of perfect match paid to begin or end a return, so that one varied bar does not end it."""


class Return(NamedTuple):
    """From `start`, for `length`, a song plays what it played from `origin`. In seconds."""

    origin: float
    start: float
    length: float


def find_returns(pasted: list[Return], played: list[Return], seconds: float) -> list[Return]:
    """The passages that are pasted in again, and elsewhere, those that are played again.

    None overlaps another. A pasted one is found to the sample, since it may ignore the bars.
    """
    taken, found = np.zeros(round(seconds * RATE) + 1, bool), []
    for origin, start, length in sorted(pasted, key=lambda r: -r.length) + played:
        stretch = taken[round(start * RATE) :][: round(length * RATE)]
        for low, high in runs(~stretch):
            if high - low >= max(LEAST_SECONDS, length / 2) * RATE:
                stretch[low:high] = True
                found.append(Return(origin + low / RATE, start + low / RATE, (high - low) / RATE))
    return sorted(found, key=lambda passage: passage.start)


def find_played(likeness: Array, kinds: Array, lines: Array) -> list[Return]:
    """Where each section plays the bars of an earlier one of its kind, given the bars' lines.

    The two need not begin alike: a verse may come back without its first half.
    """
    found = []
    for first, stop in pairwise(edges_of(kinds)):
        bars = np.arange(first, stop)[:, None]
        earlier = bars - np.arange(stop)
        is_kin = (earlier >= 0) & (earlier < first) & (kinds[earlier] == kinds[first])
        gains = np.where(is_kin, likeness[bars, earlier] + KIND_LIKENESS, -np.inf)
        lags = _best_lags(gains)
        for low, high in pairwise(edges_of(lags)):
            if lags[low]:
                origin, start, end = lines[first + np.array([low - lags[low], low, high])].tolist()
                found.append(Return(origin, start, end - start))
    return found


def _best_lags(gains: Array) -> Array:
    """For each row, the column of a path that gains most and seldom moves. Column 0 is no match."""
    lags = np.union1d(0, np.argsort(-np.maximum(gains, 0).sum(0), kind="stable")[:MOST_LAGS])
    is_match = (lags > 0).astype(float)
    costs = SWITCH_COST * (is_match[:, None] + is_match) * (lags[:, None] != lags)
    return lags[viterbi(np.where(lags, gains[:, lags], 0), costs)]


def edges_of(labels: Array) -> Array:
    """The first row of each run of one label, and the end of the last."""
    return np.flatnonzero(np.diff(labels, prepend=-1, append=-1))


def counted_alike(grid: Grid, pasted: list[Return]) -> Grid:
    """The grid, with each pasted passage's beats as they were the first time."""
    beats, numbers = grid.beats, grid.numbers
    for origin, start, length in pasted if len(beats) > 1 else ():
        room = np.median(np.diff(grid.beats)) * CROWDED
        copied = (beats >= origin) & (beats < origin + length)
        if copied.any():
            copy = beats[copied] + start - origin
            before, after = beats < copy[0] - room, beats > copy[-1] + room
            numbers = np.r_[numbers[before], numbers[copied], numbers[after]]
            beats = np.r_[beats[before], copy, beats[after]]
    return Grid(beats, numbers)


def find_pasted(timbre: Array) -> list[Return]:
    """Stretches that are the same recording as an earlier one, with something else between."""
    least = round(LEAST_SECONDS * RATE)
    if len(timbre) < 3 * least:
        return []
    values = smooth(timbre[:, :COEFFICIENTS], 1)
    values = ((values - values.mean(0)) / (values.std(0) + 1e-6)).astype(np.float32)
    usual = ((values[least:] - values[:-least]) ** 2).sum(1).mean()
    found = []
    for lag in _lags(values, least):
        apart = ((values[lag:] - values[:-lag]) ** 2).sum(1)
        near = np.convolve(apart < SAME * usual, np.ones(RATE + 1), "same") > RATE / 2
        found += [
            Return(start / RATE, (start + lag) / RATE, (stop - start) / RATE)
            for start, stop in runs(near)
            if least <= stop - start <= lag - least
        ]
    return found


def _lags(values: Array, least: int) -> list[int]:
    """The samples from some probes back to their likest passages, with the commonest first."""
    passages = values[np.arange(len(values) - PROBE[-1])[:, None] + PROBE].reshape(
        len(values) - PROBE[-1], -1
    )
    probes = evenly(len(passages), min(MOST_PROBES, len(passages) // RATE))
    apart = (passages**2).sum(1) - 2 * passages[probes] @ passages.T
    lags = np.abs(probes[:, None] - np.arange(len(passages)))
    apart[lags < 2 * least] = np.inf
    votes = np.bincount(lags[range(len(probes)), apart.argmin(1)])
    ranked = np.argsort(-votes, kind="stable")[:MOST_LAGS]
    return [int(lag) for lag in ranked if votes[lag] > 1 and lag >= 2 * least]
