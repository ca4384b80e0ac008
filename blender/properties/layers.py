"""Layers: what some bones do for some frames, over whatever the rest of the body does."""

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import Action, Object

from .. import props
from ..controls.sound import sound_strips
from .source import BoneChoice

KINDS = (
    ("CLIP", "Clip", "Play a clip on some bones, such as a wave over a walk", "ACTION", 0),
    ("LOOK", "Look", "Turn the head to an object", "HIDE_OFF", 1),
    ("REACH", "Reach", "Put a hand on an object, and lean if need be", "VIEW_PAN", 2),
)


class Layer(bpy.types.PropertyGroup):
    """A clip on some bones, a look or a reach."""

    kind: EnumProperty(name="Kind", description="What the layer does", items=KINDS)
    frame_start: props.whole("Start", "The layer's first frame", 1)
    frame_end: props.whole("End", "The layer's last frame", 60)
    fade_in: props.whole("Fade In", "The frames over which it comes in", 15, min=0)
    fade_out: props.whole("Out", "The frames over which it goes out", 15, min=0)
    weight: props.real("Weight", "How much of it shows", 1.0, min=0, max=1, subtype="FACTOR")
    mute: props.flag("Mute", "Leave the layer out")

    action: props.link("Clip", "The action that plays, again and again if need be", Action)
    bones: PointerProperty(type=BoneChoice)
    speech: props.text(
        "Speech",
        "A sound strip. The clip's moves are then chosen to follow that voice",
        search=lambda _, context, typed: _sounds(context.scene),
    )
    edit: StringProperty(description="JSON: the moves that were chosen for a voice, and a digest")

    target: props.link(
        "Object",
        "What is looked at, or reached",
        Object,
        poll=lambda layer, candidate: candidate != layer.id_data,
    )
    hand: EnumProperty(
        name="Hand",
        description="The hand that reaches",
        items=[
            ("AUTO", "Nearer", "The one whose shoulder is nearer to the object", 0),
            ("LEFT", "Left", "The character's own left hand", 1),
            ("RIGHT", "Right", "The character's own right hand", 2),
        ],
    )

    @property
    def frames(self) -> range:
        """Those that it covers."""
        return range(self.frame_start, self.frame_end + 1)

    @frames.setter
    def frames(self, frames: range) -> None:
        self.frame_start, self.frame_end = frames.start, frames.stop - 1

    @property
    def title(self) -> str:
        """What it does, in a few words."""
        subject = self.action if self.kind == "CLIP" else self.target
        verb = {"CLIP": "", "LOOK": "Look at ", "REACH": "Reach "}[self.kind]
        return verb + subject.name if subject else self.kind.title()


def _sounds(scene: bpy.types.Scene) -> list[str]:
    return [strip.name for strip in sound_strips(scene)]
