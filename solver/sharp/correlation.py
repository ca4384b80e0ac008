"""How well a path follows the control, and the gradient of that.

A control's distances have no natural scale or zero, so Sharp minimises the GW term over the best
affine map between the two domains' distances. What is left of it is their correlation.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from ..features.factors import Factors
from ..runtime.devices import to_device

LEAST_CORRELATION = 0.5
"""The gradient is taken as if a path followed this well at least, or a poor one would stay poor."""
LEAST_SPREAD = 0.1
"""And as if its distances varied this much, in mean distances, or a still one's would blow up."""
FLAT = 0.01
"""Distances that vary less than this, in mean distances, are all the same."""


@dataclass(frozen=True)
class Fit:
    """Compares the distances among some rows with those among the positions played there."""

    control: Factors
    source: Factors
    """Both are symmetric, with `Factors.signs`."""
    played: Tensor
    """(paths, rows): the source's position in each of the control's rows."""
    weights: Tensor | None = None
    """(paths, rows): how much each counts, if not alike."""
    overlap: int = 0
    """Rows nearer than this share frames, so they are alike in any path, and do not count."""

    def correlation(self) -> Tensor:
        """(paths,): the correlation between the two sets of distances."""
        _, spreads, covariance = self._moments
        return covariance / spreads.prod(1)

    def gradient(self, source: Factors) -> Tensor:
        """(paths, positions, rank + 1): the correlation lost by a position, times the rows.

        For position k in row i it is `[*control.left[i], 1] @ gradient[k]`, less a constant in
        each row.
        """
        means, spreads, _ = self._moments
        correlation = self.correlation().clamp(min=LEAST_CORRELATION)
        spread = spreads[:, 1].clamp(min=LEAST_SPREAD)
        varies = spreads[:, 0] > 2 * FLAT  # A single label, say, asks for nothing.
        # The line that takes the control's distances to the played ones, at their own spread.
        slope = spread / (correlation * spreads[:, 0])
        offset = means[:, 1] - slope * means[:, 0]
        rank, scale = self.control.left.shape[1], (varies * correlation / spread**2)[:, None, None]
        products = source.left @ (scale * self._gram[:, rank:-1])
        coupling, own, mean = products[..., :rank], products[..., rank:-1], products[..., -1:]
        per_position = (own * source.left).sum(-1, keepdim=True) - 2 * offset[:, None, None] * mean
        return torch.cat([-2 * slope[:, None, None] * coupling, per_position], -1)

    @cached_property
    def _points(self) -> Tensor:
        """(paths, rows, rank): the source's factor at what is played."""
        return embedding(self.played, self.source.right)

    @cached_property
    def _gram(self) -> Tensor:
        """The mean products of the columns [control's, played, 1], by the right factors."""
        control, played = self.control.right, self._points
        columns = torch.cat(
            [control.expand(len(played), -1, -1), played, torch.ones_like(played[..., :1])], -1
        )
        if self.weights is None:
            return columns.mT @ columns / len(control)
        return columns.mT * (self.weights / self.weights.sum(1, True))[:, None] @ columns

    @cached_property
    def _moments(self) -> tuple[Tensor, Tensor, Tensor]:
        """The means and the deviations of both sets of distances, and their covariance."""
        signs = self.control.signs, self.source.signs, self._gram.new_ones(1)
        groups = torch.block_diag(*signs)  # type: ignore[no-untyped-call]
        # The mean products of the control's distance, the played one and 1, over pairs of rows.
        sums = groups @ self._gram.square() @ groups.T
        if self.overlap:
            sums = sums - self._overlapping
        means = sums[:, 2, :2] / sums[:, 2, 2:]
        centred = sums[:, :2, :2] / sums[:, 2:, 2:] - means[:, None] * means[..., None]
        return means, centred.diagonal(0, 1, 2).clamp(min=FLAT**2).sqrt(), centred[:, 0, 1]

    @property
    def _overlapping(self) -> Tensor:
        """The share of those products that comes from rows whose patches overlap."""
        first, second, times = _near_pairs(
            len(self.control.left), self.overlap, self.control.left.device
        )
        share = times / len(self.control.left) ** 2
        if self.weights is not None:
            weights = (self.weights / self.weights.mean(1, True))[:, None]
            share = share * weights[..., first] * weights[..., second]
        control = _near_distances(self.control.right, self.control.signs, self.overlap)
        played = _near_distances(self._points, self.source.signs, self.overlap)
        values = torch.stack([control.expand_as(played), played, torch.ones_like(played)], 1)
        return values * share.to(values) @ values.mT


def _near_distances(points: Tensor, signs: Tensor, overlap: int) -> Tensor:
    """The distances between the rows of `_near_pairs`."""
    rows = points.shape[-2]
    products = (points[..., lag:, :] * points[..., : rows - lag, :] for lag in range(overlap))
    return torch.cat([product @ signs for product in products], -1)


@lru_cache(8)
def _near_pairs(rows: int, overlap: int, device: torch.device) -> tuple[Tensor, ...]:
    """The pairs of rows that are nearer than `overlap`, and how often a matrix has each."""
    lag, first = np.nonzero(np.arange(rows) + np.arange(overlap)[:, None] < rows)
    return tuple(to_device(values, device) for values in (first, first + lag, 1.0 + (lag > 0)))
