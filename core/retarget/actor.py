"""A clip as its own body plays it, in its stance's terms: on the floor, in leg lengths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.map import Member
from ..maths import Array, floor, rotations
from .stance import FORWARD, LEFT, UP, Stance

LEAST_TURN = np.pi / 3
"""A body that is turned less from its rest is in a stance, such as a boxer's, and stays so."""
FAR = 3.0
"""In legs: even a keyed clip that starts further from where its body rests is brought back."""
DOWN, STILL = 0.04, 0.25
"""In legs, and legs a second: a foot that is this near its lowest, and this slow, is planted."""
MOST_TILT = np.cos(np.radians(40))
"""A planted foot that is tilted further from its rest lies on its side, or stands on its toes."""
MOST_RISE = 0.25
"""In legs: feet that never come this near the body's lowest do not show where the floor is."""


@dataclass(frozen=True)
class Sole:
    """How a foot stands in a clip. A rest pose often has it tilted."""

    flat: Array
    """The turn from its stance after which it lies flat."""
    levels: Array
    """The heights of its ankle and its ball."""


@dataclass(frozen=True)
class Actor:
    """A body in motion."""

    stance: Stance
    turns: Array
    """(nodes, frames, 4): how far each has turned from its stance."""
    at: Array
    """(joints, frames, 3)."""
    soles: tuple[Sole, ...]
    floor: float
    """Its height in the clip's world."""
    fps: float

    def __len__(self) -> int:
        return self.at.shape[1]

    def middle(self, pair: tuple[Member, ...]) -> Array:
        """Between the tops of two limbs."""
        return (self.at[pair[0].joints[0]] + self.at[pair[1].joints[0]]) / 2

    def turn(self, joint: int) -> Array:
        """How far a joint's bone has turned."""
        return self.turns[self.stance.body.flesh.bone_at(joint)]

    @cached_property
    def moved(self) -> Array:
        """A flag for each node: whether it ever leaves its stance, against its parent."""
        parent = self.stance.body.flesh.parent.clip(0)
        return np.asarray(
            (np.abs(rotations.dot(self.turns, self.turns[parent])) < 0.9999).any((1, 2))
        )


def points_of(limb: Member) -> list[int]:
    """The joints on which a limb stands: its ankle, and its ball if it has one."""
    return list(limb.foot[:2])


def actor_of(stance: Stance, world: Array, fps: float) -> Actor:
    """The body of a stance, as some matrices (frames, nodes, 4, 4) have it."""
    body, unit = stance.body, rotations.length(stance.to_world[:3, 0])
    at = body.flesh.joints_in(world).swapaxes(0, 1) / unit
    turns = rotations.between(stance.axes[:, None], rotations.from_matrix(world).swapaxes(0, 1))
    placing, is_grounded = _placing(stance, turns[body.spine[0]])
    turns, at = rotations.product(placing, turns), at @ rotations.to_matrix(placing).T
    resting = rotations.rotate(placing, stance.to_world[:3, 3]) / unit
    at -= resting * (1, 1, 0) * body.stands
    start = np.median(at[body.spine[0], :5], 0) * (1, 1, 0)
    at -= start * (
        rotations.length(start) > 1 and (not is_grounded or rotations.length(start) > FAR)
    )
    legs, lowest = body.limbs[: body.legs], at[body.flesh.bones, :, 2].min(0)
    rests = [stance.at[points_of(leg), 2] for leg in legs]
    found = [_sole(stance, leg, turns, at, lowest, fps) for leg in legs]
    heights = [(sole.levels - rest).min() for sole, rest in zip(found, rests, strict=True) if sole]
    # A jump or a swim shows no floor. Then it is the rest pose's, unless the body goes through it.
    level = (
        np.mean(heights) if heights else min(resting[2] if is_grounded else np.inf, lowest.min())
    )
    at[..., 2] -= level
    soles = (
        Sole(sole.flat, sole.levels - level) if sole else Sole(rotations.IDENTITY, rest)
        for sole, rest in zip(found, rests, strict=True)
    )
    return Actor(stance, turns, at, tuple(soles), float(level), fps)


def _placing(stance: Stance, pelvis: Array) -> tuple[Array, bool]:
    """The turn of the world after which a clip is upright and faces the front.

    Also whether its rest pose stands on its floor. Then it was keyed to face as it does, while a
    captured one, which rests with its hips at the origin, faces any way.
    """
    resting, origin = rotations.from_matrix(stance.to_world), stance.body.flesh.world[0, 0, :3, 3]
    up, unit = rotations.rotate(resting, UP), rotations.length(stance.to_world[:3, 0])
    is_grounded = (
        stance.body.stands and abs((stance.to_world[:3, 3] - origin) @ up) < MOST_RISE * unit
    )
    # A file with another up axis lies on its side both at rest and in motion.
    is_tipped = up[2] < 0.5 < rotations.rotate(pelvis, UP).mean(0) @ up
    upright = rotations.inverse(
        resting if is_tipped else rotations.unit(resting * (1, 0, 0, 1) + 1e-9)
    )
    lefts = rotations.rotate(rotations.product(upright, pelvis[: len(pelvis) // 4 + 1]), LEFT)
    yaw = np.angle(floor.as_complex(lefts).sum())
    quarters = np.rint(yaw / (np.pi / 2)) * (abs(yaw) > LEAST_TURN and not is_grounded)
    return rotations.product(rotations.about(UP, -quarters * np.pi / 2), upright), bool(is_grounded)


def _sole(
    stance: Stance, leg: Member, turns: Array, at: Array, lowest: Array, fps: float
) -> Sole | None:
    """How a foot stands, if it ever does."""
    points = at[points_of(leg)]
    heights = (points[..., 2] - np.quantile(points[..., 2], 0.05, axis=1)[:, None]).min(0)
    steps = np.gradient(floor.as_complex(points), axis=1) if len(lowest) > 1 else 0 * points[..., 0]
    speeds = np.abs(steps).min(0) * fps
    turn = turns[stance.body.flesh.bone_at(leg.joints[-1])]
    is_down = (heights < DOWN) & (points[..., 2].min(0) < lowest + MOST_RISE)
    is_down &= rotations.rotate(turn, UP)[:, 2] > MOST_TILT
    if not is_down.any():
        return None
    # On the spot, a planted foot moves with the floor.
    is_planted = is_down & (speeds <= max(STILL, np.quantile(speeds[is_down], 0.25)))
    is_flat = is_planted & (points[0, :, 2] <= np.median(points[0, is_planted, 2]))
    up = rotations.rotate(rotations.inverse(turn[is_flat]), UP).mean(0)
    ahead = stance.direction(*leg.foot[:2]) if len(points) > 1 else FORWARD
    ahead = ahead if rotations.length(ahead[:2]) > 0.2 else FORWARD
    flat = rotations.between(rotations.basis(up, ahead), rotations.basis(UP, ahead))
    return Sole(flat, np.median(points[:, is_flat, 2], axis=1))
