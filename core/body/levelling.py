"""Puts walks on one level floor. A capture's own is seldom level, or the same in two clips."""

from dataclasses import replace

import numpy as np

from ..maths import Array, floor, linear
from ..model import RATE, Motion
from ..rig.table import AIRBORNE_WEIGHT, Frames
from ..travel import gait
from .anatomy import Anatomy

MOST_ERROR = 0.05
"""In body heights. A clip whose floor is further out than this is meant to be, as on stairs."""
LEAST_SPREAD = 0.3
"""In body heights: footfalls that spread less than this, in some direction, show no tilt in it."""

Measured = tuple[Frames, Motion]


def levelled(anatomy: Anatomy, clips: list[Measured]) -> list[Measured]:
    """Some clips, with the tilt and the height of each walk's floor made the same as the rest."""
    errors = {
        number: _floor_heights(anatomy, frames, motion)
        for number, (frames, motion) in enumerate(clips)
        if gait.walks(motion) and (frames.contact > 0.9).any()
    }
    if not errors:
        return clips
    usual, clips = np.median(np.concatenate([*errors.values()])), list(clips)
    for number, heights in errors.items():
        if np.abs(heights - usual).max() < MOST_ERROR * anatomy.height:
            clips[number] = _raised(anatomy, *clips[number], usual - heights)
    return clips


def _floor_heights(anatomy: Anatomy, frames: Frames, motion: Motion) -> Array:
    """The height under the body, in each frame, of the plane that best fits its planted feet."""
    root = linear(motion.root, np.arange(len(frames)) * RATE / anatomy.fps)
    soles = np.where(frames.contact > 0.9, frames.points[..., 2], np.inf).min(1)
    down = np.isfinite(soles)
    if motion.period:
        return np.full(len(frames), np.median(soles[down]))
    spots = floor.as_complex(root) - floor.as_complex(root[down]).mean()
    spots = np.c_[spots.real, spots.imag]
    scatter = spots[down].T @ spots[down] / down.sum() + LEAST_SPREAD**2 * np.eye(2)
    tilted = spots @ np.linalg.solve(scatter, spots[down].T @ soles[down] / down.sum())
    return tilted + np.median((soles - tilted)[down])


def _raised(anatomy: Anatomy, frames: Frames, motion: Motion, by: Array) -> Measured:
    up = (by[:, None, None] * (0, 0, 1)).astype(np.float32)
    body = ~anatomy.carriers.stage[anatomy.placed, None]
    rise = frames.rise + by[:, None] * (frames.contact + AIRBORNE_WEIGHT)
    at, points, hips = frames.at + up * body, frames.points + up, frames.hips + up
    frames = replace(frames, at=at, points=points, hips=hips, rise=rise)
    up = linear(up, np.arange(len(motion)) * anatomy.fps / RATE) / np.float32(anatomy.height)
    return frames, replace(motion, joints=motion.joints + up)
