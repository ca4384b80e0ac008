"""What a bound label asks of the source: parts to choose from, or moves that are decided."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import MammError
from ...core.model import Binding, Move
from ...core.travel import gait
from .kind import ControlContext

if TYPE_CHECKING:
    from .labels import Label

FASTEST = 1.2
"""The speed at which one action is hurried, to fit its label or to fit in it once more."""


def bindings(label: "Label", channel: int, context: ControlContext) -> Iterator[Binding]:
    """The parts of the solver's clips that a label is bound to."""
    if label.mode != "HOLD" and (label.action or label.use_source_range):
        for number, first, last in _parts(label, context):
            if context.source.clips[number].weight:
                yield Binding(channel, number, first / context.fps, last / context.fps)


def moves(label: "Label", origin: int, context: ControlContext) -> list[Move]:
    """The moves that a label dictates, in frames from `origin`. With none, the solver fills it."""
    if label.mode == "FILL" and not label.action:
        return []
    clips, fps = context.source.clips, context.fps
    parts = [part for part in _parts(label, context) if not clips[part[0]].mirrored]
    start, length = label.start - origin, label.end - label.start + 1
    number, first, last = parts[0]
    if label.mode == "HOLD":
        return [Move(number, start, np.full(length, first / fps))]
    period = clips[number].period if last - first + 1 == clips[number].count else 0
    if label.mode == "FILL":
        motion, is_whole = context.source.motions[number], last - first + 1 == clips[number].count
        # A cycle that only slows at its seam may still have a way to walk, or a beat to keep.
        keeps_time = label.place or (period and (context.has_song or gait.walks(motion)))
        if is_whole and len(parts) == 1 and motion.is_one_action and not keeps_time:
            return _played_out(
                number, period or last, bool(period), range(start, start + length), fps
            )
        if clips[number].weight:
            return []
        # It is too short for the solver, so it plays once, or goes round.
        rows = np.arange(length) if period else np.minimum(first + np.arange(length), last)
        return [Move(number, start, rows / fps)]
    if period and abs(label.repeats * period - length) <= label.repeats:
        times = np.linspace(0, label.repeats * period / fps, length, endpoint=False)
        return [Move(number, start, times)]
    needed = sum(last - first + 1 for _, first, last in parts)
    if length < label.repeats * (needed - 1) or length < label.repeats * len(parts):
        raise MammError(
            f'The label "{label.name}" has {length} frames, and needs {label.repeats * needed} to '
            f'play "{clips[number].action}" whole. Lengthen it, or set Times again.'
        )
    edges = np.rint(np.linspace(start, start + length, label.repeats + 1)).astype(int).tolist()
    return [move for lap in pairwise(edges) for move in _lap(parts, *lap, fps)]


def _played_out(number: int, own: float, repeats: bool, frames: range, fps: float) -> list[Move]:
    """One action of `own` frames from its start, as often as it fits. Then its last pose stays."""
    laps = max(int(len(frames) / own * FASTEST), 1) if repeats else 1
    rows = np.arange(len(frames))
    lap, share = np.divmod(rows * laps / len(frames), 1)
    speed = np.clip(own * laps / max(len(frames) - 1, 1), 1, FASTEST)
    played = lap * own + np.minimum(share * len(frames) / laps * speed, own)
    return [Move(number, frames.start, played / fps)]


def _lap(parts: list[tuple[int, int, int]], start: int, stop: int, fps: float) -> Iterator[Move]:
    """The parts in turn. In any frames that are left over, the last pose is held."""
    for index, (number, first, last) in enumerate(parts, 1):
        length = stop - start if index == len(parts) else min(last - first + 1, stop - start)
        if length:
            yield Move(number, start, np.minimum(first + np.arange(length), last) / fps)
        start += length


def _parts(label: "Label", context: ControlContext) -> list[tuple[int, int, int]]:
    """Each clip that the label may play, with the first and last of those rows."""
    clips = context.source.clips
    action = label.action.name if label.action else clips[0].action
    low = -np.inf
    high = np.inf
    which = ""
    if label.mode == "HOLD":
        low = high = label.source_start
        which = f"frame {low} of "
    elif label.use_source_range:
        low, high = label.source_start, label.source_end
        which = f"frames {low} to {high} of "
    parts = [
        (number, int(max(clip.first, low)) - clip.first, int(min(clip.last, high)) - clip.first)
        for number, clip in enumerate(clips)
        if clip.action == action and max(clip.first, low) <= min(clip.last, high)
    ]
    if not parts:
        raise MammError(
            f'The label "{label.name}" plays {which}"{action}", which the source does not have. '
            "Choose other frames for the label."
        )
    return parts
