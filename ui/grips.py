"""What the pointer can take hold of on the timeline, and what dragging it would do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..blender.properties import Take
from ..core.edit import editing
from ..job.session import Ghost
from .bands import Bands

EDGE, SNAP_TO_BAR = 5, 8
"""Pixels, at an interface scale of 1: how near an edge is held, and how near a bar wins."""


@dataclass(frozen=True)
class Grip:
    """A move, a cut, an end of the take, or a label or a layer or one of its ends."""

    ghost: Callable[[float, bool, bool], Ghost]
    """For a drag of so many frames, with snapping or not, and with Shift held or not."""
    hint: str
    frame: int | None = None
    """A frame of the move to select."""
    label: int | None = None
    layer: int | None = None


def grip_at(bands: Bands, x: float, y: float) -> Grip | None:
    """What lies under a pixel of the editor."""
    take = bands.take
    if take and take.moves and bands.of_take.holds(y):
        spans = [move.frames for move in take.moves]
        if found := _part_at(bands, spans, x):
            return _on_move(bands, take, spans, *found)
    if bands.labels and bands.of_labels.holds(y):
        spans = [label.frames for label in bands.labels]
        if found := _part_at(bands, spans, x):
            number, side = found
            hint = "Drag: move or stretch it.  Shift: later labels follow.  Ctrl: no snapping"
            return Grip(partial(_label, bands, number, spans[number], side), hint, label=number)
    for number, layer in reversed(list(enumerate(bands.layers))):
        if bands.of_layers[number].holds(y) and (found := _part_at(bands, [layer.frames], x)):
            hint = "Drag: move or stretch the layer.  Ctrl: no snapping"
            return Grip(partial(_layer, bands, number, layer.frames, found[1]), hint, layer=number)
    return None


def _part_at(bands: Bands, spans: list[range], x: float) -> tuple[int, int] | None:
    """Which span lies at a pixel, and whether that is its start (-1), its end (1) or neither."""
    left, right = bands.view.x_of(np.array([(s.start, s.stop) for s in spans]).T - 0.5)
    reach = EDGE * bands.view.scale
    number = int(np.maximum(left - x, x - right).argmin())
    if not left[number] - reach <= x <= right[number] + reach:
        return None
    reach = min(reach, (right[number] - left[number]) / 3)  # A short one keeps a middle.
    return number, int(x >= right[number] - reach) - int(x <= left[number] + reach)


def _on_move(bands: Bands, take: Take, spans: list[range], number: int, side: int) -> Grip:
    landing, frame = number + (side > 0), spans[number].start
    if side and 0 < landing < len(spans):
        move = take.moves[landing]
        fade = move.fade_before + move.fade_after
        hint = "Drag: move the cut.  Shift: set its transition.  Ctrl: no snapping"
        return Grip(partial(_cut, bands, spans[landing - 1], spans[landing], fade), hint, frame)
    if side:
        hint = "Drag: make the take longer or shorter.  Ctrl: no snapping"
        return Grip(partial(_end, bands, take.frames, side), hint, frame)
    hint = "Drag: move it, or reorder.  Shift: slip it along its clip.  Ctrl: no snapping"
    return Grip(partial(_move, bands, spans, number, take.moves[number].source_start), hint, frame)


def _cut(
    bands: Bands, leaving: range, landing: range, fade: int, by: float, snap: bool, shift: bool
) -> Ghost:
    cut = landing.start
    if shift:
        length = min(max(fade + round(2 * by), 0), 2 * min(len(leaving), len(landing)))
        frames = range(cut - length // 2, cut + length - length // 2)
        arguments = {"frame": cut, "length": length}
        return Ghost(
            frames, str(length), "set_transition", arguments, lambda e: e.faded(cut, length)
        )
    to = min(max(_snapped(bands, cut + by, snap), leaving.start + 1), landing[-1])
    frames = range(min(cut, to), max(cut, to))
    return Ghost(
        frames, str(to), "move_cut", {"frame": cut, "to": to}, lambda e: e.moved_cut(cut, to)
    )


def _end(bands: Bands, frames: range, side: int, by: float, snap: bool, shift: bool) -> Ghost:
    if side > 0:
        stop = max(_snapped(bands, frames.stop + by, snap), frames.start + 2)
        changed = range(*sorted((frames.stop, stop)))
        return Ghost(changed, str(stop - 1), "resize_take", {"end": stop - 1})
    start = min(_snapped(bands, frames.start + by, snap), frames.stop - 2)
    changed = range(*sorted((frames.start, start)))
    return Ghost(changed, str(start), "resize_take", {"start": start})


def _move(
    bands: Bands, spans: list[range], number: int, source: int, by: float, snap: bool, shift: bool
) -> Ghost:
    frames, frame = spans[number], spans[number].start
    if shift:  # The clip goes with the pointer, so a drag to the right brings earlier frames in.
        later = -round(by)
        arguments, text = {"frame": frame, "by": later, "snap": snap}, f"from {source + later}"
        return Ghost(frames, text, "slip_move", arguments, lambda e: e.slipped(frame, later, snap))
    to = _snapped(bands, frame + by, snap)
    start = editing.landing(spans, number, to)[1]
    frames, arguments = range(start, start + len(frames)), {"frame": frame, "to": to}
    return Ghost(frames, str(start), "shift_move", arguments, lambda e: e.shifted(frame, to))


def _label(
    bands: Bands, index: int, frames: range, side: int, by: float, snap: bool, shift: bool
) -> Ghost:
    ghost = _layer(bands, index, frames, side, by, snap, shift)
    return replace(ghost, operator="move_label", arguments=ghost.arguments | {"ripple": shift})


def _layer(
    bands: Bands, index: int, frames: range, side: int, by: float, snap: bool, shift: bool
) -> Ghost:
    start, stop = frames.start, frames.stop
    if side > 0:
        stop = max(_snapped(bands, stop + by, snap), start + 1)
    else:
        start = _snapped(bands, start + by, snap)
        start, stop = (min(start, stop - 1), stop) if side else (start, start + len(frames))
    arguments = {"index": index, "start": start, "end": stop - 1}
    return Ghost(range(start, stop), f"{start}\u2013{stop - 1}", "move_layer", arguments)


def _snapped(bands: Bands, frame: float, snap: bool) -> int:
    """The nearest beat to a frame, or a bar that is near enough, while the song plays."""
    song, view = bands.song, bands.view
    if not (snap and song and len(song.beat_frames) > 1):
        return round(frame)
    beats = song.beat_frames
    if np.abs(beats - frame).min() > np.diff(beats).max():
        return round(frame)
    away = np.abs(view.x_of(beats) - view.x_of(frame))
    is_near_bar = (song.grid.numbers == 1) & (away < SNAP_TO_BAR * view.scale)
    return round(beats[np.argmin(away - is_near_bar * view.width)])
