"""The way that a take really went, and its footfalls, for an overlay."""

from dataclasses import dataclass

import numpy as np

from ..body.source import Source
from ..maths import floor
from ..maths.series import Array, runs, smooth

ROLL_SECONDS = 0.04
"""The blur of a foot's contact, so that its roll from heel to toe is one footfall."""


@dataclass(frozen=True)
class Trail:
    """Points in the world, in Blender's units."""

    path: Array
    """(frames, 3): the spot under the body in each frame."""
    footfalls: Array
    """(steps, 3): the middle of each planted foot, at its sole, in the order of landing."""
    frames: Array
    """(steps,): the frame of the result in which each lands, counted from 0."""
    feet: Array
    """(steps,): whose each is, as an index into `Anatomy.limbs`."""


def trail_of(source: Source, root: Array, rise: Array, points: Array, contact: Array) -> Trail:
    """The trail of a root track, and of the contact points that are seen from it."""
    world = floor.to_world(root, points.astype(float))
    world[..., 2] += rise[:, None]
    falls = []
    for foot, columns in enumerate(source.anatomy.limb_points):
        firm = smooth(contact[:, columns].max(1), ROLL_SECONDS * source.anatomy.fps)
        for start, stop in runs(firm > 0.5):
            stood = world[(start + stop) // 2, columns]
            falls.append((start, foot, *stood[:, :2].mean(0), stood[:, 2].min()))
    table = np.array(sorted(falls)).reshape(-1, 5)
    path = np.c_[root[:, :2], source.floor + rise]
    return Trail(path, table[:, 2:], table[:, 0].astype(int), table[:, 1].astype(int))
