"""A song's beats, bars and sections, and the user's corrections to them."""

from dataclasses import dataclass, field

import numpy as np

from ..maths import Array, straight_on

COMMON_METRE = 4
"""Beats to a bar, where nothing says otherwise."""
EARLY_SECONDS = 0.02
"""A beat this little before the start is on it: less than a frame, at any usual rate."""
TEMPO_BEATS = 16
"""Over four bars, the scatter of single beats is under a tenth of a beat a minute."""


@dataclass(frozen=True)
class Grid:
    """A song's beats. An empty grid means that it has no pulse."""

    beats: Array = field(default_factory=lambda: np.zeros(0))
    """In seconds, rising."""
    numbers: Array = field(default_factory=lambda: np.zeros(0, int))
    """Each beat's number in its bar, from 1."""

    @property
    def metre(self) -> int:
        """The usual number of beats in a bar."""
        bars = np.diff(np.flatnonzero(self.numbers == 1))
        if not len(bars):
            return int(self.numbers.max(initial=COMMON_METRE))
        return int(np.bincount(bars).argmax())

    @property
    def tempos(self) -> Array:
        """Beats a minute, over a few bars from each beat."""
        span = min(TEMPO_BEATS, max(len(self.beats) - 1, 1))
        return 60 * span / (self.beats[span:] - self.beats[:-span])

    @property
    def tempo(self) -> float:
        """The usual one, or 0."""
        return float(np.median(self.tempos)) if len(self.beats) > 1 else 0.0

    def between(self, start: float, stop: float) -> "Grid":
        """The beats from one time to another, in seconds from the first."""
        inside = (self.beats > start - EARLY_SECONDS) & (self.beats < stop)
        return Grid(np.maximum(self.beats[inside] - start, 0), self.numbers[inside])


@dataclass(frozen=True)
class Section:
    """A stretch of a song, in seconds, that meets the next on a bar line where there is a grid."""

    start: float
    stop: float
    kind: int
    """Shared by sections that are the same music, and numbered from 0 as they first appear."""


@dataclass(frozen=True)
class Correction:
    """What the user says of a song's beats, in its Sound's seconds. 0 leaves a part as heard."""

    told: tuple[float, ...] = ()
    """Beats that replace those heard."""
    numbers: tuple[int, ...] = ()
    """Each one's number in its bar, or 0 where that is not told."""
    tempo: float = 0.0
    """Beats a minute, for a steady grid that replaces either."""
    scale: float = 1.0
    """How many beats there are for each of those."""
    metre: int = 0
    downbeat: float | None = None
    """A bar begins exactly here."""


def told_grid(beats: Array, numbers: Array, heard: Grid) -> Grid:
    """Beats that are told. Those with no number are counted from the others, or as was heard."""
    rows, known = np.arange(len(beats)), np.flatnonzero(numbers)
    if len(known):
        last = known[np.maximum(np.searchsorted(known, rows, "right") - 1, 0)]
        metre = max(Grid(beats, numbers).metre, numbers.max())
        return Grid(beats, (numbers[last] - 1 + rows - last) % metre + 1)
    lines = heard.beats[(heard.numbers == 1) & (heard.beats > beats[0] - EARLY_SECONDS)]
    votes = np.rint(np.interp(lines[lines < beats[-1]], beats, rows)).astype(int) % heard.metre
    return Grid(beats, (rows - np.bincount(votes, minlength=1).argmax()) % heard.metre + 1)


def recounted(grid: Grid, scale: float, metre: int, downbeat: float | None) -> Grid:
    """The grid with `scale` beats for each, in bars of `metre`, moved so one begins at `downbeat`.

    It keeps its drift. It also keeps its odd bars, unless the scale or the metre is given.
    """
    if len(grid.beats) < 2 or (scale, metre, downbeat) == (1, 0, None):
        return grid
    beats, length = grid.beats, metre or grid.metre
    counts, first = grid.numbers - 1, np.argmax(grid.numbers == 1)
    if scale != 1 or metre:
        counts = np.arange(np.ceil(-first * scale), (len(beats) - first) * scale).astype(int)
        beats = straight_on(beats, first + counts / scale)
    if downbeat is not None:
        # It may lie off the grid's ends, in a silence or before the first beat that is told.
        gap, row = np.median(np.diff(grid.beats)) / scale, np.abs(beats - downbeat).argmin()
        beyond = 0 if beats[0] <= downbeat <= beats[-1] else round((downbeat - beats[row]) / gap)
        beats, counts = beats + downbeat - beats[row] - beyond * gap, counts - counts[row] - beyond
    return Grid(beats, counts % length + 1)
