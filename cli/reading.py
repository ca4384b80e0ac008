"""Opens the files that the command is given."""

from pathlib import Path

import bpy
from bpy.types import ID, Object, Scene

from ..job.importing import import_file, read_with, retime
from ..job.sources import fps_of
from ..model.errors import MammError
from ..properties.access import setup_of
from ..rig import curves
from ..rig.stubs import armature_of, untyped

GLTF_FPS = 30
"""A glTF file has times and no frame rate."""


def open_source(path: Path) -> None:
    """Open a .blend, without running its scripts, or import a file into an empty scene."""
    if path.suffix.lower() == ".blend":
        read_with(path, untyped(bpy.ops).wm.open_mainfile, load_ui=False, use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = GLTF_FPS
    import_file(path)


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
