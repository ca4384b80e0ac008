"""Builds the motion graph: on the whole database or, where that is long, on its likeliest parts."""

from collections.abc import Callable

import numpy as np

from ...core.edit.playback import on_cycle
from ...core.maths import Array, evenly, linear
from ...core.model import Move, Problem
from ...core.travel.travel import whereabouts
from ..costs import bound_ranges
from ..features.database import Database
from ..features.factors import Factors
from ..runtime.devices import to_host
from . import weights
from .cells import Cells
from .joins import Joins
from .timekeeping import Timekeeping

MOST_SAMPLES = 4800
"""Joins take time as the square of the cells, so a longer database is shortlisted to about this."""
SPARE = 2
"""A dance in step has fewer cells, so its shortlist may have this many samples for each played."""
STRETCH, DANCE_STRETCH = 150, 600
"""The samples that are shortlisted together: room for a whole move, or for a dance's phrases."""
VOTERS = 256
CHOICES, BEAT_CHOICES = 12, 48
"""The joins into each cell, which are most of the search's work; and where only beats have any."""


def graph_of(
    problem: Problem,
    database: Database,
    time: Timekeeping,
    style: weights.Style,
    costs: Callable[[], Factors],
    decided: list[Move],
) -> Joins:
    """The cells and their joins. `costs`, for each step and position, say what is likely."""
    ranges = list(bound_ranges(problem.control, database).values())
    kinds = np.stack([database.clip, *ranges], 1)
    groups = np.unique(kinds, axis=0, return_inverse=True)[1].ravel() if ranges else database.clip
    radius = problem.settings.radius if problem.settings.travel == "stay" else None
    chosen = np.ones(len(database), bool)
    if len(database) > (most := most_samples(problem, time)):
        stretch = _stretches(database, DANCE_STRETCH if time.is_in_step else STRETCH)
        chosen = _shortlist(stretch, most, costs(), ranges, _ends_of(decided, problem, database))

    def build() -> Joins:
        cells = Cells.of(database, chosen, time.steady)
        traits = [time.phases * weights.STUMBLE**0.5] if time.phases.any() else []
        if radius is not None:
            traits.append(whereabouts(database.clips, radius) * weights.DRIFT**0.5)
        traits = [linear(trait, cells.exact) for trait in traits]
        choices = BEAT_CHOICES if time.is_in_step else CHOICES
        return Joins(cells, groups[cells.position], traits, choices, style)

    return database.remember(
        "graph", build, (chosen, time.steady, time.phases, groups, radius, style)
    )


def most_samples(problem: Problem, time: Timekeeping) -> float:
    """How much of the database a graph can have."""
    return np.clip(SPARE * problem.rows, MOST_SAMPLES, MOST_SAMPLES * time.cell_samples)


def _stretches(database: Database, size: int) -> Array:
    """For each position, the number of its stretch. A clip's are even, and a short cycle is one."""
    length = database.last + 1 - database.first
    count = np.where(database.in_short_cycle, 1, np.rint(length / size).clip(1))
    inside = (np.arange(len(database)) - database.first) * count // length
    return np.cumsum(np.diff(database.first + inside, prepend=0) > 0)


def _shortlist(
    stretch: Array, most: float, costs: Factors, ranges: list[Array], needed: list[int]
) -> Array:
    """A flag for each position in a stretch that some steps like best, or that must be there."""
    starts, sizes = np.flatnonzero(np.diff(stretch, prepend=-1)), np.bincount(stretch)
    means = np.add.reduceat(to_host(costs.right), starts) / sizes[:, None]
    voters = to_host(costs.left)[evenly(len(costs.left), VOTERS)]
    liked = np.argsort(voters @ means.T, 1)[:, : int(most / sizes.mean()) + 1]
    votes = np.bincount(
        liked.ravel(), np.tile(1 / np.arange(1, liked.shape[1] + 1), len(liked)), len(starts)
    )
    ranked = np.argsort(-votes, kind="stable")
    chosen = [*ranked[np.cumsum(sizes[ranked]) <= most], *stretch[needed]]
    for allowed in ranges:
        # However few steps a label has, what it is bound to is there: its two fullest stretches.
        held = np.bincount(stretch, allowed)
        chosen += [s for s in np.lexsort((-votes, -held))[:2] if held[s]]
    return np.isin(stretch, chosen)


def _ends_of(moves: list[Move], problem: Problem, database: Database) -> list[int]:
    """The database positions from which a path could carry some moves on."""
    starts, stops = {move.start for move in moves}, {move.stop for move in moves}
    return [
        int(database.position(move.clip, on_cycle(time, problem.clips[move.clip].period)))
        for move in moves
        for time, shut in (
            (move.times[0], move.start in stops),
            (move.times[-1], move.stop in starts),
        )
        if problem.clips[move.clip].weight and not shut
    ]
