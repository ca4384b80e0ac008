"""Gives each performer a mark in each formation, so that their ways there do not cross.

With the least sum of squared distances, bodies that leave together and arrive together on straight
lines keep apart (Turpin, Michael and Kumar 2014).
"""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import MammError
from ..maths import Array, floor

ROOM = 0.3
"""How far a performer may stray from its mark, as a share of the way to the nearest other."""
RADII = (0.2, 0.55)
"""In body heights: the least of that, which a dance's own sway needs, and the most."""


@dataclass(frozen=True)
class Formation:
    """Some marks in the world, which may move."""

    name: str
    frames: Array
    """Those of the timeline at which they are known, from its first to its last."""
    marks: Array
    """(frames, marks, 3)."""


def paths(
    origins: Array, start: int, formations: list[Formation], pace: float
) -> tuple[Array, Array]:
    """Some frames, and (performers, frames, 3): where each is then. `pace` is the most a frame."""
    frames, places = [start], [origins]
    for formation in sorted(formations, key=lambda formation: formation.frames[0]):
        name, first, count = formation.name, int(formation.frames[0]), formation.marks.shape[1]
        if count < len(origins):
            raise MammError(
                f'The formation "{name}" has {count} marks for {len(origins)} performers. Add '
                "vertices to it."
            )
        apart = np.abs(floor.as_complex(places[-1])[:, None] - floor.as_complex(formation.marks[0]))
        chosen = assigned(apart**2)
        if first == start and len(frames) == 1:  # They begin on it.
            frames, places = [], []
        elif first - frames[-1] < (
            needed := math.ceil(apart[range(len(apart)), chosen].max() / pace)
        ):
            raise MammError(
                f'The formation "{name}" at frame {first} is too far: from frame {frames[-1]} it '
                f"needs {needed} frames. Move it to frame {frames[-1] + needed} or later."
            )
        elif first <= frames[-1]:
            raise MammError(f'The formation "{name}" overlaps another at frame {first}. Move one.')
        frames += formation.frames.tolist()
        places += list(formation.marks[:, chosen])
    return np.array(frames), np.stack(places, 1)


def radius_for(places: Array, height: float) -> float:
    """How far performers with some `paths` may stray, in body heights."""
    at = floor.as_complex(places)
    apart = np.abs(at[:, None] - at) + np.diag(np.full(len(at), np.inf))[..., None]
    return float(np.clip(ROOM * np.median(apart.min(1)) / height, *RADII))


def assigned(cost: Array) -> Array:
    """A column for each row, each at most once, at the least sum: the Hungarian method."""
    rows, columns = cost.shape
    owner, price = np.full(columns, -1), np.zeros(columns)
    for newcomer in range(rows):
        # Dijkstra, over the columns, to the nearest that is free.
        distance, came_from = cost[newcomer] - price, np.full(columns, -1)
        is_done = np.zeros(columns, bool)
        while owner[column := int(np.where(is_done, np.inf, distance).argmin())] >= 0:
            is_done[column], reduced = True, cost[owner[column]] - price
            onward = distance[column] + reduced - reduced[column]
            is_nearer = ~is_done & (onward < distance)
            distance[is_nearer], came_from[is_nearer] = onward[is_nearer], column
        price[is_done] += distance[is_done] - distance[column]
        while came_from[column] >= 0:
            owner[column], column = owner[came_from[column]], came_from[column]
        owner[column] = newcomer
    return np.argsort(np.where(owner < 0, rows, owner), kind="stable")[:rows]
