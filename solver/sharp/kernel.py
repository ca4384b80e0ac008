"""Viterbi on the motion graph: the cheapest way to fill some steps with steady moves.

A path is a run of segments. Each plays one stretch of cells at one speed, and lasts some steps.
It pays for the cells that it plays, for its speed, for being short, and for the join into it.
That is a semi-Markov model, and this finds its exact optimum.

At one speed, all segments advance alike, so each keeps to a *diagonal* of the table of steps by
cells. The cost of a segment is a difference of two running sums along its diagonal, which leaves
one running minimum for each diagonal. The way forward keeps only minima, so that it has no
branches; the way back finds what gave each. Steps wait for each other and each is little work, so
this is a compiled loop on the CPU, whatever the device.
"""

from typing import TYPE_CHECKING, NamedTuple

import numba
import numpy as np

from ...core.maths import Array

OVERRUN = 1e5
"""The cost of playing past a stretch's end. It is finite, so that there is always a path."""
NEVER = 1e30
ROUNDING = 1e-6
"""Two sums of the same costs, in another order, agree to this."""

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
if TYPE_CHECKING:
    inner = compiled
else:  # Python never calls these, and they compile sooner without its ways in.
    inner = numba.njit(
        fastmath=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


class Rules(NamedTuple):
    """What a path may do, and what that costs."""

    bounds: Array
    """(stretches + 1,): the first cell of each stretch, and the number of cells."""
    spacing: Array
    """(stretches,): the samples from one cell to the next."""
    cyclic: Array
    """(stretches,): whether its first cell follows its last."""
    speeds: Array
    speed_price: Array
    """(speeds, cells): for each step."""
    lengths: Array
    length_price: Array
    """A segment pays for the greatest of `lengths`, in steps, that it reaches. These fall to 0."""
    origin: Array
    join_price: Array
    """(choices, cells): the cells from which each can be joined, and at what price."""
    hop: Array
    """(choices, cells): 1 where that join is from another clip, and 0 elsewhere."""
    any_join_price: float
    """For a join that is not among those, unless its step asks more for any cut."""


def cheapest_path(
    rules: Rules, costs: Array, clock: Array, start: Array, end: Array, cuts: Array
) -> tuple[Array, float]:
    """For each step, a row of the fields of `Path`; and the path's cost.

    `costs` is (steps, cells). Step t runs from `clock[2t]` to `clock[2t + 2]`, in samples, and
    pays for the cell that it plays at `clock[2t + 1]`. `start` and `end` are (2, cells): the price
    of the path's first or last cell, and the same for a segment that is let off being short.
    `cuts` is (steps, 2): what is added to the price of a listed join into each step but the first,
    and what more if it is a hop.
    """
    steps, cells = costs.shape
    # How many cells a diagonal has advanced by each time. Rounded anew, it never drifts.
    shifts = (clock[:, None, None] * (rules.speeds[:, None] / rules.spacing) + 0.5).astype(np.int64)
    shifts -= shifts[0].copy()
    leaving, floors = np.empty((steps + 1, cells)), np.empty(steps + 1)
    work = np.zeros((rules.lengths[-1] + 2, len(rules.speeds), cells))
    work[-1] = start[1]
    _forward(rules, costs, cuts, shifts, start[0].copy(), work, leaving, floors)
    totals = leaving[-2:] + end
    let_off, cell = divmod(int(totals.argmin()), cells)
    path = np.zeros((steps, 5), np.int64)
    _back(rules, costs, cuts, shifts, start, leaving, floors, cell, let_off, path)
    return path, float(totals[let_off, cell])


@compiled
def _forward(
    rules: Rules,
    costs: Array,
    cuts: Array,
    shifts: Array,
    landing: Array,
    work: Array,
    leaving: Array,
    floors: Array,
) -> None:
    """Fill `leaving`: for each step and cell, the cheapest path whose last segment ends there.

    Its extra row is the last step's again, with that segment let off being short.
    """
    steps, memory = len(costs), len(work) - 2
    entered, summed, least = work[:memory], work[memory], work[memory + 1]
    for step in range(steps + 1):
        if step < steps:
            _play(rules, costs[step], shifts[2 * step :], landing, summed, entered[step % memory])
        for offer in range(len(rules.lengths) if step < steps else memory):
            first = step + 1 - rules.lengths[offer] if step < steps else steps - 1 - offer
            if first >= 0:
                price = rules.length_price[offer] if step < steps else 0.0
                _offer(entered[first % memory], price, least)
        floors[step] = _leave(
            rules.bounds, shifts[2 * min(step + 1, steps)], least, summed, leaving[step]
        )
        _join(rules, leaving[step], floors[step], cuts[min(step + 1, steps - 1)], landing)


@inner
def _play(
    rules: Rules, cost: Array, shifts: Array, landing: Array, summed: Array, entered: Array
) -> None:
    """Note what it costs to enter each diagonal now, less its sum so far, and add a step to it."""
    for lane in range(len(summed)):
        for stretch in range(len(rules.spacing)):
            first, stop = rules.bounds[stretch], rules.bounds[stretch + 1]
            now = shifts[0, lane, stretch]
            for diagonal, cell, count in _halves(first, stop, now):
                for i in range(count):
                    entered[lane, diagonal + i] = landing[cell + i] - summed[lane, diagonal + i]
            for diagonal, cell, count in _halves(first, stop, shifts[1, lane, stretch]):
                for i in range(count):
                    summed[lane, diagonal + i] += cost[cell + i] + rules.speed_price[lane, cell + i]
            if not rules.cyclic[stretch]:
                for passed in range(now, shifts[2, lane, stretch]):
                    summed[lane, stop - 1 - passed % (stop - first)] += OVERRUN


@inner
def _halves(first: int, stop: int, shift: int) -> tuple[tuple[np.uint64, ...], ...]:
    """Diagonal d is at cell d + shift, around its stretch. Two runs of (diagonal, cell, count).

    They are unsigned, since an index that may be negative keeps a loop from being vectorised.
    """
    low, size, turn = np.uint64(first), np.uint64(stop - first), np.uint64(shift % (stop - first))
    return (low, low + turn, size - turn), (low + size - turn, low, turn)


@inner
def _offer(entered: Array, price: float, least: Array) -> None:
    """Let each diagonal's segment have begun at some step, at a price, if that is cheaper."""
    for lane in range(len(least)):
        for diagonal in range(least.shape[1]):
            least[lane, diagonal] = min(entered[lane, diagonal] + price, least[lane, diagonal])


@inner
def _leave(bounds: Array, shifts: Array, least: Array, summed: Array, leaving: Array) -> float:
    """For each cell, the cheapest path whose last segment ends there now. Gives their least."""
    for cell in range(len(leaving)):
        leaving[cell] = NEVER
    for lane in range(len(least)):
        for stretch in range(len(bounds) - 1):
            for diagonal, at, count in _halves(
                bounds[stretch], bounds[stretch + 1], shifts[lane, stretch]
            ):
                for i in range(count):
                    total = least[lane, diagonal + i] + summed[lane, diagonal + i]
                    leaving[at + i] = min(total, leaving[at + i])
    floor = NEVER
    for cell in range(len(leaving)):
        floor = min(leaving[cell], floor)
    return floor


@inner
def _join(rules: Rules, leaving: Array, floor: float, cuts: Array, landing: Array) -> None:
    """For each cell, the cheapest path that lands there now."""
    origin, price, hop, cut, extra = rules.origin, rules.join_price, rules.hop, cuts[0], cuts[1]
    for cell in range(len(leaving)):
        landing[cell] = floor + max(rules.any_join_price, cut)
    for choice in range(len(origin) * (cut < rules.any_join_price)):
        for cell in range(len(leaving)):
            joined = leaving[origin[choice, cell]] + price[choice, cell] + cut
            landing[cell] = min(joined + extra * hop[choice, cell], landing[cell])


@compiled
def _back(
    rules: Rules,
    costs: Array,
    cuts: Array,
    shifts: Array,
    start: Array,
    leaving: Array,
    floors: Array,
    cell: int,
    let_off: int,
    path: Array,
) -> None:
    """Fill `path`, a segment at a time, from the last. That one ends in `cell`."""
    stop, lanes = len(costs), len(rules.speeds)
    summed = np.empty(lanes)
    while stop:
        stretch = 0
        while rules.bounds[stretch + 1] <= cell:
            stretch += 1
        low, size = rules.bounds[stretch], rules.bounds[stretch + 1] - rules.bounds[stretch]
        best, began, chosen, left, tier = NEVER, 0, 0, 0, 0
        # Grow the segment backward at every speed, until it costs what the way forward found.
        for first in range(stop - 1, -1, -1):
            while tier + 1 < len(rules.lengths) and rules.lengths[tier + 1] <= stop - first:
                tier += 1
            for lane in range(lanes):
                diagonal = cell - low - shifts[2 * stop, lane, stretch]
                entry = diagonal + shifts[2 * first, lane, stretch]
                probed = low + (diagonal + shifts[2 * first + 1, lane, stretch]) % size
                later = summed[lane] if first < stop - 1 else 0.0
                summed[lane] = later + (costs[first, probed] + rules.speed_price[lane, probed])
                landed = low + entry % size
                price, origin = start[0, landed], -1
                if first:
                    price = floors[first - 1] + max(rules.any_join_price, cuts[first, 0])
                    for choice in range(len(rules.origin)):
                        other = int(rules.origin[choice, landed])
                        joined = leaving[first - 1, other] + rules.join_price[choice, landed]
                        joined += cuts[first, 0] + cuts[first, 1] * rules.hop[choice, landed]
                        if joined < price:
                            price, origin = joined, other
                price += rules.length_price[tier] * (1 - let_off)
                price = price if first else min(price, start[1, landed])
                price += summed[lane] - (not rules.cyclic[stretch]) * OVERRUN * (entry // size)
                if price < best:
                    best, began, chosen, left = price, first, lane, origin
            if best <= leaving[stop - 1 + let_off, cell] + ROUNDING:
                break
        diagonal = cell - low - shifts[2 * stop, chosen, stretch]
        for step in range(began, stop):
            for field in range(3):
                path[step, field] = (
                    low + (diagonal + shifts[2 * step + field, chosen, stretch]) % size
                )
            path[step, 3] = chosen
        path[began, 4], stop, let_off, cell = 1, began, 0, left
        if stop and left < 0:  # It took the join that is open to all, from the cheapest cell.
            cell = 0
            while leaving[stop - 1, cell] > floors[stop - 1]:
                cell += 1
