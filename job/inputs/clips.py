"""The clips of one problem: the source's, and any other frames that pins or stored moves play."""

import math
from collections.abc import Iterable
from dataclasses import replace

from bpy.types import Action, Object

from ...blender import setup_of
from ...blender.animation import curves, owners_of
from ...blender.read.capture import capture_extra
from ...blender.read.entries import Entry
from ...core.bake.bake import BakePlan
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.model import Motion, Problem
from ...core.rig import Clip
from .keyed import curves_of

HANDLE_SECONDS = 6.0
"""Captured on each side of a move that the source lacks, for its fades and its cuts to reach."""


class Clips:
    """Numbers the frames that are asked for, and captures those that the source lacks."""

    def __init__(self, rig: Object, source: Source, extras: Iterable[Source] = ()) -> None:
        self.rig, self.source, self.extras = rig, source, list(extras)

    def planned(self, plan: BakePlan, problem: Problem) -> BakePlan:
        """A plan for a problem that has the clips so far."""
        return replace(
            plan, problem=replace(problem, clips=self.motions), extras=tuple(self.extras)
        )

    @property
    def motions(self) -> tuple[Motion, ...]:
        """The clips so far, for the solver."""
        return (*self.source.motions, *(extra.motions[0] for extra in self.extras))

    def clip(self, number: int) -> Clip:
        """What one of them is."""
        return (*self.source.clips, *(extra.clips[0] for extra in self.extras))[number]

    def around(
        self, action: Action, first: int, last: int, mirrored: bool, length: int = 0
    ) -> tuple[int, float]:
        """`locate`, for a move. Its clip has frames to spare, and room for `length` more."""
        source, fps = self.source, self.source.anatomy.fps
        if found := source.find(action.name, first, last - first + 1, mirrored):
            return found
        if other_side := source.find(action.name, first, last - first + 1, not mirrored):
            start, end = source.clips[other_side[0]].first, source.clips[other_side[0]].last
        else:
            ends = curves.frame_range(action, curves_of(action, owners_of(self.rig)).values())
            start, end = math.floor(ends[0]), math.ceil(ends[1])
        if not start <= first <= end:
            raise MammError(
                f'"{action.name}" has no frame {first}. Choose one from {start} to {end}.'
            )
        spare = round(HANDLE_SECONDS * fps)
        start, end = max(start, first - spare), max(min(end, last + length + spare), last)
        return self.locate(action, start, end, mirrored)[0], (first - start) / fps

    def locate(self, action: Action, first: int, last: int, mirrored: bool) -> tuple[int, float]:
        """The clip that has some frames of an action, and the seconds into it of `first`."""
        if found := self.source.find(action.name, first, last - first + 1, mirrored):
            return found
        if self.source.is_duet:
            raise MammError(
                f"A duet plays only what both partners have, and so not frame {first} of "
                f'"{action.name}"{", flipped" * mirrored}. Choose frames of its own clips.'
            )
        entry = Entry(action, curves_of(action, owners_of(self.rig)), (first, last))
        resting = setup_of(self.rig).rest_values()
        self.extras.append(capture_extra(self.rig, self.source, entry, mirrored, resting))
        return len(self.source.clips) + len(self.extras) - 1, 0.0
