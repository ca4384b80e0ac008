"""What a solve returns: source frames, never poses."""

from dataclasses import dataclass

import numpy as np

from .problem import Pin
from .series import Array


@dataclass(frozen=True)
class Samples:
    """For each frame, a weighted set of moments in the clips. Arrays are (frames, slots).

    The heaviest comes first, each frame's weights sum to one, and spare slots weigh nothing.
    """

    clip: Array
    time: Array
    """Seconds into the clip."""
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

    def pinned(self, pins: tuple[Pin, ...], fps: float) -> "Samples":
        """These samples, with each pin's own in the frames that it holds."""
        held = self[np.arange(len(self))]
        for pin in pins:
            frames = slice(pin.frame, pin.frame + pin.length)
            held.clip[frames], held.speed[frames], held.weight[frames] = pin.clip, 1, 0
            held.time[frames] = pin.time + np.arange(pin.length)[:, None] / fps
            held.weight[frames, 0] = 1
        return held


@dataclass(frozen=True)
class Result:
    """One take."""

    samples: Samples
    """Close to the pins; the bake makes them exact."""
    moves: Array
    """(frames, 3): the root's move into each frame, steering included, in body heights."""
    path: Array
    """The solver's own record of what it played, for `Problem.kept`."""


@dataclass(frozen=True)
class Solution:
    """The takes of one solve, and how it ran."""

    takes: tuple[Result, ...]
    device: str
    seconds: float
    """Transport and decoding, without start-up or audio analysis."""
    notice: str = ""
