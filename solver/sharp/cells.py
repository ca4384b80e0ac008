"""The nodes of the motion graph: the stretches of database that a path may play, cell by cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.edit.playback import SEAM_SECONDS, on_cycle
from ...core.maths import Array, runs, straight_on
from ...core.model import RATE
from ..features.database import Database


@dataclass(frozen=True)
class Cells:
    """A cell is a sample, or a part of a beat. In a cycle, a whole number close into a ring."""

    database: Database
    exact: Array
    """Each cell's database position, with its fraction."""
    bounds: Array
    """The first cell of each stretch, and the number of cells."""
    spacing: Array
    """For each stretch, the samples from one cell to the next."""
    cyclic: Array

    def __len__(self) -> int:
        return len(self.exact)

    @staticmethod
    def of(database: Database, chosen: Array, steady: Array) -> "Cells":
        """The cells of the database positions where `chosen` is true.

        Each lies where `steady` is whole. It counts the samples, or the parts of a dance's beats.
        """
        stretches: list[tuple[Array, float, bool]] = []
        for first, clip in zip(np.unique(database.first), database.clips, strict=True):
            wanted, period = chosen[first : first + len(clip)], clip.period * RATE
            positions, count = first + np.arange(len(clip)), steady[first : first + len(clip)]
            spacing = (len(clip) - 1) / (count[-1] - count[0])
            if period and wanted.all():
                seam, size = np.ceil(count[round(SEAM_SECONDS * RATE)]), round(period / spacing)
                ring = np.interp(seam, count, positions) + period / size * np.arange(size)
                stretches.append((ring, period / size, True))
            else:
                for start, stop in runs(wanted):
                    low = np.ceil(count[start])
                    whole = np.arange(low, max(count[stop - 1], low) + 1e-6)
                    stretches.append((np.interp(whole, count, positions), spacing, False))
        exact, spacings, cyclic = zip(*stretches, strict=True)
        bounds = np.cumsum([0, *map(len, exact)])
        return Cells(database, np.concatenate(exact), bounds, np.array(spacings), np.array(cyclic))

    @cached_property
    def position(self) -> Array:
        """Each cell's nearest database position."""
        return np.rint(self.exact).astype(int)

    @cached_property
    def clip(self) -> Array:
        """Which clip each cell is in."""
        return self.database.clip[self.position]

    @cached_property
    def time(self) -> Array:
        """The seconds into that clip."""
        return (self.exact - self.database.first[self.position]) / RATE

    @cached_property
    def stretch(self) -> Array:
        """Which stretch each cell is in."""
        return np.repeat(np.arange(len(self.spacing)), np.diff(self.bounds))

    @cached_property
    def in_cycle(self) -> Array:
        """Whether each cell is in a short cycle that the graph has whole."""
        return self.cyclic[self.stretch] & self.database.in_short_cycle[self.position]

    @cached_property
    def share(self) -> Array:
        """How much of the result each cell would fill if they were used evenly."""
        share = self.database.share[self.position]
        return share / share.sum()

    def onward(self, cell: int, samples: Array) -> Array:
        """The seconds into a cell's clip at some distances past it. A cycle's run on."""
        stretch = self.stretch[cell]
        first, stop = self.bounds[stretch : stretch + 2]
        if stop - first == 1:
            return self.time[cell] + samples / RATE
        return straight_on(self.time[first:stop], cell - first + samples / self.spacing[stretch])

    def nearest(self, clip: int, times: Array) -> Array:
        """The cells at some moments of a clip, or -1 where there is none within a sample or two."""
        members = np.flatnonzero(self.clip == clip)
        if not len(members):
            return np.full(len(times), -1)
        times = on_cycle(times, self.database.clips[clip].period)
        cells = members[
            np.rint(np.interp(times, self.time[members], range(len(members)))).astype(int)
        ]
        return np.where(np.abs(self.time[cells] - times) < 2 / RATE, cells, -1)
