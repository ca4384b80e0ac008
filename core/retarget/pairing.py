"""Says which bones of a clip's body each bone of a character takes its turn from."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..body.map import BodyMap, Member
from ..errors import MammError
from ..maths import Array, rotations
from ..rig.names import plain_name
from .stance import UP, Stance, stance_of

Corrections = dict[str, str]
"""For some of a character's bones, the clip's bone that the user has chosen, or none."""


@dataclass(frozen=True)
class Link:
    """What one bone follows."""

    joints: tuple[int, int]
    """Of the clip's body. It takes a turn between those of these two."""
    share: float = 0.0
    offset: Array | None = None
    """The turn from its own stance to theirs, where a part must point as theirs does."""
    toward: int | None = None
    """The clip's joint at which that part ends."""

    @property
    def nearest(self) -> int:
        """The joint that it follows most."""
        return self.joints[self.share > 0.5]


@dataclass(frozen=True)
class Pairing:
    """A character's body, a clip's, and the links between them."""

    ours: Stance
    theirs: Stance
    links: dict[int, Link]
    left_out: frozenset[int]
    """Bones that the user has said follow none."""


def pair(ours: BodyMap, theirs: BodyMap, corrections: Corrections) -> Pairing:
    """Pair two bodies of one kind, or refuse."""
    if ours.kind != theirs.kind:
        raise MammError(f"it is {theirs.kind}, and the rig is {ours.kind}")
    if ours.kind == "a many-legged animal":
        raise MammError("both have more than four legs, and their skeletons differ")
    our_nodes, their_nodes = ours.flesh.skeleton.numbers, theirs.flesh.skeleton.numbers
    chosen = {
        our_nodes[bone]: their_nodes.get(other, 0)
        for bone, other in corrections.items()
        if bone in our_nodes and ours.flesh.parent[our_nodes[bone]] >= 0
    }
    for node, other in chosen.items():
        ours, theirs = _with_joint(ours, theirs, node, other)
    a, b = stance_of(ours), stance_of(theirs)
    links = _along(a, b, ours.spine, theirs.spine, ends=True)
    if theirs.neck:
        links |= _along(a, b, ours.spine[-1:] + ours.neck, theirs.spine[-1:] + theirs.neck, True)
    if ours.tail and theirs.tail:
        links |= _along(a, b, ours.tail, theirs.tail, ends=False)
    for number, limbs in enumerate(zip(ours.limbs, theirs.limbs, strict=True)):
        links |= _limb(a, b, number, *limbs)
    links = _namesakes(ours, theirs, links) | links
    for node, other in chosen.items():
        if other and (node not in links or links[node].nearest != other):
            links[node] = _chosen(a, b, node, other)
    left_out = frozenset(node for node, other in chosen.items() if not other) - {ours.spine[0]}
    return Pairing(a, b, links, left_out)


def folds_otherwise(ours: Stance, theirs: Stance, number: int) -> bool:
    """Whether an animal's leg bends the other way from the clip's. It then only swings as that."""
    return bool(not ours.body.is_person and ours.hinges[number] @ theirs.hinges[number] < 0)


def _with_joint(ours: BodyMap, theirs: BodyMap, node: int, other: int) -> tuple[BodyMap, BodyMap]:
    """Two maps in which a pair of bones are one joint of a limb, if either of them was that."""
    for number, (one, two) in enumerate(zip(ours.limbs, theirs.limbs, strict=True)):
        if node in one.line and other in two.line and len(one.joints) == len(two.joints):
            if node in one.joints:
                theirs = _moved(theirs, number, one.joints.index(node), other)
            elif other in two.joints:
                ours = _moved(ours, number, two.joints.index(other), node)
    return ours, theirs


def _moved(body: BodyMap, number: int, place: int, joint: int) -> BodyMap:
    limb = body.limbs[number]
    joints = (*limb.joints[:place], joint, *limb.joints[place + 1 :])
    if (np.diff([limb.line.index(each) for each in joints]) <= 0).any():
        return body
    limbs = (*body.limbs[:number], replace(limb, joints=joints), *body.limbs[number + 1 :])
    return replace(body, limbs=limbs)


def _chosen(ours: Stance, theirs: Stance, node: int, other: int) -> Link:
    """A bone that follows one of the user's choice. In a limb, it points as that one does."""
    lines = [
        next((limb.line for limb in stance.body.limbs if bone in limb.line), None)
        for stance, bone in ((ours, node), (theirs, other))
    ]
    if not (lines[0] and lines[1] and ours.body.is_person):
        return Link((other, other))
    mine = ours.direction(node, lines[0][lines[0].index(node) + 1])
    wanted = theirs.direction(other, lines[1][lines[1].index(other) + 1])
    return Link((other, other), offset=rotations.arc(mine, wanted))


def _middles(stance: Stance, line: tuple[int, ...], ends: bool) -> Array:
    """How far along a line of bones each one's middle lies, from 0 to 1."""
    at = stance.at[list(line)]
    if not ends:
        lengths = rotations.length(np.diff(at, axis=0))
        lengths = np.r_[lengths, lengths[-1:] if len(lengths) else 1]
        return (lengths.cumsum() - lengths / 2) / max(lengths.sum(), 1e-9)
    if len(line) < 2:
        return np.zeros(1)
    # A fork below the pelvis lies behind its start, and so goes with it.
    way = at[-1] - at[0]
    along = (at - at[0]) @ way / max(way @ way, 1e-12)
    middles = np.r_[0, (along[1:-1] + along[2:]) / 2, 1]
    return np.maximum.accumulate(middles.clip(0, 1))


def _along(
    ours: Stance, theirs: Stance, mine: tuple[int, ...], others: tuple[int, ...], ends: bool
) -> dict[int, Link]:
    """A line of bones that bends as another does. With `ends`, the first and the last pair up."""
    places, knots = _middles(ours, mine, ends), _middles(theirs, others, ends)
    if len(mine) == len(others):
        return {node: Link((other, other)) for node, other in zip(mine, others, strict=True)}
    kept = np.flatnonzero(np.r_[True, np.diff(knots) > 0])
    kept[-1] = len(knots) - 1
    rows, links = np.interp(places, knots[kept], np.arange(len(kept))), {}
    for node, row in zip(mine, rows.tolist(), strict=True):
        first, second = (others[kept[min(int(row) + n, len(kept) - 1)]] for n in (0, 1))
        links[node] = Link((first, second), row % 1)
    return links


def _limb(ours: Stance, theirs: Stance, number: int, one: Member, other: Member) -> dict[int, Link]:
    links = {node: Link((other.girdle[-1],) * 2) for node in one.girdle[-1:] if other.girdle}
    if folds_otherwise(ours, theirs, number):
        links |= dict.fromkeys(
            one.joints[:-1], Link((other.joints[0],) * 2, toward=other.joints[-1])
        )
    elif len(one.joints) != len(other.joints):
        links |= _along(ours, theirs, one.joints[:-1], other.joints[:-1], ends=False)
    else:
        for mine, (start, stop) in zip(pairwise(one.joints), pairwise(other.joints), strict=True):
            bases = ours.segment(number, *mine), theirs.segment(number, start, stop)
            # An animal's legs keep the shape that they were built with.
            offset = rotations.between(*bases) if ours.body.is_person else None
            links[mine[0]] = Link((start, start), 0, offset, stop)
    if len(one.foot) < 2:
        return links
    end = Link((other.foot[0],) * 2)
    if ours.body.is_person and number > 1:
        offset = rotations.between(ours.palm(one), theirs.palm(other))
        return (
            links | {one.foot[0]: replace(end, offset=offset)} | _fingers(ours, theirs, one, other)
        )
    ahead = [
        s.direction(*limb.foot[:2]) for s, limb in ((ours, one), (theirs, other)) if limb.foot[1:]
    ]
    if (
        ours.body.is_person
        and len(ahead) > 1
        and min(rotations.length(np.array(ahead)[:, :2])) > 0.2
    ):
        end = replace(end, offset=rotations.between(*(rotations.basis(UP, way) for way in ahead)))
    links[one.foot[0]] = end
    if len(one.foot) > 2 and len(other.foot) > 2:
        links[one.foot[1]] = replace(end, joints=(other.foot[1],) * 2)
    return links


def _fingers(ours: Stance, theirs: Stance, one: Member, other: Member) -> dict[int, Link]:
    """Each finger follows the one that lies most alike across the hand."""
    mine, given = one.hand, other.hand
    if sum(len(finger) - 1 for finger in given.fingers) < 3:  # A capture's stub is only noise.
        return {}
    places = np.linspace(0, len(given.fingers) - 1, len(mine.fingers))
    if len(mine.fingers) < len(given.fingers):
        places = np.arange(len(mine.fingers), dtype=float)
    digits = [(mine.thumb, given.thumb)]
    digits += [(f, given.fingers[round(n)]) for f, n in zip(mine.fingers, places, strict=True)]
    palms, links = rotations.between(ours.palm(one), theirs.palm(other)), {}
    for digit, followed in digits:
        # Thumbs with fewer bones lack the first, and fingers the last.
        is_thumb = digit is mine.thumb
        lead = len(followed) - len(digit) if is_thumb else 0
        for place, (start, end) in enumerate(pairwise(digit if followed else ()), lead):
            if 0 <= place < len(followed) - 1:
                way = rotations.rotate(palms, ours.direction(start, end))
                aim = rotations.arc(way, theirs.direction(*followed[place : place + 2]))
                links[start] = Link((followed[place],) * 2, offset=rotations.product(aim, palms))
    return links


def _namesakes(ours: BodyMap, theirs: BodyMap, links: dict[int, Link]) -> dict[int, Link]:
    """Bones such as a jaw or an ear, which hang from the trunk and have one name in both."""
    spare = theirs.flesh.bones[
        ~theirs.flesh.tree.under(np.array([limb.line[0] for limb in theirs.limbs]))[
            theirs.flesh.bones
        ]
    ]
    given = {plain_name(theirs.flesh.skeleton.names[n]): n for n in spare.tolist()}
    limbs = ours.flesh.tree.under(np.array([limb.line[0] for limb in ours.limbs]))
    found: dict[int, Link] = {}
    for node in ours.flesh.bones[~limbs[ours.flesh.bones]].tolist():
        other, parent = (
            given.get(plain_name(ours.flesh.skeleton.names[node])),
            ours.flesh.parent[node],
        )
        above = found.get(parent) or links.get(parent)
        if other and above and node not in links and above.nearest == theirs.flesh.parent[other]:
            found[node] = Link((other, other))
    return found
