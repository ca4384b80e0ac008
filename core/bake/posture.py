"""Has an animal's spine bend into a turn, and its head stay level on a slope."""

import numpy as np

from ..body.anatomy import Anatomy
from ..maths import Array, floor, rotations, smooth
from ..rig import Frames
from ..travel.gait import STRIDE_SECONDS, averaged
from .legs import node_matrices

MOST_BEND = 0.7
"""In radians, from the pelvis to the chest: about what a dog does on a tight circle."""
MOST_SWEEP = 0.13
"""In body heights: how far that may swing the joints. Wide legs would be wrung by more."""
SUPPLE = 0.6
"""The share of a path's curve that the spine takes. The legs take the rest."""
LOOK_AHEAD = 0.5
"""How much further the head turns into a bend, as a share of the spine's."""
SLOWEST = 0.5
"""In trunks a second. A body that turns more slowly than this walks bends as if it went so fast."""


def bends(anatomy: Anatomy, frames: Frames, root: Array, own: Array, girth: float) -> Array:
    """The angle between the pelvis and the chest, for what a root track turns beyond its `own`."""
    if len(anatomy.spine) < 2 or len(root) < 2:
        return np.zeros(len(root))
    world = node_matrices(anatomy, frames, [anatomy.spine[-1]])
    trunk = rotations.length(world[anatomy.spine[-1]][0, :3, 3] - world[anatomy.spine[0]][0, :3, 3])
    blur, fps = STRIDE_SECONDS * anatomy.fps, anatomy.fps
    turning = averaged(np.gradient(root[:, 2] - own), blur) * fps
    speed = np.abs(np.gradient(smooth(floor.as_complex(root), blur))) * fps / max(trunk, 1e-9)
    most = MOST_BEND / max(girth * MOST_BEND / MOST_SWEEP, 1)
    return most * np.tanh(SUPPLE * turning / np.maximum(speed, SLOWEST) / most)


def pose_spine(anatomy: Anatomy, frames: Frames, bend: Array, lean: Array) -> Array:
    """Bend the spine about its middle, and undo a `lean` along the neck, in the frames themselves.

    Gives how far that has turned each limb (frames, limbs, 4).
    """
    spine, neck, tree = anatomy.spine, anatomy.neck, anatomy.layout.skeleton.tree
    line = [*spine, *neck]
    world, above = node_matrices(anatomy, frames, line[-1:]), rotations.IDENTITY
    # Each bone lies along the arc at its own middle, so the pelvis and the chest stay in line.
    bones = rotations.length(np.diff([world[node][0, :3, 3] for node in spine], axis=0))
    shares = np.r_[(bones.cumsum() - bones / 2) / max(bones.sum(), 1e-9) - 0.5, 0.5]
    turns = [rotations.about(rotations.UP, share * bend) for share in shares]
    for share in np.arange(1, len(neck) + 1) / max(len(neck), 1):
        looking = rotations.about(rotations.UP, (0.5 + LOOK_AHEAD * share) * bend)
        turns.append(rotations.product(looking, rotations.scaled(rotations.inverse(lean), share)))
    limbs = np.tile(rotations.IDENTITY, (len(frames), len(anatomy.limbs), 1))
    for node, turn in zip(line, turns, strict=True):
        own, seen = (
            rotations.product(rotations.inverse(above), turn),
            rotations.from_matrix(world[node]),
        )
        for column in np.flatnonzero(anatomy.placed == node):
            frames.turn[:, column] = rotations.product(turn, frames.turn[:, column])
        local = rotations.seen_from(seen, own)
        frames.rotation[:, node], above = rotations.product(frames.rotation[:, node], local), turn
        is_held = [bool(tree.holds(node, limb.hip)) for limb in anatomy.limbs]
        limbs[:, is_held] = turn[:, None]
    return limbs
