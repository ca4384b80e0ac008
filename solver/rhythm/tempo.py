"""How long a beat lasts at each moment, and whether there is one."""

import numpy as np
import scipy

from ...core.maths import Array, linear
from .spectrum import FRAME_RATE
from .viterbi import viterbi

TEMPI = np.geomspace(56, 208, 176)
"""Beats a minute, 0.75% apart: over a bar, that is about the width of an onset."""
TAPPED_TEMPO = 118.0
"""Beats a minute that people most readily tap."""
TAPPED_OCTAVES = 0.7
"""The deviation of that preference. Narrower, and it takes a fast song's 2/3 for its tempo."""
WINDOW_SECONDS = 8.0
"""Two slow bars: long enough for a bar to repeat, and short enough to follow a drift."""
COMBS = ((1, 2, 4), (1, 2, 4, 8), (1, 3, 6))
"""The lags, in beats, at which music repeats: by the bar, by pairs of bars, and as a waltz."""
HARMONICS = (1, 2, 4)
"""Strokes to a beat. Repetition alone favours slow tempi, and these favour fast ones."""
HARMONIC_WEIGHT = 1.5
"""The harmonics' amplitude against the autocorrelation, which is about twice as large."""
DRIFT_COST = 4.0
"""Seconds of perfect repetition that it costs to drift by an octave."""
JUMP_COST = 2.5
"""The same for a sudden change of any size: more than a few bars of cross-rhythm can pay."""
LEAST_CLARITY = 0.29
"""The mean correlation of a pulse. Songs have over 0.33, rubato strings 0.25, speech under 0.1."""
PULSED_SHARE = 0.75
"""The clearest share of the sound that must have it, since an opening may be in free time."""
LEAST_SECONDS = 3.0
"""A shorter sound has no bar that could be heard twice."""


def beat_periods(onsets: Array) -> Array | None:
    """The frames to a beat at each frame of `onsets`, or None where they have no pulse."""
    if len(onsets) < LEAST_SECONDS * FRAME_RATE:
        return None
    periods = 60 * FRAME_RATE / TEMPI
    lags, amplitudes = _tempograms(onsets)
    repeats = np.max([np.mean([linear(lags, periods * k) for k in comb], 0) for comb in COMBS], 0)
    strokes = np.mean([linear(amplitudes, k * len(lags) / periods) for k in HARMONICS], 0)
    octaves = np.log2(TEMPI / TAPPED_TEMPO)
    preference = np.exp(-0.5 * (octaves / TAPPED_OCTAVES) ** 2)
    costs = np.minimum(DRIFT_COST * np.abs(octaves[:, None] - octaves), JUMP_COST)
    path = viterbi((repeats + HARMONIC_WEIGHT * strokes).T * preference, costs)
    clarity = np.sort(repeats[path, np.arange(len(path))])[int(len(path) * (1 - PULSED_SHARE)) :]
    if clarity.mean() < LEAST_CLARITY:
        return None
    return linear(periods[path], np.arange(len(onsets)) / FRAME_RATE)


def _tempograms(onsets: Array) -> tuple[Array, Array]:
    """The autocorrelation and the amplitude spectrum around each second, one to a column."""
    size = round(WINDOW_SECONDS * FRAME_RATE)
    taper = np.pad(np.hanning(size), size).astype(np.float32)
    padded = np.pad(onsets.astype(np.float32), ((len(taper) // 2,) * 2, (0, 0)))
    around = np.lib.stride_tricks.sliding_window_view(padded, len(taper), axis=0)[::FRAME_RATE]
    near = scipy.fft.rfft(around * taper) / taper.sum()
    # Only one side of the product is tapered, so that long lags count as much as short ones.
    lags = scipy.fft.irfft((near.conj() * scipy.fft.rfft(around)).real.mean(1))
    return lags.T, np.sqrt((np.abs(near) ** 2).mean(1)).T
