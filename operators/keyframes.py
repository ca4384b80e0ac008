"""Soft keyframes, and the poses that are suggested for them."""

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Object, Scene
from mathutils import Matrix

from ..blender import Context, props, setup_of, state_of
from ..blender.controls.strokes import strokes_of, traced
from ..blender.properties.constraints import FIGURE_MARK
from ..core.maths import linear
from ..job.inputs.keyframes import canvas_of
from ..job.inputs.obstacles import source_obstacle, unless
from ..job.tools import audition, suggest
from .base import TRANSIENT, RigOperator, remove_active
from .pins import PoseChoice

HANDLE_SHARE = 0.3
"""A handle's height, as a share of the sketch's size."""


class MAMM_OT_add_keyframe(PoseChoice, bpy.types.Operator):
    """Draw a pose to this moment of the control. On a sketch, it gets a handle to drag"""

    def perform(self, context: Context, rig: Object) -> None:
        setup, pose = setup_of(rig), self.pose(context.scene, rig)
        frame = self.given("frame", context.scene.frame_current)
        on_sketch = setup.control == "SKETCH" and setup.sketch.object
        handle = _new_handle(context.scene, rig, frame) if on_sketch else None
        key = setup.keyframes.add()
        key.frame, key.handle = frame, handle
        key.action, key.source_frame, key.mirrored = pose
        setup.keyframe_index = len(setup.keyframes) - 1


def _new_handle(scene: Scene, rig: Object, frame: int) -> Object:
    """An object that stands upright on the canvas, where the stroke is at some frame."""
    setup, drawing = setup_of(rig), setup_of(rig).sketch.object
    frames = setup.asked_frames or range(scene.frame_start, scene.frame_end + 1)
    points = traced(strokes_of(drawing, scene.frame_current), 500, setup.sketch.timing == "DRAWN")
    place = linear(points, np.array([499 * (frame - frames.start) / max(len(frames) - 1, 1)]))[0]
    normal = canvas_of(points)[1][2]
    normal = normal * np.sign(normal @ (1e-3, -1, 0.1) or 1)
    upright = np.eye(3)[1 if abs(normal[2]) > 0.9 else 2]
    across = np.cross(upright, normal) / np.linalg.norm(np.cross(upright, normal))
    matrix = np.eye(4)
    matrix[:3, :3] = np.c_[across, np.cross(normal, across), normal]
    matrix[:3, :3] *= HANDLE_SHARE * np.ptp(points, axis=0).max()
    matrix[:3, 3] = place
    figure = bpy.data.meshes.new("Keyframe")
    figure[FIGURE_MARK] = True
    handle = bpy.data.objects.new("Keyframe", figure)
    handle.parent, handle.matrix_parent_inverse = drawing, drawing.matrix_world.inverted_safe()
    handle.matrix_basis = Matrix(matrix.tolist())
    handle.hide_render = handle.show_in_front = True
    scene.collection.objects.link(handle)
    state_of(scene).rig = rig
    return handle


class MAMM_OT_remove_keyframe(RigOperator, bpy.types.Operator):
    """Delete the active keyframe and its handle"""

    obstacles = (unless(lambda s: 0 <= s.keyframe_index < len(s.keyframes), "No keyframe."),)

    def perform(self, context: Context, rig: Object) -> None:
        key = setup_of(rig).keyframes[setup_of(rig).keyframe_index]
        if key.has_figure:
            bpy.data.batch_remove((key.handle.data, key.handle))
        remove_active(setup_of(rig).keyframes, setup_of(rig), "keyframe_index")


class MAMM_OT_suggest_poses(RigOperator, bpy.types.Operator):
    """Find a handful of distinct poses in the source, to preview and to place"""

    bl_options = set()

    count: props.whole("Poses", "How many to find", 6, min=1, max=24)

    obstacles = (source_obstacle,)

    def perform(self, context: Context, rig: Object) -> None:
        suggest.suggest(context.scene, rig, self.count)


class MAMM_OT_preview_pose(PoseChoice, bpy.types.Operator):
    """Show this pose on the rig, until the frame changes"""

    bl_options = set()

    mirrored: BoolProperty(description="Swap its left and right", options=TRANSIENT)

    def perform(self, context: Context, rig: Object) -> None:
        action, source_frame, mirrored = self.pose(context.scene, rig)
        action = action or setup_of(rig).source_actions()[0]
        audition.show_pose(context.scene, rig, action, source_frame, mirrored or self.mirrored)
