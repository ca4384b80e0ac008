"""Draws along the timeline: a take's moves, the song's beats and sections, and the labels."""

import blf
import gpu
import numpy as np
from numpy.typing import ArrayLike

from ..blender import current_context
from ..blender.controls.labels import letter
from ..blender.properties import Take, TakeMove
from ..core.maths import Array
from ..job.inputs.hearing import Song
from ..job.session import session
from ..job.tools.editing import selected_move
from .bands import RULER, Band, View, bands_of
from .drawing import boxes, tints

LEAST_GAP = 4
"""Pixels between two beats, or two bars, below which they would only grey the band."""
SECTION_SHADES = np.array([[0.42, 0.47, 0.55, 1], [0.58, 0.62, 0.68, 1]])
BEAT, BAR, BAR_LINE = (0, 0, 0, 0.6), (0, 0, 0, 0.9), (1, 0.85, 0.5, 0.25)
SELECTED, FADE, LOCKED, GHOST = (1, 1, 1, 1), (0, 0, 0, 0.6), (0.55, 0.55, 0.55, 1), (1, 1, 1, 0.85)
PALENESS = 0.4
"""The share of white in a move's tint, so that black text reads on every hue."""
UNSELECTED = 0.75
"""The brightness of the other moves, beside which the selected one stands out."""


def draw_timeline() -> None:
    """Draw in the editor that Blender is drawing."""
    context = current_context()
    if not (bands := bands_of(context)):
        return
    view, take = bands.view, bands.take
    gpu.state.blend_set("ALPHA")
    if bands.song and bands.of_song.height:
        _draw_song(view, bands.song, bands.of_song)
    if take and take.moves:
        _draw_moves(view, take, bands.of_take, selected_move(take))
    elif take:
        edges = view.x_of(np.arange(take.frames.start, take.frames.stop + 1) - 0.5)
        colors = tints(take.arrays()["along"])
        boxes(edges[:-1], edges[1:], bands.of_take.bottom, bands.of_take.height, colors)
    if bands.song and not bands.of_song.height:
        _draw_ticks(view, bands.song, bands.of_take)
    for label in bands.labels:
        frames = range(label.start, label.end + 1)
        _draw_named(view, frames, bands.of_labels, label.name, (*label.color, 1))
    if ghost := session.ghost:
        band = bands.of_labels if ghost.is_label else bands.of_take
        _draw_named(view, ghost.frames, band, ghost.text, GHOST)
    gpu.state.blend_set("NONE")


def caption(move: TakeMove) -> str:
    """A move's clip and its frames there."""
    name = move.action.name if move.action else move.name
    return f"{name} {move.source_start}\u2013{move.source_end}" + ", mirrored" * move.mirrored


def _draw_moves(view: View, take: Take, band: Band, selected: int) -> None:
    moves, line = list(take.moves), max(round(view.scale), 1)
    facts = [(m.frame_start, m.frame_end + 1, m.fade_before, m.fade_after, m.locked) for m in moves]
    firsts, stops, before, after, locked = np.array(facts).T
    colors = tints(take.arrays()["along"][firsts - take.frame_start]) * (1 - PALENESS) + PALENESS
    colors[locked > 0] = LOCKED
    colors[np.arange(len(moves)) != selected, :3] *= UNSELECTED
    left, right = view.x_of(firsts - 0.5), view.x_of(stops - 0.5) - line
    boxes(left, right, band.bottom, band.height, colors)
    fades = view.x_of([firsts - before - 0.5, firsts + after - 0.5])
    boxes(fades[0], fades[1], band.bottom, 3 * line, FADE)
    start, stop = left[[selected]], right[[selected]]
    for bottom in (band.bottom, band.bottom + band.height - line):
        boxes(start, stop, bottom, line, SELECTED)
    sides = np.r_[start, stop - 2 * line]
    boxes(sides, sides + 2 * line, band.bottom, band.height, SELECTED)
    for number in np.flatnonzero((right > 0) & (left < view.width)):
        move = moves[number]
        short = f"{move.source_start}\u2013{move.source_end}"
        texts = [caption(move) + ", locked" * move.locked, caption(move), short]
        _write(view, left[number], right[number], band, [*texts, str(move.source_start)])


def _draw_song(view: View, song: Song, band: Band) -> None:
    for number, (frames, kind) in enumerate(song.sections):
        _draw_named(view, frames, band, letter(kind), SECTION_SHADES[number % 2])
    beats, top = view.x_of(song.beat_frames), band.bottom + band.height
    bars, above = beats[song.grid.numbers == 1], max(view.height - RULER * view.scale - top, 0)
    _draw_marks(view, beats, Band(band.bottom, 0.35 * band.height), BEAT)
    _draw_marks(view, bars, band, BAR)
    _draw_marks(view, bars, Band(top, above), BAR_LINE)


def _draw_ticks(view: View, song: Song, band: Band) -> None:
    """The beats and the bars, along the top of another band."""
    beats, top = view.x_of(song.beat_frames), band.bottom + band.height
    for marks, share, color in ((beats, 0.12, BEAT), (beats[song.grid.numbers == 1], 0.25, BAR)):
        _draw_marks(view, marks, Band(top - share * band.height, share * band.height), color)


def _draw_marks(view: View, marks: Array, band: Band, color: ArrayLike) -> None:
    if len(marks) < 2 or np.median(np.diff(marks)) >= LEAST_GAP * view.scale:
        left = np.floor(marks)
        boxes(left, left + max(round(view.scale), 1), band.bottom, band.height, color)


def _draw_named(view: View, frames: range, band: Band, name: str, color: ArrayLike) -> None:
    start, stop = view.x_of([[frames.start - 0.5], [frames.stop - 0.5]])
    boxes(start, np.maximum(stop - 1, start + 1), band.bottom, band.height, color)
    _write(view, start[0], stop[0], band, [name])


def _write(view: View, left: float, right: float, band: Band, texts: list[str]) -> None:
    """The first of some texts that fits."""
    size, left = min(11 * view.scale, band.height), max(left, 0) + 4 * view.scale
    blf.size(0, size)
    for text in texts:
        if left + blf.dimensions(0, text)[0] + 2 * view.scale < right:
            blf.color(0, 0, 0, 0, 1)
            blf.position(0, left, round(band.bottom + (band.height - 0.7 * size) / 2), 0)
            blf.draw(0, text)
            gpu.state.blend_set("ALPHA")  # Drawing text turns it off.
            return
