"""The one short-time Fourier transform that a sound's features are read from, and its onsets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ...core.maths import Array
from ...core.model import RATE

SAMPLE_RATE = 22_050
WINDOW = 2048
"""Samples: librosa's default, which tells semitones apart from about 180 Hz up."""
OVERSAMPLING = 3
"""Spectra to a frame of motion: 11 ms apart, which is finer than a beat can be seen."""
FRAME_RATE = RATE * OVERSAMPLING
HOP = SAMPLE_RATE // FRAME_RATE
BLOCK = 512
"""Spectra made at a time, so that a long song's are never all in memory."""
PITCHED_HZ = (55, 2100)
"""From the bass's low A to the top of most tunes. Above it are overtones and cymbals."""
PEAK_BINS = 9
"""About twice the width of a steady partial, so that their mean is mostly the noise beside it."""
COMPRESSION = 0.3
"""The exponent that takes power to loudness (Stevens). A logarithm would magnify near silence."""
REGISTERS = (0, 5, 20, 70)
"""The first mel band of the bass drum's register, the chords', the tune's and the cymbals'."""
BLUR_SECONDS = 0.015
"""How far apart players strike what is heard as one moment."""
FLOOR_SECONDS = 0.5
"""A rise that lasts this long is a swell or a hiss, not a stroke."""
LEVEL_SECONDS = 6.0
"""A few bars, over which strength is evened out so that a quiet verse counts as a chorus does."""
FAINTEST = 0.01
"""A rise by a smaller share of the whole sound's usual level is not raised to full strength."""
RIPPLE = 0.033
"""Flux as a share of the level around it. Held chords have up to 0.027, and songs over 0.045."""
SILENCE = 1e-5
"""Power as a share of the loudest moment's: 50 dB down."""
ATTACK = 0.05
"""The share of the first stroke's amplitude at which it has begun."""
HUSH_SECONDS = 0.002
"""Music that is under way is hardly ever below that for so long."""


@dataclass(frozen=True)
class Spectrum:
    """A sound at FRAME_RATE, with time as the first axis."""

    mel: Array
    """Power in librosa's 128 mel bands."""
    chroma: Array
    """Amplitude in each of the twelve pitch classes."""
    partials: Array
    """How much louder each bin in PITCHED_HZ is than those around it: the notes, without drums."""
    opening: float | None
    """The second at which it rises out of silence, or None if it was cut from a longer sound."""

    @cached_property
    def loudness(self) -> Array:
        """How loud each mel band sounds."""
        return self.mel**COMPRESSION


def spectrum(samples: Array) -> Spectrum:
    """Analyse mono samples at SAMPLE_RATE."""
    import librosa

    bands = scipy.sparse.csr_array(librosa.filters.mel(sr=SAMPLE_RATE, n_fft=WINDOW))
    low, high = (round(hertz * WINDOW / SAMPLE_RATE) for hertz in PITCHED_HZ)
    classes = librosa.filters.chroma(sr=SAMPLE_RATE, n_fft=WINDOW, octwidth=None)[:, low:high]
    padded = np.pad(samples.astype(np.float32), WINDOW // 2)
    mel, chroma, partials = [], [], []
    for start in range(0, len(samples) + 1, BLOCK * HOP):
        block = padded[start : start + (BLOCK - 1) * HOP + WINDOW]
        stft = librosa.stft(block, n_fft=WINDOW, hop_length=HOP, center=False)
        power = stft.T.real**2 + stft.T.imag**2
        mel.append(power @ bands.T)
        chroma.append(np.sqrt(power[:, low:high]) @ classes.T)
        pitched = power[:, low:high] ** COMPRESSION
        partials.append(np.maximum(pitched - scipy.ndimage.uniform_filter1d(pitched, PEAK_BINS), 0))
    return Spectrum(np.vstack(mel), np.vstack(chroma), np.vstack(partials), _opening(samples))


def _opening(samples: Array) -> float | None:
    levels = np.abs(samples)
    first = np.argmax(levels**2 > SILENCE * levels.max() ** 2)
    levels = levels[first:][: round(FLOOR_SECONDS * SAMPLE_RATE)]
    seconds = float(first + np.argmax(levels > ATTACK * levels.max())) / SAMPLE_RATE
    return seconds if seconds > HUSH_SECONDS else None


def between(values: Array, times: Array) -> Array:
    """The mean of rows at FRAME_RATE from each of `times` to the next, or to the end."""
    starts = np.minimum(np.rint(times * FRAME_RATE).astype(int), len(values) - 1)
    stops = np.maximum(np.append(starts[1:], len(values)), starts + 1)
    # Along the first axis, reduceat takes several times as long as this.
    sums = [values[start:stop].sum(0) for start, stop in zip(starts, stops, strict=False)]
    return np.reshape(sums, (-1, values.shape[1])) / (stops - starts)[:, None]


def onset_strength(sound: Spectrum) -> Array:
    """Spectral flux, as (frames, registers), about 0 on average and with a deviation up to 1."""
    loudness = sound.loudness
    rise = np.zeros_like(loudness)
    rise[1:-1] = np.maximum(loudness[2:] - loudness[:-2], 0)
    widths = np.diff([*REGISTERS, loudness.shape[1]])
    flux = np.add.reduceat(rise, REGISTERS, axis=1).astype(float) / np.sqrt(widths)
    flux = scipy.ndimage.gaussian_filter1d(flux, BLUR_SECONDS * FRAME_RATE, axis=0)
    flux -= scipy.ndimage.uniform_filter1d(flux, round(FLOOR_SECONDS * FRAME_RATE), axis=0)
    around = round(LEVEL_SECONDS * FRAME_RATE)
    power, level = scipy.ndimage.uniform_filter1d(flux**2, around, axis=0), loudness.max(1)
    usual = power.mean(1, keepdims=True)
    is_struck = usual > (RIPPLE * scipy.ndimage.uniform_filter1d(level, around)[:, None]) ** 2
    # The mean of the registers keeps one that is empty from being raised to the others' strength.
    return is_struck * flux / np.sqrt((power + usual) / 2 + (FAINTEST * level.mean()) ** 2 + 1e-20)
