"""What is asked of a capture, and how long one lap of it lasts."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from bpy.types import Action, Object

from ...core.edit.diff import Version
from ...core.maths import Array
from ...core.rig import Pairs, Resting, continuity
from ..animation import Curves, addressed, curves, fingerprint, frame_range, layout_of, read_pose


@dataclass(frozen=True)
class Entry:
    """An action, or part of one, to be captured."""

    action: Action
    curves: Curves
    frames: tuple[float, float]
    left_out: tuple[tuple[int, int], ...] = ()
    weight: float = 1.0
    may_be_short: bool = False
    """Whether, if it is too short for the solver, it is kept at no weight for a label to play."""

    @cached_property
    def version(self) -> Version:
        """Its action's keys as they are now."""
        own = (curve for at, curve in self.curves.items() if not at[0])
        first, last = frame_range(self.action, own)
        return Version(fingerprint(self.curves.values(), math.floor(first)), first, last)

    @property
    def whole_frames(self) -> Array:
        """The frames that are read."""
        first = math.ceil(self.frames[0] - 1e-3)
        return np.arange(first, max(first, math.floor(self.frames[1] + 1e-3)) + 1, dtype=float)


@dataclass(frozen=True)
class Options:
    """How a source is read."""

    fps: float
    shortest: int = 12
    """The fewest samples that are of any use to the solver."""
    mirror: bool = False
    plays_images: bool = True
    """Whether the solver may choose mirror images, or they are only for others of a cast."""
    pairs: Pairs = ()
    matched: tuple[str, ...] | None = None
    feet: tuple[str, ...] | None = None
    resting: Resting = field(default_factory=dict)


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
