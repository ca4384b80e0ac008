"""Reads an armature as a Skeleton."""

import numpy as np
from bpy.types import Object

from ...core import limits
from ...core.errors import MammError
from ...core.maths import Array
from ...core.rig import Skeleton, evened
from ...core.rig.layout import TRANSFORMS, bone_path
from ..stubs import armature_of
from .mechanisms import Keyed, Mechanism, drivers_of, mechanisms_of

EVEN = 0.005
"""The share by which an object's scales may differ, and a long route still be met."""
OVERLONG = 0.2
"""Where most joints lie within this share of their parents' lengths, those are not the rig's."""


def skeleton_of(rig: Object, keyed: Keyed) -> Skeleton:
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
    found = mechanisms_of(rig, keyed)
    is_held = any(mechanism.bones == ("",) for mechanism in found)
    offset[0] = _object_space(rig, any(path in keyed for path in TRANSFORMS), is_held)
    axes = np.tile(np.eye(3), (len(rest), 1, 1))
    for node, bone in enumerate(bones, 1):
        if bone.use_connect and bone.parent:
            axes[node] = 0
        elif not bone.use_local_location:
            axes[node] = offset[node, :3, :3].T
    driven, limited = _moved_bones(rig, found, keyed)
    size = np.abs(rig.matrix_world.to_scale()[:])
    return Skeleton(
        names=("", *number),
        paths=("", *(bone.path_from_id() + "." for bone in posed)),
        modes=tuple(node.rotation_mode for node in (rig, *posed)),
        parent=parent,
        rest=rest,
        offset=offset,
        location_axes=axes,
        length=_lengths(np.array([0, *(bone.length for bone in bones)]), parent, offset),
        deform=np.array([False, *(bone.use_deform for bone in bones)]),
        driven=np.array([False, *(name in driven for name in number)]),
        limited=np.array([False, *(name in limited for name in number)]),
        locked=np.array([False, *(all(bone.lock_location) for bone in posed)]),
        plain_scale=all(bone.inherit_scale == "FULL" for bone in bones),
        is_even=bool(np.ptp(size) < EVEN * size.max()),
    )


def _lengths(lengths: Array, parent: Array, offset: Array) -> Array:
    """Bones' lengths. Blender's glTF importer divides them by the armature's scale."""
    gaps = np.linalg.norm(offset[:, :3, 3], axis=1)
    is_apart = (parent > 0) & (gaps > 1e-3 * gaps.max())
    fit = np.quantile(gaps[is_apart] / lengths[parent[is_apart]], 0.75) if is_apart.any() else 1
    return lengths * (
        np.median(gaps[is_apart] / lengths[parent[is_apart]]) if fit < OVERLONG else 1
    )


def _object_space(rig: Object, keyed: bool, is_held: bool) -> Array:
    """The space of the object's own channels. Its parent and constraints are taken as they are."""
    space = np.eye(4)
    if is_held or (rig.parent and rig.parent_type != "OBJECT"):
        space = np.array(rig.matrix_world @ rig.matrix_basis.inverted_safe())
    elif rig.parent:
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
    space[:3, :3] = left * evened(stretch) @ right
    return space


def _moved_bones(rig: Object, found: list[Mechanism], keyed: Keyed) -> tuple[set[str], set[str]]:
    """The names of the driven bones, and of the limited ones."""
    driven = {bone.name for bone in armature_of(rig).bones if not bone.use_inherit_rotation}
    driven.update(name for m in found if m.kind != "limit" for name in m.bones)
    limited = {name for m in found for name in m.bones} - driven - {""}
    if limited:
        # Keys are brought within a limit only where there are some, and no driver reads them.
        variables = (variable for curve in drivers_of(rig) for variable in curve.driver.variables)
        paths = (target.data_path for v in variables for target in v.targets)
        read = {bone_path(p) for p in paths if p.endswith((*TRANSFORMS, "0]", "1]", "2]", "3]"))}
        free = {bone_path(path) for path in keyed if path.endswith(TRANSFORMS)} - read
        for bone in (rig.pose.bones[name] for name in limited):
            if bone.path_from_id() not in free or bone.bone.inherit_scale != "FULL":
                driven.add(bone.name)
    return driven, limited - driven
