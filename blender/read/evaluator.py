"""Finds where a pose puts every bone, without touching the user's scene or its meshes."""

from contextlib import ExitStack
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.maths import Array, linear, rotations
from ...core.rig import Layout, Pose, Resting
from ..animation import Curves, read_pose
from .stage import Stage

BITES = 1e-4
"""In radians, or a share of the rig's size: a limit that moves a bone less has not been met."""


class Evaluator(ExitStack):
    """Plain rigs are posed in numpy. For the rest, Blender plays a copy on a stage.

    The copy lasts until the `with` block ends.
    """

    def __init__(self, rig: Object, layout: Layout, resting: Resting) -> None:
        super().__init__()
        self.rig, self.layout, self._resting = rig, layout, resting

    @cached_property
    def stage(self) -> Stage:
        """The copy, which is made when it is first needed."""
        return Stage(self.rig, self.layout, self._resting, self)

    def world(self, pose: Pose, start: int = 0) -> Array:
        """World matrices (frames, nodes, 4, 4). Other objects play from the frame `start`."""
        skeleton = self.layout.skeleton
        scaled = not skeleton.plain_scale and np.abs(pose.scale[:, 1:] - 1).max() > 1e-4
        if not (skeleton.needs_blender or scaled):
            return skeleton.world(pose)
        _, posed = self.stage.play(pose, start + np.arange(len(pose)))
        placed = (skeleton.offset[0] @ skeleton.local(pose, 0)).astype(np.float32)[:, None]
        return np.concatenate([placed, placed @ posed], 1)

    def spaces(self, frames: Array) -> Array:
        """Where its parent and its constraints put the object's own channels, in some frames."""
        whole, rest = (
            np.arange(int(frames.min() // 1), int(frames.max() // 1) + 2),
            read_pose(self.layout, {}, np.zeros(1)),
        )
        placed = self.stage.play(rest[0 * whole], whole)[0].astype(float)
        return linear(placed, frames - whole[0]) @ np.linalg.inv(
            self.layout.skeleton.local(rest, 0)
        )

    def read(self, clip: Curves, frames: Array) -> Pose:
        """A clip's pose in some frames, with any travel that is keyed on what carries the rig."""
        pose, skeleton = read_pose(self.layout, clip, frames), self.layout.skeleton
        if self.layout.is_carried:
            skeleton.move(pose, self.spaces(frames) @ np.linalg.inv(skeleton.offset[0]))
        return pose

    def settled(self, pose: Pose) -> tuple[Pose, Array]:
        """A pose, changed in place to keep within its bones' limits, and its world matrices."""
        skeleton, world = self.layout.skeleton, self.world(pose)
        for node in np.flatnonzero(skeleton.limited).tolist():
            space = world[:, skeleton.parent[node]] @ skeleton.offset[node]
            local = np.linalg.pinv(space) @ world[:, node]
            change = np.abs(local - skeleton.local(pose, node)) / (1, 1, 1, skeleton.size)
            rows = change.max((1, 2)) > BITES
            axes, signs = local[rows, :3, :3], np.copysign(1, pose.scale[rows, node])
            pose.location[rows, node] = local[rows, :3, 3] @ skeleton.location_axes[node]
            pose.rotation[rows, node] = rotations.from_matrix(axes * signs[:, None])
            pose.scale[rows, node] = np.linalg.norm(axes, axis=1) * signs
        return pose, world
