"""Finds where the source itself changes phrase."""

import numpy as np

from ...core.maths.series import Array, ease, spread
from ...core.model.motion import ABRUPT, END_SAMPLES, RATE
from ..runtime.devices import to_host
from .patches import windows
from .tape import Tape

PHRASE_SECONDS = 1.0
"""How much motion on each side of a moment is compared."""
POSE_AXES = 8
ACTION_SECONDS = 2.5
"""A clip that is no longer is one action, such as a game's attack."""


def mid_phrase(tape: Tape) -> Array:
    """For each tape position, 0 where a phrase ends and 1 in the thick of one.

    A phrase ends where the limbs slow down, the more surely if what follows is unlike what went
    before (Foote's novelty). A clip's own ends are the ends of phrases, unless it is a cycle.
    """
    reach, position = round(PHRASE_SECONDS * RATE), np.arange(len(tape))
    poses = to_host(tape.poses[:, :POSE_AXES]).astype(float)
    sums = np.concatenate([0 * poses[:1], poses.cumsum(0)])
    start, stop = np.maximum(position - reach, tape.first), np.minimum(position + reach, tape.last)
    before = (sums[position + 1] - sums[start]) / (position + 1 - start)[:, None]
    after = (sums[stop + 1] - sums[position]) / (stop + 1 - position)[:, None]
    novelty = np.linalg.norm(after - before, axis=1)
    novelty = ease(novelty / max(2 * novelty.mean(), 1e-9))
    moving = ease(tape.speed / (1.5 * spread(tape.speed, reach / 2) + 0.05))
    inside = np.minimum(position - tape.first, tape.last - position)
    return moving * (1 - novelty / 2) * np.where(tape.period > 0, 1, ease(inside / tape.patch))


def near_strikes(tape: Tape, positions: Array) -> Array:
    """For some tape positions, 1 where the patch around it has an abrupt moment, down to 0."""
    near = np.zeros(len(positions))
    around = windows(tape.first, tape.last - 2, tape.patch, positions) - tape.first[positions, None]
    for number in np.unique(tape.clip[positions]):
        clip, here = tape.clips[number], tape.clip[positions] == number
        samples, slots = np.unique(around[here], return_inverse=True)
        worst = clip.jolts(samples)[slots].reshape(-1, tape.patch).max(1)
        near[here] = ease(worst / max(ABRUPT * clip.usual_jolt(), 1e-9) * 1.5 - 0.5)
    return near


def strikes_dropped(tape: Tape, positions: Array) -> Array:
    """(2, positions): whether to leave, or to enter, a clip of one action there cuts its strike."""
    dropped = np.zeros((2, len(positions)), bool)
    for number in np.unique(tape.clip[positions]):
        clip, here = tape.clips[number], tape.clip[positions] == number
        if clip.period or len(clip) > ACTION_SECONDS * RATE:
            continue
        inside = np.arange(END_SAMPLES, len(clip) - 2 - END_SAMPLES)
        if len(strike := inside[clip.jolts(inside) > ABRUPT * clip.usual_jolt()]):
            samples = (positions - tape.first[positions])[here]
            dropped[:, here] = samples < strike[-1] + 2, samples >= strike[0]
    return dropped
