"""Adds clips of any skeleton, and corrects how their bones are paired with the rig's."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Event, Object

from ..blender import Context, Outcome, props, setup_of, untyped
from ..blender.files.importing import IMPORTED
from ..blender.properties import by_uid, rig_of
from ..blender.properties.skeletons import ClipSkeleton
from ..core.errors import MammError
from ..job.inputs.obstacles import Obstacle, unless
from ..job.session import session
from ..job.tools import added, library
from .base import TRANSIENT, RigOperator, Waiting, required_rig


class _Importing(Waiting, RigOperator):
    """A mix-in that reads clips once a dialogue has been answered."""

    outcome = "Clips added"
    _is_pressed = False
    _import: library.Import | None = None

    obstacles: ClassVar[tuple[Obstacle, ...]] = (
        lambda _, rig: "Leave Edit Mode." * (rig.mode == "EDIT"),
        lambda *_: "Files are being read." * bool(session.importing),
    )

    def start(self, context: Context, rig: Object) -> library.Import:
        """What is to be read."""
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Outcome:
        self._is_pressed = True
        return untyped(context.window_manager).invoke_props_dialog(self)

    def execute(self, context: Context) -> Outcome:
        return self.wait(context) if self._is_pressed else super().execute(context)

    def begin(self, context: Context) -> None:
        session.importing = self._import = self.start(context, required_rig(context))
        session.skipped = self._import.skipped

    def step(self, context: Context) -> Outcome | None:
        assert self._import
        if not self._import.has_ended:
            self._import.read_next()
            return None
        rig = by_uid(self._import.rig_uid)
        if not isinstance(rig, Object):
            raise MammError(
                "The rig was deleted while the files were read. Undo that, and add them again."
            )
        done, skipped = f"{self.outcome}: {len(self._import.finish(rig))}", self._import.skipped
        for line in skipped:
            self.report({"WARNING"}, f"Skipped: {line}")
        self.report(
            {"WARNING" if skipped else "INFO"}, done + f". Skipped: {len(skipped)}" * bool(skipped)
        )
        return {"FINISHED"}

    def abandon(self) -> None:
        if session.importing is self._import:
            session.importing = None


class MAMM_OT_import_clips(_Importing, bpy.types.Operator):
    """Add clips of any skeleton from BVH, FBX, glTF or VRM files. Choose none for the folder"""

    bl_label = "Add Files"

    directory: StringProperty(subtype="DIR_PATH", options=TRANSIENT)
    files: CollectionProperty(
        type=bpy.types.OperatorFileListElement, options={"HIDDEN", *TRANSIENT}
    )
    filter_glob: StringProperty(default=";".join(f"*{end}" for end in IMPORTED), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Outcome:
        self._is_pressed = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: Context, rig: Object) -> library.Import:
        if not self.directory:
            raise MammError("No folder is named. Give the clips' directory.")
        folder = Path(bpy.path.abspath(self.directory)).absolute()
        paths = [folder / file.name for file in self.files] or [folder]
        return library.Import(context.scene, rig, [*library.clip_files(paths)])


def _other_armatures(operator: object, context: Context, typed: str) -> Iterable[str]:
    rigs = (other for other in context.scene.objects if other.type == "ARMATURE")
    return [other.name for other in rigs if other != rig_of(context)]


class MAMM_OT_import_rig(_Importing, bpy.types.Operator):
    """Add the clips of another armature in the scene: its action, and those of its NLA strips"""

    bl_label = "Add from Armature"

    armature: props.text(
        "Armature", "The one that plays the clips", search=_other_armatures, options=TRANSIENT
    )

    def invoke(self, context: Context, event: Event) -> Outcome:
        self.armature = self.armature or next(iter(_other_armatures(self, context, "")), "")
        return super().invoke(context, event)

    def start(self, context: Context, rig: Object) -> library.Import:
        if self.armature not in _other_armatures(self, context, ""):
            raise MammError(f'The scene has no other armature "{self.armature}". Choose one.')
        origin = library.clips_on(context.scene.objects[self.armature])
        return library.Import(context.scene, rig, [origin])


def _skeleton(context: Context) -> ClipSkeleton:
    setup = setup_of(required_rig(context))
    return setup.skeletons[min(setup.skeleton_index, len(setup.skeletons) - 1)]


class MAMM_OT_correct_pair(_Importing, bpy.types.Operator):
    """Choose the clips' bone that one of the rig's follows. All that skeleton's clips change"""

    bl_label, outcome = "Correct Pair", "Clips made again"
    bl_property = "source"

    bone: props.text("Bone", "The rig's. Without one, the list's active bone", options=TRANSIENT)
    source: props.text(
        "Follows",
        "The clips' bone. With none, the rig's bone only goes with its parent",
        search=lambda _, context, typed: _skeleton(context).bone_names(),
        options=TRANSIENT,
    )
    automatic: props.flag("Automatic", "Take a correction back", options=TRANSIENT)

    obstacles = (*_Importing.obstacles, unless(lambda setup: setup.skeletons, "Add files first."))

    def invoke(self, context: Context, event: Event) -> Outcome:
        skeleton = _skeleton(context)
        pair = skeleton.pairs[min(skeleton.pair_index, len(skeleton.pairs) - 1)]
        self.bone, self.source = pair.name, pair.source
        if not self.automatic:
            return super().invoke(context, event)
        return self.wait(context)

    def draw(self, context: Context) -> None:
        self.layout.label(text=self.bone, icon="BONE_DATA", translate=False)
        self.layout.prop(self, "source")

    def start(self, context: Context, rig: Object) -> library.Import:
        skeleton = _skeleton(context)
        bone = self.bone or skeleton.pairs[min(skeleton.pair_index, len(skeleton.pairs) - 1)].name
        bone = setup_of(rig).new_names().get(bone, bone)
        if bone not in rig.pose.bones:
            raise MammError(f'The rig has no bone "{bone}". Check its spelling.')
        if self.source and self.source not in skeleton.bone_names():
            raise MammError(f'The clips have no bone "{self.source}". Choose one from the list.')
        corrections = added.corrections_of(rig)[skeleton.key] | {bone: self.source}
        if self.automatic:
            del corrections[bone]
        correcting = library.Correcting(skeleton.key, corrections)
        return library.Import(context.scene, rig, added.origins_of(skeleton), correcting=correcting)
