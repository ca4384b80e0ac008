"""Saves a file, or exports a take alone."""

from contextlib import ExitStack
from pathlib import Path

import bpy
from bpy.types import ID, Object, Scene

from ..model.bvh import write_bvh
from ..properties.access import setup_of
from ..rig import bvh, modes
from ..rig.owners import dependents
from ..rig.stubs import Context, current_context, untyped

FORMATS = (".fbx", ".glb", ".bvh")


def write(path: Path, scene: Scene, rig: Object) -> None:
    """Save the whole file, or export what a rig plays over the scene's range."""
    if path.suffix == ".blend":
        bpy.context.view_layer.objects.active = rig
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    else:
        export(path, scene, rig, range(scene.frame_start, scene.frame_end + 1))


def export(path: Path, scene: Scene, rig: Object, frames: range) -> None:
    """Export a rig, its meshes and the action that it plays. The scene is left as it was."""
    operators, context = untyped(bpy.ops), current_context()
    action, take = rig.animation_data.action, setup_of(rig).active_take
    assert action
    wanted = [rig, *dependents(rig)]
    while wanted[0].parent:
        wanted.insert(0, wanted[0].parent)
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        _select(context, wanted, rig, undo)
        # An engine wraps round at the last key, so a loop needs its first pose there again.
        closes = bool(take and take.settings.loop and path.suffix != ".bvh")
        undo.callback(_set_range, scene, scene.frame_start, scene.frame_end)
        _set_range(scene, frames[0], frames[-1] + closes)
        if closes and action.use_frame_range:
            _set(action, "frame_end", action.frame_end + 1, undo)
        if path.suffix == ".bvh":
            write_bvh(path, bvh.record(scene, rig, frames, 1))
        elif path.suffix == ".fbx":
            _set(scene, "name", action.name, undo)  # The exporter names its take after the scene.
            operators.export_scene.fbx(
                filepath=str(path),
                use_selection=True,
                add_leaf_bones=False,
                bake_anim_use_all_actions=False,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
                path_mode="COPY",
                embed_textures=True,
            )
        else:
            operators.export_scene.gltf(
                filepath=str(path),
                use_selection=True,
                use_active_scene=True,
                export_animation_mode="ACTIVE_ACTIONS",
                export_nla_strips_merged_animation_name=action.name,
                export_frame_range=True,
                export_anim_slide_to_zero=True,
            )


def _set(block: ID, name: str, value: object, undo: ExitStack) -> None:
    if getattr(block, name) != value and block.is_editable:
        undo.callback(setattr, block, name, getattr(block, name))
        setattr(block, name, value)


def _set_range(scene: Scene, first: int, last: int) -> None:
    scene.frame_start, scene.frame_end = first, last


def _select(context: Context, wanted: list[Object], rig: Object, undo: ExitStack) -> None:
    """Show and select only some objects, with the rig active in Object Mode, until `undo`."""
    objects = context.view_layer.objects
    if active := objects.active:
        undo.callback(modes.set_mode, context, untyped(active.mode))
    undo.callback(setattr, objects, "active", active)
    modes.set_mode(context, "OBJECT")
    for other in objects:
        undo.callback(other.select_set, other.select_get())
        if other in wanted:
            undo.callback(other.hide_set, other.hide_get())
            _set(other, "hide_select", False, undo)
            _set(other, "hide_viewport", False, undo)
            other.hide_set(False)
        other.select_set(other in wanted)
    objects.active = rig
