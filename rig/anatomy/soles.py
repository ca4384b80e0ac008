"""Finds the heels and the toes' tips on the skin, which a rig's bones often stop short of."""

from dataclasses import replace

import numpy as np
from bpy.types import Mesh, Object

from ...model import rotations
from ...model.series import Array, evenly
from ..owners import dependents
from .limbs import Limb, Survey

SOLE = 0.02
"""In body heights: skin this near the lowest of a foot, at rest, is its sole."""
LONGEST_FOOT = 0.3
"""In body heights from a limb's last joint: skin further off is no part of the foot."""
NEAR = 0.04
"""In body heights: a spot this near one of the limb's own points adds nothing."""
MOST_VERTICES = 1000
"""For each foot and mesh, whose weights are read one by one."""


def with_soles(rig: Object, survey: Survey, limbs: tuple[Limb, ...]) -> tuple[Limb, ...]:
    """Some limbs, each with more points where its sole ends, if that is far from its bones."""
    meshes = [o for o in dependents(rig) if isinstance(o.data, Mesh) and o.find_armature() == rig]
    rest, height = survey.world[0, 0].astype(float) @ survey.skeleton.rest, survey.height
    skins = [(mesh, rotations.apply(rest[0], _vertices(rig, mesh))) for mesh in meshes]

    def end(limb: Limb, bone: int, way: int) -> Array | None:
        """The front or the back of the sole under a bone, in that bone's space."""
        known = rotations.apply(rest[limb.points], limb.ends)
        # A leg with no foot of its own stands on the end of its shin.
        joint = known[0] + (0, 0, SOLE * height) if bone == limb.points[0] else rest[bone, :3, 3]
        parts = [_skin_on(mesh, points, survey, bone, joint) for mesh, points in skins]
        foot = np.concatenate([np.zeros((0, 3)), *parts])
        if not len(foot):
            return None
        sole = foot[foot[:, 2] < foot[:, 2].min() + SOLE * height]
        along = way * (sole - known[0]) @ rotations.unit((sole.mean(0) - known[0]) * (1, 1, 0))
        spot = sole[along >= along.max() - SOLE / 2 * height].mean(0)
        is_new = rotations.length(known - spot).min() > NEAR * height
        return rotations.apply(np.linalg.inv(rest[bone]), spot) if is_new else None

    def shod(limb: Limb) -> Limb:
        heel, toe = limb.points[[min(1, len(limb.points) - 1), -1]].tolist()
        for bone, spot in ((heel, end(limb, heel, -1)), (toe, end(limb, toe, 1))):
            if spot is not None:
                points, ends = np.r_[limb.points, bone], np.r_[limb.ends, [spot]]
                limb = replace(limb, points=points, ends=ends, on_skin=limb.on_skin + 1)
        return limb

    return tuple(map(shod, limbs))


def _vertices(rig: Object, mesh: Object) -> Array:
    assert isinstance(mesh.data, Mesh)
    points = np.empty((len(mesh.data.vertices), 3), np.float32)
    mesh.data.vertices.foreach_get("co", points.ravel())
    return rotations.apply(np.array(rig.matrix_world.inverted_safe() @ mesh.matrix_world), points)


def _skin_on(mesh: Object, points: Array, survey: Survey, bone: int, joint: Array) -> Array:
    """Some of a mesh's `points` that lie no higher than a bone's `joint`, and go with that bone."""
    assert isinstance(mesh.data, Mesh)
    skeleton, vertices, height = survey.skeleton, mesh.data.vertices, survey.height
    is_near = rotations.length(points - joint) < LONGEST_FOOT * height
    near = np.flatnonzero(is_near & (points[:, 2] < joint[2] + SOLE * height))
    near = near[evenly(len(near), MOST_VERTICES)]
    names = {skeleton.names[node] for node in skeleton.tree.branch(bone)}
    groups = {group.index for group in mesh.vertex_groups if group.name in names}
    weights = [
        sum(g.weight for g in vertices[n].groups if g.group in groups) for n in near.tolist()
    ]
    return points[near[np.array(weights) > 0.5]]
