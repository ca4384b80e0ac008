"""Scales the upper body's motion toward the energy that is asked for, and has a held pose breathe.

Neither touches a bone that carries a foot, so the feet stay planted.
"""

import numpy as np

from ..body.anatomy import Anatomy
from ..maths import Array, ease, linear, rotations, smooth
from ..model import RATE, Problem, Samples
from ..rig import Frames
from .legs import node_matrices

GAINS = (0.7, 1.15)
"""The least and the most that a pose is scaled by. Beyond these it loses its character."""
NEAR_ENERGY = 0.15
"""The logarithm of an energy that is left to the choice of moves, as most of a song's is."""
MEAN_SECONDS = 0.25
"""The blur that gives the pose about which a motion is scaled. Slower changes stay as they are."""
BREATH_SECONDS, BREATH_ANGLE = 3.2, 0.02
"""One breath, and the radians by which the chest rises and falls in it."""
HELD_SPEED, SETTLE_SECONDS = 0.5, 0.15
"""A clip that plays more slowly than this starts to breathe; and the blur of that."""


def gains(samples: Samples, problem: Problem) -> Array:
    """For each frame, the scale that makes up what its moves lack of the energy asked for."""
    if problem.energy is None or np.abs(np.log(problem.energy)).max() <= NEAR_ENERGY:
        return np.ones(len(samples))
    asked, played = np.log(problem.energy), np.zeros(samples.weight.shape)
    for number in np.unique(samples.clip):
        here = samples.clip == number
        played[here] = linear(problem.clips[number].liveliness, samples.time[here] * RATE)
    usual = np.concatenate([clip.liveliness for clip in problem.clips if clip.weight]).mean()
    lacking = asked - np.log((played * samples.weight).sum(1) / max(usual, 1e-9) + 1e-3)
    most = asked - asked.clip(-NEAR_ENERGY, NEAR_ENERGY)
    return np.exp(np.median([0 * most, most, lacking], 0)).clip(*GAINS)


def scale(anatomy: Anatomy, frames: Frames, gain: Array, survey: Frames) -> None:
    """Scale the upper body's motion about its mean, in place, within a `survey`'s range."""
    nodes, placed = anatomy.upper, np.isin(anatomy.placed, anatomy.upper)
    change, sigma = gain[:, None, None] - 1, MEAN_SECONDS * anatomy.fps
    for values, columns in ((frames.location, nodes), (frames.at, placed)):
        own = values[:, columns]
        values[:, columns] = own + change * (own - smooth(own, sigma))
    for values, seen, columns in (
        (frames.rotation, survey.rotation, nodes),
        (frames.turn, survey.turn, placed),
    ):
        own = rotations.continuous(values[:, columns])
        scaled = rotations.unit(own + change * (own - smooth(own, sigma)))
        side, seen = np.copysign(1, own[..., :1]), seen[:, columns]
        seen = rotations.near(seen, rotations.IDENTITY)
        least, most = np.minimum(seen.min(0), own * side), np.maximum(seen.max(0), own * side)
        bounded = rotations.unit((scaled * side).clip(least, most) * side)
        values[:, columns] = np.where(change > 0, bounded, scaled)


def breaths(samples: Samples, problem: Problem, start: int) -> Array:
    """For each frame, the chest's angle. The first is frame `start` of the timeline."""
    speed = (np.abs(samples.speed) * samples.weight).sum(1)
    depth = smooth(1 - ease(speed, 0, HELD_SPEED), SETTLE_SECONDS * problem.fps).clip(0, 1)
    period = BREATH_SECONDS * problem.fps
    if problem.settings.loop:
        period = problem.frames / max(round(problem.frames / period), 1)
    return BREATH_ANGLE * depth * np.sin(2 * np.pi * (start + np.arange(len(samples))) / period)


def breathe(anatomy: Anatomy, frames: Frames, angle: Array, front: float) -> None:
    """Tilt the upper body about the axis across the body, in place."""
    turn = rotations.about(np.array([np.sin(front), -np.cos(front), 0]), angle)
    upper = anatomy.upper
    tops = upper[~np.isin(anatomy.layout.skeleton.parent[upper], upper)]
    world = node_matrices(anatomy, frames, tops.tolist())
    for node in tops.tolist():
        seen = rotations.from_matrix(world[node])
        local = rotations.seen_from(seen, turn)
        frames.rotation[:, node] = rotations.product(frames.rotation[:, node], local)
    for column in np.flatnonzero(np.isin(anatomy.placed, tops)):
        frames.turn[:, column] = rotations.product(turn, frames.turn[:, column])
