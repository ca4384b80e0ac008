"""What a path pays for how it uses the source: unevenly, in ruts, or by borrowing a chorus."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.maths import Array
from ...core.model import RATE
from . import weights
from .path import Block, Path
from .search import Search

SAME_STEPS = 2
"""Two cells count as the same frames in part, up to as far apart as this many steps play."""
ANCHORS = 3
"""The steps of a block at which ruts are priced. Between them the price goes straight."""
SECANT = np.array([0.2, 1, 1.8])
"""Shares of a block's `risk` at which a rut's slope is taken, since a block may repeat any part."""


@dataclass(frozen=True)
class Use:
    """Those prices, for the paths of one search.

    A viewer minds what came lately. So each step pays for the *staleness* of the window around it:
    the seconds of it that repeat some earlier ones, beyond those that must.
    """

    search: Search

    def price(self, paths: Path) -> Array:
        """What each of some paths pays, a second."""
        paid = self._style.rut.price(self._staleness(paths.probed, paths.begins))
        paid /= self._window * self.search.steps.seconds
        paid += np.take_along_axis(self._overuse(paths.probed), paths.probed, 1)
        if len(self.search.steps.passages):
            taken = np.take_along_axis(self.passage_cells(paths), paths.probed[..., None], 1)
            paid += (taken * self.borrowing).sum(2)
        return paid.mean(1)

    def crowding(
        self, paths: Path, blocks: list[Block], loose: Array, risk: float, unknown: Array | bool
    ) -> Array:
        """(blocks, ANCHORS, cells): what a cell costs along each block, for its use outside it.

        Steps that are `unknown` are yet to be laid. A block that repeats adds about `risk` to the
        staleness around it, and pays the slope there.
        """
        steps, reach = self.search.steps, np.arange(1, self._window)
        played = np.where(unknown, -1, paths.probed)
        staleness = self._staleness(played, paths.begins)
        slopes = self._style.rut.slope(staleness[..., None] + risk * SECANT).mean(2)
        summed = np.c_[np.zeros(len(paths)), slopes.cumsum(1)] / self._window
        path, first, last = np.array([(n, block[0], block[-1]) for n, block in blocks]).T[..., None]
        around = np.concatenate([first - reach, last + reach], 1)
        nearby = np.where(
            (around >= 0) & (around < len(steps)), played[path, around % len(steps)], -1
        )
        sizes = np.array([len(block) - 1 for _, block in blocks])[:, None]
        anchors = np.rint(first + sizes * np.linspace(0, 1, ANCHORS)).astype(int) % len(steps)
        start, stop = self._seen_together(anchors[..., None], around[:, None] % len(steps))
        minded = (summed[path[..., None], stop] - summed[path[..., None], start]).clip(0)
        ruts = self._times(nearby.repeat(ANCHORS, 0), minded.reshape(-1, nearby.shape[1]))
        ruts = self._rut_prone * ruts.reshape(len(blocks), ANCHORS, -1)
        overuse = self._overuse(np.where(loose, -1, paths.probed))[path]
        return ((overuse + ruts) * steps.seconds).astype(np.float32)

    def passage_cells(self, paths: Path) -> Array:
        """(paths, cells, passages): 1 where a passage that returns plays a cell."""
        steps = self.search.steps
        uses = [self._times(paths.probed[:, passage & ~steps.echoes]) for passage in steps.passages]
        return np.minimum(np.stack(uses, -1), 1) * self._rut_prone[:, None]

    @cached_property
    def borrowing(self) -> Array:
        """(steps, passages): what each step pays, a second, for playing a passage's cells."""
        steps = self.search.steps
        lengths = (steps.passages & ~steps.echoes).sum(1) * steps.seconds
        return np.take(weights.BORROWED, lengths >= weights.CHORUS_SECONDS) * ~steps.passages.T

    def _times(self, played: Array, weight: Array | float = 1.0) -> Array:
        """How many times each cell is played, by each row of probed cells. A -1 plays none."""
        count = len(self.search.joins.cells)
        width = count + 2 * self._same
        slots = (played + self._same + width * np.arange(len(played))[:, None])[played >= 0]
        counts = np.bincount(slots, (weight * (played >= 0))[played >= 0], len(played) * width)
        likeness = self._likeness(np.arange(-self._same, self._same + 1))
        return np.convolve(counts, likeness, "same").reshape(-1, width)[:, self._same :][:, :count]

    def _overuse(self, played: Array) -> Array:
        """The price of each cell, by its use over its fair share of as much as could be played."""
        share = self.search.joins.cells.share
        fair = share * np.maximum((played >= 0).sum(1, keepdims=True) * self._stride, len(share))
        use = self._times(played) / fair
        price = self._style.evenness * np.log(0.5 + use)
        price -= weights.WEIGHT * np.log(share * len(share))
        price += self._style.worn * self._rut_prone * np.maximum(use - weights.WORN_FROM, 0) ** 2
        return self.search.problem.settings.evenness * price

    def _staleness(self, played: Array, begins: Array) -> Array:
        """(paths, steps). Each pair of playings counts, so a third is worse than a second."""
        (count, steps), reach = played.shape, self._window
        counted = (played >= 0) & self._rut_prone[played]
        # Those that do not count lie far from every cell, and from each other.
        small = np.min_scalar_type(-len(self._rut_prone) - 3 * self._same)
        later, earlier = (np.where(counted, played, -n * self._same).astype(small) for n in (1, 2))
        padded = np.c_[np.full((count, reach), -2 * self._same, small), earlier[:, :-1]]
        # With the lag ahead of the step, the comparison runs along whole paths at a time.
        apart = np.abs(sliding_window_view(padded, steps, 1) - later[:, None])
        path, lag, step = np.unravel_index(np.flatnonzero(apart < self._same), apart.shape)
        before, segment = step + lag - reach, begins.cumsum(1)
        again = self._likeness(apart[path, lag, step]) * (
            segment[path, step] != segment[path, before]
        )
        start, stop = (
            np.bincount(path * (steps + 1) + edge, again, count * (steps + 1))
            for edge in self._seen_together(before, step)
        )
        repeats = (start - stop).reshape(count, -1).cumsum(1)[:, :-1]
        return repeats * self.search.steps.seconds - self._unavoidable

    def _seen_together(self, one: Array, other: Array) -> tuple[Array, Array]:
        """The start and the stop of the steps whose windows hold both of two steps."""
        starts, stops = self._seen_from
        return starts[np.maximum(one, other)], stops[np.minimum(one, other)]

    def _likeness(self, apart: Array) -> Array:
        """A tent over the distance between two cells, whose area is the cells in a step."""
        return np.maximum(self._same - np.abs(apart), 0) * (self._stride / self._same**2)

    @property
    def _style(self) -> weights.Style:
        return self.search.joins.style

    @cached_property
    def _stride(self) -> float:
        """The cells that a step plays."""
        return self.search.steps.samples / float(self.search.rules.spacing.mean())

    @cached_property
    def _same(self) -> int:
        return max(round(SAME_STEPS * self._stride), 1)

    @cached_property
    def _window(self) -> int:
        """In steps."""
        source, steps = len(self.search.joins.cells.database) / RATE, self.search.steps
        return min(round(np.clip(source / 2, *weights.RUT_SECONDS) / steps.seconds), len(steps))

    @cached_property
    def _unavoidable(self) -> float:
        """The seconds that repeat in a window even if all of a short source is played in turn."""
        seconds = self.search.steps.seconds
        source = len(self.search.joins.cells) / self._stride * seconds
        return float(np.arange(self._window * seconds - source, 0, -source).sum())

    @cached_property
    def _seen_from(self) -> tuple[Array, Array]:
        """The same for each step alone. A window is held within the result."""
        steps = np.arange(len(self.search.steps))
        firsts = np.clip(steps - self._window // 2, 0, len(steps) - self._window)
        return firsts.searchsorted(steps - self._window, "right"), firsts.searchsorted(
            steps, "right"
        )

    @cached_property
    def _rut_prone(self) -> Array:
        """A cycle is meant to go round."""
        return ~self.search.joins.cells.in_cycle
