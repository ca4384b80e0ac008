"""What a solve returns: source frames, never poses."""

from dataclasses import dataclass, field

import numpy as np

from ..maths import Array
from .edit import Edit, Move
from .rhythm import Grid, Section


@dataclass(frozen=True)
class Samples:
    """For each frame, a weighted set of moments in the clips. Arrays are (frames, slots).

    The heaviest comes first, each frame's weights sum to one, and spare slots weigh nothing.
    """

    clip: Array
    time: Array
    """Seconds into the clip. Beyond its ends, the clip coasts to a stop."""
    speed: Array
    """How fast the clip played on its way to this frame."""
    weight: Array

    def __len__(self) -> int:
        return len(self.clip)

    def __getitem__(self, frames: Array | slice) -> "Samples":
        return Samples(
            self.clip[frames], self.time[frames], self.speed[frames], self.weight[frames]
        )

    @staticmethod
    def ranked(clip: Array, time: Array, speed: Array, weight: Array) -> "Samples":
        """Samples from slots in any order, with any total weight."""
        order = np.argsort(-weight, 1, kind="stable")[:, : (weight > 0).sum(1).max()]
        weight = weight / weight.sum(1, keepdims=True)
        return Samples(*(np.take_along_axis(a, order, 1) for a in (clip, time, speed, weight)))

    def played(self) -> tuple[Array, Array]:
        """The heaviest clip and time in each frame."""
        return self.clip[:, 0], self.time[:, 0]

    def mixed(self, other: "Samples", share: Array) -> "Samples":
        """These samples and some others, which have a `share` of each frame."""
        return Samples.ranked(
            np.c_[self.clip, other.clip],
            np.c_[self.time, other.time],
            np.c_[self.speed, other.speed],
            np.c_[self.weight * (1 - share[:, None]), other.weight * share[:, None]],
        )

    def replaced(self, moves: list[Move], fps: float) -> "Samples":
        """These samples, but that some moves play unmixed in their frames."""
        samples = self[np.arange(len(self))]
        for move in moves:
            frames = slice(move.start, move.stop)
            samples.clip[frames], samples.time[frames] = move.clip, move.times[:, None]
            samples.speed[frames], samples.weight[frames] = move.speeds(fps)[:, None], 0
            samples.weight[frames, 0] = 1
        return samples


Result = Edit | Samples
"""One take: Sharp's edit, or Blend's mixtures, which have no moves."""


@dataclass(frozen=True)
class Convergence:
    """Where the descent for one take ended."""

    objective: float
    """What the method minimises, for each second of the result. Lower is better."""
    converged: bool
    """Whether its last step changed that by less than the method's tolerance."""


@dataclass(frozen=True)
class Solution:
    """The takes of one solve, and how it ran."""

    takes: tuple[Result, ...]
    device: str
    seconds: float
    """Transport and decoding, without start-up or audio analysis."""
    notice: str = ""
    grid: Grid = field(default_factory=Grid)
    """The beats of the problem's sound, as corrected."""
    sections: tuple[Section, ...] = ()
    convergence: tuple[Convergence, ...] = ()
    """For each take."""
    gpu_failure: str = ""
    """The traceback, if the GPU failed and the CPU took over."""
