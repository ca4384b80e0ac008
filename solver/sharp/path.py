"""A path through the motion graph, step by step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from ...core.maths import Array
from ...core.model import RATE, Move, Problem
from ..runtime.devices import to_device, to_host
from .cells import Cells
from .steps import Steps


@dataclass(frozen=True)
class Path:
    """What plays in each step. Where that is decided, these are the most alike cells."""

    table: Array
    """(steps, 5), as the kernel writes it. Several paths have a leading axis."""

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, paths: int | slice | Array | None) -> "Path":
        return Path(self.table[paths])

    def by_take(self, takes: int) -> Array:
        """The tables of a batch, with a leading axis for the takes."""
        return self.table.reshape(takes, -1, *self.table.shape[1:])

    @property
    def entry(self) -> Array:
        """The cell at the step's first frame."""
        return self.table[..., 0]

    @property
    def probed(self) -> Array:
        """The cell at its probe."""
        return self.table[..., 1]

    @property
    def exit(self) -> Array:
        """The cell that it would play in the frame after its last."""
        return self.table[..., 2]

    @property
    def lane(self) -> Array:
        """Which of the speeds it has."""
        return self.table[..., 3]

    @property
    def begins(self) -> Array:
        """Whether a segment begins with it: after a cut, or at a new speed."""
        return self.table[..., 4] > 0


class Block(NamedTuple):
    """A few segments of one path of a batch."""

    path: int
    steps: Array


def decided_path(moves: list[Move], problem: Problem, cells: Cells, steps: Steps) -> Path:
    """The cells that decided moves play or, where the graph has none, those most like them."""
    table, database = np.zeros((len(steps), 5), np.int64), cells.database
    for move in moves:
        inside = np.arange(*np.searchsorted(steps.edges, (move.start, move.stop)))
        frames = np.c_[steps.edges[inside], steps.probes[inside], steps.edges[inside + 1]].ravel()
        onward = np.r_[move.times, move.handles(np.array(move.stop), problem.fps)]
        times = np.interp(frames, np.arange(move.start, move.stop + 1), onward)
        found = cells.nearest(move.clip, times)
        if (missing := found < 0).any():
            clip = problem.clips[move.clip]
            samples = np.rint(times[missing] * RATE).clip(0, len(clip) - 1).astype(int)
            poses = database.poses_of(clip)[to_device(samples, database.device)]
            graph = database.poses[to_device(cells.position, database.device)]
            alike = [torch.cdist(part, graph).argmin(1) for part in torch.split(poses, 1024)]
            found[missing] = to_host(torch.cat(alike))
        table[inside, :3], table[inside[0], 4] = found.reshape(-1, 3), 1
    return Path(table)
