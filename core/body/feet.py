"""Chooses the limbs that are held on the floor."""

from dataclasses import dataclass

import numpy as np

from ..errors import MammError
from ..maths import Array, rotations
from ..rig.sides import ALIKE, unlikeness
from .contact import clearance, planted
from .limbs import HIGHEST_ANKLE, LEAST_CONTACT, Limb, Survey, limb_ends, limb_numbers

BEARING = np.array([0.55, 0.3])
"""A limb bears weight if it stands this steep and this tall, beside the best. A wing trails."""
HOLDS, TRAILS = 0.3, 0.15
"""A foot resists this share of the body's drag. Beside it, a cloak resists this share as much."""
TRIED = 0.2
"""A limb that is dragged less than this share of the most has had no chance to show its hold."""
MIDDLE = 0.03
"""As a share of the body's width: how near its middle a tail lies, at rest."""


@dataclass(frozen=True)
class Bearing:
    """What one clip shows of the points of some limbs."""

    frames: int
    planted: Array
    """For how many frames each is."""
    stands: Array
    """The most of `_standing`, while it is."""
    drags: Array


def listed_feet(survey: Survey, listed: tuple[str, ...]) -> tuple[Limb, ...]:
    """The limbs that the user lists, or a refusal."""
    for name in listed:
        if not survey.limbs(survey.skeleton.nodes((name,))):
            raise MammError(
                f'"{name}" is not at the end of a limb that bends. Take it off the feet.'
            )
    return tuple(survey.limbs(survey.skeleton.nodes(listed)))


def bearing(
    survey: Survey, limbs: list[Limb], world: Array, on_the_spot: bool, fps: float
) -> Bearing:
    """How a clip stands on some limbs."""
    points = np.array([point for limb in limbs for point in limb.points], int)
    body, height, ends = survey.body, survey.height, limb_ends(world, limbs)
    down = clearance(world, body, points) < HIGHEST_ANKLE * height
    above = clearance(world, body, points, ends) / height
    contact, belt = planted(ends / height, above, limb_numbers(limbs), fps, on_the_spot)
    stands = (_standing(world, ends, limbs) * (down * contact > 0.1)[..., None]).max(0)
    drags = _drags(survey, world, ends, limbs, belt * height / fps, down)
    return Bearing(len(world), (down * contact).sum(0), stands, drags)


def find_feet(
    survey: Survey, limbs: list[Limb], seen: list[Bearing], fps: float
) -> tuple[Limb, ...]:
    """Those of some limbs that the body stands on at some time."""
    # The rest pose counts too, since the legs of a body that only sits lie flat.
    rest, limb_of = survey.world[:1, :1] @ survey.skeleton.rest[None], limb_numbers(limbs)
    stands = [_standing(rest, limb_ends(rest, limbs), limbs)[0], *(clip.stands for clip in seen)]
    least = min(LEAST_CONTACT * sum(clip.frames for clip in seen), fps)
    used, best = np.sum([clip.planted for clip in seen], 0) > least, np.zeros((len(limbs), 2))
    drags = np.sum([clip.drags for clip in seen], 0)
    np.maximum.at(best, limb_of, np.max(stands, axis=0) * used[:, None])
    bears = (best > BEARING * best.max(0, initial=0)).all(1)
    feet, segments = np.flatnonzero(bears), np.reshape([limb.segments for limb in limbs], (-1, 2))
    gaps = unlikeness(segments[:, None], segments) / segments.sum(1, keepdims=True)
    paired = [n for n in feet if (gaps[n] < ALIKE).sum() > 1 or not _is_central(limbs[n], survey)]
    feet = np.array(paired) if len(paired) > 1 else feet
    pulls, holds = np.zeros((2, len(limbs)))
    np.maximum.at(pulls, limb_of, drags[0])
    np.maximum.at(holds, limb_of, drags[1] / np.maximum(drags[0], 1e-20))
    return tuple(limbs[n] for n in feet if not _trails(n, feet, gaps[n], pulls, holds))


def _drags(
    survey: Survey, world: Array, ends: Array, limbs: list[Limb], belt: Array, down: Array
) -> Array:
    """(2, points): how far the body would drag each low point, and how much of that it resists.

    `belt` is the floor's complex step in each frame.
    """
    trunk = world[:, [survey.skeleton.parent[limb.hip] for limb in limbs for _ in limb.points]]
    axes, floor_step = trunk[..., :3, :3], np.c_[belt.real, belt.imag, 0 * belt.real][1:, None]
    # The transpose over the squared scale stands in for the inverse, which a hidden bone lacks.
    seen = np.einsum("fpij,fpi->fpj", axes, ends - trunk[..., :3, 3]) / ((axes**2).sum(-2) + 1e-20)
    carried = rotations.length(rotations.apply(trunk[1:], seen[:-1]) - ends[:-1] - floor_step)
    moved, carried = rotations.length(np.diff(ends, axis=0) - floor_step), carried * down[1:]
    return np.stack([carried.sum(0), (carried * (2 * moved < carried)).sum(0)])


def _trails(limb: int, feet: Array, gaps: Array, pulls: Array, holds: Array) -> bool:
    """Whether a limb and its twins go along with the body, while other feet hold the floor."""
    # A skirt can be as long as the legs, but is more like its own other side.
    twins = gaps <= min(ALIKE / 2, np.delete(gaps, limb).min(initial=1) + ALIKE / 100)
    is_tried = twins.sum() == 1 or pulls[limb] > TRIED * pulls[feet].max()
    firmest = holds[feet].max()
    return bool(is_tried and firmest > HOLDS and holds[twins].max() < TRAILS * firmest)


def _standing(world: Array, ends: Array, limbs: list[Limb]) -> Array:
    """(frames, points, 2): how steeply, and how far, each point lies under its limb's hip."""
    legs = world[..., :3, 3][:, [limb.hip for limb in limbs for _ in limb.points]] - ends
    return np.stack([rotations.unit(legs)[..., 2], legs[..., 2]], -1)


def _is_central(limb: Limb, survey: Survey) -> bool:
    """Whether a limb lies in the body's middle, as a tail or a belly does."""
    heads = survey.skeleton.rest[:, :3, 3]
    low, high = heads[survey.body].min(0), heads[survey.body].max(0)
    aside = np.abs(heads[[limb.hip, *limb.points]] - (low + high) / 2).max(0)
    return bool((aside < MIDDLE * (high - low)).any())
