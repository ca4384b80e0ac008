"""Which channels a rig has, and a Pose as values for them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import Array, rotations
from .skeleton import Pose, Skeleton

Address = tuple[int, str, int]
"""An owner (0 is the rig; its armature and shape keys follow), a data path and an index."""
Resting = dict[str, dict[str, float]]
"""By data path and index, what channels held before a take first keyed them."""

TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
BONE_PATH = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')
LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
OBJECT_GROUP = "Object Transforms"
UNCHANGED = 2e-5
"""In a channel's `unit`: a smaller change is single-precision rounding, and needs no curve."""


@dataclass(frozen=True)
class Track:
    """One curve's worth of values, a value for each frame."""

    address: Address
    group: str
    values: Array
    node: int = 0
    stepped: bool = False
    unit: float = 1.0
    """The change in value that moves the body about as much as a turn of one radian."""
    added: float | None = None
    """For a channel that the source does not key, the value that it had."""

    @property
    def is_still(self) -> bool:
        """Whether it keeps one value."""
        return bool(np.ptp(self.values) < 1e-6 * self.unit)


@dataclass(frozen=True)
class Extra:
    """A keyed channel that is not a transform."""

    address: Address
    node: int
    default: float
    structural: bool
    """Whether it works a constraint, as an IK switch does."""


@dataclass(frozen=True)
class Layout:
    """Which channels a source has. A node's ten raw values are location, rotation and scale."""

    skeleton: Skeleton
    unkeyed: Array
    """(nodes, 10): the values where a clip has no curve."""
    keyed: Array
    extras: tuple[Extra, ...]
    switches: tuple[Extra, ...]
    groups: dict[Address, str]
    is_carried: bool = False
    """Whether its travel is keyed on its parent. It is then read as if on its top bones."""

    @cached_property
    def cells(self) -> dict[Address, tuple[int, int]]:
        """`cells_of` its skeleton."""
        return cells_of(self.skeleton)

    def tracks(self, pose: Pose, loop: bool = False) -> list[Track]:
        """The channels that the source keys, and any others that this pose changes.

        The pose of a `loop` ends with its first frame again.
        """
        raw = np.empty((*self.unkeyed.shape, len(pose)), np.float32)
        moved = np.zeros(self.unkeyed.shape)
        for columns, given in ((LOCATION, pose.location), (SCALE, pose.scale)):
            usual = self.unkeyed[:, columns]
            moved[:, columns] = np.maximum(given.max(0) - usual, usual - given.min(0))
            needed = self.keyed[:, columns] | (moved[:, columns] > 0)
            raw[:, columns][needed] = given[:, needed].T
        for mode in set(self.skeleton.modes):
            nodes = np.flatnonzero(np.array(self.skeleton.modes) == mode)
            turned = self.keyed[nodes, ROTATION].any(1)
            still = to_quaternion(self.unkeyed[nodes[~turned], ROTATION], mode)
            change = rotations.near(pose.rotation[:, nodes[~turned]], still) - still
            turned[~turned] = np.abs(change).max(0).max(1) > UNCHANGED
            nodes = nodes[turned]
            turns = _from_quaternion(pose.rotation[:, nodes], mode, loop)
            raw[nodes, ROTATION], usual = turns.transpose(1, 2, 0), self.unkeyed[nodes, ROTATION]
            moved[nodes, ROTATION] = np.maximum(turns.max(0) - usual, usual - turns.min(0))
        units = np.ones(self.unkeyed.shape)
        units[:, LOCATION] = np.ptp(self.skeleton.rest_tails, axis=0).max() / 2
        units[0, LOCATION] *= np.abs(pose.scale[:, 0]).max()
        written = self.keyed | (moved > UNCHANGED * units)
        tracks = []
        for address, cell in self.cells.items():
            if written[cell]:
                node, added = cell[0], None if self.keyed[cell] else float(self.unkeyed[cell])
                group = self.groups.get(address, self.skeleton.names[node] or OBJECT_GROUP)
                tracks.append(Track(address, group, raw[cell], node, unit=units[cell], added=added))
        for channels, table in ((self.extras, pose.extras), (self.switches, pose.switches)):
            for extra, values in zip(channels, table.T, strict=True):
                group = self.groups.get(extra.address, self.skeleton.names[extra.node])
                tracks.append(
                    Track(extra.address, group, values, extra.node, channels is self.switches)
                )
        return tracks


def bone_path(path: str) -> str:
    """The start of a data path that names a pose bone, or none."""
    found = BONE_PATH.match(path)
    return found[0] if found else ""


def renamed(path: str, bones: dict[str, str]) -> str:
    """A data path, with its bone's path replaced if that is among some."""
    old = bone_path(path) if bones else ""
    return bones.get(old, old) + path[len(old) :]


def rotation_property(mode: str) -> str:
    """The property that holds a rotation in this mode."""
    named = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return named.get(mode, "rotation_euler")


def cells_of(skeleton: Skeleton) -> dict[Address, tuple[int, int]]:
    """The node and column of each transform channel."""
    cells = {}
    for node, (path, mode) in enumerate(zip(skeleton.paths, skeleton.modes, strict=True)):
        rotation = rotation_property(mode)
        count = 4 - (rotation == "rotation_euler")
        parts = ("location", 0, 3), (rotation, 3, count), ("scale", 7, 3)
        for name, column, size in parts:
            cells.update({(0, path + name, index): (node, column + index) for index in range(size)})
    return cells


def to_quaternion(raw: Array, mode: str) -> Array:
    """A rotation's channels in some mode, as unit quaternions."""
    if mode == "AXIS_ANGLE":
        raw = rotations.about(rotations.unit(raw[..., 1:]), raw[..., 0])
    elif mode != "QUATERNION":
        return rotations.from_euler(raw, mode)
    return np.where(raw.any(-1, keepdims=True), rotations.unit(raw), rotations.IDENTITY)


def _from_quaternion(rotation: Array, mode: str, loop: bool) -> Array:
    if rotation_property(mode) == "rotation_euler":
        return np.pad(rotations.to_euler(rotation, mode, loop), ((0, 0), (0, 0), (0, 1)))
    rotation = rotations.continuous(rotation * np.copysign(1, rotation[:1, :, :1]))
    if mode == "QUATERNION":
        return rotation
    # Through a turn of zero the axis would reverse, so the angle changes sign instead.
    turn = rotations.to_axis_angle(rotation)
    axis = rotations.continuous(turn[..., 1:])
    angle = np.unwrap(turn[..., :1] * np.sign(rotations.dot(axis, turn[..., 1:])), axis=0)
    return np.concatenate([angle, axis], -1)
