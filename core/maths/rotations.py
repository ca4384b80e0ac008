"""Rotations in bulk. Quaternions are (w, x, y, z) in the last axis, as in Blender."""

import numpy as np

from .floor import wrapped
from .series import Array

IDENTITY = np.array([1.0, 0, 0, 0])
UP = np.array([0.0, 0, 1])


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis, which is kept."""
    return np.einsum("...i,...i->...", a, b)[..., None]


def length(vectors: Array) -> Array:
    """Lengths along the last axis, which is dropped."""
    return np.sqrt(dot(vectors, vectors))[..., 0]


def unit(vectors: Array) -> Array:
    """Vectors or quaternions at length one; zero stays zero."""
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-20)


def product(a: Array, b: Array) -> Array:
    """The rotation `b`, then `a`."""
    aw, ax, ay, az = np.moveaxis(a, -1, 0)
    bw, bx, by, bz = np.moveaxis(b, -1, 0)
    parts = (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
    return np.stack(parts, -1)


def inverse(q: Array) -> Array:
    """The opposite rotations."""
    return q * np.array([1, -1, -1, -1], q.dtype)


def rotate(q: Array, vectors: Array) -> Array:
    """Vectors turned by quaternions."""
    twice = 2 * np.cross(q[..., 1:], vectors)
    return vectors + q[..., :1] * twice + np.cross(q[..., 1:], twice)


def about(axis: Array, angle: Array) -> Array:
    """Turns by `angle` about a unit axis."""
    vector = axis * np.sin(angle / 2)[..., None]
    return np.concatenate(
        [np.broadcast_to(np.cos(angle / 2), vector.shape[:-1])[..., None], vector], -1
    )


def arc(start: Array, end: Array) -> Array:
    """The shortest turns from one direction to another."""
    start, end = unit(start), unit(end)
    return unit(np.concatenate([1 + dot(start, end), np.cross(start, end)], -1))


def basis(along: Array, beside: Array) -> Array:
    """The rotations that take X to one direction, and Y as near as they can to another."""
    along, beside = np.broadcast_arrays(unit(along), beside)
    third = unit(np.cross(along, beside))
    return from_matrix(np.stack([along, np.cross(third, along), third], -1))


def between(start: Array, end: Array) -> Array:
    """The rotations after which some orientations are others."""
    return product(end, inverse(start))


def seen_from(axes: Array, turn: Array) -> Array:
    """The local rotations that turn some orientations as others do in the world."""
    return product(inverse(axes), product(turn, axes))


def mixed(a: Array, b: Array, share: float | Array) -> Array:
    """Rotations that are a share of the way from some to others."""
    return unit((1 - share) * a + share * near(b, a))


def to_axis_angle(q: Array) -> Array:
    """(angle, x, y, z), as Blender stores it."""
    sine = length(q[..., 1:])[..., None]
    axis = np.where(sine > 1e-7, unit(q[..., 1:]), (0, 1, 0))
    return np.concatenate([2 * np.arctan2(sine, q[..., :1]), axis], -1)


def scaled(q: Array, share: Array) -> Array:
    """A share of each rotation, the short way round."""
    turn = to_axis_angle(near(q, IDENTITY))
    return about(turn[..., 1:], turn[..., 0] * share)


def near(q: Array, reference: Array) -> Array:
    """The same rotations, with the sign that is closer to `reference`."""
    return q * np.copysign(1, dot(q, reference), dtype=q.dtype)


def continuous(q: Array) -> Array:
    """The same rotations, with no change of sign from one frame to the next."""
    agreement = dot(q[1:], q[:-1])
    if not np.signbit(agreement).any():
        return q.copy()
    flips = np.cumprod(np.copysign(1, agreement), 0, dtype=q.dtype)
    return np.concatenate([q[:1], q[1:] * flips])


def to_matrix(q: Array) -> Array:
    """3 x 3 matrices of unit quaternions."""
    w, x, y, z = np.moveaxis(q, -1, 0)
    halves = (
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    )
    return 2 * np.stack(halves, -1).reshape(*q.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    """The rotation in 3 x 3 or 4 x 4 matrices, whatever their scale."""
    m = unit(matrix[..., :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2)
    m = m * np.copysign(1, dot(np.cross(m[..., 0], m[..., 1]), m[..., 2]))[..., None]
    trace = np.trace(m, axis1=-2, axis2=-1)
    # This is four times the quaternion's outer product; its largest row is the best conditioned.
    outer = np.empty((*m.shape[:-2], 4, 4), m.dtype)
    outer[..., 0, 0] = 1 + trace
    skew = (m - m.swapaxes(-1, -2))[..., (2, 0, 1), (1, 2, 0)]
    outer[..., 0, 1:] = outer[..., 1:, 0] = skew
    outer[..., 1:, 1:] = m + m.swapaxes(-1, -2) + (1 - trace)[..., None, None] * np.eye(3)
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(-1)
    return unit(np.take_along_axis(outer, best[..., None, None], -2)[..., 0, :])


def from_euler(angles: Array, order: str) -> Array:
    """Quaternions of (x, y, z) angles that are applied in `order`."""
    first, second, third = (about(np.eye(3)[i], angles[..., i]) for i in map("XYZ".index, order))
    return product(third, product(second, first))


def to_euler(q: Array, order: str, closed: bool = False) -> Array:
    """Angles for quaternions (frames, ..., 4) that never flip from one frame to the next.

    If the rotations are `closed`, and end as they begin, the angles do too, but for whole turns.
    """
    i, j, k = map("XYZ".index, order)
    parity = 1 if (j - i) % 3 == 1 else -1
    q = q.astype(float)
    w, x, y, z = q[..., 0], q[..., 1 + i], q[..., 1 + j], parity * q[..., 1 + k]
    # Half sums and differences of the outer angles stay exact through gimbal lock.
    half_sum, half_gap = np.arctan2(x + z, w - y), np.arctan2(x - z, w + y)
    angles = np.empty((*q.shape[:-1], 3))
    angles[..., i] = half_sum + half_gap
    angles[..., j] = 2 * np.arctan2(np.hypot(w + y, x - z), np.hypot(w - y, x + z)) - np.pi / 2
    angles[..., k] = parity * (half_sum - half_gap)
    other = angles + np.pi
    other[..., j] = np.pi - angles[..., j]

    def size(turns: Array) -> Array:
        return np.abs(wrapped(turns)).sum(-1, keepdims=True)

    swaps = size(other[1:] - angles[:-1]) < size(angles[1:] - angles[:-1])
    seam = np.zeros_like(swaps)
    if closed:
        # Each rotation has two sets of angles, and a path round gimbal lock ends on the other set.
        # It changes back nearest to the lock, where half a turn of both outer angles cancels out.
        lock = np.abs(np.cos(angles[..., j : j + 1]))
        nearest = (lock[1:] + lock[:-1]).argmin(0)[None]
        np.put_along_axis(seam, nearest, swaps.sum(0, keepdims=True) % 2 == 1, 0)
        swaps ^= seam
    swapped = np.concatenate([np.zeros_like(size(angles[:1]), bool), np.cumsum(swaps, 0) % 2 == 1])
    one, two = np.where(swapped, other, angles), np.where(swapped, angles, other)
    angles = np.unwrap(wrapped(np.where(size(one).sum(0) <= size(two).sum(0), one, two)), axis=0)
    if seam.any():
        steps, sense = np.diff(angles, axis=0), parity * np.sign(np.sin(angles[1:, ..., j]))
        spins = np.rint((steps[..., i] - sense * steps[..., k]) / (2 * np.pi)) * seam[..., 0]
        angles[1:, ..., i] -= 2 * np.pi * np.cumsum(spins, 0)
    return angles


def transform(location: Array, rotation: Array, scale: Array | None = None) -> Array:
    """4 x 4 matrices that scale, rotate and then move."""
    matrix = np.zeros((*location.shape[:-1], 4, 4), location.dtype)
    matrix[..., :3, :3] = to_matrix(rotation) * (1 if scale is None else scale[..., None, :])
    matrix[..., :3, 3] = location
    matrix[..., 3, 3] = 1
    return matrix


def apply(matrix: Array, points: Array) -> Array:
    """Points through 4 x 4 matrices."""
    return np.einsum("...ij,...j->...i", matrix[..., :3, :3], points) + matrix[..., :3, 3]
