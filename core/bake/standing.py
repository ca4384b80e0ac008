"""Puts the feet where planting and the ground want them, and the body where its legs reach."""

import numpy as np

from ..body.anatomy import Anatomy
from ..body.source import Source
from ..maths import Array, ease, envelope, floor, rotations
from ..maths.ik import STRAIGHTEST
from ..rig import Frames
from .legs import Legs
from .posture import pose_spine
from .terrain import Terrain

SPARE_SHARE = 0.7
"""How much of the bend that is left in a knee may be used before the hips come down instead."""
HIGHEST_HEEL = 0.5
"""In radians: how far a heel is raised, to spare the hips coming down for a trailing leg."""
HEEL_SECONDS = 0.05
"""The blur of that: a heel rises in about a sixth of a step."""
DEEPEST_CROUCH = 0.3
"""As a share of a leg's length: the most that the hips come down for a foot."""
CROUCH_SECONDS = 0.1
"""The blur of that, so that the hips sink over a step and do not dip for one frame."""


def stand(
    source: Source,
    frames: Frames,
    legs: Legs,
    plants: Array,
    terrain: Terrain | None,
    held: Array,
    steered: Array,
    bend: Array,
) -> Array:
    """Correct `frames` in place, and give where their contact points then are."""
    anatomy = source.anatomy
    if not (plants.any() or terrain or bend.any()):
        return legs.points
    goal, turn = legs.ankles + plants[..., :3], rotations.about(rotations.UP, plants[..., 3])
    arms = [
        legs.points[:, columns] - legs.points[:, columns[:1]] for columns in anatomy.limb_points
    ]
    lean, reach = rotations.IDENTITY, _reach(anatomy, legs)
    if terrain:
        # An ankle keeps its distance from a slope, and so stands a little higher over it.
        raised = (np.quantile(goal[..., 2], 0.1, axis=0) - source.floor)[:, None] * rotations.UP
        leaning = rotations.rotate(terrain.tilt, raised) - raised
        goal[..., 2] += terrain.lift - leaning[..., 2]
        turn, lean = rotations.product(terrain.tilt, turn), terrain.lean[:, None]
        _move_body(anatomy, frames, terrain.lean, np.zeros(len(frames)), source.floor)
        legs = Legs(anatomy, frames)
    if anatomy.limbs and (terrain or steered.any()):
        free = _free(held if terrain else held | ~steered, anatomy.fps)
        for foot, columns in enumerate(anatomy.limb_points):
            last = -1 - anatomy.limbs[foot].on_skin
            toe = rotations.rotate(turn[:, foot], arms[foot][:, last])
            on_toe = frames.contact[:, columns[last]].clip(0, 1)
            leg = goal[:, foot] - legs.hips[:, foot]
            rolled = _heel_raised(leg, toe, reach[:, foot], on_toe, free, anatomy.fps)
            goal[:, foot] += toe - rotations.rotate(rolled, toe)
            turn[:, foot] = rotations.product(rolled, turn[:, foot])
        crouch = _crouch(anatomy, frames, goal - legs.hips, reach) * free
        _move_body(anatomy, frames, np.tile(rotations.IDENTITY, (len(frames), 1)), -crouch, 0)
        legs = Legs(anatomy, frames)
        if anatomy.spine:
            tilt = rotations.scaled(terrain.lean if terrain else rotations.IDENTITY, free)
            legs = legs.after(pose_spine(anatomy, frames, bend * free, tilt))
        # An IK leg would stretch, or leave its target behind.
        leg = goal - legs.hips
        most = np.maximum(rotations.length(legs.ankles - legs.hips), _lengths(anatomy))
        goal = legs.hips + leg * np.minimum(most / rotations.length(leg).clip(1e-9), 1)[..., None]
    # A limb whose controls were not found stays as it is, and its slide is then reported.
    is_stuck = np.array([limb.is_stuck for limb in anatomy.limbs], bool)
    goal[:, is_stuck] = legs.ankles[:, is_stuck]
    legs.move(goal, rotations.product(turn, rotations.inverse(lean)))
    feet = [
        goal[:, n, None] + rotations.rotate(turn[:, n, None], arm) for n, arm in enumerate(arms)
    ]
    return np.concatenate(feet, 1) if feet else legs.points


def _lengths(anatomy: Anatomy) -> Array:
    return np.array([sum(limb.segments) for limb in anatomy.limbs])


def _reach(anatomy: Anatomy, legs: Legs) -> Array:
    """(frames, limbs): how far from its hip each ankle may be put with ease."""
    now = rotations.length(legs.ankles - legs.hips)
    return now + SPARE_SHARE * (STRAIGHTEST * _lengths(anatomy) - now).clip(0)


def _heel_raised(
    leg: Array, toe: Array, reach: Array, on_toe: Array, free: Array, fps: float
) -> Array:
    """The turns about a planted toe that bring its ankle, `leg` from the hip, within reach."""
    axis = np.cross(toe, rotations.unit(leg))
    # This is what a radian gains. A foot that is in line with its leg gains nothing, and stays.
    gain, little = rotations.length(axis), rotations.length(toe) / 2 + 1e-20
    angle = (rotations.length(leg) - reach).clip(0) / np.hypot(gain, little)
    angle = envelope(np.minimum(angle, HIGHEST_HEEL) * on_toe, HEEL_SECONDS * fps, 1)
    return rotations.about(rotations.unit(axis), angle * free * gain / np.hypot(gain, little))


def _crouch(anatomy: Anatomy, frames: Frames, legs: Array, reach: Array) -> Array:
    """How far the hips must come down, for planted feet that are `legs` away from them."""
    across = np.abs(floor.as_complex(legs))
    needed = -legs[..., 2] - np.sqrt((reach**2 - across**2).clip(0))
    planted = np.stack([frames.contact[:, c].max(1) for c in anatomy.limb_points], 1).clip(0, 1)
    needed = (needed.clip(0, DEEPEST_CROUCH * _lengths(anatomy)) * ease(2 * planted - 1)).max(1)
    return envelope(needed, CROUCH_SECONDS * anatomy.fps, 1)


def _free(held: Array, fps: float) -> Array:
    """0 in held frames, rising to 1 beside them."""
    rows = np.arange(len(held))
    before = rows - np.maximum.accumulate(np.where(held, rows, -np.inf))
    after = np.minimum.accumulate(np.where(held, rows, np.inf)[::-1])[::-1] - rows
    return ease(np.minimum(before, after) / (3 * CROUCH_SECONDS * fps))


def _move_body(anatomy: Anatomy, frames: Frames, turn: Array, up: Array, level: float) -> None:
    """Turn all but the stage about the root, at the height `level`, and then raise it."""
    body, pivot = ~anatomy.carriers.stage[anatomy.placed], level * rotations.UP
    for points, columns in ((frames.at, body), (frames.points, ...), (frames.hips, ...)):
        turned = rotations.rotate(turn[:, None], points[:, columns] - pivot)
        points[:, columns] = turned + pivot + up[:, None, None] * rotations.UP
    frames.turn[:, body] = rotations.product(turn[:, None], frames.turn[:, body])
