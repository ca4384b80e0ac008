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
        found = [Stroke(_spline_points(spline)) for spline in drawn.data.splines]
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
    for stroke, (start, stop) in zip(drawing.strokes, edges, strict=True):
        stroke_times = times[start:stop]
        if stroke_times[-1] > stroke_times[0]:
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


def _spline_points(spline: Spline) -> Array:
    """Blender evaluates a bare copy, which has no bevel or fill, outside the file."""
    with untyped(bpy.data.temp_data()) as data:
        curve = data.curves.new("", "CURVE")
        curve.dimensions, copy = "3D", curve.splines.new(spline.type)
        kind = "bezier_points" if spline.type == "BEZIER" else "points"
        originals, copied = getattr(spline, kind), getattr(copy, kind)
        copied.add(len(originals) - 1)
        for name in ("co", "handle_left", "handle_right") if spline.type == "BEZIER" else ("co",):
            for point, twin in zip(originals, copied, strict=True):
                setattr(twin, name, getattr(point, name))
        for name in ("use_cyclic_u", "use_bezier_u", "use_endpoint_u", "order_u"):
            setattr(copy, name, getattr(spline, name))
        copy.resolution_u = POINTS_PER_SEGMENT
        mesh = data.objects.new("", curve).to_mesh()
        points = np.array([vertex.co for vertex in mesh.vertices]).reshape(-1, 3)
    return _closed(points, spline.use_cyclic_u)
