"""What Sharp minimises, in seconds of following, and its gradient."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from ...core.maths import Array
from ..features.factors import Factors
from ..runtime.devices import to_device, to_host
from . import weights
from .correlation import Fit
from .path import Path
from .search import Search
from .use import Use
from .variety import Diversity

LOOSE_WEIGHT = 0.15
"""In a gradient, how much the steps that are about to change count. In full, they hold it still."""


@dataclass(frozen=True)
class Objective:
    """The correlation lost, the costs, the use of the source, and a change of energy.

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

    @cached_property
    def use(self) -> Use:
        """The prices on the use of the source."""
        return Use(self.search)

    def apart_from(self, leaders: Array) -> "Objective":
        """The same, with other leaders."""
        return replace(self, leaders=leaders) if self.takes > 1 else self

    def value(self, paths: Path, apart: bool = True) -> Array:
        """The objective of each of some paths, with or without what it pays to the leaders."""
        played = self._tensor(paths.probed)
        costs, take = self._costs if apart else self.costs, self._take_of(len(paths))
        own = embedding(played + take[:, None] * costs.right.shape[1], costs.right.flatten(0, 1))
        paid = own.view(self.takes, -1, *own.shape[1:]) * costs.left[:, None]
        paid = paid.sum(-1).mean(-1).flatten()
        mean = to_host(paid - self.following * self._fit(played).correlation())
        mean = mean + weights.ENERGY * self._excess_energy(paths) ** 2 + self.use.price(paths)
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
            outside = self.use.borrowing * self.search.steps.seconds
            costs += Factors(self._tensor(outside), self._tensor(self.use.passage_cells(paths)))
        return costs

    def linearised(self, gradients: Tensor) -> Factors:
        """The cost of each cell in each step, from what `Fit.gradient` gives for the cells."""
        take = self._take_of(len(gradients))
        right = torch.cat([self.following * gradients, self._costs.right[take]], -1)
        return Factors(self._left[take], right)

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
        return np.sign(ratio) * np.maximum(np.abs(ratio) - self.search.joins.style.free_energy, 0)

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
