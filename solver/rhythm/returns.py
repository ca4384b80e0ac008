"""Where a song comes back to something that it has played, so that a dance can too."""

from typing import NamedTuple

import numpy as np

from ...core.maths import Array, evenly, runs, smooth
from ...core.model import RATE, Grid, Section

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


class Return(NamedTuple):
    """From `start`, for `length`, a song plays what it played from `origin`. In seconds."""

    origin: float
    start: float
    length: float


def find_returns(pasted: list[Return], sections: tuple[Section, ...], grid: Grid) -> list[Return]:
    """The passages that are pasted in again, and elsewhere, sections of a kind heard before.

    None overlaps another. A pasted one is found to the sample, since it may ignore the bars.
    """
    firsts = {section.kind: section for section in reversed(sections)}
    played = [
        Return(first.start, later.start, _shared(first, later, grid.beats))
        for later in sections
        if (first := firsts[later.kind]) != later
    ]
    taken, found = np.zeros(round(sections[-1].stop * RATE) + 1, bool), []
    for origin, start, length in sorted(pasted, key=lambda r: -r.length) + played:
        stretch = taken[round(start * RATE) :][: round(length * RATE)]
        for low, high in runs(~stretch):
            if high - low >= max(LEAST_SECONDS, length / 2) * RATE:
                stretch[low:high] = True
                found.append(Return(origin + low / RATE, start + low / RATE, (high - low) / RATE))
    return sorted(found, key=lambda passage: passage.start)


def _shared(first: Section, later: Section, beats: Array) -> float:
    """The seconds in which a later section has as many beats as the first had, or all of it."""
    stop = later.start + first.stop - first.start
    if len(beats) > 1 and later.start < beats[-1]:
        counts = np.interp([first.start, first.stop, later.start], beats, range(len(beats)))
        stop = float(np.interp(counts @ (-1, 1, 1), range(len(beats)), beats))
    return min(stop, later.stop) - later.start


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
