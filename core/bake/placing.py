"""Keys the body's travel on the nodes that carry it."""

import numpy as np

from ..body.source import Source
from ..maths import Array, floor, rotations, smooth
from ..rig import Frames, Pose

SWAY_SECONDS = 0.5
"""In place, what the root does more slowly than this is travel, and the rest is sway."""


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


def on_the_spot(source: Source, root: Array) -> Array:
    """A root track with its travel taken out. Its sway stays, about where the source starts."""
    return floor.moved(
        source.start, floor.between(smooth(root, SWAY_SECONDS * source.anatomy.fps), root)
    )


def hold_in_place(source: Source, pose: Pose, world: Array, root: Array, rise: Array) -> None:
    """Take the travel out of a finished pose, which has some matrices and stands at `root`."""
    carriers, skeleton = source.anatomy.carriers, source.anatomy.layout.skeleton
    spot = source.anatomy.spot if source.was_on_the_spot else on_the_spot(source, root)
    back = floor.moved(spot, floor.between(root, np.zeros(3)))
    back = rotations.transform(np.c_[back[:, :2], -rise], rotations.about(rotations.UP, back[:, 2]))
    world, is_stage = back[:, None] @ world[:, carriers.nodes], carriers.stage[carriers.nodes]
    world[:, np.flatnonzero(is_stage)] = source.first_world[is_stage]
    if (bone := carriers.root) and source.was_on_the_spot:
        still = np.linalg.inv(bone.space) @ bone.world
        skeleton.put(pose, bone.node, np.tile(still, (len(root), 1, 1)))
    carriers.put(skeleton, pose, world)


def close_loop(source: Source, pose: Pose, travels_on: bool) -> None:
    """Make a loop's last frame its first again, but for the way that it has gone."""
    carriers = source.anatomy.carriers
    stays = np.ones(pose.location.shape[1], bool)
    stays[carriers.nodes] = not travels_on
    if source.was_on_the_spot and carriers.root:
        stays[carriers.root.node] = not travels_on
    pose.rotation[-1], pose.location[-1, stays] = pose.rotation[0], pose.location[0, stays]
