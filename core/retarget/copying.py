"""Plays one armature's motion on another that has the same skeleton.

Two files of one skeleton still differ in their units, their heading, and their bones' axes or rest
pose, since each importer and exporter has its own.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Array, body_height, floor, rotations
from ..rig import Pose, Skeleton
from ..rig.layout import UNCHANGED
from ..rig.names import plain_name
from .actor import LEAST_TURN


@dataclass(frozen=True)
class Copy:
    """A clip on a rig whose bones have the same names and parents."""

    pose: Pose
    partners: dict[int, int]
    """The clip's node for each of the rig's."""
    placed: list[int]
    """The nodes that are moved, as well as turned."""
    miss: float
    """In body heights: how far its joints are from the clip's, on average."""
    is_tipped: bool
    """Whether the clip rests on its side, as it does if its file has another up axis."""


def copied(theirs: Skeleton, pose: Pose, ours: Skeleton) -> Copy | None:
    """Another skeleton's poses on ours, if the two have the same bones."""
    if not (partner_of := _paired(ours, theirs)):
        return None
    nodes, partners = np.array(list(partner_of.items())).T
    whole = theirs.world(pose).astype(float)
    world, their_rest = whole[:, partners], whole[0, 0] @ theirs.rest[partners]
    our_rest = ours.offset[0] @ ours.rest[nodes]
    at_rest, their_heads = our_rest[:, :3, 3], their_rest[:, :3, 3]
    heads = world[..., :3, 3] * _size_ratio(ours, nodes, at_rest, their_heads)
    shifted = np.abs(pose.location[:, partners]).max((0, 2)) > UNCHANGED * theirs.length.max()
    free = (shifted | ~np.isin(ours.parent[nodes], nodes)) & ~ours.connected[nodes]
    turns, our_axes, their_axes = map(rotations.from_matrix, (world, our_rest, their_rest))
    # Either the rest poses agree, and they say how the bones' axes differ, or the axes agree.
    by_rest = _best_turn(their_heads, at_rest)
    differing = rotations.product(
        rotations.inverse(rotations.product(by_rest, their_axes)), our_axes
    )
    by_axes = rotations.product(our_axes[0], rotations.inverse(their_axes[0]))
    trials = []
    for upright, axes in ((by_rest, differing), (by_axes, 0 * differing + rotations.IDENTITY)):
        facing = _facing(heads, upright, at_rest)
        wanted = _centred(rotations.rotate(facing, heads)) + ours.offset[0, :3, 3]
        turned = rotations.product(facing, rotations.product(turns, axes))
        scales = np.einsum("fni,nij->fnj", pose.scale[:, partners], rotations.to_matrix(axes) ** 2)
        trials.append(_posed(ours, nodes, free, wanted, turned, scales))
    error, played = min(trials, key=lambda trial: trial[0])
    is_tipped = bool(rotations.rotate(by_rest, rotations.UP)[2] < 0.5)
    return Copy(played, partner_of, nodes[free].tolist(), error / body_height(heads), is_tipped)


def _paired(ours: Skeleton, theirs: Skeleton) -> dict[int, int]:
    """The nodes that both have. Either may have more at its tips, as exporters add end bones."""
    our, their = _parents(ours), _parents(theirs)
    for own, other in ((our, their), (their, our)):
        inner, other_inner = set(own.values()), set(other.values())
        for name, parent in own.items():
            is_end = name not in inner and parent in other and parent not in other_inner
            if other.get(name, parent if is_end else None) != parent:
                return {}
    numbers = {name: node for node, name in enumerate(their, 1)}
    return {node: numbers[name] for node, name in enumerate(our, 1) if name in numbers}


def _parents(skeleton: Skeleton) -> dict[str, str]:
    names = [plain_name(name) for name in skeleton.names]
    names = names if len(set(names)) == len(names) else list(skeleton.names)
    return {name: names[up] for name, up in zip(names[1:], skeleton.parent[1:], strict=True)}


def _size_ratio(ours: Skeleton, nodes: Array, our_heads: Array, their_heads: Array) -> float:
    """How much longer our bones are. A root's distance to the hips says nothing, so the median."""
    above = np.searchsorted(nodes, ours.parent[nodes])
    our, their = (rotations.length(heads - heads[above]) for heads in (our_heads, their_heads))
    long = (ours.parent[nodes] > 0) & (our > 0.05 * our.max()) & (their > 0)
    return float(np.median(our[long] / their[long])) if long.any() else 1.0


def _best_turn(points: Array, onto: Array) -> Array:
    """Kabsch's rotation."""
    left, _, right = np.linalg.svd((onto - onto.mean(0)).T @ (points - points.mean(0)))
    left[:, 2] *= np.linalg.det(left @ right)
    return rotations.from_matrix(left @ right)


def _facing(heads: Array, upright: Array, at_rest: Array) -> Array:
    """The turn about the vertical after which the body faces as the rig does at rest."""
    yaw = 2 * np.arctan2(upright[3], upright[0])
    shapes, rest = floor.as_complex(heads), floor.as_complex(at_rest)
    fits = (shapes - shapes.mean(1, keepdims=True)).conj() @ (rest - rest.mean())
    left = np.angle(fits[: max(len(fits) // 4, 1)].sum() * np.exp(-1j * yaw))
    quarters = np.rint(left / (np.pi / 2)) * (abs(left) > LEAST_TURN)
    return rotations.about(rotations.UP, yaw + quarters * np.pi / 2)


def _centred(heads: Array) -> Array:
    """A body that stands far from the origin, moved there. The first frame may be a T-pose's."""
    start = np.median(heads[:5].mean(1), 0) * (1, 1, 0)
    return heads - start * (rotations.length(start) > body_height(heads) / 2)


def _posed(
    ours: Skeleton, nodes: Array, free: Array, heads: Array, turns: Array, scales: Array
) -> tuple[float, Pose]:
    """The pose in which some nodes have those turns in the world, and how far it misses `heads`."""
    shape, none = (len(heads), len(ours)), np.zeros((len(heads), 0))
    rotation = np.tile(rotations.IDENTITY, (*shape, 1))
    pose = Pose(np.zeros((*shape, 3)), rotation, np.ones((*shape, 3)), none, none)
    world, error = {0: ours.offset[0]}, 0.0
    for column, node in enumerate(nodes.tolist()):
        space = world[ours.parent[node]] @ ours.offset[node]
        pose.rotation[:, node] = rotations.product(
            rotations.inverse(rotations.from_matrix(space)), turns[:, column]
        )
        pose.scale[:, node] = scales[:, column]
        if free[column]:
            head = np.c_[heads[:, column], np.ones(len(heads))][..., None]
            local = (np.linalg.pinv(space) @ head)[:, :3, 0]
            pose.location[:, node] = local @ ours.location_axes[node]
        world[node] = space @ ours.local(pose, node)
        error += rotations.length(world[node][:, :3, 3] - heads[:, column]).mean()
    return error / len(nodes), pose
