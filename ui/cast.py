"""The panel for a cast, and its marks and paths in the viewport."""

from contextlib import suppress
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Object, UILayout

from ..blender import Context, setup_of, state_of
from ..blender.properties import lead_of
from ..blender.read.trajectory import vertices_of
from ..core import limits
from ..core.errors import MammError
from ..core.maths import Array, rotations
from ..job.inputs.directions import Directions
from .base import Sidebar
from .drawing import dots, lines, on_screen

MARK, PATH = (1, 0.85, 0.5, 1), (1, 0.85, 0.5, 0.5)


class MAMM_PT_cast(Sidebar, bpy.types.Panel):
    """A partner, or a group and its formations."""

    bl_label, bl_options = "Cast", {"DEFAULT_CLOSED"}

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        cast, row = setup_of(lead_of(rig)).cast, layout.row(align=True)
        row.operator("mamm.make_cast", text="Make Group", icon="COMMUNITY")
        row.operator("mamm.make_cast", text="Make Duet", icon="USER").duet = True
        if cast.partner or not cast.group:
            layout.prop(cast, "partner")
        if cast.group or not cast.partner:
            layout.prop(cast, "group")
        if cast.group:
            layout.prop(cast, "together")
            if "CANON" in setup_of(lead_of(rig)).relations():
                layout.prop(cast, "delay")
            if (take := setup_of(rig).active_take) and take.shot:
                layout.prop(take, "shares_edits")
            layout.operator("mamm.add_formation", icon="ADD")
        for index, formation in enumerate(cast.formations):
            column = layout.column(align=True)
            column.use_property_split, row = False, column.row(align=True)
            row.prop(formation, "object", text="")
            row.operator("mamm.remove_formation", text="", icon="X").index = index
            row = column.row(align=True)
            row.prop(formation, "frame_start")
            row.prop(formation, "frame_end")


def draw_marks(context: Context, rig: Object) -> None:
    """Draw each formation's marks, and the way from mark to mark that each performer was given."""
    setup = setup_of(lead_of(rig))
    if not (setup.cast.group and state_of(context.scene).show_overlays):
        return
    points, legs = [np.zeros((0, 3))], [np.zeros((0, 3))]
    for shape in (formation.object for formation in setup.cast.formations):
        with suppress(MammError):
            if shape and shape.visible_get():
                points.append(rotations.apply(np.array(shape.matrix_world), vertices_of(shape)))
    for take in setup.active_take.cast() if setup.active_take else ():
        points.append((way := _way(take.directions))[:1])
        legs.append(way.repeat(2, 0)[1:-1])
    pixels, in_front = on_screen(context, np.concatenate(legs))
    lines(context, "LINES", pixels[in_front.reshape(-1, 2).all(1).repeat(2)], PATH, 1.5)
    pixels, in_front = on_screen(context, np.concatenate(points))
    dots(context, pixels[in_front], MARK, 5)


@lru_cache(limits.PERFORMERS)
def _way(stored: str) -> Array:
    directions = Directions.of_stored(stored)
    stops = np.array([stop.matrix[:3, 3] for stop in directions.stops]).reshape(-1, 3)
    return directions.home.points if directions.home else stops
