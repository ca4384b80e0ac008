"""The room that a character's trunk and head take up, as a convex hull around each bone's skin."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..maths import Array, rotations
from .puppet import Puppet
from .stance import Stance

NORMALS = rotations.unit(
    np.array([n for n in product((-2, -1, 0, 1, 2), repeat=3) if 2 in np.abs(n)], float)
)
"""Of a hull's 98 faces."""
INSIDE = 0.95
"""The share of a bone's skin that lies behind each face. The rest is ears, hair and buckles."""
FEWEST_POINTS = 8
SEAT = 0.12
"""In legs: from a person's hip joints to the floor that they sit on."""


@dataclass(frozen=True)
class Hull:
    """The hull of one bone's skin, in the stance."""

    bone: int
    extents: Array
    """How far each face lies from the bone's head."""

    def way_out(self, puppet: Puppet, points: Array, ways: Array, margin: float) -> Array:
        """How far some points (..., frames, 3) must go in some directions to leave it."""
        back = rotations.inverse(puppet.turn(self.bone))
        seen = rotations.rotate(back, points - puppet.at(self.bone)).astype(np.float32)
        normals = NORMALS.T.astype(np.float32)
        depths = (self.extents + margin).astype(np.float32) - seen @ normals
        rates = np.broadcast_to(
            rotations.rotate(back, ways).astype(np.float32) @ normals, depths.shape
        )
        exits = (depths / np.maximum(rates, 1e-3)).min(-1)
        return np.where(depths.min(-1) > 0, exits, 0)

    def centre(self, puppet: Puppet) -> Array:
        """Its middle."""
        middle = 3 * self.extents @ NORMALS / len(NORMALS)
        return puppet.at(self.bone) + rotations.rotate(puppet.turn(self.bone), middle)

    def lowest(self, at: Array, turn: Array) -> Array:
        """Its height above the floor, by its bone's head and turn."""
        down = rotations.rotate(rotations.inverse(turn), -rotations.UP)
        nearness = np.exp(30 * (down @ NORMALS.T - 1))
        return at[:, 2] - nearness @ self.extents / nearness.sum(1)


def seat_of(stance: Stance, hulls: list[Hull]) -> Hull:
    """The pelvis's hull or, with no skin to go by, a ball between the hips."""
    pelvis, hips = stance.body.spine[0], [leg.joints[0] for leg in stance.body.limbs[:2]]
    ball = Hull(pelvis, NORMALS @ (stance.at[hips].mean(0) - stance.at[pelvis]) + SEAT)
    return next((hull for hull in hulls if hull.bone == pelvis), ball)


def hulls_of(stance: Stance) -> list[Hull]:
    """Those of the trunk's bones, and last the head's. A rig with no skin has none."""
    body, flesh, hulls = stance.body, stance.body.flesh, []
    skin, scale = (
        flesh.skin,
        flesh.world_size / flesh.size / rotations.length(stance.to_world[:3, 0]),
    )
    scale *= np.sign(np.linalg.det(flesh.world[0, 0]))
    for bone in (*body.spine, *body.neck):
        # A face's bones and a belly's go with their part, but long hair and a skirt hang free.
        parts = [c for c in flesh.tree.children[bone] if not flesh.tree.children[c]]
        points = skin.points[np.isin(skin.bones, [bone, *parts])]
        if len(points) >= FEWEST_POINTS:
            seen = scale * rotations.apply(np.linalg.inv(flesh.skeleton.rest[bone]), points)
            along = rotations.rotate(stance.axes[bone], seen) @ NORMALS.T
            hulls.append(Hull(bone, np.quantile(along, INSIDE, axis=0)))
    return hulls
