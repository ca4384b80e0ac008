"""Which bones are a body's own, and what each of them hangs from.

A rig's own hierarchy does not say. It has roots, targets and poles, which importers mark as
deforming. Its paws may have no parent, and a control rig hangs its limbs from hidden bones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths import Array, Tree, rotations
from ..rig import Skeleton

# Lengths are shares of the body's size.
SAME_PLACE = 0.002
"""Two joints this near each other are one."""
UNDER_BODY = 0.15
"""A root lies at least this far from the hips, with none of the body behind it."""
ASTRAY = 0.2
"""In a bone's lengths: a tail this far from every next joint was pointed there by an importer."""
LEAST_SKINNED = 1 / 3
"""A mesh that is weighted to a smaller share of the bones is a prop, and says nothing of them."""
ONWARD = 0.5
"""The cosine within which a loose foot carries on the line of its leg."""


@dataclass(frozen=True)
class Skin:
    """Some vertices of the meshes that go with a rig, at rest and in the armature's space."""

    points: Array
    bones: Array
    """The node that has most of each."""
    weighted: Array
    """A flag for each node: whether it has a share in any."""

    @staticmethod
    def none(nodes: int) -> "Skin":
        """That of a rig with no meshes."""
        return Skin(np.zeros((0, 3)), np.zeros(0, int), np.zeros(nodes, bool))


@dataclass(frozen=True)
class Flesh:
    """A body's bones, and its joints: each node's head, and then each node's far end."""

    skeleton: Skeleton
    skin: Skin
    world: Array
    """(frames, nodes, 4, 4): the rest pose, and then some frames of its motion, if it has any."""

    @cached_property
    def size(self) -> float:
        """The greatest extent along an axis of its joints at rest, in the armature's space."""
        return float(np.ptp(self._heads[self._deforms], axis=0).max()) or self.skeleton.size

    @cached_property
    def world_size(self) -> float:
        """The same in the world."""
        return self.size * float(rotations.length(self.world[0, 0, :3, 0]))

    @cached_property
    def parent(self) -> Array:
        """For each node of the body, the one that it hangs from, or 0. Any other node has -1."""
        parent = self._hierarchy.copy()
        parent[np.isin(parent, self.roots)] = 0
        parent[self.roots] = -1
        tree = Tree(parent)
        lengths = rotations.length(self._heads - self._heads[parent.clip(0)]) * (parent > 0)
        tops = np.flatnonzero(parent == 0)
        if not len(tops):
            return parent
        main = int(tops[(tree.totals(lengths + 1e-3 * self.size) * self._trunklike)[tops].argmax()])
        loose = [top for top in tops.tolist() if top != main]
        kept = [top for top in loose if not self._is_control(tree.branch(top), tree.branch(main))]
        parent[tree.under(np.array(loose, int))] = -1
        self._attach(parent, tree, main, kept)
        return parent

    @cached_property
    def bones(self) -> Array:
        """The body's nodes, each after the one that it hangs from."""
        order = list(self.tree.children[0])
        for node in order:
            order += self.tree.children[node]
        return np.array(order, int)

    @cached_property
    def tree(self) -> Tree:
        """The hierarchy of `parent`."""
        return Tree(self.parent)

    @cached_property
    def roots(self) -> Array:
        """Deforming bones that only carry the body about."""
        children, heads = Tree(self._hierarchy).children, self._heads
        sizes, found = Tree(self._hierarchy).sizes, []
        for top in children[0]:
            line = [top]
            while children[line[-1]]:
                below = max(children[line[-1]], key=lambda child: sizes[child])
                if not (self._is_bare[line[-1]] or self._near(heads[line[-1]], 0)):
                    break
                way = (heads[below] - heads[line[-1]]) / self.size
                ahead = (heads[self._deforms] - heads[line[-1]]) @ rotations.unit(way) / self.size
                if rotations.length(way) > UNDER_BODY:
                    found += line * bool(ahead.min() > -UNDER_BODY / 2 and sizes[below] > 3)
                    break
                line.append(below)
        return np.array(found, int)

    @cached_property
    def ends(self) -> Array:
        """Where each node ends, in its own space. Only a last bone's end is of use."""
        skeleton, parent = self.skeleton, self.parent.clip(0)
        ends = skeleton.length[:, None] * (0, 1, 0)
        came = self._heads - self._heads[parent]
        reach, axes = rotations.length(came), skeleton.rest[:, :3, :3]
        misses = rotations.length(skeleton.rest_tails[parent] - self._heads)
        inner = self.parent > 0
        if (misses < ASTRAY * reach)[inner].sum() * 3 < inner.sum():
            # An importer has guessed the lengths. Bones may still point along their limbs.
            aims = rotations.dot(axes[parent, :, 1], rotations.unit(came))[inner, 0] > 1 - ASTRAY
            onward = np.einsum("nij,ni->nj", axes, came)
            ends = (reach[:, None] * (0, 1, 0) if aims.mean() > 0.5 else onward) / 2
        if self.has_skin:
            seen = rotations.apply(np.linalg.inv(skeleton.rest)[self.skin.bones], self.skin.points)
            ways, extent = rotations.unit(ends), np.zeros(len(ends))
            np.maximum.at(extent, self.skin.bones, rotations.dot(seen, ways[self.skin.bones])[:, 0])
            ends = np.where(extent[:, None] > 0, ways * extent[:, None], ends)
        return ends

    @cached_property
    def joints(self) -> Array:
        """`joints_in` its own frames."""
        return self.joints_in(self.world)

    def joints_in(self, world: Array) -> Array:
        """(frames, 2 nodes, 3): the heads, and then the ends."""
        return np.concatenate([world[..., :3, 3], rotations.apply(world, self.ends)], -2)

    def upright(self, direction: Array) -> Array:
        """Which way is up for a body whose legs point against a direction: some axis, or Z."""
        axes = np.r_[[rotations.UP], rotations.unit(self.world[0, 0, :3, :3].T)]
        axes = axes * np.sign(axes @ direction)[:, None]
        return axes[(axes @ rotations.unit(direction)).round(3).argmax()]

    def bone_at(self, joint: int) -> int:
        """The node that a joint moves with."""
        return joint % len(self.skeleton)

    @cached_property
    def reach(self) -> Array:
        """For each node, how far it is to the farthest end below it, from joint to joint."""
        gaps = rotations.length(self._heads - self._heads[self.parent.clip(0)])
        # A last bone's length is a guess, and so counts for little.
        reach = rotations.length(self.ends).clip(max=self.size / 2) / 4
        for node in reversed(self.bones.tolist()):
            if children := self.tree.children[node]:
                reach[node] = max(reach[child] + gaps[child] for child in children)
        return (reach / self.size).round(5)

    def line(self, node: int, among: Array | None = None) -> list[int]:
        """The joints from a node to the farthest end below it, through some flagged nodes."""
        line, heads = [node], self._heads / self.size
        while below := [c for c in self.tree.children[line[-1]] if among is None or among[c]]:
            far = self.reach[below] + rotations.length(heads[below] - heads[line[-1]])
            line.append(below[int(far.round(4).argmax())])
        return [*line, line[-1] + len(self.skeleton)]

    def above(self, node: int) -> list[int]:
        """A node, and all that it hangs from."""
        line = [node]
        while self.parent[line[-1]] > 0:
            line.append(int(self.parent[line[-1]]))
        return line

    def path(self, start: int, end: int) -> list[int]:
        """The nodes from one to another."""
        up, down = self.above(start), self.above(end)
        shared = len(set(up) & set(down))
        return up[: len(up) - shared + 1] + down[: len(down) - shared][::-1]

    @cached_property
    def has_skin(self) -> bool:
        """Whether its meshes say which bones are the body."""
        return bool(self.skin.weighted[self._deforms].mean() > LEAST_SKINNED)

    @cached_property
    def turns(self) -> Array:
        """A flag for each node: whether it is ever turned from its rest, against its parent."""
        turns = rotations.from_matrix(self.world)
        own = rotations.product(rotations.inverse(turns[:, self.parent.clip(0)]), turns)
        return np.asarray(np.abs(rotations.near(own, own[:1]) - own[:1]).max((0, 2)) > 1e-3)

    @property
    def _heads(self) -> Array:
        return self.skeleton.rest[:, :3, 3]

    @cached_property
    def _deforms(self) -> Array:
        deform = self.skeleton.deform
        return deform if deform.any() else np.arange(len(deform)) > 0

    @property
    def _is_bare(self) -> Array:
        return ~self.skin.weighted & self.has_skin

    def _near(self, points: Array, others: Array | float) -> Array:
        return np.asarray(rotations.length(points - others) < SAME_PLACE * self.size)

    @cached_property
    def _trunklike(self) -> Array:
        """A weight for each node, which is least on either side of the body."""
        heads = self._heads[self._deforms]
        aside = np.abs(self._heads - (heads.min(0) + heads.max(0)) / 2).min(1)
        return np.where(aside < 0.02 * self.size, 1, 0.4)

    @cached_property
    def _hierarchy(self) -> Array:
        """Each deforming bone's nearest such ancestor. One that lies on a hidden bone stands in."""
        skeleton, deforms = self.skeleton, self._deforms
        nodes, tails = np.flatnonzero(deforms), skeleton.rest_tails
        parent = np.where(deforms, skeleton.parent, -1)
        for node in nodes[~deforms[skeleton.parent[nodes]]].tolist():
            while (up := parent[node]) > 0 and not deforms[up]:
                twins = nodes[self._near(self._heads[nodes], self._heads[up])]
                twins = twins[self._near(tails[twins], tails[up]) & (twins != node)]
                apart = [twin for twin in twins if not _hangs(parent, twin, node)]
                parent[node] = apart[0] if apart else skeleton.parent[up]
        return parent

    def _is_control(self, branch: Array, main: Array) -> bool:
        """Whether some bones that hang apart from the main ones are targets or poles."""
        if self.has_skin:
            return not self.skin.weighted[branch].any()
        if not self._deforms[1:].all():  # Whoever made the rig has said which bones deform.
            return False
        return bool(self._near(self._heads[branch, None], self._heads[main]).any())

    def _attach(self, parent: Array, loose: Tree, main: int, tops: list[int]) -> None:
        """Hang some branches from the bones that they lie nearest to, the nearest first."""
        skeleton, heads, hosts = self.skeleton, self._heads, loose.branch(main)
        is_sure = self.has_skin or not self._deforms[1:].all()
        gaps, nearest = np.full(len(tops), np.inf), np.zeros(len(tops), int)
        waiting = np.ones(len(tops), bool)
        while waiting.any():
            if len(hosts):
                lengths = rotations.length(heads[hosts] - heads[parent[hosts].clip(0)])
                lengths = np.minimum(skeleton.length[hosts], np.maximum(lengths, self.size / 3))
                ways, offsets = skeleton.rest[hosts, :3, 1], heads[tops, None] - heads[hosts]
                along = rotations.dot(offsets, ways)[..., 0].clip(0, lengths)
                misses = rotations.length(offsets - along[..., None] * ways)
                # Two paws lie near each other, and neither hangs from the other.
                is_beside = (hosts[0] != main) & (along < lengths / 2)
                misses[is_beside & (misses > SAME_PLACE * self.size)] = np.inf
                nearest = np.where(misses.min(1) < gaps, hosts[misses.argmin(1)], nearest)
                gaps = np.minimum(gaps, misses.min(1))
            first = int(np.where(waiting, gaps, np.inf).argmin())
            top, host, waiting[first] = tops[first], int(nearest[first]), False
            hosts = loose.branch(top)
            leg = heads[host] - heads[parent[max(parent[host], 0)]]
            onward = rotations.unit(leg) @ rotations.unit(heads[top] - heads[host]) > ONWARD
            if is_sure or len(hosts) > 2 or (onward and not loose.children[host]):
                parent[hosts], parent[top] = self._hierarchy[hosts], host
            else:
                hosts = hosts[:0]


def _hangs(parent: Array, node: int, above: int) -> bool:
    while node > 0 and node != above:
        node = parent[node]
    return node == above
