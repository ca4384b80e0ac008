"""Draws on the floor: a take's route, the way that it went, its footfalls, and the places."""

from functools import lru_cache

import numpy as np
from bpy.types import Object

from ..blender import Context, pin_of, setup_of, state_of
from ..blender.properties import Take, places_of
from ..core.maths import rotations
from ..job.inputs.directions import Directions
from .drawing import dots, on_screen, polyline, tints

ROUTE, PLACE = (1, 1, 1, 0.55), (1, 0.85, 0.5, 1)
FEET = np.array([[0.35, 0.7, 1, 1], [1, 0.55, 0.25, 1], [0.5, 0.9, 0.5, 1], [0.95, 0.5, 0.9, 1]])
"""A color for each foot, and round again for more."""
AHEAD_ALPHA = 0.4
"""Of a footfall that is yet to come."""
_TURN = np.linspace(0, 2 * np.pi, 33)
RING = np.c_[np.cos(_TURN), np.sin(_TURN), 0 * _TURN]
ARROW = np.array([[-0.45, -0.9, 0], [0, -1.6, 0], [0.45, -0.9, 0]])

_directions = lru_cache(2)(Directions.of_stored)


def draw_trail(context: Context, rig: Object) -> None:
    """Draw in the viewport that Blender is drawing."""
    take = setup_of(rig).active_take if state_of(context.scene).show_overlays else None
    if take and take.performance and (take.directions or take.settings.ground):
        _draw_take(context, take)
    for place in map(pin_of, places_of(context.scene, rig)):
        if place.handle and place.handle.visible_get():
            matrix = np.array(place.handle.matrix_world.normalized())
            for shape in (RING, ARROW)[: 1 + place.use_facing]:
                points = rotations.apply(matrix, shape * place.handle.empty_display_size)
                polyline(context, points, PLACE, 2)


def _draw_take(context: Context, take: Take) -> None:
    trail, row = take.performed(), take.row_at(context.scene.frame_current)
    directions = _directions(take.directions)
    if directions.route is not None:
        route = directions.route
        polyline(context, np.r_[route, route[: int(directions.closed)]], ROUTE, 1.5)
    polyline(context, trail.path[: len(take.frames)], tints(take.arrays()["along"]), 3)
    falls = trail.footfalls
    colors = FEET[falls[:, 1].astype(int) % len(FEET)]
    colors[falls[:, 0] > row, 3] = AHEAD_ALPHA
    pixels, in_front = on_screen(context, falls[:, 2:])
    dots(context, pixels[in_front], colors[in_front], 4)
