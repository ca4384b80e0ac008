"""Swaps a clip's left and right, and names whatever that could not be done for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import MammError
from ..maths import Array, evenly, rotations
from . import names
from .layout import Extra, Layout, bone_path
from .skeleton import Pose, Skeleton
from .symmetry import Symmetry, find_symmetry

QUOTED = re.compile(r'(?<=\[")(?:[^"\\]|\\.)*(?="\])')
CHECKED_FRAMES = 16
"""Frames of a clip in which its mirror image is checked."""
MOST_MISS = 0.04
"""As a share of the rig's size: how far a joint may end from where a mirror would show it."""

Pairs = tuple[tuple[str, str], ...]
"""Bones that the user has paired. One that rightly has no opposite is paired with itself."""


@dataclass(frozen=True)
class Mirror:
    """A rig's mirror, which is worked out when it is first needed."""

    layout: Layout
    listed: Pairs
    sample: Pose
    """A few poses of the source."""

    @cached_property
    def symmetry(self) -> Symmetry:
        """How the sides match."""
        skeleton = self.layout.skeleton
        return find_symmetry(skeleton, opposites(skeleton, self.listed), self.sample)

    def pairs(self) -> Pairs:
        """Every pair, and then with no second name, what lies on one side and has no opposite."""
        skeleton, symmetry = self.layout.skeleton, self.symmetry
        nodes, parent = np.arange(len(skeleton)), skeleton.parent.clip(0)
        partner, gaps, named = symmetry.partner, skeleton.offset[:, :3, 3], skeleton.names
        paired = nodes[partner != nodes]
        aside = rotations.length(np.einsum("nij,nj->ni", symmetry.axes[parent], gaps) - gaps)
        is_lone = skeleton.tree.under(paired) | (aside > MOST_MISS * skeleton.size) & (parent > 0)
        is_lone &= ~skeleton.tree.above(paired)
        is_lone &= ~skeleton.tree.under(nodes[is_lone])[parent]
        accepted = {one for one, other in self.listed if one == other}
        lone = [named[node] for node in nodes[is_lone] if named[node] not in accepted]
        return (
            *((named[node], named[partner[node]]) for node in nodes[partner > nodes]),
            *((name, name) for name in sorted(accepted - {""})),
            *((name, "") for name in lone),
        )

    def image(self, pose: Pose) -> Pose:
        """The pose as a mirror in the rig's own plane of symmetry would show it."""
        skeleton, symmetry = self.layout.skeleton, self.symmetry
        partner, free = symmetry.partner, skeleton.location_axes
        if (partner == np.arange(len(partner))).all():
            raise MammError(
                "No two bones mirror each other, so the rig has no left and right. Pair them under "
                "Bones > Sides, or turn Mirror Clips off."
            )
        moving = free.swapaxes(1, 2) @ symmetry.space @ free[partner]
        location = np.einsum("nij,fnj->fni", moving, pose.location[:, partner])
        location += np.einsum("nji,nj->ni", free, symmetry.shift)
        # A mirror is a half turn and an inversion, and two inversions cancel.
        space, axes = rotations.from_matrix(symmetry.space), rotations.from_matrix(symmetry.axes)
        turned = rotations.product(
            pose.rotation[:, partner], rotations.inverse(axes).astype(np.float32)
        )
        image = Pose(
            location.astype(np.float32),
            rotations.product(space.astype(np.float32), turned),
            np.einsum("nij,fnj->fni", symmetry.axes**2, pose.scale[:, partner]).astype(np.float32),
            pose.extras[:, self._opposites(self.layout.extras)],
            pose.switches[:, self._opposites(self.layout.switches)],
        )
        self._place_object(pose, image)
        for node in np.flatnonzero(symmetry.is_astray).tolist():
            self._place_bone(pose, image, node)
        return image

    def strays(self, pose: Pose, evaluate: Callable[[Pose], Array]) -> tuple[str, ...]:
        """The bones and channels in which a clip's image is not what a mirror would show."""
        skeleton, symmetry = self.layout.skeleton, self.symmetry
        few = pose[evenly(len(pose), CHECKED_FRAMES)]
        worlds = evaluate(few), evaluate(self.image(few))
        plain, image = (np.linalg.pinv(world[:, :1]) @ world for world in worlds)
        shown = symmetry.plane.matrix @ plain[:, symmetry.partner]
        shown[..., :3, :3] = shown[..., :3, :3] @ symmetry.axes.swapaxes(1, 2)
        heads = (image - shown)[..., :3, 3]
        tails = skeleton.tails(image - shown, np.arange(len(skeleton)))
        misses = np.maximum(rotations.length(heads), rotations.length(tails)).max(0)
        is_paired = symmetry.partner != np.arange(len(skeleton))
        moves = (np.ptp(few.rotation, axis=0).max(1) > 1e-3) | (
            np.ptp(few.location, axis=0).max(1) > 1e-3 * skeleton.size
        )
        # A pouch that only rides on the hips is as right on one side as on the other.
        matters = skeleton.tree.under(np.flatnonzero(is_paired)) | (skeleton.tree.totals(moves) > 0)
        matters &= skeleton.deform | ~skeleton.deform.any()
        accepted = skeleton.nodes(tuple(one for one, other in self.listed if one == other))
        matters &= is_paired | ~skeleton.tree.under(accepted)
        is_wrong = matters & (misses > MOST_MISS * skeleton.size) & (skeleton.parent >= 0)
        below = skeleton.tree.under(np.flatnonzero(is_wrong))[skeleton.parent]
        bones = [skeleton.names[node] for node in np.flatnonzero(is_wrong & ~below)]
        return *bones, *self._one_sided(pose)

    def _place_object(self, pose: Pose, image: Pose) -> None:
        """The object keeps its first placing, and what it does from there is mirrored."""
        placed = self.layout.skeleton.local(pose, 0).astype(float)
        mirror = self.symmetry.plane.matrix
        moved = placed[0] @ mirror @ np.linalg.pinv(placed[0]) @ placed @ mirror
        image.scale[:, 0] = pose.scale[:, 0]
        self.layout.skeleton.put(image, 0, moved)

    def _place_bone(self, pose: Pose, image: Pose, node: int) -> None:
        """Pose a bone where the mirror shows its opposite, whatever it hangs from."""
        skeleton, symmetry = self.layout.skeleton, self.symmetry

        def posed(of: Pose, bone: int) -> Array:
            matrix = np.eye(4)
            while bone:
                matrix = skeleton.offset[bone] @ skeleton.local(of, bone) @ matrix
                bone = int(skeleton.parent[bone])
            return matrix

        other = int(symmetry.partner[node])
        space = posed(image, int(skeleton.parent[node])) @ skeleton.offset[node]
        local = np.linalg.pinv(space) @ symmetry.plane.matrix @ posed(pose, other)
        image.rotation[:, node] = rotations.from_matrix(local[:, :3, :3] @ symmetry.axes[node].T)
        if pose.location[:, [node, other]].any():
            image.location[:, node] = local[:, :3, 3] @ skeleton.location_axes[node]

    def _opposites(self, channels: tuple[Extra, ...]) -> list[int]:
        """For each of some channels, the column of its opposite, or its own."""
        columns: dict[tuple[int, int, str, int], int] = {}
        for column, extra in enumerate(channels):
            columns[extra.address[0], extra.node, _within(extra), extra.address[2]] = column
        paths, found = {path for _, _, path, _ in columns}, []
        for (owner, node, path, index), own in columns.items():
            other = int(self.symmetry.partner[node])
            swapped = (owner, other, names.opposite(path, paths) or path, index)
            found.append(columns.get(swapped, columns.get((owner, other, path, index), own)))
        return found

    def _one_sided(self, pose: Pose) -> list[str]:
        """The keyed properties and shape keys that belong to a side, and have no opposite."""
        layout, found = self.layout, []
        for channels, values in ((layout.extras, pose.extras), (layout.switches, pose.switches)):
            for column, other in enumerate(self._opposites(channels)):
                extra = channels[column]
                quoted = QUOTED.findall(_within(extra))
                label = re.sub(r"\\(.)", r"\1", quoted[-1]) if quoted else _within(extra)
                is_sided = self.symmetry.partner[extra.node] != extra.node or names.has_side(label)
                if other == column and is_sided and np.ptp(values[:, column]) > 1e-3:
                    found.append(label)
        return list(dict.fromkeys(found))


def opposites(skeleton: Skeleton, listed: Pairs) -> dict[int, int]:
    """The nodes that the user has paired, or a refusal."""
    numbers, given = skeleton.numbers, dict[int, int]()
    for one, other in filter(all, listed):
        for name, opposite in ((one, other), (other, one)):
            if name not in numbers or opposite not in numbers:
                missing = opposite if name in numbers else name
                raise MammError(f'The rig has no bone "{missing}". Take it off the Sides.')
            if given.setdefault(numbers[name], numbers[opposite]) != numbers[opposite]:
                raise MammError(f'"{name}" has two opposites. Take one off the Sides.')
    return given


def _within(extra: Extra) -> str:
    """A channel's data path, less its bone's."""
    path = extra.address[1]
    return path[len(bone_path(path)) :] if extra.node else path
