"""Placements on the floor, as (x, y, yaw) in the last axis. Yaw is never wrapped."""

import numpy as np

from .series import Array


def as_complex(points: Array) -> Array:
    """The floor position of points or placements."""
    return points[..., 0] + 1j * points[..., 1]


def placement(position: Array, yaw: Array) -> Array:
    """Placements from complex positions and yaws."""
    return np.stack([position.real, position.imag, yaw], -1)


def between(start: Array, end: Array) -> Array:
    """The move from `start` to `end`, as seen from `start`."""
    offset = (as_complex(end) - as_complex(start)) * np.exp(-1j * start[..., 2])
    return placement(offset, end[..., 2] - start[..., 2])


def moved(start: Array, move: Array) -> Array:
    """Where a move, as seen from `start`, ends."""
    offset = as_complex(move) * np.exp(1j * start[..., 2])
    return placement(as_complex(start) + offset, start[..., 2] + move[..., 2])


def track(moves: Array) -> Array:
    """The placements that start at the origin and arrive at each later row by that row's move."""
    yaw = np.r_[0, np.cumsum(moves[1:, 2])]
    return placement(np.r_[0, np.cumsum(as_complex(moves[1:]) * np.exp(1j * yaw[:-1]))], yaw)


def to_world(root: Array, points: Array) -> Array:
    """Points (frames, count, 3) that are given in each frame's placement, in the world."""
    floor = as_complex(points) * np.exp(1j * root[..., 2:]) + as_complex(root)[..., None]
    return np.stack([floor.real, floor.imag, points[..., 2]], -1).astype(points.dtype)


def to_root(root: Array, points: Array) -> Array:
    """The inverse of `to_world`."""
    return to_world(between(root, np.zeros(3)), points)


def wrapped(angle: Array) -> Array:
    """The same angles, from -pi to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
