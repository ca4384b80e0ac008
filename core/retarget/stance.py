"""Stands any body in one way: at the origin, on the floor, facing -Y, with legs of length one.

Two bodies in their stances can be compared part by part, whatever their rests, rolls and units.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..body.map import BodyMap, Member
from ..maths import Array, ease, rotations

LEFT, FORWARD, UP = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])
CLEAR_BEND = np.sin(np.radians(12))
"""A limb that is seen to bend this far shows its hinge. A straighter one may be only askew."""
ROLLED = np.radians([35, 70])
"""A hinge that is seen off its usual way by the first is noise, and by the second is so built."""
INSTEP = np.radians(25)
"""How far a standing foot slopes down from the ankle to the ball."""
THUMB_ASTRAY = 0.5
"""The cosine from the front beyond which a thumb shows that a hand rests turned."""


@dataclass(frozen=True)
class Stance:
    """A body that stands."""

    body: BodyMap
    axes: Array
    """Each node's orientation."""
    at: Array
    """Each joint's place."""
    to_world: Array
    """The matrix that puts it where its rig rests, at that size."""

    def length(self, limb: Member) -> float:
        """Of a limb, when it is straight."""
        return _length(self.at, limb)

    def direction(self, start: int, end: int) -> Array:
        """From one joint to another."""
        return rotations.unit(self.at[end] - self.at[start])

    @cached_property
    def hinges(self) -> list[Array]:
        """For each limb, the axis about which its first segment turns into its second."""
        hinges = []
        for number, limb in enumerate(self.body.limbs):
            along = self.direction(*limb.joints[:2])
            usual = rotations.unit(
                np.cross(along, (FORWARD if number > 1 else -FORWARD) + 1e-3 * UP)
            )
            seen = rotations.rotate(self.axes[limb.joints[0]], _seen_hinge(self.body, limb))
            # Most limbs rest with the knee to the front and the elbow to the back, or nearly so.
            roll = np.arctan2(np.cross(usual, seen) @ along, usual @ seen)
            roll *= ease(np.abs(roll), *ROLLED)
            hinges.append(rotations.rotate(rotations.about(along, roll), usual))
        return hinges

    def segment(self, number: int, start: int, end: int) -> Array:
        """The basis of a part of a limb: along it, and across its hinge."""
        return rotations.basis(self.direction(start, end), self.hinges[number])

    def palm(self, arm: Member) -> Array:
        """The basis of a hand: along its fingers, and to its thumb's side."""
        (_, elbow, wrist), hand, at = arm.joints, arm.hand, self.at
        along, side = self.direction(elbow, wrist), FORWARD
        if len(hand.fingers) > 1:
            knuckles = at[[finger[0] for finger in hand.fingers]] - at[wrist]
            along = np.median(knuckles, 0) if len(knuckles) > 2 else knuckles.mean(0)
            side = knuckles[0] - knuckles[-1]
        elif hand.thumb:
            thumb = at[hand.thumb[-1]] - at[wrist]
            thumb = rotations.unit(thumb - (thumb @ along) * along)
            side = thumb if thumb @ FORWARD < THUMB_ASTRAY else side
        # An arm that rests held out ahead has its thumb up.
        return rotations.basis(along, side + 1e-3 * UP)


def stance_of(body: BodyMap) -> Stance:
    """A body's rest pose, if that stands. Any other is straightened, as its joints show how."""
    flesh = body.flesh
    axes, at = rotations.from_matrix(flesh.world[0]).astype(float), flesh.joints[0].astype(float)
    tops = [limb.joints[0] for limb in body.limbs[: body.legs]]
    ends = [limb.joints[-1] for limb in body.limbs[: body.legs]]
    middle, facing = at[tops[:2]].mean(0), rotations.IDENTITY
    if body.stands:
        up = flesh.upright((at[tops] - at[ends]).sum(0))
        facing = rotations.between(
            rotations.basis(UP, LEFT), rotations.basis(up, at[tops[0]] - at[tops[1]])
        )
        axes = rotations.product(rotations.inverse(facing), axes)
        at = rotations.rotate(rotations.inverse(facing), at - middle)
    else:
        axes, at = _straightened(body)
        at -= at[tops[:2]].mean(0)
    floor = _floor(body, axes, at)
    if body.is_person:
        unit = np.mean([_length(at, limb) for limb in body.limbs[:2]])
    else:  # Animals fold their legs by different amounts, and stride by their height.
        unit = at[tops, 2].mean() - floor
    origin = middle + rotations.rotate(facing, floor * UP)
    to_world = rotations.transform(origin, facing, np.full(3, unit))
    return Stance(body, axes, (at - floor * UP) / unit, to_world)


def _length(at: Array, limb: Member) -> float:
    return float(rotations.length(np.diff(at[list(limb.joints)], axis=0)).sum())


def _floor(body: BodyMap, axes: Array, at: Array) -> float:
    """The height of the soles: by the skin, or else by the feet's lowest joint."""
    flesh, feet = body.flesh, [joint for limb in body.limbs[:2] for joint in limb.foot]
    skin, skeleton = flesh.skin, flesh.skeleton
    shod = np.isin(skin.bones, [flesh.bone_at(joint) for joint in feet])
    if not shod.any():
        return float(at[feet, 2].min())
    bones = skin.bones[shod]
    seen = rotations.apply(np.linalg.inv(skeleton.rest)[bones], skin.points[shod])
    seen *= flesh.world_size / flesh.size * np.sign(np.linalg.det(flesh.world[0, 0]))
    return float((at[bones] + rotations.rotate(axes[bones], seen))[:, 2].min())


def _moving(body: BodyMap) -> slice:
    """The frames that show how a body is built. A rest that does not stand may mean nothing."""
    return slice(int(len(body.flesh.world) > 1 and not body.stands), None)


def _seen(body: BodyMap, node: int, vectors: Array) -> Array:
    """A vector in each of the flesh's frames, as a bone sees it."""
    turns = rotations.from_matrix(body.flesh.world[:, node])
    return rotations.rotate(rotations.inverse(turns), vectors)[_moving(body)]


def _seen_hinge(body: BodyMap, limb: Member) -> Array:
    """The axis about which a limb is seen to bend, in its first bone's space, or zero."""
    upper, lower = rotations.unit(np.diff(body.flesh.joints[:, limb.joints[:3]], axis=1)).swapaxes(
        0, 1
    )
    axes = _seen(body, limb.joints[0], np.cross(upper, lower))
    sines = rotations.length(axes)
    return rotations.unit(sines @ axes) * (sines.max() > CLEAR_BEND)


def _straightened(body: BodyMap) -> tuple[Array, Array]:
    """The orientations and joints of a body that stands straight, with its arms out."""
    flesh, limbs, at = body.flesh, body.limbs, body.flesh.joints
    hips, shoulders = (at[:, [m.joints[0] for m in pair]] for pair in (limbs[:2], limbs[2:]))
    trunk, onward = (shoulders - hips).mean(1), UP if body.is_person else FORWARD
    across = [pair[:, 0] - pair[:, 1] for pair in (hips, shoulders)]
    axes: dict[int, Array] = {}

    def point(node: int, along: Array, side: Array, wanted: Array, beside: Array) -> None:
        """Turn a bone so that two vectors, as it sees them on the whole, point in some ways."""
        means = (rotations.unit(_seen(body, node, v)).mean(0) for v in (along, side))
        axes[node] = rotations.between(rotations.basis(*means), rotations.basis(wanted, beside))

    for node in flesh.bones.tolist() if not body.is_person else ():
        point(node, trunk, across[0], onward, LEFT)
    line = [*body.spine, *body.neck] if body.is_person else []
    for place, node in enumerate(line):
        start = min(place, max(len(line) - 2, 0))
        span = at[:, line[start : start + 2][-1]] - at[:, line[start]]
        is_onward = (rotations.dot(rotations.unit(span), rotations.unit(trunk)) > 0).mean() > 0.9
        point(node, span if is_onward else trunk, across[2 * place >= len(body.spine)], UP, LEFT)
    for number, limb in enumerate(limbs if body.is_person else ()):
        top, knee, ankle = limb.joints
        way = -UP if number < 2 else LEFT * (1, -1)[number % 2]
        wanted = LEFT if number < 2 else np.cross(way, FORWARD)
        seen = _seen_hinge(body, limb)
        hinge = rotations.rotate(rotations.from_matrix(flesh.world[:, top]), seen)
        hinge = hinge if seen.any() else across[0] if number < 2 else trunk * (-1, 1)[number % 2]
        for start, end in pairwise(limb.joints):
            point(start, at[:, end] - at[:, start], hinge, way, wanted)
        if len(limb.foot) > 1 and number < 2:
            instep = np.cos(INSTEP) * FORWARD - np.sin(INSTEP) * UP
            point(ankle, at[:, limb.foot[1]] - at[:, ankle], hinge, instep, LEFT)
        elif len(limb.foot) > 1:
            point(ankle, at[:, ankle] - at[:, knee], hinge, way, wanted)
    return _posed(body, axes)


def _posed(body: BodyMap, given: dict[int, Array]) -> tuple[Array, Array]:
    """The orientations and joints of a body in which other bones go with their parents."""
    flesh, count = body.flesh, len(body.flesh.skeleton)
    frame = _moving(body).start
    was, axes = flesh.joints[frame], rotations.from_matrix(flesh.world[frame]).astype(float)
    pelvis = rotations.between(axes[body.spine[0]], given[body.spine[0]])
    turns, at = np.tile(pelvis, (count, 1)), np.zeros((2 * count, 3))
    for node in flesh.bones.tolist():
        parent = flesh.parent[node]
        turns[node] = rotations.between(axes[node], given[node]) if node in given else turns[parent]
        at[node] = at[parent] + rotations.rotate(turns[parent], was[node] - was[parent])
    at[count:] = at[:count] + rotations.rotate(turns, was[count:] - was[:count])
    return rotations.product(turns, axes), at
