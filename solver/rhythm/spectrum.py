"""The one short-time Fourier transform that every feature of a sound is read from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ...core.maths.series import Array
from ...core.model.motion import RATE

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
COMPRESSION = 0.3
"""The exponent that takes power to loudness (Stevens). A logarithm would magnify near silence."""


@dataclass(frozen=True)
class Spectrum:
    """A sound at FRAME_RATE, with time as the first axis."""

    mel: Array
    """Power in librosa's 128 mel bands."""
    chroma: Array
    """Amplitude in each of the twelve pitch classes."""

    @cached_property
    def loudness(self) -> Array:
        """How loud each mel band sounds."""
        return self.mel**COMPRESSION


def spectrum(samples: Array) -> Spectrum:
    """Analyse mono samples at SAMPLE_RATE."""
    import librosa  # Not librosa.feature, whose first import compiles for seconds more.

    window = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
    bands = scipy.sparse.csr_array(librosa.filters.mel(sr=SAMPLE_RATE, n_fft=WINDOW))
    low, high = (round(hertz * WINDOW / SAMPLE_RATE) for hertz in PITCHED_HZ)
    classes = librosa.filters.chroma(sr=SAMPLE_RATE, n_fft=WINDOW, octwidth=None)[:, low:high]
    padded = np.pad(samples.astype(np.float32), WINDOW // 2)
    mel, chroma = [], []
    for start in range(0, len(samples) + 1, BLOCK * HOP):
        block = padded[start : start + (BLOCK - 1) * HOP + WINDOW]
        stft = librosa.stft(block, n_fft=WINDOW, hop_length=HOP, window=window, center=False)
        power = stft.T.real**2 + stft.T.imag**2
        mel.append(power @ bands.T)
        chroma.append(np.sqrt(power[:, low:high]) @ classes.T)
    return Spectrum(np.concatenate(mel), np.concatenate(chroma))


def between(values: Array, times: Array) -> Array:
    """The mean of rows at FRAME_RATE from each of `times` to the next, or to the end."""
    starts = np.minimum(np.rint(times * FRAME_RATE).astype(int), len(values) - 1)
    stops = np.maximum(np.append(starts[1:], len(values)), starts + 1)
    # Along the first axis, reduceat takes several times as long as this.
    sums = [values[start:stop].sum(0) for start, stop in zip(starts, stops, strict=False)]
    return np.reshape(sums, (-1, values.shape[1])) / (stops - starts)[:, None]
