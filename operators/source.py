"""Edits the lists of clips and of bones."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Object

from ..blender import Context, compat, setup_of
from ..blender.properties.source import BoneChoice
from ..core.errors import MammError
from ..job.inputs.obstacles import source_obstacle, unless
from ..job.inputs.sources import capture_source
from .base import TRANSIENT, RigOperator, remove_active


class MAMM_OT_add_clip(RigOperator, bpy.types.Operator):
    """Add a clip to the source. The first is the rig's own action"""

    def perform(self, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        setup.add_clip(None if setup.clips else setup.own_action())


class MAMM_OT_remove_clip(RigOperator, bpy.types.Operator):
    """Take the active clip off the list. Its action is not deleted"""

    obstacles = (unless(lambda setup: setup.clips, "No clips are listed."),)

    def perform(self, context: Context, rig: Object) -> None:
        remove_active(setup_of(rig).clips, setup_of(rig), "clip_index")


class _BoneList(RigOperator):
    role: EnumProperty(
        items=[
            ("matched", "Matched", "The bones that count in matching", 0),
            ("baked", "Baked", "The bones that are keyed", 1),
            ("feet", "Feet", "The feet and hands that are planted", 2),
            ("layer", "Layer", "The bones that the active layer plays on", 3),
        ]
    )

    def choice(self, rig: Object) -> BoneChoice:
        """The one that has the role."""
        setup = setup_of(rig)
        if self.role == "layer" and not setup.active_layer:
            raise MammError("There are no layers. Add one first.")
        return setup.active_layer.bones if self.role == "layer" else getattr(setup, self.role)


class MAMM_OT_add_bones(_BoneList, bpy.types.Operator):
    """Add the bones that are selected in Pose Mode to the list"""

    bl_label = "Add Selected Bones"

    def perform(self, context: Context, rig: Object) -> None:
        selected = [bone.name for bone in rig.pose.bones if compat.is_selected(bone)]
        if not selected:
            raise MammError("No bones are selected. Select some in Pose Mode.")
        choice = self.choice(rig)
        choice.choose(list(dict.fromkeys([*choice.bones.keys(), *selected])))


class MAMM_OT_remove_bone(_BoneList, bpy.types.Operator):
    """Take the active bone off the list"""

    def perform(self, context: Context, rig: Object) -> None:
        choice = self.choice(rig)
        remove_active(choice.bones, choice, "index")


class MAMM_OT_find_feet(RigOperator, bpy.types.Operator):
    """List the feet and hands that touch the floor in the source, so that you can correct it"""

    obstacles = (source_obstacle,)

    def perform(self, context: Context, rig: Object) -> None:
        limbs = capture_source(context.scene, rig, find_feet=True).anatomy.limbs
        setup_of(rig).feet.choose([limb.name for limb in limbs])


class MAMM_OT_find_sides(RigOperator, bpy.types.Operator):
    """List the bones that swap in a mirror image, so that you can correct it. Listed pairs stay"""

    obstacles = (source_obstacle,)

    def perform(self, context: Context, rig: Object) -> None:
        pairs = capture_source(context.scene, rig, find_sides=True).mirror.pairs()
        setup_of(rig).list_sides(pairs)
        lone = sum(not opposite for _, opposite in pairs)
        self.report({"INFO"}, f"Pairs: {len(pairs) - lone}. With no opposite: {lone}")


class MAMM_OT_pair_bones(RigOperator, bpy.types.Operator):
    """Pair the two selected bones. With one selected, say that it rightly has no opposite"""

    bl_label = "Pair Selected Bones"

    bone: StringProperty(description="One bone, in place of the selection", options=TRANSIENT)
    opposite: StringProperty(description="The other, if it has one", options=TRANSIENT)

    def perform(self, context: Context, rig: Object) -> None:
        names = [name for name in (self.bone, self.opposite) if name]
        names = names or [bone.name for bone in rig.pose.bones if compat.is_selected(bone)]
        if len(names) not in {1, 2}:
            raise MammError("Select two bones in Pose Mode, or one that has no opposite.")
        for name in names:
            if name not in rig.pose.bones:
                raise MammError(f'The rig has no bone "{name}". Check its spelling.')
        listed = [(pair.bone, pair.opposite) for pair in setup_of(rig).sides]
        others = [pair for pair in listed if not set(pair) & set(names)]
        setup_of(rig).list_sides([(names[0], names[-1]), *others])


class MAMM_OT_remove_pair(RigOperator, bpy.types.Operator):
    """Take the active pair off the list, or all of them. Bones that are not listed pair by shape"""

    all: BoolProperty(description="Empty the list", options=TRANSIENT)

    obstacles = (unless(lambda setup: setup.sides, "None is listed."),)

    def perform(self, context: Context, rig: Object) -> None:
        if self.all:
            setup_of(rig).list_sides([])
        else:
            remove_active(setup_of(rig).sides, setup_of(rig), "side_index")
