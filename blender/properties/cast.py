"""Who else performs with a rig, and where they stand."""

import bpy
from bpy.props import CollectionProperty, EnumProperty
from bpy.types import Collection, Object

from .. import props
from ..controls.labels import TOGETHER
from ..stubs import object_of


class Formation(bpy.types.PropertyGroup):
    """A mesh whose vertices are the marks in some frames."""

    object: props.link(
        "Marks",
        "A mesh. Each performer stands on one of its vertices",
        Object,
        poll=lambda _, candidate: candidate.type == "MESH",
    )
    frame_start: props.whole("Start", "The frame by which they stand there", 1)
    frame_end: props.whole("Until", "The frame until which they stay, if it is later", 1)


class Cast(bpy.types.PropertyGroup):
    """A lead's partner, or its group."""

    partner: props.link(
        "Partner",
        "A rig whose action was captured together with this one's",
        Object,
        poll=lambda cast, candidate: candidate.type == "ARMATURE" and candidate != cast.id_data,
    )
    group: props.link("Group", "Every armature in it performs this rig's clips", Collection)
    together: EnumProperty(
        name="Together", description="How the group relates", items=TOGETHER, default="UNISON"
    )
    delay: props.whole("Delay (beats)", "A canon's step, from one to the next", 2, min=1, max=64)
    formations: CollectionProperty(type=Formation)

    def others(self) -> list[Object]:
        """The rigs beside the lead, in an order that stays the same."""
        lead = object_of(self)
        found = [self.partner] if self.partner else self.group.all_objects if self.group else ()
        rigs = (o for o in found if o.type == "ARMATURE" and o != lead and o.users_scene)
        return sorted(rigs, key=lambda rig: rig.name)


class Performer(bpy.types.PropertyGroup):
    """One of those that have a take in a shot."""

    rig: props.link("Rig", "Its armature", Object)
