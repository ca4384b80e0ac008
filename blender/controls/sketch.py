"""A drawing as a control."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Object, Scene, UILayout

from ...core.model import Signal
from .. import compat, props
from ..widgets import note
from .kind import ControlContext, Kind, Reading
from .strokes import DRAWABLE, strokes_of, traced


def is_drawing(drawing: Object | None) -> bool:
    """Whether the pen is on an object."""
    return bool(drawing and drawing.mode == "PAINT_GREASE_PENCIL")


def new_drawing(scene: Scene, name: str = "Sketch") -> Object:
    """An empty Grease Pencil object in a scene, which shows in the viewport and not in renders."""
    data, ink = compat.grease_pencils().new(name), bpy.data.materials.new(name)
    bpy.data.materials.create_gpencil_data(ink)
    ink.grease_pencil.color = 0.9, 0.9, 0.9, 1
    data.materials.append(ink)
    layer = data.layers.new(name)
    layer.use_lights = False
    layer.frames.new(min(scene.frame_start, scene.frame_current))
    drawing = bpy.data.objects.new(name, data)
    drawing.hide_render = drawing.show_in_front = True
    scene.collection.objects.link(drawing)
    return drawing


class SketchControl(Kind, bpy.types.PropertyGroup):
    """A stroke. Places that lie close together get poses that are alike"""

    label, icon = "Sketch", "GREASEPENCIL"

    object: props.link(
        "Drawing",
        "The Grease Pencil or curve object to follow",
        Object,
        poll=lambda _, candidate: candidate.type in DRAWABLE,
    )
    timing: EnumProperty(
        name="Timing",
        description="How the stroke is spread over the result",
        items=[
            ("DRAWN", "As Drawn", "Keep the pen's pace, where the stroke has recorded it", 0),
            ("EVEN", "Even", "Move along the stroke at one speed", 1),
        ],
    )

    def missing(self, scene: Scene) -> str:
        return "" if self.object else "Press Draw, and draw a stroke in the viewport."

    def read(self, context: ControlContext) -> Reading:
        frames = context.frames()
        strokes = strokes_of(self.object, context.scene.frame_current)
        points = traced(strokes, len(frames), self.timing == "DRAWN")
        return Reading(Signal(points), frames, self.object.name)

    def draw(self, layout: UILayout, scene: Scene) -> None:
        row = layout.row(align=True)
        drawing = is_drawing(self.object)
        if drawing:
            row.operator("mamm.finish_drawing", icon="CHECKMARK")
        row.operator("mamm.draw", text="Clear" if drawing else "Draw", icon="GREASEPENCIL")
        layout.prop(self, "object")
        layout.prop(self, "timing")
        note(
            layout,
            "A sketch chooses poses: where the line",
            "comes back to a place, so does the pose.",
            "To walk along a line, use Route.",
        )
