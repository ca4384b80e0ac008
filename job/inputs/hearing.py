"""Has the worker hear a rig's song, for the timeline, the panel and the buttons that correct it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...blender import current_context, fps_of, setup_of, window_state
from ...blender.controls.song import OF_ONE_SONG
from ...blender.controls.sound import path_of
from ...blender.properties import rig_of
from ...blender.redraw import redraw
from ...blender.registering import start_timer, stop_timer
from ...core import limits
from ...core.errors import MammError
from ...core.maths import Array
from ...core.model import Grid, Solution
from ..background import service
from ..session import Listening, session

LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class Song:
    """A song as it lies on the timeline, with the beats that Align dances to."""

    grid: Grid
    """In seconds from the first of `frames`."""
    sections: tuple[tuple[range, int], ...]
    """Each one's frames, and its kind."""
    frames: range
    """The result's. The beats and the sections may run on past them."""
    fps: float

    @property
    def beat_frames(self) -> Array:
        """The frame of the timeline, with its fraction, of each of the grid's beats."""
        return self.frames.start + self.grid.beats * self.fps


def has_sound(scene: Scene, rig: Object) -> bool:
    """Whether a rig follows music or speech that is there to be heard."""
    return setup_of(rig).control == "SOUND" and not setup_of(rig).sound.missing(scene)


def has_song(scene: Scene, rig: Object) -> bool:
    """Whether that is music."""
    return has_sound(scene, rig) and not setup_of(rig).sound.speech


def song_of(scene: Scene, rig: Object) -> Song:
    """A rig's song, as it is now. This waits for the worker if it must."""
    state = session.listening
    if not has_song(scene, rig):
        raise MammError("There is no music. Follow a sound, with Speech off.")
    if state.error or state.asked != _question(scene, rig):
        _ask(scene, rig)
    _receive(scene)
    if not state.song:
        raise MammError(state.error)
    return state.song


def song_on_show(scene: Scene, rig: Object) -> Song | None:
    """What is known of the song, at once. If that is out of date, it is heard in the background."""
    state = session.listening
    if not has_sound(scene, rig):
        return None
    if state.ticket or state.asked != _question(scene, rig):
        start_timer(tick)  # Drawing may not evaluate a sound.
    return state.song if state.rig == rig.session_uid else None


def levels_on_show(scene: Scene, rig: Object) -> tuple[range, Array] | None:
    """The frames of the sound that `song_on_show` has asked about, and how loud each is."""
    state = session.listening
    is_own = state.rig == rig.session_uid and has_sound(scene, rig)
    return (state.frames, state.levels) if is_own and state.levels is not None else None


def tick() -> float | None:
    """Show an answer that has come, and ask again if anything has changed. Gives the next wait."""
    state = session.listening
    scene, rig = current_context().scene, rig_of(current_context())
    if state.ticket and not state.ticket.finished.is_set():
        return LOOK_SECONDS
    shown = state.song, state.error, state.levels
    _receive(scene)
    if rig and has_sound(scene, rig) and state.asked != _question(scene, rig):
        _ask(scene, rig)
    if state.song is not shown[0] or state.error != shown[1] or state.levels is not shown[2]:
        redraw()
    return LOOK_SECONDS if state.ticket else None


def forget() -> None:
    """Drop the song and the clips' tempos, and stop waiting."""
    if bpy.context.window_manager:
        window_state().tempos.clear()
    session.listening = Listening()
    stop_timer(tick)


def _question(scene: Scene, rig: Object) -> object:
    """All that the answer depends on, found cheaply enough for every redraw."""
    setup, fps = setup_of(rig), fps_of(scene)
    corrections, placed = setup.sound, setup.sound.placement(scene, fps)
    strip, sound = placed.strip, placed.strip.sound
    paths = corrections.beats_path, path_of(sound) if sound else None
    return (
        (sound and sound.session_uid, placed.frames, placed.origin, len(strip.retiming_keys)),
        [getattr(corrections, name) for name in (*OF_ONE_SONG, "speech")],
        [_changed_at(path) for path in paths if path],
        (rig.session_uid, setup.asked_frames, fps, session.warmed),
    )


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _ask(scene: Scene, rig: Object) -> None:
    state = session.listening
    setup, fps = setup_of(rig), fps_of(scene)
    placed = setup.sound.placement(scene, fps)
    state.asked, state.ticket, state.error = _question(scene, rig), None, ""
    state.song = state.song if state.rig == rig.session_uid and not setup.sound.speech else None
    state.rig, state.levels = rig.session_uid, None
    state.frames = setup.asked_frames or placed.frames
    try:
        limits.check_result(len(state.frames), fps)
        sound = setup.sound.sound_in(state.frames, placed, fps, session.memos)
        edges = (np.arange(len(state.frames) + 1) * sound.rate / fps).astype(int)
        power = np.add.reduceat(np.square(sound.samples[: edges[-1]]), edges[:-1])
        state.levels = np.sqrt(power / power.max())
        state.ticket = None if sound.speech else service.worker().analyse(sound)
    except MammError as error:
        state.song, state.error = None, str(error)


def _receive(scene: Scene) -> None:
    state = session.listening
    try:
        if state.ticket:
            state.song = _laid_out(state.ticket.wait(), state.frames, fps_of(scene))
    except MammError as error:
        state.song, state.error = None, str(error)
    state.ticket = None


def _laid_out(heard: Solution, frames: range, fps: float) -> Song:
    edges = [(np.rint(frames.start + fps * np.r_[s.start, s.stop]), s.kind) for s in heard.sections]
    sections = tuple((range(int(start), int(stop)), kind) for (start, stop), kind in edges)
    return Song(heard.grid, sections, frames, fps)
