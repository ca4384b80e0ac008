"""Says when a point is planted: while it is low, and goes as the floor does. 1 is firmly."""

import numpy as np

from ..maths import Array, ease, rotations, runs, smooth

LOW = (0.1, 0.15)
"""In body heights above the lowest joint: fully planted below the first, free above the second."""
SLOW = (0.25, 0.5)
"""In body heights a second: fully planted below the first, free above the second."""
DOWN = (0.01, 0.035)
"""In body heights above a point's own lowest: planted below the first, free above the second."""
BACKWARD = (0.1, 0.4)
"""Shares of the floor's speed. A low point that goes with it less than this is only swinging."""
SCUFF = 0.25
"""A touch that is shorter than this share of the foot's longest stand bears no weight."""


def lowest(heights: Array) -> Array:
    """The height at which each point stands. A few frames in which it dips lower do not count."""
    return np.quantile(heights, 0.1, axis=0)


def touching(above: Array) -> Array:
    """How surely some points touch the floor, by their heights above where they stand."""
    return 1 - ease(above, *DOWN)


def pushing(down: Array, going: Array, least: Array | float = 0) -> Array:
    """The contact of one foot's points on a moving floor, by their share of its velocity.

    A toe's flick at the floor is left out, since to hold that would jerk the leg.
    """
    contact = down * np.maximum(ease(going, *BACKWARD), least)
    stands = [stop - start for start, stop in runs(contact.max(1) > 0.5)]
    shortest = SCUFF * max(stands, default=0)
    for point in contact.T:
        for start, stop in runs(point > 0):
            if start and stop < len(point) and point[start:stop].sum() < shortest:
                point[start:stop] = 0
    return contact


def clearance(world: Array, body: Array, bones: Array) -> Array:
    """How far some bones' heads lie above the body's lowest. Importers point tails anywhere."""
    return world[:, bones, 2, 3] - world[:, body, 2, 3].min(1, keepdims=True)


def planted(
    world: Array, ends: Array, body: Array, bones: Array, height: float, fps: float, treadmill: bool
) -> Array:
    """From 0 to 1, how firmly the `ends` of some bones stand on the ground in each frame.

    On a `treadmill`, the ground itself may move.
    """
    if len(ends) < 2 or not ends.size:
        return np.zeros(ends.shape[:2], np.float32)
    above = clearance(world, body, bones) + np.minimum(ends[..., 2] - world[:, bones, 2, 3], 0)
    low = 1 - ease(above / height, *LOW)
    velocity = np.gradient(ends, axis=0) * fps / height
    if treadmill and (low > 0.5).any():
        under = velocity[low > 0.5]
        level = np.abs(under[:, 2]) <= np.median(np.abs(under[:, 2]))
        velocity[..., :2] -= np.median(under[level, :2], 0)
    slow = 1 - ease(rotations.length(velocity), *SLOW)
    return np.clip(smooth(low * slow, fps / 50), 0, 1).astype(np.float32)
