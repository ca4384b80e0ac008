"""Loads the example."""

import bpy
from bpy.props import BoolProperty
from bpy.types import Object
from mathutils import Euler, Vector

from ..blender import Context
from ..blender.redraw import show_all_frames
from ..job.tools.example import add_example, add_group_example, add_walking_example
from .base import TRANSIENT, Button


class MAMM_OT_load_example(Button, bpy.types.Operator):
    """Add a dancer, a piece of music and a sketch to this scene, ready to align"""

    walk: BoolProperty(description="Give her a walk and a route instead", options=TRANSIENT)
    group: BoolProperty(description="Give her four backing dancers", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_load_example") -> str:
        what = "a walker and a route" if properties.walk else "five dancers and a formation"
        return f"Add {what} to this scene, ready to align" * (properties.walk or properties.group)

    @classmethod
    def unavailable(cls, context: Context) -> str:
        active = context.view_layer.objects.active
        return "" if not active or active.mode == "OBJECT" else "Switch to Object Mode."

    def work(self, context: Context) -> None:
        dancing = add_group_example if self.group else add_example
        dancer = (add_walking_example if self.walk else dancing)(context)
        is_shown = context.window and context.window.scene == context.scene
        if is_shown and context.area and context.area.type == "VIEW_3D":
            _look_at(context, dancer, self.walk or self.group)
            show_all_frames()


def _look_at(context: Context, dancer: Object, from_above: bool) -> None:
    """Show the dancer with her sketch or her route."""
    view = context.area.spaces.active.region_3d
    view.view_location, view.view_distance = dancer.location + Vector((-0.2, 0, 1)), 7.5
    view.view_rotation, view.view_perspective = Euler((1.4, 0, 0.2)).to_quaternion(), "PERSP"
    if from_above:
        view.view_location, view.view_distance = dancer.location + Vector((1.5, -2.5, 0)), 14
        view.view_rotation = Euler((0.95, 0, 0.2)).to_quaternion()
