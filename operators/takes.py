"""Acts on the take that plays."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Event, Object

from ..blender import Context, Outcome, object_of, props, setup_of, window_state
from ..blender.animation import curves
from ..blender.files import outputs, writing
from ..blender.properties import lead_of, lists, recall, snapshot
from ..blender.redraw import redraw
from ..core.errors import MammError
from ..core.rig import bone_path
from ..job import takes
from ..job.inputs.obstacles import EDIT_OBSTACLES, Obstacle, take_obstacle, unless
from ..job.inputs.pins import restore_pins
from ..job.tools import nla
from ..job.tools.exporting import Export
from .base import RigOperator, required_rig, required_take


class _OnTake(RigOperator):
    obstacles: ClassVar[tuple[Obstacle, ...]] = (take_obstacle,)


class MAMM_OT_delete_take(_OnTake, bpy.types.Operator):
    """Delete this take, for its whole cast. Its action stays only if something else uses it"""

    def perform(self, context: Context, rig: Object) -> None:
        cast = [(setup_of(object_of(take)), take) for take in required_take(rig).cast()]
        numbers = [(setup, list(setup.takes).index(take)) for setup, take in cast]
        for setup, number in numbers:
            lists.check_removable(setup.takes, number)
        for setup, number in numbers:
            takes.delete(setup, number)


class MAMM_OT_compare_takes(_OnTake, bpy.types.Operator):
    """Go back and forth between this take and the one that played before it"""

    bl_label = "Compare"

    obstacles = take_obstacle, unless(lambda setup: len(setup.takes) > 1, "Make another take.")

    def perform(self, context: Context, rig: Object) -> None:
        setup, wanted = setup_of(rig), window_state().last_take
        others = [take for take in setup.takes if take.action and take != setup.active_take]
        if not others:
            raise MammError("The other takes' actions were deleted. Make another take.")
        setup.play(other := next((t for t in others if t.action.session_uid == wanted), others[-1]))
        self.report({"INFO"}, f'Playing "{other.action.name}"')
        redraw()


class MAMM_OT_push_take(_OnTake, bpy.types.Operator):
    """Move this take onto a new track in the NLA editor"""

    bl_label = "Push Down"

    def perform(self, context: Context, rig: Object) -> None:
        for take in required_take(rig).cast():
            takes.push(setup_of(object_of(take)))


class MAMM_OT_take_to_strips(RigOperator, bpy.types.Operator):
    """Lay this take out in the NLA editor, as a strip of its source action for each move"""

    bl_label = "Moves as Strips"

    obstacles = EDIT_OBSTACLES

    def perform(self, context: Context, rig: Object) -> None:
        nla.lay_out(context.scene, rig)


class MAMM_OT_export_take(_OnTake, bpy.types.Operator):
    """Write this take, or all of them, to a file for a game engine or another program"""

    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    file_format: EnumProperty(
        name="Format",
        description="The kind of file, unless its name ends in another",
        items=[
            ("FBX", "FBX", "For game engines and other 3D programs", 0),
            ("GLB", "glTF", "One binary .glb file", 1),
            ("BVH", "BVH", "The skeleton and its motion alone", 2),
        ],
    )
    all_takes: props.flag("All Takes", "A glTF file holds them all. Other formats get a file each")
    meshes: props.flag("Meshes", "With this off, the file has the armature alone", default=True)
    root_motion: props.flag("Root Motion", "With this off, it plays on the spot", default=True)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default="*.fbx;*.glb;*.bvh", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Outcome:
        name = bpy.path.clean_name(required_take(required_rig(context)).action.name)
        self.filepath = f"{name}.{self.file_format.lower()}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Keep the name in the file browser in step with the format."""
        before, suffix = self.filepath, Path(self.filepath).suffix
        stem = before.removesuffix(suffix) if suffix.lower() in writing.FORMATS else before
        self.filepath = f"{stem}.{self.file_format.lower()}"
        return self.filepath != before

    def perform(self, context: Context, rig: Object) -> None:
        path, rig = Path(bpy.path.abspath(self.filepath)).absolute(), lead_of(rig)
        setup = setup_of(rig)
        if path.suffix.lower() not in writing.FORMATS:
            raise MammError(
                f'"{path.name}" is not an FBX, glTF or BVH. End it in .fbx, .glb or .bvh.'
            )
        chosen = [t for t in setup.takes if t.action] if self.all_takes else [required_take(rig)]
        writers = Export(self.meshes, self.root_motion).together(context.scene, chosen, path)
        outputs.check(list(writers), Path(bpy.data.filepath), [])
        # The file browser has asked about the first file only.
        if not path.exists() and (taken := next((p for p in writers if p.exists()), None)):
            raise MammError(
                f'"{taken.name}" is there already, and would be lost. Use another name.'
            )
        outputs.write_all(writers)
        self.report(
            {"INFO"}, f'Wrote "{path}"' + f" and {len(writers) - 1} more" * (len(writers) > 1)
        )


class MAMM_OT_recall_settings(_OnTake, bpy.types.Operator):
    """Put back the settings and the pins that made this take"""

    def perform(self, context: Context, rig: Object) -> None:
        rig = lead_of(rig)
        recall(setup_of(rig), snapshot(required_take(rig).settings))
        restore_pins(context.scene, rig, required_take(rig))


class MAMM_OT_show_source(RigOperator, bpy.types.Operator):
    """Play the source on the rig again. The takes stay in their list"""

    def perform(self, context: Context, rig: Object) -> None:
        setup_of(rig).play(None)
        keyed = {bone_path(curve.data_path) for curve in curves.playing(rig)}
        if keyed & setup_of(rig).new_paths().keys():
            self.report({"WARNING"}, "The source keys a bone by its old name, so that stays still")
