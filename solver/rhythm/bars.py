"""Which ticks are beats, how many beats make a bar, and which of them begins it."""

import numpy as np
import scipy

from ...core.maths import Array
from ...core.model import Grid
from .beats import OFF_BEAT
from .cues import Cues
from .viterbi import viterbi

METRES = {4: 0.0, 3: 0.03, 5: 0.06}
"""Beats to a bar, and the correlation by which each must repeat better than the commonest."""
BEAT_WEIGHT = 0.5
"""The bass and held notes as signs of a beat, against a stroke. They are often syncopated."""
BACKBEAT_WEIGHT = 0.75
"""The snare as a sign of a weak beat. Some music has none."""
LINE_WEIGHT = 1.5
"""The bass and held notes as signs of a bar line."""
CHANGE_WEIGHT = 2.0
"""A change of chord, which is the surest sign of one."""
OPENING_WEIGHT = 40.0
"""Deviations of evidence, a few bars' worth: most music opens on a bar line, some on an upbeat."""
SLIP_COST = 50.0
"""Deviations of evidence that it takes to believe in an odd bar: several bars' worth."""
OFF_BEAT_COST = 90.0
"""The same for a slip by part of a beat, which music makes only where it is spliced."""
UNSTEADY_BEATS = 4
"""The beats on either side within which the tracker may have lost count."""
UNSTEADY_CHANGE = 1.06
"""A ratio of the lengths of beats, within that reach, that is more than players drift."""
UNSTEADY_SHARE = 0.5
"""What is left of a slip's cost there."""


def find_bars(ticks: Array, division: int, cues: Cues) -> Grid:
    """The grid that best explains the cues at ticks of which `division` make a beat."""
    metre = max(METRES, key=lambda beats: _repetition(cues, beats * division) - METRES[beats])
    places = np.arange(metre * division)
    skipped = (places[:, None] - places - 1) % len(places)
    costs = np.where(skipped % division, OFF_BEAT_COST, SLIP_COST) * (skipped > 0)
    scales = np.where(_unsteady(ticks, division), UNSTEADY_SHARE, 1)
    path = viterbi(_evidence(cues, metre, division), costs, scales)
    on = np.flatnonzero(path % division == 0)
    # A slip may put two beats so close that nobody could step to both.
    on = on[np.diff(on, append=np.inf) > division / 2]
    return Grid(ticks[on], path[on] // division + 1)


def _evidence(cues: Cues, metre: int, division: int) -> Array:
    """How well each tick (a row) would do at each place in a bar."""
    beat, part = np.divmod(np.arange(metre * division), division)
    # Strokes lead up to a beat, and the tick after it is the one most often left empty.
    struck = np.select([np.isin(part, (0, OFF_BEAT)), part == 1], [1, -1])
    weak = beat % 2 == 1 if metre == 4 else beat > 0
    backbeat = (part == 0) * (weak / weak.mean() - 1)
    accent = cues.bass + cues.held
    line = LINE_WEIGHT * accent + CHANGE_WEIGHT * cues.change + cues.entry
    return (
        np.outer(cues.stroke, struck)
        + np.outer(BEAT_WEIGHT * accent, part == 0)
        + np.outer(BACKBEAT_WEIGHT * cues.snare, backbeat)
        + np.outer(line + OPENING_WEIGHT * cues.opening, (beat == 0) & (part == 0))
    )


def _repetition(cues: Cues, bar: int) -> float:
    """The correlation of the music with itself one bar of so many ticks later, and two."""
    products = [
        (view[lag:] * view[:-lag]).mean() if lag < len(view) else 0.0
        for view in cues.patterns
        for lag in (bar, 2 * bar)
    ]
    return float(np.mean(products))


def _unsteady(ticks: Array, division: int) -> Array:
    """Whether the tempo lurches near each tick."""
    gaps, size = np.gradient(ticks), 2 * UNSTEADY_BEATS * division + 1
    longest = scipy.ndimage.maximum_filter1d(gaps, size)
    return longest > UNSTEADY_CHANGE * scipy.ndimage.minimum_filter1d(gaps, size)
