import bpy
import numpy as np
import pytest

import stage
from mamm.job.reading import from_panel

LINE = np.linspace(0, 1, 101)[:, None] * (1, 0, 0)


def traced(rig, frames=101):
    rig.mamm.use_range, rig.mamm.length = True, frames
    bpy.context.view_layer.update()
    return from_panel(bpy.context.scene, rig).problem.control.values


def test_draw_makes_the_object_and_enters_draw_mode(dancer):
    bpy.ops.mamm.draw()
    assert bpy.context.object == dancer.mamm.sketch.object
    assert bpy.context.mode == "PAINT_GREASE_PENCIL"
    with stage.refused('"Sketch" is empty'):
        bpy.ops.mamm.align()
    bpy.ops.mamm.finish_drawing()
    assert (bpy.context.object, bpy.context.mode) == (dancer, "OBJECT")


def test_a_stroke_is_timed_as_drawn_or_evenly(dancer):
    drawing = stage.sketch(dancer, LINE).data.layers[0].frames[0].drawing
    times = drawing.attributes.new("delta_time", "FLOAT", "POINT")
    times.data.foreach_set("value", 3 * LINE[:, 0] ** 0.5)
    assert np.allclose(traced(dancer), LINE**2, atol=0.01)
    dancer.mamm.sketch.timing = "EVEN"
    assert np.allclose(traced(dancer), LINE, atol=1e-5)


def test_strokes_follow_one_another_and_dots_are_left_out(dancer):
    drawing = stage.sketch(dancer, LINE).data.layers[0].frames[0].drawing
    drawing.add_strokes([1, 2])
    drawing.strokes[1].points[0].position = 9, 9, 9
    drawing.strokes[2].points[0].position, drawing.strokes[2].points[1].position = np.eye(3)[1:]
    points = traced(dancer)
    assert np.allclose(points[[0, -1]], [(0, 0, 0), (0, 0, 1)])
    assert points.max() <= 1


@pytest.mark.parametrize("kind", ["bezier_curve", "bezier_circle", "nurbs_circle", "nurbs_path"])
def test_a_curve_is_read_where_blender_shows_it(dancer, kind):
    getattr(bpy.ops.curve, f"primitive_{kind}_add")(location=(1, 2, 3))
    curve = dancer.mamm.sketch.object = bpy.context.object
    dancer.mamm.control, curve.data.splines[0].resolution_u = "SKETCH", 64
    points = traced(dancer, 400)
    shown = np.array([curve.matrix_world @ vertex.co for vertex in curve.to_mesh().vertices])
    gaps = np.linalg.norm(points[:, None] - shown, axis=2)
    assert max(gaps.min(0).max(), gaps.min(1).max()) < 0.04
