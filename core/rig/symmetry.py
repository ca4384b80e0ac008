"""Finds how each bone's own axes mirror those of its opposite.

In a symmetric rest pose, its plane says so. But a file with no skin often rests in the pose of
its first frame, and there each bone's mirror is told from where its children hang.
"""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ..maths import Array, rotations
from .sides import Plane, find_sides
from .skeleton import Pose, Skeleton

ASKEW = 0.02
"""As a share of the rig's size: a joint this far from its opposite's image is corrected for."""
POSED = 0.3
"""In radians: a limb that points this far from its opposite's image rests in a pose."""
TIDY = 0.25
"""In radians: how near a convention most bones' mirrors lie, in a rest that is slightly posed."""
FITS = (0.03, 0.15)
"""In radians: how well children must fit a mirror to keep it as it is, and to allow it."""
_SIGNED = [
    np.eye(3)[list(axes)] * signs
    for axes in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]
CONVENTIONS = np.array([matrix for matrix in _SIGNED if np.linalg.det(matrix) < 0])
"""The mirrors that take axes onto axes. Every rigging tool keeps to one of them for each bone."""


@dataclass(frozen=True)
class Symmetry:
    """A mirror image has, in each node's channels, `space @ partner's channels @ axes.T`."""

    partner: Array
    plane: Plane
    """The upright mirror, in the armature's space."""
    space: Array
    """(nodes, 3, 3): from the space in which the partner's channels act, to the node's."""
    axes: Array
    """(nodes, 3, 3): from the partner's own axes to the node's."""
    shift: Array
    """(nodes, 3): what a node's location gains, since it rests to one side."""
    is_astray: Array
    """Paired nodes whose parents do not mirror each other, so that channels cannot be swapped."""


def find_symmetry(skeleton: Skeleton, given: dict[int, int], sample: Pose) -> Symmetry:
    """A rig's symmetry, with some pairs given, from its rest pose and a few of its poses."""
    partner, plane = find_sides(skeleton, given)
    nodes, parent, size = np.arange(len(skeleton)), skeleton.parent.clip(0), skeleton.size
    is_paired, rest, gaps = partner != nodes, skeleton.rest, skeleton.offset[:, :3, 3]
    axes = rest[:, :3, :3].swapaxes(1, 2) @ plane.matrix[:3, :3] @ rest[partner, :3, :3]
    is_regular = parent[partner] == partner[parent]
    slides = (np.abs(sample.location).max((0, 2)) > ASKEW * size) & ~skeleton.connected
    slides |= slides[partner]
    # These children say how their parent is mirrored, since they keep their places on it.
    tells = is_paired & is_regular & ~slides & (parent > 0)
    misses = rotations.length(np.einsum("nij,nj->ni", axes[parent], gaps[partner]) - gaps) * tells
    is_bent = misses > POSED * rotations.length(gaps)
    is_askew = bool(misses.max() > ASKEW * size or (is_bent & (misses > ASKEW / 2 * size)).any())
    # Where most bones all but keep to a convention, the rest of them only seem not to.
    is_near, lengths = np.abs(axes).max(1).min(1) > np.cos(TIDY), skeleton.length * is_paired
    is_tidy = is_askew and bool(lengths @ is_near > 0.6 * lengths.sum())
    is_posed = bool(is_tidy or (is_bent & (misses > 2 * ASKEW * size)).any())
    is_trunk = skeleton.tree.above(np.flatnonzero(is_paired)) & ~skeleton.tree.under(
        nodes[is_paired]
    )
    top = np.flatnonzero(is_trunk)[1:2]
    point = rest[top[0], :3, 3] if is_posed and len(top) else plane.point
    upright = Plane(_level(skeleton, sample, plane.normal), point)
    axes[0] = upright.matrix[:3, :3]
    if is_posed:
        is_middle = ~skeleton.tree.under(nodes[is_paired]) & ~is_paired & (parent > 0)
        is_only = np.bincount(parent[1:], minlength=len(nodes))[parent] == 1
        tells |= is_middle & is_only & ~slides
    if is_askew:
        _correct(skeleton, partner, axes, tells, sample if is_posed else None, is_tidy)
    turns = skeleton.offset[:, :3, :3]
    space = turns.swapaxes(1, 2) @ axes[parent] @ turns[partner]
    shift = np.zeros((len(nodes), 3))
    if is_posed:
        moved = np.einsum("nij,nj->ni", axes[parent], gaps[partner]) - gaps
        moved[parent == 0] += upright.matrix[:3, 3]
        shift = np.einsum("nji,nj->ni", turns, moved) * (slides & is_regular)[:, None]
    heads = rest[parent, :3, 3]
    is_aside = ~is_paired[parent] & (
        rotations.length(plane.image(heads) - heads) > 4 * ASKEW * size
    )
    is_astray = is_paired & (~is_regular | (is_aside & slides & (parent > 0) & (not is_posed)))
    space[~is_regular], space[0] = axes[~is_regular], axes[0]
    # What hangs from one side alone, as a sword from a hand, keeps its own motion there.
    is_alone = ~is_paired & skeleton.tree.under(nodes[is_paired])
    space[is_alone] = axes[is_alone] = np.eye(3)
    return Symmetry(partner, upright, space, axes, shift, is_astray & ~skeleton.swayed)


def _level(skeleton: Skeleton, sample: Pose, normal: Array) -> Array:
    """The nearest direction that is level in the world, or a mirror image would fall over."""
    up = rotations.unit((skeleton.offset[0] @ skeleton.local(sample, 0)[0])[2, :3])
    if abs(normal @ up) < 1e-3:
        return normal
    normal = normal if abs(normal @ up) < 0.9 else np.eye(3)[np.abs(up).argmin()]
    return rotations.unit(normal - up * (normal @ up))


def _correct(
    skeleton: Skeleton, partner: Array, axes: Array, tells: Array, posed: Pose | None, is_tidy: bool
) -> None:
    """From the root down, turn each mirror in `axes` until the bone's children fit it.

    That leaves a twist about the bone open. In a rig that rests in a pose, whose sample is
    `posed`, it is taken from the convention under which the two sides move most alike.
    """
    turns, gaps = skeleton.offset[:, :3, :3], skeleton.offset[:, :3, 3]
    usual = turns @ rotations.to_matrix(posed.rotation).mean(0) if posed else turns
    is_changed = np.zeros(len(skeleton), bool)
    for node, (other, above) in enumerate(zip(partner, skeleton.parent, strict=True)):
        if not node or other < node:
            continue
        mirror = axes[node]
        if skeleton.parent[other] == partner[above] and (posed or above):
            mirror = turns[node].T @ axes[above] @ turns[other]
        children = [child for child in skeleton.tree.children[node] if tells[child]]
        ours, theirs = gaps[children], gaps[partner[children]]
        span = rotations.length(ours).sum() + 1e-3 * skeleton.size
        miss = rotations.length(theirs @ mirror.T - ours).sum()
        if posed and (miss > FITS[0] * span or is_changed[above] or (is_tidy and above)):
            misses = rotations.length(theirs @ CONVENTIONS.swapaxes(1, 2) - ours).sum(1)
            allowed = misses < FITS[1] * span
            allowed &= (np.trace(CONVENTIONS, axis1=1, axis2=2) == 1) | (node != other)
            inherited = np.abs(CONVENTIONS - axes[above]).max((1, 2)) < 1e-3
            likeness = (CONVENTIONS * (usual[node].T @ axes[above] @ usual[other])).sum((1, 2))
            likeness += 10 * ((CONVENTIONS * mirror).sum((1, 2)) > 1 + 2 * np.cos(TIDY))
            is_changed[node] = True
            if allowed.any() and (children or inherited.any()):
                mirror = CONVENTIONS[np.where(allowed, likeness + inherited, -np.inf).argmax()]
            elif children:
                mirror = _fitted(ours, theirs, mirror)
        elif node != other and miss > ASKEW * skeleton.size * max(len(children), 1):
            mirror = _fitted(ours, theirs, mirror)
        axes[node], axes[other] = mirror, mirror.T


def _fitted(ours: Array, theirs: Array, near: Array) -> Array:
    """The mirror that takes some offsets onto others, and otherwise is most like `near`."""
    scatter = ours.T @ theirs
    left, _, right = np.linalg.svd(scatter + 0.01 * np.linalg.norm(scatter) * near)
    left[:, 2] *= -np.linalg.det(left @ right)
    return left @ right
