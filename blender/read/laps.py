"""Measures one lap of an action at a glance, with no capture."""

import numpy as np
from bpy.types import Action, Object

from ...core.rig import continuity
from ..animation import curves
from ..animation.channels import layout_of, read_pose
from ..animation.owners import addressed
from .entries import Entry


def lap_frames(rig: Object, action: Action, part: tuple[int, int] | None, fps: float) -> float:
    """The frames that an action, or part of one, takes to play once: for a cycle, its period."""
    played = addressed(0, action, curves.slot_for(action, rig))
    whole = curves.frame_range(action, played.values())
    if part and (part[0] > whole[0] or part[1] < whole[1]):
        return max(min(part[1], whole[1]) // 1 - np.ceil(max(part[0], whole[0])) + 1, 1)
    frames, layout = Entry(action, played, whole).whole_frames, layout_of((rig,), [played], {})
    skeleton = layout.skeleton
    # Constraints are left out: what they follow goes round when the channels do.
    world = skeleton.world(read_pose(layout, played, np.r_[frames, whole]))
    joints = skeleton.tails(world, np.arange(1, len(skeleton)))
    cycle = continuity.cycle(joints[:-2], joints[-2:], whole[1] - whole[0], fps)
    return cycle[0] if cycle else len(frames)
