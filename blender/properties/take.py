"""What a take stores: its action, its edit, and how it came about."""

import base64
import io
import json
from functools import lru_cache
from typing import NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Object

from ...core.bake.notices import Notice
from ...core.bake.performance import Performance
from ...core.maths import Array
from ...core.model import Transition
from .. import props
from ..access import setup_of
from .cast import Performer
from .settings import Settings

TIMING_DIGITS = 4
"""The decimals of a frame that a move keeps. Its nearest frame is found from those alone, so that
a bake names the same one again."""


class Moment(NamedTuple):
    """A pose of the source."""

    action: Action | None
    frame: int
    mirrored: bool = False


class TakeSettings(Settings, bpy.types.PropertyGroup):
    """The settings that made a take."""


class TakeMove(bpy.types.PropertyGroup):
    """A stretch of one clip in a take. Each lap of a cycle is a move. `name` is the action's."""

    action: props.link("Action", "The clip that plays", Action)
    mirrored: props.flag("Mirrored", "Whether left and right are swapped")
    frame_start: props.whole("Start", "Its first frame on the timeline")
    frame_end: props.whole("End", "Its last frame on the timeline")
    source_start: props.whole("From", "The clip's frame at its start")
    source_end: props.whole("To", "The clip's frame at its end")
    timing: StringProperty(description="JSON: the clip's exact frame in each of its own")
    fade_before: IntProperty(description="The frames of its transition that lie before its start")
    fade_after: IntProperty(description="The frames of its transition from its start on")
    locked: props.flag("Locked", "Whether Align and edits leave it as it is")

    @property
    def frames(self) -> range:
        """Those of the timeline that it covers."""
        return range(self.frame_start, self.frame_end + 1)

    def set_timing(
        self, frame_start: int, exact: Array, nearest: Array, way_in: Transition
    ) -> None:
        """From a frame of the timeline, play `exact` frames of the clip, known by the `nearest`."""
        self.frame_start, self.frame_end = frame_start, frame_start + len(exact) - 1
        self.source_start, self.source_end = int(nearest[0]), int(nearest[-1])
        self.timing = json.dumps(exact.round(TIMING_DIGITS).tolist(), separators=(",", ":"))
        self.fade_before, self.fade_after = way_in.before, way_in.after


class TakePin(bpy.types.PropertyGroup):
    """A pin as it was when a take was made."""

    frame: IntProperty()
    action: PointerProperty(type=Action)
    source_frame: IntProperty()
    length: IntProperty(default=1)
    mirrored: BoolProperty()


class TakeClip(bpy.types.PropertyGroup):
    """An action that a take's record names. The pointer follows it through a renaming."""

    action: PointerProperty(type=Action)


@lru_cache(4)
def _arrays(record: str) -> dict[str, Array]:
    return {name: np.array(values) for name, values in json.loads(record).items()}


def packed(values: Array) -> str:
    """An array as text, in single precision."""
    np.save(file := io.BytesIO(), values.astype(np.float32))
    return base64.b64encode(file.getbuffer()).decode()


def unpacked(text: str) -> Array:
    """The inverse of `packed`."""
    return np.asarray(np.load(io.BytesIO(base64.b64decode(text))), float)


@lru_cache(2)
def _performance(text: str) -> Performance:
    return Performance(unpacked(text))


class Take(bpy.types.PropertyGroup):
    """A result, and how it came about."""

    action: props.link("Action", "The result", Action)
    settings: PointerProperty(type=TakeSettings)
    frame_start: props.whole("Start", "The result's first frame")
    device: props.text("Device", "Where it was solved")
    is_preview: BoolProperty(description="Whether live mode may still write over it")
    moves: CollectionProperty(type=TakeMove)
    pins: CollectionProperty(type=TakePin)
    clips: CollectionProperty(type=TakeClip)
    record: StringProperty(default="{}")
    sides: StringProperty(description="For each frame, 1 where it is mirrored and 0 elsewhere")
    directions: StringProperty(description="JSON: its route, places and target, in the world")
    notice: props.text("Notice", "What could not be done, if anything")
    notices: StringProperty(description="JSON: each part of that, and its frames")
    performance: StringProperty(description="Its root motion and its foot plants")
    inputs: StringProperty(description="JSON: a digest of each thing that it was made from")
    channels: StringProperty(description="JSON: those that it owns, and the hand keys on them")
    checksums: StringProperty(description="Base64: a number for their keys in each frame")
    keeps_track: BoolProperty(description="Whether a redo or an edit steered it onto an old track")
    shot: StringProperty(description="What the takes of one cast have in common")
    lead: PointerProperty(type=Object, description="The rig that leads that cast, if another")
    performers: CollectionProperty(type=Performer, description="On the lead's take, the others")
    shares: StringProperty(default="[]", description="JSON: which line it plays in which frames")
    shares_edits: props.flag(
        "Share Edits",
        "Have an edit of a move reach all who play it. Turn it off for this one alone",
        True,
    )
    trail: StringProperty(description="JSON: where a take of format 2 went, and its footfalls")

    @property
    def leading(self) -> "Take":
        """The lead's take in its shot, or else itself."""
        found = (t for t in setup_of(self.lead).takes if t.shot == self.shot) if self.lead else ()
        listed = (t for t in found if any(p.rig == self.id_data for p in t.performers))
        return next(listed, self)

    def cast(self) -> list["Take"]:
        """The takes of its shot, with the lead's first. A lone rig's is a cast of one."""
        leading = self.leading
        rigs = (p.rig for p in leading.performers if p.rig and p.rig.users_scene)
        others = (
            t for rig in rigs for t in setup_of(rig).takes if t.shot == self.shot and t.action
        )
        return [leading, *others]

    def source_frames(self) -> list[int]:
        """The heaviest source frame in each of the result's frames."""
        return self.arrays()["frames"].tolist()

    def row_at(self, frame: int) -> int:
        """Which of its frames, counted from 0, plays at a frame of the timeline."""
        row, count = frame - self.frame_start, len(self.frames)
        return row % count if self.settings.loop else min(max(row, 0), count - 1)

    def moment_at(self, frame: int) -> Moment:
        """What plays at a frame of the timeline. Its action is None if that has been deleted."""
        record, row = self.arrays(), self.row_at(frame)
        action = self.clips[record["clips"][row]].action
        return Moment(action, int(record["frames"][row]), self.sides[row] == "1")

    def source_at(self, frame: int) -> tuple[str, int]:
        """The name of the action that plays at a frame of the timeline, and its frame."""
        record, moment = self.arrays(), self.moment_at(frame)
        name = record["actions"][record["clips"][self.row_at(frame)]]
        return moment.action.name if moment.action else str(name), moment.frame

    def mirrored_frames(self) -> Array:
        """A flag for each frame."""
        return np.array(list(self.sides)) == "1"

    def locked_frames(self) -> Array:
        """A flag for each frame."""
        locked = np.zeros(len(self.frames), bool)
        for move in self.moves:
            rows = slice(move.frame_start - self.frame_start, move.frame_end + 1 - self.frame_start)
            locked[rows] = move.locked
        return locked

    @property
    def frames(self) -> range:
        """The frames of the timeline that it covers."""
        return range(self.frame_start, self.frame_start + len(self.arrays().get("frames", ())))

    def performed(self) -> Performance:
        """Its performance, which must not be changed. An older take's is mostly unknown."""
        if not self.performance:
            return Performance.blank(len(self.frames) + self.settings.loop, 0)
        return _performance(self.performance)

    def warnings(self) -> tuple[Notice, ...]:
        """Its notices, with frames counted from 0."""
        stored = json.loads(self.notices or "[]")
        return tuple(Notice(**n | {"spans": tuple(map(tuple, n["spans"]))}) for n in stored)

    def set_warnings(self, notices: list[Notice]) -> None:
        """The inverse of `warnings`."""
        self.notices = json.dumps([vars(notice) for notice in notices])
        self.notice = " ".join(notice.shifted(self.frame_start).line() for notice in notices)

    def arrays(self) -> dict[str, Array]:
        """The record. docs/architecture.md lists its entries."""
        return _arrays(self.record)
