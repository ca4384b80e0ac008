"""Makes a control: a drawing, a sound strip or a label."""

from itertools import count
from pathlib import Path

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Event, Object

from ..blender import Context, Outcome, compat, fps_of, modes, props, setup_of, untyped
from ..blender.controls.labels import letter
from ..blender.controls.sound import add_strip, sound_strips
from ..blender.redraw import show_all_frames
from ..job.inputs.obstacles import unless
from ..job.tools import blocking
from ..job.tools.example import MUSIC_NAME
from ..job.tools.labelling import move_label
from . import pen
from .base import TRANSIENT, RigOperator, remove_active

LABEL_SECONDS = 2


class MAMM_OT_draw(RigOperator, bpy.types.Operator):
    """Start an empty sketch, and draw in it with the mouse or the pen"""

    def perform(self, context: Context, rig: Object) -> None:
        setup, at = setup_of(rig), rig.matrix_world.translation
        setup.control = "SKETCH"
        setup.sketch.object = pen.take_up(context, rig, setup.sketch.object, "Sketch", at)


class MAMM_OT_finish_drawing(RigOperator, bpy.types.Operator):
    """Put the pen down, and select the rig again"""

    bl_label = "Done"

    def perform(self, context: Context, rig: Object) -> None:
        pen.restore_settings(context.scene)
        modes.activate(context, rig)


class MAMM_OT_add_sound(RigOperator, bpy.types.Operator):
    """Put a song or a speech on the timeline, and follow it"""

    filepath: StringProperty(subtype="FILE_PATH")
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    # Blender takes an Ogg file with cover art for a movie.
    filter_movie: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Outcome:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def perform(self, context: Context, rig: Object) -> None:
        scene = context.scene
        strip = add_strip(scene, Path(bpy.path.abspath(self.filepath)))
        setup_of(rig).control, setup_of(rig).sound.strip = "SOUND", strip.name
        setup_of(rig).sound.forget_song()
        scene.frame_end = max(scene.frame_end, compat.strip_frames(strip)[2] - 1)
        scene.sync_mode = "AUDIO_SYNC"
        for other in sound_strips(scene):
            other.mute |= other.name == MUSIC_NAME
        show_all_frames()


class MAMM_OT_add_label(RigOperator, bpy.types.Operator):
    """Add a range after the last. Give two ranges one name to bring a move back"""

    def perform(self, context: Context, rig: Object) -> None:
        labels, scene = setup_of(rig).labels, context.scene
        start = max((label.end + 1 for label in labels.ranges), default=scene.frame_start)
        name = next(name for name in map(letter, count()) if name not in labels.ranges)
        labels.add(name, start, round(LABEL_SECONDS * fps_of(scene)))


class MAMM_OT_move_label(RigOperator, bpy.types.Operator):
    """Give a label other frames. The scene's end follows"""

    index: IntProperty(description="Which of the rig's labels", min=0)
    start: IntProperty(description="Its first frame")
    end: IntProperty(description="Its last frame")
    ripple: BoolProperty(description="Move the later labels as far as its end", options=TRANSIENT)

    def perform(self, context: Context, rig: Object) -> None:
        move_label(context.scene, rig, self.index, range(self.start, self.end + 1), self.ripple)


class MAMM_OT_block(RigOperator, bpy.types.Operator):
    """Lay out labels from a list of steps, such as: Walk to Mark, PickUp, Idle for 2 s"""

    bl_label, bl_property = "Block in Words", "steps"

    steps: props.text("Steps", "Each is a clip, a clip to an object, or a clip for some seconds")

    obstacles = (lambda _, rig: "Leave Edit Mode." * (rig.mode == "EDIT"),)

    def invoke(self, context: Context, event: Event) -> Outcome:
        return untyped(context.window_manager).invoke_props_dialog(self, width=520)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "steps", text="", placeholder="Walk to Mark, PickUp, Idle for 2 s")

    def perform(self, context: Context, rig: Object) -> None:
        blocking.block(context.scene, rig, self.steps)
        show_all_frames()


class MAMM_OT_remove_label(RigOperator, bpy.types.Operator):
    """Remove the active range"""

    obstacles = (unless(lambda setup: setup.labels.ranges, "No labels."),)

    def perform(self, context: Context, rig: Object) -> None:
        remove_active(setup_of(rig).labels.ranges, setup_of(rig).labels, "index")
