"""Gives a clip that walks on the spot the travel that its planted feet imply."""

from dataclasses import replace

import numpy as np

from ..maths import Array, ease, floor, linear, smooth
from ..model import RATE, Motion
from ..rig.table import AIRBORNE_WEIGHT, Frames
from .anatomy import Anatomy
from .contact import lowest, pushing, stance, touching

SWING = (1.0, 2.5)
"""In body heights a second: a free foot keeps clear of the floor from the second speed up."""
CLEARANCE = 0.02
"""In body heights above its lowest. On the spot a toe may brush the floor, but not at speed."""
LEAST_FLIGHT = 0.1
"""The share of a run in which no foot is planted."""


def _clearing(anatomy: Anatomy, points: Array, contact: Array, belt: Array) -> Array:
    """(frames, limbs): how far to raise each foot as it swings, so that it does not scrape."""
    velocity = np.gradient(floor.as_complex(points), axis=0) * anatomy.fps / anatomy.height
    swings = ease(np.abs(velocity - belt[:, None]), *SWING)
    clear = lowest(points[..., 2]) + CLEARANCE * anatomy.height
    short = (clear - points[..., 2]).clip(0) * swings
    return np.stack(
        [short[:, c].max(1) * (1 - contact[:, c].max(1)) for c in anatomy.limb_points], 1
    )


def travelling(anatomy: Anatomy, frames: Frames, motion: Motion) -> tuple[Frames, Motion]:
    """A clip with that travel, and with feet that keep still. Any other clip is left as it is."""
    if np.abs(motion.root).max() > 1e-9:
        return frames, motion
    columns, fps = anatomy.limb_points, anatomy.fps
    limb_of = anatomy.limb_of
    joints, contact = ~anatomy.on_skin, np.zeros(frames.contact.shape)
    points = frames.points / anatomy.height
    contact[:, joints], belt = stance(points[:, joints], limb_of[joints], fps)
    if not contact.any():
        return frames, motion
    # A runner lands on its heel and leaves from its toes' tips, at a speed at which that shows.
    if (contact.max(1) < 0.5).mean() > LEAST_FLIGHT:
        along = np.gradient(floor.as_complex(points), axis=0) * fps * belt.conj()[:, None]
        going = along.real / (np.abs(belt[:, None]) ** 2 + 1e-6)
        for point in np.flatnonzero(anatomy.on_skin):
            of_limb = limb_of == limb_of[point]
            foot = contact[:, joints & of_limb].max(1)
            if (foot > 0.5).any():
                level = np.median(points[foot > 0.5][:, of_limb, 2].min(1))
                down = touching(points[:, [point], 2] - level)
                contact[:, [point]] = pushing(down, going[:, [point]], foot[:, None])
    heights, lifts = frames.points[..., 2], _clearing(anatomy, frames.points, contact, belt)
    position = -np.r_[0, np.cumsum(belt[1:] + belt[:-1])] / (2 * fps)
    rows = np.arange(len(motion)) * fps / RATE
    feet = smooth(np.stack([contact[:, of_limb].max(1) for of_limb in columns], 1), fps / 50)
    root = linear(floor.placement(position, np.zeros(len(position))), rows)
    # A foot that touches keeps none of its own slide, and one in the air keeps its swing.
    slide = np.diff(frames.points, axis=0, prepend=frames.points[:1])
    slide -= np.c_[belt.real, belt.imag, 0 * belt.real][:, None] * anatomy.height / fps
    weight = contact + AIRBORNE_WEIGHT
    slide *= (weight * (contact + np.roll(contact, 1, 0) == 0))[..., None]
    rise = (heights + lifts[:, limb_of]) * weight
    motion = replace(motion, root=root, contacts=linear(feet, rows).astype(np.float32))
    return replace(frames, contact=contact, rise=rise, slide=slide), motion
