"""Soft keyframes and favoured moves to the solver's, and the canvas for handles."""

import numpy as np

from ...blender.controls.kind import Reading
from ...blender.properties import Settings
from ...blender.properties.take import TakeSettings
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import Array
from ...core.model import Binding, Keyframe, Signal


def resolve_keyframes(settings: Settings, source: Source, reading: Reading) -> tuple[Keyframe, ...]:
    """The soft keyframes of a rig or a take. A take that was shortened does without some."""
    found = []
    for key in settings.keyframes:
        action = key.action or settings.source_actions()[0]
        moment = source.find(action.name, key.source_frame, mirrored=key.mirrored)
        if not (moment and source.clips[moment[0]].weight):
            raise MammError(
                f'A keyframe shows frame {key.source_frame} of "{action.name}"'
                f"{', mirrored' * key.mirrored}, which the source does not play. Choose another "
                "frame, or delete the keyframe."
            )
        place, frames = None, reading.frames
        if key.handle and settings.control == "SKETCH" and isinstance(reading.control, Signal):
            place = _on_canvas(
                np.array(key.handle.matrix_world.translation), reading.control.values
            )
        elif not key.avoid and key.frame not in frames:
            if isinstance(settings, TakeSettings):
                continue
            raise MammError(
                f"A keyframe at frame {key.frame} lies outside the result, frames {frames[0]} to "
                f"{frames[-1]}. Move it, or delete it."
            )
        frame = max(key.frame - frames.start, 0)
        found.append(Keyframe(*moment, key.strength, key.avoid, frame, place))
    return tuple(found)


def favoured_in(settings: Settings, source: Source) -> tuple[Binding, ...]:
    """The parts of a source's clips that its favoured moves lie in."""
    fps = source.anatomy.fps
    return tuple(
        Binding(0, number, (move.start - clip.first) / fps, (move.end - clip.first) / fps)
        for move in settings.named_moves
        for number, clip in enumerate(source.clips if move.favoured and move.action else ())
        if clip.weight and clip.action_uid == move.action.session_uid
    )


def canvas_of(points: Array) -> tuple[Array, Array]:
    """The middle of a sketch, and its axes as rows, the widest first."""
    middle = points.mean(0)
    return middle, np.linalg.eigh((points - middle).T @ (points - middle))[1].T[::-1]


def _on_canvas(place: Array, points: Array) -> Array:
    """Project a handle back onto a flat sketch, which dragging in a slanted view takes it off."""
    middle, axes = canvas_of(points)
    depth = (points - middle) @ axes[2]
    off = (place - middle) @ axes[2]
    return place - axes[2] * (off - np.clip(off, depth.min(), depth.max()))
