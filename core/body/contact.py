"""Says when a point is planted: while it is low, and goes as the floor does. 1 is firmly.

Under a walk on the spot the floor is a belt, whose speed the feet give. Any other floor is still.
"""

import numpy as np

from ..maths import Array, ease, floor, rotations, runs, smooth, spread
from ..travel.gait import SLOWEST_WALK, averaged

LOW = (0.1, 0.15)
"""In body heights above the lowest joint: fully planted below the first, free above the second."""
SLOW = (0.25, 0.5)
"""In body heights a second: fully planted below the first, free above the second."""
DOWN = (0.01, 0.035)
"""In body heights above a point's own lowest: planted below the first, free above the second."""
BACKWARD = (0.1, 0.4)
"""Shares of the floor's speed. A low point that goes with it less than this is only swinging."""
SCUFF = 0.25
"""A touch that is shorter than this share of the foot's longest stand bears no weight."""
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
LEAST_WALK = 0.5
"""The share of a clip in which no foot may rest, for it to be a walk."""
LEAST_LIFT = 0.004
"""In body heights: how much higher, on the whole, even a shuffling foot comes back."""
SURGE_SECONDS = 0.2
"""The blur of the floor's speed. The body surges as its feet do, and the legs take up the rest."""


def lowest(heights: Array) -> Array:
    """The height at which each point stands. A few frames in which it dips lower do not count."""
    return np.quantile(heights, 0.1, axis=0)


def touching(above: Array) -> Array:
    """How surely some points touch the floor, by their heights above where they stand."""
    return 1 - ease(above, *DOWN)


def pushing(down: Array, going: Array, least: Array | float = 0) -> Array:
    """The contact of one foot's points on a moving floor, by their share of its velocity.

    A toe's flick at the floor is left out, since to hold that would jerk the leg.
    """
    contact = down * np.maximum(ease(going, *BACKWARD), least)
    stands = [stop - start for start, stop in runs(contact.max(1) > 0.5)]
    shortest = SCUFF * max(stands, default=0)
    for point in contact.T:
        for start, stop in runs(point > 0):
            if start and stop < len(point) and point[start:stop].sum() < shortest:
                point[start:stop] = 0
    return contact


def clearance(world: Array, body: Array, bones: Array, ends: Array | None = None) -> Array:
    """How far some bones' heads lie above the body's lowest, or their `ends` if those are lower.

    An end alone would not do, since importers point tails anywhere.
    """
    heads = world[:, bones, 2, 3]
    own = heads if ends is None else np.minimum(heads, ends[..., 2])
    return own - world[:, body, 2, 3].min(1, keepdims=True)


def planted(
    ends: Array, above: Array, limb_of: Array, fps: float, on_the_spot: bool
) -> tuple[Array, Array]:
    """How firmly some limbs' points stand in each frame, and the floor's complex velocity.

    `ends` are (frames, points, 3), and `above` is their `clearance`, both in body heights.
    """
    if on_the_spot and (walk := stance(ends, limb_of, fps))[1].any():
        return walk
    belt = np.zeros(len(ends), complex)
    if len(ends) < 2 or not ends.size:
        return np.zeros(ends.shape[:2]), belt
    slow = 1 - ease(rotations.length(np.gradient(ends, axis=0)) * fps, *SLOW)
    return np.clip(smooth((1 - ease(above, *LOW)) * slow, fps / 50), 0, 1), belt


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
