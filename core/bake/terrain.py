"""Reads the ground along a take: how high the body and each foot must be, and how tilted."""

from dataclasses import dataclass

import numpy as np

from ..body.anatomy import Anatomy
from ..body.source import Source
from ..errors import MammError
from ..maths import Array, floor, minmod, rotations, smooth, solve_series
from ..rig import Frames
from ..travel.ground import Ground, highest_within

HIGHEST_STEP = 0.35
"""In body heights. A surface higher above the last is overhead, or a wall that is not climbed."""
STEEPEST, STRIDE = 1.2, 0.5
"""As rise over run, 50 degrees, which is more than stairs have; and that run, in body heights."""
PROBE = 0.02
"""In body heights: how far to each side of a foot the slope is read."""
STEEPEST_SOLE = 0.7
"""As rise over run, about 35 degrees: an ankle bends no further to lie on a slope."""
SWING_SECONDS = 0.1
"""How gradually a lifted foot goes from one level to the next."""
BODY_SECONDS = 0.2
"""The blur of the body's height, so that it goes up stairs much as up a ramp."""
PLANTED_WEIGHT = 100.0
"""How much harder a foot keeps to the ground when it is planted, or would pass through it."""
CLEARING_ROUNDS = 4
"""Each raises a swinging foot over the edges that it would still strike."""


@dataclass(frozen=True)
class Terrain:
    """What the ground asks of each frame, in Blender's units and as seen from the root."""

    rise: Array
    """(frames,): how far the whole rig is raised."""
    lean: Array
    """(frames, 4): the body's turn about its spot on the floor. Only a long body has much."""
    lift: Array
    """(frames, limbs): how far each ankle moves up from `rise`."""
    tilt: Array
    """(frames, limbs, 4): each foot's turn."""
    is_off: Array
    """A flag for each frame in which no face lies under the body."""


def survey(
    source: Source,
    ground: Ground,
    frames: Frames,
    points: Array,
    plants: Array,
    root: Array,
    before: Array,
) -> Terrain:
    """The terrain under a root track, for contact `points` that `plants` are about to move.

    `before` is the level that an earlier bake found in each frame, or NaN.
    """
    anatomy, fps = source.anatomy, source.anatomy.fps
    step = HIGHEST_STEP * anatomy.height
    under = _under_body(ground, root, source.floor if ground.level is None else ground.level, step)
    is_off = np.isnan(under)
    under = np.where(is_off, before, under)
    if not (known := ~np.isnan(under)).any():
        raise MammError("The body is never over the ground. Move the mesh under it, or the route.")
    under = np.interp(np.arange(len(root)), np.flatnonzero(known), under[known])
    _check_way(ground, floor.as_complex(root), under, anatomy.height)
    lift, slope = np.zeros((len(root), 0)), np.zeros((len(root), 0), complex)
    rise, lean = smooth(under, BODY_SECONDS * fps) - source.floor, np.zeros(len(root), complex)
    if anatomy.limbs:
        lift, slope = _under_feet(source, ground, frames, points, plants, root, under)
        rise, lean = _carried(anatomy, frames, lift)
    return Terrain(rise, _onto(lean), lift - rise[:, None], _onto(slope), is_off)


def _check_way(ground: Ground, path: Array, under: Array, height: float) -> None:
    """Refuse a wall, more than a step at once, and a slope that no stairs have, whichever way."""
    along, step = np.r_[0, np.abs(np.diff(path)).cumsum()], HIGHEST_STEP * height
    ahead = np.searchsorted(along, along + STRIDE * height).clip(max=len(path) - 1)
    rises, runs = np.abs(under[ahead] - under), along[ahead] - along
    jumps = np.abs(np.diff(under, append=under[-1]))
    is_sheer = (jumps > step) | (np.abs(_slopes(ground, path, under, height)) > STEEPEST)
    is_sheer[ground.struck(np.c_[path.real, path.imag, under + step])] = True
    if (is_refused := is_sheer | (rises > np.maximum(STEEPEST * runs, step))).any():
        first = int(is_refused.argmax())
        spot = path[first + (jumps + is_sheer * height)[first : ahead[first] + 1].argmax()]
        raise MammError(
            f"The ground is too steep to walk at X {spot.real:.1f}, Y {spot.imag:.1f}. Add steps "
            "or a ramp there, or go round."
        )


def _slopes(ground: Ground, path: Array, under: Array, height: float) -> Array:
    """The complex slope that goes on to both sides of a path. A ledge or a ridge has none."""
    reach = STRIDE * height / 2
    levels = ground.levels((path[:, None] + reach * np.array([1, -1, 1j, -1j])).ravel())
    above = levels.reshape(len(path), 4, -1) - under[:, None, None]
    nearest = np.nan_to_num(np.abs(above), nan=np.inf).argmin(2, keepdims=True)
    east, west, north, south = np.nan_to_num(np.take_along_axis(above, nearest, 2)[..., 0]).T
    return (minmod(east, -west) + 1j * minmod(north, -south)) / reach


def _under_body(ground: Ground, root: Array, level: float, step: float) -> Array:
    """The surface that the body walks on, where others lie over it or under it."""
    levels = ground.levels(floor.as_complex(root))
    under = levels[:, 0].copy()
    for frame in np.flatnonzero(~np.isnan(under)).tolist() if levels.shape[1] > 1 else ():
        heights = levels[frame].tolist()
        level = under[frame] = max((z for z in heights if z <= level + step), default=heights[0])
    return under


def _under_feet(
    source: Source,
    ground: Ground,
    frames: Frames,
    points: Array,
    plants: Array,
    root: Array,
    under: Array,
) -> tuple[Array, Array]:
    """(frames, limbs): how far the ground raises each ankle, and its complex slope there."""
    anatomy, probe = source.anatomy, PROBE * source.anatomy.height
    facing, feet = np.exp(1j * root[:, 2:]), []
    for foot, columns in enumerate(anatomy.limb_points):
        ankle = floor.as_complex(points[:, columns[:1]])
        arms = floor.as_complex(points[:, columns]) - ankle
        ankle = ankle + floor.as_complex(plants[:, foot, None])
        arms = arms * np.exp(1j * plants[:, foot, 3:])
        around = arms.mean(1, keepdims=True) + probe * np.array([0, 1, -1, 1j, -1j])
        feet.append(
            (arms, floor.as_complex(root)[:, None] + facing * (ankle + np.c_[around, arms]))
        )
    spots = np.concatenate([spot for _, spot in feet], 1)
    levels = ground.levels(spots.ravel()).reshape(*spots.shape, -1)
    heights = highest_within(levels, under[:, None] + HIGHEST_STEP * anatomy.height)
    # A foot over a drop, or against a wall, stays at the body's level.
    is_near = np.abs(heights - under[:, None]) < 2 * HIGHEST_STEP * anatomy.height
    heights = np.where(is_near, heights, under[:, None]) - source.floor
    by_foot = np.split(heights, np.cumsum([spot.shape[1] for _, spot in feet])[:-1], 1)
    lifts, slopes = [], []
    for foot, columns in enumerate(anatomy.limb_points):
        arms, found = feet[foot][0], by_foot[foot]
        contact = frames.contact[:, columns].max(1).clip(0, 1).astype(float) ** 2
        middle, east, west, north, south = found[:, :5].T
        slope = minmod(east - middle, middle - west) + 1j * minmod(north - middle, middle - south)
        slope /= np.maximum(probe, np.abs(slope) / STEEPEST_SOLE)
        slope = _followed(slope, 1 + PLANTED_WEIGHT * contact, anatomy.fps)
        # Each point asks for the ground under it, less what the foot's tilt gives it anyway.
        asked = found[:, 5:] - (arms * slope[:, None].conj()).real
        own = points[:, columns, 2] + plants[:, foot, 2:3]
        clear = own - np.quantile(own, 0.1, axis=0)
        spare = clear - clear.min(1, keepdims=True)
        standing, least = (asked - spare).max(1), (asked - clear.clip(0)).max(1)
        lifts.append(_stepped(standing, least, contact, anatomy.fps))
        slopes.append(slope)
    return np.stack(lifts, 1), np.stack(slopes, 1)


def _followed(values: Array, weight: Array, fps: float) -> Array:
    """A smooth series that keeps to some values as closely as their weights say."""
    return solve_series(
        np.full(len(values) - 1, (SWING_SECONDS * fps) ** 2), weight, weight * values
    )


def _stepped(standing: Array, least: Array, contact: Array, fps: float) -> Array:
    """A foot's lift: `standing` where it is planted, and between those smooth, over `least`."""
    weight, wanted = 0.1 + PLANTED_WEIGHT * contact, standing.copy()
    lift = _followed(wanted, weight, fps)
    for _ in range(CLEARING_ROUNDS):
        strikes = (lift < least) & (weight < PLANTED_WEIGHT)
        wanted[strikes], weight[strikes] = least[strikes], PLANTED_WEIGHT
        lift = _followed(wanted, weight, fps)
    return np.maximum(smooth(lift, fps / 40), least * contact + lift * (1 - contact))


def _carried(anatomy: Anatomy, frames: Frames, lift: Array) -> tuple[Array, Array]:
    """The height and the complex slope of the plane that carries the hips over their feet."""
    lift = smooth(lift, BODY_SECONDS * anatomy.fps)
    hips = smooth(floor.as_complex(frames.hips).astype(complex), BODY_SECONDS * anatomy.fps)
    arms = hips - hips.mean(1, keepdims=True)
    arms = np.stack([arms.real, arms.imag], -1)
    scatter = arms.swapaxes(1, 2) @ arms / len(anatomy.limbs)
    # Hips that lie close together, beside their legs' length, leave the slope to the knees.
    close = (np.mean([sum(limb.segments) for limb in anatomy.limbs]) / 3) ** 4 * np.eye(2)
    pull = scatter @ (arms * lift[..., None]).mean(1)[..., None]
    slope = floor.as_complex(np.linalg.solve(scatter @ scatter + close, pull)[..., 0])
    slope /= np.maximum(1, np.abs(slope) / STEEPEST_SOLE)
    return lift.mean(1) - (hips.mean(1) * slope.conj()).real, slope


def _onto(slope: Array) -> Array:
    """The turns that lay a level plane on complex slopes."""
    return rotations.arc(
        rotations.UP, np.stack([-slope.real, -slope.imag, np.ones(slope.shape)], -1)
    )
