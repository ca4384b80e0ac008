"""An armature as arrays. Node 0 is the object itself, and the bones follow, parents first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object, PoseBone

from ..model import limits, rotations
from ..model.errors import MammError
from ..model.series import Array
from .stubs import armature_of
from .tree import Tree

TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
EVEN = 0.005
"""The share by which an object's scales may differ, and a long route still be met."""
BLOCK = 20_000
"""Matrices that are made in one call: enough to be quick, and few enough to stay in the cache."""
AIMS = {"DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "FLOOR"}
"""Constraints that still make sense when the body is somewhere else than their target."""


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
    locked: Array
    plain_scale: bool
    is_even: bool
    """Whether the object is scaled alike on every axis. If not, it is read as if it were."""

    def __len__(self) -> int:
        return len(self.names)

    @staticmethod
    def of(rig: Object, object_keyed: bool) -> "Skeleton":
        """Read a rig. An object that is not keyed is treated as fixed where it stands."""
        limits.check(len(armature_of(rig).bones), limits.BONES, "bones", "Align a simpler rig.")
        depth = {"": 0}
        for bone in armature_of(rig).bones:  # Blender lists a parent before its children.
            depth[bone.name] = depth[bone.parent.name if bone.parent else ""] + 1
        bones = sorted(armature_of(rig).bones, key=lambda bone: depth[bone.name])
        posed = [rig.pose.bones[bone.name] for bone in bones]
        number = {bone.name: node for node, bone in enumerate(bones, 1)}
        parent = np.array([-1, *(number[b.parent.name] if b.parent else 0 for b in bones)])
        rest = np.array([np.eye(4), *(np.array(bone.matrix_local) for bone in bones)])
        offset = np.linalg.inv(rest[parent]) @ rest
        offset[0] = _object_space(rig, object_keyed)
        axes = np.tile(np.eye(3), (len(rest), 1, 1))
        for node, bone in enumerate(bones, 1):
            if bone.use_connect and bone.parent:
                axes[node] = 0
            elif not bone.use_local_location:
                axes[node] = offset[node, :3, :3].T
        drivers = rig.animation_data.drivers if rig.animation_data else ()
        moved = {
            d.data_path.rpartition(".")[0] for d in drivers if d.data_path.endswith(TRANSFORMS)
        }
        driven = {
            b.name for b in posed if b.path_from_id() in moved or not b.bone.use_inherit_rotation
        }
        for pose_bone in posed:
            driven.update(_constrained_by(pose_bone))
        size = np.abs(rig.matrix_world.to_scale()[:])
        return Skeleton(
            names=("", *number),
            paths=("", *(bone.path_from_id() + "." for bone in posed)),
            modes=tuple(node.rotation_mode for node in (rig, *posed)),
            parent=parent,
            rest=rest,
            offset=offset,
            location_axes=axes,
            length=np.array([0, *(bone.length for bone in bones)]),
            deform=np.array([False, *(bone.use_deform for bone in bones)]),
            driven=np.array([False, *(name in driven for name in number)]),
            locked=np.array([False, *(all(bone.lock_location) for bone in posed)]),
            plain_scale=all(bone.inherit_scale == "FULL" for bone in bones),
            is_even=bool(np.ptp(size) < EVEN * size.max()),
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each bone's node, by its name."""
        return {name: node for node, name in enumerate(self.names) if node}

    @cached_property
    def connected(self) -> Array:
        """Bones that cannot be moved off their parent's tail."""
        return np.asarray(~self.location_axes.any((1, 2)))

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
        scale = pose.scale[:, node] if node else _evened(pose.scale[:, 0])
        return rotations.transform(location, pose.rotation[:, node], scale)

    def world(self, pose: Pose) -> Array:
        """(frames, nodes, 4, 4) by forward kinematics, ignoring constraints."""
        world = np.empty((len(self), len(pose), 4, 4), np.float32)
        axes, offset = self.location_axes.astype(np.float32), self.offset.astype(np.float32)
        step = max(BLOCK // len(pose), 1)
        for nodes in (slice(first, first + step) for first in range(1, len(self), step)):
            location, rotation, scale = (
                values[:, nodes].swapaxes(0, 1)
                for values in (pose.location, pose.rotation, pose.scale)
            )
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


def _object_space(rig: Object, keyed: bool) -> Array:
    """The space of the object's own channels. A moving parent is taken as it stands now."""
    space = np.eye(4)
    if rig.parent:
        space = np.array(rig.parent.matrix_world @ rig.matrix_parent_inverse)
    if not keyed:
        space = space @ np.array(rig.matrix_basis)
    elif (
        any(rig.delta_rotation_euler[:])
        or rig.delta_rotation_quaternion.angle
        or set(rig.delta_scale[:]) != {1}
    ):
        raise MammError(
            f'"{rig.name}" is keyed and has a delta rotation or scale. Clear its deltas.'
        )
    else:
        space[:3, 3] += space[:3, :3] @ np.array(rig.delta_location)
    if abs(np.linalg.det(space)) < 1e-24:
        raise MammError(f'"{rig.name}" has a scale of zero. Give it a size.')
    left, stretch, right = np.linalg.svd(space[:3, :3])
    space[:3, :3] = left * _evened(stretch) @ right
    return space


def _evened(scale: Array) -> Array:
    """The object's scale, made even. Under an uneven one, a body that turned would be sheared."""
    return np.sign(scale) * np.cbrt(np.abs(scale.prod(-1, keepdims=True)))


def _constrained_by(bone: PoseBone) -> list[str]:
    """The bones that a bone's constraints move: itself, and for IK the chain above it."""
    moved = []
    for constraint in bone.constraints:
        if constraint.mute:
            continue
        targets = [getattr(constraint, name, None) for name in ("target", "pole_target")]
        targets += [entry.target for entry in getattr(constraint, "targets", ())]
        for target in targets:
            if target and target != bone.id_data and constraint.type not in AIMS:
                raise MammError(
                    f'Bone "{bone.name}" follows the object "{target.name}", which cannot be '
                    "retimed with it. Bake that first, with Pose > Animation > Bake Action."
                )
        chain = [bone, *bone.parent_recursive] if constraint.type in {"IK", "SPLINE_IK"} else [bone]
        moved += [link.name for link in chain[: getattr(constraint, "chain_count", 0) or None]]
    return moved
