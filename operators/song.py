"""Corrects a song's beats, labels its sections, and finds the dance's own tempo."""

import bpy
import numpy as np
from bpy.props import FloatProperty
from bpy.types import Object

from ..blender import Context, fps_of, setup_of, window_state
from ..blender.controls.labels import letter
from ..blender.controls.song import TEMPI
from ..blender.properties import lists
from ..core.errors import MammError
from ..core.maths import straight_on
from ..core.model import pulse_of
from ..job.inputs.hearing import has_song, song_of
from ..job.inputs.obstacles import source_obstacle
from ..job.inputs.sources import capture_source
from .base import TRANSIENT, RigOperator

NO_PULSE = "No pulse is heard. Type a tempo, or choose a file of beats."


class _OnSong(RigOperator):
    obstacles = (lambda *given: "" if has_song(*given) else "Follow a sound, with Speech off.",)


class MAMM_OT_scale_tempo(_OnSong, bpy.types.Operator):
    """Count half or twice as many beats. Those that are heard keep their drift"""

    factor: FloatProperty(description="0.5 halves it, and 2 doubles it", default=2, min=0.25, max=4)

    def perform(self, context: Context, rig: Object) -> None:
        corrections = setup_of(rig).sound
        if corrections.tempo:
            corrections.tempo *= self.factor
        else:
            corrections.tempo_scale *= self.factor


class MAMM_OT_nudge_tempo(_OnSong, bpy.types.Operator):
    """Make the beats steady, and a little slower or faster"""

    by: FloatProperty(description="Beats a minute to add", default=0.1)

    def perform(self, context: Context, rig: Object) -> None:
        corrections = setup_of(rig).sound
        tempo = corrections.tempo or round(song_of(context.scene, rig).grid.tempo, 1)
        if not tempo:
            raise MammError(NO_PULSE)
        corrections.tempo = max(tempo + self.by, TEMPI[0])


class MAMM_OT_move_downbeat(_OnSong, bpy.types.Operator):
    """Begin the bars somewhere else"""

    beats: FloatProperty(description="How far; if 0, to the playhead", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_move_downbeat") -> str:
        if not properties.beats:
            return "Begin a bar at the playhead. The beats move to meet it"
        return f"Begin every bar one beat {'later' if properties.beats > 0 else 'earlier'}"

    def perform(self, context: Context, rig: Object) -> None:
        scene, corrections = context.scene, setup_of(rig).sound
        origin = corrections.placement(scene, fps_of(scene)).origin
        seconds = scene.frame_current_final / fps_of(scene) - origin
        if self.beats:
            song = song_of(scene, rig)
            beats, metre = song.beat_frames / song.fps - origin, song.grid.metre
            if len(beats) < 2:
                raise MammError(NO_PULSE)
            lines = np.flatnonzero(song.grid.numbers == 1)
            near = corrections.downbeat if corrections.use_downbeat else 0
            row = min(lines, key=lambda row: abs(beats[row] - near), default=0) + self.beats
            seconds = straight_on(beats, np.array([row % metre if row < 0 else row]))[0]
        if seconds < -1 / fps_of(scene):
            raise MammError("The playhead is before the song. Move it to the start of a bar.")
        corrections.use_downbeat, corrections.downbeat = True, seconds


class MAMM_OT_reset_beats(_OnSong, bpy.types.Operator):
    """Drop the tempo, the metre, the downbeat and the file, and use the beats as they are heard"""

    def perform(self, context: Context, rig: Object) -> None:
        setup_of(rig).sound.forget_song()


class MAMM_OT_label_sections(_OnSong, bpy.types.Operator):
    """Replace the labels with one for each section. Sections of one kind get one name"""

    def perform(self, context: Context, rig: Object) -> None:
        setup, song = setup_of(rig), song_of(context.scene, rig)
        lists.resize(setup.labels.ranges, 0)
        for frames, kind in song.sections:
            if length := len(range(frames.start, min(frames.stop, song.frames.stop))):
                setup.labels.add(letter(kind), frames.start, length)
        setup.labels.index, setup.sound.use_labels = 0, True


class MAMM_OT_find_tempo(RigOperator, bpy.types.Operator):
    """Show the tempo that is found in each clip's motion, so that you can correct it"""

    bl_options = set()

    obstacles = (source_obstacle,)

    def perform(self, context: Context, rig: Object) -> None:
        source, shown = capture_source(context.scene, rig), window_state().tempos
        shown.clear()
        for number, clip in enumerate(source.clips):
            if clip.weight and not clip.mirrored:
                found, pulse = shown.add(), pulse_of(source.motions[number])
                found.name, found.tempo = clip.action, pulse.tempo if pulse else 0
