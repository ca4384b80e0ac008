"""Turns a head to a point and puts a hand on one, by the controls of any rig."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.upper import Arm, Evaluate, UpperBody
from ..maths import Array, ease, floor, rotations, two_bone
from ..rig import Pose, Skeleton

MOST_YAW, MOST_PITCH = 1.5, 1.0
"""In radians: how far a head is turned from where its clip has it, sideways and up or down."""
BEHIND = 0.9
"""In radians: a head lets go of what is this near straight behind it, and so never snaps round."""
MOST_LEAN = 1.2
"""In radians, over the whole spine."""
EASY_REACH = 0.88
"""The share of its length to which an arm stretches before the body leans instead."""
LEAN_ROUNDS = 4
"""A spine bends about several joints, so each round gets only near to what it asks."""
STRAIGHT = 0.02
"""In radians: an arm that is bent by less does not show which way it bends."""
REACHED, SEEN = 0.02, 0.35
"""A greater miss is reported: a hand's in body heights, and a head's in radians."""


@dataclass
class Posing:
    """Some frames of a pose that are changed in place, in the world's terms."""

    skeleton: Skeleton
    pose: Pose
    evaluate: Evaluate

    @cached_property
    def world(self) -> Array:
        """Every node's matrix, as the pose now is."""
        return self.evaluate(self.pose).astype(float)

    @property
    def rounds(self) -> int:
        """How often a turn is made. Constraints pass on only a part of one."""
        return 3 if self.skeleton.needs_blender else 1

    def changed(self) -> None:
        """Have `world` found afresh."""
        vars(self).pop("world", None)

    def at(self, node: int, point: Array | None = None) -> Array:
        """Where a node's head is, or a point in its space."""
        return rotations.apply(self.world[:, node], np.zeros(3) if point is None else point)

    def turn(self, turns: dict[int, Array]) -> None:
        """Turn some nodes about their heads, each as seen before those above it are turned."""
        for node, turn in turns.items():
            local = rotations.seen_from(rotations.from_matrix(self.world[:, node]), turn)
            self.pose.rotation[:, node] = rotations.product(self.pose.rotation[:, node], local)
        self.changed()

    def bend(self, line: Sequence[int], turn: Array) -> None:
        """Share a turn out along a line of nodes."""
        self.turn(dict.fromkeys(line, rotations.scaled(turn, np.array(1 / len(line)))))

    def place(self, nodes: Array, at: Array, turn: Array) -> None:
        """Give some nodes, of which none is under another, positions and rotations."""
        for column, node in enumerate(nodes.tolist()):
            now = self.world[:, node]
            wanted = rotations.transform(at[:, column], turn[:, column], _scale(now))
            local = self.skeleton.local(self.pose, node) @ np.linalg.inv(now) @ wanted
            self.skeleton.put(self.pose, node, local)
        self.changed()


def look(posing: Posing, body: UpperBody, points: Array, weight: Array) -> Array:
    """Turn the neck and the head, with no roll. Flags the frames that fall short."""
    assert body.gaze
    head, ahead = body.gaze

    def angles() -> tuple[Array, Array]:
        """The yaw and the pitch of the gaze, and those of the way to the point."""
        gaze = rotations.rotate(rotations.from_matrix(posing.world[:, head]), ahead)
        ways = np.stack([gaze, points - posing.at(head)])
        flat = floor.as_complex(ways)
        return np.angle(flat), np.arctan2(ways[..., 2], np.abs(flat))

    yaw, pitch = angles()
    first, aside = (yaw[0], pitch[0]), floor.wrapped(yaw[1] - yaw[0])
    share = weight * ease((np.pi - np.abs(aside)) / BEHIND)
    for _ in range(posing.rounds + 1):  # The head moves as the neck bends.
        aside += floor.wrapped(yaw[1] - first[0] - aside)
        to_yaw = first[0] + share * aside.clip(-MOST_YAW, MOST_YAW)
        to_pitch = first[1] + share * (pitch[1] - first[1]).clip(-MOST_PITCH, MOST_PITCH)
        across = np.c_[np.sin(yaw[0]), -np.cos(yaw[0]), 0 * weight]
        nod = rotations.about(across, to_pitch - pitch[0])
        turn = rotations.product(rotations.about(rotations.UP, to_yaw - yaw[0]), nod)
        posing.bend(body.neck, turn)
        yaw, pitch = angles()
    return (np.abs(aside) > MOST_YAW + SEEN) & (weight > 0.99)


def reach(
    posing: Posing, body: UpperBody, side: int | None, points: Array, weight: Array, height: float
) -> Array:
    """Bring a palm to some points, with a lean if need be. Flags the frames that fall short."""
    if side is None:
        away = (rotations.length(points - posing.at(arm.shoulder)) @ weight for arm in body.arms)
        side = int(np.argmin(list(away)))
    arm = body.arms[side]
    if body.spine:
        _lean(posing, body.spine, arm, points, weight)
    put_hand(posing, arm, points, weight)
    return (rotations.length(posing.at(*arm.palm) - points) > REACHED * height) & (weight > 0.99)


def put_hand(posing: Posing, arm: Arm, points: Array, weight: Array) -> None:
    """Bring a palm a share of the way to some points, by its arm alone."""
    start = posing.at(*arm.palm)
    goal = start + weight[:, None] * (points - start)
    for _ in range(posing.rounds + 1):
        shoulder, upper, lower = _segments(posing, arm)
        swing, bend = two_bone(upper, lower, goal - shoulder, _hinge(posing, arm, upper, lower))
        if arm.handle is None:
            posing.turn(dict(zip(arm.turned, (swing, bend), strict=False)))
        else:
            palm = rotations.rotate(swing, upper + rotations.rotate(bend, lower))
            handle = posing.world[:, [arm.handle]]
            turn = rotations.product(swing, bend)[:, None]
            grip = handle[..., :3, 3] - (shoulder + upper + lower)[:, None]
            at = (shoulder + palm)[:, None] + rotations.rotate(turn, grip)
            facing = rotations.product(turn, rotations.from_matrix(handle))
            posing.place(np.array([arm.handle]), at, facing)


def _hinge(posing: Posing, arm: Arm, upper: Array, lower: Array) -> Array:
    """The elbow's axis, which is fixed in the upper arm. An arm that is never bent drops it."""
    turn = rotations.from_matrix(posing.world[:, arm.shoulder])
    bends = np.cross(rotations.unit(upper), rotations.unit(lower))
    down = STRAIGHT * rotations.unit(np.cross(-rotations.UP, upper))
    own = rotations.rotate(rotations.inverse(turn), bends + down).mean(0)
    return rotations.rotate(turn, rotations.unit(own))


def _lean(posing: Posing, spine: tuple[int, ...], arm: Arm, points: Array, weight: Array) -> None:
    """Bend the spine until the shoulder is within easy reach of the points, and then by weight."""
    before, leant = posing.pose.rotation[:, list(spine)], np.zeros(len(points))
    for _ in range(LEAN_ROUNDS):
        shoulder, upper, lower = _segments(posing, arm)
        length = EASY_REACH * (rotations.length(upper) + rotations.length(lower))
        pivot = np.mean([posing.at(node) for node in spine], 0)
        ours, theirs = shoulder - pivot, points - pivot
        a, b = rotations.length(ours), rotations.length(theirs)
        now = np.arccos((rotations.dot(ours, theirs)[:, 0] / (a * b + 1e-20)).clip(-1, 1))
        enough = np.arccos(((a**2 + b**2 - length**2) / (2 * a * b + 1e-20)).clip(-1, 1))
        angle = (now - enough).clip(0, MOST_LEAN - leant)
        if not angle.any():
            break
        posing.bend(spine, rotations.about(rotations.unit(np.cross(ours, theirs)), angle))
        leant += angle
    after = posing.pose.rotation[:, list(spine)]
    posing.pose.rotation[:, list(spine)] = rotations.mixed(before, after, weight[:, None, None])
    posing.changed()


def _segments(posing: Posing, arm: Arm) -> tuple[Array, Array, Array]:
    """The shoulder, the way from it to the elbow, and the way on to the palm."""
    shoulder, elbow = posing.at(arm.shoulder), posing.at(arm.elbow)
    return shoulder, elbow - shoulder, posing.at(*arm.palm) - elbow


def _scale(matrices: Array) -> Array:
    axes = matrices[:, :3, :3]
    return np.linalg.norm(axes, axis=1) * np.sign(np.linalg.det(axes))[:, None]
