"""Which half-beats are beats, how many make a bar, and which of them begins it."""

import numpy as np
import scipy

from ...core.maths import Array
from ...core.model import Grid
from .spectrum import FRAME_RATE, Spectrum, between
from .viterbi import viterbi

STROKE_FRAMES = 5
"""An onset within about 25 ms of a half-beat is on it."""
BASS_BANDS = 10
"""Mel bands below about 280 Hz."""
BEAT_CUES = np.array([0.3, 0.1, 0.1, 0.2])
"""How much a stroke in each register marks a beat. The bass drum keeps to it best."""
DOWNBEAT_CUES = np.array([0.8, 0.0, 0.0, -0.4])
"""The same for a bar's first beat, which has the bass drum where the second has the snare."""
CHANGE_SPANS = (2, 4)
"""Half-beats compared on either side of a bar line, where chords and bass notes change."""
CHANGE_CUES = np.array([1.7, 0.7])
"""The weight of a change over each span: it is a surer sign of a bar line than any stroke."""
SLIP_COST = 30.0
"""Deviations of evidence that it takes to believe in an odd bar: several bars' worth."""
OFF_BEAT_COST = 100.0
"""The same for a slip by half a beat, which music makes only where it is spliced."""
UNSTEADY_HALVES = 8
"""The half-beats on either side within which the tracker may have lost count."""
UNSTEADY_CHANGE = 1.06
"""A ratio of the lengths of beats, within that reach, that is more than players drift."""
UNSTEADY_SHARE = 0.25
"""What is left of a slip's cost there."""
WALTZ_MARGIN = 0.03
"""Correlation by which threes must repeat better than fours, which are far more common."""
MOST_DEVIATIONS = 3.0
"""So that one crash does not outvote many bars."""


def find_bars(halves: Array, onsets: Array, sound: Spectrum) -> Grid:
    """The grid that best explains the accents and the changes of harmony at these half-beats."""
    frames = np.rint(halves * FRAME_RATE).astype(int)
    strokes = _scores(scipy.ndimage.maximum_filter1d(onsets, STROKE_FRAMES, axis=0)[frames])
    views = sound.chroma, np.sqrt(sound.mel[:, :BASS_BANDS]), sound.loudness
    parts = [between(view, halves) for view in views]
    changes = _scores(np.stack([_change(p, span) for p in parts for span in CHANGE_SPANS], 1))
    downbeat = strokes @ DOWNBEAT_CUES + changes @ np.tile(CHANGE_CUES, len(parts)) / len(parts)
    metre = _metre([strokes, changes, *(_scores(np.diff(part, axis=0)) for part in parts)])

    places = np.arange(2 * metre)
    gains = np.outer(strokes @ BEAT_CUES, places % 2 == 0) + np.outer(downbeat, places == 0)
    skipped = (places[:, None] - places - 1) % len(places)
    costs = np.where(skipped % 2, OFF_BEAT_COST, SLIP_COST) * (skipped > 0)
    path = viterbi(gains, costs, np.where(_unsteady(halves), UNSTEADY_SHARE, 1))
    # A slip may put two beats half a beat apart, and nobody could step to both.
    on = path % 2 == 0
    on[:-1] &= ~on[1:]
    return Grid(halves[on], path[on] // 2 + 1)


def _unsteady(halves: Array) -> Array:
    """Whether the tempo lurches near each half-beat."""
    gaps, size = np.gradient(halves), 2 * UNSTEADY_HALVES + 1
    return scipy.ndimage.maximum_filter1d(
        gaps, size
    ) > UNSTEADY_CHANGE * scipy.ndimage.minimum_filter1d(gaps, size)


def _metre(features: list[Array]) -> int:
    """Three or four: the beats after which the music repeats best, over one bar and two."""

    def repeats(beats: int) -> float:
        lags = [lag for lag in (2 * beats, 4 * beats) if lag < len(features[-1])]
        return sum((f[lag:] * f[:-lag]).mean() for f in features for lag in lags) / (
            2 * len(features)
        )

    return 3 if repeats(3) > repeats(4) + WALTZ_MARGIN else 4


def _change(parts: Array, span: int) -> Array:
    """How unlike the `span` rows from each row on are to the `span` rows before it."""
    total, rows = np.r_[0 * parts[:1], parts.cumsum(0)], np.arange(len(parts))
    before = total[rows] - total[np.maximum(rows - span, 0)]
    after = total[np.minimum(rows + span, len(parts))] - total[rows]
    before, after = (
        v / (np.linalg.norm(v, axis=1, keepdims=True) + 1e-12) for v in (before, after)
    )
    change = np.linalg.norm(after - before, axis=1)
    change[0] = np.median(change)  # The sound may start anywhere in a bar.
    return change


def _scores(values: Array) -> Array:
    """Each column in deviations from its mean."""
    scores = (values - values.mean(0)) / (values.std(0) + 1e-12)
    return np.clip(scores, -MOST_DEVIATIONS, MOST_DEVIATIONS)
