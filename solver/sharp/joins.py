"""The edges of the motion graph: where a path may cut from one cell to another, at what price."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from ...core.maths import Array, spread
from ...core.model import RATE
from ..features.factors import Factors
from ..features.patches import windows
from ..features.phrases import impacts_dropped, mid_phrase, near_impacts
from ..runtime.devices import to_device, to_host
from . import weights
from .cells import Cells

NEIGHBOURS = 6
"""Cells that make much the same join."""
MOST_GROUPS = 24
REACH = 4
"""Samples before and after a cut at which the poses are compared too."""
WIDEST_UNIT = 0.11
"""Body heights. The join unit is half the spread of the source's poses, up to this."""
WIDE_GAP = 2.4
"""In join units."""
WIDE_PRICE = 5.0
"""The most that a wider gap's price is multiplied by, where its fade cannot be drawn out."""
LIVELY = 10.0
"""Body heights a second squared: the joints' usual acceleration in a street dance."""
CONTACT_GAP = 0.7
"""In join units, how far a planted foot is from a free one."""
ROOTED_SAMPLES = 10
"""The blur of the contacts about a cut. Feet that step this soon make up a gap as they do, so the
gap is priced by the square of each side's share of planted feet."""
BLOCK = 2**21
"""How many prices are held at once."""


@dataclass(frozen=True)
class Joins:
    """Prices any join. Those that `weights.cut_scale` multiplies are given as at its middle."""

    cells: Cells
    groups: Array
    """A number for each cell. Every cell can be reached from every group, however unlike."""
    traits: list[Array]
    """Points for each cell, beside its pose, in which a join should agree: its beat, its place."""
    choices: int
    """How many joins into each cell the search weighs, beside one from each group."""
    style: weights.Style

    def into(self, landing: Array) -> Tensor:
        """(landing, cells): the price of joining each cell to some."""
        index = to_device(landing, self.cells.database.device)
        gaps = self._gaps.right[index] @ self._gaps.left.T
        return self._price(gaps, self._every[None], index[:, None])

    def out_of(self, leaving: Array) -> Tensor:
        """(leaving, cells): the price of joining some cells to each."""
        index = to_device(leaving, self.cells.database.device)
        gaps = self._gaps.left[index] @ self._gaps.right.T
        return self._price(gaps, index[:, None], self._every[None])

    def between(self, leaving: Array, landing: Array) -> Tensor:
        """The price of each of some joins."""
        a, b = (to_device(cells, self.cells.database.device) for cells in (leaving, landing))
        return self._price((self._gaps.left[a] * self._gaps.right[b]).sum(-1), a, b)

    def hops(self, leaving: Array, landing: Array) -> Array:
        """Whether each of some joins goes to another clip."""
        return self.cells.clip[leaving] != self.cells.clip[landing]

    @cached_property
    def shortlist(self) -> tuple[Array, Tensor]:
        """(choices, cells): the best cells to join each from, cheapest first, and the prices."""
        count = len(self.cells)
        blocks = np.array_split(np.arange(count), 1 + count**2 // BLOCK)
        origin, price = (
            torch.cat(part).T.contiguous() for part in zip(*map(self._best, blocks), strict=True)
        )
        return to_host(origin).astype(np.uint32), price

    def _best(self, landing: Array) -> tuple[Tensor, Tensor]:
        price = self.into(landing)
        # Only the best of some neighbours is a choice, so that the choices differ.
        best, cell = max_pool1d(-price, NEIGHBOURS, ceil_mode=True, return_indices=True)
        origin = [cell.gather(1, best.topk(min(self.choices, best.shape[1]), sorted=False)[1])]
        if len(self._members) > 1:
            origin += [group[price[:, group].argmin(1, keepdim=True)] for group in self._members]
        chosen = torch.cat(origin, 1)
        prices, order = price.gather(1, chosen).sort(dim=1, stable=True)
        return chosen.gather(1, order), prices

    def _price(self, gaps: Tensor, leaving: Tensor, landing: Tensor) -> Tensor:
        """Adds all but the gap's price to `gaps`, in place."""
        way_out, way_in, clock, clip, cycle, switches = self._facts
        if self.style.on_bars:  # A bar line excuses a small gap, and no wide one.
            gaps *= (gaps / (self._gap_price * WIDE_GAP**2)).clamp_(1, WIDE_PRICE)
        price = gaps.add_(way_out[leaving]).add_(way_in[landing] + weights.CUT)
        # Clips lie far apart on the clock.
        back = clock[leaving] - clock[landing]
        stutter = back.mul(-1 / self.style.stutter[1]).add_(1).clamp_(0, 1)
        stutter.mul_(back > -weights.SKIP_SECONDS)
        price.add_(stutter, alpha=self.style.stutter[0])
        if self.style.hop and np.ptp(self.cells.clip):
            price.add_(clip[leaving] != clip[landing], alpha=self.style.hop)
        if self.cells.cyclic.any():
            is_broken = (cycle[leaving] == cycle[landing]) & (cycle[landing] >= 0)
            price.add_(is_broken, alpha=weights.BROKEN_CYCLE)
        if np.ptp(self.cells.database.switches):
            price.add_(switches[leaving] != switches[landing], alpha=weights.SWITCH)
        return price.masked_fill_(leaving == landing, weights.SPEED_CHANGE)

    @cached_property
    def _every(self) -> Tensor:
        return torch.arange(len(self.cells), device=self.cells.database.device)

    @cached_property
    def _members(self) -> list[Tensor]:
        group = np.unique(self.groups, return_inverse=True)[1] % MOST_GROUPS
        device = self.cells.database.device
        return [to_device(np.flatnonzero(group == n), device) for n in range(1 + group.max())]

    @cached_property
    def _facts(self) -> tuple[Tensor, ...]:
        cells, database = self.cells, self.cells.database
        phrase = database.remember("phrases", lambda: mid_phrase(database))[cells.position]
        phrase = self.style.pose * weights.MID_PHRASE * phrase
        calm = np.array([clip.calm_span for clip in database.clips])[cells.clip] / RATE
        phrase = phrase + weights.ABRUPT_END * (
            (cells.time < calm[:, 0]) | (cells.time > calm[:, 1])
        )
        phrase = phrase + self.style.impact * near_impacts(database, cells.position)
        clock = cells.exact / RATE + cells.clip * self.style.stutter[1]
        dropped = self.style.impact * weights.DROPPED * impacts_dropped(database, cells.position)
        cycles = np.where(cells.in_cycle, cells.clip, -1)
        facts = (*(phrase + dropped), clock, cells.clip, cycles, database.switches[cells.position])
        return tuple(to_device(values, database.device) for values in facts)

    @cached_property
    def _gap_price(self) -> float:
        price = self.style.pose * weights.GAP
        if not self.style.on_bars:
            return price
        # A fade cannot be drawn out there, so a calm dance hides less of a gap than a lively one.
        usual = np.median([clip.usual_acceleration for clip in self.cells.database.clips]) * RATE**2
        return price * LIVELY / float(np.clip(usual, LIVELY / 4, LIVELY))

    @cached_property
    def _gaps(self) -> Factors:
        """(leaving, landing): the price of the gap between two cells."""
        database, position = self.cells.database, self.cells.position
        around = windows(database.first, database.last, 2 * REACH + 1, position)[:, ::REACH]
        unit = (0.5 * database.poses.var(0).sum().sqrt()).clamp(1e-6, WIDEST_UNIT)
        poses = database.poses[to_device(around, database.device)].flatten(1) / unit
        contacts = to_device(database.contacts[around] * CONTACT_GAP, database.device).flatten(1)
        points = torch.cat([poses, contacts], 1) * (self._gap_price / around.shape[1]) ** 0.5
        traits = [to_device(trait, database.device) for trait in self.traits]
        gaps = _squared_distances(torch.cat([points, *traits], 1))
        if not self.style.stance:
            return gaps
        feet = _squared_distances(to_device(database.feet[position], database.device) / unit)
        rooted = spread(database.contacts.sum(1), ROOTED_SAMPLES) / max(
            database.contacts.shape[1], 1
        )
        weight = (self.style.stance * self._gap_price) ** 0.5 * rooted[position, None] ** 2
        weight = to_device(weight, database.device)
        return gaps + Factors(feet.left * weight, feet.right * weight)


def _squared_distances(points: Tensor) -> Factors:
    points = points - points.mean(0)
    sizes = points.square().sum(1, keepdim=True)
    ones = torch.ones_like(sizes)
    return Factors(torch.cat([points, sizes, ones], 1), torch.cat([-2 * points, ones, sizes], 1))
