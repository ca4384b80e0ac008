"""Says where the body goes: draws a route, and adds and removes places."""

import bpy
from bpy.props import IntProperty, StringProperty
from bpy.types import Object
from mathutils import Euler, Vector

from ..blender import Context, modes, pin_of, setup_of
from ..blender.properties import places_of
from ..core.errors import MammError
from ..job.inputs.obstacles import follower_obstacle, source_obstacle
from ..job.inputs.sources import capture_source
from ..job.tools import places
from . import pen
from .base import TRANSIENT, RigOperator, named_object

LEAST_SLANT = 0.3
"""The sine of the view's angle to the floor, below which a stroke would run off to the horizon."""
DRAWING_TILT = 0.8
"""Radians from straight down, at which both the floor and the body can be seen."""


class _WithSource(RigOperator):
    obstacles = follower_obstacle, source_obstacle


class MAMM_OT_draw_route(_WithSource, bpy.types.Operator):
    """Draw on the floor where the body should go, from its start to its end"""

    def perform(self, context: Context, rig: Object) -> None:
        setup, floor = setup_of(rig), capture_source(context.scene, rig).floor
        at = Vector((*rig.matrix_world.translation[:2], floor))
        setup.route = pen.take_up(context, rig, setup.route, "Route", at)
        pen.keep_to_floor(context.scene, on_surface=bool(setup.ground))
        if context.area and context.area.type == "VIEW_3D":
            view = context.area.spaces.active.region_3d
            if (view.view_rotation @ Vector((0, 0, 1))).z < LEAST_SLANT:
                turn = view.view_rotation.to_euler().z
                view.view_rotation = Euler((DRAWING_TILT, 0, turn)).to_quaternion()
                view.view_perspective = "PERSP"


class MAMM_OT_add_place(_WithSource, bpy.types.Operator):
    """Add a marker at the playhead, and a handle to move and turn to where the body stands"""

    frame: IntProperty(description="When; if unset, at the playhead", options=TRANSIENT)
    handle: StringProperty(description="An object; if empty, a new one", options=TRANSIENT)

    def perform(self, context: Context, rig: Object) -> None:
        scene, frame = context.scene, self.given("frame", context.scene.frame_current)
        marker = places.add_place(scene, rig, frame, named_object(scene, self.handle))
        if not self.handle:
            modes.activate(context, pin_of(marker).handle)


class MAMM_OT_start_here(_WithSource, bpy.types.Operator):
    """Begin where the rig stands now, facing as it does: a place in the result's first frame"""

    def perform(self, context: Context, rig: Object) -> None:
        places.add_place(context.scene, rig, places.first_frame(context.scene, rig))
        context.view_layer.update()


class MAMM_OT_remove_place(RigOperator, bpy.types.Operator):
    """Delete this place and its marker. An object of your own stays"""

    index: IntProperty(description="Which of the rig's places, in order of time", min=0)

    def perform(self, context: Context, rig: Object) -> None:
        marked = places_of(context.scene, rig)
        if self.index >= len(marked):
            raise MammError(
                f'"{rig.name}" has {len(marked)} places, so none has index {self.index}.'
            )
        places.remove_place(context.scene, marked[self.index])
