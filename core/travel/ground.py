"""A surface to stand on, as plain triangles, and its height under any point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import Array, floor

STEEPEST = 0.2
"""The least upward part of a face's normal. Anything steeper, at about 78 degrees, is a wall."""
COLUMNS = 512
"""Points are sorted into this many strips, so that a triangle is tried only on those near it."""


@dataclass(frozen=True, eq=False)
class Ground:
    """A mesh in the world, in Blender's units."""

    triangles: Array
    """(triangles, 3 corners, 3). Faces that look down count only where none looks up."""
    level: float | None = None
    """On a mesh of several storeys: about how high the body sets off. By default, as the source."""

    @cached_property
    def _boxes(self) -> tuple[Array, Array]:
        a, b, c = self.triangles[..., :2].swapaxes(0, 1)
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)

    def levels(self, points: Array) -> Array:
        """(points, most): each surface's height over some complex points, rising, then NaN."""
        point, triangle = self._candidates(points)
        a, b, c = self.triangles[triangle].astype(float).swapaxes(0, 1)
        normal = np.cross(b - a, c - a)
        is_floor = np.abs(normal[:, 2]) > STEEPEST * np.linalg.norm(normal, axis=1)
        area = np.where(is_floor, normal[:, 2], 1)
        to_a, to_b, to_c = (
            corner[:, 0] + 1j * corner[:, 1] - points[point] for corner in (a, b, c)
        )
        shares = [(p.conj() * q).imag / area for p, q in ((to_b, to_c), (to_c, to_a), (to_a, to_b))]
        hit = is_floor & (np.min(shares, axis=0) > -1e-6)
        has_top = np.bincount(point[hit & (area > 0)], minlength=len(points)) > 0
        hit &= (area > 0) | ~has_top[point]
        height = (shares[0] * a[:, 2] + shares[1] * b[:, 2] + shares[2] * c[:, 2])[hit]
        order = np.lexsort((height, point[hit]))
        point, height = point[hit][order], height[order]
        slot = np.arange(len(point)) - np.searchsorted(point, point)
        levels = np.full((len(points), slot.max(initial=0) + 1), np.nan)
        levels[point, slot] = height
        return levels

    def struck(self, path: Array) -> Array:
        """The steps of a (frames, 3) path that pass through a face."""
        steps = np.diff(path, axis=0, append=path[-1:])
        step, triangle = self._candidates(floor.as_complex(path), np.abs(steps).max())
        corners = self.triangles[triangle] - path[step, None]
        # A line passes through a face if it goes the same way round each of its edges.
        sides = np.cross(corners, np.roll(corners, 1, 1))
        turns = (sides * steps[step, None]).sum(2)
        volume, whole = (sides[:, 0] * corners[:, 1]).sum(1), turns.sum(1)
        is_inside = (turns * whole[:, None] >= 0).all(1)
        return step[is_inside & (volume * whole > 0) & (np.abs(volume) <= np.abs(whole))]

    def _candidates(self, points: Array, margin: float = 0) -> tuple[Array, Array]:
        """Pairs of a point and a triangle whose bounding box, with a margin, is near it."""
        low, high = self._boxes[0] - margin, self._boxes[1] + margin
        origin = np.array([points.real.min(), points.imag.min()])
        size = np.array([np.ptp(points.real), np.ptp(points.imag)]) + 1e-9
        near = np.flatnonzero(((high >= origin) & (low <= origin + size)).all(1))
        low, high = (((corner[near] - origin) / size).clip(0, 1) for corner in (low, high))
        # Strips as wide as the usual triangle keep both the strips and the points for each few.
        count = int(np.clip(1 / max((high - low)[:, 0].sum() / (len(near) + 1), 1e-9), 1, COLUMNS))
        strips = ((points.real - origin[0]) / size[0] * count).astype(int)
        keys = 2 * strips + (points.imag - origin[1]) / size[1]
        order = np.argsort(keys)
        box, strip = _ranges((low[:, 0] * count).astype(int), (high[:, 0] * count).astype(int) + 1)
        pair, rank = _ranges(
            np.searchsorted(keys[order], 2 * strip + low[box, 1] - 1e-9),
            np.searchsorted(keys[order], 2 * strip + high[box, 1] + 1e-9),
        )
        return order[rank], near[box[pair]]


def highest_within(levels: Array, reach: Array) -> Array:
    """Of each point's `levels`, the highest up to a height of `reach`, or else the lowest."""
    below = (levels <= reach[..., None]).sum(-1, keepdims=True)
    return np.take_along_axis(levels, np.maximum(below - 1, 0), -1)[..., 0]


def _ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every whole number in some ranges, each after the number of its range."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]
