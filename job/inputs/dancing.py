"""Adds to a sound what goes with it: its labels, and what is said of the dance's own pulse."""

from dataclasses import replace

from ...blender.controls.kind import ControlContext, Reading
from ...blender.properties import Settings, SourceClip
from ...core.model import Dancing, Sound, labels_of
from ...core.rig import Clip


def accompanied(reading: Reading, settings: Settings, context: ControlContext) -> Reading:
    """A reading with those added, if it is of a sound."""
    if not isinstance(reading.control, Sound):
        return reading
    corrections = settings.sound
    listed = (listed_as(clip, settings) for clip in context.source.clips)
    tempos = tuple((entry and entry.tempo) or corrections.dance_tempo for entry in listed)
    sound = replace(
        reading.control, dancing=Dancing(tempos, corrections.ratio, corrections.dance_shift)
    )
    frames = reading.frames
    if any(r.start < frames.stop and r.end >= frames.start for r in settings.labels_in_force()):
        labels = settings.labels.read(replace(context, asked=frames, has_song=True))
        sound = replace(sound, labels=labels_of(labels.control))
        reading = replace(reading, decided=labels.decided)
    return replace(reading, control=sound)


def listed_as(clip: Clip, settings: Settings) -> SourceClip | None:
    """The entry in the list of clips that a captured clip came from, if it is listed."""
    for entry in settings.clips:
        covers = not entry.use_range or (entry.start <= clip.first and clip.last <= entry.end)
        if entry.action and entry.action.session_uid == clip.action_uid and covers:
            return entry
    return None
