"""Moves feet by their legs: two-bone IK for FK limbs, and the targets for IK limbs."""

import numpy as np

from ..body.anatomy import Anatomy
from ..body.limbs import Chain, Limb
from ..maths import Array, rotations, two_bone
from ..rig import Frames


class Legs:
    """The limbs of some frames as they stand now, as seen from the root."""

    def __init__(self, anatomy: Anatomy, frames: Frames) -> None:
        self._anatomy, self._frames = anatomy, frames
        ends = [(limb.chain.shin, *limb.chain.foot)[-1] for limb in anatomy.limbs if limb.chain]
        self._world = node_matrices(anatomy, frames, ends)
        self.points = _points(anatomy, frames, self._world)
        self.ankles = self.points[:, [columns[0] for columns in anatomy.limb_points]]
        self.hips, self._held = frames.hips.copy(), self.ankles
        self._swayed = np.tile(rotations.IDENTITY, (1, len(anatomy.limbs), 1))
        skeleton = anatomy.layout.skeleton
        for number, limb in enumerate(anatomy.limbs):
            if limb.hip in self._world and not skeleton.swayed[limb.hip]:
                self.hips[:, number] = self._world[limb.hip][:, :3, 3]

    def after(self, swayed: Array) -> "Legs":
        """These limbs, once the spine has turned each one's bones, and none of its handles."""
        legs = Legs(self._anatomy, self._frames)
        legs._held, legs._swayed = self.ankles, swayed
        return legs

    def move(self, goal: Array, turn: Array) -> None:
        """Put each ankle at a goal (frames, limbs, 3) and turn its foot, in the frames themselves.

        Both its IK handles and its FK chain are moved, since either may be in force.
        """
        for number, limb in enumerate(self._anatomy.limbs):
            _move_handles(
                self._anatomy,
                self._frames,
                limb,
                self._held[:, number],
                goal[:, number] - self._held[:, number],
                turn[:, number],
            )
            level = rotations.between(self._swayed[:, number], turn[:, number])
            _move_chain(
                self._anatomy,
                self._frames,
                self._world,
                limb,
                goal[:, number] - self.ankles[:, number],
                level,
            )


def node_matrices(anatomy: Anatomy, frames: Frames, nodes: list[int]) -> dict[int, Array]:
    """The matrices of the placed nodes, some others and all between, as seen from the root."""
    skeleton = anatomy.layout.skeleton
    placed = rotations.transform(frames.at, frames.turn, frames.size).swapaxes(0, 1)
    world = dict(zip(anatomy.placed.tolist(), placed, strict=True))

    def matrix(node: int) -> Array:
        if node not in world:
            above = matrix(int(skeleton.parent[node]))
            world[node] = above @ (skeleton.offset[node] @ skeleton.local(frames, node))
        return world[node]

    for node in nodes:
        matrix(node)
    return world


def _points(anatomy: Anatomy, frames: Frames, world: dict[int, Array]) -> Array:
    """Where the contact points are. Where constraints decide, their mixed places stand in."""
    skeleton, points = anatomy.layout.skeleton, frames.points.copy()
    ends = [end for limb in anatomy.limbs for end in limb.ends]
    for column, node in enumerate(anatomy.points.tolist()):
        if node in world and not skeleton.swayed[node]:
            points[:, column] = rotations.apply(world[node], ends[column])
    return points


def _move_handles(
    anatomy: Anatomy, frames: Frames, limb: Limb, ankle: Array, shift: Array, turn: Array
) -> None:
    for column in np.flatnonzero(np.isin(anatomy.placed, limb.handles)):
        frames.at[:, column] = ankle + shift + rotations.rotate(turn, frames.at[:, column] - ankle)
        frames.turn[:, column] = rotations.product(turn, frames.turn[:, column])


def _move_chain(
    anatomy: Anatomy, frames: Frames, world: dict[int, Array], limb: Limb, shift: Array, turn: Array
) -> None:
    if limb.chain:
        chain = limb.chain
        length = anatomy.layout.skeleton.length[chain.shin]
        own = limb.ends[0] if chain.shin == limb.points[0] else np.array([0, length, 0])
        end = rotations.apply(world[chain.shin], own)
        end = world[chain.foot[0]][:, :3, 3] if chain.foot else end
        hip, knee = _reach(chain, world, end, shift)
        level = rotations.product(rotations.inverse(rotations.product(hip, knee)), turn)
        for node, change in zip(
            (chain.hip, chain.knee, *chain.foot), (hip, knee, level), strict=False
        ):
            seen = rotations.from_matrix(world[node])
            local = rotations.seen_from(seen, change)
            frames.rotation[:, node] = rotations.unit(
                rotations.product(frames.rotation[:, node], local)
            )


def _reach(
    chain: Chain, world: dict[int, Array], ankle: Array, shift: Array
) -> tuple[Array, Array]:
    """Two-bone IK: the turns of the hip and of the knee that move the ankle by `shift`."""
    hip, knee = (world[node][:, :3, 3].astype(float) for node in (chain.hip, chain.knee))
    hinge = rotations.rotate(rotations.from_matrix(world[chain.hip]), chain.hinge)
    return two_bone(knee - hip, ankle - knee, ankle + shift - hip, hinge)
