"""Plays an edit: the moments of the clips that each frame mixes. It needs no solver."""

import numpy as np

from ..maths import Array, ease
from ..model import RATE, Edit, Motion, Problem, Result, Samples

COAST_SECONDS = 0.05
"""Past its end a clip goes on as far as this long at its last speed, so no limb overshoots."""
SEAM_SECONDS = 0.4
"""A cycle's first moments are read from its second lap, which has real frames before it."""


def play(edit: Edit, clips: tuple[Motion, ...], fps: float) -> Samples:
    """Samples for each frame. In a transition, each move runs on through the other's frames.

    Past its clip's end a move coasts to a stop. That makes this Holden's dead blending, a form
    of inertialization that uses real frames wherever the clip has them.
    """
    clip, time = edit.played()
    speed = np.concatenate([move.speeds(fps) for move in edit.moves])
    clip, time, speed = (np.stack([values, values], 1) for values in (clip, time, speed))
    other_share = np.zeros(len(edit))
    calm = {number: clips[number].calm_span for number in {move.clip for move in edit.moves}}
    for leaving, landing in zip(edit.moves[-1:] + edit.moves, edit.moves, strict=False):
        assert landing.transition
        before = np.arange(-landing.transition.before, 0)
        after = np.arange(landing.transition.after)
        arrived = ease(
            (np.r_[before, after] + len(before) + 0.5) / max(len(before) + len(after), 1)
        )
        for offsets, other, cut, end, share in (
            (before, landing, landing.start, 0, arrived[: len(before)]),
            (after, leaving, leaving.stop, -1, 1 - arrived[len(before) :]),
        ):
            frames = (landing.start + offsets) % len(edit)
            handles = _held_back(
                other.handles(cut + offsets, fps), other.times[end], calm[other.clip]
            )
            clip[frames, 1], time[frames, 1] = other.clip, handles
            speed[frames, 1], other_share[frames] = other.speeds(fps)[end], share
    periods = np.array([motion.period for motion in clips])[clip]
    return Samples.ranked(clip, on_cycle(time, periods), speed, np.c_[1 - other_share, other_share])


def _held_back(handles: Array, edge: float, calm: tuple[float, float]) -> Array:
    """Times beyond a move's `edge`, coasting to a stop short of a clip's abrupt end."""
    first, last = calm[0] / RATE, calm[1] / RATE
    if not first <= edge <= last:
        return handles
    inside = np.clip(handles, first, last)
    return inside + COAST_SECONDS / 2 * np.tanh((handles - inside) / (COAST_SECONDS / 2))


def samples_of(result: Result, problem: Problem) -> Samples:
    """What each frame of a take mixes, by either method."""
    return play(result, problem.clips, problem.fps) if isinstance(result, Edit) else result


def on_cycle(time: Array, period: Array | float) -> Array:
    """Times in a cycle of `period` seconds, brought into the lap that is read. With 0, as given."""
    lap = np.where(period, period, 1)
    return np.where(period, SEAM_SECONDS + (time - SEAM_SECONDS) % lap, time)
