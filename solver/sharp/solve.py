"""The Sharp method, in the steps that docs/method.md gives."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch

from ...core.maths import Array
from ...core.model import Convergence, Edit, Labels, Move, Problem, Sound
from ...core.travel.guidance import Wanted
from ..costs import as_factors, constraint_costs, repeat_costs
from ..decided import decided_moves
from ..features.control import ControlFeatures
from ..features.database import RANK, Database
from ..features.factors import Factors
from ..runtime.devices import to_device
from . import weights
from .correlation import Fit
from .descent import (
    DANCE_RIVALS,
    RIVALS,
    SWEEPS,
    Progress,
    best_paths,
    crowd_paths,
    refined,
    tried_paths,
)
from .framing import last_pose
from .graph import graph_of, most_samples
from .joins import Joins
from .objective import Objective
from .path import Path, decided_path
from .rests import rest_moves
from .routing import first_wanted, is_on_foot, is_routed, route_terms, routed
from .search import Search, speeds_for
from .starts import STARTS, Coarse, Starts
from .timekeeping import Timekeeping, timekeeping
from .timing import edit_of
from .variety import Crowd, Diversity, opening_terms, taste_term

BATCH, BATCH_ROWS = 8, 50_000
"""The most takes that are solved together, since more save no time; and their rows, for memory."""


def sharp(
    problem: Problem,
    database: Database,
    control: ControlFeatures,
    random: np.random.Generator,
    progress: Progress,
) -> list[tuple[Edit, Convergence]]:
    """An edit for each line of each take."""
    decided = decided_moves(problem, database)
    held = last_pose(problem, database, control.sound)
    if rests := rest_moves(problem, database, control.sound, decided, held):
        # As the problem's own, they keep transitions out, which would fill a short pause.
        problem, decided = replace(problem, decided=(*problem.decided, *rests)), decided + rests
    time = timekeeping(problem, database, control.sound, decided, held)
    solve = _Solve(problem, database, control, decided, time)
    found: list[tuple[Edit, Convergence]] = []
    takes = problem.settings.takes * problem.lines
    # On a way, each has a clock of its own, and so the lines are solved as takes are.
    is_crowd = problem.lines > 1 and not is_routed(problem)
    find, batch = (solve.crowd, problem.lines) if is_crowd else (solve.takes, solve.batch)
    while count := min(takes - len(found), batch):
        earlier = [edit for edit, _ in found[:: problem.lines if is_crowd else 1]]
        found += find(count, earlier, random, _part_of(progress, len(found), count, takes))
    return found


@dataclass(frozen=True)
class _Solve:
    """What the takes of one problem share."""

    problem: Problem
    database: Database
    control: ControlFeatures
    decided: list[Move]
    time: Timekeeping

    @property
    def batch(self) -> int:
        """How many takes are solved together. With a graph or a clock of its own, each is alone."""
        if len(self.database) > most_samples(self.problem, self.time) or self._wanted:
            return 1
        return min(BATCH, max(BATCH_ROWS // self.problem.rows, 1))

    def takes(
        self, count: int, earlier: list[Edit], random: np.random.Generator, report: Progress
    ) -> list[tuple[Edit, Convergence]]:
        """Some edits that differ from each other, and from some earlier ones."""
        problem, database, time = self.problem, self.database, self.time
        costs, tastes, broad = self._drawn(count, earlier, random)
        guesses = self._coarse.guesses(broad, random)
        rivals = DANCE_RIVALS if time.is_in_step else RIVALS
        starts = self._coarse.best(guesses, broad, rivals, self._diversity)
        report(0.1)
        joins = self._graph(starts, broad)
        objective = self._objective(joins, costs).apart_from(starts.leaders)
        gradients = starts.fit.gradient(objective.source)
        is_small = time.is_in_step or isinstance(problem.control, Labels)
        tastes = tastes.block(slice(None), to_device(joins.cells.position, database.device))

        def find(objective: Objective) -> Path:
            # A taste chooses where the descent starts. It ends on the same objective for all seeds.
            liked = replace(objective, costs=objective.costs + tastes)
            return (tried_paths if is_small else best_paths)(liked, gradients, report)

        refine = partial(refined, sweeps=range(SWEEPS), report=report)
        if self._wanted:
            return [routed(objective, self._wanted, self.decided, find, refine)]
        paths = find(objective)
        paths, ended = refine(objective.apart_from(joins.cells.position[paths.probed]), paths)
        return [(edit_of(paths[n], objective.search, self.decided), ended[n]) for n in range(count)]

    def crowd(
        self, count: int, earlier: list[Edit], random: np.random.Generator, report: Progress
    ) -> list[tuple[Edit, Convergence]]:
        """As `takes`, for dancers who are seen at once. Each has one of the same starts."""
        costs, tastes, broad = self._drawn(count, earlier, random)
        first = Factors(broad.left[:1], broad.right[:1])
        starts = self._coarse.best(
            self._coarse.guesses(first, random), first, STARTS, self._diversity
        )
        report(0.1)
        objective = self._objective(self._graph(starts, first), costs + tastes)
        gradients = starts.fit.gradient(objective.source)
        dealt = to_device(np.arange(count) % len(gradients), gradients.device)
        paths, ended = crowd_paths(objective, Crowd(self.database), gradients[dealt], report)
        return [(edit_of(paths[n], objective.search, self.decided), ended[n]) for n in range(count)]

    def _drawn(
        self, count: int, earlier: list[Edit], random: np.random.Generator
    ) -> tuple[Factors, Factors, Factors]:
        """For each of some takes: its costs, its taste, and both with a way's."""
        problem, database = self.problem, self.database
        stands = self._style is weights.ON_FOOT or bool(self.time.steps.lead[0] > 0)
        turns = problem.settings.seed + len(earlier) + np.arange(count)
        terms = opening_terms(database, self.time.steps, turns, stands)
        costs = self._shared + as_factors(terms, database.device)
        if moves := [move for edit in earlier for move in edit.moves]:
            costs += self._in_steps(repeat_costs(problem, database, moves))
        taste = taste_term(database, self.time.steps, count, self._style.taste, random)
        tastes = as_factors([taste], database.device)
        both = costs + tastes
        return costs, tastes, both + self._way_costs if self._way_costs else both

    def _graph(self, starts: Starts, costs: Factors) -> Joins:
        likely = partial(_likely, starts.fit, self._among_steps, costs, self.database.distances)
        return graph_of(self.problem, self.database, self.time, self._style, likely, self.decided)

    def _objective(self, joins: Joins, costs: Factors) -> Objective:
        problem = self.problem
        time = self.time
        # These change within a beat, so to the starts and the shortlist they would be noise.
        if time.terms:
            costs += as_factors(time.terms, self.database.device)
        cells = to_device(joins.cells.position, self.database.device)
        fixed = decided_path(self.decided, problem, joins.cells, time.steps)
        pace = _pace(self._control, self.database) if self.control.is_wave else 0.0
        speeds = speeds_for(problem, time.is_in_step)
        following = 1.0
        if problem.control is None:
            following = 0.0 if self._style is weights.ON_FOOT else weights.WANDERING
        return Objective(
            Search(problem, joins, time.steps, fixed, speeds, time.rates, pace),
            self._among_steps,
            self.database.distances.block(cells, cells),
            costs.block(slice(None), cells),
            following,
            self._diversity,
        )

    def _in_steps(self, costs: Factors) -> Factors:
        return costs.block(to_device(self._rows, self.database.device), slice(None))

    @cached_property
    def _coarse(self) -> Coarse:
        return Coarse(
            self.database, self.database.distances, self._control, self._rows, self.problem.settings
        )

    @cached_property
    def _diversity(self) -> Diversity:
        return Diversity(self.database)

    @cached_property
    def _rows(self) -> Array:
        """The problem's row at each step's probe."""
        rows = np.rint(self.time.steps.probes / self.problem.frames_per_row)
        return np.minimum(rows, self.problem.rows - 1).astype(int)

    @cached_property
    def _control(self) -> Factors:
        return self.control.patches.factors(RANK)

    @cached_property
    def _among_steps(self) -> Factors:
        return self.time.steps.averaged(self._control, self.problem.frames_per_row)

    @cached_property
    def _style(self) -> weights.Style:
        style = self._solo_style
        return weights.DUETS.get(style, style) if self.problem.clips[0].partner else style

    @property
    def _solo_style(self) -> weights.Style:
        problem = self.problem
        if self.time.is_in_step:
            is_marked = problem.trajectory or problem.lines > 1 or problem.clips[0].partner
            return weights.MARKED if is_marked else weights.IN_STEP
        if is_routed(problem):
            return weights.ON_FOOT if is_on_foot(problem, self.database) else weights.DRIFTING
        if isinstance(problem.control, Sound) and not problem.control.speech:
            return weights.OUT_OF_STEP
        return weights.UNCONDITIONED if problem.control is None else weights.FREE

    @cached_property
    def _shared(self) -> Factors:
        costs = self._in_steps(constraint_costs(self.problem, self.database, self.control))
        terms = self.time.clip_terms
        return costs + as_factors(terms, self.database.device) if terms else costs

    @cached_property
    def _wanted(self) -> Wanted | None:
        return first_wanted(self.problem, self.database) if is_routed(self.problem) else None

    @cached_property
    def _way_costs(self) -> Factors | None:
        if not self._wanted:
            return None
        terms = route_terms(self._wanted, self.problem, self.database, self.time.steps)
        return as_factors(terms, self.database.device)


def _part_of(progress: Progress, done: int, count: int, takes: int) -> Progress:
    """The progress of some takes, as a share of all."""
    return lambda share: progress((done + count * share) / takes)


def _pace(control: Factors, database: Database) -> float:
    """The logarithm of how fast a wave's patches change, over how fast the source's do.

    A wave that is out of the speeds' reach gives the correlation no slope, but still has a pace.
    """
    lag = min(database.patch // 2, len(control.left) - 1)
    wave, source = (
        (f.left[lag:] * f.right[:-lag]).sum(1).median() for f in (control, database.distances)
    )
    return float((wave.clamp(min=1e-3) / source.clamp(min=1e-3)).log().clamp(-1, 1))


def _likely(starts: Fit, control: Factors, costs: Factors, source: Factors) -> Factors:
    """The cost of each database position in each step, by the best start of a lone take."""
    left = torch.cat([control.left, torch.ones_like(control.left[:, :1])], 1)
    best = replace(starts, played=starts.played[:1])
    return Factors(left, best.gradient(source)[0]) + Factors(costs.left[0], costs.right[0])
