"""Adds and removes pins."""

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Object, Scene

from ..blender import Context
from ..blender.properties import Moment, pins_of
from ..core.errors import MammError
from ..job.inputs.obstacles import source_obstacle
from ..job.inputs.pins import add_pin, store_pose
from .base import TRANSIENT, RigOperator, moment_here, named_action


class PoseChoice(RigOperator):
    """A mix-in for placing a source pose: the one named, or else the one on show."""

    action: StringProperty(description="The pose's action; if empty, the source", options=TRANSIENT)
    source_frame: IntProperty(description="The pose's frame in it", options=TRANSIENT)
    frame: IntProperty(description="Where it goes; if unset, at the playhead", options=TRANSIENT)

    obstacles = (source_obstacle,)

    def pose(self, scene: Scene, rig: Object) -> Moment:
        """The pose."""
        if not self.properties.is_property_set("source_frame"):
            return moment_here(scene, rig)
        return Moment(named_action(self.action), self.source_frame)


class MAMM_OT_add_pin(PoseChoice, bpy.types.Operator):
    """Add a marker at the playhead, at which the result holds a pose exactly"""

    hand_made: BoolProperty(description="Hold the rig's pose as it is now", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_add_pin") -> str:
        if properties.hand_made:
            return "Pin the rig's pose as it is now, your own changes and all, at the playhead"
        return "Pin a source frame at the playhead. Drag its marker to move it"

    def perform(self, context: Context, rig: Object) -> None:
        scene = context.scene
        pose = store_pose(scene, rig) if self.hand_made else self.pose(scene, rig)
        add_pin(scene, rig, self.given("frame", scene.frame_current), pose)


class MAMM_OT_remove_pin(RigOperator, bpy.types.Operator):
    """Delete this pin and its marker"""

    index: IntProperty(description="Which of the rig's pins, in order of time", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        pins = pins_of(context.scene, rig)
        if self.index >= len(pins):
            raise MammError(
                f'"{rig.name}" has {len(pins)} pins, so none has index {self.index}. Name another.'
            )
        context.scene.timeline_markers.remove(pins[self.index])
