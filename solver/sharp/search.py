"""Lays paths through the motion graph: whole, or a few moves at a time with the rest held."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from ...core.maths import Array, linear, runs
from ...core.model import RATE, Labels, Problem, Sound, is_speech
from ..features.factors import Factors
from ..runtime.devices import in_threads, to_device, to_host
from . import kernel, weights
from .joins import Joins
from .path import Block, Path
from .steps import Steps

SPEED_RATIO = 1.13
"""The most that one speed differs from the next. Over a whole move, the error is a few frames."""
ROUGH_SPEEDS = 4
"""The most speeds that a rough path has."""
MOST_COSTS = 4_000_000
"""The cells times steps times paths that are held at once. A longer span is solved in parts."""


@dataclass(frozen=True)
class Search:
    """The graph, the steps and the settings: all that stays the same from one path to the next."""

    problem: Problem
    joins: Joins
    steps: Steps
    decided: Path
    """It has meaning only in the steps that are not free."""
    speeds: Array
    rates: Array
    """For each clip, the speed that keeps a song's time, or 1. `speeds` multiply it."""
    pace: float = 0.0
    """How much quicker than the source the control goes round, as a logarithm."""
    choices: int | None = None
    """How many of the joins into each cell are weighed, if not all."""

    def rough(self, costs: Factors) -> Path:
        """`whole` with fewer speeds and joins to choose from, which is a few times quicker."""
        paths = self._rough.whole(costs)
        paths.lane[:] = np.searchsorted(self.speeds, self._rough.speeds)[paths.lane]
        return paths

    def whole(self, costs: Factors) -> Path:
        """The cheapest path for each of a batch of costs, for each step and cell."""
        paths = Path(np.repeat(self.decided.table[None], len(costs.right), 0))
        known = ~self.steps.free
        for span in self.spans:
            self._fill(paths, span, costs, known)
            known[span] = True
            paths, known = self.echoed(paths), known[self.steps.origin]
        if self._is_ring:
            # A loop closes on a move that the open path begins near its middle.
            for number in range(len(paths)):
                path = paths[number : number + 1]
                begins = np.flatnonzero(path.begins)
                order = np.roll(self.spans[0], -begins[len(begins) // 2])
                own = Factors(costs.left[number, None], costs.right[number, None])
                self._fill(path, order, own, known)
        return paths

    def blocks(self, paths: Path, size: int, stride: int, offset: int) -> list[Block]:
        """In each path, runs of `size` segments, one run every `stride` segments.

        Paths start at other segments, so that two that are alike are not mended alike.
        A run whose costs could not be held at once, as of a cycle that plays for minutes, stays.
        """
        return [
            Block(number, steps)
            for number, begins in enumerate(paths.begins)
            for steps in self._runs_of_segments(begins, size, stride, offset + number)
            if len(steps) * len(self.joins.cells) <= MOST_COSTS
        ]

    def mended(self, paths: Path, blocks: list[Block], costs: Factors, crowding: Array) -> Path:
        """Paths with the cheapest way through some blocks. `crowding` is spread along each."""
        table = paths.table.copy()
        owner, before, after, sizes = np.array(
            [(path, steps[0] - 1, steps[-1] + 1, len(steps)) for path, steps in blocks]
        ).T
        starts = self._ends(before, paths.exit[owner, before], is_before=True)
        ends = self._ends(after, paths.entry[owner, after % len(self.steps)], is_before=False)
        batch = sizes.cumsum() * len(self.joins.cells) // MOST_COSTS
        for numbers in np.split(np.arange(len(blocks)), np.flatnonzero(np.diff(batch)) + 1):
            orders = [blocks[number].steps for number in numbers]
            path, steps = np.repeat(owner[numbers], sizes[numbers]), np.concatenate(orders)
            parts = np.split(_dense_rows(costs, path, steps), sizes[numbers].cumsum()[:-1])
            for part, rows in zip(parts, crowding[numbers], strict=True):
                part += _tents(len(part), len(rows)) @ rows
            table[path, steps] = np.concatenate(
                self._solved(parts, orders, starts[numbers], ends[numbers])
            )
        return Path(table)

    def echoed(self, paths: Path) -> Path:
        """Paths in which each passage that returns has the cells of its first playing."""
        origin = self.steps.origin
        table = paths.table[..., origin, :]
        table[..., 1:, 4] |= np.diff(origin) != 1
        return Path(table)

    def price(self, paths: Path) -> Array:
        """What each of some paths pays for its joins, its speeds and its short moves."""
        rules, free, count = self.rules, self.steps.free, len(self.steps)
        number, step = np.nonzero(paths.begins)
        # The last segment of a loop runs on to the first.
        first = paths.begins.argmax(1)[number]
        lengths = np.where(np.diff(number, append=-1), count + first, np.roll(step, -1)) - step
        short = (
            rules.length_price[np.searchsorted(rules.lengths, lengths, "right") - 1] * free[step]
        )
        leaving, landing = paths.exit[number, step - 1], paths.entry[number, step]
        joins = self._scaled(self.joins.between(leaving, landing)) + self._cuts[step, 0]
        joins += self._cuts[step, 1] * self.joins.hops(leaving, landing)
        most = self._cuts[step, 0].clip(rules.any_join_price)
        joins = np.minimum(joins, most) * ((step > 0) | self.problem.settings.loop)
        return (
            np.bincount(number, short + joins) + rules.speed_price[paths.lane, paths.probed] @ free
        )

    @cached_property
    def spans(self) -> list[Array]:
        """Each run of the steps that are searched."""
        return self.runs_of(self.steps.free & ~self.steps.echoes)

    def runs_of(self, chosen: Array) -> list[Array]:
        """Each run of some steps. In a loop, one may run over the seam."""
        order = np.arange(len(self.steps))
        if self.problem.settings.loop:
            order = np.roll(order, -chosen.argmin())
        return [order[start:stop] for start, stop in runs(chosen[order])]

    @cached_property
    def rules(self) -> kernel.Rules:
        """The graph and the prices, as the kernel takes them."""
        cells, settings, seconds = self.joins.cells, self.problem.settings, self.steps.seconds
        speeds = self.speeds
        speed_price = weights.SPEED * (1 if keeps_time(self.problem) else weights.IDLE_SPEED)
        brisk = np.clip(cells.database.limb_speed[cells.position] * RATE / weights.BRISK, 0.3, 10)
        logs = np.log(speeds)[:, None]
        speed_prices = speed_price * np.abs(logs) ** 3 * brisk - weights.PACE * self.pace * logs
        actual = speeds[:, None] * self.rates[cells.clip]
        is_barred = (actual < settings.slowest - 1e-6) | (actual > settings.fastest + 1e-6)
        speed_prices = speed_prices + weights.FORBIDDEN * is_barred
        is_drawn = keeps_time(self.problem) and not isinstance(self.problem.control, Sound)
        is_drawn |= self.joins.style is weights.ON_FOOT
        shares, prices = np.array([weights.SHORT_SHARES, (*self.joins.style.short, 0)])
        if self.joins.style.on_bars:
            source = np.log(len(cells.database) / RATE)
            prices[:-1] += np.interp(source, np.log(weights.RICH_SECONDS), (0, weights.RICH_SHORT))
        whole = weights.whole_seconds(settings.continuity) * (weights.DRAWN if is_drawn else 1)
        lengths = np.ceil(shares * whole / seconds - 1e-6)
        origin, join_price = self.joins.shortlist
        origin, join_price = origin[: self.choices], join_price[: self.choices]
        return kernel.Rules(
            bounds=cells.bounds.astype(np.int64),
            spacing=cells.spacing / self.rates[cells.clip[cells.bounds[:-1]]],
            cyclic=cells.cyclic,
            speeds=speeds,
            speed_price=(seconds * speed_prices).astype(np.float32),
            lengths=lengths.clip(1).astype(np.int64),
            length_price=prices * weights.cut_scale(settings.continuity),
            origin=origin,
            join_price=self._scaled(join_price),
            hop=self.joins.hops(origin, np.arange(len(cells))).astype(np.float32),
            any_join_price=weights.ANY_CUT * weights.cut_scale(settings.continuity),
        )

    @cached_property
    def _rough(self) -> "Search":
        stride = -(-len(self.speeds) // ROUGH_SPEEDS)
        speeds = self.speeds[np.searchsorted(self.speeds, 1) % stride :: stride]
        return replace(self, speeds=speeds.copy(), choices=self.joins.choices // 2)

    @cached_property
    def _is_ring(self) -> bool:
        """Whether it is a loop in which nothing is decided, so that it has no ends."""
        return self.problem.settings.loop and bool((self.steps.free & ~self.steps.echoes).all())

    @cached_property
    def _cuts(self) -> Array:
        return self.steps.cut_price * weights.cut_scale(self.problem.settings.continuity)

    def _runs_of_segments(self, begins: Array, size: int, stride: int, offset: int) -> list[Array]:
        if self._is_ring:
            firsts = np.flatnonzero(begins)
            turned = np.roll(self.spans[0], -firsts[offset % len(firsts)])
            cuts = np.flatnonzero(begins[turned])
            return [turned[a:b] for a, b in zip(cuts[::stride], cuts[size::stride], strict=False)]
        found = []
        for span in self.spans:
            edges = [*np.flatnonzero(begins[span]).tolist(), len(span)]
            for first in range(offset % stride - stride, len(edges) - 1, stride):
                if first + size > 0:
                    stop = edges[min(first + size, len(edges) - 1)]
                    found.append(span[edges[max(first, 0)] : stop])
        return found

    def _scaled(self, prices: Tensor) -> Array:
        scale = weights.cut_scale(self.problem.settings.continuity)
        return np.minimum(to_host(prices), weights.ANY_CUT) * np.float32(scale)

    def _fill(self, paths: Path, span: Array, costs: Factors, known: Array) -> None:
        """Write the cheapest way through some steps into each path, a part at a time.

        It joins the steps beside it, if those are `known`.
        """
        count, cells = len(paths), len(self.joins.cells)
        before, after = np.full(count, span[0] - 1), np.full(count, span[-1] + 1)
        entry = paths.entry[:, after[0] % len(self.steps)]
        start = self._ends(before, paths.exit[:, before[0]], is_before=True)
        end = self._ends(after, entry, is_before=False)
        start = start if known[before[0]] else self._open(count)
        end = end if known[after[0] % len(known)] else self._open(count)
        if self._is_ring and known.all():  # It must come round to the cell that it sets off from.
            start[:] = kernel.NEVER
            start[range(count), 0, entry] = end[range(count), 0, entry] = 0
        *parts, last = np.array_split(span, 1 + len(span) * cells * count // MOST_COSTS)
        for order in (*parts, last):
            ends = end if order is last else self._open(count)
            paths.table[:, order] = self._solved(_dense(costs, order), [order] * count, start, ends)
            if order is not last:
                start = self._ends(
                    np.full(count, order[-1]), paths.exit[:, order[-1]], is_before=True
                )

    def _solved(
        self, costs: list[Array] | Array, orders: list[Array], starts: Array, ends: Array
    ) -> list[Array]:
        """The cheapest way through each of some runs of steps."""
        rules, cuts = self.rules, self._cuts  # Made here, since torch's modes belong to a thread.

        def solve(cost: Array, order: Array, start: Array, end: Array) -> Array:
            clock = self.steps.clock(order)
            return kernel.cheapest_path(rules, cost, clock, start, end, cuts[order])[0]

        return in_threads(solve, costs, orders, starts, ends)

    def _open(self, count: int) -> Array:
        """The kernel's `start` or `end` for some paths, where nothing lies beyond."""
        ends = np.zeros((count, 2, len(self.joins.cells)))
        ends[:, 1] = kernel.NEVER
        return ends

    def _ends(self, steps: Array, cells: Array, is_before: bool) -> Array:
        """The same beside the cells that play in some steps, which may lie outside the result."""
        ends, stretch = self._open(len(steps)), self.joins.cells.stretch
        inside = np.flatnonzero(
            (steps >= 0) & (steps < len(self.steps)) | self.problem.settings.loop
        )
        if len(inside):
            joins = self.joins.out_of if is_before else self.joins.into
            hops = self.joins.hops(cells[inside, None], np.arange(len(stretch)))
            extra = self._cuts[(steps[inside] + is_before) % len(self.steps), 1:]
            ends[inside, 0] = self._scaled(joins(cells[inside])) + extra * hops
        # To carry a decided move on is free, and for any length.
        for number in inside[~self.steps.free[steps[inside] % len(self.steps)]]:
            cell = cells[number]
            near = np.arange(max(cell - 1, 0), min(cell + 2, len(stretch)))
            near = near[stretch[near] == stretch[cell]]
            ends[number, 1, near] = weights.SPEED_CHANGE * (near != cell)
        return ends


@lru_cache(1024)
def _tents(count: int, anchors: int) -> Array:
    """(count, anchors): each row's shares of some evenly spaced ones."""
    return linear(np.eye(anchors), np.linspace(0, anchors - 1, count)).astype(np.float32)


def _dense(costs: Factors, steps: Array) -> Array:
    """(paths, steps, cells): some steps' costs in full, for the kernel."""
    return to_host(costs.left[:, to_device(steps, costs.left.device)] @ costs.right.mT)


def _dense_rows(costs: Factors, paths: Array, steps: Array) -> Array:
    """(rows, cells): the same for some steps, each of one path. The paths are in order."""
    rows = costs.left[tuple(to_device(index, costs.left.device) for index in (paths, steps))]
    numbers, counts = np.unique(paths, return_counts=True)
    parts = zip(numbers.tolist(), torch.split(rows, counts.tolist()), strict=True)
    return to_host(torch.cat([part @ costs.right[number].T for number, part in parts]))


def keeps_time(problem: Problem) -> bool:
    """Whether the control has a timing of its own, for the source's speed to follow."""
    return not (problem.control is None or isinstance(problem.control, Labels))


def speeds_for(problem: Problem, is_in_step: bool) -> Array:
    """The speeds that a move may have: from one limit to the other, with 1 among them.

    A source that `is_in_step` with a song needs others only to meet a pin. A voice has its clock,
    and needs few.
    """
    slowest, fastest = problem.settings.slowest, problem.settings.fastest
    is_timed = keeps_time(problem) or problem.settings.loop
    if not (problem.has_exact_joins or (is_timed and not is_in_step)):
        return np.ones(1)
    if is_speech(problem.control) and not problem.has_exact_joins:
        slowest, fastest = max(slowest, 1 / SPEED_RATIO), min(fastest, SPEED_RATIO)
    sides = [
        np.geomspace(a, b, 1 + int(np.ceil(np.log(b / a) / np.log(SPEED_RATIO))))
        for a, b in pairwise((slowest, 1, fastest))
    ]
    return np.unique(np.r_[*sides, 1])
