"""Travel that is keyed on what carries a rig, such as its parent or a path that it follows.

Such travel is part of the clips, so it is read as if it were keyed on the top bones. The carriage
goes on playing under a take, and so the take undoes it. A ship that the body stands on is none.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.maths import Array, rotations
from ...core.rig import Layout, Resting
from ..animation import mechanisms, read_pose
from .entries import Entry
from .evaluator import Evaluator

TRIED_FRAMES = 150
"""Of the first clip: a few strides, in which to see where its feet keep still."""
LEAST_SPAN = 0.1
"""Of the widest movement of any joint: how far one must move to be a foot."""


def with_carriage(rig: Object, layout: Layout, entry: Entry, resting: Resting) -> Layout:
    """A layout that has one, if a clip's feet keep stiller with what carries the rig."""
    holders = [rig.parent, *(getattr(constraint, "target", None) for constraint in rig.constraints)]
    skeleton, frames = layout.skeleton, entry.whole_frames[:TRIED_FRAMES]
    if len(frames) < 2 or not any(
        map(mechanisms.is_animated, mechanisms.sources_of(filter(None, holders), rig))
    ):
        return layout
    with Evaluator(rig, layout, resting) as evaluator:
        alone = evaluator.world(read_pose(layout, entry.curves, frames))[..., :3, 3][:, 1:]
        spaces = evaluator.spaces(frames)
    # A root bone or a spare control that never moves would be stiller than any foot.
    spans = np.ptp(alone, axis=0).max(1)
    alone = alone[:, spans >= LEAST_SPAN * spans.max()]
    carried = rotations.apply((spaces @ np.linalg.inv(skeleton.offset[0]))[:, None], alone)
    is_low = alone[1:, :, 2] <= np.quantile(alone[1:, :, 2], 0.1, axis=1, keepdims=True)
    speeds = (
        np.where(is_low, rotations.length(np.diff(j, axis=0)), np.inf).min(1)
        for j in (carried, alone)
    )
    if not np.mean(next(speeds)) < np.mean(next(speeds)) / 2:
        return layout
    offset = np.r_[spaces[:1], skeleton.offset[1:]]  # Wherever the playhead is.
    return replace(layout, skeleton=replace(skeleton, offset=offset), is_carried=True)


def undoing(rig: Object, layout: Layout, frames: range, resting: Resting) -> Array | None:
    """The moves of the world that undo any carriage of a rig, in some frames and the next."""
    if not layout.is_carried:
        return None
    with Evaluator(rig, layout, resting) as evaluator:
        spaces = evaluator.spaces(np.arange(frames.start, frames.stop + 1))
    return layout.skeleton.offset[0] @ np.linalg.inv(spaces)
