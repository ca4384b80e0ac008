"""Turns what the user placed in the world into a way and a ground, as plain data."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.body.anatomy import Anatomy
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import Array, floor, heading, rotations
from ...core.model import Place, Route, Trajectory
from ...core.travel.ground import Ground
from ..stubs import untyped

SHORTEST_ROUTE = 0.05
"""In body heights. Anything shorter, as seen from above, is a dot or stands on end."""
LONGEST_WAY = 20_000
"""In body heights, across all of a way: about what a run covers in the longest result."""


def trajectory_of(
    source: Source,
    route: Array | None = None,
    closed: bool = False,
    places: Sequence[tuple[int, Array, str]] = (),
    start: Array | None = None,
    target: Array | None = None,
) -> Trajectory:
    """A way, from points and 4 x 4 matrices in the world. Their heights are left to the ground.

    `route` is (points, 3), in the order of walking. Each place is a frame of the result, counted
    from 0, a matrix whose -Y the body faces there, and a name for messages. `start` is such a
    matrix too. `target` is a point to keep facing, (3,), or one for each frame, (frames, 3).
    """
    height = source.anatomy.height
    if not source.anatomy.layout.skeleton.is_even:
        raise MammError(
            "The rig's scale is uneven, so it cannot keep to a route or a place. Make it even."
        )
    line = None if route is None else _on_floor(route, height, "The route")
    if line is not None:
        length = rotations.length(np.diff(line, axis=0)).sum()
        if length < SHORTEST_ROUTE:
            raise MammError("The route has no length, as seen from above. Draw it on the floor.")
        if length > LONGEST_WAY:
            raise MammError(f"The route is {length:,.0f} body heights long. Check its scale.")
    way = replace(
        source.trajectory,
        route=None if line is None else Route(line, closed),
        places=tuple(_place(frame, matrix, name, height) for frame, matrix, name in places),
        start=None if start is None else _place(0, start, "Start", height),
        target=None if target is None else np.atleast_2d(target)[:, :2] / height,
    )
    spots = [mark.position for mark in way.marks] + ([] if line is None else [line[0]])
    if spots and np.ptp(spots, axis=0).max() > LONGEST_WAY:
        raise MammError(
            f"The places are over {LONGEST_WAY:,} body heights apart. Move them closer."
        )
    return way


def standing_now(rig: Object, anatomy: Anatomy) -> tuple[Array, float]:
    """The placement of a rig's body as it is posed now, and the height of its lowest joint."""
    names = anatomy.layout.skeleton.names
    joints = np.array([[rig.matrix_world @ rig.pose.bones[names[n]].tail for n in anatomy.body]])
    root = heading.root_track(joints, anatomy.body_importance, anatomy.reference, 1)[0]
    return root, float(joints[..., 2].min())


def standing(rig: Object, source: Source) -> Array:
    """That as a matrix, with -Y to the body's front."""
    (x, y, yaw), level = standing_now(rig, source.anatomy)
    turn = rotations.about(rotations.UP, np.array(yaw + source.front + np.pi / 2))
    return rotations.transform(np.array([x, y, level]), turn)


def ground_of(surface: Object, depsgraph: Depsgraph, level: float | None = None) -> Ground:
    """An object's faces in the world, with its modifiers. `level` is as in `Ground`."""
    shown = surface.evaluated_get(depsgraph)
    try:
        mesh = shown.to_mesh()
    except RuntimeError:
        mesh = None
    try:
        if not (mesh and mesh.polygons):
            raise MammError(f'The ground "{surface.name}" has no faces. Choose a mesh.')
        points = np.empty((len(mesh.vertices), 3), np.float32)
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    finally:
        shown.to_mesh_clear()
    matrix = np.array(shown.matrix_world)
    points = points @ matrix[:3, :3].T + matrix[:3, 3]
    if not np.isfinite(points).all():
        raise MammError(f'The ground "{surface.name}" has a NaN or infinite vertex. Mend it.')
    # A mirrored object's faces would look down.
    return Ground(points[corners[:, :: 1 if np.linalg.det(matrix) > 0 else -1]], level)


def vertices_of(shape: Object) -> Array:
    """A mesh's vertices in its own space, with its modifiers, such as an array."""
    mesh = untyped(shape.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    if not np.isfinite(points).all():
        raise MammError(f'"{shape.name}" has a NaN or infinite vertex. Mend it.')
    return points.astype(float)


def _on_floor(points: Array, height: float, what: str) -> Array:
    points = np.atleast_2d(np.asarray(points, float))[:, :2]
    if not np.isfinite(points).all():
        raise MammError(f"{what} has a NaN or infinite coordinate. Mend it.")
    return points / height


def _place(frame: int, matrix: Array, name: str, height: float) -> Place:
    matrix = np.asarray(matrix, float)
    position, back = _on_floor(matrix.T[[3, 1]], height, f'The place "{name}"')
    # An object whose Y stands upright has no facing on the floor.
    is_level = np.hypot(*back) * height > 0.1 * np.linalg.norm(matrix[:3, 1])
    facing = float(np.angle(-floor.as_complex(back))) if is_level else None
    return Place(frame, (float(position[0]), float(position[1])), facing, name)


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
