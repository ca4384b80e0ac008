"""Chooses the limbs that are held on the floor."""

import numpy as np

from ...model import rotations
from ...model.errors import MammError
from ...model.series import Array
from ..read.entries import Options
from ..read.recording import Recording
from .limbs import HIGHEST_ANKLE, LEAST_CONTACT, Limb, Survey, clearance, limb_ends, planted
from .treadmill import stance

BEARING = np.array([0.55, 0.3])
"""A limb bears weight if it stands this steep and this tall, beside the best. A wing trails."""
TWIN = 0.1
"""Two limbs are twins if their segments' lengths differ by less than this share."""
MIDDLE = 0.03
"""As a share of the body's width: how near its middle a tail lies, at rest."""


def find_feet(
    survey: Survey, recordings: list[Recording], roots: list[Array | None], options: Options
) -> tuple[Limb, ...]:
    """The limbs that the user lists, or else all that the body stands on at some time."""
    skeleton = survey.skeleton
    if options.feet is not None:
        for name in options.feet:
            if not survey.limbs(skeleton.nodes((name,))):
                raise MammError(
                    f'"{name}" is not at the end of a limb that bends. Take it off the feet.'
                )
        return tuple(survey.limbs(skeleton.nodes(options.feet)))
    limbs = survey.limbs(survey.tips())
    points = np.array([point for limb in limbs for point in limb.points], int)
    limb_of = np.repeat(np.arange(len(limbs)), [len(limb.points) for limb in limbs])
    body, height, contacts, stands = survey.body, survey.height, [], []
    for recording, root in zip(recordings, roots, strict=True):
        world, ends = recording.world, limb_ends(recording.world, limbs)
        down = clearance(world, body, points) < HIGHEST_ANKLE * height
        contact = planted(world, ends, body, points, height, options.fps, root is None)
        if root is None:
            contact = np.maximum(contact, stance(ends / height, limb_of, options.fps)[0])
        contacts.append(down * contact)
        stands.append((_standing(world, ends, limbs) * (contacts[-1] > 0.1)[..., None]).max(0))
    # The rest pose counts too, since the legs of a body that only sits lie flat.
    rest = survey.world[:1, :1] @ skeleton.rest[None]
    stands.append(_standing(rest, limb_ends(rest, limbs), limbs)[0])
    contact, best = np.concatenate(contacts), np.zeros((len(limbs), 2))
    used = contact.sum(0) > min(LEAST_CONTACT * len(contact), options.fps)
    np.maximum.at(best, limb_of, np.max(stands, axis=0) * used[:, None])
    bears = (best > BEARING * best.max(0, initial=0)).all(1)
    feet = [limbs[number] for number in np.flatnonzero(bears)]
    segments = np.array([limb.segments for limb in limbs])
    paired = [limb for limb in feet if not _is_single(limb, segments, survey)]
    return tuple(paired if len(paired) > 1 else feet)


def _standing(world: Array, ends: Array, limbs: list[Limb]) -> Array:
    """(frames, points, 2): how steeply, and how far, each point lies under its limb's hip."""
    legs = world[..., :3, 3][:, [limb.hip for limb in limbs for _ in limb.points]] - ends
    return np.stack([rotations.unit(legs)[..., 2], legs[..., 2]], -1)


def _is_single(limb: Limb, segments: Array, survey: Survey) -> bool:
    """Whether a limb lies in the body's middle with no twin, as a tail or a belly does."""
    has_twin = np.isclose(segments, limb.segments, rtol=TWIN, atol=0).all(1).sum() > 1
    heads = survey.skeleton.rest[:, :3, 3]
    low, high = heads[survey.body].min(0), heads[survey.body].max(0)
    aside = np.abs(heads[[limb.hip, *limb.points]] - (low + high) / 2).max(0)
    return not has_twin and bool((aside < MIDDLE * (high - low)).any())
