"""Lets the body settle into a rest pose of the source while a sound is silent."""

import numpy as np

from ...core.maths.series import Array, linear, runs
from ...core.model.control import Sound
from ...core.model.edit import Move
from ...core.model.motion import RATE
from ...core.model.problem import Problem
from ..costs import sounding
from ..features.tape import Tape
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
    problem: Problem, tape: Tape, sound: SoundFeatures | None, decided: list[Move]
) -> list[Move]:
    """A move for each long silence that is neither decided nor under a bound label."""
    control, fps = problem.control, problem.fps
    if not (sound and isinstance(control, Sound)):
        return []
    samples = np.arange(problem.frames) * RATE / fps
    silent = linear(sounding(sound, control.speech), samples) < 0.5
    for move in decided:
        silent[move.start : move.stop] = False
    if labels := control.labels:
        silent &= ~labels.values[:, [binding.channel for binding in labels.bindings]].any(1)
    return [
        _rest(start + round(SETTLE_SECONDS * fps) * (start > 0), stop, tape, fps)
        for start, stop in runs(silent)
        if stop - start >= LEAST_SECONDS[control.speech] * fps
    ]


def _rest(start: int, stop: int, tape: Tape, fps: float) -> Move:
    """The source's most restful stretch, drawn out in its middle if it is too short."""
    best = int(tape.restlessness.argmin())
    clip, half = int(tape.clip[best]), (stop - start - 1) / fps / 2
    if tape.in_short_cycle[best] and tape.speed[tape.clip == clip].mean() < 0.5:  # An idle.
        return Move(clip, start, np.arange(stop - start) / fps)
    calm = (tape.restlessness < tape.restlessness[best] + MARGIN) & (tape.clip == clip)
    low, high = next(run for run in runs(calm) if run[0] <= best < run[1])
    reach = min((high - 1 - low) / 2, half * RATE)
    middle = np.clip(best, low + reach, high - 1 - reach) - tape.first[best]
    share: Array = np.linspace(-1, 1, stop - start)
    # A cubic that has the clip's own speed at its ends, if it can without turning back.
    even = np.clip((3 - half * RATE / max(reach, 1e-6)) / 2, SLOWEST_SHARE, 1)
    return Move(clip, start, (middle + reach * (even * share + (1 - even) * share**3)) / RATE)
