"""How big the moves should be under a sound, as limb speed over the source's usual."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..maths import Array, smooth, spread
from .control import Sound

DOUBLING_DECIBELS = 20.0
"""Music that is this much quieter than usual, as a breakdown is, gets half the energy."""
HEARING_SECONDS = 0.15
"""The blur of power, as in a loudness meter."""
REST_SECONDS = 0.9
"""A shorter dip is a rest between two hits, and no quiet passage."""
PASSAGE_SECONDS, WORD_SECONDS = 0.6, 0.15
"""The blur of loudness. A dance answers a passage and not a drum, but a hand answers a word."""
MUSIC_RANGE, SPEECH_RANGE = (0.5, 1.3), (0.25, 1.8)
FLOOR_DECIBELS = 30.0
"""This far below its loud moments, music is silent, and says nothing of its usual level."""


def heard_energy(sound: Sound, frames: int, fps: float) -> Array:
    """For each frame: calm where a sound is quiet, and big where it is loud."""
    lead = int(len(sound.lead_in) / sound.rate * fps)
    samples = np.r_[sound.lead_in, sound.samples]
    count = max(int(len(sound.samples) / sound.rate * fps), 1)
    edges = len(sound.lead_in) + (np.arange(-lead, count) * sound.rate / fps).astype(int)
    level = np.sqrt(np.add.reduceat(samples**2, edges) * fps / sound.rate) + 1e-9
    if sound.speech:
        level = smooth(level, WORD_SECONDS * fps)
        energy = np.clip(level / level.mean(), *SPEECH_RANGE)
    else:
        floor = np.quantile(level, 0.9) * 10 ** (-FLOOR_DECIBELS / 20)
        is_heard = level > floor
        # The silence around a song is no quiet passage, and a blur would keep its ends' levels.
        first, last = np.flatnonzero(is_heard)[[0, -1]]
        margins = len(level) + first, 2 * len(level) - 1 - last
        power = np.pad(level[first : last + 1].clip(floor) ** 2, margins, "symmetric")
        decibels = 10 * np.log10(spread(power, HEARING_SECONDS * fps))
        decibels = _closed(decibels, round(REST_SECONDS * fps / 2))
        decibels = smooth(decibels, PASSAGE_SECONDS * fps)[len(level) : -len(level)]
        decibels -= np.median(decibels[is_heard])
        energy = np.clip(2 ** (decibels / DOUBLING_DECIBELS), *MUSIC_RANGE)
    return energy.take(lead + np.arange(frames), mode="clip")


def _closed(values: Array, reach: int) -> Array:
    """A series with its narrow dips filled, and the edges of its wide ones where they were."""
    size = 2 * reach + 1
    peaks = sliding_window_view(np.pad(values, 2 * reach, "edge"), size).max(1)
    return sliding_window_view(peaks, size).min(1)
