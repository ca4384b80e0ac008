"""Draws along the timeline: a take's moves, the sound with its bars, the labels and the layers."""

import blf
import gpu
import numpy as np
from numpy.typing import ArrayLike

from ..blender import current_context, object_of, setup_of
from ..blender.controls.labels import letter
from ..blender.properties import Layer, Take, TakeMove
from ..core.maths import Array
from ..job.inputs.hearing import Song
from ..job.session import session
from ..job.tools.editing import selected_move
from .bands import RULER, Band, Bands, View, bands_of
from .drawing import boxes, tints

LEAST_GAP = 4
"""Pixels between two beats, or two bars, below which they would only grey the band."""
SECTION_SHADES = np.array([[0.42, 0.47, 0.55, 1], [0.58, 0.62, 0.68, 1]])
WAVE, LAYER = (0.1, 0.14, 0.22, 0.45), (0.55, 0.8, 0.65, 1)
BAR_NUMBER = 28
"""Pixels that a bar's number needs. With less, only every second, fourth or eighth has one."""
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
    if bands.song or bands.levels:
        _draw_sound(bands)
    if take and take.moves:
        _draw_moves(view, take, bands.of_take, selected_move(take))
    elif take:
        edges = view.x_of(np.arange(take.frames.start, take.frames.stop + 1) - 0.5)
        colors = tints(take.arrays()["along"])
        boxes(edges[:-1], edges[1:], bands.of_take.bottom, bands.of_take.height, colors)
    for label in bands.labels:
        _draw_named(view, label.frames, bands.of_labels, label.name, (*label.color, 1))
    for layer, band in zip(bands.layers, bands.of_layers, strict=True):
        _draw_layer(view, layer, band)
    if ghost := session.ghost:
        rows = {"move_label": bands.of_labels}
        if ghost.operator == "move_layer":
            rows["move_layer"] = bands.of_layers[ghost.arguments["index"]]
        _draw_named(view, ghost.frames, rows.get(ghost.operator, bands.of_take), ghost.text, GHOST)
    gpu.state.blend_set("NONE")


def caption(move: TakeMove) -> str:
    """The name that the user has given a move or else its clip's, and its frames there."""
    return f"{_name(move)} {move.source_start}\u2013{move.source_end}" + ", flipped" * move.mirrored


def _name(move: TakeMove) -> str:
    middle = (move.source_start + move.source_end) / 2
    for named in setup_of(object_of(move)).named_moves:
        if named.name and named.action == move.action and named.start <= middle <= named.end:
            return named.name
    return (move.action.name if move.action else move.name).rpartition("|")[2]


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
    shown = np.flatnonzero((right > 0) & (left < view.width))
    names = [_name(moves[number]) for number in shown]
    are_many = len(set(names)) > 1
    for number, name in zip(shown, names, strict=True):
        move, whole = moves[number], caption(moves[number])
        texts = [whole + ", locked" * move.locked, whole, f"{name} {move.source_start}"]
        # Where all have one name, only their frames tell them apart.
        texts += _shortened(name) if are_many else [str(move.source_start)]
        _write(view, left[number], right[number], band, texts)


def _draw_sound(bands: Bands) -> None:
    view, band, song = bands.view, bands.of_song, bands.song
    whole = bands.levels[0] if bands.levels else range(0)
    for number, (frames, _) in enumerate((song and song.sections) or [(whole, 0)]):
        _draw_named(view, frames, band, "", SECTION_SHADES[number % 2])
    if bands.levels:
        edges = view.x_of(np.arange(whole.start, whole.stop + 1) - 0.5)
        pixels, firsts = np.unique(np.floor(edges[:-1]).clip(-1, view.width), return_index=True)
        heights = np.maximum.reduceat(bands.levels[1], firsts) * band.height
        bottoms = band.bottom + (band.height - heights) / 2
        boxes(pixels, np.r_[pixels[1:], edges[-1]], bottoms[:, None], heights[:, None], WAVE)
    if song:
        _draw_bars(view, song, band)


def _draw_bars(view: View, song: Song, band: Band) -> None:
    beats, top = view.x_of(song.beat_frames), band.bottom + band.height
    bars, above = beats[song.grid.numbers == 1], max(view.height - RULER * view.scale - top, 0)
    _draw_marks(view, beats, Band(band.bottom, 0.2 * band.height), BEAT)
    _draw_marks(view, bars, band, BAR)
    _draw_marks(view, bars, Band(top, above), BAR_LINE)
    starts, room = view.x_of([frames.start for frames, _ in song.sections]), BAR_NUMBER * view.scale
    for (frames, kind), start in zip(song.sections, starts, strict=True):
        _write(view, start, float(view.x_of(frames.stop)), band, [letter(kind)], shade=1)
    apart = np.median(np.diff(bars)) if len(bars) > 1 else room
    for number in range(0, len(bars), 2 ** max(int(np.ceil(np.log2(room / apart))), 0)):
        if 0 <= (left := bars[number]) < view.width:
            is_shared = (np.abs(starts - left) < room / 2).any()
            _write(view, left + is_shared * room / 2.5, left + 2 * room, band, [str(number + 1)])


def _draw_layer(view: View, layer: Layer, band: Band) -> None:
    _draw_named(view, layer.frames, band, layer.title, LOCKED if layer.mute else LAYER)
    first, stop = layer.frames.start - 0.5, layer.frames.stop - 0.5
    fades = view.x_of([[first, stop - layer.fade_out], [first + layer.fade_in, stop]])
    fades = fades.clip(fades[0, 0], fades[1, 1])
    boxes(fades[0], fades[1], band.bottom, 2 * view.scale, FADE)


def _draw_marks(view: View, marks: Array, band: Band, color: ArrayLike) -> None:
    if len(marks) < 2 or np.median(np.diff(marks)) >= LEAST_GAP * view.scale:
        left = np.floor(marks)
        boxes(left, left + max(round(view.scale), 1), band.bottom, band.height, color)


def _draw_named(view: View, frames: range, band: Band, name: str, color: ArrayLike) -> None:
    start, stop = view.x_of([[frames.start - 0.5], [frames.stop - 0.5]])
    boxes(start, np.maximum(stop - 1, start + 1), band.bottom, band.height, color)
    _write(view, start[0], stop[0], band, _shortened(name))


def _shortened(name: str) -> list[str]:
    return [name[:length] for length in range(len(name), 0, -1)]


def _write(
    view: View, left: float, right: float, band: Band, texts: list[str], shade: float = 0
) -> None:
    """The first of some texts that fits, in black or up to white."""
    size, left = min(11 * view.scale, band.height), max(left, 0) + 4 * view.scale
    blf.size(0, size)
    for text in texts:
        if left + blf.dimensions(0, text)[0] + 2 * view.scale < right:
            blf.color(0, shade, shade, shade, 1)
            blf.position(0, left, round(band.bottom + (band.height - 0.7 * size) / 2), 0)
            blf.draw(0, text)
            gpu.state.blend_set("ALPHA")  # Drawing text turns it off.
            return
