"""Reads a rig's skin from its meshes."""

import numpy as np
from bpy.types import Mesh, Object

from ...core.body.flesh import Skin
from ...core.maths import Array, evenly, rotations
from ...core.rig import Skeleton
from ..animation import dependents

MOST_VERTICES = 20_000
"""Of all the meshes. Their weights are read one by one, and this many reach every finger."""
LEAST_WEIGHT = 0.05
"""A bone with a smaller share in a vertex does not move it to be seen."""


def skin_of(rig: Object, skeleton: Skeleton) -> Skin:
    """The skin of the meshes that a rig deforms, and of those that its bones carry."""
    meshes = {mesh: mesh.data for mesh in dependents(rig) if isinstance(mesh.data, Mesh)}
    total = max(sum(len(data.vertices) for data in meshes.values()), MOST_VERTICES)
    points, bones, weighted = [np.zeros((0, 3))], [np.zeros(0, int)], np.zeros(len(skeleton), bool)
    for mesh, data in meshes.items():
        rows = evenly(len(data.vertices), len(data.vertices) * MOST_VERTICES // total + 8)
        to_rig = np.array(rig.matrix_world.inverted_safe() @ mesh.matrix_world)
        carrier = skeleton.numbers.get(mesh.parent_bone, 0)
        if mesh.parent == rig and mesh.parent_type == "BONE" and carrier:
            posed = np.array(rig.pose.bones[mesh.parent_bone].matrix.inverted_safe())
            to_rig, owners = skeleton.rest[carrier] @ posed @ to_rig, np.full(len(rows), carrier)
            weighted[carrier] = True
        elif mesh.find_armature() == rig:
            nodes = [skeleton.numbers.get(group.name, 0) for group in mesh.vertex_groups]
            owners = _owners(data, rows, np.array(nodes, int), skeleton.deform, weighted)
        else:
            continue
        places = np.empty((len(data.vertices), 3), np.float32)
        data.vertices.foreach_get("co", places.ravel())
        points.append(rotations.apply(to_rig, places[rows[owners > 0]]))
        bones.append(owners[owners > 0])
    return Skin(np.concatenate(points), np.concatenate(bones), weighted)


def _owners(data: Mesh, rows: Array, nodes: Array, deforms: Array, weighted: Array) -> Array:
    """The node that has most of each of some vertices, or 0. Any with a share is `weighted`."""
    vertices, owners = data.vertices, np.zeros(len(rows), int)
    groups = ((n, group) for n, row in enumerate(rows.tolist()) for group in vertices[row].groups)
    shares = sorted((g.weight, n, g.group) for n, g in groups if g.group < len(nodes))
    weights, numbers, indices = np.reshape(shares, (-1, 3)).T
    bones = nodes[indices.astype(int)]
    counts = deforms[bones] & (weights > LEAST_WEIGHT)
    weighted[bones[counts]] = True
    owners[numbers[counts].astype(int)] = bones[counts]  # The greatest is written last.
    return owners
