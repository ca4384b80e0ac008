"""Finds the nodes that must be moved to put the whole body somewhere else.

The object, and root bones that only slide along the floor, are the stage. Whatever stands
directly on the stage is a carrier: the hips, and on a control rig the IK targets and poles.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import MammError
from ..maths import Array, Tree, rotations
from ..rig import Pose, Skeleton

NOWHERE = -2
"""Stands for the parent of a node that constraints attach, and that so cannot be a carrier."""
STILL = 2e-3
"""In body sizes or radians: less movement than this is noise in the keys."""


@dataclass(frozen=True)
class RootBone:
    """A bone at the top of the stage that never moves, as a game rig has for its travel."""

    node: int
    space: Array
    """The space of its channels, in the world."""
    world: Array
    riders: Array
    """For each carrier, whether it stands on this bone."""


@dataclass(frozen=True)
class Carriers:
    """Moving stage nodes and carriers, each after the one that it stands on."""

    nodes: Array
    anchor: Array
    """For each, the index in `nodes` of what it stands on, or -1 for the world."""
    space: Array
    """For each, the space of its channels, as seen from its anchor."""
    stage: Array
    """A flag for every node of the skeleton."""
    root: RootBone | None

    @property
    def movers(self) -> set[int]:
        """Every node whose keys may say where the body is."""
        return {0, *self.nodes.tolist(), self.root.node if self.root else 0}

    def put(self, skeleton: Skeleton, pose: Pose, world: Array, under: Array | None = None) -> None:
        """Set the carriers' channels so that they have some matrices (frames, carriers, 4, 4).

        `under` is what the root bone has moved its riders by.
        """
        for column, (node, anchor) in enumerate(zip(self.nodes, self.anchor, strict=True)):
            space = self.space[column]
            if anchor >= 0:
                space = world[:, anchor] @ space
            elif under is not None and self.root and self.root.riders[column]:
                space = under @ space
            skeleton.put(pose, node, np.linalg.inv(space) @ world[:, column])


def find_carriers(
    skeleton: Skeleton, pose: Pose, world: Array, evaluate: Callable[[Pose], Array]
) -> Carriers:
    """The carriers of a rig, judged from a few of its poses and their world matrices."""
    world = world.astype(float)
    heads = world[:, 1:, :3, 3]
    size = float(np.linalg.norm(heads - heads.mean(1, keepdims=True), axis=-1).max(1).mean())
    size = max(size, float(skeleton.length.max() * np.linalg.norm(world[0, 0, :3, 0])))
    # A bone that is hidden by a scale of zero has no inverse.
    sized = replace(pose, scale=np.where(np.abs(pose.scale) < 1e-9, 1, pose.scale))
    spaces = np.stack(
        [world[:, n] @ np.linalg.inv(skeleton.local(sized, n)) for n in range(len(skeleton))], 1
    )
    reach = np.linalg.norm(spaces[0, :, :3, 0], axis=-1) * np.ptp(pose.location, axis=0).max(-1)
    slides = (reach > 5 * STILL * size) & ~skeleton.connected
    parent = _parents_in_effect(skeleton, pose, world, spaces, size, slides, evaluate)
    tree = Tree(parent)
    sliding_below = tree.totals(slides) > slides
    stage = np.zeros(len(skeleton), bool)
    nodes: list[int] = []
    anchors, fixed = [], []
    waiting = [(0, -1)]
    while waiting:
        node, anchor = waiting.pop(0)
        children = tree.children[node]
        is_loose = sliding_below[node] and not skeleton.connected[children].any()
        stage[node] = node == 0 or (is_loose and _stays_level(world[:, node], size))
        if not stage[node] or _wander(world[:, node], size).max() > STILL / 10:
            under = world[:, nodes[anchor]] if anchor >= 0 else np.eye(4)
            space = np.linalg.inv(under) @ spaces[:, node]
            if _wander(under @ space[0] - spaces[:, node], size).max() > 5 * STILL:
                raise MammError(
                    f'Bone "{skeleton.names[node]}" changes its parent during the source. Keep it '
                    "in one space, or leave out the frames on one side of the switch."
                )
            nodes.append(node)
            anchors.append(anchor)
            fixed.append(space[0])
            anchor = len(nodes) - 1
        if stage[node]:
            waiting += [(child, anchor) for child in children]
    tops = np.flatnonzero(parent == 0)
    top = int(tops[tree.sizes[tops].argmax()]) if len(tops) else 0
    root = None
    if top and stage[top] and not {0, top} & set(nodes):
        root = RootBone(top, spaces[0, top], world[0, top], tree.holds(top, np.array(nodes, int)))
    return Carriers(np.array(nodes, int), np.array(anchors, int), np.array(fixed), stage, root)


def _wander(matrices: Array, size: float) -> Array:
    """How far, in body sizes, each frame's matrix is from the usual one."""
    change = np.abs(matrices - np.median(matrices, 0))
    scale = max(float(np.abs(matrices[:, :3, :3]).max()), 1e-12) if matrices[0, 3, 3] else np.inf
    return change[:, :3, 3].max(1) / size + change[:, :3, :3].max((1, 2)) / scale


def _stays_level(matrices: Array, size: float) -> bool:
    """Whether a node keeps its height and turns about the vertical alone."""
    tilt = np.ptp(rotations.unit(matrices[:, 2, :3]), axis=0).max()
    return bool(tilt < 5 * STILL and np.ptp(matrices[:, 2, 3]) < STILL * size)


def _parents_in_effect(
    skeleton: Skeleton,
    pose: Pose,
    world: Array,
    spaces: Array,
    size: float,
    slides: Array,
    evaluate: Callable[[Pose], Array],
) -> Array:
    """Each node's parent. Under a constrained bone it is found by nudging the likely ones."""
    parent = np.where(skeleton.driven, NOWHERE, skeleton.parent)
    # A constraint may leave a bone free to slide, as Child Of does.
    is_loose = skeleton.driven[skeleton.parent] & (parent >= 0)
    loose = np.flatnonzero(is_loose | (skeleton.driven & slides))
    parent[loose] = NOWHERE
    roots = np.flatnonzero(parent == 0)

    def rides(node: int, base: int) -> bool:
        carried = world[:, base] @ np.linalg.inv(world[0, base])
        seen = np.linalg.inv(carried) @ spaces[:, node]
        return bool((_wander(seen, size) < STILL).mean() > 0.4)

    free = loose[~(skeleton.connected | skeleton.locked)[loose]]
    likely = [node for node in free if any(rides(node, base) for base in (0, *roots))]
    if not likely:
        return parent
    nudged = np.array([*roots, *likely])
    probe = pose[np.zeros(len(nudged) + 1, int)]
    push = 0.02 * size * np.array([0.6, 0.48, 0.64])
    for frame, node in enumerate(nudged, 1):
        axes = spaces[0, node, :3, :3] @ skeleton.location_axes[node]
        probe.location[frame, node] += np.linalg.solve(axes, push)
    heads = evaluate(probe)[:, :, :3, 3]
    follows = rotations.length(heads[1:] - heads[0] - push) < 0.05 * rotations.length(push)
    stirred = rotations.length(heads[1:] - heads[0]) > 0.05 * rotations.length(push)
    for node in likely:
        leaders = np.flatnonzero(stirred[:, node] & (nudged != node))
        if skeleton.driven[node] and not follows[nudged == node, node]:
            continue
        if not len(leaders):
            parent[node] = 0
        elif follows[leaders, node].all():
            parent[node] = nudged[leaders[follows[leaders].sum(1).argmin()]]
    return parent
