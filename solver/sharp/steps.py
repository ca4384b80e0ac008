"""Divides the result's frames into the steps that the search takes. A cut falls between two."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch

from ...core.maths import Array, linear, runs
from ...core.model import RATE, Move, Problem, labels_of
from ..features.factors import Factors
from ..rhythm.returns import LEAST_SECONDS
from ..runtime.devices import to_device
from . import weights

STEP_SECONDS = 1 / 6
"""About half a patch, over which the costs hardly change."""
STUB_SECONDS = 0.3
"""A shorter move, at an end of the result or beside a pin, would be nothing but its transition."""


@dataclass(frozen=True)
class Steps:
    """The steps of one result."""

    edges: Array
    """(steps + 1,): the frame at which each starts, and the number of frames."""
    free: Array
    """Whether the search chooses what plays in it."""
    fps: float
    lead: Array
    """For each frame, the frames by which it plays ahead of the clock, to start or to stop."""
    elapsed: Array
    """(frames + 1,): the clock in each frame, in samples. It may follow a song's tempo."""
    cut_price: Array
    """(steps, 2): what is added to the price of a cut just before it, and more for a hop."""
    origin: Array
    """The step whose cells it plays: itself or, in a passage that returns, an earlier one."""
    parts: tuple[int, ...] = ()
    """The steps at which one part of a song gives way to another, as a verse to a chorus."""
    landings: Array = field(default_factory=lambda: np.zeros(0))
    """The frames, with their fractions, on which a stroke should land."""
    landing_reach: int = 0
    hits: Array = field(default_factory=lambda: np.zeros(0))
    """Those on which one must, even in a dance that is in step."""

    def __len__(self) -> int:
        return len(self.free)

    @staticmethod
    def of(problem: Problem, decided: list[Move], marks: Array) -> "Steps":
        """Even steps, with an edge at some frames, and at the ends of labels and decided moves."""
        fixed = {0, problem.frames, *(edge for m in decided for edge in (m.start, m.stop))}
        if labels := labels_of(problem.control):
            fixed.update(np.flatnonzero(np.diff(labels.values, axis=0).any(1)) + 1)
        frames = max(STEP_SECONDS * problem.fps, 1)
        needed = sorted(fixed)
        bounds = np.union1d(needed, marks.clip(0, problem.frames))
        before = np.r_[0, np.rint(np.diff(bounds) / frames).clip(1).cumsum()]
        edges = np.unique(np.rint(np.interp(np.arange(before[-1] + 1), before, bounds))).astype(int)
        taken = np.zeros(problem.frames, bool)
        for move in decided:
            taken[move.start : move.stop] = True
        elapsed, lead = np.arange(problem.frames + 1) * RATE / problem.fps, np.zeros(problem.frames)
        free = ~taken[edges[:-1]]
        ends = [0, problem.frames] * (not problem.settings.loop)
        ends += [
            edge for move in decided if problem.has_exact_joins for edge in (move.start, move.stop)
        ]
        price = weights.ANY_CUT * (
            _near(edges[:-1], ends, problem.fps) & ~np.isin(edges[:-1], needed)
        )
        return Steps(
            edges, free, problem.fps, lead, elapsed, np.c_[price, 0 * price], np.arange(len(free))
        )

    @cached_property
    def echoes(self) -> Array:
        """Whether each plays again what an earlier one does."""
        return self.origin != np.arange(len(self))

    @cached_property
    def passages(self) -> Array:
        """(passages, steps): whether each step is in a passage that returns, at any playing."""
        repeated = np.isin(np.arange(len(self)), self.origin[self.echoes])
        least, firsts = LEAST_SECONDS / self.seconds, []
        for start, stop in runs(repeated):
            # A verse and a chorus that return together are still two passages.
            bounds = start, *(at for at in self.parts if start + least <= at <= stop - least), stop
            firsts += [(a <= self.origin) & (self.origin < b) for a, b in pairwise(bounds)]
        return np.array(firsts, bool).reshape(-1, len(self))

    @cached_property
    def probes(self) -> Array:
        """The frame, with its fraction, in the middle of each. It pays for the cell there."""
        return np.asarray((self.edges[:-1] + self.edges[1:] - 1) / 2)

    def averaged(self, distances: Factors, frames_per_row: float) -> Factors:
        """Distances between the problem's rows, as their means between the steps."""
        first, stop = np.ceil(np.stack([self.edges[:-1], self.edges[1:]]) / frames_per_row - 1e-6)
        inside = first[:, None] + np.arange(max((stop - first).max(), 1))
        real = inside < np.maximum(stop, first + 1)[:, None]
        sides = torch.cat([distances.left, distances.right], 1)
        index = to_device(inside.clip(max=len(sides) - 1).astype(int), sides.device)
        shares = to_device(real / real.sum(1, keepdims=True), sides.device)
        return Factors(*(sides[index] * shares[..., None]).sum(1).chunk(2, 1))

    @cached_property
    def seconds(self) -> float:
        """The mean length of a step, which is each one's weight in the objective."""
        return float(self.edges[-1] / self.fps / len(self))

    @property
    def samples(self) -> float:
        """The same, in samples."""
        return self.seconds * RATE

    def clock(self, order: Array) -> Array:
        """The edges and probes, by turns, of some steps played in order, in samples."""
        return np.concatenate(
            [self.elapsed[self.edges[order[:1]]], self._halves[order].ravel()]
        ).cumsum()

    @cached_property
    def _halves(self) -> Array:
        edges, probes = self.elapsed[self.edges], linear(self.elapsed, self.probes)
        return np.c_[probes - edges[:-1], edges[1:] - probes]


def _near(frames: Array, ends: list[int], fps: float) -> Array:
    """Whether each frame is within STUB_SECONDS of one of some others."""
    ends, reach = sorted(ends), STUB_SECONDS * fps
    return np.searchsorted(ends, frames + reach) > np.searchsorted(ends, frames - reach, "right")
