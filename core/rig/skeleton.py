"""An armature as arrays. Node 0 is the object itself, and the bones follow, parents first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import Array, Tree, rotations

BLOCK = 20_000
"""Matrices that are made in one call: enough to be quick, and few enough to stay in the cache."""


@dataclass(frozen=True)
class Pose:
    """A rig's channels in some frames. Rotations are quaternions, whatever their mode."""

    location: Array
    """(frames, nodes, 3)."""
    rotation: Array
    scale: Array
    extras: Array
    """(frames, channels): custom properties, shape keys and the like."""
    switches: Array
    """(frames, channels): those that step, and are never averaged."""

    def __len__(self) -> int:
        return len(self.location)

    def __getitem__(self, frames: Array | slice) -> "Pose":
        return Pose(*(values[frames] for values in vars(self).values()))

    @staticmethod
    def joined(poses: list["Pose"]) -> "Pose":
        """Poses one after another."""
        return Pose(*map(np.concatenate, zip(*(vars(p).values() for p in poses), strict=True)))


@dataclass(frozen=True)
class Skeleton:
    """What stays the same about a rig while it plays. Arrays have a row for each node."""

    names: tuple[str, ...]
    paths: tuple[str, ...]
    """The start of each node's data paths."""
    modes: tuple[str, ...]
    parent: Array
    rest: Array
    """Matrices in the armature's space."""
    offset: Array
    """The space in which a node's channels act, as seen from its parent."""
    location_axes: Array
    """Turns a location channel into that space. Zero for a connected bone, which ignores it."""
    length: Array
    deform: Array
    driven: Array
    """Bones whose place only Blender can work out, since constraints or drivers move them."""
    limited: Array
    """Bones that their keys place, but only within limits. Those are not driven."""
    locked: Array
    plain_scale: bool
    is_even: bool
    """Whether the object is scaled alike on every axis. If not, it is read as if it were."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each bone's node, by its name."""
        return {name: node for node, name in enumerate(self.names) if node}

    @cached_property
    def connected(self) -> Array:
        """Bones that cannot be moved off their parent's tail."""
        return np.asarray(~self.location_axes.any((1, 2)))

    @property
    def needs_blender(self) -> bool:
        """Whether its channels alone do not say where every bone is."""
        return bool(self.driven.any() or self.limited.any())

    @cached_property
    def tree(self) -> Tree:
        """The hierarchy."""
        return Tree(self.parent)

    @cached_property
    def swayed(self) -> Array:
        """The driven bones, and all that hang from them."""
        return self.tree.under(np.flatnonzero(self.driven))

    @cached_property
    def rest_tails(self) -> Array:
        """Each bone's tail at rest, in the armature's space."""
        return self.tails(self.rest[None], np.arange(len(self)))[0]

    @cached_property
    def size(self) -> float:
        """The rest pose's greatest extent along an axis, in the armature's space."""
        ends = np.concatenate([self.rest[1:, :3, 3], self.rest_tails[1:]])
        return max(float(np.ptp(ends, axis=0).max()), 1e-9)

    def local(self, pose: Pose, node: int) -> Array:
        """The matrices that a node's channels make."""
        location = pose.location[:, node] @ self.location_axes[node].T.astype(np.float32)
        scale = pose.scale[:, node] if node else evened(pose.scale[:, 0])
        return rotations.transform(location, pose.rotation[:, node], scale)

    def put(self, pose: Pose, node: int, local: Array) -> None:
        """Set a node's location and rotation to those of some matrices, as `local` gives them."""
        pose.location[:, node] = local[:, :3, 3] @ self.location_axes[node]
        axes = local[:, :3, :3] * np.sign(pose.scale[:, node, None])
        pose.rotation[:, node] = rotations.from_matrix(axes)

    def move(self, pose: Pose, moves: Array) -> None:
        """Move a whole body by some matrices of the world, with the channels of its top bones."""
        placed = self.offset[0] @ self.local(pose, 0)
        for node in np.flatnonzero((self.parent == 0) & ~self.driven).tolist():
            space = placed @ self.offset[node]
            self.put(pose, node, np.linalg.inv(space) @ moves @ space @ self.local(pose, node))

    def world(self, pose: Pose) -> Array:
        """(frames, nodes, 4, 4) by forward kinematics, ignoring constraints."""
        world = np.empty((len(self), len(pose), 4, 4), np.float32)
        axes, offset = self.location_axes.astype(np.float32), self.offset.astype(np.float32)
        step = max(BLOCK // len(pose), 1)
        for nodes in (slice(first, first + step) for first in range(1, len(self), step)):
            parts = pose.location, pose.rotation, pose.scale
            location, rotation, scale = (values[:, nodes].swapaxes(0, 1) for values in parts)
            local = rotations.transform(location @ axes[nodes].swapaxes(1, 2), rotation, scale)
            world[nodes] = offset[nodes, None] @ local
        world[0] = offset[0] @ self.local(pose, 0)
        for node, parent in enumerate(self.parent[1:].tolist(), 1):
            world[node] = world[parent] @ world[node]
        return world.swapaxes(0, 1)

    def tails(self, world: Array, nodes: Array) -> Array:
        """Where some bones end."""
        length = self.length[nodes, None].astype(world.dtype)
        return world[..., :3, 3][:, nodes] + world[..., :3, 1][:, nodes] * length

    def nodes(self, names: tuple[str, ...]) -> Array:
        """The nodes of those named bones that exist."""
        return np.array(sorted({self.numbers[n] for n in names if n in self.numbers}), int)


def evened(scale: Array) -> Array:
    """The object's scale, made even. Under an uneven one, a body that turned would be sheared."""
    return np.sign(scale) * np.cbrt(np.abs(scale.prod(-1, keepdims=True)))
