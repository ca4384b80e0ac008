"""Adds and removes pins."""

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Object, Scene

from ..blender.properties.constraints import pins_of
from ..blender.properties.take import Moment
from ..blender.stubs import Context
from ..core.errors import MammError
from ..job.inputs.obstacles import source_obstacle
from ..job.inputs.pins import add_pin, store_pose
from .base import TRANSIENT, RigOperator, moment_here


class PoseChoice(RigOperator):
    """A mix-in for placing a source pose: the one named, or else the one on show."""

    action: StringProperty(description="The pose's action; if empty, the source", options=TRANSIENT)
    source_frame: IntProperty(description="The pose's frame in it", options=TRANSIENT)
    frame: IntProperty(description="Where it goes; if unset, at the playhead", options=TRANSIENT)

    @classmethod
    def obstacle(cls, context: Context, rig: Object) -> str:
        return source_obstacle(context.scene, rig)

    def place(self, scene: Scene) -> int:
        """The frame of the timeline."""
        return self.frame if self.properties.is_property_set("frame") else scene.frame_current

    def pose(self, scene: Scene, rig: Object) -> Moment:
        """The pose."""
        if not self.properties.is_property_set("source_frame"):
            return moment_here(scene, rig)
        if self.action and self.action not in bpy.data.actions:
            raise MammError(f'There is no action "{self.action}". Name another.')
        return Moment(bpy.data.actions.get(self.action), self.source_frame)


class MAMM_OT_add_pin(PoseChoice, bpy.types.Operator):
    """Add a marker at the playhead, at which the result holds a pose exactly"""

    bl_idname, bl_label = "mamm.add_pin", "Add Pin"

    hand_made: BoolProperty(description="Hold the rig's pose as it is now", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_add_pin") -> str:
        if properties.hand_made:
            return "Pin the rig's pose as it is now, your own changes and all, at the playhead"
        return "Pin a source frame at the playhead. Drag its marker to move it"

    def perform(self, context: Context, rig: Object) -> None:
        scene = context.scene
        pose = store_pose(scene, rig) if self.hand_made else self.pose(scene, rig)
        add_pin(scene, rig, self.place(scene), pose)


class MAMM_OT_remove_pin(RigOperator, bpy.types.Operator):
    """Delete this pin and its marker"""

    bl_idname, bl_label = "mamm.remove_pin", "Remove Pin"

    index: IntProperty(description="Which of the rig's pins, in order of time", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        pins = pins_of(context.scene, rig)
        if self.index >= len(pins):
            raise MammError(
                f'"{rig.name}" has {len(pins)} pins, so none has index {self.index}. Name another.'
            )
        context.scene.timeline_markers.remove(pins[self.index])


CLASSES = (MAMM_OT_add_pin, MAMM_OT_remove_pin)
