"""Which clips and which bones are used."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, PointerProperty, StringProperty
from bpy.types import Action

from ...core.errors import MammError
from .. import props
from ..access import setup_of
from ..controls.song import tempo_property
from ..stubs import Context, armature_of, object_of
from . import lists


class SourceClip(bpy.types.PropertyGroup):
    """An action, or part of one, in a source of several."""

    action: props.link("Action", "The clip", Action)
    weight: props.real(
        "Weight",
        "How much of the result this clip should fill, frame for frame",
        1.0,
        min=0.01,
        max=100,
        soft_max=5,
    )
    use_range: props.flag("Part Only", "Use only some of the action's frames")
    start: props.whole("Start", "The first frame to use", 1)
    end: props.whole("End", "The last frame to use", 100)
    left_out: props.text("Leave Out", "Frames that are never played, such as 40-80, 200-215")
    partner_action: props.link("Partner's", "The partner's clip; if none, its own action", Action)
    tempo: tempo_property("Tempo", "The clip's own beats a minute, for a song. At 0, it is found")


class NamedMove(bpy.types.PropertyGroup):
    """Some frames of a clip, which the user has named, favoured or banned."""

    name: props.text("Name", "What the browser and the timeline call it")
    action: props.link("Action", "The clip", Action)
    start: props.whole("Start", "Its first frame in the clip")
    end: props.whole("End", "Its last frame in the clip")
    favoured: props.flag("Favour", "Have Align play it more often")
    banned: props.flag("Ban", "Have Align never play it")


class Original(bpy.types.PropertyGroup):
    """What played on the rig, its armature or its shape keys before a take replaced it."""

    owner: PointerProperty(type=bpy.types.ID)
    action: PointerProperty(type=Action)
    slot: StringProperty()


class BoneName(bpy.types.PropertyGroup):
    """A bone, by its name."""


class BonePair(bpy.types.PropertyGroup):
    """Two bones that swap in a mirror image."""

    bone: props.text("Bone", "A bone on one side")
    opposite: props.text(
        "Opposite", "The bone that it swaps with. The same bone says that it rightly has none"
    )


def _collection_names(choice: "BoneChoice", context: Context, typed: str) -> list[str]:
    return [collection.name for collection in choice.id_data.data.collections_all]


class BoneChoice(bpy.types.PropertyGroup):
    """Some of a rig's bones."""

    mode: EnumProperty(
        name="Bones",
        description="How the bones are chosen",
        items=[
            ("AUTO", "Automatic", "Let the add-on decide", 0),
            ("LIST", "Listed Bones", "The bones in a list, taken from the selection", 1),
            ("COLLECTION", "Bone Collection", "The bones in a collection and those within it", 2),
        ],
    )
    bones: CollectionProperty(type=BoneName)
    index: props.whole("Active Bone", "The bone that the minus button removes")
    collection: props.text("Collection", "The bone collection", search=_collection_names)

    def choose(self, names: list[str]) -> None:
        """List these bones."""
        self.mode = "LIST"
        lists.resize(self.bones, len(names))
        for bone, name in zip(self.bones, names, strict=True):
            bone.name = name

    def names(self) -> tuple[str, ...] | None:
        """The chosen bones, or None for the automatic choice."""
        armature = armature_of(object_of(self))
        if self.mode == "AUTO":
            return None
        if self.mode == "COLLECTION":
            collection = armature.collections_all.get(self.collection)
            if not collection:
                raise MammError(f'There is no bone collection "{self.collection}". Choose another.')
            return tuple(sorted(bone.name for bone in collection.bones_recursive))
        renamed = setup_of(object_of(self)).new_names()
        names = tuple(renamed.get(bone.name, bone.name) for bone in self.bones)
        for name in names:
            if name not in armature.bones:
                raise MammError(f'The rig has no bone "{name}". Take it off the list in Bones.')
        return names
