"""Another rig's motion as a control."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object, Scene, UILayout

from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import floor, linear
from ...core.model import RATE, Motion
from .. import props
from ..animation import addressed, curves
from ..read.capture import capture
from ..read.entries import Entry, Options
from ..widgets import note
from .kind import ControlContext, Kind, Reading


class MotionControl(Kind, bpy.types.PropertyGroup):
    """Another armature's action, on any skeleton"""

    label, icon = "Motion", "ARMATURE_DATA"

    rig: props.link(
        "Rig",
        "The armature whose active action is followed",
        Object,
        poll=lambda motion, other: other.type == "ARMATURE" and other != motion.id_data,
    )

    def missing(self, scene: Scene) -> str:
        if not self.rig or self.rig.type != "ARMATURE" or self.rig == self.id_data:
            return "Choose another armature to follow."
        if not (self.rig.animation_data and self.rig.animation_data.action):
            return f'The control rig "{self.rig.name}" has no action. Give it one.'
        return ""

    def read(self, context: ControlContext) -> Reading:
        action = self.rig.animation_data.action
        played = addressed(0, action, self.rig.animation_data.action_slot)
        if not played:
            raise MammError(f'"{action.name}" plays nothing on "{self.rig.name}". Choose its slot.')
        entry = Entry(action, played, curves.frame_range(action, played.values()))
        options = Options(context.fps, shortest=4, feet=())
        guide = capture((self.rig,), [entry], options, context.memos.guide)
        keyed = range(int(entry.whole_frames[0]), int(entry.whole_frames[-1]) + 1)
        frames = context.frames(keyed)
        return Reading(_as_played(guide, keyed, frames), frames, self.rig.name)

    def draw(self, layout: UILayout, scene: Scene) -> None:
        layout.prop(self, "rig")
        note(layout, "Any skeleton will do: its bones", "need not match this rig's.")


def _as_played(guide: Source, keyed: range, frames: range) -> Motion:
    """The guide over some frames of the timeline. Outside its `keyed` frames it repeats."""
    step = guide.anatomy.fps / RATE
    timeline = np.arange(frames.start, frames.stop + step, step)
    timeline = keyed.start + (timeline - keyed.start) % (guide.clips[0].period or len(keyed))
    pairs = list(zip(guide.clips, guide.motions, strict=True))
    times = np.concatenate([clip.first + np.arange(len(motion)) * step for clip, motion in pairs])
    at = np.interp(timeline, times, np.arange(len(times)))
    joints = linear(np.concatenate([motion.joints for motion in guide.motions]), at)
    steps = linear(np.concatenate([motion.root_motion() for motion in guide.motions]), at)
    root, none = floor.track(steps), np.zeros((len(at), 0))
    return replace(guide.motions[0], joints=joints, root=root, contacts=none, switches=none)
