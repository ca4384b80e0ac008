"""The signs, at each tick, that a beat or a bar begins there."""

from dataclasses import dataclass

import numpy as np
import scipy

from ...core.maths import Array
from .spectrum import FRAME_RATE, REGISTERS, Spectrum, between

STROKE_FRAMES = 5
"""An onset within about 25 ms of a tick is on it."""
SNARE_BANDS = slice(REGISTERS[1], 60)
"""Mel bands from 150 Hz to 1.8 kHz, all of which a snare fills, and a note only a few."""
HELD_TICKS = 3
"""A note that lasts this long outlasts a drum, and most passing notes."""
ENTRY_TICKS = 2
"""An instrument that enters is heard for longer than the click of a stroke."""
ENTRY_BEATS = 8
"""Two bars, in which every instrument that is already playing has been heard."""
MOST_DEVIATIONS = 3.0
"""So that one odd stroke does not outvote many bars."""
MOST_RARE_DEVIATIONS = 8.0
"""The same for what happens only once in several bars, and has to count for them all."""
OPENING_SECONDS = 0.06
"""The first stroke is on a tick that is this near."""


@dataclass(frozen=True)
class Cues:
    """Each has a value for each tick, in deviations from its mean."""

    stroke: Array
    bass: Array
    """How much louder the bass is than in the bar around it."""
    snare: Array
    change: Array
    """How unlike the next beat's notes are to the last beat's."""
    held: Array
    """How much of what is held from here was not sounding in the last beat."""
    entry: Array
    """How much is louder than at any time in the last bars: a crash, or a new instrument."""
    opening: Array
    """1 at the first stroke of a sound that rises out of silence, and 0 elsewhere."""
    patterns: tuple[Array, ...]
    """Views of the music, with a row for each tick, that repeat from bar to bar."""


def find_cues(ticks: Array, division: int, onsets: Array, sound: Spectrum) -> Cues:
    """The cues at ticks of which `division` make a beat."""
    frames = np.rint(ticks * FRAME_RATE).astype(int)
    strokes = scipy.ndimage.maximum_filter1d(onsets, STROKE_FRAMES, axis=0)[frames]
    loudness, notes = between(sound.loudness, ticks), between(sound.partials, ticks)
    low = loudness[:, : REGISTERS[1]]
    bass, noise = low.mean(1), np.median(loudness[:, SNARE_BANDS], 1)
    change = _scores(_change(notes, division))
    held = _scores(_arrival(notes, HELD_TICKS, division), MOST_RARE_DEVIATIONS)
    steps = (_scores(np.diff(view, axis=0)) for view in (notes, low, loudness))
    opening = np.zeros(len(ticks))
    if sound.opening is not None:
        away = np.abs(ticks - sound.opening)
        opening[away.argmin()] = away.min() < OPENING_SECONDS
    return Cues(
        stroke=_scores(strokes.mean(1)),
        bass=_scores(bass - scipy.ndimage.uniform_filter1d(bass, 4 * division + 1)),
        snare=_scores(np.diff(noise, prepend=noise[0])),
        change=change,
        held=held,
        entry=_scores(
            _arrival(loudness, ENTRY_TICKS, ENTRY_BEATS * division), MOST_RARE_DEVIATIONS
        ),
        opening=opening,
        patterns=(_scores(strokes), np.c_[change, held], *steps),
    )


def _change(rows: Array, span: int) -> Array:
    """How unlike the `span` rows from each row on are to the `span` rows before it."""
    total, at = np.r_[0 * rows[:1], rows.cumsum(0)], np.arange(len(rows))
    before = total[at] - total[np.maximum(at - span, 0)]
    after = total[np.minimum(at + span, len(rows))] - total[at]
    before, after = (
        v / (np.linalg.norm(v, axis=1, keepdims=True) + 1e-12) for v in (before, after)
    )
    return _unknown_at_first(np.linalg.norm(after - before, axis=1))


def _arrival(rows: Array, lasting: int, memory: int) -> Array:
    """By how much the least of `lasting` rows from each on exceeds the most of `memory` before."""
    least = scipy.ndimage.minimum_filter1d(rows, lasting, 0, mode="nearest", origin=-(lasting // 2))
    most = scipy.ndimage.maximum_filter1d(rows, memory, 0, mode="nearest", origin=(memory - 1) // 2)
    return _unknown_at_first(np.maximum(least - np.r_[most[:1], most[:-1]], 0).sum(1))


def _unknown_at_first(values: Array) -> Array:
    """`values`, with the usual one where too little came before to compare with."""
    return np.where(np.arange(len(values)) < HELD_TICKS, np.median(values), values)


def _scores(values: Array, most: float = MOST_DEVIATIONS) -> Array:
    """Each column in deviations from its mean."""
    return np.clip((values - values.mean(0)) / (values.std(0) + 1e-12), -most, most)
