"""Reads the skin of a rig's feet from its meshes."""

from functools import partial

import numpy as np
from bpy.types import Mesh, Object

from ...core.body.limbs import Survey
from ...core.body.soles import SOLE, Skin
from ...core.maths import Array, evenly, rotations
from ..animation import dependents

LONGEST_FOOT = 0.3
"""In body heights from a limb's last joint: skin further off is no part of the foot."""
MOST_VERTICES = 1000
"""For each foot and mesh, whose weights are read one by one."""


def skin_of(rig: Object, survey: Survey) -> Skin:
    """The skin of the meshes that a rig deforms."""
    skins, to_rig = [], rig.matrix_world.inverted_safe()
    for mesh in dependents(rig):
        if isinstance(mesh.data, Mesh) and mesh.find_armature() == rig:
            points = np.empty((len(mesh.data.vertices), 3), np.float32)
            mesh.data.vertices.foreach_get("co", points.ravel())
            to_world = survey.world[0, 0] @ np.array(to_rig @ mesh.matrix_world)
            skins.append((mesh, rotations.apply(to_world, points)))
    return partial(_under, skins, survey)


def _under(skins: list[tuple[Object, Array]], survey: Survey, bone: int, joint: Array) -> Array:
    skeleton, height, found = survey.skeleton, survey.height, [np.zeros((0, 3))]
    names = {skeleton.names[node] for node in skeleton.tree.branch(bone)}
    for mesh, points in skins:
        is_near = rotations.length(points - joint) < LONGEST_FOOT * height
        near = np.flatnonzero(is_near & (points[:, 2] < joint[2] + SOLE * height))
        near = near[evenly(len(near), MOST_VERTICES)]
        groups = {group.index for group in mesh.vertex_groups if group.name in names}
        vertices = (mesh.data.vertices[number] for number in near.tolist())
        weights = [sum(g.weight for g in vertex.groups if g.group in groups) for vertex in vertices]
        found.append(points[near[np.array(weights) > 0.5]])
    return np.concatenate(found)
