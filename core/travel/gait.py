"""How clips get about: whether they walk, how fast, and when their steps can hide steering."""

from dataclasses import dataclass

import numpy as np

from ..maths import Array, evenly, floor, smooth, spread
from ..model import RATE, Motion

STRIDE_SECONDS = 0.5
"""The blur that leaves a walk's travel, and takes out its sway and a dance's to and fro."""
PERSISTENCE = 0.8
"""A clip walks if this share of its travel, as its body sees it, outlasts that blur."""
SLOWEST_WALK = 0.1
"""In body heights a second. Anything slower is a shift of weight."""
DANCER_PACE = 0.15
"""In body heights a second: the drift that a dance's steps hide, whichever way it faces."""
BRISK_STEPPING = 3.5
"""Lifts and landings a second, on two feet, in a walk."""
STEPPING_SPEED = 0.4
"""In body heights a second: the travel that hides as much steering as such steps on the spot."""
STEP_SECONDS = 0.15
"""The blur that spreads a lift and a landing over the step between them."""


@dataclass(frozen=True)
class Gait:
    """What some moves do on the floor before any steering, with a row for each frame."""

    steps: Array
    """(frames, 3): the root's displacement into the frame, as seen from the one before."""
    mobility: Array
    """How much the body moves anyway, in body heights a second. Steering is in proportion."""
    walking: Array
    """From 0 to 1: the share of clips that walk. Those are turned to where they go."""
    girth: float
    """How far the joints lie from the body's axis, in body heights. A long body turns less."""


def averaged(values: Array, sigma: float) -> Array:
    """A Gaussian blur of one series that averages at its ends too, where `smooth` keeps them."""
    return spread(values, sigma) / spread(np.ones(len(values)), sigma)


def speeds(clip: Motion) -> Array:
    """How fast a clip gets anywhere at each sample, in body heights a second."""
    return np.abs(smooth(floor.as_complex(clip.root_motion()), STRIDE_SECONDS * RATE)) * RATE


def walks(clip: Motion) -> bool:
    """Whether a clip goes somewhere, as a walk or a run does. A dance only wanders."""
    steady, whole = speeds(clip), np.abs(floor.as_complex(clip.root_motion())) * RATE
    return bool(steady.sum() > PERSISTENCE * whole.sum() and steady.max() > SLOWEST_WALK)


def mobility_of(clip: Motion) -> Array:
    """`Gait.mobility` at each of a clip's samples."""
    changes = np.abs(np.diff(clip.contacts, axis=0, prepend=clip.contacts[:1])).sum(1) * RATE
    stepping = np.clip(smooth(changes, STEP_SECONDS * RATE) / BRISK_STEPPING, 0, 1)
    speed = np.abs(smooth(floor.as_complex(clip.root_motion()), STEP_SECONDS * RATE)) * RATE
    return speed + STEPPING_SPEED * stepping


def girth(clip: Motion) -> float:
    """`Gait.girth`, as a root mean square."""
    squares = np.abs(floor.as_complex(clip.joints[evenly(len(clip), 50)])) ** 2
    return float(np.sqrt(squares.mean(0) @ clip.importance / clip.importance.sum()))


def paces(clips: tuple[Motion, ...]) -> tuple[float, float]:
    """The usual and the greatest speed at which some clips cover ground, or zeros with no steps."""
    walkers = [(speeds(clip), clip.weight) for clip in clips if walks(clip)]
    chosen = [walker for walker in walkers if walker[1]] or walkers
    if not chosen:
        # Brisk steps on the spot give just that speed, and no more.
        steps = any((mobility_of(clip) > 0.9 * STEPPING_SPEED).mean() > 0.1 for clip in clips)
        return DANCER_PACE * steps, 2 * DANCER_PACE * steps
    speed = np.concatenate([own for own, _ in chosen])
    weight = np.concatenate([np.full(len(own), share or 1.0) for own, share in chosen])
    order = np.argsort(speed)
    share = np.cumsum((weight * (speed > SLOWEST_WALK))[order])
    usual = speed[order][np.searchsorted(share, share[-1] / 2)]
    return float(usual), max(float(np.sort(own)[3 * len(own) // 4]) for own, _ in walkers)


def walking_pace(clips: tuple[Motion, ...]) -> float:
    """The usual speed of the clips that walk, or 0 if none does."""
    return paces(clips)[0] if any(map(walks, clips)) else 0.0
