"""Where notes and drums are struck."""

import numpy as np
import scipy

from ...core.maths.series import Array
from .spectrum import FRAME_RATE, Spectrum

REGISTERS = (0, 5, 20, 70)
"""The first mel band of the bass drum's register, the chords', the tune's and the cymbals'."""
BLUR_SECONDS = 0.015
"""How far apart players strike what is heard as one moment."""
FLOOR_SECONDS = 0.5
"""A rise that lasts this long is a swell or a hiss, not a stroke."""
LEVEL_SECONDS = 6.0
"""A few bars, over which strength is evened out so that a quiet verse counts as a chorus does."""
FAINTEST = 0.01
"""A rise by a smaller share of the sound's usual level is the ripple of a held note."""


def onset_strength(sound: Spectrum) -> Array:
    """Spectral flux, as (frames, registers), about 0 on average and with a deviation up to 1."""
    loudness = sound.loudness
    rise = np.zeros_like(loudness)
    rise[1:-1] = np.maximum(loudness[2:] - loudness[:-2], 0)
    widths = np.diff([*REGISTERS, loudness.shape[1]])
    flux = np.add.reduceat(rise, REGISTERS, axis=1).astype(float) / np.sqrt(widths)
    flux = scipy.ndimage.gaussian_filter1d(flux, BLUR_SECONDS * FRAME_RATE, axis=0)
    flux -= scipy.ndimage.uniform_filter1d(flux, round(FLOOR_SECONDS * FRAME_RATE), axis=0)
    power = scipy.ndimage.uniform_filter1d(flux**2, round(LEVEL_SECONDS * FRAME_RATE), axis=0)
    # The mean of the registers keeps one that is empty from being raised to the others' strength.
    power = (power + power.mean(1, keepdims=True)) / 2
    ripple = FAINTEST * loudness.max(1).mean()
    return flux / np.sqrt(power + ripple**2 + 1e-20)
