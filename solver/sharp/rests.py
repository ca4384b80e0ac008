"""Lets the body settle into a rest pose of the source while a sound is silent."""

import numpy as np

from ...core.maths import Array, linear, runs
from ...core.model import RATE, Move, Problem, Sound
from ..costs import sounding
from ..features.database import Database
from ..rhythm.audio import SoundFeatures

LEAST_SECONDS = (1.5, 1.0)
"""In music, and in speech. A shorter silence is a break in the bar, or a breath."""
SETTLE_SECONDS = 0.2
"""How long after the sound stops the rest begins."""
MARGIN = 0.4
"""How much more restless than the best moment the frames of a rest may be."""
SLOWEST_SHARE = 0.3
"""The speed in the middle of a rest that is drawn out, over its mean speed."""


def rest_moves(
    problem: Problem,
    database: Database,
    sound: SoundFeatures | None,
    decided: list[Move],
    held: range,
) -> list[Move]:
    """A move for each long silence that is not decided, `held` or under a bound label."""
    control, fps = problem.control, problem.fps
    if not (sound and isinstance(control, Sound)):
        return []
    samples = np.arange(problem.frames) * RATE / fps
    silent = linear(sounding(sound, control.speech), samples) < 0.5
    silent[held.start : held.stop] = False
    for move in decided:
        silent[move.start : move.stop] = False
    if labels := control.labels:
        silent &= ~labels.values[:, [binding.channel for binding in labels.bindings]].any(1)
    return [
        _rest(start + round(SETTLE_SECONDS * fps) * (start > 0), stop, database, fps)
        for start, stop in runs(silent)
        if stop - start >= LEAST_SECONDS[control.speech] * fps
    ]


def _rest(start: int, stop: int, database: Database, fps: float) -> Move:
    """The source's most restful stretch, drawn out in its middle if it is too short."""
    best = int(database.restlessness.argmin())
    clip, half = int(database.clip[best]), (stop - start - 1) / fps / 2
    if (
        database.in_short_cycle[best] and database.speed[database.clip == clip].mean() < 0.5
    ):  # An idle.
        return Move(clip, start, np.arange(stop - start) / fps)
    calm = (database.restlessness < database.restlessness[best] + MARGIN) & (database.clip == clip)
    low, high = next(run for run in runs(calm) if run[0] <= best < run[1])
    reach = min((high - 1 - low) / 2, half * RATE)
    middle = np.clip(best, low + reach, high - 1 - reach) - database.first[best]
    share: Array = np.linspace(-1, 1, stop - start)
    # A cubic that has the clip's own speed at its ends, if it can without turning back.
    even = np.clip((3 - half * RATE / max(reach, 1e-6)) / 2, SLOWEST_SHARE, 1)
    return Move(clip, start, (middle + reach * (even * share + (1 - even) * share**3)) / RATE)
