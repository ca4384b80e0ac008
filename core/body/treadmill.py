"""Gives a clip that walks on the spot the travel that its planted feet imply."""

from dataclasses import replace

import numpy as np

from ..maths import Array, ease, floor, linear, runs, smooth, spread
from ..model import RATE, Motion
from ..rig.table import AIRBORNE_WEIGHT, Frames
from ..travel.gait import SLOWEST_WALK, averaged
from .anatomy import Anatomy
from .contact import BACKWARD, lowest, pushing, touching

HIGHEST_SOLE = 0.06
"""In body heights above its foot's lowest: a point that never comes lower is an ankle."""
LEAST_STANCE, STEADY = 0.4, 0.9
"""A planted ankle is down for this share of a walk, with this share of its movement one way."""
AGREEMENT = 0.5
"""Low feet push a body along if at least this share of their movement is in one direction."""
REST_SECONDS = 0.2
"""A foot that keeps still for longer rests. One that only turns back does not."""
LONGEST_SKIM = 0.5
"""In seconds: a body that has no footing for longer, with its feet near the floor, is standing."""
SWING = (1.0, 2.5)
"""In body heights a second: a free foot keeps clear of the floor from the second speed up."""
CLEARANCE = 0.02
"""In body heights above its lowest. On the spot a toe may brush the floor, but not at speed."""
LEAST_FLIGHT = 0.1
"""The share of a run in which no foot is planted."""
LEAST_WALK = 0.5
"""The share of a clip in which no foot may rest, for it to be a walk."""
LEAST_LIFT = 0.004
"""In body heights: how much higher, on the whole, even a shuffling foot comes back."""
SURGE_SECONDS = 0.2
"""The blur of the floor's speed. The body surges as its feet do, and the legs take up the rest."""


def stance(points: Array, limb_of: Array, fps: float) -> tuple[Array, Array]:
    """How firmly the points of a walk on the spot are planted, and the floor's complex velocity.

    `points` are (frames, points, 3), in body heights, and `limb_of` numbers each one's limb. Keyed
    feet seldom keep one speed, so any that is low and goes the floor's way counts. Both are zero
    for a clip that goes nowhere.
    """
    none = np.zeros(points.shape[:2]), np.zeros(len(points), complex)
    if len(points) < 3 or not points.size:
        return none
    heights, velocity = points[..., 2], np.gradient(floor.as_complex(points), axis=0) * fps
    levels, firsts = lowest(heights), np.flatnonzero(np.diff(limb_of, prepend=-1))
    soles, down = np.minimum.reduceat(levels, firsts)[limb_of], touching(heights - levels)
    is_sole = levels < soles + HIGHEST_SOLE
    # An ankle that keeps its height far longer than the toes do is what its animator has planted.
    is_longer = down.sum(0) > 2 * np.maximum.reduceat(down.sum(0) * is_sole, firsts)[limb_of]
    is_steady = np.abs((down * velocity).sum(0)) > STEADY * (down * np.abs(velocity)).sum(0)
    is_sole |= is_longer & is_steady & (down.mean(0) > LEAST_STANCE)
    down *= is_sole & (soles < soles.min() + 2 * HIGHEST_SOLE)
    # A toe can dip as it swings, so the floor's way is told from when the whole foot is lowest.
    whole = np.add.reduceat(heights, firsts, 1)[:, limb_of]
    least, most = np.quantile(whole, (0.1, 0.9), axis=0)
    weight = down * (1 - ease(2 * (whole - least) / (most - least + 1e-6)))
    pushed = (weight * velocity).sum()
    usual = pushed / weight.sum()
    if abs(usual) < SLOWEST_WALK or abs(pushed) < AGREEMENT * (weight * np.abs(velocity)).sum():
        return none
    going = (velocity / usual).real
    by_foot = np.split(np.stack([down, going]), firsts[1:], 2)
    contact = np.hstack([pushing(*foot) for foot in by_foot])
    # While any foot rests, the floor is still, whatever the others do: a lunge is no walk.
    is_still = (down > 0.5) & (np.abs(velocity) < np.mean(BACKWARD) * abs(usual))
    rests = np.zeros(is_still.shape)
    for point, flags in enumerate(is_still.T):
        for start, stop in runs(flags):
            rests[start:stop, point] = stop - start > REST_SECONDS * fps
    moves = 1 - rests.max(1)
    # Nor does it run while no foot pushes, unless the body flies. A throw only pivots the feet.
    nearest = heights.min(1) - soles.min()
    for start, stop in runs(contact.max(1) < 0.5):
        if stop - start > LONGEST_SKIM * fps and nearest[start:stop].max() < 2 * HIGHEST_SOLE:
            moves[start:stop] = 0
    if moves.mean() < LEAST_WALK or not _swings(heights[moves > 0], going[moves > 0], down.any(0)):
        return none
    firm, blur = contact**2, SURGE_SECONDS * fps
    belt = spread((firm * velocity).sum(1), blur) + 0.01 * usual
    belt *= averaged(moves, blur / 2) / (spread(firm.sum(1), blur) + 0.01)
    return np.maximum(contact, rests), belt


def _swings(heights: Array, going: Array, is_sole: Array) -> bool:
    """Whether soles come back higher than they went, and so step, rather than skid to and fro."""
    pushes, returning = going[:, is_sole].clip(0), -going[:, is_sole].clip(None, 0)
    low, high = (
        (heights[:, is_sole] * way).sum() / (way.sum() + 1e-9) for way in (pushes, returning)
    )
    return bool(high - low > LEAST_LIFT and returning.sum() > pushes.sum() / 2)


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
    limb_of = np.repeat(np.arange(len(columns)), list(map(len, columns)))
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
