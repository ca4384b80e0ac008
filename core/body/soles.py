"""Finds the heels and the toes' tips on the skin, which a rig's bones often stop short of."""

from dataclasses import replace

import numpy as np

from ..maths import Array, rotations
from .limbs import Limb, Survey

SOLE = 0.02
"""In body heights: skin this near the lowest of a foot, at rest, is its sole."""
NEAR = 0.04
"""In body heights: a spot this near one of the limb's own points adds nothing."""


def with_soles(survey: Survey, limbs: tuple[Limb, ...]) -> tuple[Limb, ...]:
    """Some limbs, each with more points where its sole ends, if that is far from its bones."""
    rest, height = survey.world[0, 0].astype(float) @ survey.skeleton.rest, survey.height

    skin, tree = survey.flesh.skin, survey.flesh.tree
    skin_points = rotations.apply(survey.world[0, 0], skin.points)

    def end(limb: Limb, bone: int, way: int) -> Array | None:
        """The front or the back of the sole under a bone, in that bone's space."""
        known = rotations.apply(rest[limb.points], limb.ends)
        # A leg with no foot of its own stands on the end of its shin.
        joint = known[0] + (0, 0, SOLE * height) if bone == limb.points[0] else rest[bone, :3, 3]
        foot = skin_points[tree.holds(bone, skin.bones)]
        foot = foot[foot[:, 2] < joint[2] + SOLE * height]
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
