"""Poses a character as a clip's body is posed: first the turns, and then the contacts."""

from itertools import pairwise

import numpy as np

from ..body.map import Member
from ..body.parts import twist_bones
from ..maths import Array, rotations
from .actor import Actor
from .arms import place_hands
from .footing import keep_footing
from .hull import Hull
from .pairing import Link, Pairing, folds_otherwise
from .puppet import Puppet
from .stance import UP, Stance

RELAXED = np.radians([12, 22, 14])
"""The curl of each joint of an index finger that holds nothing."""
RELAXED_ACROSS = 1.4
"""How many times as much the little finger curls."""
MOST_TWIST = 0.8
"""The share of a hand's twist that a bone just before the wrist takes."""


def posed(pairing: Pairing, actor: Actor, hulls: list[Hull]) -> Puppet:
    """The character of a pairing, playing a clip."""
    ours, body = pairing.ours, pairing.ours.body
    turns = {node: _turn(link, actor) for node, link in pairing.links.items()}
    puppet = Puppet(ours, turns, actor.middle(actor.stance.body.limbs) + _taller(ours, actor) * UP)
    for number in (n for n in range(body.legs) if folds_otherwise(ours, actor.stance, n)):
        _fold(puppet, actor, number)
    _lay_soles(puppet, actor)
    _line_up_trunk(puppet, actor)
    keep_footing(puppet, actor, hulls)
    if body.is_person:
        place_hands(puppet, actor, hulls)
        for number, arm in enumerate(body.limbs[2:], 2):
            _relax_fingers(puppet, actor, pairing, number, arm)
            _share_twist(puppet, arm)
    for node in body.flesh.bones.tolist():
        if node in pairing.left_out:
            puppet.turns[node] = puppet.turn(int(body.flesh.parent[node]) or body.spine[0])
    return puppet


def _turn(link: Link, actor: Actor) -> Array:
    first, second = link.joints
    turn = actor.turn(first)
    if link.share:
        turn = rotations.mixed(turn, actor.turn(second), link.share)
    if link.toward is not None:  # A loose foot, or a bone between, can take a segment off its bone.
        way = rotations.rotate(turn, actor.stance.direction(first, link.toward))
        turn = rotations.product(rotations.arc(way, actor.at[link.toward] - actor.at[first]), turn)
    return turn if link.offset is None else rotations.product(turn, link.offset)


def _taller(ours: Stance, actor: Actor) -> float:
    """How much higher the character's hips stand than the clip's, with their legs posed alike."""
    place = -1 if ours.body.is_person else 0
    mine, theirs = (
        np.mean([s.at[leg.joints[place], 2] for leg in s.body.limbs[:2]])
        for s in (ours, actor.stance)
    )
    return float(mine - (np.mean([sole.levels[0] for sole in actor.soles]) if place else theirs))


def _fold(puppet: Puppet, actor: Actor, number: int) -> None:
    """Draw a leg in by as much as the clip's is."""
    top, *_, end = actor.stance.body.limbs[number].joints
    share = rotations.length(actor.at[end] - actor.at[top]) / rotations.length(
        np.subtract(*actor.stance.at[[end, top]])
    )
    top, *_, end = puppet.stance.body.limbs[number].joints
    puppet.reach(number, puppet.span(top, end) * (share[:, None] - 1))


def _lay_soles(puppet: Puppet, actor: Actor) -> None:
    """Have feet lie flat where the clip's are planted, however its rest pose tilts them."""
    legs = zip(puppet.stance.body.limbs, actor.stance.body.limbs, actor.soles, strict=False)
    for ours, theirs, sole in legs:
        for mine, given in zip(ours.foot[:2], theirs.foot, strict=False):
            if mine in puppet.turns:
                was = actor.turn(given)
                flat = rotations.product(was, rotations.inverse(sole.flat))
                puppet.turns[mine] = rotations.product(
                    rotations.between(was, flat), puppet.turns[mine]
                )


def _line_up_trunk(puppet: Puppet, actor: Actor) -> None:
    """Turn the spine until the shoulders and the head lie as the clip's do.

    A body with no collarbones, or with a short neck, gets there by its chest.
    """
    ours, theirs = puppet.stance.body, actor.stance.body
    if len(ours.spine) < 2 or not ours.is_person:
        return
    arms, given = ([arm.joints[0] for arm in body.limbs[2:]] for body in (ours, theirs))
    heads = [(*body.spine, *body.neck)[-1] for body in (ours, theirs)]
    wanted = actor.at[heads[1]] - actor.middle(theirs.limbs)
    built = [
        s.at[head] - s.at[[leg.joints[0] for leg in s.body.limbs[:2]]].mean(0)
        for s, head in zip((puppet.stance, actor.stance), heads, strict=True)
    ]
    if theirs.stands:
        middle = rotations.mixed(actor.turn(theirs.spine[0]), actor.turn(theirs.spine[-1]), 0.5)
        wanted = rotations.unit(wanted) + rotations.rotate(
            middle, np.subtract(*map(rotations.unit, built))
        )
    for _ in range(2):
        across = rotations.arc(puppet.span(*arms), actor.at[given[1]] - actor.at[given[0]])
        for node in (ours.spine[-1], *(n for arm in ours.limbs[2:] for n in arm.girdle)):
            if node in puppet.turns:
                puppet.turns[node] = rotations.product(across, puppet.turns[node])
        lean = rotations.arc(puppet.at(heads[0]) - puppet.hips, wanted)
        for node in (*ours.spine[1:], *ours.neck[:-1]):
            if node in puppet.turns and ours.flesh.parent[ours.spine[0]] != node:
                puppet.turns[node] = rotations.product(lean, puppet.turns[node])


def _relax_fingers(
    puppet: Puppet, actor: Actor, pairing: Pairing, number: int, arm: Member
) -> None:
    """Curl the fingers of which a clip says nothing."""
    stance, hand, given = puppet.stance, arm.hand, actor.stance.body.limbs[number].hand
    digits = [node for digit in (hand.thumb, *hand.fingers) for node in digit[:-1]]
    if not actor.moved[[node for digit in given.fingers for node in digit[:-1]]].any():
        known = {node for digit in (given.thumb, *given.fingers) for node in digit}
        for node in (n for n in digits if n in puppet.turns and pairing.links[n].nearest in known):
            del puppet.turns[node]
    along, side, _ = rotations.to_matrix(stance.palm(arm)).T
    inward = np.cross(along, side) * (1 if number == 2 else -1)
    axis = np.cross(along, inward)
    for finger, more in zip(
        hand.fingers, np.linspace(1, RELAXED_ACROSS, len(hand.fingers)), strict=True
    ):
        if finger[0] not in puppet.turns:
            wrist, curls = puppet.turn(arm.joints[-1]), more * RELAXED.cumsum()
            ways = [stance.direction(*bone) for bone in pairwise(finger)]
            # A last bone's own way is a guess, so it curls as much as the one before.
            has = np.arctan2(np.dot(ways, inward), np.dot(ways, along))
            added = np.maximum.accumulate((curls[: len(has)] - has).clip(0, curls[: len(has)]))
            for node, angle in zip(finger, added, strict=False):
                puppet.turns[node] = rotations.product(wrist, rotations.about(axis, angle))


def _share_twist(puppet: Puppet, arm: Member) -> None:
    """Spread a hand's twist along the forearm's twist bones, so that the wrist is not wrung."""
    _, elbow, wrist = arm.joints
    axis, forearm = puppet.stance.direction(elbow, wrist), puppet.turn(elbow)
    own = rotations.continuous(rotations.product(rotations.inverse(forearm), puppet.turn(wrist)))
    twist = np.unwrap(2 * np.arctan2(own[:, 1:] @ axis, own[:, 0]))
    # A hand that is bent right back has no twist to tell, and must not wind the arm up.
    twist = 2 * np.sin(
        np.clip(twist - 2 * np.pi * np.rint(np.median(twist) / (2 * np.pi)), -np.pi, np.pi) / 2
    )
    for node, share in twist_bones(puppet.stance.body.flesh, elbow, wrist).items():
        turn = rotations.about(axis, twist * min(share, MOST_TWIST))
        puppet.turns.setdefault(node, rotations.product(forearm, turn))
