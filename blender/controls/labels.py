"""Named ranges of the timeline as a control: motion by numbers."""

from collections.abc import Callable
from contextvars import ContextVar
from itertools import pairwise
from string import ascii_uppercase
from typing import ClassVar

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty, FloatVectorProperty, IntProperty
from bpy.types import Action, Object, Scene, UILayout
from mathutils import Color

from ...core import limits
from ...core.errors import MammError
from ...core.model import Labels, cropped
from .. import props
from ..access import setup_of
from ..read.entries import lap_frames
from ..stubs import Context, object_of
from ..widgets import Rows, folded
from . import bound, carrying
from .kind import ControlContext, Kind, Reading

GOLDEN_TURN = 0.381966
"""A step round the colour wheel that keeps any number of hues apart."""
TOGETHER = (
    ("UNISON", "Unison", "All do the same", 1),
    ("MIRROR", "Mirror", "Those across the middle from the lead are its mirror image", 2),
    ("CANON", "Canon", "Each does the same a few beats after the one before", 3),
    ("FREE", "Free", "Each has moves of its own", 4),
)
IS_RECALLED = ContextVar("is_recalled", default=False)
"""While stored labels are put back, they keep the frames that they had."""


def letter(number: int) -> str:
    """A name for each number from 0: A to Z, then A1."""
    lap, place = divmod(number, len(ascii_uppercase))
    return f"{ascii_uppercase[place]}{lap or ''}"


def _siblings(label: "Label") -> list["Label"] | None:
    """The panel's other labels, or None for one in a take's record, which stays as it is.

    Asking Blender for the label's path would search every take.
    """
    ranges = setup_of(object_of(label)).labels.ranges.values()
    if label not in ranges:
        return None
    ranges.remove(label)
    return ranges


def _share_color(label: "Label", _: object) -> None:
    name, color = label.name, label.color[:]
    for other in _siblings(label) or ():
        if other.name == name and other.color[:] != color:
            other.color = color


def _adopt_color(label: "Label", _: object) -> None:
    if (others := _siblings(label)) is None:
        return
    if twin := next((other for other in others if other.name == label.name), None):
        label.color = twin.color
        return
    taken = {other.color[:] for other in others}
    if label.color[:] in taken or not label.is_property_set("color"):
        color = Color()
        color.hsv = ((0.58 + GOLDEN_TURN * len(taken)) % 1, 0.6, 0.85)
        label.color = color


def _fit(label: "Label", context: Context) -> None:
    """Give a label that plays a whole clip the frames that it needs. Later labels move along."""
    rig = object_of(label)
    if label.mode != "WHOLE" or IS_RECALLED.get() or (others := _siblings(label)) is None:
        return
    action = label.action or next(iter(setup_of(rig).source_actions()), None)
    if not action:
        return
    part = (label.source_start, label.source_end) if label.use_source_range else None
    render = context.scene.render
    try:
        lap = lap_frames(rig, action, part, render.fps / render.fps_base)
    except MammError:
        return  # Align reports it; an update callback cannot show a message.
    growth = label.start + round(label.repeats * lap) - 1 - label.end
    later = [other for other in others if growth and other.start > label.end]
    spans = [range(other.start + growth, other.end + 1 + growth) for other in later]
    carrying.relay(context.scene, rig, later, spans)
    label.end += growth


def _pace(label: "Label", context: Context) -> None:
    if not IS_RECALLED.get() and _siblings(label) is not None:
        label.paced = 0
        Label.on_place(context.scene, object_of(label))


class Label(bpy.types.PropertyGroup):
    """A named range of the timeline, which may be bound to part of the source."""

    on_place: ClassVar[Callable[[Scene, Object], None]]
    """Set by what works out the lengths of walks."""

    name: props.text(
        "Label", "Ranges with the same label get the same kind of move", update=_adopt_color
    )
    color: FloatVectorProperty(
        name="Color",
        description="The label's color on the timeline",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        update=_share_color,
    )
    start: props.whole("Start", "The range's first frame", 1)
    end: props.whole("End", "The range's last frame", 60)
    action: props.link(
        "Use Clip",
        "Play only this action, wherever the label is. It joins the source",
        Action,
        update=_fit,
    )
    use_source_range: props.flag(
        "Use Frames", "Play only these frames of the source, wherever the label is", update=_fit
    )
    source_start: props.whole("From", "The first source frame, or the one held", 1, update=_fit)
    source_end: props.whole("To", "The last source frame", 40, update=_fit)
    mode: EnumProperty(
        name="Fill With",
        description="How the range is filled",
        items=[
            ("FILL", "Any Part", "Fill the range with whatever moves suit it", 0),
            ("WHOLE", "Whole", "Play the clip from start to finish, at its own speed", 1),
            ("HOLD", "Hold", "Keep still in one pose of the clip", 2),
        ],
        update=_fit,
    )
    repeats: props.whole(
        "Times", "How often the whole clip plays", 1, min=1, max=limits.REPEATS, update=_fit
    )
    place: props.link(
        "End At",
        "An object to go to. The distance sets the label's length",
        Object,
        poll=lambda label, candidate: candidate != label.id_data,
        update=_pace,
    )
    use_facing: props.flag("Facing", "Face the object's -Y there")
    together: EnumProperty(
        name="Together",
        description="How a group relates in these frames",
        items=[("CAST", "As the Cast", "As it does everywhere else", 0), *TOGETHER],
    )
    paced: IntProperty(description="The frames that the way there took at the clip's own pace")

    @property
    def frames(self) -> range:
        """Those that it covers."""
        return range(self.start, self.end + 1)


class MAMM_UL_labels(Rows, bpy.types.UIList):
    """A row for each range."""

    def paint(self, row: UILayout, item: Label) -> None:
        swatch = row.row()
        swatch.ui_units_x = 0.9
        swatch.prop(item, "color", text="")
        row.prop(item, "name", text="", emboss=False)
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{item.start}\u2013{item.end}")


class LabelsControl(Kind, bpy.types.PropertyGroup):
    """Named ranges. The same label brings back the same kind of move"""

    label, icon = "Labels", "NLA"

    ranges: CollectionProperty(type=Label)
    index: props.whole("Active Label", "Double-click a name to change it")

    def add(self, name: str, start: int, length: int) -> Label:
        """Append a range."""
        label = self.ranges.add()
        label.name, label.start, label.end = name, start, start + length - 1
        self.index = len(self.ranges) - 1
        return label

    def actions(self) -> list[Action]:
        """The actions that labels are bound to, each once."""
        return list(dict.fromkeys(label.action for label in self.ranges if label.action))

    def missing(self, scene: Scene) -> str:
        ordered = sorted(self.ranges, key=lambda label: label.start)
        for label in ordered:
            if not label.name.strip():
                return f"The label at frame {label.start} has no name. Give it one."
            if label.end < label.start:
                return f'The label "{label.name}" is empty: it ends before it starts. Lengthen it.'
        for earlier, later in pairwise(ordered):
            if later.start <= earlier.end:
                return (
                    f'The labels "{earlier.name}" and "{later.name}" overlap at frame '
                    f"{later.start}. Shorten one."
                )
        return "" if ordered else "There are no labels. Press + to add some."

    def read(self, context: ControlContext) -> Reading:
        ranges = self.ranges
        frames = context.frames(range(min(r.start for r in ranges), max(r.end for r in ranges) + 1))
        names = list(dict.fromkeys(label.name for label in ranges))
        limits.check(len(names), limits.LABELS, "different labels", "Use fewer names.")
        values = np.zeros((len(frames), len(names)))
        for label in ranges:
            start, stop = (max(end - frames.start, 0) for end in (label.start, label.end + 1))
            values[start:stop, names.index(label.name)] = 1
        if not values.any():
            raise MammError(
                f"No label lies in frames {frames[0]} to {frames[-1]}. Move them there."
            )
        bindings = [b for r in ranges for b in bound.bindings(r, names.index(r.name), context)]
        moves = [move for label in ranges for move in bound.moves(label, frames.start, context)]
        decided = cropped(tuple(sorted(moves, key=lambda move: move.start)), [(0, len(frames))])
        return Reading(Labels(values, tuple(bindings)), frames, "labels", decided)

    def draw(self, layout: UILayout, scene: Scene) -> None:
        row = layout.row()
        row.template_list("MAMM_UL_labels", "", self, "ranges", self, "index", rows=3)
        buttons = row.column(align=True)
        buttons.operator("mamm.add_label", text="", icon="ADD")
        buttons.operator("mamm.remove_label", text="", icon="REMOVE")
        layout.operator("mamm.block", text="Block in Words\u2026", icon="TEXT")
        if 0 <= self.index < len(self.ranges):
            label, (heading, body) = self.ranges[self.index], folded(layout, "mamm_label")
            heading.label(text="This Label")
            if body:
                self._draw_label(body, label)

    @staticmethod
    def _draw_label(layout: UILayout, label: Label) -> None:
        column = layout.column(align=True)
        column.prop(label, "start")
        column.prop(label, "end")
        layout.prop(label, "action")
        row = layout.row(align=True)
        row.prop(label, "place")
        if label.place and label.place.type == "EMPTY":
            row.prop(label, "use_facing", text="", icon="FORWARD")
        if setup_of(object_of(label)).cast.group:
            layout.prop(label, "together")
        layout.prop(label, "mode")
        if label.mode == "HOLD":
            layout.prop(label, "source_start", text="Frame")
            return
        if label.mode == "WHOLE":
            layout.prop(label, "repeats")
        layout.prop(label, "use_source_range")
        if label.use_source_range:
            column = layout.column(align=True)
            column.prop(label, "source_start")
            column.prop(label, "source_end")
