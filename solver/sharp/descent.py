"""Descends on the objective: from some starts to one path, and then a few moves at a time.

Every step works on a batch of paths, in which each take has as many, side by side.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...core.maths import Array
from ...core.model import Convergence
from .objective import Objective
from .path import Block, Path
from .variety import Crowd

RIVALS, FINALISTS = 8, 3
"""The starts that get a rough path, and the best of those paths, which get another."""
DANCE_RIVALS = 5
"""A dance in step lays each again to clear its ruts, which is slow. More follow no better."""
TRIAL_SWEEPS = range(1, 3)
"""At one speed, where a path is less work, the finalists get these. More change no figure."""
HORIZON_SECONDS = 10.0
"""How far a rolling search looks ahead: a move, and one to follow it."""
SWEEPS = 4
CROWD_SWEEPS = 2, 6
"""For all of a crowd; and the most for its twins."""
UNROLLED_SECONDS = 30.0
"""In a crowd's result that is no longer, the sweeps alone clear the ruts."""
BLOCK, STRIDE = 2, 3
"""A sweep solves BLOCK segments in every STRIDE. Eight times the work adds 0.01 of following."""
GROUPS = 8
"""The blocks of a sweep are kept or dropped in this many groups."""
ROLLING_RISK, MENDING_RISK = 4.0, 2.0
"""The seconds that a block may repeat: a new one, and one whose repeats are already counted."""
TOLERANCE = 0.002
"""Of the objective, a second: a path has converged if its last sweep gained less. None shows."""

Progress = Callable[[float], None]


class Descent(NamedTuple):
    """Some paths, and where the descent to each ended."""

    paths: Path
    convergence: list[Convergence]


def best_paths(objective: Objective, gradients: Tensor, report: Progress) -> Path:
    """A path for each start's gradient; then for a take's best few, and its best, their own."""
    search = objective.search
    paths = search.rough(objective.linearised(gradients))
    for count, find, done in ((FINALISTS, search.rough, 0.35), (1, search.whole, 0.5)):
        report(done)
        objective, best = _best(objective, paths, count)
        found = find(objective.slope(best))
        both = [part.by_take(objective.takes) for part in (found, best)]
        paths = Path(np.concatenate(both, 1).reshape(-1, *paths.table.shape[1:]))
    return _best(objective, paths, 1)[1]


def tried_paths(objective: Objective, gradients: Tensor, report: Progress) -> Path:
    """As `best_paths`, but a few are refined before one is chosen.

    With one speed, a path repeats its best moves, and tells little of what it will be without that.
    """
    paths = rolled(objective, objective.search.rough(objective.linearised(gradients)))
    report(0.3)
    paths = refined(*_best(objective, paths, FINALISTS), TRIAL_SWEEPS, lambda _: report(0.4)).paths
    return _best(objective, paths, 1)[1]


def crowd_paths(objective: Objective, crowd: Crowd, gradients: Tensor, report: Progress) -> Descent:
    """One path for each gradient. Before each sweep, each learns anew whom it is too like.

    All that move at once may meet again elsewhere, so the last sweeps are for twins alone.
    """
    position, objective = objective.search.joins.cells.position, replace(objective, diversity=crowd)
    paths = objective.search.rough(objective.linearised(gradients))
    if objective.seconds > UNROLLED_SECONDS:
        paths = rolled(objective.apart_from(position[paths.probed]), paths)
    for sweep in range(sum(CROWD_SWEEPS)):
        report(0.2 + 0.8 * sweep / sum(CROWD_SWEEPS))
        played = position[paths.probed]
        moving = crowd.twins(played) | (sweep < CROWD_SWEEPS[0])
        if not moving.any():
            break
        apart = objective.apart_from(played)
        paths, ended = refined(apart, paths, range(sweep, sweep + 1), lambda _: None, moving)
    return Descent(paths, ended)


def rolled(objective: Objective, paths: Path) -> Path:
    """New paths near some others, laid a move or two at a time, so that each knows its own past.

    Viterbi has no memory. Over a whole result, it would go round its best few moves.
    """
    search, costs = objective.search, objective.slope(paths)
    steps, reach = np.arange(len(search.steps)), round(HORIZON_SECONDS / search.steps.seconds)
    if search.problem.settings.loop:
        return search.whole(costs)
    for span in search.spans:
        first, stop = np.full(len(paths), span[0]), np.full(len(paths), span[0] + reach)
        while (left := np.flatnonzero(first <= span[-1])).size:
            blocks = [Block(n, steps[first[n] : min(stop[n], span[-1] + 1)]) for n in left]
            ahead = steps >= first[:, None]
            crowding = objective.use.crowding(paths, blocks, ahead, ROLLING_RISK, ahead)
            paths = search.mended(paths, blocks, costs, crowding)
            for number, own in blocks:
                # The last move had to meet the old path, so it is laid again with the next.
                last = own[paths.begins[number, own]][-1]
                is_whole = last == first[number] and len(own) < 3 * reach
                is_cut = own[-1] < span[-1] and (last > first[number] or is_whole)
                first[number] = last if is_cut else own[-1] + 1
                stop[number] = (own[-1] + 1 if is_whole else first[number]) + reach
        paths = search.echoed(paths)
    return paths


def refined(
    objective: Objective, paths: Path, sweeps: range, report: Progress, moving: Array | None = None
) -> Descent:
    """Descend from some paths, or those `moving`, a few moves at a time. Only a gain is kept."""
    search, lowest = objective.search, objective.value(paths)
    for sweep in sweeps:
        report(0.6 + 0.4 * sweep / SWEEPS)
        before = lowest
        blocks = search.blocks(paths, BLOCK, STRIDE, sweep)
        if blocks := [block for block in blocks if moving is None or moving[block.path]]:
            group = _groups(blocks, paths)
            loose = group[:, search.steps.origin] >= 0
            crowding = objective.use.crowding(paths, blocks, loose, MENDING_RISK, False)
            mended = search.mended(paths, blocks, objective.slope(paths, loose), crowding)
            paths, lowest = _gains(objective, paths, lowest, mended, group)
    values, gains = np.array([lowest, before - lowest]) / objective.seconds
    return Descent(paths, list(map(Convergence, values.tolist(), (gains < TOLERANCE).tolist())))


def _best(objective: Objective, paths: Path, count: int) -> tuple[Objective, Path]:
    """Each take's best few paths, and the objective that keeps it apart from the earlier takes'."""
    values = objective.value(paths, apart=False).reshape(objective.takes, -1)
    # A path that was found twice would take the place of another, so its copies go last.
    values[np.tril(values[..., None] == values[:, None], -1).any(2)] = np.inf
    played = objective.search.joins.cells.position[paths.probed].reshape(*values.shape, -1)
    order = objective.diversity.ranked(values / objective.seconds, played)[:, :count]
    takes = np.arange(objective.takes)[:, None]
    best = paths[(order + values.shape[1] * takes).ravel()]
    return objective.apart_from(played[takes[:, 0], order[:, 0]]), best


def _groups(blocks: list[Block], paths: Path) -> Array:
    """(paths, steps): the group of the block that each step is in, or -1."""
    group, seen = np.full(paths.probed.shape, -1), np.zeros(len(paths), int)
    for path, steps in blocks:
        group[path, steps] = seen[path] % GROUPS
        seen[path] += 1
    return group


def _gains(
    objective: Objective, paths: Path, lowest: Array, mended: Path, group: Array
) -> tuple[Path, Array]:
    """Paths with those groups of their mended blocks that are a gain, and their objectives.

    Each block was solved as if the others stayed, so together they can overshoot.
    """

    def tried(taken: Array) -> tuple[Array, Array]:
        tables = np.where(taken[..., None], mended.table[:, None], paths.table[:, None])
        mixed = objective.search.echoed(Path(tables.reshape(-1, *tables.shape[2:])))
        return mixed.by_take(len(paths)), objective.value(mixed).reshape(len(paths), -1)

    taken = group[:, None] == np.arange(1 + group.max())[:, None]
    options = [(paths.table[:, None], lowest[:, None]), tried(taken)]
    gains = options[1][1] < lowest[:, None]
    if gains.sum(1).max() > 1:
        options.append(tried((taken & gains[..., None]).any(1, keepdims=True)))
    tables, values = (np.concatenate(part, 1) for part in zip(*options, strict=True))
    return Path(tables[range(len(paths)), values.argmin(1)]), values.min(1)
