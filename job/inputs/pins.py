"""Markers to the solver's pins."""

import math
from dataclasses import dataclass
from itertools import count, pairwise

import bpy
import numpy as np
from bpy.types import Action, Object, Scene, TimelineMarker

from ...blender import pin_of, setup_of
from ...blender.animation import actions, curves, owners_of, polish, present_tracks
from ...blender.properties import Moment, Snapshot, Take, TakePin, hits_of, plain
from ...blender.properties.constraints import MarkerPin, pins_of
from ...core.errors import MammError
from ...core.maths import linear, rotations
from ...core.model import RATE, Pin
from .clips import Clips
from .keyed import curves_of
from .sources import capture_source

MAX_PIN_SPEEDUP = 2.0
"""Two pins may need at most this many times the source's top speed to get between them."""


@dataclass(frozen=True)
class Pinned:
    """From a frame of the timeline, some frames of an action are to play unchanged."""

    name: str
    frame: int
    action: Action
    source_frame: int
    length: int
    mirrored: bool

    @staticmethod
    def of(name: str, frame: int, action: Action, pin: MarkerPin | TakePin) -> "Pinned":
        """What a marker asks for, or did."""
        return Pinned(name, frame, action, pin.source_frame, pin.length, pin.mirrored)

    def snapshot(self) -> Snapshot:
        """What a take stores of it."""
        return {name: plain(value) for name, value in vars(self).items()}


def marked_pins(scene: Scene, rig: Object) -> list[Pinned]:
    """What a rig's markers ask for, in order of time."""
    own = setup_of(rig).source_actions()  # One of a cast may have none.
    pairs = ((marker, pin_of(marker)) for marker in pins_of(scene, rig) if own)
    return [Pinned.of(m.name, m.frame, pin.action or own[0], pin) for m, pin in pairs]


def stored_pins(take: Take) -> list[Pinned]:
    """The pins that a take was made with, as far as their actions are still there."""
    return [Pinned.of(pin.name, pin.frame, pin.action, pin) for pin in take.pins if pin.action]


def add_pin(scene: Scene, rig: Object, frame: int, pose: Moment) -> TimelineMarker:
    """A new marker that pins a rig."""
    names = (f"Pin {number}" for number in count(1))
    marker = scene.timeline_markers.new(
        next(n for n in names if n not in scene.timeline_markers), frame=frame
    )
    pin = pin_of(marker)
    pin.is_pin, pin.rig = True, rig
    pin.action, pin.source_frame, pin.mirrored = pose
    return marker


def add_hit(scene: Scene, rig: Object, frame: int) -> None:
    """Give a rig a hit at a frame, unless it has one there."""
    if all(marker.frame != frame for marker in hits_of(scene, rig)):
        hit = pin_of(scene.timeline_markers.new("Hit", frame=frame))
        hit.is_hit, hit.rig = True, rig


def restore_pins(scene: Scene, rig: Object, take: Take) -> None:
    """Give a rig the pins that a take was made with. A marker that pins every rig stays."""
    for marker in pins_of(scene, rig):
        if pin_of(marker).rig == rig:
            pin_of(marker).action = pin_of(marker).rig = None  # Or they would keep a user.
            scene.timeline_markers.remove(marker)
    shared = {marker.frame for marker in pins_of(scene, rig)}
    for pinned in stored_pins(take):
        if pinned.frame not in shared:
            pose = Moment(pinned.action, pinned.source_frame, pinned.mirrored)
            marker = add_pin(scene, rig, pinned.frame, pose)
            marker.name, pin_of(marker).length = pinned.name, pinned.length


def is_pose(action: Action | None) -> bool:
    """Whether an action is a single pose, as Pin My Pose makes. It holds for any length."""
    return bool(action and action.curve_frame_range[0] == action.curve_frame_range[1])


def store_pose(scene: Scene, rig: Object) -> Moment:
    """The rig's pose as it is now, in a new action."""
    layout, owners = capture_source(scene, rig).anatomy.layout, owners_of(rig)
    action, tracks = bpy.data.actions.new(f"{rig.name} pose"), present_tracks(layout, owners)
    if over := setup_of(rig).polish_on_show:  # It will be added to the pinned pose again.
        tracks = polish.taken_out(tracks, rig, over, scene.frame_float)
    actions.write(action, owners, tracks, 1)
    return Moment(action, 1)


def resolve_pins(asked: list[Pinned], clips: Clips, frames: range) -> tuple[Pin, ...]:
    """The solver's pins, for a result that covers some frames of the timeline."""
    pins = []
    for pinned in asked:
        if pinned.frame not in frames or pinned.frame + pinned.length > frames.stop:
            raise MammError(
                f'The pin "{pinned.name}" at frame {pinned.frame} lies outside the result, frames '
                f"{frames[0]} to {frames[-1]}. Move it, or delete it."
            )
        first, last = pinned.source_frame, pinned.source_frame + pinned.length - 1
        if not clips.source.find(pinned.action.name, first, pinned.length, pinned.mirrored):
            _check_range(pinned, clips.rig)
        found = clips.locate(pinned.action, first, last, pinned.mirrored)
        pins.append(Pin(pinned.frame - frames.start, *found, pinned.length))
    return tuple(pins)


def check_reach(asked: list[Pinned], pins: tuple[Pin, ...], clips: Clips, lap: int) -> None:
    """Refuse two pins with no time to get from one to the other. `lap` is a loop's length, or 0."""
    for i, j in [*pairwise(range(len(pins))), *[(-1, 0)] * (lap > 0 and len(pins) > 1)]:
        a, b = asked[i], asked[j]
        apart = b.frame - a.frame + lap * (i < 0)
        same_clip = (a.action, a.mirrored) == (b.action, b.mirrored)
        in_step = same_clip and b.source_frame - a.source_frame == apart
        if not (in_step or can_reach(pins[i], pins[j], apart - a.length + 1, clips)):
            raise MammError(
                f'The pins "{a.name}" and "{b.name}" cannot both hold: their poses differ, and '
                "there is no time between them. Move them apart, or delete one."
            )


def _check_range(pinned: Pinned, rig: Object) -> None:
    action, start = pinned.action, pinned.source_frame
    first, last = curves.frame_range(action, curves_of(action, owners_of(rig)).values())
    end = start if is_pose(action) else start + pinned.length - 1
    if start < math.floor(first) or end > math.ceil(last):
        raise MammError(
            f'The pin "{pinned.name}" needs frame {start if end <= last else end} of '
            f'"{action.name}", which runs from {first:g} to {last:g}. Choose a frame in that range.'
        )


def can_reach(a: Pin, b: Pin, frames: int, clips: Clips) -> bool:
    """Whether some frames are enough to get from the end of one pin to the start of another."""
    fps, motions = clips.source.anatomy.fps, clips.motions
    leaving = linear(motions[a.clip].joints, np.array([(a.time + (a.length - 1) / fps) * RATE]))
    arriving = linear(motions[b.clip].joints, np.array([b.time * RATE]))
    distance = np.average(rotations.length(arriving - leaving)[0], weights=motions[0].importance)
    steps = (
        rotations.length(np.diff(m.joints, axis=0)) for m in clips.source.motions if len(m) > 1
    )
    fastest = max(np.average(s, 1, motions[0].importance).max() for s in steps) * RATE / fps
    return bool(frames > 0 and distance <= MAX_PIN_SPEEDUP * fastest * frames)
