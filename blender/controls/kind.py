"""What every kind of control is given, and what it gives."""

from dataclasses import dataclass, field
from typing import ClassVar

import bpy
from bpy.types import Object, Scene, UILayout

from ...core import limits
from ...core.body.source import Source
from ...core.body.upper import UpperBody
from ...core.maths import Array
from ...core.memo import Memo
from ...core.model import Control, Move
from ..read.capture import Captures
from ..stubs import GroupMixin
from ..widgets import note

MOST_KEPT = 4
"""Sounds: a song, and a few lines that layers speak."""


@dataclass(frozen=True)
class Memos:
    """What is slow to read, kept from one Align to the next."""

    source: Captures = field(default_factory=Captures)
    guide: Captures = field(default_factory=Captures)
    """The rig whose motion is followed."""
    sound: Memo[tuple[Array, float]] = field(default_factory=lambda: Memo(MOST_KEPT))
    # Quoted, or `typing` keeps the class, and so bpy, whose 4.5 wheel then hangs at exit.
    cast: "Memo[Captures]" = field(default_factory=lambda: Memo(MOST_KEPT**3))
    """By the rig: those of a cast that are no copies of another."""
    duet: Memo[list[Source]] = field(default_factory=Memo)
    upper: Memo[UpperBody] = field(default_factory=lambda: Memo(MOST_KEPT))
    layers: Memo[Source] = field(default_factory=lambda: Memo(MOST_KEPT**2))


@dataclass(frozen=True)
class ControlContext:
    """The scene, rig and source for which a control is read."""

    scene: Scene
    rig: Object
    source: Source
    memos: Memos
    asked: range | None
    """The result's frames, where the user has set them."""
    usual: range | None = None
    """Those for a control that has none of its own, if not the scene's."""
    has_song: bool = False
    """Whether it is read as the labels of a sound."""

    @property
    def fps(self) -> float:
        """The scene's frame rate."""
        return self.source.anatomy.fps

    def frames(self, natural: range | None = None) -> range:
        """The result's frames: those asked for, or else the control's own, or else the scene's."""
        if self.asked is not None:
            natural = self.asked
        elif natural is None:
            natural = self.usual or range(self.scene.frame_start, self.scene.frame_end + 1)
        limits.check_result(len(natural), self.fps)
        return natural


@dataclass(frozen=True)
class Reading:
    """A control, the frames of the timeline that it covers, and a word for the take's name."""

    control: Control
    frames: range
    name: str
    decided: tuple[Move, ...] = ()
    """The moves that it dictates."""


class Kind(GroupMixin):
    """The mix-in for a kind's property group. Its docstring is its tooltip."""

    label: ClassVar[str]
    icon: ClassVar[str]

    def missing(self, scene: Scene) -> str:
        """What the user must do before this can be read, if that is plain at a glance."""
        return ""

    def read(self, context: ControlContext) -> Reading:
        """The control, or a MammError. It is called only where nothing is `missing`."""
        raise NotImplementedError

    def draw(self, layout: UILayout, scene: Scene) -> None:
        """Its part of the panel."""


class NoControl(Kind, bpy.types.PropertyGroup):
    """More of the same motion, at any length"""

    label, icon = "None", "FILE_REFRESH"

    def read(self, context: ControlContext) -> Reading:
        return Reading(None, context.frames(), "more")

    def draw(self, layout: UILayout, scene: Scene) -> None:
        note(layout, "Makes more of the same motion.", "Each seed gives another order.")
