"""The cheapest path through the source, by dynamic programming.

Rows depend on each other in turn and each is little work, which suits a compiled loop on the CPU
better than any device. A state is a cell and a phase, a fraction of a cell, so that the path can
play at several speeds. Rules about the past (how long ago the last join was, where the body has
got to) are judged on the cheapest path into each state, which is all that is kept.
"""

import numba
import numpy as np

from ..model.series import Array

JOIN_EVERY = 3
LANDING_BITS = 14
MOST_CELLS = 1 << LANDING_BITS
REPEAT_ROWS = 50
REPEAT_CELLS = 12
HASTE_PRICE = 12.0
REPEAT_PRICE = 4.0
UNREACHABLE = 1e7
MOST_CHOICES = 32

compiled = numba.njit(cache=True, nogil=True, fastmath=True)


@compiled
def cheapest_path(
    rows: Array,
    cells: Array,
    start: Array,
    end: Array,
    steps: Array,
    step_price: Array,
    weight: Array,
    origin: Array,
    price: Array,
    shortest_run: int,
    moves: Array,
    leash: Array,
) -> tuple[Array, float]:
    """The cell played in each row, and the price of joins and speeds.

    Playing cell k in row i costs `rows[i] @ cells[:, k]`. `start` and `end` (phases, cells) are
    costs of the first and last state. A row moves on by one of `steps` phases, at its price
    times the cell's `weight`. With `moves` (cells, 3), `leash` is the body's first x, y and yaw,
    then the arguments of `_roam`.
    """
    count, (phases, width) = len(rows), start.shape
    total, spare = start.copy(), np.full_like(start, UNREACHABLE)
    # A tag holds the row and the landing cell of the last join.
    tags = np.full(start.shape, -REPEAT_ROWS << LANDING_BITS, np.int32)
    spare_tags = tags.copy()
    stepped = np.zeros((count, phases, width), np.int8)
    joined = np.full((count // JOIN_EVERY + 1, width), -1, np.int32)
    body = np.zeros((phases, width if len(moves) else 0, 4), np.float32)
    x, y, yaw, radius, pull, turn_back = leash
    body[:, :, 0], body[:, :, 1], body[:, :, 2], body[:, :, 3] = x, y, np.cos(yaw), np.sin(yaw)
    spare_body = body.copy()
    cost = np.empty(width, np.float32)
    ranked = _keys(price) + np.arange(price.shape[1]).astype(np.int32)
    for row in range(count):
        if row:
            if row % JOIN_EVERY == 0:
                haste = max(0, shortest_run // 2 - min(row, count - row)) / shortest_run
                made = joined[row // JOIN_EVERY]
                _join(total, tags, body, origin, price, ranked, row, shortest_run, haste, made)
            _advance(total, tags, steps, step_price, weight, spare, spare_tags, stepped[row])
            total, spare, tags, spare_tags = spare, total, spare_tags, tags
            if len(moves):
                _roam(total, body, spare_body, stepped[row], steps, moves, radius, pull, turn_back)
                body, spare_body = spare_body, body
        _charge(total, rows[row], cells, cost)
    return _trace(total + end, stepped, joined, steps, step_price, weight, origin, price)


@compiled
def _charge(total: Array, row: Array, cells: Array, cost: Array) -> None:
    cost[:] = 0
    for term in range(len(row)):
        factor, values = row[term], cells[term]
        for cell in range(len(cost)):
            cost[cell] += factor * values[cell]
    following = cost[1:]
    for phase in range(len(total)):
        share, totals = np.float32(phase / len(total)), total[phase]
        for cell in range(len(following)):
            totals[cell] += (np.float32(1) - share) * cost[cell] + share * following[cell]


@compiled
def _advance(
    total: Array,
    tags: Array,
    steps: Array,
    prices: Array,
    weight: Array,
    best: Array,
    new_tags: Array,
    chosen: Array,
) -> None:
    phases = len(total)
    for phase in range(phases):
        best[phase] = UNREACHABLE
        for choice in range(len(steps)):
            before, shift = (phase - steps[choice]) % phases, -((phase - steps[choice]) // phases)
            old, old_tag, price = total[before], tags[before], prices[choice]
            new, new_tag = best[phase, shift:], new_tags[phase, shift:]
            picked = chosen[phase, shift:]
            for cell in range(len(new)):
                offer = old[cell] + price * weight[cell]
                better = offer < new[cell]
                new[cell] = offer if better else new[cell]
                new_tag[cell] = old_tag[cell] if better else new_tag[cell]
                picked[cell] = np.int8(choice) if better else picked[cell]


@compiled
def _join(
    total: Array,
    tags: Array,
    body: Array,
    origin: Array,
    price: Array,
    ranked: Array,
    row: int,
    shortest_run: int,
    haste: float,
    joined: Array,
) -> None:
    phases, width = total.shape
    phase_of = np.zeros(width, np.int32)
    staying, tag_of = total[0].copy(), tags[0].copy()
    for phase in range(1, phases):
        for cell in range(width):
            if total[phase, cell] < staying[cell]:
                staying[cell], tag_of[cell] = total[phase, cell], tags[phase, cell]
                phase_of[cell] = phase
    # The second half is for a cycle's own seam, which is no join and may come at any time.
    leaving = np.concatenate((staying, staying))
    for cell in range(width):
        early = max(0, shortest_run - (row - (tag_of[cell] >> LANDING_BITS))) / shortest_run
        leaving[cell] += HASTE_PRICE * (early + haste)
    lowest, old_body = staying.min(), body.copy()
    keys = _keys(leaving - lowest)
    for cell in range(width):
        # Whole numbers that carry their choice in the low bits give a minimum with no branches.
        key = np.int32(2**31 - 1)
        for choice in range(origin.shape[1]):
            key = min(key, np.int32(keys[origin[cell, choice]] + ranked[cell, choice]))
        chosen = key & (MOST_CHOICES - 1)
        other = origin[cell, chosen]
        best = leaving[other] + price[cell, chosen]
        if best < staying[cell] and other < width and _repeats(tag_of[other], row, cell):
            best += REPEAT_PRICE
            for rival, toll in zip(origin[cell], price[cell]):  # noqa: B905
                toll += REPEAT_PRICE * (rival < width and _repeats(tag_of[rival], row, cell))
                if leaving[rival] + toll < best:
                    best, other = leaving[rival] + toll, rival
        if best < staying[cell]:
            left = other - width * (other >= width)
            phase = phase_of[left]
            total[phase, cell], joined[cell] = best, left * phases + phase
            tags[phase, cell] = tag_of[left] if other >= width else (row << LANDING_BITS) + cell
            if body.shape[1]:
                body[phase, cell] = old_body[phase, left]
    total -= lowest


@compiled
def _keys(costs: Array) -> Array:
    """Costs as whole numbers, with room for a choice below them and for a sum above."""
    whole = (np.minimum(costs, np.float32(3e4)) * np.float32(1024)).astype(np.int32)
    return whole * np.int32(MOST_CHOICES)


@compiled
def _repeats(tag: int, row: int, cell: int) -> bool:
    """Whether a join would land where the one just before it did, which is a stutter."""
    recent = row - (tag >> LANDING_BITS) < REPEAT_ROWS
    return recent & (abs((tag & (MOST_CELLS - 1)) - cell) < REPEAT_CELLS)


@compiled
def _roam(
    total: Array,
    body: Array,
    moved: Array,
    chosen: Array,
    steps: Array,
    moves: Array,
    radius: float,
    pull: float,
    turn_back: float,
) -> None:
    """Carry each path's body (x, y, cos, sin) along, steered gently, and charge for straying."""
    phases, width = total.shape
    for phase in range(phases):
        for cell in range(width):
            step = steps[chosen[phase, cell]]
            state = max(cell * phases + phase - step, 0)
            before, speed = body[state % phases, state // phases], step / phases
            x, y, cos, sin = before[0], before[1], before[2], before[3]
            forward, sideways = speed * moves[cell, 0], speed * moves[cell, 1]
            x, y = (
                x - pull * x + cos * forward - sin * sideways,
                y - pull * y + sin * forward + cos * sideways,
            )
            turn = speed * moves[cell, 2] - turn_back * sin
            cos, sin = cos - turn * (sin + turn * cos / 2), sin + turn * (cos - turn * sin / 2)
            fix = 1.5 - 0.5 * (cos * cos + sin * sin)
            after = moved[phase, cell]
            after[0], after[1], after[2], after[3] = x, y, cos * fix, sin * fix
            total[phase, cell] += 1.5 * min((x * x + y * y) / radius**2, 50.0) + 0.4 * (1 - cos)


@compiled
def _trace(
    total: Array,
    stepped: Array,
    joined: Array,
    steps: Array,
    step_price: Array,
    weight: Array,
    origin: Array,
    price: Array,
) -> tuple[Array, float]:
    count, phases, width = stepped.shape
    path, paid = np.empty(count), 0.0
    best = total.argmin()
    state = best % width * phases + best // width
    for row in range(count - 1, 0, -1):
        path[row] = state / phases
        choice = stepped[row, state % phases, state // phases]
        state -= steps[choice]
        paid += step_price[choice] * weight[state // phases]
        source = joined[row // JOIN_EVERY, state // phases]
        if row % JOIN_EVERY == 0 and source >= 0 and source % phases == state % phases:
            for option in range(origin.shape[1]):
                if origin[state // phases, option] == source // phases:
                    paid += price[state // phases, option]
            state = source
    path[0] = state / phases
    return path, paid
