"""Goes between a rig's F-curves and a Pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import FCurve, Object, PoseBone

from ..model import rotations
from ..model.series import Array
from . import curves
from .mechanisms import TRANSFORMS, Keyed, bone_path
from .skeleton import Pose, Skeleton
from .stubs import Owners

Address = tuple[int, str, int]
"""An owner (0 is the rig; its armature and shape keys follow), a data path and an index."""
Curves = dict[Address, FCurve]
Resting = dict[str, dict[str, float]]
"""By data path and index, what channels held before a take first keyed them."""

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

    @staticmethod
    def of(owners: Owners, clips: list[Curves], resting: Resting) -> "Layout":
        """The channels that these clips play on a rig."""
        rig = owners[0]
        found = {address: curve for clip in reversed(clips) for address, curve in clip.items()}
        object_keyed = any(owner == 0 and path in TRANSFORMS for owner, path, _ in found)
        skeleton = Skeleton.of(rig, by_path(clips))
        nodes = [rig, *(rig.pose.bones[name] for name in skeleton.names[1:])]
        unkeyed = np.array([_raw(node) for node in nodes], np.float32)
        defaults = np.array([_default(mode) for mode in skeleton.modes], np.float32)
        keyed = np.zeros(unkeyed.shape, bool)
        for address, cell in _cells(skeleton).items():
            keyed[cell] = address in found
            unkeyed[cell] = resting.get(address[1], {}).get(str(address[2]), unkeyed[cell])
        unkeyed[keyed] = defaults[keyed]
        if not object_keyed:
            unkeyed[0] = defaults[0]
        groups = {address: curve.group.name for address, curve in found.items() if curve.group}
        return Layout(skeleton, unkeyed, keyed, *_others(owners, found, skeleton), groups)

    @cached_property
    def cells(self) -> dict[Address, tuple[int, int]]:
        """The node and column of each transform channel."""
        return _cells(self.skeleton)

    def read(self, clip: Curves, frames: Array) -> Pose:
        """A clip's pose in some frames."""
        raw = np.repeat(self.unkeyed[..., None], len(frames), -1)
        for address, curve in clip.items():
            cell = self.cells.get(address)
            if cell and (cell[0] or self.keyed[0].any()):
                raw[cell] = curves.sample(curve, frames)
        raw = raw.transpose(2, 0, 1)
        rotation = np.empty((*raw.shape[:2], 4), np.float32)
        for mode in set(self.skeleton.modes):
            nodes = np.array(self.skeleton.modes) == mode
            rotation[:, nodes] = _to_quaternion(raw[:, nodes, ROTATION], mode)

        def others(channels: tuple[Extra, ...]) -> Array:
            values = np.empty((len(frames), len(channels)), np.float32)
            for column, extra in enumerate(channels):
                curve = clip.get(extra.address)
                values[:, column] = curves.sample(curve, frames) if curve else extra.default
            return values

        location, scale = raw[..., LOCATION].copy(), raw[..., SCALE].copy()
        return Pose(location, rotation, scale, others(self.extras), others(self.switches))

    def present(self, owners: Owners) -> list[Track]:
        """The value that every channel has now, as tracks of one frame."""
        nodes = {at: node for at, (node, _) in self.cells.items() if node or self.keyed[0].any()}
        nodes |= {extra.address: extra.node for extra in self.extras + self.switches}
        tracks = []
        for (owner, path, index), node in nodes.items():
            value = owners[owner].path_resolve(path)
            value = (
                value[index] if hasattr(value, "__len__") and not isinstance(value, str) else value
            )
            if not isinstance(value, str):
                group = self.skeleton.names[node]
                tracks.append(Track((owner, path, index), group, np.array([value], float), node))
        return tracks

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
            still = _to_quaternion(self.unkeyed[nodes[~turned], ROTATION], mode)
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


def by_path(clips: list[Curves]) -> Keyed:
    """The curves that some clips have for the rig itself."""
    keyed: Keyed = {}
    for clip in clips:
        for (owner, path, _), curve in clip.items():
            if not owner:
                keyed.setdefault(path, []).append(curve)
    return keyed


def restore(rig: Object, resting: Resting) -> None:
    """Put back what takes have moved and the source does not key."""
    for path, values in resting.items():
        try:
            vector = rig.path_resolve(path)
        except ValueError:
            continue
        for index, value in values.items():
            vector[int(index)] = value


def rotation_property(mode: str) -> str:
    """The property that holds a rotation in this mode."""
    named = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return named.get(mode, "rotation_euler")


def _cells(skeleton: Skeleton) -> dict[Address, tuple[int, int]]:
    cells = {}
    for node, (path, mode) in enumerate(zip(skeleton.paths, skeleton.modes, strict=True)):
        rotation = rotation_property(mode)
        parts = (
            ("location", 0, 3),
            (rotation, 3, 4 - (rotation == "rotation_euler")),
            ("scale", 7, 3),
        )
        for name, column, size in parts:
            cells.update({(0, path + name, index): (node, column + index) for index in range(size)})
    return cells


def _raw(node: Object | PoseBone) -> list[float]:
    rotation = [*getattr(node, rotation_property(node.rotation_mode)), 0][:4]
    return [*node.location[:], *rotation, *node.scale[:]]


def _default(mode: str) -> list[float]:
    return [0, 0, 0, mode == "QUATERNION", 0, mode == "AXIS_ANGLE", 0, 1, 1, 1]


def _to_quaternion(raw: Array, mode: str) -> Array:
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


def _others(
    owners: Owners, found: Curves, skeleton: Skeleton
) -> tuple[tuple[Extra, ...], tuple[Extra, ...]]:
    """The keyed channels that are not transforms: those that blend, and those that step."""
    animation = owners[0].animation_data
    read_by_constraints = {
        target.data_path
        for curve in (animation.drivers if animation else ())
        if ".constraints[" in curve.data_path
        for variable in curve.driver.variables
        for target in variable.targets
    }
    transforms = {path + name for path in skeleton.paths for name in TRANSFORMS}
    bones = {path[:-1]: node for node, path in enumerate(skeleton.paths)}
    extras: list[Extra] = []
    switches: list[Extra] = []
    for address, curve in found.items():
        owner, path, _ = address
        value = None if owner == 0 and path in transforms else curves.value_of(owners[owner], curve)
        if value is None:
            continue
        node = bones.get(bone_path(path), 0)
        structural = path in read_by_constraints or ".constraints[" in path
        held = (curves.key_values(curve, "interpolation") == curves.CONSTANT).all()
        extra = Extra(address, node, curve.evaluate(curve.range()[0]), structural)
        (switches if structural or held or not isinstance(value, float) else extras).append(extra)
    return tuple(extras), tuple(switches)
