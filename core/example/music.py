"""A short piece of music with three kinds of section."""

import wave
from pathlib import Path

import numpy as np

from ..maths import Array

SAMPLE_RATE = 22_050
BEAT_SECONDS = 60 / 108
FORM = "ABACB"
SECTION_BEATS = 8
SECONDS = len(FORM) * SECTION_BEATS * BEAT_SECONDS
ROOTS = (0, 0, -4, -2)


def compose() -> Array:
    """Mono samples: a bass groove (A), a bright chorus with drums (B), and quiet chords (C)."""
    time = np.arange(round(BEAT_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    noise = np.diff(np.random.default_rng(0).standard_normal(len(time) + 1))
    envelope = np.minimum(1, 200 * np.minimum(time, time[-1] - time))

    def note(semitones: float, partials: int, decay: float) -> Array:
        phase = 2 * np.pi * 110 * 2 ** (semitones / 12) * time
        return np.sum([np.sin(n * phase) / n for n in range(1, partials + 1)], 0) * np.exp(
            -decay * time
        )

    kick = np.sin(2 * np.pi * (50 * time + 4 * (1 - np.exp(-30 * time)))) * np.exp(-12 * time)
    beats = []
    for section in FORM:
        for beat in range(SECTION_BEATS):
            root = ROOTS[beat // 2]
            chord = [root + 12 + step for step in (0, 4 - (root == 0), 7, 12)]
            if section == "A":
                bass = 0.5 * note(root - 12 * (beat % 2), 4, 5)
                parts = [kick, bass, 0.02 * noise * np.exp(-60 * time)]
            elif section == "B":
                snare = 0.25 * noise * np.exp(-(14 if beat % 2 else 45) * time)
                tune = 0.35 * note(chord[beat % 4] + 12, 9, 3)
                parts = [kick, snare, tune, 0.3 * note(root, 6, 3)]
            else:
                parts = [0.2 * kick, *(0.07 * note(pitch, 2, 2) for pitch in chord)]
            beats.append(np.sum(parts, 0) * envelope)
    samples = np.concatenate(beats)
    return 0.8 * samples / np.abs(samples).max()


def write_wav(path: Path, samples: Array) -> None:
    """Save mono or (samples, channels) audio at SAMPLE_RATE."""
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.size // len(samples), 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples * 32_767).astype("<i2").tobytes())
