"""Has a character's feet, and hands that it leans on, meet the floor as the clip's do.

Copied turns alone put them elsewhere, since its hips are wider or its shins shorter. The body takes
up what its limbs have in common, and the limbs the rest.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Array, ease, envelope, floor, rotations, smooth, solve_series
from .actor import Actor, points_of
from .hull import Hull, hulls_of, seat_of
from .puppet import Puppet
from .stance import UP

# Lengths are in legs.
PLANTED = (0.045, 0.12)
"""Above where it stands: a foot keeps its place below the first, and is free above the second."""
STEPPING = (0.2, 0.45)
"""Likewise, for keeping its height, so that a low step clears the floor."""
LEANING = (0.15, 0.3)
"""Likewise, for a wrist."""
PALM = 0.05
"""A wrist's height when the hand lies flat."""
SLIDING = 0.5
"""In legs a second: a low foot that goes this fast is held half as firmly."""
FIRMNESS = 400.0
"""The cost of slip over that of changing an offset."""
FORGET_SECONDS, BODY_SECONDS, BLUR_SECONDS = 0.08, 0.085, 0.03
"""For a free foot's offset to die away; for the body's to change; and to blur a foot's height."""
ARM_SECONDS, LEG_SECONDS = 0.045, 0.017
"""The blur of a change to a limb. More would let a foot slip."""
LEAN = 0.02
"""How much a hand on the floor counts, beside a foot, in how high the hips are."""
SITTING, SEAT_SAY = (0.05, 0.15), 10.0
"""As `PLANTED`, for the seat, and how much that counts beside a foot. The knees give way to it."""
STRETCH = 0.6
"""The share of its spare length that a planted leg may use before the hips come down."""


@dataclass(frozen=True)
class _Contact:
    """What one limb asks for, in each frame."""

    number: int
    planted: Array
    low: Array
    along: Array
    """The complex shift along the floor."""
    rise: Array
    say: float
    """Its weight in where the hips go."""


def keep_footing(puppet: Puppet, actor: Actor, hulls: list[Hull]) -> None:
    """Move a puppet's hips and limbs. A belly or a big head stays above the floor, if it can."""
    body = puppet.stance.body
    numbers = range(4 if body.is_person else body.legs)
    contacts = [
        c for c in (_contact(puppet, actor, n) for n in numbers) if c.low.any() or not c.number
    ]
    weights = np.array([(c.planted + 0.05 * c.low) * c.say for c in contacts])
    sitting, sinking = _seat(puppet, actor, hulls)
    wanted = (weights * [c.rise for c in contacts]).sum(0) + sitting * sinking
    stiffness = np.full(len(actor) - 1, (BODY_SECONDS * actor.fps) ** 2 / 4)
    rise = smooth(
        solve_series(stiffness, weights.sum(0) + sitting + 1e-6, wanted), BLUR_SECONDS * actor.fps
    )
    if hulls:
        sunk = -np.min([h.lowest(puppet.at(h.bone), puppet.turn(h.bone)) for h in hulls], 0) - rise
        rise += envelope(sunk.clip(0), BODY_SECONDS * actor.fps)
    shifts = [c.low[:, None] * np.c_[c.along.real, c.along.imag, c.rise - rise] for c in contacts]
    lacks = [_lack(puppet, c, shift) for c, shift in zip(contacts, shifts, strict=True)]
    drop = envelope(np.max(lacks, 0), BODY_SECONDS * actor.fps)
    puppet.hips = puppet.hips + (rise - drop)[:, None] * UP
    for contact, shift in zip(contacts, shifts, strict=True):
        puppet.reach(
            contact.number,
            shift + (contact.low * drop)[:, None] * UP,
            actor.fps * (ARM_SECONDS if contact.number >= body.legs else LEG_SECONDS),
        )
    for leg in body.limbs[: body.legs]:
        _bend_toes(puppet, leg.foot, actor.fps)


def _seat(puppet: Puppet, actor: Actor, hulls: list[Hull]) -> tuple[Array, Array]:
    """How firmly a clip sits or lies on the floor, and how far the hips must rise for that."""
    ours, theirs = seat_of(puppet.stance, hulls), seat_of(actor.stance, hulls_of(actor.stance))
    given = theirs.lowest(actor.at[theirs.bone], actor.turn(theirs.bone))
    now = ours.lowest(puppet.at(ours.bone), puppet.turn(ours.bone))
    return SEAT_SAY * (1 - ease(given, *SITTING)), given.clip(0) - now


def _contact(puppet: Puppet, actor: Actor, number: int) -> _Contact:
    ours, theirs = puppet.stance.body.limbs[number], actor.stance.body.limbs[number]
    is_leg, fps = number < puppet.stance.body.legs, actor.fps
    count = min(len(ours.foot), len(theirs.foot), 1 + is_leg)
    mine, given = points_of(ours)[:count], actor.at[points_of(theirs)[:count]]
    at = np.array([puppet.at(joint) for joint in mine])
    if is_leg:
        heights = given[..., 2] - actor.soles[number].levels[:count, None]
        now = at[..., 2] - puppet.stance.at[mine, 2, None]
        planted, low = (1 - ease(heights.min(0), *band) for band in (PLANTED, STEPPING))
    else:
        heights, now = given[..., 2] - PALM, at[..., 2] - PALM
        planted = low = 1 - ease(given[0, :, 2], *LEANING)
    rise = smooth(heights.min(0).clip(0) - now.min(0), BLUR_SECONDS * fps)
    steps, own = (np.diff(floor.as_complex(points)) for points in (given, at))
    # The foot turns about its stillest point, which should move as the clip's does.
    stillness = 1 / (1 + (np.abs(steps) * fps / SLIDING) ** 2)
    pivot = 1 / (np.abs(steps) * fps + SLIDING / 5) ** 2
    slip = ((steps - own) * pivot).sum(0) / pivot.sum(0)
    grip = FIRMNESS * (planted[1:] * planted[:-1] * stillness.max(0)) ** 2
    memory = np.full(len(actor), (FORGET_SECONDS * fps) ** -2)
    along = solve_series(1 + grip, memory, -np.diff(np.r_[0, grip * slip, 0]))
    return _Contact(
        number, planted, low, smooth(along, BLUR_SECONDS * fps / 2), rise, 1 if is_leg else LEAN
    )


def _lack(puppet: Puppet, contact: _Contact, shift: Array) -> Array:
    """How far the hips must come down for a limb to reach its place."""
    limb = puppet.stance.body.limbs[contact.number]
    now, whole = puppet.span(limb.joints[0], limb.joints[-1]), puppet.stance.length(limb)
    most = rotations.length(now) + STRETCH * (whole - rotations.length(now))
    wanted = now + shift
    steepness = np.maximum(-rotations.unit(wanted)[:, 2], 0.5)
    return contact.say * contact.planted * (rotations.length(wanted) - most).clip(0) / steepness


def _bend_toes(puppet: Puppet, foot: tuple[int, ...], fps: float) -> None:
    """Lift toes that would go through the floor, as they do where a clip has none."""
    if len(foot) < 3:
        return
    ball, tip, stance = foot[1], foot[2], puppet.stance
    toes, rest = puppet.span(ball, tip), stance.at[tip] - stance.at[ball]
    least = rest[2] - (puppet.at(ball)[:, 2] - stance.at[ball, 2]).clip(0)
    length = max(float(rotations.length(rest)), 1e-9)
    slopes = (np.arcsin(np.clip(height / length, -1, 1)) for height in (least, toes[:, 2]))
    lift = smooth(np.subtract(*slopes).clip(0), BLUR_SECONDS * fps)
    turn = puppet.turn(ball)
    axis = rotations.rotate(turn, rotations.unit(np.cross(rest, UP)))
    lift *= ease(rotations.rotate(puppet.turn(foot[0]), UP)[:, 2], -0.3, 0.1)
    puppet.turns[ball] = rotations.product(rotations.about(axis, lift), turn)
