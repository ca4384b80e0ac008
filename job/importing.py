"""Imports files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
from bpy.types import Scene, ViewLayer, Window

from ..model.bvh import read_bvh
from ..model.errors import MammError
from ..rig import bvh
from ..rig.stubs import current_context, untyped

IMPORTED = (".bvh", ".fbx", ".glb", ".gltf")


@contextmanager
def scratch_scene(fps: float) -> Iterator[Scene]:
    """An empty scene to import into. All that is made meanwhile is removed with it.

    Importers change the frame rate, the selection and the mode of the scene that the window shows.
    """
    window, scene = bpy.context.window, bpy.data.scenes.new(".MAMM")
    scene.render.fps = max(round(fps), 1)
    with ExitStack() as undo:
        undo.callback(_remove_since, scene.session_uid)
        if window:
            undo.callback(_show, window, window.scene, window.view_layer)
            _show(window, scene, scene.view_layers[0])
        with untyped(bpy.context).temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield scene


def _show(window: Window, scene: Scene, layer: ViewLayer) -> None:
    # The switch takes the scene out of the innermost override. Were that a script's, Blender
    # would be left with one scene and another's view layer, and would crash.
    with untyped(bpy.context).temp_override():
        window.scene, window.view_layer = scene, layer


def _remove_since(uid: int) -> None:
    kinds = (p.identifier for p in bpy.data.bl_rna.properties if p.type == "COLLECTION")
    made = {b for kind in kinds for b in getattr(bpy.data, kind) if b.session_uid >= uid}
    bpy.data.batch_remove(list(made - set(bpy.data.shape_keys)))  # Those go with their meshes.


def import_file(path: Path) -> None:
    """Import a file. A BVH or an FBX sets the scene's frame rate to its own."""
    operators = untyped(bpy.ops)
    suffix = path.suffix.lower()
    if suffix == ".bvh":
        check_present(path)
        bvh.add_rig(
            current_context(), read_bvh(path), bpy.path.display_name_from_filepath(path.name)
        )
    else:
        read_with(
            path, operators.import_scene.fbx if suffix == ".fbx" else operators.import_scene.gltf
        )


def check_present(path: Path) -> None:
    """Refuse a path that names no file."""
    if not path.is_file():
        raise MammError(f'"{path}" does not exist. Check the path.')


def read_with(path: Path, operator: Callable[..., Iterable[str]], **options: object) -> None:
    """Have one of Blender's operators read a file, and make any failure one line."""
    check_present(path)
    try:
        if "FINISHED" in operator(filepath=str(path), **options):
            return
        cause = "the importer gave up"
    except (RuntimeError, OSError) as error:
        lines = [
            line
            for line in str(error).splitlines()
            if line.strip() and not line.startswith("Location")
        ]
        cause = lines[-1].removeprefix("Error: ")[:200]
    raise MammError(f'"{path.name}" cannot be read as {path.suffix} ({cause}). Export it again.')
