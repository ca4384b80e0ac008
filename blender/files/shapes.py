"""Shape keys as the viewport shows them: through modifiers and vertex groups, and not if muted.

An exporter that applies a modifier drops the keys, and none heeds a group or a mute in full. So
while a mesh is exported it has a stand-in, on which each key is already worked out.
"""

from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Key, Mesh, Object

from ...core.maths import Array
from ..stubs import untyped
from .undoing import set_until


def stand_in(part: Object, undo: ExitStack) -> None:
    """Give an object such a mesh until `undo`, if it needs one."""
    if not (isinstance(own := part.data, Mesh) and (keys := own.shape_keys)):
        return
    shaping = [each for each in part.modifiers if each.type != "ARMATURE"]
    if not (shaping or any(key.mute or key.vertex_group for key in keys.key_blocks)):
        return
    mesh, shapes = _shown(part, len(keys.key_blocks))
    undo.callback(bpy.data.meshes.remove, mesh)
    for modifier in shaping:
        set_until(modifier, "show_viewport", False, undo)
        set_until(modifier, "show_render", False, undo)
    if any(len(shape) != len(shapes[0]) for shape in shapes):
        return  # A modifier that merges vertices by their places leaves the keys nothing in common.
    undo.callback(setattr, part, "active_shape_key_index", part.active_shape_key_index)
    name = own.name
    if own.is_editable and not own.override_library:
        set_until(own, "name", f"{name}.own", undo)
        set_until(mesh, "name", name, undo)  # Files name a mesh's shapes after it.
    set_until(part, "data", mesh, undo)
    for key, shape in zip(keys.key_blocks, shapes, strict=True):
        new = part.shape_key_add(name=key.name, from_mix=False)
        new.data.foreach_set("co", shape)
        new.slider_min, new.slider_max, new.value = key.slider_min, key.slider_max, key.value
        if key != keys.reference_key:
            _follow(new, keys, key.path_from_id("value"))


def _shown(part: Object, count: int) -> tuple[Mesh, list[Array]]:
    """A new mesh of an object at rest; and its vertices under each key alone, the basis first."""
    with ExitStack() as undo:
        for modifier in (each for each in part.modifiers if each.type == "ARMATURE"):
            set_until(modifier, "show_viewport", False, undo)
        set_until(part, "show_only_shape_key", True, undo)
        undo.callback(setattr, part, "active_shape_key_index", part.active_shape_key_index)
        shapes = []
        for part.active_shape_key_index in reversed(range(count)):
            graph = bpy.context.evaluated_depsgraph_get()
            vertices = untyped(shown := part.evaluated_get(graph)).data.vertices
            vertices.foreach_get("co", shape := np.empty(3 * len(vertices), np.float32))
            shapes.append(shape)
        mesh = bpy.data.meshes.new_from_object(
            shown, preserve_all_data_layers=True, depsgraph=graph
        )
    return mesh, shapes[::-1]


def _follow(new: bpy.types.ShapeKey, keys: Key, path: str) -> None:
    """Have a key take its value from one of the original's, however that is animated."""
    driver = untyped(new).driver_add("value").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type = "KEY"
    target.id, target.data_path = keys, path
