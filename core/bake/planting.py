"""Keeps planted feet from sliding, first by the root and then by the legs.

A planted point should move as it did in the source, which is hardly at all. What it gains at a
join or a change of speed is slip. Offsets that cancel the slip are found by least squares, so
where the source plays untouched they are zero, and its own slides and flights stay.
"""

from dataclasses import dataclass

import numpy as np

from ..body.anatomy import Anatomy
from ..maths import Array, ease, floor, rejoined, runs, smooth, solve_series, solve_spline
from ..rig.table import AIRBORNE_WEIGHT, Frames
from .stepping import Steps

FIRMNESS = 100.0
"""The cost of slip over that of changing a leg's offset: high, so that a planted foot holds."""
ROOT_FIRMNESS = 3.0
"""The same ratio for the root: low, so that the body drifts and the legs do the rest."""
ROOT_SECONDS = 0.35
"""How long the root's offset takes to die away: longer than a leg's, as the whole body moves."""
LEG_SECONDS = 0.2
"""How long an offset takes to die away once the foot is free."""
LANDING_SECONDS = 0.04
"""How long an offset takes to change its speed, so that a foot slows before it is held."""
MOST_REACH = 0.16
"""In body heights, how far a foot is moved along the floor before it is left to slide."""
LEG_REACH = 0.24
"""The same as a share of the leg's length, for a low body on long legs."""
MOST_DROP = 0.12
"""In body heights, how far a foot is pulled down, so that a real step stays in the air."""
QUICK_DROP = 0.025
"""In body heights, how much of that is done within a frame or two."""
ROLLING = 0.01
"""In body heights: a point this far above the lowest of its foot counts a third as much."""
LONG_FADE, SOFT_SECONDS = 1.0, 0.08
"""A fade of more seconds than this joins unlike poses, as lying and standing; and a blur for it."""
MOST_TWIST = 0.6
"""In radians, how far a foot is turned about the vertical, so that the ankle is not wrung."""


@dataclass(frozen=True)
class FootLocking:
    """The feet of some mixed frames, to be held on the floor wherever the root goes."""

    anatomy: Anatomy
    frames: Frames
    points: Array
    """Where the contact points are, as seen from the root."""
    pace: Array
    """For each frame, the share of its own creep that a foot keeps."""
    held: Array
    """The frames whose poses stay."""

    @property
    def grip(self) -> Array:
        """(frames - 1, points): how firmly each point holds from one frame to the next."""
        contact = np.clip(self.frames.contact, 0, 1).astype(float)
        return np.maximum(contact[1:], contact[:-1]) ** 2

    def slip(self, root: Array, points: Array) -> Array:
        """The complex step that would undo what some points gain on the source's."""
        contact = np.clip(self.frames.contact, 0, 1).astype(float)
        wanted = floor.as_complex(self.frames.slide) / (contact + AIRBORNE_WEIGHT)
        wanted = wanted * np.exp(1j * root[:, 2:]) * self.pace[:, None]
        places = floor.as_complex(floor.to_world(root, points.astype(float)))
        return wanted[1:] - np.diff(places, axis=0)

    def slide(self, root: Array, points: Array) -> Array:
        """In each frame, the speed that the stillest planted point has gained, in body heights."""
        slip = np.where(self.grip > 0.5, np.abs(self.slip(root, points)), np.inf).min(1)
        return np.r_[0, np.nan_to_num(slip, posinf=0)] * self.anatomy.fps / self.anatomy.height

    def steadied(self, root: Array) -> Array:
        """The root, with its share of the offsets."""
        held, fps = self.held, self.anatomy.fps
        in_range = held & (np.roll(held, 1) | np.roll(held, -1))
        slip, grip = _mean(self.slip(root, self.points), self.grip)
        shift = _offsets(slip, grip, in_range, 0.0, ROOT_SECONDS * fps, ROOT_FIRMNESS)
        shift = smooth(shift, fps / 20) * ~in_range
        return floor.placement(floor.as_complex(root) + shift, root[:, 2])

    def plants(self, root: Array, fading: Array, steered: Array, kept: Array) -> Array:
        """The legs' share, as `Performance.plants`, around the `kept` ones that are not NaN.

        A foot may take a step in `fading` frames, or in `steered` ones.
        """
        anatomy, points, known = self.anatomy, self.points, ~np.isnan(kept[:, 0, 0])
        slip, grip, held = self.slip(root, points), self.grip, self.held | known
        facing, kept = np.exp(1j * root[:, 2]), np.nan_to_num(kept)
        memory, height = LEG_SECONDS * anatomy.fps, anatomy.height
        inertia = (LANDING_SECONDS * anatomy.fps) ** 2
        by_foot = zip(*(_mean(slip[:, c], grip[:, c]) for c in anatomy.limb_points), strict=True)
        foot_slip, foot_grip = (np.stack(values, 1) for values in by_foot)
        steps = Steps(foot_slip, foot_grip, held[1:], height, anatomy.fps)
        steps.add_in_transitions(fading[1:])
        steps.add_while_standing(steered[1:])
        plants = np.empty_like(kept)
        for foot, columns in enumerate(anatomy.limb_points):
            own_slip, own_grip = slip[:, columns], grip[:, columns] * steps.kept[:, foot, None]
            lowness = _lowness(points[:, columns, 2] / height, own_grip)
            arms = floor.as_complex(points[:, columns] - points[:, columns[:1]]) * facing[:, None]
            turning = _twist_slip(own_slip, own_grip, arms[1:], height)
            twist = _offsets(*turning, held, kept[:, foot, 3], memory, FIRMNESS)
            twist = MOST_TWIST * np.tanh(twist / MOST_TWIST)
            swung = np.diff(arms * (np.exp(1j * twist[:, None]) - 1), axis=0)
            moving = _mean(own_slip - swung, own_grip * lowness)[0], own_grip.max(1)
            fixed = floor.as_complex(kept[:, foot])
            shift = _offsets(*moving, held, fixed * facing, memory, FIRMNESS, inertia)
            most = max(MOST_REACH * height, LEG_REACH * sum(anatomy.limbs[foot].segments))
            reach = np.maximum(np.abs(shift) / most, 1e-9)
            shift = shift / facing / (1 + reach**4) ** 0.25
            lift = _lift(anatomy, self.frames, columns, points[:, columns, 2]) * ~self.held
            lift[1:] += steps.lift[:, foot]
            plants[:, foot] = np.c_[shift.real, shift.imag, lift, twist]
        return rejoined(_softened(plants, fading, anatomy.fps), kept, known, 2 * memory)


def _softened(plants: Array, fading: Array, fps: float) -> Array:
    """Plants, blurred inside each long fade. Its poses lie far apart, so a limb lands at speed."""
    share, blur = np.zeros(len(plants)), SOFT_SECONDS * fps
    for start, stop in runs(fading):
        if stop - start > LONG_FADE * fps:
            inside = np.minimum(np.arange(stop - start), np.arange(stop - start)[::-1])
            share[start:stop] = ease(inside + 1, 0, blur)
    return (
        plants + share[:, None, None] * (smooth(plants, blur) - plants) if share.any() else plants
    )


def _lowness(heights: Array, grip: Array) -> Array:
    """A weight for each of a foot's points in each step. It rolls over the lowest that holds."""
    heights = np.where(grip > 0.1, (heights[1:] + heights[:-1]) / 2, heights.max())
    return np.exp((heights.min(1, keepdims=True) - heights) / ROLLING)


def _lift(anatomy: Anatomy, frames: Frames, columns: Array, heights: Array) -> Array:
    """How far to raise the foot whose points are `columns`, and now stand at `heights`."""
    contact, mixed = frames.contact[:, columns], frames.points[:, columns, 2]
    weight = contact.clip(0, 1) + 1e-3
    # Mixed rotations swing a foot below the line between its mixed heights.
    sunk, firm = _mean(mixed - heights, weight)
    # Blended with a frame in which it is lifted, a planted foot would hover.
    planted = frames.rise[:, columns] / (contact + AIRBORNE_WEIGHT).clip(1e-3)
    drop = _mean(planted - mixed, weight)[0]
    most = MOST_DROP * anatomy.height
    lift = np.where(sunk > 0, sunk, sunk * firm) + smooth(
        most * np.tanh(drop / most), anatomy.fps / 30
    )
    # A long way down takes longer, or the limb would snap to the floor.
    far = (lift + QUICK_DROP * anatomy.height).clip(max=0)
    return lift - far + smooth(far, LEG_SECONDS * anatomy.fps)


def _mean(values: Array, weights: Array) -> tuple[Array, Array]:
    """The weighted mean over points, and the greatest weight."""
    return (values * weights).sum(1) / np.maximum(weights.sum(1), 1e-9), weights.max(1)


def _twist_slip(slip: Array, grip: Array, arms: Array, height: float) -> tuple[Array, Array]:
    """The turn about the vertical that best explains a foot's slip, and how well it is known."""
    arms = arms - _mean(arms, grip)[0][:, None]
    leverage = (grip * np.abs(arms) ** 2).sum(1)
    least = (0.01 * height) ** 2
    turn = (grip * (arms.conj() * slip).imag).sum(1) / (leverage + least / 10)
    return turn, leverage / (leverage + least * 4)


def _offsets(
    slip: Array,
    grip: Array,
    held: Array,
    fixed: Array | float,
    memory: float,
    firmness: float,
    inertia: float = 0,
) -> Array:
    """Offsets e that minimise firmness grip |de - slip|^2 + |de|^2 + |e / memory|^2.

    Where they are `held`, they are `fixed`. With `inertia`, they pay that for |dde|^2 too,
    except in the midst of a grip.
    """
    pull, anchored = np.r_[0, firmness * grip * slip, 0], 1e9 * held
    terms = 1 + firmness * grip, memory**-2 + anchored, anchored * fixed - np.diff(pull)
    if not inertia:
        return solve_series(*terms)
    return solve_spline(inertia * (1 - np.minimum(grip[1:], grip[:-1])), *terms)
