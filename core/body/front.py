"""Finds which way a body faces and where its floor is, with no bone names."""

import numpy as np

from ..maths import Array, floor, rotations
from ..model import Motion
from ..rig import Frames
from ..travel import gait
from .anatomy import Anatomy

EVIDENCE = 1.3
"""The vote of the toes, and of a walk, against one for Blender's custom. Any two win."""
SQUARE = 0.45
"""In radians: a front this near an axis of the rest pose is taken to be that axis."""
SOLE = 0.1
"""In body heights: a rig's origin or the world's is the floor if the feet come this near it."""


def front_of(
    anatomy: Anatomy, frames: Frames, motions: tuple[Motion, ...], on_the_spot: bool
) -> float:
    """The angle of the body's front in its root's frame, from some frames of its clips."""
    placed, fit = at_rest(anatomy, frames, on_the_spot)
    # Rigs are built facing -Y. One that was imported with Y up faces its own +Z.
    custom = max(-floor.as_complex(placed[:3, 1]), floor.as_complex(placed[:3, 2]), key=abs)
    axis = float(np.angle(custom * fit))
    votes = np.exp(1j * axis)
    feet = [frames.points[:, columns].mean(0) for columns in anatomy.limb_points]
    # An importer points a last bone's tail anywhere, so a foot with toes ends where they begin.
    toes = [rotations.unit(foot[min(len(foot) - 1, 1)] - foot[0]) for foot in feet]
    if toes:
        votes += EVIDENCE * floor.as_complex(np.mean(toes, 0))
    if walks := [floor.as_complex(clip.root_motion()) for clip in motions if gait.walks(clip)]:
        steps = np.concatenate(walks)
        votes += EVIDENCE * steps.sum() / np.abs(steps).sum()
    askew = floor.wrapped(4 * (np.angle(votes) - axis)) / 4
    return float(np.angle(votes) - askew * (on_the_spot or abs(askew) < SQUARE))


def at_rest(anatomy: Anatomy, frames: Frames, on_the_spot: bool) -> tuple[Array, complex]:
    """The object's matrix, and the turn from the world to the root's frame for the rest pose."""
    skeleton, weights = anatomy.layout.skeleton, anatomy.body_importance
    placed = (skeleton.offset[0] @ skeleton.local(frames, 0))[0]
    if on_the_spot:  # Such clips are made square to the rig, however the body twists.
        return placed, np.exp(-1j * anatomy.spot[2])
    rest = floor.as_complex(rotations.apply(placed, skeleton.rest_tails[anatomy.body]))
    shape = weights * (rest - rest @ weights / weights.sum())
    return placed, complex(np.vdot(shape, floor.as_complex(anatomy.reference)))


def floor_of(anatomy: Anatomy, frames: Frames, motions: tuple[Motion, ...]) -> float:
    """The height in the world of the floor on which the clips were made."""
    skeleton = anatomy.layout.skeleton
    if anatomy.limbs:
        lowest = frames.points[..., 2].min(1)
    else:
        lowest = np.concatenate([clip.joints[..., 2].min(1) for clip in motions]) * anatomy.height
    sole = float(np.quantile(lowest, 0.25))
    origin = float(np.median((skeleton.offset[0] @ skeleton.local(frames, 0))[:, 2, 3]))
    return next((z for z in (origin, 0.0) if abs(sole - z) < SOLE * anatomy.height), sole)
