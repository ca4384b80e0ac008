"""The panel that shows what is heard in a song, and corrects it."""

import bpy
import numpy as np
from bpy.types import Object, UILayout

from ..blender import Context, setup_of, window_state
from ..blender.controls.sound import SoundControl
from ..blender.properties import Setup, rig_of
from ..blender.widgets import folded, note
from ..job.inputs import hearing
from ..job.inputs.hearing import Song
from ..job.session import session
from .base import Sidebar, beside, paragraph

CHANGE = 1.08
"""A ratio of tempi within one song that is a change, and more than players drift."""


def summary(song: Song) -> str:
    """The tempo and the metre, or that there is no pulse."""
    if not song.grid.tempo:
        return "No pulse is heard. Type a tempo, if it has one."
    slow, fast = np.quantile(song.grid.tempos, (0.1, 0.9))
    tempo = f"{slow:.0f} to {fast:.0f}" if fast > CHANGE * slow else f"{song.grid.tempo:.1f}"
    return f"{tempo} BPM, {song.grid.metre} to a bar"


class MAMM_PT_song(Sidebar, bpy.types.Panel):
    """The song's beats, and the dance's."""

    bl_label, bl_options = "Beats", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = rig_of(context)
        return bool(rig and hearing.has_song(context.scene, rig))

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        corrections, song = setup_of(rig).sound, hearing.song_on_show(context.scene, rig)
        if session.listening.error:
            paragraph(layout, session.listening.error, "ERROR")
        else:
            paragraph(layout, summary(song) if song else "Listening\u2026", "SOUND")
        row = layout.row(align=True)
        row.enabled = bool(song)
        row.operator("mamm.label_sections", icon="NLA")
        header, body = folded(layout, "mamm_song_beats")
        header.label(text="Correct the Song")
        header.operator("mamm.reset_beats", text="", icon="LOOP_BACK")
        if body:
            _song(body, corrections, bool(song and len(song.grid.beats)))
        header, body = folded(layout, "mamm_dance_beats")
        header.label(text="Correct the Dance")
        if body:
            _dance(body, setup_of(rig))


def _dance(layout: UILayout, setup: Setup) -> None:
    layout.operator("mamm.find_tempo", icon="VIEWZOOM")
    names, column = {action.name for action in setup.source_actions()}, layout.column(align=True)
    for found in (found for found in window_state().tempos if found.name in names):
        row = column.split(factor=0.6)
        row.label(text=found.name, icon="ACTION", translate=False)
        row.label(text=f"{found.tempo:.1f} BPM" if found.tempo else "No pulse")
    layout.prop(setup.sound, "dance_tempo", text="Tempo")
    layout.prop(setup.sound, "dance_ratio")
    layout.prop(setup.sound, "dance_shift")


def _song(layout: UILayout, corrections: SoundControl, has_pulse: bool) -> None:
    column = layout.column(align=True)
    column.prop(corrections, "tempo")
    row = beside(column, has_pulse)
    row.operator("mamm.scale_tempo", text="\u00f72").factor = 0.5
    row.operator("mamm.scale_tempo", text="\u00d72").factor = 2
    row.operator("mamm.nudge_tempo", text="\u2212").by = -0.1
    row.operator("mamm.nudge_tempo", text="+").by = 0.1
    layout.prop(corrections, "metre")
    column = layout.column(align=True)
    row = column.row(align=True, heading="Downbeat")
    row.prop(corrections, "use_downbeat", text="")
    value = row.row(align=True)
    value.active = corrections.use_downbeat
    value.prop(corrections, "downbeat", text="")
    row = beside(column, has_pulse)
    row.operator("mamm.move_downbeat", text="", icon="TRIA_LEFT").beats = -1
    row.operator("mamm.move_downbeat", text="Playhead").beats = 0
    row.operator("mamm.move_downbeat", text="", icon="TRIA_RIGHT").beats = 1
    layout.prop(corrections, "beats_file", text="From File")
    note(layout, "A tempo or a metre of 0 is as heard.")
