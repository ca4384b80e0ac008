"""Finds where the source itself changes phrase."""

import numpy as np

from ...core.maths import Array, ease, rotations, spread
from ...core.model.motion import ABRUPT, RATE
from ..runtime.devices import to_host
from .database import Database
from .patches import windows

PHRASE_SECONDS = 1.0
"""How much motion on each side of a moment is compared."""
POSE_AXES = 8
GLITCH = (0.065, 0.35)
"""Body heights by which a joint jumps: in a karate punch, and where a whole limb has flipped."""
GLITCH_SAMPLES = 7
"""More than a step of the search plays, so that none passes over a glitch unseen."""
ACTION_SECONDS = 2.5
"""A clip that is no longer is one action, such as a game's attack."""


def mid_phrase(database: Database) -> Array:
    """For each database position, 0 where a phrase ends and 1 in the thick of one.

    A phrase ends where the limbs slow down, the more surely if what follows is unlike what went
    before (Foote's novelty). A clip's own ends are the ends of phrases, unless it is a cycle.
    """
    reach, position = round(PHRASE_SECONDS * RATE), np.arange(len(database))
    poses = to_host(database.poses[:, :POSE_AXES]).astype(float)
    sums = np.concatenate([0 * poses[:1], poses.cumsum(0)])
    start = np.maximum(position - reach, database.first)
    stop = np.minimum(position + reach, database.last)
    before = (sums[position + 1] - sums[start]) / (position + 1 - start)[:, None]
    after = (sums[stop + 1] - sums[position]) / (stop + 1 - position)[:, None]
    novelty = np.linalg.norm(after - before, axis=1)
    novelty = ease(novelty / max(2 * novelty.mean(), 1e-9))
    moving = ease(database.speed / (1.5 * spread(database.speed, reach / 2) + 0.05))
    inside = np.minimum(position - database.first, database.last - position)
    return (
        moving * (1 - novelty / 2) * np.where(database.period > 0, 1, ease(inside / database.patch))
    )


def near_impacts(database: Database, positions: Array) -> Array:
    """For some database positions, 1 where the patch around it has an abrupt moment, down to 0."""
    near = np.zeros(len(positions))
    around = windows(database.first, database.last - 2, database.patch, positions)
    around = around - database.first[positions, None]
    for number in np.unique(database.clip[positions]):
        here = database.clip[positions] == number
        samples, slots = np.unique(around[here], return_inverse=True)
        worst = database.clips[number].impacts(samples)[slots].reshape(-1, database.patch).max(1)
        near[here] = ease(worst / ABRUPT * 1.5 - 0.5)
    return near


def impacts_dropped(database: Database, positions: Array) -> Array:
    """(2, positions): whether to leave, or to enter, a clip of one action there cuts its impact."""
    dropped = np.zeros((2, len(positions)), bool)
    for number in np.unique(database.clip[positions]):
        clip, here = database.clips[number], database.clip[positions] == number
        if clip.period or len(clip) > ACTION_SECONDS * RATE:
            continue
        if len(abrupt := np.flatnonzero(clip.impacts(np.arange(len(clip)), ends=False) > ABRUPT)):
            samples = (positions - database.first[positions])[here]
            dropped[:, here] = samples < abrupt[-1] + 2, samples >= abrupt[0]
    return dropped


def glitches(database: Database) -> Array:
    """For each position, how badly a capture lost a joint near it, from 0 to 1."""
    found = np.zeros(len(database))
    for number, clip in enumerate(database.clips):
        if len(clip) > ACTION_SECONDS * RATE:
            # A sixth of the fourth difference is how far a joint lies off its neighbours' curve.
            off = rotations.length(np.diff(clip.world(), 4, axis=0)).max(1) / 6
            found[database.span(number)][2:-2] = np.interp(off, GLITCH, (0, 1))
    return found[windows(database.first, database.last, GLITCH_SAMPLES)].max(1)
