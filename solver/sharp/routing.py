"""Chooses the steps, turns, starts and stops that a route or some places need.

What a moment needs depends on how far the body has come by then. So the search is asked for a
steady pace first, and then again for what its own answer leaves to be steered.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...core.maths import Array, ease, floor, linear, runs
from ...core.model import RATE, Convergence, Edit, Move, Problem
from ...core.travel import gait, guidance
from ...core.travel.guidance import Wanted
from ...core.travel.steering import SWAY_SECONDS
from ..costs import Term, as_factors
from ..features.database import Database
from ..features.factors import Factors
from . import weights
from .descent import Descent
from .objective import Objective
from .path import Path
from .search import keeps_time
from .steps import Steps
from .timing import edit_of

ROUNDS = 4
"""The steering that is left falls by half or more in the second, and little after the fourth."""
CADENCE = 0.6
"""The share of a change of speed that people make by quicker steps. Longer ones make the rest."""
UNNOTICED = 0.05
"""The logarithm of a change of speed that is left to the stride alone."""
RETIMING_SECONDS = 1.5
"""The blur of that change, so that the speed of play is steady from one step to the next."""
SETTING_OFF_SECONDS = 1.0
"""From standing to walking, or back."""
STANDING = 0.25
"""Of the usual pace. A body that is slower than this stands."""


@dataclass(frozen=True)
class Footwork:
    """What each database position does on the floor, less its sway."""

    velocity: Array
    """Complex, in body heights a second."""
    turn: Array
    """In radians a second."""
    mobility: Array
    pace: float
    """The usual speed of the clips that walk, or 0 if none does."""
    longest_stand: float
    """In seconds."""

    @staticmethod
    def of(database: Database) -> "Footwork":
        """That of a database, which keeps it."""
        return database.remember("footwork", lambda: _footwork(database))


def is_routed(problem: Problem) -> bool:
    """Whether the body has to get somewhere."""
    return bool(problem.trajectory and problem.trajectory.leads_somewhere)


def is_on_foot(problem: Problem, database: Database) -> bool:
    """Whether it gets there by clips that walk, rather than by the drift of a dance."""
    return is_routed(problem) and Footwork.of(database).pace > 0


def first_wanted(problem: Problem, database: Database) -> Wanted:
    """A steady pace, but that the body stands at its marks, as far as it can and has the time."""
    steady = guidance.wanted(problem)
    footwork = Footwork.of(database)
    rows = np.arange(problem.rows)
    if not footwork.longest_stand:
        return steady
    haste = np.ones(problem.rows)
    for first, last in pairwise(_stops(problem)):
        leg = slice(first, last + 1)
        inside = np.minimum(rows[leg] - first, last - rows[leg]) / RATE
        spare = (last - first) / RATE * (1 - np.abs(steady.velocity[leg]).mean() / footwork.pace)
        stand = np.clip(spare - SETTING_OFF_SECONDS, 0, footwork.longest_stand) / 2
        haste[leg] = ease((inside - stand) / SETTING_OFF_SECONDS) + 1e-3
        haste[leg] /= haste[leg].mean()
    then = haste.cumsum() - haste[0]
    velocity, turn = (haste * linear(values, then) for values in (steady.velocity, steady.turn))
    return replace(steady, velocity=velocity, turn=turn)


def route_terms(wanted: Wanted, problem: Problem, database: Database, steps: Steps) -> list[Term]:
    """The squared steering that each database position would need in each step."""
    footwork, rows = Footwork.of(database), steps.probes / problem.frames_per_row
    velocity, turn, weight = (
        linear(v, rows) for v in (wanted.velocity, wanted.turn, wanted.weight)
    )
    if not footwork.pace:
        return [(weights.CROSSING * weight * np.abs(velocity) ** 2, 1 / (footwork.mobility + 0.1))]
    rate = np.diff(steps.elapsed[steps.edges]) / np.diff(steps.edges) * steps.fps / RATE
    terms = []
    for price, asked, own in (
        (weights.STRIDE, velocity.real, footwork.velocity.real),
        (weights.STRIDE, velocity.imag, footwork.velocity.imag),
        (weights.TURN, turn, footwork.turn),
    ):
        terms += [(price * weight * rate**2, own**2), (-2 * price * weight * rate * asked, own)]
    if footwork.longest_stand:
        at_ends = np.isin(np.arange(len(steps)), (0, len(steps) - 1)) * weight
        moving = ease(np.abs(footwork.velocity) / footwork.pace)
        terms.append(
            (weights.FLYING_START * at_ends * (not problem.settings.loop) / steps.seconds, moving)
        )
    return terms


def routed(
    objective: Objective,
    wanted: Wanted,
    decided: list[Move],
    first_path: Callable[[Objective], Path],
    refined: Callable[[Objective, Path], Descent],
) -> tuple[Edit, Convergence]:
    """The best of a few edits, by the objective and the steering that each really leaves."""
    search, cells = objective.search, objective.search.joins.cells
    problem, steps, database = search.problem, search.steps, cells.database
    is_walked, tried, path = is_on_foot(problem, database), [], None
    while True:
        terms = [
            (row, own[cells.position]) for row, own in route_terms(wanted, problem, database, steps)
        ]
        costs = objective.costs + as_factors(terms, database.device)
        guided = replace(objective, search=replace(search, steps=steps), costs=costs)
        if problem.control is None and is_walked:  # With nothing else to follow, one path is exact.
            path = guided.search.whole(Factors(costs.left * steps.seconds, costs.right))
            converged = True
        else:
            path, (ended,) = refined(guided, path or first_path(guided))
            converged = ended.converged
        edit = edit_of(path[0], guided.search, decided)
        left = guidance.leftover(problem, edit)
        strain = left.strain.sum() / RATE
        value = float(objective.value(path)[0] + weights.STRAIN * strain) / objective.seconds
        tried.append((edit, Convergence(value, converged)))
        if not is_walked or len(tried) == ROUNDS:
            return min(tried, key=lambda pair: pair[1].objective)
        wanted = guidance.wanted(problem, left)
        if not keeps_time(problem):
            speeds = np.abs(Footwork.of(database).velocity[cells.position[path.probed[0]]])
            steps = _retimed(steps, speeds, wanted, problem)


def _retimed(steps: Steps, speeds: Array, wanted: Wanted, problem: Problem) -> Steps:
    """Steps on a clock that brings their `speeds` nearer to those that are wanted."""
    frames, blur = np.arange(problem.frames), RETIMING_SECONDS * problem.fps
    own = np.interp(frames, steps.probes, speeds)
    asked = linear(np.abs(wanted.velocity), frames / problem.frames_per_row)
    asked = np.where(linear(wanted.weight, frames / problem.frames_per_row) > 0, asked, own)
    asked, own = (gait.averaged(speed, blur) + gait.SLOWEST_WALK / 2 for speed in (asked, own))
    change = np.log(asked / own)
    rate = np.exp(CADENCE * (change - change.clip(-UNNOTICED, UNNOTICED)))
    rate = rate.clip(problem.settings.slowest, problem.settings.fastest)
    return replace(steps, elapsed=np.r_[0, rate.cumsum()] * RATE / problem.fps)


def _stops(problem: Problem) -> list[int]:
    """The rows at which the body may stand: the places, and the ends of a route."""
    assert problem.trajectory
    frames = {mark.frame for mark in problem.trajectory.marks}
    if problem.trajectory.route is not None and not problem.settings.loop:
        frames |= {0, problem.frames - 1}
    return sorted({min(round(f / problem.frames_per_row), problem.rows - 1) for f in frames})


def _footwork(database: Database) -> Footwork:
    travel = [clip.root_motion() * RATE for clip in database.clips]
    velocity, turn = (
        np.concatenate([gait.averaged(part(moves), SWAY_SECONDS * RATE) for moves in travel])
        for part in (floor.as_complex, lambda moves: moves[:, 2])
    )
    pace = gait.walking_pace(database.clips)
    stands = [
        np.inf
        if database.period[start] and stop - start >= database.period[start]
        else (stop - start) / RATE
        for number in range(len(database.clips))
        for start, stop in runs((np.abs(velocity) < STANDING * pace) & (database.clip == number))
    ]
    mobility = np.concatenate([gait.mobility_of(clip) for clip in database.clips])
    return Footwork(velocity, turn, mobility, pace, max(stands, default=0.0))
