"""The body map: which bones are the trunk, the head, the limbs, the fingers and the tail.

It is read from the skeleton's shape, its skin and its motion. Names only tip the balance.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Literal

import numpy as np

from ..errors import MammError
from ..maths import Array, rotations
from ..rig.names import is_left, is_part
from ..rig.sides import find_sides
from .flesh import Flesh
from .hands import Hand, hand_of, wrist_in
from .joints import Segments, standing_joints, two_segments

Kind = Literal["a person", "a four-legged animal", "a bird", "a many-legged animal"]

SHORTEST_LIMB = 0.05
"""As a share of the body's size: a shorter pair is ears, or a jaw's corners."""
MOST_PAIRS = 8
"""The longest pairs of branches, among which the limbs are looked for."""
ON_FLOOR = 0.25
"""In a hind leg's heights: at rest, a limb that ends this near the floor stands on it."""
UPRIGHT = 0.6
"""The cosine from the line of the legs within which a trunk is a person's."""
SYMMETRIC = 0.03
"""As a share of the body's size: how far a standing body's joints lie from their mirror images."""
INBOARD = 0.33
"""In a limb's lengths: two collarbones start nearer to each other than this."""
SKULL = 0.5
"""The head is the last bone to bear this share of the box around the neck's and head's skin."""
HEAD_OVER_NECK = 1.4
"""A head's bone is this many times as long as a neck's, or longer."""


@dataclass(frozen=True)
class Member:
    """An arm or a leg."""

    line: tuple[int, ...]
    """Its joints from the trunk to its farthest end, with the collarbone and twist bones."""
    joints: tuple[int, ...]
    """The hip, the knee, a hock if it has one, and the ankle. Or an arm's."""
    hand: Hand = field(default_factory=Hand)

    @property
    def girdle(self) -> tuple[int, ...]:
        """The bones between it and the trunk, such as a collarbone."""
        return self.line[: self.line.index(self.joints[0])]

    @property
    def foot(self) -> tuple[int, ...]:
        """The joints from its ankle on."""
        return self.line[self.line.index(self.joints[-1]) :]


@dataclass(frozen=True)
class BodyMap:
    """A body's parts, as joints of its flesh."""

    flesh: Flesh
    kind: Kind
    stands: bool
    """Whether its rest pose stands, and so shows which way each part faces."""
    spine: tuple[int, ...]
    """From the pelvis to the chest, which may be one bone."""
    neck: tuple[int, ...]
    """From above the chest to the head, if it has one."""
    tail: tuple[int, ...]
    limbs: tuple[Member, ...]
    """The left leg and the right one, and then the arms or the front legs."""

    @property
    def is_person(self) -> bool:
        """Whether it stands upright, and has arms."""
        return self.kind == "a person"

    @property
    def legs(self) -> int:
        """How many of its limbs it stands on."""
        return 2 if self.kind in {"a person", "a bird"} else 4


@dataclass(frozen=True)
class _Pair:
    """A branch on each side of the trunk, which may be limbs."""

    flesh: Flesh
    lines: tuple[list[int], list[int]]
    segments: tuple[Segments, Segments]

    @cached_property
    def base(self) -> int:
        return int(self.flesh.parent[self.lines[0][0]])

    @cached_property
    def members(self) -> list[Member]:
        sides = zip(self.lines, self.segments, strict=True)
        return [Member(tuple(line), tuple(line[n] for n in s.joints)) for line, s in sides]

    @cached_property
    def at(self) -> Array:
        """(frames, sides, 3 joints, 3)."""
        return self.flesh.joints[:, [member.joints for member in self.members]]

    @cached_property
    def top(self) -> Array:
        """Between its first joints, at rest."""
        return self.flesh.joints[0, [line[0] for line in self.lines]].mean(0)

    @cached_property
    def tip(self) -> Array:
        """Between its last joints, at rest."""
        ends = [member.line[-2 if len(member.foot) > 1 else -1] for member in self.members]
        return self.flesh.joints[0, ends].mean(0)

    @cached_property
    def has_fingers(self) -> bool:
        return bool(wrist_in(self.flesh, self.lines[0]))

    def named(self, part: str) -> bool:
        names = (self.flesh.skeleton.names[node] for node in self.lines[0][:-1])
        return any(is_part(name, part) for name in names)


def read_body(flesh: Flesh, given: dict[int, int] | None = None) -> BodyMap:
    """The map of a body that has two pairs of limbs, or a refusal. `given` opposites stand."""
    partner, plane = find_sides(flesh.skeleton, given or {})
    is_central = partner == np.arange(len(partner))
    pairs = _pairs(flesh, partner)
    if len(pairs) < 2:
        raise MammError(f"has {('no pair', 'only one pair')[len(pairs)]} of limbs")
    hind, fore = max(
        permutations(pairs, 2), key=lambda two: _promise(flesh, two[0], two[1], is_central)
    )
    limbs, heads = hind.members + fore.members, flesh.skeleton.rest[:, :3, 3]
    ones, others = ([flesh.bone_at(j) for m in limbs[s::2] for j in m.joints] for s in (0, 1))
    misses = rotations.length(plane.image(heads[ones]) - heads[others]) / flesh.size
    tail = _onward(flesh, hind.base, fore, hind, is_central)
    kind, stands = _kind(hind, fore, pairs, bool(misses.max() < SYMMETRIC), len(tail))
    if kind != "a person" and stands:
        up, at = flesh.upright(hind.top - hind.tip), flesh.joints[0]
        forward = rotations.unit(fore.top - hind.top)
        for n, limb in enumerate(limbs[: 2 if kind == "a bird" else 4]):
            # A bone that starts in the body's middle only holds the leg out.
            line = limb.line[
                int(
                    rotations.length(plane.image(heads[limb.line[0]]) - heads[limb.line[0]])
                    < SYMMETRIC / 3 * flesh.size
                    and len(limb.line) > 3
                ) :
            ]
            joints = standing_joints(at[list(line)], up, forward if n > 1 else None)
            limbs[n] = replace(limb, joints=tuple(line[place] for place in joints))
    elif kind == "a person":
        limbs[2:] = [_with_hand(flesh, arm) for arm in limbs[2:]]
    if _leftness(hind, fore, kind) < 0:
        limbs[:2] = limbs[1::-1]
    across = [
        flesh.joints[:, a.joints[0]] - flesh.joints[:, b.joints[0]]
        for a, b in (limbs[:2], limbs[2:])
    ]
    if np.vdot(*across) < 0:
        limbs[2:] = limbs[:1:-1]
    neck = _to_head(flesh, _onward(flesh, fore.base, hind, fore, is_central), kind)
    spine = flesh.path(hind.base, fore.base)
    return BodyMap(flesh, kind, stands, tuple(spine), tuple(neck), tuple(tail), tuple(limbs))


def backbone(flesh: Flesh) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """An animal's spine and neck, where those are one line of bones that keys alone turn."""
    try:
        body = read_body(flesh)
    except MammError:
        return (), ()
    line, skeleton = [*body.spine, *body.neck], flesh.skeleton
    is_plain = (skeleton.parent[line[1:]] == line[:-1]).all() and not skeleton.swayed[line].any()
    return (body.spine, body.neck) if is_plain and not body.is_person else ((), ())


def _with_hand(flesh: Flesh, arm: Member) -> Member:
    """An arm with its digits. Past a short bone that has no skin of its own lies the true hand."""
    shoulder, elbow, wrist = arm.joints
    if flesh.has_skin and len(arm.foot) > 2 and len(flesh.tree.children[wrist]) == 1:
        at, (own, further) = flesh.joints[0], (flesh.skin.bones == np.c_[list(arm.foot[:2])]).sum(1)
        forearm, gap = rotations.length(np.diff(at[[elbow, *arm.foot[:2]]], axis=0))
        wrist = arm.foot[int(4 * own < further and 2 * gap < forearm)]
    return Member(arm.line, (shoulder, elbow, wrist), hand_of(flesh, elbow, wrist))


def _pairs(flesh: Flesh, partner: Array) -> list[_Pair]:
    """The pairs of branches that leave the body's middle, and bend as limbs do."""
    nodes, parent = np.arange(len(partner)), flesh.parent
    is_top = (partner > nodes) & (parent > 0) & (parent == parent[partner])
    tops = sorted(nodes[is_top & (flesh.reach > SHORTEST_LIMB)], key=lambda top: -flesh.reach[top])
    lines = [(flesh.line(int(top)), flesh.line(int(partner[top]))) for top in tops[:MOST_PAIRS]]
    pairs = []
    for one, other in lines:
        found = [_segments(flesh, *sides) for sides in ((one, other), (other, one))]
        if len(one) == len(other) and found[0] and found[1]:
            found = [max(found[0], found[1], key=lambda segments: segments.fit)] * 2
        if found[0] and found[1] and found[0].length > SHORTEST_LIMB:
            pairs.append(_Pair(flesh, (one, other), (found[0], found[1])))
    return pairs


def _segments(flesh: Flesh, line: list[int], other: list[int]) -> Segments | None:
    places = flesh.joints[:, line] / flesh.world_size
    across = places[0, 0] - flesh.joints[0, other[0]] / flesh.world_size
    outward = places[0, len(line) // 2] - flesh.joints[0, other[len(other) // 2]] / flesh.world_size
    outward, clues = rotations.unit(across + outward), np.zeros((2, len(line)))
    # A collarbone starts near the body's middle, and points away from it.
    widths = 2 * (places[0, :-1] - places[0, 0] + across / 2) @ outward
    is_level = rotations.unit(np.diff(places[0], axis=0)) @ outward > UPRIGHT
    clues[0, :-1] -= is_level & (widths < INBOARD * flesh.reach[line[0]])
    clues[1, :-1] += [1.1 * (len(flesh.tree.children[node]) > 1) for node in line[:-1]]
    return two_segments(places, wrist_in(flesh, line), clues)


def _promise(flesh: Flesh, hind: _Pair, fore: _Pair, is_central: Array) -> float:
    """How well two pairs would do as the legs and the arms. Each clue is worth about one."""
    size = flesh.world_size
    hips, shoulders = (pair.at[:, :, 0].mean(1) for pair in (hind, fore))
    trunk = ((shoulders - hips) / size)[min(1, len(hips) - 1) :].mean(0)
    neck, tail = (_onward(flesh, b.base, a, b, is_central) for a, b in ((hind, fore), (fore, hind)))
    leg = hips[0] - hind.tip
    front = (fore.tip - hind.tip) @ leg / (leg @ leg + 1e-20)
    is_level = abs(rotations.unit(shoulders[0] - hips[0]) @ rotations.unit(leg)) < UPRIGHT
    clues = [
        hind.segments[0].fit + fore.segments[0].fit,
        2 * (hind.named("hind") + fore.named("fore") - hind.named("dress") - fore.named("dress")),
        1.5 * fore.has_fingers - hind.has_fingers,
        np.tanh(10 * trunk[2]) - 0.5 * np.tanh(10 * trunk[1]) * is_level,
        0.7 * np.sign(len(flesh.above(fore.base)) - len(flesh.above(hind.base))),
        2 * (is_level and abs(front) < ON_FLOOR),
        # Legs end farthest from the shoulders, and hair or a skirt hangs beside the true limbs.
        3 * rotations.length(hind.tip - shoulders[0]) / size * (not is_level),
        -3 * (rotations.length(shoulders[0] - hips[0]) < SHORTEST_LIMB * size),
        3 * bool(neck) + _headedness(flesh, neck) - _headedness(flesh, tail),
        sum(flesh.turns[pair.members[0].joints[0]] for pair in (hind, fore)),
    ]
    return float(sum(clues))


def _onward(flesh: Flesh, base: int, away: _Pair, pair: _Pair, is_central: Array) -> list[int]:
    """The line of bones that goes on along the trunk past one pair, away from another."""
    at, spine = flesh.joints[0], flesh.path(base, away.base)
    way = rotations.unit((pair.at[0, :, 0] - away.at[0, :, 0]).mean(0))
    # Some rigs fork just before the neck or the tail, and some hang the trunk from its tail.
    forks = {*spine[:2], int(flesh.parent[base])} - {0}
    tops = sorted(c for node in forks for c in flesh.tree.children[node] if c not in spine)
    lines = [flesh.line(top, is_central)[:-1] for top in tops if is_central[top]]
    lines = [line for line in lines if pair.base not in line]
    start = (pair.at[0, :, 0].mean(0) + at[base]) / 2

    def promise(line: list[int]) -> float:
        ahead = (at[line] - start) @ way
        if ahead.max() <= 0:
            return 0
        return float(ahead.max() * (1 + _headedness(flesh, line)))

    best = max(lines, key=promise, default=[])
    is_reversed = len(best) > 1 and (at[best[-1]] - at[best[0]]) @ way < 0
    return best[:: -1 if is_reversed else 1] if best and promise(best) else []


def _headedness(flesh: Flesh, line: list[int]) -> float:
    """How surely a line of bones has a head: by its name, or by its eyes and ears."""
    is_named = any(is_part(flesh.skeleton.names[node], "head") for node in line)
    return 2 * is_named + 0.7 * any(len(flesh.tree.children[node]) > 2 for node in line)


def _to_head(flesh: Flesh, line: list[int], kind: Kind) -> list[int]:
    """A line of bones from the chest, less those that are past the head."""
    if len(line) < 2:
        return line
    clues = 2.0 * np.array([is_part(flesh.skeleton.names[node], "head") for node in line])
    clues += [len(flesh.tree.children[node]) > 2 for node in line]
    if flesh.has_skin and kind == "a person":
        skins = (flesh.skin.points[flesh.tree.holds(node, flesh.skin.bones)] for node in line)
        volumes = np.array([np.ptp(skin, axis=0).prod() if len(skin) else 0 for skin in skins])
        clues[max(np.flatnonzero(volumes >= SKULL * volumes[0])[-1], 1)] += 1.5
    # Otherwise it is the last bone, unless that is a mark for the top of the head.
    gaps = rotations.length(np.diff(flesh.joints[0, line], axis=0))
    is_mark = not flesh.turns[line[-1]] if flesh.turns[line].any() else None
    is_mark = len(gaps) > 1 and gaps[-1] > HEAD_OVER_NECK * gaps[-2] if is_mark is None else is_mark
    clues[-1 - is_mark] += 0.5
    return line[: int(clues.argmax()) + 1]


def _kind(
    hind: _Pair, fore: _Pair, pairs: list[_Pair], is_symmetric: bool, tail: int
) -> tuple[Kind, bool]:
    """What sort of body it is, and whether it stands at rest."""
    leg = hind.top - hind.tip
    up = hind.flesh.upright(leg)
    lean = rotations.unit(fore.top - hind.top) @ up
    standing = [(pair.tip - hind.tip) @ up < ON_FLOOR * (leg @ up) for pair in (fore, *pairs)]
    if fore.named("wing") and not fore.named("fore"):
        return "a bird", is_symmetric
    if lean > UPRIGHT and not standing[0]:
        return "a person", is_symmetric
    if not is_symmetric or lean < -UPRIGHT:
        return ("a four-legged animal" if tail > 2 else "a person"), False
    if not standing[0]:
        return "a bird", True
    return ("a many-legged animal" if sum(standing[1:]) > 2 else "a four-legged animal"), True


def _leftness(hind: _Pair, fore: _Pair, kind: Kind) -> float:
    """Above zero if the first of the hind limbs is the left one."""
    flesh, at = hind.flesh, hind.at
    across = rotations.unit(at[:, 0, 0] - at[:, 1, 0])
    thigh, shin = (rotations.unit(at[:, :, n + 1] - at[:, :, n]) for n in (0, 1))
    if kind != "a person":
        forward = (fore.at[0, :, 0] - at[0, :, 0]).mean(0)
        return float(np.cross((at[0, :, 0] - at[0, :, 2]).mean(0), forward) @ across[0])
    # Knees bend backward, and feet point forward, in any pose.
    clues = 3 * np.tanh(5 * rotations.dot(np.cross(thigh, shin), across[:, None]).mean())
    if len(hind.members[0].foot) > 1:
        toes = flesh.joints[:, [member.foot[:2][-1] for member in hind.members]]
        feet = rotations.unit(toes - at[:, :, 2])
        clues -= 2 * np.tanh(4 * rotations.dot(np.cross(shin, feet), across[:, None]).mean())
    one, other = (flesh.skeleton.names[member.joints[0]] for member in hind.members)
    return float(clues + is_left(one, other) - is_left(other, one) + 0.4 * across[0, 0])
