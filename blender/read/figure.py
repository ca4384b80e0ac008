"""A pose as a stick figure, for handles and thumbnails."""

import numpy as np
from bpy.types import Object

from ...core.body.flesh import Flesh, Skin
from ...core.maths import Array, floor
from ...core.rig import Resting
from ..animation import Curves, layout_of, read_pose
from .evaluator import Evaluator

VIEW_TURN = 0.8
"""Radians from the front: both a biped's arms and a quadruped's legs show from there."""


def stick_figures(rig: Object, clip: Curves, frames: list[int], resting: Resting) -> Array:
    """(frames, lines, 2 ends, 2): each pose seen level, about its centre, in rig sizes."""
    layout = layout_of((rig,), [clip], resting)
    skeleton = layout.skeleton
    with Evaluator(rig, layout, resting) as evaluator:
        world = evaluator.world(read_pose(layout, clip, np.array(frames, float)))
    flesh = Flesh(skeleton, Skin.none(len(skeleton)), world[:1, :1] @ skeleton.rest)
    parent, bones = flesh.parent, np.sort(flesh.bones)
    linked = bones[parent[bones] > 0]
    tips = bones[~np.isin(bones, parent[linked])]

    def lines(matrices: Array) -> Array:
        heads = matrices[..., :3, 3]
        starts = np.concatenate([heads[:, parent[linked]], heads[:, tips]], 1)
        ends = np.concatenate([heads[:, linked], skeleton.tails(matrices, tips)], 1)
        points = np.stack([starts, ends], 2)
        return points - (points.min((1, 2), keepdims=True) + points.max((1, 2), keepdims=True)) / 2

    posed, rest = lines(world), lines(world[:1, :1] @ skeleton.rest[None])
    flat, usual = floor.as_complex(posed), floor.as_complex(rest)
    facing = np.angle((flat * usual.conj()).sum((1, 2), keepdims=True))
    across = (flat * np.exp(1j * (VIEW_TURN - facing))).real
    return np.stack([across, posed[..., 2]], -1) / max(np.ptp(rest, axis=(0, 1, 2)).max(), 1e-9)
