"""Finds the limbs that touch the floor, how to move them, and when they are planted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths import Array, Tree, evenly, rotations
from ..rig import Pose, Skeleton
from .carriers import Carriers
from .flesh import Flesh
from .joints import two_segments

LEAST_CONTACT = 0.01
"""The share of frames that a limb must be planted to be a foot, so a stray touch is none."""
HIGHEST_ANKLE = 0.25
"""In body heights: a joint above this is no ankle, however low an importer put its tail."""
SHORTEST_LIMB = 0.12
"""In body heights: a shorter pair of segments is a finger or a toe."""
ASTRAY = 0.5
"""In a bone's lengths: a tail this far from the next joint was pointed there by an importer."""
DEEPEST_SOLE = 0.12
"""In body heights: the most that a sole lies under a limb's last joint."""
LEAST_BEND = 0.12
"""In radians: a line of bones that never bends this far is a rod, and no limb."""
SAMPLED_FRAMES = 24
"""Enough to see which of a limb's joints bend."""
MOST_LINKS = 32
"""Bones from a tip within which its limb is looked for. A longer line is a rope."""
MOST_BESIDE = 256
"""Bones that are sampled to tell whether a limb has met the trunk."""


@dataclass(frozen=True)
class Chain:
    """Two segments that bend at a knee, and whatever lies past the ankle."""

    hip: int
    knee: int
    shin: int
    """The bone that ends at the ankle."""
    foot: tuple[int, ...]
    hinge: Array
    """The axis about which the knee bends, in the hip bone's space."""


@dataclass(frozen=True)
class Limb:
    """A leg, or an arm that the body leans on."""

    name: str
    points: Array
    """The bones whose ends may touch the floor, from the ankle outward."""
    ends: Array
    """(points, 3): each of those ends, in its bone's space."""
    hip: int
    """The bone of the body at whose head it hangs."""
    segments: tuple[float, float]
    """The lengths from there to the knee, and on to the ankle."""
    chain: Chain | None
    """The bones to turn, for FK."""
    handles: Array
    """The carriers to move, for IK."""
    on_skin: int = 0
    """How many of its points, the last ones, are a heel or a toe's tip on its skin."""

    @property
    def is_stuck(self) -> bool:
        """Whether constraints move it, and no controls were found by which to plant it."""
        return not (self.chain or len(self.handles))


@dataclass(frozen=True)
class Survey:
    """A few poses of a rig, from which its limbs are told."""

    flesh: Flesh
    carriers: Carriers
    body: Array
    pose: Pose
    world: Array
    height: float

    @property
    def skeleton(self) -> Skeleton:
        """The rig's."""
        return self.flesh.skeleton

    def limbs(self, bones: Array) -> list[Limb]:
        """The limbs that end at or below some bones, each once."""
        lines = (
            self._line(int(bone), self.flesh.parent, self.flesh.tree, self._inside)
            for bone in bones
        )
        found = {chain.knee: chain for chain in map(self._chain, lines) if chain}
        return [self._limb(chain) for chain in found.values()]

    def tips(self) -> Array:
        """The body's bones that have no other below them."""
        return self.body[self.flesh.tree.totals(self._inside)[self.body] == 1]

    @cached_property
    def _inside(self) -> Array:
        return np.isin(np.arange(len(self.skeleton)), self.body)

    @cached_property
    def _carries(self) -> Array:
        return np.isin(np.arange(len(self.skeleton)), self.carriers.nodes)

    @cached_property
    def _tails(self) -> Array:
        return self.skeleton.tails(self.world, np.arange(len(self.skeleton)))

    def _limb(self, chain: Chain) -> Limb:
        skeleton, points = self.skeleton, np.array([chain.shin, *chain.foot[:3]])
        name = skeleton.names[chain.foot[0] if chain.foot else chain.shin]
        ends = self._ends(chain)[: len(points)]
        foot = rotations.apply(self.world[:, points], ends)
        ankle = foot[:, 0]
        joints = np.stack([*(self.world[:, n, :3, 3] for n in (chain.hip, chain.knee)), ankle])
        upper, lower = np.median(rotations.length(np.diff(joints, axis=0)), axis=1).tolist()
        riders = self.carriers.nodes[~self.carriers.stage[self.carriers.nodes]]
        riders = riders[~skeleton.tree.holds(riders, chain.knee)]
        handles = riders[self._holding(riders, foot)]
        # A foot that does not hang from its shin is one of the handles.
        own = tuple(bone for bone in chain.foot if skeleton.tree.holds(chain.shin, bone))
        limb = Limb(
            name, points, ends, chain.hip, (upper, lower), replace(chain, foot=own), handles
        )
        if all(map(self._obeys_keys, (chain.hip, chain.knee))):
            return limb
        # Constraints move these bones, so look for the FK controls that they copy.
        driven = skeleton.driven
        controls = np.flatnonzero(~driven & ~skeleton.deform)
        for control in controls[self._holding(controls, foot[:, :1])]:
            other = self._chain(
                self._line(int(control), skeleton.parent, skeleton.tree, ~driven | self._idle)
            )
            if other and self._turning[other.knee] and not driven[[other.hip, other.knee]].any():
                controls_past_ankle = tuple(bone for bone in other.foot if not driven[bone])
                return replace(limb, chain=replace(other, foot=controls_past_ankle))
        return replace(limb, chain=None)

    def _obeys_keys(self, node: int) -> bool:
        """Whether a bone is turned by its own keys, as it is while its IK is switched off."""
        is_driven = self.skeleton.driven[node]
        return bool(not is_driven or (self._turning[node] and self._is_plain(node)))

    def _is_plain(self, node: int) -> bool:
        local = self.skeleton.offset[node] @ self.skeleton.local(self.pose, node)
        plain = self.world[:, self.skeleton.parent[node]] @ local
        return bool(
            np.abs(plain - self.world[:, node]).max() < 1e-3 * np.abs(plain[:, :3, :3]).max()
        )

    @cached_property
    def _idle(self) -> Array:
        """Bones between two controls whose constraints move nothing, as above Rigify's FK foot."""
        skeleton, idle = self.skeleton, np.zeros(len(self.skeleton), bool)
        for node in np.flatnonzero(skeleton.driven & ~skeleton.driven[skeleton.parent]):
            idle[node] = self._is_plain(node)
        return idle

    @cached_property
    def _floor(self) -> float:
        return float(np.quantile(self.world[:, self.body, 2, 3].min(1), 0.25))

    @cached_property
    def _turning(self) -> Array:
        return np.ptp(self.pose.rotation, axis=0).max(-1) > 1e-3

    def _ends(self, chain: Chain) -> Array:
        """Where the shin and the foot's bones end: at their tails, if those follow the limb.

        Where they do not, each ends at the next joint, and the last on the floor under its head.
        """
        skeleton, bones = self.skeleton, [chain.shin, *chain.foot]
        tails = skeleton.length[bones, None] * (0, 1, 0)
        joints = rotations.apply(
            np.linalg.inv(skeleton.rest[bones[:-1]]), skeleton.rest[bones[1:], :3, 3]
        )
        if (rotations.length(joints - tails[:-1]) <= ASTRAY * skeleton.length[bones[:-1]]).all():
            return tails
        last = self.world[:, bones[-1]].astype(float)
        above = last[:, 2, 3] - self._floor
        is_low = above <= np.quantile(above, 0.25)
        down = np.linalg.inv(last[is_low, :3, :3]) @ -rotations.UP
        depth = above[is_low].clip(0, DEEPEST_SOLE * self.height)
        return np.r_[joints, [(down * depth[:, None]).mean(0)]]

    def _holding(self, nodes: Array, foot: Array) -> Array:
        """Which of some nodes hold any point of a foot. A paw's target does not hold its hock."""
        return np.any([self._holding_point(nodes, point) for point in foot.swapaxes(0, 1)], axis=0)

    def _holding_point(self, nodes: Array, point: Array) -> Array:
        """Which of some nodes lie near a point and, for part of the time, move as one with it."""
        matrices = self.world[:, nodes].astype(float)
        offset = point[:, None] - matrices[..., :3, 3]
        seen = rotations.rotate(rotations.inverse(rotations.from_matrix(matrices)), offset)
        held = rotations.length(np.diff(seen, axis=0)) < 0.002 * self.height
        held &= rotations.length(offset[1:]) < 0.15 * self.height
        stride = rotations.length(np.diff(point, axis=0))[:, None]
        return (held * stride).sum(0) >= 0.1 * stride.sum() if stride.any() else held.all(0)

    def _line(self, bone: int, parent: Array, tree: Tree, allowed: Array) -> list[int]:
        """The bones from where a limb leaves the trunk to its farthest tip below `bone`."""
        heads, tails = self.world[0, :, :3, 3], self._tails[0]
        branch = tree.branch(bone)
        reach = rotations.length(tails[branch] - heads[bone]) * allowed[branch]
        line = [int(branch[reach.argmax()]) if reach.any() else bone]
        while len(line) < MOST_LINKS:
            up = int(parent[line[0]])
            if (
                up <= 0
                or not allowed[up]
                or (self._carries[up] and parent[up] in (0, self.skeleton.parent[up]))
            ):
                break
            if len(tree.children[up]) > 1:
                beside = tree.beside(up, line[0], MOST_BESIDE)
                gaps = rotations.length(tails[beside[allowed[beside]]] - heads[line[0]])
                if (gaps > 0.25 * self.height).sum() > 1:
                    break
            line.insert(0, up)
        return line

    def _chain(self, line: list[int]) -> Chain | None:
        places = np.concatenate([self.world[..., :3, 3][:, line], self._tails[:, line[-1:]]], 1)
        if rotations.length(np.diff(places[0], axis=0)).sum() < SHORTEST_LIMB * self.height:
            return None
        found = two_segments(places[evenly(len(places), SAMPLED_FRAMES)] / self.height)
        if not found or found.length < SHORTEST_LIMB:
            return None
        hip, knee, ankle = found.joints
        ways = rotations.unit(np.diff(places[:, found.joints], axis=1))
        if rotations.length(ways[:, 0] - ways[:, 1]).max() < LEAST_BEND:
            return None
        axis = np.cross(places[:, knee] - places[:, hip], places[:, ankle] - places[:, knee])
        turned = rotations.inverse(rotations.from_matrix(self.world[:, line[hip]]))
        hinge = rotations.unit(rotations.rotate(turned, axis).sum(0))
        return Chain(line[hip], line[knee], line[ankle - 1], tuple(line[ankle:]), hinge)


def limb_numbers(limbs: Sequence[Limb]) -> Array:
    """For each point of some limbs, which of them it is on."""
    return np.repeat(np.arange(len(limbs)), [len(limb.points) for limb in limbs])


def limb_ends(world: Array, limbs: Sequence[Limb]) -> Array:
    """(frames, points, 3): the points of some limbs that may touch the floor."""
    bones = np.array([point for limb in limbs for point in limb.points], int)
    ends = np.array([end for limb in limbs for end in limb.ends], world.dtype).reshape(-1, 3)
    return rotations.apply(world[:, bones], ends)
