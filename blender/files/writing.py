"""Saves a file, or exports a take alone."""

from contextlib import ExitStack
from pathlib import Path

import bpy
from bpy.types import Object, Scene

from ...core.errors import MammError
from ...core.formats import glb
from ...core.formats.bvh import write_bvh
from .. import modes
from ..access import setup_of
from ..animation import actions, dependents
from ..animation.mechanisms import rides_on
from ..stubs import Context, armature_of, current_context, fps_of, untyped
from . import bvh, shapes, textures
from .addons import FBX, GLTF, switched_on
from .undoing import set_until

FORMATS = (".fbx", ".glb", ".bvh")
PLAIN_START, COMPRESSED_END = b"BLENDER", b"\xb1\xea\x92\x8f"
"""A compressed .blend ends with the mark of Zstandard's seek table."""
SOLIDS = {"MESH", "CURVE", "SURFACE", "FONT"}
"""The objects that are written as meshes."""
CUT_SHORT = "Blender stopped before its end"
SAME_RATE = 1e-4
"""The share by which a rate may miss a whole one, as a BVH's rounded Frame Time makes it."""


def write(
    path: Path, scene: Scene, rigs: list[Object], frames: range, name: str, meshes: bool = True
) -> None:
    """Save the whole file, or export what some rigs play over some frames, under a name."""
    if path.suffix == ".blend":
        bpy.context.view_layer.objects.active = rigs[0]
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        except RuntimeError as error:  # Its text gives the cause of a later step's failure.
            raise RuntimeError(CUT_SHORT) from error
        _check_whole(path)
    else:
        _export(path, scene, rigs, frames, name, meshes)


def _check_whole(path: Path) -> None:
    """Blender reports no failure while it writes the last part of a compressed file."""
    with path.open("rb") as file:
        is_compressed = file.read(len(PLAIN_START)) != PLAIN_START
        file.seek(max(path.stat().st_size - len(COMPRESSED_END), 0))
        if is_compressed and file.read() != COMPRESSED_END:
            raise RuntimeError(CUT_SHORT)


def _export(
    path: Path, scene: Scene, rigs: list[Object], frames: range, name: str, meshes: bool
) -> None:
    """The scene is left as it was."""
    take, units = setup_of(rigs[0]).active_take, scene.unit_settings
    if frames[0] < 0 and path.suffix != ".bvh":
        raise MammError("Blender exports no frames below 0. Align again with a later start.")
    for rig in (rig for rig in rigs if rig.name not in bpy.context.view_layer.objects):
        raise MammError(f'"{rig.name}" is in an excluded collection. Include it in the Outliner.')
    metres = 1.0 if units.system == "NONE" else units.scale_length
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        objects = list(dict.fromkeys(part for rig in rigs for part in _character(rig, meshes)))
        _select(current_context(), objects, rigs[0], undo)
        for rig in rigs:
            set_until(armature_of(rig), "pose_position", "POSE", undo)
            for track in actions.starred(rig):
                set_until(track, "is_solo", False, undo)
        if abs(round(fps := fps_of(scene)) / fps - 1) < SAME_RATE:
            set_until(scene.render, "fps", round(fps), undo)
            set_until(scene.render, "fps_base", 1, undo)
        if path.suffix == ".bvh":
            write_bvh(path, bvh.record(scene, rigs[0], frames, metres))
            return
        # An engine wraps round at the last key, so a loop needs its first pose there again.
        closes = bool(take and take.settings.loop)
        undo.callback(_set_range, scene, scene.frame_start, scene.frame_end)
        _set_range(scene, frames[0], frames[-1] + closes)
        for action in {setup_of(rig).played_on(rig) for rig in rigs} if closes else ():
            if action and action.use_frame_range:
                set_until(action, "frame_end", action.frame_end + 1, undo)
        undo.enter_context(switched_on(FBX if path.suffix == ".fbx" else GLTF))
        for part in objects:
            shapes.stand_in(part, undo)
        if scene.is_editable:
            set_until(scene, "name", name, undo)  # The exporters name the animation after it.
        if path.suffix == ".fbx":
            textures.expose(objects, undo)
            # The exporter asks the window what is selected, and that may show another scene.
            with untyped(bpy.context).temp_override(selected_objects=objects):
                _export_fbx(path)
        else:
            _export_glb(path, scene, metres, undo)


def _export_fbx(path: Path) -> None:
    untyped(bpy.ops).export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )


def _export_glb(path: Path, scene: Scene, metres: float, undo: ExitStack) -> None:
    stretch = scene.render.fps_base
    set_until(scene.render, "fps_base", 1, undo)
    untyped(bpy.ops).export_scene.gltf(
        filepath=str(path),
        use_selection=True,
        use_active_scene=True,
        export_apply=True,
        export_animation_mode="SCENE",  # What the viewport plays, whatever plays it.
        export_anim_scene_split_object=False,
        export_frame_range=True,
        export_anim_slide_to_zero=True,
    )
    glb.rescale(path, metres, stretch)


def _character(rig: Object, meshes: bool) -> list[Object]:
    """A rig, what it hangs from, and what it moves, less its widgets and what never shows."""
    widgets = {bone.custom_shape for bone in rig.pose.bones}
    held = (
        o
        for o in bpy.context.view_layer.objects
        if o != rig and o.type in SOLIDS and rides_on(o, rig)
    )
    parts = dict.fromkeys([*dependents(rig), *held] if meshes else ())
    objects = [rig, *(o for o in parts if o not in widgets and _shows(o))]
    while objects[0].parent:
        objects.insert(0, objects[0].parent)
    return objects


def _shows(part: Object) -> bool:
    renders = not part.hide_render and not all(c.hide_render for c in part.users_collection)
    return part.name in bpy.context.view_layer.objects and (renders or part.visible_get())


def _set_range(scene: Scene, first: int, last: int) -> None:
    scene.frame_start, scene.frame_end = first, last


def _select(context: Context, wanted: list[Object], rig: Object, undo: ExitStack) -> None:
    """Show and select only some objects, with the rig active in Object Mode, until `undo`."""
    objects = context.view_layer.objects
    if active := objects.active:
        undo.callback(modes.set_mode, context, untyped(active.mode))
    undo.callback(setattr, objects, "active", active)
    modes.set_mode(context, "OBJECT")
    shown, chosen = context.scene.collection.objects, set(wanted)
    for other in list(objects):
        undo.callback(other.select_set, other.select_get())
        if other in chosen:
            undo.callback(other.hide_set, other.hide_get())
            set_until(other, "hide_select", False, undo)
            set_until(other, "hide_viewport", False, undo)
            other.hide_set(False)
            if other.name not in shown:  # Its own collection may be hidden, or locked.
                shown.link(other)
                undo.callback(shown.unlink, other)
        other.select_set(other in chosen)
    objects.active = rig
