"""Imports files."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from bpy.types import ID, Action, ActionChannelbag, FCurve, Object, Scene, ViewLayer, Window

from ...core.errors import MammError
from ...core.formats import glb
from ...core.formats.bvh import read_bvh
from ...core.rig import Track, bone_path
from .. import modes
from ..animation import actions, curves
from ..stubs import Context, armature_of, current_context, untyped
from . import bvh
from .addons import FBX, GLTF, switched_on

IMPORTED = (".bvh", ".fbx", ".glb", ".gltf", ".vrm", ".vrma")
LEAST_SLIDE = 0.002
"""In its parent's lengths. Less is the rounding of a bone that stays in its socket."""
FBX_TEXT = b"; FBX"
LFS_POINTER = b"version https://git-lfs"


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
    context = current_context()
    if path.suffix.lower() == ".bvh":
        check_present(path)
        bvh.add_rig(context, read_bvh(path), title_of(path))
    elif path.suffix.lower() == ".fbx":
        _import_fbx(context, path)
    else:
        _import_gltf(context, path)


def _import_gltf(context: Context, path: Path) -> None:
    before, is_vrma = {*bpy.data.actions, *bpy.data.objects}, path.suffix.lower() == ".vrma"
    context.scene.render.fps_base = 1  # With another, the importer mistimes the keys.
    with switched_on(GLTF):
        read_with(path, _import_vrma if is_vrma else untyped(bpy.ops).import_scene.gltf)
    # It divides bones' lengths by the armature's scale, which misplaces what hangs from them.
    for rig in (rig for rig in _new_rigs(context, before) if abs(max(rig.scale[:]) - 1) > 1e-4):
        with _editing(context, rig):
            for bone in armature_of(rig).edit_bones:
                bone.length *= max(rig.scale[:])
    new = (action for action in bpy.data.actions if action not in before)
    _join_bones(sorted(new, key=lambda action: action.session_uid), title_of(path))


def _new_rigs(context: Context, before: Container[ID]) -> list[Object]:
    return [o for o in context.view_layer.objects if o.type == "ARMATURE" and o not in before]


@contextmanager
def _editing(context: Context, rig: Object) -> Iterator[None]:
    active = context.view_layer.objects.active
    modes.activate(context, rig)
    modes.set_mode(context, "EDIT")
    yield
    modes.set_mode(context, "OBJECT")
    context.view_layer.objects.active = active


def _join_bones(new: list[Action], title: str) -> None:
    """Make one action of a file's, where its exporter has written one for each bone."""
    keyed = [[c for slot in action.slots for c in curves.curves_in(action, slot)] for action in new]
    bones = [{bone_path(curve.data_path) for curve in played} for played in keyed]
    if (
        len(new) > 2
        and all(len(own) == 1 for own in bones)
        and len(set().union(*bones) - {""}) == len(new)
    ):
        rig = next(iter(new[0].slots[0].users()))
        bag, new[0].name = actions.bag_of(new[0], untyped(rig)), title
        for curve in (curve for played in keyed[1:] for curve in played):
            _copy_curve(curve, bag)
        tracks = untyped(rig).animation_data.nla_tracks
        for track in [t for t in tracks if any(strip.action in new for strip in t.strips)]:
            tracks.remove(track)
        bpy.data.batch_remove(new[1:])
        actions.assign(untyped(rig), new[0], new[0].slots[0])


def _copy_curve(curve: FCurve, bag: ActionChannelbag) -> None:
    track = Track(
        (0, curve.data_path, curve.array_index),
        curve.group.name if curve.group else "",
        np.zeros(0),
    )
    keys = actions.new_curve(bag, track).keyframe_points
    keys.add(len(curve.keyframe_points))
    for name in ("co", "interpolation"):
        keys.foreach_set(name, curves.key_values(curve, name).ravel())
    keys.handles_recalc()


def _import_vrma(filepath: str) -> set[str]:
    """A VRM animation has no skin, and without one Blender would make its bones empties."""
    with TemporaryDirectory() as folder:
        skinned = Path(folder, "clip.glb")
        skinned.write_bytes(glb.with_skin(Path(filepath).read_bytes()))
        return untyped(bpy.ops).import_scene.gltf(filepath=str(skinned))


def title_of(path: Path) -> str:
    """A file's name, as that of a data-block."""
    return path.stem.encode(errors="replace").decode()


def _import_fbx(context: Context, path: Path) -> None:
    before = {*bpy.data.actions, *bpy.data.objects}
    check_present(path)
    with path.open("rb") as file:
        is_text = file.read(len(FBX_TEXT)).removeprefix(BOM_UTF8).startswith(FBX_TEXT[:1])
    if is_text:  # Only Blender's newer importer reads those. The older one matches its exporter.
        read_with(path, untyped(bpy.ops).wm.fbx_import)
        if before.issuperset(bpy.data.objects):
            raise MammError(f'"{path.name}" holds nothing that Blender can read. Export it again.')
        return
    with switched_on(FBX):
        read_with(path, untyped(bpy.ops).import_scene.fbx)
    new = (action for action in bpy.data.actions if action not in before)
    played = [c for action in new for slot in action.slots for c in curves.curves_in(action, slot)]
    # At 29.97 frames a second, the importer spaces the keys as if there were 30.
    if (base := context.scene.render.fps_base) != 1:
        retime(played, 1, 1 / base, 1)
    # It also connects a bone that lies at its parent's tail, which then ignores its location.
    reach: dict[str, float] = {}
    for curve in (curve for curve in played if curve.data_path.endswith("].location")):
        furthest = abs(curves.key_values(curve)[:, 1]).max(initial=0)
        reach[curve.data_path] = max(reach.get(curve.data_path, 0), furthest)
    for rig in _new_rigs(context, before):
        connected = (bone for bone in rig.pose.bones if bone.bone.use_connect)
        slides = ((b, reach.get(b.path_from_id("location"), 0)) for b in connected)
        if sliding := [b.name for b, by in slides if by > LEAST_SLIDE * b.parent.bone.length]:
            with _editing(context, rig):
                for name in sliding:
                    armature_of(rig).edit_bones[name].use_connect = False


def retime(played: list[FCurve], origin: float, stretch: float, start: float) -> None:
    """Stretch some curves about the frame `origin`, and move that to `start`."""
    for curve in played:
        for part in ("co", "handle_left", "handle_right"):
            points = curves.key_values(curve, part)
            points[:, 0] = start + (points[:, 0] - origin) * stretch
            curve.keyframe_points.foreach_set(part, points.ravel())


def read_with(path: Path, operator: Callable[..., Iterable[str]], **options: object) -> None:
    """Have one of Blender's operators read a file, and make any failure one line."""
    check_present(path)
    message = ""
    try:
        if "FINISHED" in operator(filepath=str(path), **options):
            return
    except (RuntimeError, OSError) as error:
        message = str(error)
    # An importer's own words are the last line of its traceback.
    lines = [
        line for line in message.splitlines() if line.strip() and not line.startswith("Location")
    ]
    cause = re.sub(r"^(\w*Error: )+", "", lines[-1]).rstrip(".") if lines else "no cause is given"
    raise MammError(f'"{path.name}" cannot be read ({cause}). Copy it or export it again.')


def check_present(path: Path) -> None:
    """Refuse a file that is missing, or holds nothing yet."""
    try:
        if path.is_dir():
            raise MammError(f'"{path}" is a folder. Name a file in it.')
        if not path.is_file():
            raise MammError(f'"{path}" does not exist. Check the path.')
        with path.open("rb") as file:
            start = file.read(len(LFS_POINTER))
    except OSError as error:
        raise MammError(f'"{path}" cannot be read ({error.strerror}). Choose another.') from error
    if not start:
        raise MammError(f'"{path.name}" is empty. Copy it or export it again.')
    if start == LFS_POINTER:
        raise MammError(f'"{path.name}" only points to a file in Git LFS. Run git lfs pull.')
