"""Beat tracking by dynamic programming (Ellis, 2007), at a tempo that may change."""

import numpy as np

from ...core.maths import Array, smooth, straight_on
from .spectrum import FRAME_RATE

TIGHTNESS = 500.0
"""Deviations of onset strength paid for the squared log of a beat's length over the expected."""
STRETCH = 1.25
"""The most that a beat may be longer or shorter than expected, as a factor."""
STEADYING_BEATS = 1.0
"""The blur that takes out the rounding to frames and the players' scatter."""
LEAD_SECONDS = 0.012
"""How early the flux peaks, since the window's edge meets a stroke before its centre does."""
EARLY_SECONDS = 0.04
"""A beat this little before the sound's start is heard as on it."""


def half_beats(onsets: Array, periods: Array) -> Array:
    """The times of the beats and off-beats, in seconds, with no word on which are which."""
    strength, frames = onsets.mean(1), np.arange(len(onsets))
    # With both scored alike, a syncopated passage does not pull the chain over to the off-beat.
    across = [np.interp(frames + side * periods / 2, frames, strength, 0, 0) for side in (-1, 1)]
    beats = smooth(_chain(strength + np.mean(across, 0), periods) / FRAME_RATE, STEADYING_BEATS)
    times = straight_on(beats, np.arange(-2, 2 * len(beats) + 1) / 2) + LEAD_SECONDS
    return np.maximum(times[(times > -EARLY_SECONDS) & (times < frames[-1] / FRAME_RATE)], 0)


def _chain(strength: Array, periods: Array) -> Array:
    """The frames that gather most strength while keeping about `periods` apart."""
    gaps = np.arange(int(periods.min() / STRETCH), int(periods.max() * STRETCH) + 1)
    total, previous = np.zeros(len(strength)), np.zeros(len(strength), int)
    # No frame depends on one nearer than the shortest gap, so that many are settled at once.
    for start in range(0, len(strength), gaps[0]):
        frames = np.arange(start, min(start + gaps[0], len(strength)))
        before = frames[:, None] - gaps
        expected = periods[np.maximum(frames[:, None] - gaps // 2, 0)]
        options = np.where(before < 0, 0, total[np.maximum(before, 0)])
        options -= TIGHTNESS * np.log(gaps / expected) ** 2
        total[frames] = strength[frames] + options.max(1)
        previous[frames] = frames - gaps[options.argmax(1)]
    tail = max(len(total) - round(periods[-1]), 0)
    chain = [tail + int(total[tail:].argmax())]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return np.array(chain[::-1])
