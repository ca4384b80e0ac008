"""Finds where an object is in other frames, and leaves the user's scene at its own."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.maths.series import Array


def matrices_of(tracked: Object, frames: list[int]) -> Array:
    """(frames, 4, 4): its world matrices. One that may move is played in a scene of its own."""
    if not _may_move(tracked):
        return np.tile(np.array(tracked.matrix_world), (len(frames), 1, 1))
    scene, follower = bpy.data.scenes.new(".MAMM"), bpy.data.objects.new(".MAMM", None)
    try:
        # A child has its parent evaluated, even one that is disabled in the viewport.
        follower.parent = tracked
        scene.collection.objects.link(follower)
        matrices = []
        for frame in frames:
            scene.frame_set(frame)
            graph = scene.view_layers[0].depsgraph
            assert graph
            matrices.append(np.array(follower.evaluated_get(graph).matrix_world))
        return np.array(matrices)
    finally:
        bpy.data.batch_remove((scene, follower))


def _may_move(tracked: Object) -> bool:
    is_driven = tracked.animation_data or tracked.constraints
    return bool(is_driven or (tracked.parent and _may_move(tracked.parent)))
