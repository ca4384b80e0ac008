"""A sound strip as a control."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import aud
import bpy
import numpy as np
from bpy.types import MetaStrip, Scene, SoundStrip, Strip, UILayout

from ...core.errors import MammError
from ...core.maths import Array
from ...core.model import Sound
from ...core.model.rhythm import EARLY_SECONDS, Correction
from .. import compat, props
from ..stubs import untyped
from .kind import ControlContext, Kind, Memos, Reading
from .song import Corrections

SILENCE = 1e-4
CANCELLED = 0.1
"""The share of the channels' power below which they cancel. Eight unrelated ones keep an eighth."""
AROUND_SECONDS = 120
"""How much is heard on each side of the result, since a longer stretch gives a steadier beat."""


@dataclass(frozen=True)
class Placement:
    """Where a strip lies on the timeline."""

    strip: SoundStrip
    frames: range
    """Those in which it plays."""
    origin: float
    """The timeline's seconds at the song's start, which may be trimmed away."""


def sound_strips(scene: Scene) -> list[SoundStrip]:
    """The sound strips that play in a scene."""
    editor = compat.sequencer_scene(scene).sequence_editor
    return [
        strip for strip in (editor.strips_all if editor else ()) if isinstance(strip, SoundStrip)
    ]


def path_of(sound: bpy.types.Sound) -> Path:
    """A sound's file, which may be gone."""
    return Path(bpy.path.abspath(sound.filepath, library=sound.library))


def placement_of(strip: SoundStrip, fps: float) -> Placement:
    """Where a strip lies, within any meta strips."""
    content, left, right, trimmed = compat.strip_frames(strip)
    outer: Strip | None = strip
    while isinstance(outer := outer.parent_meta(), MetaStrip):
        _, outer_left, outer_right, _ = compat.strip_frames(outer)
        left, right = max(left, outer_left), min(right, outer_right)
    return Placement(strip, range(left, right), (content - trimmed) / fps + strip.sound_offset)


def add_strip(scene: Scene, path: Path) -> SoundStrip:
    """Put a sound file on a free channel, at the scene's first frame."""
    _check_present(path)
    _sample_rate(aud.Sound.file(str(path)), path)
    compat.show_strips(scene)
    strips = scene.sequence_editor_create().strips
    channel = max((strip.channel for strip in strips), default=0) + 1
    return cast("SoundStrip", strips.new_sound(path.name, str(path), channel, scene.frame_start))


class SoundControl(Corrections, Kind, bpy.types.PropertyGroup):
    """Music or speech, from a sound strip"""

    label, icon = "Sound", "SOUND"

    strip: props.text(
        "Strip",
        "The sound strip to follow. Leave it empty where there is only one",
        search=lambda _, context, __: [strip.name for strip in sound_strips(context.scene)],
    )
    speech: props.flag(
        "Speech", "Rest in the pauses and move with the phrases, rather than dance to a beat"
    )
    use_labels: props.flag("Labels", "Follow labels too, such as one clip for each verse")

    def missing(self, scene: Scene) -> str:
        names = [strip.name for strip in sound_strips(scene)]
        if not names:
            return "There is no sound strip. Press Add Sound, and choose a song."
        if self.strip and self.strip not in names:
            return f'There is no sound strip named "{self.strip}". Choose another.'
        return "Choose which sound strip to follow." if len(names) > 1 and not self.strip else ""

    def placement(self, scene: Scene, fps: float) -> Placement:
        """Where the chosen strip lies. It is called only where nothing is `missing`."""
        strip = next(s for s in sound_strips(scene) if self.strip in {"", s.name})
        return placement_of(strip, fps)

    def read(self, context: ControlContext) -> Reading:
        placed = self.placement(context.scene, context.fps)
        frames = context.frames(placed.frames)
        name = placed.strip.name.rsplit(".", 1)[0]
        return Reading(self.sound_in(frames, placed, context.fps, context.memos), frames, name)

    def sound_in(self, frames: range, placed: Placement, fps: float, memos: Memos) -> Sound:
        """What plays in some frames of the timeline, and around them."""
        if self.speech:
            return voice_in(frames, placed, fps, memos)
        first, last, left, right = _seconds(frames, placed, fps)
        start, stop = max(left, first, 0), min(right, last + AROUND_SECONDS)
        earliest = max(left, first - AROUND_SECONDS, 0)
        if self.use_downbeat:  # Bars are counted from it, so it has to be heard.
            stop = min(right, max(stop, self.downbeat + 1))
            earliest = min(earliest, self.downbeat) if start - first < 1e-6 else earliest
        sound = _heard(frames, placed, fps, memos, earliest, stop)
        corrections = self.correction(first)
        if corrections.told:
            corrections = _within(corrections, earliest - first, stop - first)
            if len(corrections.told) < 2:
                raise MammError(
                    f'"{self.beats_path.name}" has no beats from frame {frames[0]} to '
                    f"{frames[-1]}. Choose the file of this song."
                )
        return replace(sound, correction=corrections)

    def draw(self, layout: UILayout, scene: Scene) -> None:
        layout.operator("mamm.add_sound", icon="FILE_SOUND")
        if strips := sound_strips(scene):
            layout.prop(self, "strip", placeholder="Choose one" if strips[1:] else strips[0].name)
        layout.prop(self, "speech")
        layout.prop(self, "use_labels")


def voice_in(frames: range, placed: Placement, fps: float, memos: Memos) -> Sound:
    """What is said in some frames of the timeline, and after them."""
    first, last, left, right = _seconds(frames, placed, fps)
    start, stop = max(left, first, 0), min(right, last + AROUND_SECONDS)
    return replace(_heard(frames, placed, fps, memos, start, stop), speech=True)


def _seconds(frames: range, placed: Placement, fps: float) -> list[float]:
    """The ends of some frames, and then those of a strip, in the sound's own seconds."""
    edges = frames.start, frames.stop, placed.frames.start, placed.frames.stop
    return [frame / fps - placed.origin for frame in edges]


def _heard(
    frames: range, placed: Placement, fps: float, memos: Memos, earliest: float, stop: float
) -> Sound:
    """A strip between two of its own times, as it plays from the first of some frames."""
    strip, (first, _, left, _) = placed.strip, _seconds(frames, placed, fps)
    if len(strip.retiming_keys):
        raise MammError(f'The strip "{strip.name}" is retimed. Reset its retiming.')
    start = max(left, first, 0)
    heard, rate = _decode(strip, earliest, max(stop, start + 1 / fps), memos)
    lead_in, heard = np.split(heard, [round((start - earliest) * rate)])
    silent = round((start - first) * rate)
    needed = round(len(frames) / fps * rate) - silent
    if start >= stop or np.abs(heard[: max(needed, 0)]).max(initial=0) < SILENCE:
        raise MammError(
            f'The strip "{strip.name}" is silent from frame {frames[0]} to {frames[-1]}. '
            "Choose a strip or a range with sound in it."
        )
    return Sound(np.pad(heard, (silent, max(needed - len(heard), 0))), rate, lead_in=lead_in)


def _within(corrections: Correction, start: float, stop: float) -> Correction:
    """Without the told beats that the strip does not play."""
    rows = [row for row, time in enumerate(corrections.told) if start - EARLY_SECONDS < time < stop]
    part = slice(rows[0], rows[-1] + 1) if rows else slice(0)
    return replace(corrections, told=corrections.told[part], numbers=corrections.numbers[part])


def _decode(strip: SoundStrip, start: float, stop: float, memos: Memos) -> tuple[Array, float]:
    """Mono samples between two times in a strip's sound, and their rate."""
    sound = strip.sound
    if not sound:
        raise MammError(f'The strip "{strip.name}" has no sound. Add the sound again.')
    path = path_of(sound)
    if sound.packed_file:
        stamp: object = sound.session_uid, sound.packed_file.size
    else:
        _check_present(path)
        stamp = path.stat().st_mtime_ns, path.stat().st_size

    def decode() -> tuple[Array, float]:
        layer = strip.id_data.view_layers[0]
        sound.update_tag()  # Packing does not, and the evaluated copy would still want the file.
        layer.update()
        factory = sound.evaluated_get(layer.depsgraph).factory
        rate = _sample_rate(factory, path)
        channels = factory.limit(start, stop).data()
        return _mono(np.nan_to_num(channels, copy=False)), rate

    return memos.sound.get((path, stamp, start, stop), decode)


def _mono(channels: Array) -> Array:
    """The mean of the channels or, where they are out of phase and cancel, the loudest."""
    mean, powers = channels.mean(1, dtype=np.float32), np.einsum("ij,ij->j", channels, channels)
    if mean @ mean < CANCELLED * powers.mean():
        return channels[:, powers.argmax()].copy()
    return mean


def _check_present(path: Path) -> None:
    if not path.is_file():
        raise MammError(f'The sound file "{path}" is missing. Put it back, or choose another.')


def _sample_rate(factory: aud.Sound, path: Path) -> float:
    """Asking for a broken file's samples aborts Blender 4.5; asking for this first raises."""
    try:
        return float(factory.specs[0])
    except (untyped(aud).error, AttributeError) as error:
        raise MammError(
            f'"{path.name}" cannot be read as sound. Save it again as WAV, FLAC, Ogg or MP3.'
        ) from error
