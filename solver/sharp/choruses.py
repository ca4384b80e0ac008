"""Gives a passage that returns the steps that it had the first time."""

from itertools import pairwise

import numpy as np

from ...core.maths import Array
from ...core.model import Grid, Problem, labels_of
from ..rhythm.audio import SoundFeatures
from ..rhythm.returns import LEAST_SECONDS, Return
from .steps import Steps

SAME_SECONDS = 0.07
"""Two beats that are this near are heard as one."""


def origins(sound: SoundFeatures, steps: Steps, problem: Problem) -> Array:
    """For each step, the first at which the song was at the same place."""
    origin, seconds = np.arange(len(steps)), steps.probes / steps.fps
    for passage in (_on_bars(found, sound.grid) for found in sound.returns):
        later = np.flatnonzero(
            np.abs(seconds - passage.start - passage.length / 2) < passage.length / 2
        )
        then = _earlier(seconds[later], passage, sound.beats)
        earlier = np.rint(np.interp(then, seconds, range(len(steps)))).astype(int)
        # What the user has said of either playing stands.
        tied = steps.free[later] & steps.free[earlier] & (then > 0)
        if labels := labels_of(problem.control):
            here, there = (labels.values[steps.edges[side]] for side in (later, earlier))
            tied &= (here == there).all(1)
        origin[later[tied]] = origin[earlier[tied]]
    return origin


def parts(sound: SoundFeatures, steps: Steps) -> tuple[int, ...]:
    """The steps between two sections that are both more than a riff."""
    seconds = [
        later.start
        for earlier, later in pairwise(sound.sections)
        if min(later.start - earlier.start, later.stop - later.start) >= LEAST_SECONDS
    ]
    return tuple(np.searchsorted(steps.probes / steps.fps, seconds).tolist())


def _on_bars(passage: Return, grid: Grid) -> Return:
    """A passage from and to bar lines that both playings have: a beat in, or up to a bar out."""
    lines, lag = grid.beats[grid.numbers == 1], passage.start - passage.origin
    if len(lines) < 2:
        return passage
    shared = lines[np.abs(lines[:, None] - lag - lines).min(1) < SAME_SECONDS]
    ends, beat = [passage.start, passage.start + passage.length], 60 / grid.tempo
    for side, outward in enumerate((-1, 1)):
        beyond = outward * (shared - ends[side])
        near = beyond[(beyond > -beat - SAME_SECONDS) & (beyond < grid.metre * beat)]
        ends[side] += outward * min(near, key=abs, default=0)
    return Return(ends[0] - lag, ends[0], ends[1] - ends[0])


def _earlier(seconds: Array, passage: Return, beats: Array) -> Array:
    """When some moments of a passage were played before: beat for beat, since players drift."""
    lag = passage.start - passage.origin
    later = np.flatnonzero((beats >= passage.start) & (beats <= passage.start + passage.length))
    if not len(later):
        return seconds - lag
    first = np.abs(beats - (beats[later[0]] - lag)).argmin()
    return seconds - np.interp(
        seconds, beats[later], beats[later] - beats[later - later[0] + first]
    )
