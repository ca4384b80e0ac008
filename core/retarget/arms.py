"""Has a character's hands meet where the clip's do, and keeps them out of its trunk and head."""

import numpy as np

from ..body.map import Member
from ..maths import Array, ease, envelope, rotations, smooth
from .actor import Actor
from .footing import ARM_SECONDS
from .hull import Hull
from .puppet import Puppet
from .stance import Stance

# Lengths are in arms.
PALM = 0.15
"""From the wrist to the middle of the hand."""
MEETING = (0.27, 0.7)
"""Palms keep the clip's gap while it is under the first, and are free above the second."""
THICKNESS = 0.03
"""From the middle of a hand to its skin."""
DODGE_SECONDS = 0.13
"""How long before it would touch the body a hand starts to give way."""
ROUNDS = 6
"""A hand is pushed out, and drawn back within reach, so many times. So it slides round a belly."""
REACH = 0.95
"""How far a wrist is sent from its shoulder. Any further, the elbow would snap."""
SIDE = 0.15
"""How strongly a hand that is deep in the body leaves it on the side where the clip's hand is."""


def place_hands(puppet: Puppet, actor: Actor, hulls: list[Hull]) -> None:
    """Move a puppet's arms."""
    stance, ours, theirs = puppet.stance, puppet.stance.body.limbs[2:], actor.stance.body.limbs[2:]
    length, fps = stance.length(ours[0]), actor.fps
    shoulders, wrists = (np.array([puppet.at(arm.joints[n]) for arm in ours]) for n in (0, -1))
    ways = np.array([_way(stance, arm, puppet.turn(arm.joints[-1])) for arm in ours])
    their_length = actor.stance.length(theirs[0])
    given = np.array([_way(actor.stance, arm, actor.turn(arm.joints[-1])) for arm in theirs])
    given = actor.at[[arm.joints[-1] for arm in theirs]] + PALM * their_length * given
    gap, palms = (given[0] - given[1]) / their_length, wrists + PALM * length * ways
    meeting = smooth(1 - ease(rotations.length(gap), *MEETING), fps / 30)[:, None]
    closing = meeting * (gap * length - (palms[0] - palms[1])) / 2
    reach = np.maximum(rotations.length(wrists - shoulders), REACH * length)

    def within_reach(places: Array) -> Array:
        lack = (rotations.length(places - shoulders) - reach).clip(0)
        back = -rotations.unit(places - shoulders) * lack[..., None]
        return places + back + meeting * back[::-1]

    places = within_reach(wrists + np.array([closing, -closing]))
    if hulls:
        body = actor.stance.body
        head = actor.at[(*body.spine, *body.neck)[-1]]
        sides = SIDE * length * rotations.unit(_off_line(given, actor.middle(body.limbs), head))
        hand = rotations.length(np.subtract(*stance.at[[ours[0].foot[-1], ours[0].foot[0]]]))
        along = np.multiply.outer([0, 0.5, 0.9], min(hand, 2 * PALM * length) * ways)
        across = rotations.unit(shoulders[::-1] - shoulders)
        for _ in range(ROUNDS):
            away = _off_line(places + along[1], puppet.hips, hulls[-1].centre(puppet)) + sides
            # A hand could not reach round to the far side, and so leaves by the front or the back.
            away -= across * rotations.dot(away, across).clip(0)
            away = rotations.unit(away + meeting * (away.mean(0) - away)).swapaxes(0, 1)
            away = rotations.unit(smooth(away, DODGE_SECONDS * fps / 2)).swapaxes(0, 1)
            outs = [h.way_out(puppet, places + along, away, THICKNESS * length) for h in hulls]
            depths = np.max(outs, axis=(0, 1))
            if depths.max() < THICKNESS * length / 2:
                break
            depths += meeting[:, 0] * (depths.max(0) - depths)
            depths = np.array([envelope(depth, DODGE_SECONDS * fps) for depth in depths])
            places = within_reach(places + away * depths[..., None])
    for number, shift in enumerate(places - wrists, 2):
        if shift.any():
            puppet.reach(number, shift, ARM_SECONDS * fps)


def _way(stance: Stance, arm: Member, turn: Array) -> Array:
    """Along a hand."""
    return rotations.rotate(turn, rotations.to_matrix(stance.palm(arm))[:, 0])


def _off_line(points: Array, start: Array, end: Array) -> Array:
    """From the line through a body to some points."""
    axis = end - start
    share = rotations.dot(points - start, axis) / (rotations.dot(axis, axis) + 1e-12)
    return points - start - share.clip(0, 1) * axis
