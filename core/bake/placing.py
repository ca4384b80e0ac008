"""Keys the body's travel on the nodes that carry it."""

import numpy as np

from ..body.source import Source
from ..maths import Array, floor, rotations
from ..rig import Frames, Pose


def placed(source: Source, frames: Frames, root: Array, rise: Array, in_place: bool) -> Pose:
    """The pose with the carriers' channels set so that the body stands at `root`, `rise` up."""
    carriers, skeleton = source.anatomy.carriers, source.anatomy.layout.skeleton
    facing = rotations.about(rotations.UP, root[:, 2:])
    at, turn = floor.to_world(root, frames.at.astype(float)), rotations.product(facing, frames.turn)
    at[..., 2] += rise[:, None]
    world = rotations.transform(at, turn, frames.size)
    pose = Pose(frames.location, frames.rotation, frames.scale, frames.extras, frames.switches)

    carried = None
    if (bone := carriers.root) and source.was_on_the_spot:
        moved = floor.moved(root, floor.between(source.anatomy.spot, np.zeros(3)))
        turn = rotations.about(rotations.UP, moved[:, 2])
        carried = rotations.transform(np.c_[moved[:, :2], rise], turn)
        skeleton.put(pose, bone.node, np.linalg.inv(bone.space) @ carried @ bone.world)
    if in_place:
        is_stage = carriers.stage[carriers.nodes]
        world[:, np.flatnonzero(is_stage)] = source.first_world[is_stage]
    carriers.put(skeleton, pose, world, carried)
    return pose


def close_loop(source: Source, pose: Pose, travels_on: bool) -> None:
    """Make a loop's last frame its first again, but for the way that it has gone."""
    carriers = source.anatomy.carriers
    stays = np.ones(pose.location.shape[1], bool)
    stays[carriers.nodes] = not travels_on
    if source.was_on_the_spot and carriers.root:
        stays[carriers.root.node] = not travels_on
    pose.rotation[-1], pose.location[-1, stays] = pose.rotation[0], pose.location[0, stays]
