"""Draws the source's accents to moments of a sound: strong beats, or stressed syllables."""

import numpy as np

from ...core.edit.playback import on_cycle
from ...core.maths import Array, linear, smooth
from ...core.model import RATE, Move
from ..costs import Term
from ..features.database import Database
from . import weights
from .steps import Steps

STRESS_DECIBELS = 6.0
"""How far a stressed syllable stands above the sounds beside it."""
STRESS_SECONDS = 0.4
"""The least time from one to the next. A hand cannot strike more often."""
QUIET_DECIBELS = 12.0
"""A syllable this far below the loud ones is not stressed."""


STRESS_REACH, DOWNBEAT_REACH, HIT_REACH = 6, 2, 3
"""The samples by which a stroke may be hurried or held. A gesture bears more than a dance does."""
NEARNESS = 0.02
"""What an accent's strength loses for each of those samples."""
EASE_SECONDS = 0.08


def stresses(decibels: Array) -> tuple[Array, Array]:
    """The seconds of the stressed syllables in speech, and their strengths, up to 1."""
    from scipy.signal import find_peaks  # It takes a second, and only speech needs it.

    loudness = smooth(decibels, 1)
    peaks = find_peaks(loudness, prominence=STRESS_DECIBELS, distance=STRESS_SECONDS * RATE)[0]
    strengths = 1 + (loudness[peaks] - np.quantile(loudness, 0.95)) / QUIET_DECIBELS
    return peaks[strengths > 0] / RATE, strengths[strengths > 0].clip(max=1)


def landed(move: Move, landings: Array, reach: int, fps: float, database: Database) -> Array:
    """A move's times, eased so that an accent that is near one of some frames falls on it.

    The search can place a whole move, but not each of its strokes. The ends stay as they are.
    """
    frames, room = landings - move.start, 2 * reach * fps / RATE
    frames = frames[(frames > room) & (frames < len(move) - 1 - room)]
    if not len(frames):
        return move.times
    clip, offsets = database.clips[move.clip], np.arange(-reach, reach + 1)
    played = database.position(move.clip, on_cycle(linear(move.times, frames), clip.period))
    gains = linear(database.accents, played[:, None] + offsets) - NEARNESS * np.abs(offsets)
    shifts = np.r_[0, offsets[gains.argmax(1)], 0] / RATE
    eased = np.interp(range(len(move)), np.r_[0, frames, len(move) - 1], shifts)
    return move.times + smooth(eased, EASE_SECONDS * fps)


def accent_terms(
    seconds: Array, strengths: Array, database: Database, steps: Steps, stop: float = 0
) -> list[Term]:
    """A reward for an accent at each moment: a term for each number of samples from a probe.

    It loses `stop` for each unit of speed that is left in the limbs there.
    """
    inside = seconds * steps.fps <= steps.edges[-1] - 1
    frames, strengths = seconds[inside] * steps.fps, strengths[inside]
    holder = np.searchsorted(steps.edges, frames, "right") - 1
    lag = np.rint((frames - steps.probes[holder]) * RATE / steps.fps).astype(int)
    accents = database.accents - stop * database.speed
    position, reward = np.arange(len(database)), weights.BEAT / steps.seconds
    return [
        (
            -reward * np.bincount(holder, strengths * (lag == samples), len(steps)),
            accents[np.clip(position + samples, database.first, database.last)],
        )
        for samples in np.unique(lag)
    ]
