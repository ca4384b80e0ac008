"""Finds the joints of a limb along a line of bones, among collarbones, twist bones and toes."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..maths import Array, rotations

MOST_JOINTS = 16
"""A limb's ankle or wrist is among this many joints from the trunk."""
STRAIGHT = np.radians(8)
"""A segment whose bones turn this far from its line costs one: twist bones lie on that line."""
SET_OFF, BENDS = np.radians([1.5, 15])
"""A knee is set off its line at rest by more than the first, and moves by more than the second."""
EVEN, UNEVEN_COST = 1.08, 3.0
"""A thigh over its shin, and the cost of the squared logarithm of any other ratio."""
SKIP_COST, END_COST, GIRDLE_COST = 0.25, 1.3, 0.5
"""For a joint within a segment; a limb with no hand or foot; each thigh's length before the hip."""
PAW = 0.2
"""In a leg's heights: the first joint this near the floor is its paw's."""
STEEP = 0.65
"""The cosine from the vertical within which a bone is a leg's, and not a hip's or a shoulder's."""


@dataclass(frozen=True)
class Segments:
    """A limb's top, its knee or elbow, and its ankle or wrist, as places in a line."""

    joints: tuple[int, int, int]
    length: float
    fit: float
    """How like a limb it is. Twice the length is worth about 1.4."""


def two_segments(places: Array, last: int = 0, clues: Array | None = None) -> Segments | None:
    """The two long, straight segments of a line of joints (frames, joints, 3), if it has them.

    The line stops at a bone's end. `last` is the wrist, where fingers show it. `clues` (2, joints)
    add to the fit of a limb that starts at each joint, and of one that ends there.
    """
    end, places = places.shape[1] - 1, places[:, : (last or MOST_JOINTS) + 1]
    spans = places[:, None] - places[:, :, None]
    lengths, ways = np.median(rotations.length(spans), 0), rotations.unit(spans)
    count = len(lengths)
    steps = np.arange(count - 1)
    is_real = lengths[steps, steps + 1] > 1e-2 * lengths.max()
    costs = np.full((count, count), np.inf)
    for start, stop in combinations(range(count), 2):
        within = steps[start:stop][is_real[start:stop]]
        if len(within):
            turned = _angle(ways[:, within, within + 1], ways[:, start, stop, None]).max()
            costs[start, stop] = min((turned / STRAIGHT) ** 2, 4) + SKIP_COST * (len(within) - 1)
            # Of two joints in one place, the second starts a limb and the first ends it.
            costs[start, stop] += 0.01 * (stop - start)
    top, knee, ankle = np.array([*combinations(range(count), 3)], int).reshape(-1, 3).T
    upper, lower = lengths[top, knee] + 1e-12, lengths[knee, ankle] + 1e-12
    bend = _angle(ways[:, top, knee], ways[:, knee, ankle])
    fits = np.log(upper * lower) - UNEVEN_COST * np.log(upper / lower / EVEN) ** 2
    fits += (bend[0] > SET_OFF) / 4 + (np.ptp(bend, axis=0) > BENDS) / 2
    fits -= costs[top, knee] + costs[knee, ankle] + GIRDLE_COST * lengths[0, top] / upper
    fits += (0 if clues is None else clues[0, top] + clues[1, ankle]) - END_COST * (ankle == end)
    fits += bool(last) * (ankle == last)
    if not np.isfinite(fits).any():
        return None
    best = int(fits.argmax())
    joints = int(top[best]), int(knee[best]), int(ankle[best])
    return Segments(joints, float(upper[best] + lower[best]), float(fits[best]))


def standing_joints(places: Array, up: Array, forward: Array | None) -> list[int]:
    """The two or three segments of an animal's leg, as places in a line of joints that stands.

    A front leg has a `forward`, and its first bone is a shoulder blade if it slopes that way.
    """
    heights, spans = places @ up - (places[:-1] @ up).min(), np.diff(places, axis=0)
    real = np.flatnonzero(rotations.length(spans) > 0.01 * heights.max())
    is_low = heights < PAW * heights[0]
    is_corner = (_angle(spans[real[:-1]], spans[real[1:]]) > SET_OFF) | (real[1:] == real[-1])
    joints = [*real[:1].tolist(), *real[1:][is_corner].tolist(), len(spans)]
    joints = joints if len(joints) > 2 else [*real.tolist(), len(spans)]
    while len(joints) > 3 and not is_low[joints[2]]:
        first, second = np.diff(places[joints[:3]], axis=0)
        is_blade = forward is not None and first @ forward > 0 > second @ forward
        if -first @ up > max(STEEP * rotations.length(first), 0.1 * heights[0]) and not is_blade:
            break
        del joints[0]
    # A leg with no paw stands on the end of its shin.
    return joints[: 3 + (not is_low[joints[2]])]


def _angle(a: Array, b: Array) -> Array:
    return np.arctan2(rotations.length(np.cross(a, b)), rotations.dot(a, b)[..., 0])
