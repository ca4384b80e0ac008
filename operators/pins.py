"""Adds and removes pins and hits."""

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Object, Scene, TimelineMarker

from ..blender import Context, pin_of
from ..blender.properties import Moment, hits_of, pins_of
from ..core.errors import MammError
from ..job.inputs.obstacles import follower_obstacle, source_obstacle
from ..job.inputs.pins import add_hit, add_pin, store_pose
from .base import TRANSIENT, RigOperator, moment_here, named_action


class PoseChoice(RigOperator):
    """A mix-in for placing a source pose: the one named, or else the one on show."""

    action: StringProperty(description="The pose's action; if empty, the source", options=TRANSIENT)
    source_frame: IntProperty(description="The pose's frame in it", options=TRANSIENT)
    frame: IntProperty(description="Where it goes; if unset, at the playhead", options=TRANSIENT)

    obstacles = follower_obstacle, source_obstacle

    def pose(self, scene: Scene, rig: Object) -> Moment:
        """The pose."""
        if not self.properties.is_property_set("source_frame"):
            return moment_here(scene, rig)
        return Moment(named_action(self.action), self.source_frame)


class MAMM_OT_add_pin(PoseChoice, bpy.types.Operator):
    """Add a marker at the playhead, at which the result holds a pose exactly"""

    hand_made: BoolProperty(description="Hold the rig's pose as it is now", options=TRANSIENT)
    length: IntProperty(description="How many frames play", default=1, min=1, options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_add_pin") -> str:
        if properties.hand_made:
            return "Pin the rig's pose as it is now, your own changes and all, at the playhead"
        return "Pin a source frame at the playhead. Drag its marker to move it"

    def perform(self, context: Context, rig: Object) -> None:
        scene = context.scene
        pose = store_pose(scene, rig) if self.hand_made else self.pose(scene, rig)
        marker = add_pin(scene, rig, self.given("frame", scene.frame_current), pose)
        if self.properties.is_property_set("length"):
            pin_of(marker).length = self.length


class MAMM_OT_remove_pin(RigOperator, bpy.types.Operator):
    """Delete this pin and its marker"""

    index: IntProperty(description="Which of the rig's pins, in order of time", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        _remove(context.scene, rig, pins_of(context.scene, rig), self.index, "pins")


class MAMM_OT_add_hit(RigOperator, bpy.types.Operator):
    """Add a marker at the playhead, on which a move lands its own accent. Drag it to move it"""

    frame: IntProperty(description="Where it goes; if unset, at the playhead", options=TRANSIENT)

    obstacles = (follower_obstacle,)

    def perform(self, context: Context, rig: Object) -> None:
        add_hit(context.scene, rig, self.given("frame", context.scene.frame_current))


class MAMM_OT_remove_hit(RigOperator, bpy.types.Operator):
    """Delete this hit and its marker"""

    index: IntProperty(description="Which of the rig's hits, in order of time", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        _remove(context.scene, rig, hits_of(context.scene, rig), self.index, "hits")


def _remove(
    scene: Scene, rig: Object, markers: list[TimelineMarker], index: int, kind: str
) -> None:
    if index >= len(markers):
        raise MammError(
            f'"{rig.name}" has {len(markers)} {kind}, so none has index {index}. Name another.'
        )
    scene.timeline_markers.remove(markers[index])
