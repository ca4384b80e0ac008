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
DIVISIONS = (4, 3)
"""Ticks to a beat: sixteenths in straight time, and triplets in a shuffle."""
OFF_BEAT = 2
"""Ticks from a beat to its off-beat, in either. So a shuffle's beat begins the longer gap."""


def find_ticks(onsets: Array, periods: Array) -> tuple[Array, int]:
    """The times of the beats' equal parts, in seconds, and how many of them make a beat.

    There is no word yet on which are the beats.
    """
    strength = onsets.mean(1)
    # With both scored alike, a syncopated passage does not pull the chain over to the off-beat.
    pairs = {n: strength + _off_beats(strength, periods, OFF_BEAT / n) for n in DIVISIONS}
    chains = {n: _chain(pairs[n], periods) for n in DIVISIONS}
    division = max(DIVISIONS, key=lambda n: pairs[n][chains[n]].sum())
    beats = smooth(chains[division] / FRAME_RATE, STEADYING_BEATS)
    counts = np.arange(-division, division * len(beats) + 1) / division
    times = straight_on(beats, counts) + LEAD_SECONDS
    inside = (times > -EARLY_SECONDS) & (times < (len(onsets) - 1) / FRAME_RATE)
    return np.maximum(times[inside], 0), division


def _off_beats(strength: Array, periods: Array, share: float) -> Array:
    """For a beat at each frame, the mean strength `share` of a beat after it and after the last."""
    frames = np.arange(len(strength))
    sides = [np.interp(frames + at * periods, frames, strength, 0, 0) for at in (share - 1, share)]
    return np.mean(sides, 0)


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
