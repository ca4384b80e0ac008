"""Keeps a cast's bodies apart. Where two would touch, each is given a place to pass through."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..edit.playback import samples_of
from ..maths import Array, floor, rotations, runs, widened
from ..model import RATE, Edit, Place, Problem
from ..travel.gait import Gait
from ..travel.travel import gait_of, root_motion_of

CLEAR, TOUCHING = 0.16, 0.05
"""In body heights: the gap between two bodies' joints that is sought, and one that is reported."""
SPARE = 1.3
"""A dodge is this many times what is lacking, since the frames beside it get less."""
MOST_DODGE = 0.2
"""In body heights, in one round: about half a step."""
APART_SECONDS = 0.4
"""Between two places of one body, or it would have to jump from one to the other."""
ROUNDS = 4


@dataclass(frozen=True)
class Performer:
    """A body that plays an edit on a way."""

    problem: Problem
    edit: Edit
    height: float

    @cached_property
    def _played(self) -> tuple[Gait, Array]:
        """Its gait, and its joints as seen from its root."""
        samples, clips = samples_of(self.edit, self.problem), self.problem.clips
        joints = np.zeros((len(samples), *clips[0].joints.shape[1:]), np.float32)
        for number in np.unique(samples.clip):
            for slot in range(samples.clip.shape[1]):
                here, own = samples.clip[:, slot] == number, clips[number].joints
                rows = np.rint(samples.time[here, slot] * RATE).clip(0, len(own) - 1).astype(int)
                joints[here] += samples.weight[here, slot, None, None] * own[rows]
        return gait_of(samples, self.problem), joints * np.float32(self.height)

    @cached_property
    def reach(self) -> Array:
        """How far from its root it reaches in each frame."""
        return np.abs(floor.as_complex(self._played[1])).max(1)

    def root(self, problem: Problem) -> Array:
        """Its placement in the world in each frame, on the way of a problem like its own."""
        travel = root_motion_of(self._played[0], problem)
        assert travel.first is not None
        return floor.moved(travel.first, floor.track(travel.steps)) * (self.height, self.height, 1)

    def joints(self, root: Array, frames: Array) -> Array:
        """In the world, in some frames."""
        return floor.to_world(root[frames], self._played[1][frames])


def kept_apart(cast: list[Performer]) -> tuple[list[Problem], dict[tuple[int, int], Array]]:
    """Each one's problem, with its dodges; and the frames in which any pair still touches."""
    problems = [performer.problem for performer in cast]
    roots = [performer.root(performer.problem) for performer in cast]
    moved, gaps = set(range(len(cast))), dict[tuple[int, int], tuple[Array, Array]]()
    for done in range(ROUNDS + 1):
        gaps = {pair: gap for pair, gap in gaps.items() if not moved & set(pair)}
        gaps |= {(a, b): _gap(cast, roots, a, b) for a, b in _near(cast, roots, moved)}
        dodges = _dodges(cast, gaps) if done < ROUNDS else {}
        if not dodges:
            break
        for number, pushes in dodges.items():
            problems[number] = _dodging(
                problems[number], roots[number] / cast[number].height, pushes
            )
            roots[number] = cast[number].root(problems[number])
        moved = set(dodges)
    touching = {pair: gap < TOUCHING for pair, (gap, _) in gaps.items()}
    return problems, {pair: flags for pair, flags in touching.items() if flags.any()}


def _near(cast: list[Performer], roots: list[Array], moved: set[int]) -> list[tuple[int, int]]:
    """The pairs, with one of those that have `moved`, whose stamping grounds meet."""
    reach = np.array([[performer.reach.max() + CLEAR * performer.height] for performer in cast])
    low = np.array([root[:, :2].min(0) for root in roots]) - reach
    high = np.array([root[:, :2].max(0) for root in roots]) + reach
    meets = np.triu(((low[:, None] < high) & (low < high[:, None])).all(2), 1)
    return [(a, b) for a, b in np.argwhere(meets).tolist() if a in moved or b in moved]


def _gap(cast: list[Performer], roots: list[Array], a: int, b: int) -> tuple[Array, Array]:
    """In each frame: the least distance between two bodies, in heights, and the way from `b`."""
    height, away = (cast[a].height + cast[b].height) / 2, floor.as_complex(roots[a] - roots[b])
    gap = (np.abs(away) - cast[a].reach - cast[b].reach) / height
    if len(frames := np.flatnonzero(gap < CLEAR)):
        ours, theirs = (cast[n].joints(roots[n], frames) for n in (a, b))
        gap[frames] = rotations.length(ours[:, :, None] - theirs[:, None]).min((1, 2)) / height
    return gap, np.exp(1j * np.angle(away))


def _dodges(
    cast: list[Performer], gaps: dict[tuple[int, int], tuple[Array, Array]]
) -> dict[int, dict[int, complex]]:
    """By performer and frame, the step aside that is wanted, in body heights."""
    dodges: dict[int, dict[int, complex]] = {}
    for (a, b), (gap, away) in gaps.items():
        for start, stop in runs(
            widened(gap < CLEAR, round(APART_SECONDS * cast[a].problem.fps / 2))
        ):
            worst = start + int(gap[start:stop].argmin())
            push = min(SPARE * (CLEAR - gap[worst]) / 2 + CLEAR / 20, MOST_DODGE) * away[worst]
            for number, own in ((a, push), (b, -push)):
                pushes = dodges.setdefault(number, {})
                pushes[worst] = pushes.get(worst, 0) + own
    return dodges


def _dodging(problem: Problem, root: Array, pushes: dict[int, complex]) -> Problem:
    """A dodge takes the place of an earlier one beside it, and gives way to a mark."""
    way, apart = problem.trajectory, APART_SECONDS * problem.fps
    assert way
    dodges = {dodge.frame: dodge for dodge in way.dodges}
    for frame, push in sorted(pushes.items(), key=lambda item: abs(item[1])):
        if all(abs(frame - mark.frame) >= apart for mark in way.marks):
            dodges = {at: dodge for at, dodge in dodges.items() if abs(at - frame) >= apart}
            at = complex(*root[frame, :2]) + push
            dodges[frame] = Place(frame, (at.real, at.imag))
    return replace(problem, trajectory=replace(way, dodges=tuple(dodges.values())))
