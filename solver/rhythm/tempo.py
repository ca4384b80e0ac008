"""How long a beat lasts at each moment, and whether there is one."""

import numpy as np
import scipy

from ...core.maths import Array, linear
from .spectrum import FRAME_RATE
from .viterbi import viterbi

OCTAVE = 92
"""Tempi tried in each doubling. They are 0.75% apart: over a bar, about the width of an onset."""
TEMPI = 56 * 2 ** (np.arange(176) / OCTAVE)
"""Beats a minute, up to 209."""
TAPPED_TEMPO = 118.0
"""Beats a minute that people most readily tap."""
TAPPED_OCTAVES = 0.9
"""The deviation of that preference."""
OCTAVE_SHARE = 0.5
"""How much a tempo's half and double speak for it. Else 120 is preferred to both 90 and 180."""
WINDOW_SECONDS = 8.0
"""Two slow bars: long enough for a bar to repeat, and short enough to follow a drift."""
COMBS = {(1, 2, 4): 0.0, (1, 2, 4, 8): 0.0, (1, 3, 6): 0.03, (1, 5): 0.15}
"""The lags in beats at which music repeats, and the correlation that a rare metre gives away."""
LEAST_OVERLAP = 0.3
"""Where less of a window than this has sound a lag away, its correlation is not raised further."""
HARMONIC_WEIGHT = 1.5
"""Even strokes, which favour fast tempi, against repetition, which favours slow ones."""
DRIFT_COST = 8.0
"""Seconds of perfect repetition that it costs to drift by an octave."""
JUMP_COST = 2.0
"""The same for a sudden change of any size: more than a few bars of cross-rhythm can pay."""
STEADY_CLARITY = 0.18
"""The mean correlation of a pulse that keeps one tempo. Speech has 0.1, distorted guitars 0.2."""
WANDERING_CLARITY = 0.32
"""The same for a tempo that wanders, and so finds more by luck. Rubato strings have 0.25."""
WANDER_OCTAVES = 0.15
"""The range of tempi, about a tenth, from which the second holds in full."""
CHANCE_CLARITY = 0.75
"""What strokes at random reach at their best tempo, times the root of their seconds."""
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
    overlaps = _tempograms(np.ones((len(onsets), 1)))[0]
    repeats = np.max(
        [
            _comb(lags, periods, comb) / np.maximum(_comb(overlaps, periods, comb), LEAST_OVERLAP)
            - rarity
            for comb, rarity in COMBS.items()
        ],
        0,
    )
    strokes = _harmonics(amplitudes, len(lags) / periods)
    path = _likeliest(repeats + HARMONIC_WEIGHT * strokes)
    if not _is_pulse(repeats[path, np.arange(len(path))], np.ptp(path) / OCTAVE):
        return None
    return linear(periods[path], np.arange(len(onsets)) / FRAME_RATE)


def _comb(tempogram: Array, rows: Array, multiples: tuple[int, ...]) -> Array:
    """The mean of a tempogram at some multiples of each of `rows`."""
    return np.mean([linear(tempogram, rows * multiple) for multiple in multiples], 0)


def _harmonics(amplitudes: Array, rows: Array) -> Array:
    """The mean amplitude at one, two and four strokes a beat, or three for four in a shuffle."""
    one, two, three, four = (linear(amplitudes, rows * strokes) for strokes in (1, 2, 3, 4))
    # Long and short gaps give the third as much as the first two. Any more is from even strokes,
    # which are as likely to be the eighths of another tempo.
    return (one + two + np.maximum(four, np.minimum(three, one + two))) / 3


def _likeliest(salience: Array) -> Array:
    """The index in TEMPI for each second, given how well each tempo (a row) fits it."""
    octaves = np.log2(TEMPI / TAPPED_TEMPO)
    own = salience.T * np.exp(-0.5 * (octaves / TAPPED_OCTAVES) ** 2)
    gains = own.copy()
    gains[:, OCTAVE:] += OCTAVE_SHARE * own[:, :-OCTAVE]
    gains[:, :-OCTAVE] += OCTAVE_SHARE * own[:, OCTAVE:]
    return viterbi(gains, np.minimum(DRIFT_COST * np.abs(octaves[:, None] - octaves), JUMP_COST))


def _is_pulse(correlations: Array, octaves: float) -> bool:
    """Whether music has a pulse, if it repeats so well each second, over such a range of tempi."""
    clarity = np.sort(correlations)[int(len(correlations) * (1 - PULSED_SHARE)) :].mean()
    least = np.interp(octaves, (0, WANDER_OCTAVES), (STEADY_CLARITY, WANDERING_CLARITY))
    return bool(clarity >= max(least, CHANCE_CLARITY / np.sqrt(len(correlations))))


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
