"""How big the moves should be under a sound, as limb speed over the source's usual."""

import numpy as np

from ..maths import Array, smooth
from .control import Sound

DOUBLING_DECIBELS = 20.0
"""Music that is this much quieter than usual, as a breakdown is, gets half the energy."""
PASSAGE_SECONDS, WORD_SECONDS = 1.0, 0.15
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
        decibels = 20 * np.log10(level / np.quantile(level, 0.9))
        is_heard = decibels > -FLOOR_DECIBELS
        # The silence around a song is no quiet passage, and a blur would keep its ends' levels.
        first, last = np.flatnonzero(is_heard)[[0, -1]]
        margins = len(level) + first, 2 * len(level) - 1 - last
        decibels = np.pad(decibels[first : last + 1].clip(-FLOOR_DECIBELS), margins, "symmetric")
        decibels = smooth(decibels, PASSAGE_SECONDS * fps)[len(level) : -len(level)]
        decibels -= np.median(decibels[is_heard])
        energy = np.clip(2 ** (decibels / DOUBLING_DECIBELS), *MUSIC_RANGE)
    return energy.take(lead + np.arange(frames), mode="clip")
