"""Opens the files that the command is given."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object, Scene

from ..blender import armature_of, current_context, fps_of, setup_of, untyped
from ..blender.animation import actions, curves
from ..blender.files.importing import import_file, read_with, retime
from ..blender.names import find_action, listed, named
from ..blender.properties import rig_of
from ..core.errors import MammError
from ..core.model import RATE
from ..core.rig.layout import UNCHANGED
from ..job.inputs.obstacles import rig_obstacle
from ..job.tools.library import Import, clip_files

GLTF_FPS = 30
"""A glTF file has times and no frame rate."""

Say = Callable[[str], None]


def open_source(path: Path) -> None:
    """Open a .blend, without running its scripts, or import a file into an empty scene."""
    if path.suffix.lower() == ".blend":
        read_with(path, untyped(bpy.ops).wm.open_mainfile, load_ui=False, use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = GLTF_FPS
    import_file(path)


def rig_in(options: Namespace, scene: Scene) -> Object:
    """The armature that is meant, ready to be keyed."""
    rigs = [candidate for candidate in scene.objects if candidate.type == "ARMATURE"]
    if not rigs:
        raise MammError(f'"{options.source.name}" has no armature. Choose another file.')
    rig = named(options.rig, rigs, "armature") if options.rig else rig_of(current_context())
    if not rig:
        raise MammError(f"There are several armatures. Choose with --rig: {listed(rigs)}.")
    if rig.animation_data and rig.is_editable:
        rig.animation_data.use_tweak_mode = False
    if reason := rig_obstacle(rig):
        raise MammError(reason)
    if rig.name not in bpy.context.view_layer.objects:
        raise MammError(f'"{rig.name}" is in an excluded collection. Include it, and save again.')
    if armature_of(rig).is_editmode:
        bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_clips(options: Namespace, scene: Scene, rig: Object, show: Say, warn: Say) -> list[Action]:
    """Put the clips of --clips on a rig, and give their actions."""
    paths = clip_files(path.absolute() for path in options.clips)
    files = Import(scene, rig, [*paths], whole=options.command == "retarget")
    while not files.has_ended:
        show(files.status)
        files.read_next()
    show("")
    made = files.finish(rig)
    for line in files.skipped:
        warn(f"Skipped: {line}")
    return made


def pass_over_pose(options: Namespace, scene: Scene, rig: Object, warn: Say) -> None:
    """An importer assigns a file's first animation, which may be a pose, or another object's."""
    setup = setup_of(rig)
    if setup.clips:
        return
    own, shortest = setup.own_action(), setup.for_solver().patch * fps_of(scene) / RATE
    made = {take.action for take in setup.takes}
    in_order = sorted(set(bpy.data.actions) - made, key=lambda action: action.session_uid)
    labelled = {find_action(run.name.partition("@")[0]) for run in options.labels or ()}
    if own and (own in labelled or _is_motion(own, rig, shortest)):
        return
    others = [action for action in in_order if action != own and _is_motion(action, rig, shortest)]
    if not others:
        return
    fault = f'"{own.name}" is a pose, or too short' if own else f'"{rig.name}" has no action'
    if options.source.suffix.lower() != ".blend":
        actions.assign(rig, others[0], curves.slot_for(others[0], rig))
        warn(f'{fault}, so "{others[0].name}" is the source. Choose another with --action.')
    elif not (options.labels or options.block or options.clips or setup.labels_in_force()):
        raise MammError(f"{fault}. Choose a clip with --action: {listed(others)}.")


def _is_motion(action: Action, rig: Object, shortest: float) -> bool:
    slots = (slot for slot in action.slots if slot.target_id_type in {"OBJECT", "UNSPECIFIED"})
    played = [curve for slot in slots for curve in curves.curves_in(action, slot)]
    played = [c for c in played if curves.value_of(rig, c.data_path, c.array_index) is not None]
    first, last = curves.frame_range(action, played)
    is_own = action == setup_of(rig).own_action()
    keys = (c for c in played if is_own or c.data_path.startswith("pose."))
    return last - first >= shortest - 0.5 and any(map(_varies, keys))


def _varies(curve: FCurve) -> bool:
    values = curves.key_values(curve)[:, 1]
    return bool(curve.modifiers) or not len(values) or not np.ptp(values) < UNCHANGED


def files_in_use(rig: Object) -> list[Path]:
    """The libraries, sounds, images and other files that the open file reads, and a rig's beats."""
    beats = setup_of(rig).sound.beats_path
    return ([beats] if beats else []) + [
        Path(bpy.path.abspath(path, library=block.library))
        for block, paths in bpy.data.file_path_map().items()
        for path in paths
    ]


def add_motion(path: Path, scene: Scene) -> Object:
    """Bring in a file's animated armature, retimed to play from the scene's first frame."""
    rate = scene.render.fps, scene.render.fps_base
    before = set(bpy.data.objects), set(bpy.data.actions), set(bpy.data.scenes)
    if path.suffix.lower() == ".blend":
        appended = _append_scenes(path)
        active, fps = appended.view_layers[0].objects.active, fps_of(appended)
    else:
        import_file(path)
        active, fps = bpy.context.view_layer.objects.active, fps_of(scene)
    scene.render.fps, scene.render.fps_base = rate
    added = [other for other in bpy.data.objects if other not in before[0]]
    rigs = [rig for rig in added if rig.type == "ARMATURE" and curves.playing(rig)]
    if not rigs:
        raise MammError(f'"{path.name}" has no armature with an action. Choose another file.')
    rig = active if active in rigs else max(rigs, key=lambda rig: len(armature_of(rig).bones))
    action, placed = rig.animation_data.action, rig.matrix_world.copy()
    if rig.parent and not any(curve.data_path == "location" for curve in curves.playing(rig)):
        rig.parent, rig.matrix_world = None, placed
    unwanted: list[ID] = [other for other in added if other != rig and other.type != "EMPTY"]
    unwanted += [other for other in bpy.data.actions if other not in before[1] and other != action]
    bpy.data.batch_remove(unwanted + [other for other in bpy.data.scenes if other not in before[2]])
    if rig.name not in scene.objects:
        scene.collection.objects.link(rig)
    _retime(rig, fps_of(scene) / fps, scene.frame_start)
    return rig


def _append_scenes(path: Path) -> Scene:
    """Append a .blend's scenes, and give the one with an armature in it."""
    scenes: list[Scene] = []

    def append(filepath: str) -> set[str]:
        with untyped(bpy.data.libraries.load(filepath)) as (offered, taken):
            taken.scenes = offered.scenes
        scenes.extend(taken.scenes)
        return {"FINISHED" if scenes else "CANCELLED"}

    read_with(path, append)
    return max(scenes, key=lambda scene: any(o.type == "ARMATURE" for o in scene.objects))


def _retime(rig: Object, stretch: float, start: int) -> None:
    action, played = rig.animation_data.action, curves.playing(rig)
    assert action
    first, last = curves.frame_range(action, played)
    retime(played, first, stretch, start)
    if action.use_frame_range:
        action.frame_range = start, start + (last - first) * stretch
