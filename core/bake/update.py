"""Makes some frames of a take again, between those that it keeps."""

from dataclasses import dataclass, replace

import numpy as np

from ..edit import editing, transitions
from ..edit.diff import Remake
from ..maths import Array, runs, widened
from ..model import Edit, Pin, Result, cropped
from ..travel import course
from . import notices
from .bake import Baked, BakePlan, bake
from .notices import Notice
from .performance import Performance

CONTEXT_SECONDS = 0.6
"""Kept frames that are baked beside the new ones, since feet and ground look that far around."""


@dataclass(frozen=True)
class Update:
    """What a take has now, and a `Remake` for each of its frames."""

    performance: Performance
    notices: tuple[Notice, ...]
    remake: Array

    def kept(self, plan: BakePlan) -> Performance:
        """The part of the performance that stays."""
        return self.performance.kept(self.remake, len(plan.source.anatomy.limbs))


def update(plan: BakePlan, result: Result, old: Update) -> tuple[range, Baked]:
    """The frames that are baked, and their tracks. The performance and notices are the take's."""
    kept, span = old.kept(plan), _span(plan, result, old.remake)
    if plan.under:
        kept.root[:], kept.steered[:], kept.hips[:] = plan.under.root, plan.under.steered, np.nan
    if len(span) < len(result):
        assert isinstance(result, Edit)
        plan = _over(plan, span, old.performance)
        moves = editing.shifted(cropped(result.moves, [(span.start, span.stop)]), -span.start)
        result = transitions.fitted(list(moves), plan.problem)
    rows = slice(span.start, span.stop + plan.problem.settings.loop)
    baked = bake(plan, result, kept[rows])
    is_new = np.resize(old.remake, len(kept))[rows] > Remake.NOTHING
    kept.table[rows][is_new] = baked.performance.table[is_new]
    found = [notice.shifted(span.start) for notice in baked.notices]
    found = notices.updated(old.notices, found, old.remake)
    return span, replace(baked, performance=kept, notices=found)


def _span(plan: BakePlan, result: Result, remake: Array) -> range:
    """The frames to make again and their context, which cuts no transition short."""
    problem, count = plan.problem, len(result)
    # A loop has to close, and a body that stays near has to know where home is.
    if problem.settings.loop or problem.settings.travel == "stay" or not isinstance(result, Edit):
        return range(count)
    touched = remake > 0 if remake.any() else np.arange(count) == 0
    rows = np.flatnonzero(widened(touched, round(CONTEXT_SECONDS * problem.fps)))
    start, stop = int(rows[0]), int(rows[-1]) + 1
    for fade in editing.fades(result):
        # A transition needs a frame of each of its moves, even where it lies all in one.
        if fade.start <= rows[-1] + 1 and fade.stop >= rows[0]:
            start, stop = min(start, fade.start - 1), max(stop, fade.stop + 1)
    return range(max(start, 0), min(stop, count))


def _over(plan: BakePlan, span: range, old: Performance) -> BakePlan:
    """The plan for some frames of a take."""
    problem, ground = plan.problem, plan.ground
    way = problem.trajectory
    known = np.flatnonzero(~np.isnan(old.level))
    path = np.stack([np.interp(range(len(old)), known, part[known]) for part in old.path.T], 1)
    if way:
        way = course.way_over(way, span, path[:, :2] / plan.source.anatomy.height)
    if ground and span.start:  # By then the body may be on another storey.
        ground = replace(ground, level=float(path[span.start, 2]))
    pins = tuple(
        Pin(pin.frame + a - span.start, pin.clip, pin.time + a / problem.fps, b - a)
        for pin in problem.pins
        for a, b in runs(np.isin(pin.frame + np.arange(pin.length), span))
    )
    energy = None if problem.energy is None else problem.energy[span.start : span.stop]
    problem = replace(
        problem, frames=len(span), trajectory=way, pins=pins, decided=(), energy=energy
    )
    undoing = None if plan.undoing is None else plan.undoing[span.start :]
    return replace(
        plan, problem=problem, ground=ground, undoing=undoing, start=plan.start + span.start
    )
