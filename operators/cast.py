"""Makes a cast, and edits its formations."""

import bpy
from bpy.props import IntProperty
from bpy.types import Object

from ..blender import Context, modes, props, setup_of, state_of
from ..blender.properties import lead_of, lists
from ..core.errors import MammError
from ..job.tools import casting
from .base import TRANSIENT, RigOperator, named_object


class MAMM_OT_make_cast(RigOperator, bpy.types.Operator):
    """Have the selected rigs perform the active one's clips, each near its own origin"""

    duet: props.flag("Duet", "The one other rig is a partner instead", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_make_cast") -> str:
        return "Pair two selected rigs whose actions were captured together" * properties.duet

    def perform(self, context: Context, rig: Object) -> None:
        selected = context.view_layer.objects.selected
        others = [other for other in selected if other.type == "ARMATURE" and other != rig]
        if not others or (self.duet and len(others) > 1):
            what = "the partner" if self.duet else "the other rigs"
            raise MammError(f"Select {what}, and then the lead, so that it is active.")
        if self.duet:
            casting.pair_clips(rig, others[0])
        cast = setup_of(rig).cast
        cast.partner = others[0] if self.duet else None
        cast.group = None if self.duet else casting.group_of(context.scene, rig, others)


class MAMM_OT_add_formation(RigOperator, bpy.types.Operator):
    """Have the group stand on a mesh's vertices at the playhead. Edit the mesh to shape it"""

    frame: IntProperty(description="When; if unset, at the playhead", options=TRANSIENT)
    marks: props.text("Marks", "A mesh; if empty, a new one where they stand", options=TRANSIENT)

    obstacles = (lambda _, rig: "Make a group first." * (not setup_of(lead_of(rig)).cast.group),)

    def perform(self, context: Context, rig: Object) -> None:
        scene, lead = context.scene, lead_of(rig)
        shape = named_object(scene, self.marks)
        if shape and shape.type != "MESH":
            raise MammError(f'"{shape.name}" is no mesh, so it has no marks. Name another.')
        cast = setup_of(lead).cast
        origins = [own.matrix_world.translation[:] for own in (lead, *cast.others())]
        formation = cast.formations.add()
        formation.object = shape or casting.new_marks(scene, "Formation", origins)
        formation.frame_start = formation.frame_end = self.given("frame", scene.frame_current)
        if not shape:
            state_of(scene).rig = lead  # So that the panel stays while the mesh is edited.
            modes.activate(context, formation.object)


class MAMM_OT_remove_formation(RigOperator, bpy.types.Operator):
    """Take this formation off the list. Its mesh stays"""

    index: IntProperty(description="Which of the lead's formations", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        formations = setup_of(lead_of(rig)).cast.formations
        if self.index >= len(formations):
            raise MammError(f"There are {len(formations)} formations, so none has that index.")
        lists.check_removable(formations, self.index)
        formations.remove(self.index)
