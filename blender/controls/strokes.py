"""Reads the strokes of a Grease Pencil drawing or a curve object."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import GreasePencilDrawing, GreasePencilLayer, Object, Spline

from ...core.errors import MammError
from ...core.maths import Array, rotations
from ..stubs import untyped

DRAWABLE = {"GREASEPENCIL", "CURVE"}
POINTS_PER_SEGMENT = 24
CATMULL_ROM, POLY, BEZIER, NURBS = range(4)
"""Blender's numbers for a stroke's type."""
SPLINE = "use_cyclic_u", "use_bezier_u", "use_endpoint_u", "order_u"

Shape = tuple[str, dict[str, Array], dict[str, object]]
"""A spline's type, its points' properties, and its own."""


@dataclass(frozen=True)
class Stroke:
    """Points in the world, and the seconds at which they were drawn, where that is known."""

    points: Array
    times: Array | None = None
    cyclic: bool = False


def strokes_of(drawn: Object, frame: int) -> list[Stroke]:
    """An object's strokes, in the order in which they were made. Dots are left out."""
    if drawn.type not in DRAWABLE:
        raise MammError(f'"{drawn.name}" is not a Grease Pencil or curve object. Choose one.')
    if drawn.type == "CURVE":
        found = [Stroke(_evaluated(*_of_spline(spline))) for spline in drawn.data.splines]
    else:
        every: Iterable[GreasePencilLayer] = untyped(drawn.data).layers
        layers = (layer for layer in every if not layer.hide and len(layer.frames))
        found = [stroke for layer in layers for stroke in _layer_strokes(layer, frame)]
    if not all(np.isfinite(stroke.points).all() for stroke in found):
        raise MammError(f'"{drawn.name}" has a point that is not a number. Delete that stroke.')
    matrix = np.array(drawn.matrix_world)
    strokes = [
        Stroke(rotations.apply(matrix, stroke.points), stroke.times, stroke.cyclic)
        for stroke in found
        if len(stroke.points) > 1 and np.ptp(stroke.points, axis=0).any()
    ]
    if not strokes:
        raise MammError(f'"{drawn.name}" is empty. Draw a stroke in it.')
    return strokes


def traced(strokes: list[Stroke], count: int, as_drawn: bool) -> Array:
    """`count` points along some strokes, one after another, with no pause between them."""
    timed = [stroke.times for stroke in strokes if as_drawn and stroke.times is not None]
    if len(timed) == len(strokes):
        steps = [np.diff(times, prepend=times[0]).clip(0) for times in timed]
    else:
        steps = [rotations.length(np.diff(s.points, axis=0, prepend=s.points[:1])) for s in strokes]
    along = np.concatenate(steps).cumsum()
    at = np.linspace(0, along[-1], count)
    points = np.concatenate([stroke.points for stroke in strokes])
    return np.stack([np.interp(at, along, column) for column in points.T], 1)


def _layer_strokes(layer: GreasePencilLayer, frame: int) -> list[Stroke]:
    # Before the layer's first keyframe there is no drawing, so the first one is used.
    drawing = (layer.get_frame_at(frame) or layer.frames[0]).drawing
    if not drawing or not len(drawing.strokes):
        return []
    points = _attribute(drawing, "position", "vector", 3)
    points = rotations.apply(np.array(layer.matrix_local), points)
    times = np.zeros(len(points))
    if "delta_time" in drawing.attributes:
        times = _attribute(drawing, "delta_time", "value", 1)[:, 0]
    strokes = []
    edges = pairwise(offset.value for offset in drawing.curve_offsets)
    for number, (stroke, (start, stop)) in enumerate(zip(drawing.strokes, edges, strict=True)):
        stroke_times = times[start:stop]
        if stroke.curve_type != POLY:
            curved = _evaluated(*_of_drawing(drawing, number, slice(start, stop)))
            strokes.append(Stroke(rotations.apply(np.array(layer.matrix_local), curved)))
        elif stroke_times[-1] > stroke_times[0]:
            strokes.append(Stroke(points[start:stop], stroke_times, stroke.cyclic))
        else:
            strokes.append(Stroke(_closed(points[start:stop], stroke.cyclic)))
    return strokes


def _attribute(drawing: GreasePencilDrawing, name: str, field: str, size: int) -> Array:
    data = untyped(drawing.attributes[name]).data
    values = np.empty((len(data), size), np.float32)
    data.foreach_get(field, values.ravel())
    return values.astype(float)


def _closed(points: Array, cyclic: bool) -> Array:
    return np.concatenate([points, points[:1]]) if cyclic else points


def _of_spline(spline: Spline) -> Shape:
    is_bezier = spline.type == "BEZIER"
    points = spline.bezier_points if is_bezier else spline.points
    names = ("co", "handle_left", "handle_right") if is_bezier else ("co",)
    values = {name: np.array([getattr(point, name) for point in points]) for name in names}
    return spline.type, values, {name: getattr(spline, name) for name in SPLINE}


def _of_drawing(drawing: GreasePencilDrawing, number: int, rows: slice) -> Shape:
    """A stroke that is a curve, whose `position`s are only its control points."""

    def value(name: str, usual: int) -> int:
        return (
            untyped(drawing.attributes[name]).data[number].value
            if name in drawing.attributes
            else usual
        )

    stroke, at = drawing.strokes[number], _attribute(drawing, "position", "vector", 3)[rows]
    settings: dict[str, object] = {"use_cyclic_u": stroke.cyclic}
    if stroke.curve_type == NURBS:
        has_weights, knots = "nurbs_weight" in drawing.attributes, value("knots_mode", 0)
        weights = (
            _attribute(drawing, "nurbs_weight", "value", 1)[rows]
            if has_weights
            else 1 + 0 * at[:, :1]
        )
        settings |= {"use_bezier_u": knots in {2, 3}, "use_endpoint_u": knots in {1, 3}}
        return "NURBS", {"co": np.c_[at, weights]}, settings | {"order_u": value("nurbs_order", 4)}
    if stroke.curve_type == BEZIER:
        left, right = (
            _attribute(drawing, f"handle_{side}", "vector", 3)[rows] for side in ("left", "right")
        )
    else:
        around = np.pad(at, ((1, 1), (0, 0)), "wrap" if stroke.cyclic else "edge")
        left, right = (at + way * (around[2:] - around[:-2]) / 6 for way in (-1, 1))
    return "BEZIER", {"co": at, "handle_left": left, "handle_right": right}, settings


def _evaluated(kind: str, values: dict[str, Array], settings: dict[str, object]) -> Array:
    """Blender evaluates a bare spline, which has no bevel or fill, outside the file."""
    with untyped(bpy.data.temp_data()) as data:
        curve = data.curves.new("", "CURVE")
        curve.dimensions, spline = "3D", curve.splines.new(kind)
        points = spline.bezier_points if kind == "BEZIER" else spline.points
        points.add(len(values["co"]) - 1)
        for name, rows in values.items():
            points.foreach_set(name, rows.astype(np.float32).ravel())
        for name, value in (settings | {"resolution_u": POINTS_PER_SEGMENT}).items():
            setattr(spline, name, value)
        mesh = data.objects.new("", curve).to_mesh()
        found = np.array([vertex.co for vertex in mesh.vertices]).reshape(-1, 3)
    return _closed(found, bool(settings["use_cyclic_u"]))
