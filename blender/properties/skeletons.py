"""The skeletons from which a rig has taken clips, and how their bones are paired with its own."""

import json

import bpy
from bpy.props import BoolProperty, CollectionProperty, PointerProperty, StringProperty
from bpy.types import Action, Object

from .. import props


class BoneMatch(bpy.types.PropertyGroup):
    """One of the rig's bones, by its name, and the clips' bone that it follows."""

    part: StringProperty(description="The part of the body that the bone was found to be")
    source: StringProperty(description="The clips' bone, or nothing")
    is_corrected: BoolProperty(description="Whether the user has chosen that")


class AddedClip(bpy.types.PropertyGroup):
    """Where a clip came from, so that it can be retargeted again. Its name is its title there."""

    action: PointerProperty(type=Action)
    path: StringProperty(description="Its file")
    rig: PointerProperty(type=Object, description="Or its armature")
    original: PointerProperty(type=Action, description="And that armature's action")
    digest: StringProperty(description="Of the file, or of that action")
    written: StringProperty(description="A digest of the keys that it was given")
    captured: StringProperty(description="For a duet: its actor's hips and hands in each frame")


class ClipSkeleton(bpy.types.PropertyGroup):
    """A skeleton, by the name of its first clip."""

    key: StringProperty(description="A digest of its bones' names and parents")
    bones: StringProperty(default="[]", description="JSON: its bones' names")
    pairs: CollectionProperty(type=BoneMatch)
    pair_index: props.whole("Active Bone", "The one that Correct changes")
    clips: CollectionProperty(type=AddedClip)

    def bone_names(self) -> list[str]:
        """Its bones."""
        return json.loads(self.bones)

    def left_out(self) -> list[str]:
        """Those that none of the rig's follows."""
        used = {pair.source for pair in self.pairs}
        return [name for name in self.bone_names() if name not in used]
