"""What Sharp minimises, in seconds of following, and its gradient."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn.functional import embedding

from ...core.maths import Array
from ...core.model import RATE
from ..features.factors import Factors
from ..runtime.devices import to_device, to_host
from . import weights
from .correlation import Fit
from .path import Block, Path
from .search import Search
from .variety import Diversity

SAME_STEPS = 2
"""Two cells count as the same frames in part, up to as far apart as this many steps play."""
LOOSE_WEIGHT = 0.15
"""In a gradient, how much the steps that are about to change count. In full, they hold it still."""


@dataclass(frozen=True)
class Objective:
    """The correlation lost, the costs, uneven use of the source, ruts, and a change of energy.

    `search.price` adds what the paths themselves pay.
    """

    search: Search
    control: Factors
    """The control's distances between the steps."""
    source: Factors
    """The distances between the cells."""
    costs: Factors
    """For each take, step and cell, a second."""
    following: float
    """The weight of the correlation."""
    diversity: Diversity
    leaders: Array | None = None
    """(takes, steps): the database positions of each take's best path, which later takes avoid."""

    @property
    def takes(self) -> int:
        """How many share the batch. Each has as many of its paths."""
        return len(self.costs.right)

    @property
    def seconds(self) -> float:
        """The length of a path."""
        return self.search.steps.seconds * len(self.search.steps)

    def apart_from(self, leaders: Array) -> "Objective":
        """The same, with other leaders."""
        return replace(self, leaders=leaders) if self.takes > 1 else self

    def value(self, paths: Path, apart: bool = True) -> Array:
        """The objective of each of some paths, with or without what it pays to the leaders."""
        steps, played = self.search.steps, self._tensor(paths.probed)
        costs, take = self._costs if apart else self.costs, self._take_of(len(paths))
        own = embedding(played + take[:, None] * costs.right.shape[1], costs.right.flatten(0, 1))
        paid = own.view(self.takes, -1, *own.shape[1:]) * costs.left[:, None]
        paid = paid.sum(-1).mean(-1).flatten()
        mean = to_host(paid - self.following * self._fit(played).correlation())
        mean = mean + weights.ENERGY * self._excess_energy(paths) ** 2 + self._ruts(paths)
        mean += np.take_along_axis(self._overuse(paths.probed), paths.probed, 1).mean(1)
        if len(steps.passages):
            taken = np.take_along_axis(self._passage_cells(paths), paths.probed[..., None], 1)
            mean += (taken * self._borrowing).sum(2).mean(1)
        return mean * self.seconds + self.search.price(paths)

    def slope(self, paths: Path, loose: Array | None = None) -> Factors:
        """Near each path, the cost of each cell in each step, but for the use of the source."""
        played = self._tensor(paths.probed)
        counts = None if loose is None else self._tensor(np.where(loose, LOOSE_WEIGHT, 1))
        right = self._fit(played, counts).gradient(self.source)
        pull = 2 * weights.ENERGY * self._excess_energy(paths)[:, None] * np.minimum(self._speed, 3)
        right[..., -1] += self._tensor(pull / self.following)
        costs = self.linearised(right)
        if len(self.search.steps.passages):
            outside = self._borrowing * self.search.steps.seconds
            costs += Factors(self._tensor(outside), self._tensor(self._passage_cells(paths)))
        return costs

    def linearised(self, gradients: Tensor) -> Factors:
        """The cost of each cell in each step, from what `Fit.gradient` gives for the cells."""
        take = self._take_of(len(gradients))
        right = torch.cat([self.following * gradients, self._costs.right[take]], -1)
        return Factors(self._left[take], right)

    def crowding(
        self, paths: Path, blocks: list[Block], loose: Array, unknown: Array | bool = False
    ) -> Array:
        """(blocks, cells): what a cell costs in each block, for its path's use outside them.

        Steps that are `unknown` are yet to be laid, and make no rut.
        """
        steps, reach = self.search.steps, np.arange(1, self._rut_steps + 1)
        path, first, last = np.array([(n, block[0], block[-1]) for n, block in blocks]).T[..., None]
        around = np.concatenate([first - reach, last + reach], 1)
        inside = (around >= 0) & (around < len(steps))
        nearby = np.where(
            inside, np.where(unknown, -1, paths.probed)[path, around % len(steps)], -1
        )
        ruts = self._rut_prone * self._rut_price(self._use(nearby, np.tile(self._memory, 2)))
        overuse = self._overuse(np.where(loose, -1, paths.probed))[path[:, 0]]
        return ((overuse + ruts) * steps.seconds).astype(np.float32)

    def _take_of(self, paths: int) -> Tensor:
        return self._tensor(np.arange(paths) * self.takes // paths)

    def _fit(self, played: Tensor, counts: Tensor | None = None) -> Fit:
        steps = self.search.steps
        overlap = min(
            int(self.search.joins.cells.database.patch / steps.samples) + 1, len(steps) // 4
        )
        return Fit(self.control, self.source, played, counts, overlap)

    def _tensor(self, values: Array) -> Tensor:
        return to_device(values, self.control.left.device)

    def _excess_energy(self, paths: Path) -> Array:
        """How far the logarithm of each path's limb speed strays from what is asked of it."""
        speeds = np.where(self.search.steps.free, self.search.speeds[paths.lane], 1)
        cells = self.search.joins.cells
        usual = max(float(cells.database.speed[cells.position] @ cells.share), 0.1)
        ratio = np.log(np.maximum((self._speed[paths.probed] * speeds).mean(1), 0.1) / usual)
        ratio -= self.search.problem.mean_energy
        return np.sign(ratio) * np.maximum(np.abs(ratio) - self._style.free_energy, 0)

    def _use(self, played: Array, weight: Array | float = 1.0) -> Array:
        """How many times each cell is played, by each row of probed cells. A -1 plays none."""
        count, width = len(self._speed), len(self._speed) + 2 * self._same
        slots = (played + self._same + width * np.arange(len(played))[:, None])[played >= 0]
        counts = np.bincount(slots, (weight * (played >= 0))[played >= 0], len(played) * width)
        likeness = self._likeness(np.arange(-self._same, self._same + 1))
        return np.convolve(counts, likeness, "same").reshape(-1, width)[:, self._same :][:, :count]

    def _passage_cells(self, paths: Path) -> Array:
        """(paths, cells, passages): 1 where a passage that returns plays a cell."""
        steps = self.search.steps
        uses = [self._use(paths.probed[:, passage & ~steps.echoes]) for passage in steps.passages]
        return np.minimum(np.stack(uses, -1), 1) * self._rut_prone[:, None]

    def _overuse(self, played: Array) -> Array:
        """The price of each cell, by its use over its fair share of as much as could be played."""
        share = self.search.joins.cells.share
        fair = share * np.maximum((played >= 0).sum(1, keepdims=True) * self._stride, len(share))
        use = self._use(played) / fair
        price = self._style.evenness * np.log(0.5 + use)
        price -= weights.WEIGHT * np.log(share * len(share))
        price += self._style.worn * self._rut_prone * np.maximum(use - weights.WORN_FROM, 0) ** 2
        return self.search.problem.settings.evenness * price

    def _ruts(self, paths: Path) -> Array:
        """The mean price of playing again what another segment played, by how lately it did."""
        played = paths.probed.astype(np.int32)
        segment = paths.begins.cumsum(1)
        reach = self._rut_steps
        padded = np.concatenate(
            [np.full((len(played), reach), -self._same, np.int32), played[:, :-1]], 1
        )
        # With the lag ahead of the step, the comparison runs along whole paths at a time.
        apart = np.abs(sliding_window_view(padded, played.shape[1], 1) - played[:, None])
        path, lag, step = np.unravel_index(np.flatnonzero(apart < self._same), apart.shape)
        again = segment[path, step] != segment[path, step + lag - reach]
        again &= self._rut_prone[played[path, step]]
        alike = again * self._likeness(apart[path, lag, step]) * self._memory[reach - 1 - lag]
        times = np.bincount(path * played.shape[1] + step, alike, played.size)
        return self._rut_price(times).reshape(played.shape).mean(1)

    def _rut_price(self, times: Array) -> Array:
        """For frames that are remembered from so many playings."""
        return times * (self._style.rut[0] + self._style.rut[1] * times * np.minimum(times, 2))

    def _likeness(self, apart: Array) -> Array:
        """A tent over the distance between two cells, whose area is the cells in a step."""
        return np.maximum(self._same - np.abs(apart), 0) * (self._stride / self._same**2)

    @property
    def _style(self) -> weights.Style:
        return self.search.joins.style

    @cached_property
    def _borrowing(self) -> Array:
        """(steps, passages): what each step pays, a second, for playing a passage's cells."""
        steps = self.search.steps
        lengths = (steps.passages & ~steps.echoes).sum(1) * steps.seconds
        return np.take(weights.BORROWED, lengths >= weights.CHORUS_SECONDS) * ~steps.passages.T

    @cached_property
    def _stride(self) -> float:
        """The cells that a step plays."""
        return self.search.steps.samples / float(self.search.rules.spacing.mean())

    @cached_property
    def _same(self) -> int:
        return max(round(SAME_STEPS * self._stride), 1)

    @cached_property
    def _rut_steps(self) -> int:
        source = len(self.search.joins.cells.database) / RATE
        return round(np.clip(source / 2, *weights.RUT_SECONDS) / self.search.steps.seconds)

    @cached_property
    def _memory(self) -> Array:
        """How much is remembered of what played 1, 2, 3 and more steps ago."""
        return np.linspace(1, 0, self._rut_steps, endpoint=False)

    @cached_property
    def _rut_prone(self) -> Array:
        """A cycle is meant to go round."""
        return ~self.search.joins.cells.in_cycle

    @cached_property
    def _speed(self) -> Array:
        cells = self.search.joins.cells
        return cells.database.speed[cells.position] * self.search.rates[cells.clip]

    @cached_property
    def _costs(self) -> Factors:
        if self.leaders is None:
            return self.costs
        kinds = self.diversity.kinds[self.search.joins.cells.position]
        return self.costs + Factors(
            *map(self._tensor, (self.diversity.prices(self.leaders), kinds))
        )

    @cached_property
    def _left(self) -> Tensor:
        left = self.control.left.expand(self.takes, -1, -1)
        rows = torch.cat([left, torch.ones_like(left[..., :1]), self._costs.left], -1)
        steps = self.search.steps
        if steps.echoes.any():  # A step that is played again chooses for all its playings.
            by_step, origin = rows.transpose(0, 1), self._tensor(steps.origin)
            rows = torch.zeros_like(by_step).index_put_((origin,), by_step, True).transpose(0, 1)
            rows /= self._tensor(np.bincount(steps.origin, minlength=len(steps)).clip(1))[:, None]
        return rows * steps.seconds
