"""What is heard in a sound: its timbre, its loudness, its beats and bars, and its sections."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.maths import Array
from ...core.memo import Memo
from ...core.model import RATE, Correction, Grid, Section, Sound, recounted, told_grid
from .bars import find_bars
from .beats import EARLY_SECONDS, LEAD_SECONDS, find_ticks
from .cues import find_cues
from .returns import Return, counted_alike, find_pasted, find_returns
from .sections import Form, find_form
from .spectrum import (
    FRAME_RATE,
    HOP,
    OVERSAMPLING,
    SAMPLE_RATE,
    SILENCE,
    WINDOW,
    Spectrum,
    onset_strength,
    spectrum,
)
from .tempo import beat_periods

MFCCS = 40
"""The paper's number."""
BEAT_STROKES = np.array([0.3, 0.1, 0.1, 0.2])
"""How much a stroke in each register marks a beat. The bass drum keeps to it best."""
SHORTEST_BAR = 0.8
"""Seconds. Shorter bars are taken several at a time, since sections compare every pair of them."""


@dataclass(frozen=True)
class SoundFeatures:
    """A sound's features. Those that have a row for each frame are at RATE."""

    timbre: Array
    decibels: Array
    """Loudness below the loudest moment."""
    grid: Grid
    """Empty for speech, and for music with no pulse."""
    sections: tuple[Section, ...]
    """They cover the sound, end to end. Speech is one section."""
    returns: list[Return]

    @property
    def beats(self) -> Array:
        """In seconds."""
        return self.grid.beats


@dataclass(frozen=True)
class _Analysis:
    """All that is taken from the samples, lead-in included. A correction reuses it."""

    timbre: Array
    decibels: Array
    spectrum: Spectrum
    seconds: float
    found: Memo[tuple[Grid, Form]] = field(default_factory=lambda: Memo(2))

    @cached_property
    def onsets(self) -> Array:
        return onset_strength(self.spectrum)

    @cached_property
    def grid(self) -> Grid:
        pasted = find_returns(self.pasted, [], self.seconds)
        return counted_alike(_grid(self.spectrum, self.onsets), pasted)

    @cached_property
    def pasted(self) -> list[Return]:
        return find_pasted(self.timbre)


_heard: Memo[_Analysis] = Memo(2)


def analyse(sound: Sound) -> SoundFeatures:
    """A sound's features, with its beats as the user corrects them. It is analysed only once."""
    samples = np.r_[sound.lead_in, sound.samples] if len(sound.lead_in) else sound.samples
    heard = _heard.get((samples, sound.rate), lambda: _analyse(samples, sound.rate))
    lead = len(sound.lead_in) / sound.rate
    rows = slice(min(round(lead * RATE), len(heard.decibels) - 1), None)
    sections: tuple[Section, ...] = (Section(0.0, heard.seconds, 0),)
    grid, returns = Grid(), []
    if not sound.speech:
        grid, (sections, played) = heard.found.get(
            (sound.correction, lead), lambda: _corrected(heard, sound.correction, lead)
        )
        returns = find_returns(heard.pasted, played, heard.seconds)
    return SoundFeatures(
        heard.timbre[rows],
        heard.decibels[rows],
        grid.between(lead, heard.seconds),
        _from(lead, sections),
        [Return(origin - lead, start - lead, length) for origin, start, length in returns],
    )


def _analyse(samples: Array, rate: float) -> _Analysis:
    import librosa  # It takes seconds, and most controls do without it.

    seconds = len(samples) / rate
    samples = librosa.resample(samples, orig_sr=rate, target_sr=SAMPLE_RATE)
    samples = librosa.util.fix_length(samples, size=max(len(samples), WINDOW))
    heard = spectrum(samples)
    bands = librosa.power_to_db(heard.mel[::OVERSAMPLING].T)
    timbre = librosa.feature.mfcc(S=bands, n_mfcc=MFCCS).T
    loudness = librosa.feature.rms(y=samples, frame_length=WINDOW, hop_length=HOP * OVERSAMPLING)
    decibels = librosa.amplitude_to_db(loudness[0], ref=np.max, top_db=50)
    return _Analysis(timbre, decibels, heard, seconds)


def _corrected(heard: _Analysis, corrections: Correction, lead: float) -> tuple[Grid, Form]:
    """The beats after a correction whose times count from `lead`, and sections on their bars."""
    if corrections.tempo:
        grid = _steady(heard, 60 / corrections.tempo)
    elif corrections.told:
        unnumbered = Grid() if any(corrections.numbers) else heard.grid
        grid = told_grid(np.add(corrections.told, lead), np.array(corrections.numbers), unnumbered)
    else:
        grid = heard.grid
    downbeat = None if corrections.downbeat is None else corrections.downbeat + lead
    grid = recounted(grid, corrections.scale, corrections.metre, downbeat).between(0, heard.seconds)
    lines = np.flatnonzero(grid.numbers == 1)
    lines = lines[:: int(len(lines) * SHORTEST_BAR / heard.seconds) + 1]
    bars = Grid(grid.beats[lines], grid.numbers[lines])
    return grid, find_form(heard.spectrum, bars, heard.seconds)


def _steady(heard: _Analysis, period: float) -> Grid:
    """Beats that are `period` apart, and fall where they meet most strokes."""
    starts = np.arange(0, period, 1 / FRAME_RATE)[:, None]
    trials = starts + period * np.arange(-1, heard.seconds / period + 1)
    strokes = heard.onsets @ BEAT_STROKES
    met = np.interp(trials * FRAME_RATE, np.arange(len(strokes)), strokes, 0, 0).sum(1)
    beats = trials[met.argmax()] + LEAD_SECONDS
    beats = beats[beats > -EARLY_SECONDS]
    return told_grid(beats, np.zeros(len(beats), int), heard.grid)


def _from(start: float, sections: tuple[Section, ...]) -> tuple[Section, ...]:
    """The sections from a time on, in seconds from there."""
    left = [section for section in sections if section.stop > start + EARLY_SECONDS]
    left = left or [sections[-1]]
    kinds = list(dict.fromkeys(section.kind for section in left))
    starts = [0.0, *(section.start - start for section in left[1:])]
    return tuple(
        Section(at, section.stop - start, kinds.index(section.kind))
        for at, section in zip(starts, left, strict=True)
    )


def _grid(heard: Spectrum, onsets: Array) -> Grid:
    periods = beat_periods(onsets)
    if periods is None:
        return Grid()
    # The grid runs on through a rest, but not through the silence before and after the music.
    power = heard.mel.sum(1)
    first, last = np.flatnonzero(power >= power.max() * SILENCE)[[0, -1]] / FRAME_RATE
    ticks, division = find_ticks(onsets, periods)
    ticks = ticks[(ticks > first - EARLY_SECONDS) & (ticks < last)]
    return find_bars(ticks, division, find_cues(ticks, division, onsets, heard))
