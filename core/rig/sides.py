"""Pairs each bone with its opposite, by the skeleton's shape. Names only tip the balance.

Going down from the root, the children of two paired bones are paired with each other, and those
of an unpaired bone among themselves. Two bones pair if they mirror each other at rest or, since a
rest pose may be any pose, if the bones that hang from them have the same lengths.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..maths import Array, evenly, rotations
from .names import opposite
from .skeleton import Skeleton

# Lengths are shares of the rig's size.
SLACK = 0.02
"""How far a joint may lie from its opposite's image, beside a quarter of its bone's length."""
ALIKE = 0.1
"""The share by which two limbs' lengths may differ."""
SHORTEST_LIMB = 0.15
"""Anything shorter pairs by its lengths alone only if they agree all but exactly."""
OUT_OF_PLACE = 0.01
"""The cost of pairing by lengths, over that of pairing exact mirror images."""
NAME_BONUS = 0.008
"""What opposite names take off the cost. It is less than that, so a clear shape overrules them."""
TRAIT_COST = 0.002
"""For each difference in kind. It tells apart the coincident bones of a control rig."""
SQUARE = 0.05
"""In radians: a plane this near an axis of the armature is taken to be square to it."""
LEAST_PAIRED = 0.5
"""Pairs that are shorter than this in all are chance, as a lone hand's outer fingers are."""
MOST_RIVALS = 24
"""Among more siblings than this, a bone is compared only with the nearest."""
MOST_PLANES, MOST_VOTERS = 8, 200
"""The pairs of branches whose planes are tried, and the bones that vote on them."""


@dataclass(frozen=True)
class Plane:
    """A mirror."""

    normal: Array
    point: Array

    @cached_property
    def matrix(self) -> Array:
        """Its 4 x 4 reflection."""
        matrix = np.eye(4)
        matrix[:3, :3] -= 2 * np.outer(self.normal, self.normal)
        matrix[:3, 3] = 2 * (self.point @ self.normal) * self.normal
        return matrix

    def image(self, points: Array) -> Array:
        """Where it shows some points."""
        return rotations.apply(self.matrix, points)


def find_sides(skeleton: Skeleton, given: dict[int, int]) -> tuple[Array, Plane]:
    """Each node's opposite, or itself, and the plane between them. `given` ones stand."""
    shape = _Shape(skeleton)
    plane = shape.likeliest_plane(given)
    for _ in range(2):  # The first pairs give a truer plane, in which close fingers can be told.
        partner = _Pairing(shape, plane, given).run()
        plane = shape.plane_between(partner) or plane
    is_paired, lengths = partner != np.arange(len(partner)), shape.links[:, 1]
    is_hinted = bool(given) or (is_paired & (partner == shape.named)).any()
    if not is_hinted and lengths @ is_paired < LEAST_PAIRED:
        partner = np.arange(len(partner))
    return partner, Plane(plane.normal, plane.point * skeleton.size)


def unlikeness(a: Array, b: Array) -> Array:
    """How much two limbs differ in the lengths of their links. Twins do by under ALIKE of those."""
    return np.asarray(np.abs(a - b).sum(-1))


class _Shape:
    """What bones are compared by."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.tree = tree = skeleton.tree
        self.parent = skeleton.parent.clip(0)
        self.heads = skeleton.rest[:, :3, 3] / skeleton.size
        middles = tree.totals(self.heads) / tree.sizes[:, None]
        tails = skeleton.rest_tails / skeleton.size
        middles[tree.sizes == 1] = tails[tree.sizes == 1]
        self.points = np.stack([self.heads, tails, middles], 1)
        """The head, the tail, and the middle of the branch. Importers point tails anywhere."""
        self.gaps = rotations.length(self.heads - self.heads[self.parent]) * (self.parent > 0)
        self.links = np.zeros((len(skeleton), 4))
        """The distance from the parent, and then from joint to joint down the main line."""
        self.links[:, 0] = self.gaps
        for node in reversed(range(1, len(skeleton))):
            if children := tree.children[node]:
                heir = max(children, key=lambda child: (tree.sizes[child], self.links[child].sum()))
                self.links[node, 1:] = self.links[heir, :-1]
            else:
                self.links[node, 1] = skeleton.length[node] / skeleton.size
        counts = [len(children) for children in tree.children]
        kinds = skeleton.deform, skeleton.driven, skeleton.locked, skeleton.connected
        self.traits = np.stack([*kinds, np.log1p(counts), np.log(tree.sizes)], 1)
        self.axes = skeleton.rest[:, :3, 0]
        numbers = skeleton.numbers
        self.named = np.array([numbers.get(opposite(n, numbers) or "", 0) for n in skeleton.names])

    def plane_between(self, partner: Array) -> Plane | None:
        """The plane that best parts some pairs. One that stands askew has little say."""
        nodes = np.flatnonzero(partner > np.arange(len(partner)))
        one, other = self.heads[nodes], self.heads[partner[nodes]]
        if not np.any(rotations.length(one - other) > SLACK / 10):
            one, other = self.points[nodes, 1], self.points[partner[nodes], 1]
        if not np.any(across := one - other):
            return None
        ways, middles = rotations.unit(across), (one + other) / 2
        weights = rotations.length(across)
        normal = ways[np.argmax(weights > weights.max() / 20)]  # The pair nearest to the root.
        for _ in range(3):
            agreement = ways @ normal
            trust = weights * np.exp((np.abs(agreement) - 1) / 0.005)
            normal = rotations.unit((trust * np.sign(agreement)) @ ways)
        return Plane(_squared(normal), trust @ middles / trust.sum())

    def likeliest_plane(self, given: dict[int, int]) -> Plane:
        """Of the planes between like branches, the one that shows most joints where others are."""
        sizes, twins = self.tree.sizes, list[tuple[int, int]]()
        for children in self.tree.children:
            largest = sorted(children, key=lambda child: -sizes[child])[:MOST_PLANES]
            twins += combinations(largest, 2)
        a, b = np.array(twins, int).reshape(-1, 2).T
        length = self.links[a].sum(1) + self.links[b].sum(1)
        promise = (length - 8 * unlikeness(self.links[a], self.links[b])) * np.minimum(
            sizes[a], sizes[b]
        ) ** 0.5
        best = np.argsort(-promise, kind="stable")[:MOST_PLANES]
        planes = [Plane(np.eye(3)[0], np.median(self.heads[1:], 0))]
        for one, other in zip(self.points[a[best]], self.points[b[best]], strict=True):
            for row in (0, 2):
                if (normal := rotations.unit(one[row] - other[row])).any():
                    planes.append(Plane(_squared(normal), (one[row] + other[row]) / 2))
        hinted = np.where(self.named > 0, self.named, np.arange(len(sizes)))
        hinted[list(given)] = list(given.values())
        hint = self.plane_between(hinted)
        planes += [hint] if hint else []
        voters = 1 + np.argsort(-self.links[1:, :2].sum(1), kind="stable")[: 2 * MOST_VOTERS]
        voters = voters[evenly(len(voters), MOST_VOTERS)]
        weights = self.links[voters, :2].sum(1)

        def score(plane: Plane) -> float:
            images = plane.image(self.heads[voters])
            misses = _distances(images, self.heads[1:]).min(1)
            is_aside = rotations.length(images - self.heads[voters]) > 2 * SLACK
            votes = (np.exp(-((misses / SLACK) ** 2)) - 0.25) @ (weights * is_aside)
            # A bone from which most of the body hangs lies in its middle.
            votes -= 3 * weights @ (is_aside & (sizes[voters] > 0.6 * len(sizes)))
            # A beast's front may mirror its back too. Then names decide, or Blender's custom.
            favoured = hint.normal if hint else np.eye(3)[0]
            return float(
                votes + (0.2 if hint else 0.02) * weights.sum() * (plane.normal @ favoured) ** 2
            )

        return max(planes, key=score)


class _Pairing:
    """One pass down a skeleton."""

    def __init__(self, shape: _Shape, plane: Plane, given: dict[int, int]) -> None:
        self._shape, self._images = shape, plane.image(shape.points)
        self._aside = rotations.length(self._images - shape.points)
        self._axes = shape.axes @ plane.matrix[:3, :3]
        self._partner = np.full(len(shape.heads), -1)
        self._partner[[0, *given]] = [0, *given.values()]

    def run(self) -> Array:
        """Each node's opposite, or itself."""
        shape, partner, children = self._shape, self._partner, self._shape.tree.children
        waiting = [(a, int(partner[a])) for a in np.flatnonzero(partner >= np.arange(len(partner)))]
        while waiting:
            a, b = waiting.pop()
            ours, theirs = (self._free(children[node]) for node in (a, b))
            waiting += self._match(ours, theirs, a, b, are_siblings=True)
            # One side may have a bone more on the way, such as a twist bone.
            ours, theirs = self._free(ours), self._free(theirs)
            ours_below = self._free([child for node in ours for child in children[node]])
            theirs_below = self._free([child for node in theirs for child in children[node]])
            waiting += self._match(ours, theirs_below, a, b, are_siblings=False)
            if a != b:
                waiting += self._match(ours_below, theirs, a, b, are_siblings=False)
                waiting += self._match(ours_below, theirs_below, a, b, are_siblings=False)
            else:
                middle = self._free(ours)
                partner[middle] = middle
                waiting += [(node, node) for node in middle]
        nodes = np.arange(len(partner))
        partner = np.where(partner < 0, nodes, partner)
        # Wherever they hang, two bones that are left over pair if names and places both agree.
        is_left = (partner == nodes) & (self._partner < 0) & (shape.named[shape.named] == nodes)
        is_left &= rotations.length(shape.heads - self._images[shape.named, 0]) < 2 * SLACK
        return np.where(is_left & is_left[shape.named] & (nodes > 0), shape.named, partner)

    def _free(self, nodes: list[int]) -> list[int]:
        return [node for node in nodes if self._partner[node] < 0]

    def _match(
        self, ours: list[int], theirs: list[int], above: int, other: int, are_siblings: bool
    ) -> list[tuple[int, int]]:
        """Pair some bones with some others, cheapest first."""
        if not (ours and theirs) or (ours == theirs and len(ours) < 2):
            return []
        if len(theirs) <= MOST_RIVALS:
            a, b = np.repeat(ours, len(theirs)), np.tile(theirs, len(ours))
        else:
            spots, images = self._shape.points[ours, :2].mean(1), self._images[theirs, :2].mean(1)
            near = _distances(spots, images).argpartition(MOST_RIVALS)[:, :MOST_RIVALS].ravel()
            a, b = np.repeat(ours, MOST_RIVALS), np.array(theirs)[near]
        costs, pairs = self._costs(a, b, above, other, are_siblings), []
        order = np.lexsort((b, a, costs.round(4)))[: np.isfinite(costs).sum()]
        for one, two in zip(a[order].tolist(), b[order].tolist(), strict=True):
            if self._partner[one] < 0 and self._partner[two] < 0:
                self._partner[[one, two]] = two, one
                pairs.append((one, two))
        return pairs

    def _costs(self, a: Array, b: Array, above: int, other: int, are_siblings: bool) -> Array:
        """What each pair would cost, under the nodes `above` and `other`. Infinite is no pair."""
        shape, offsets = self._shape, self._shape.points[a] - self._images[b]
        drift = (shape.heads[above] - self._images[other, 0]) * (above != other)
        misses = np.minimum(rotations.length(offsets), rotations.length(offsets - drift))
        head, beyond = misses[:, 0], misses[:, 1:].min(1)
        lengths = (shape.links[a] + shape.links[b]) / 2
        aside = np.minimum(self._aside[a], self._aside[b])
        fits = (head < SLACK + lengths[:, 0] / 4) & (beyond < SLACK + lengths[:, :2].sum(1) / 3)
        fits |= head < np.minimum(aside[:, 0] / 20, SLACK / 4)
        unlike, whole = unlikeness(shape.links[a], shape.links[b]), lengths.sum(1)
        is_alike, is_named = unlike < ALIKE * whole, shape.named[a] == b
        if above == other:  # Here a bone may be its own image, as a spine is, and a tail beside it.
            fits &= (aside > 2 * misses + SLACK / 10).any(1)
            is_limb = (whole > SHORTEST_LIMB) & (shape.tree.sizes[a] > 1)
            is_alike &= is_limb | (unlike < ALIKE / 20 * whole)
            is_alike &= np.maximum(self._aside[a, 2], self._aside[b, 2]) > SLACK
            is_alike &= rotations.length(shape.points[a, 2] - shape.points[b, 2]) > SLACK
            is_alike &= np.abs(shape.traits[a] - shape.traits[b])[:, -1] < np.log(2)
        costs = np.minimum(
            np.where(fits, head + beyond / 3 + misses[:, 1] / 20 + unlike / 3, np.inf),
            np.where((is_alike | is_named) & are_siblings, OUT_OF_PLACE + 3 * unlike, np.inf),
        )
        rolled = np.sin(2 * np.arccos(rotations.dot(shape.axes[a], self._axes[b]).clip(-1, 1)))
        traits = (
            np.abs(shape.traits[a] - shape.traits[b]).clip(max=1).sum(1) + rolled[:, 0] ** 2 / 4
        )
        # A bone is kept for its namesake, where that lies as well and hangs one step further down.
        for one in (a, b):
            named = shape.named[one]
            own = rotations.length(shape.points[one, :2] - self._images[named, :2]).sum(1)
            is_kept = (named > 0) & ~is_named & (own <= misses[:, :2].sum(1) + 1e-6)
            is_kept &= np.isin(shape.parent[shape.parent[named]], (above, other))
            costs[is_kept & (self._partner[named] < 0)] = np.inf
        return np.where(a == b, np.inf, costs + TRAIT_COST * traits - NAME_BONUS * is_named)


def _distances(a: Array, b: Array) -> Array:
    return np.sqrt(((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T).clip(0))


def _squared(normal: Array) -> Array:
    axis = np.eye(3)[np.abs(normal).argmax()]
    return axis if abs(axis @ normal) > np.cos(SQUARE) else normal
