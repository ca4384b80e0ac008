"""What is known of a rig's body, and how a recording is measured by it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..maths import Array, cubic, floor, heading, linear, rotations
from ..model import RATE, Motion
from ..rig import Layout, Recording
from ..rig.table import AIRBORNE_WEIGHT, Frames
from .carriers import Carriers
from .contact import clearance, planted
from .limbs import Limb, limb_ends, limb_numbers

ABOVE_HIPS = 0.2
"""In body heights. A control that is nearer to the hips than this may move the legs."""


@dataclass(frozen=True)
class Anatomy:
    """What a capture learned about a rig, by which any clip of it is measured."""

    layout: Layout
    carriers: Carriers
    body: Array
    body_importance: Array
    matched: Array
    importance: Array
    height: float
    reference: Array
    spot: Array
    """The placement of every clip that is animated on the spot."""
    limbs: tuple[Limb, ...]
    fps: float
    spine: tuple[int, ...] = ()
    """An animal's, from its pelvis to its chest, if its own keys turn it."""
    neck: tuple[int, ...] = ()
    """And on to its head."""
    upper: Array = field(default_factory=lambda: np.zeros(0, int))
    """The keyed nodes of the chest, arms, head and tail: those that move no foot."""

    @property
    def units(self) -> Array:
        """What turns a placement in body heights into one in Blender's units."""
        return np.array([self.height, self.height, 1])

    @property
    def hips(self) -> int:
        """Which of the carriers is the first that stands on the stage."""
        return int(np.argmin(self.carriers.stage[self.carriers.nodes]))

    @cached_property
    def placed(self) -> Array:
        """The carriers, then the constrained bones from which FK limbs hang."""
        skeleton, nodes = self.layout.skeleton, self.carriers.nodes.tolist()
        for limb in self.limbs:
            node = limb.chain.hip if limb.chain else 0
            while node > 0 and node not in nodes:
                if skeleton.driven[node] or skeleton.parent[node] == 0:
                    nodes.append(node)
                else:
                    node = int(skeleton.parent[node])
        return np.array(nodes, int)

    @cached_property
    def bearing(self) -> Array:
        """A flag for each node: whether it moves a point that may touch the floor."""
        ends = [(limb.chain.shin, *limb.chain.foot)[-1] for limb in self.limbs if limb.chain]
        ends += [handle for limb in self.limbs for handle in limb.handles]
        return self.layout.skeleton.tree.above(np.array(ends, int))

    @cached_property
    def points(self) -> Array:
        """The bones whose ends may touch the floor, limb by limb."""
        return np.array([point for limb in self.limbs for point in limb.points], int)

    @cached_property
    def limb_points(self) -> list[Array]:
        """Each limb's share of `points`."""
        ends = np.cumsum([len(limb.points) for limb in self.limbs], dtype=int)
        return np.split(np.arange(len(self.points)), ends)[:-1]

    @cached_property
    def on_skin(self) -> Array:
        """A flag for each of `points`: whether it is on the skin, rather than at a bone's end."""
        flags = (np.arange(len(limb.points))[::-1] < limb.on_skin for limb in self.limbs)
        return np.concatenate([np.zeros(0, bool), *flags])

    @property
    def limb_of(self) -> Array:
        """For each of `points`, the number of its limb."""
        return limb_numbers(self.limbs)

    def upper_body(self, world: Array) -> Array:
        """`upper`, from the nodes' matrices in some frames."""
        skeleton, heads = self.layout.skeleton, world[..., :3, 3]
        hips = [limb.hip for limb in self.limbs] or self.carriers.nodes[self.hips :][:1]
        away = rotations.length(heads[:, :, None] - heads[:, None, hips]).min(2)
        above = heads[..., 2] - heads[:, hips, 2].min(1, keepdims=True)
        is_far = np.quantile(away, 0.9, axis=0) > ABOVE_HIPS * self.height
        is_up = np.quantile(above, 0.5, axis=0) > -ABOVE_HIPS * self.height / 2
        carries = self.bearing | skeleton.tree.above(np.array(hips, int)) | self.carriers.stage
        is_upper = skeleton.tree.under(np.flatnonzero(is_far & is_up & ~carries))
        return np.flatnonzero(is_upper & self.layout.keyed.any(1))

    def root(self, recording: Recording) -> Array:
        """Where the body stands in each frame."""
        joints = self.layout.skeleton.tails(recording.world, self.body)
        return heading.root_track(joints, self.body_importance, self.reference, self.fps)

    def travels(self, recording: Recording, root: Array) -> bool:
        """Whether a clip goes somewhere. Long strides swing a slim body's heading, not its hips."""
        turns = rotations.from_matrix(recording.world[: recording.clip.count, self.body[0]])
        turns = rotations.between(turns[0], turns)
        yaw = np.unwrap(2 * np.arctan2(turns[:, 3], turns[:, 0]))
        return heading.travels(np.c_[root[: len(yaw), :2], yaw], self.height)

    def measure(self, recording: Recording, root: Array | None) -> tuple[Frames, Motion]:
        """A recording for the bake and for the solver. With no `root`, it is on the spot."""
        skeleton, world = self.layout.skeleton, recording.world
        points = limb_ends(world, self.limbs)
        above = clearance(world, self.body, self.points, points) / self.height
        own, contact = ~self.on_skin, np.zeros(above.shape, np.float32)
        contact[:, own] = planted(
            points[:, own] / self.height, above[:, own], self.limb_of[own], self.fps, root is None
        )[0]
        root = np.tile(self.spot, (len(world), 1)) if root is None else root
        steps = np.diff(points, axis=0) if len(points) > 1 else np.zeros_like(points)
        steps = np.concatenate([steps[:1], steps])[: len(points)]
        placed = world[:, self.placed]
        facing = rotations.about(rotations.UP, -root[:, 2:])
        axes = placed[..., :3, :3]
        frames = Frames(
            **vars(recording.pose),
            at=floor.to_root(root, placed[..., :3, 3]),
            turn=rotations.product(facing, rotations.from_matrix(placed)),
            size=np.linalg.norm(axes, axis=-2) * np.sign(np.linalg.det(axes))[..., None],
            points=floor.to_root(root, points),
            hips=floor.to_root(root, world[..., :3, 3][:, [limb.hip for limb in self.limbs]]),
            slide=floor.to_root(root * (0, 0, 1), steps) * (contact + AIRBORNE_WEIGHT)[..., None],
            rise=points[..., 2] * (contact + AIRBORNE_WEIGHT),
            contact=contact,
        )
        rows = np.arange(0, len(world) - 1 + 1e-6, self.fps / RATE)
        joints = floor.to_root(root, skeleton.tails(world, self.matched)) / np.float32(self.height)
        feet = np.zeros((len(world), len(self.limbs)), np.float32)
        for limb, columns in enumerate(self.limb_points):
            feet[:, limb] = contact[:, columns].max(1)
        structural = [extra.structural for extra in self.layout.switches]
        states = np.rint(recording.pose.switches[np.rint(rows).astype(int)][:, structural])
        motion = Motion(
            joints=cubic(joints, rows),
            root=cubic(floor.between(root[0], root) / self.units, rows),
            importance=self.importance,
            contacts=linear(feet, rows),
            switches=np.array([hash(tuple(state)) % 2**31 for state in states.tolist()]),
            weight=recording.clip.weight,
            period=recording.clip.period / self.fps,
        )
        return frames, motion
