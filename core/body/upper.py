"""The upper body as layers see it: its bones, and the controls by which to turn each part."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..maths import Array, rotations
from ..rig import Pose
from .map import BodyMap, Member

Evaluate = Callable[[Pose], Array]
"""Gives every node's matrix in the world, with the rig's constraints in force."""

NEAR_PELVIS = 0.3
"""As a share of the body's size: a control this near the pelvis may move the legs."""
NUDGE, STIRRED = 0.2, 1e-3
"""The radians by which a control is tried, and the share of the size that a leg may then move."""


@dataclass(frozen=True)
class Arm:
    """An arm. Points are given as a node, and a place in that node's space."""

    shoulder: int
    elbow: int
    palm: tuple[int, Array]
    turned: tuple[int, ...]
    """In FK, the controls of its two segments."""
    handle: int | None
    """In IK, the control that is moved instead."""


@dataclass(frozen=True)
class UpperBody:
    """All above the hips. On an animal that is its neck, its head and any wings."""

    nodes: Array
    """Its bones and its controls. None of them moves a leg."""
    chest: int | None = None
    spine: tuple[int, ...] = ()
    """The controls that turn the chest, from the lowest."""
    gaze: tuple[int, Array] | None = None
    """The head, and the way that it looks in its own space."""
    neck: tuple[int, ...] = ()
    """The controls that turn the head."""
    arms: tuple[Arm, ...] = ()
    """The left one and the right one."""


def upper_body(
    body: BodyMap, follows: dict[int, int], moved: set[int], rest: Pose, evaluate: Evaluate
) -> UpperBody:
    """`follows` has the bone that goes with each control. Some are `moved`, as well as turned."""
    flesh, skeleton = body.flesh, body.flesh.skeleton
    arms = body.limbs[2:] * body.is_person
    tops = [*body.spine[1:] * body.is_person, *body.neck, *(arm.line[0] for arm in arms)]
    if not body.is_person:  # Wings, and whatever else hangs on its back and bears no leg.
        lines = [*body.spine, *(leg.joints[0] for leg in body.limbs[: body.legs])]
        hung = np.flatnonzero(np.isin(flesh.parent, body.spine[1:]))
        tops += [top for top in hung if not flesh.tree.under(np.array([top]))[lines].any()]
    heads = skeleton.rest[:, :3, 3]
    nearest = [flesh.bones[rotations.length(heads[flesh.bones] - at).argmin()] for at in heads]
    bone = np.where(flesh.parent >= 0, np.arange(len(heads)), nearest)
    bone[list(follows)] = list(follows.values())
    is_upper = flesh.tree.under(np.array(tops, int))[bone]
    is_upper[0] = False

    is_low = rotations.length(heads - heads[body.spine[0]]) < NEAR_PELVIS * flesh.size
    tried = np.flatnonzero(is_upper & is_low & ~skeleton.driven)
    pose = rest[np.zeros(len(tried) + 1, int)]
    nudge = rotations.about(rotations.unit(np.ones(3)), np.array(NUDGE))
    pose.rotation[1 + np.arange(len(tried)), tried] = rotations.product(
        rest.rotation[0, tried], nudge
    )
    legs = [joint for leg in body.limbs[: body.legs] for joint in leg.joints]
    at = flesh.joints_in(evaluate(pose))[:, legs]
    is_upper[tried] = rotations.length(at[1:] - at[0]).max(1) < STIRRED * flesh.world_size

    control = {follows[c]: c for c in sorted(follows) if is_upper[c]}
    spine, neck = (
        tuple(control[b] for b in line if b in control) for line in (body.spine, body.neck)
    )
    return UpperBody(
        np.flatnonzero(is_upper),
        body.spine[-1] if spine else None,
        spine,
        (body.neck[-1], _gaze(body)) if neck else None,
        neck,
        tuple(_arm(body, arm, control, moved) for arm in arms),
    )


def _gaze(body: BodyMap) -> Array:
    """A head looks to the body's front: at rest or, if the rig does not stand then, as a rule."""
    flesh, frames = body.flesh, slice(1 if body.stands else None)
    left, right = (flesh.joints[frames, leg.joints[0]] for leg in body.limbs[:2])
    up = flesh.upright(left[0] - flesh.joints[0, body.limbs[0].joints[-1]])
    front = rotations.unit(np.cross(left - right, up if body.stands else rotations.UP))
    head = rotations.from_matrix(flesh.world[frames, body.neck[-1]])
    return rotations.unit(rotations.rotate(rotations.inverse(head), front).mean(0))


def _arm(body: BodyMap, arm: Member, control: dict[int, int], moved: set[int]) -> Arm:
    flesh, hand = body.flesh, body.flesh.bone_at(arm.joints[-1])
    middle = flesh.joints[0, list(arm.foot[:2])].mean(0)
    palm = hand, rotations.apply(np.linalg.inv(flesh.world[0, hand]), middle)
    handle = control[hand] if control.get(hand) in moved else None
    turned = tuple(control[bone] for bone in arm.joints[:2] if bone in control)
    return Arm(arm.joints[0], arm.joints[1], palm, turned, handle)
