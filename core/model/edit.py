"""An edit: moves of the source, one after another, and the transitions that join them."""

from dataclasses import dataclass, replace

import numpy as np

from ..maths import Array


@dataclass(frozen=True)
class Transition:
    """The frames on each side of a cut in which both of its moves are mixed."""

    before: int
    after: int


UNBROKEN = Transition(0, 0)
"""Where a move simply carries on from the one before, as a cycle's next lap does."""


@dataclass(frozen=True)
class Move:
    """A stretch of one clip, and where it plays. A mirror image is a clip of its own."""

    clip: int
    start: int
    """Its first frame in the result, counted from 0."""
    times: Array
    """Seconds into the clip, for each of its frames. In a cycle they may run on past the seam."""
    transition: Transition | None = None
    """The way in from the move before, or None while that is yet to be fitted."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def stop(self) -> int:
        """The frame after its last."""
        return self.start + len(self)

    def within(self, start: int, stop: int) -> "Move":
        """The part between two frames. If that loses its first frame, it loses its way in."""
        lost = max(start - self.start, 0)
        times = self.times[lost : max(stop - self.start, 0)]
        return Move(self.clip, self.start + lost, times, None if lost else self.transition)

    def speeds(self, fps: float) -> Array:
        """How fast the clip plays on its way to each frame. At 1 it plays as it was made."""
        return np.concatenate([[self.first_speed(fps)], (self.times[1:] - self.times[:-1]) * fps])

    def first_speed(self, fps: float) -> float:
        """The speed at which it sets off."""
        return float(self.times[1] - self.times[0]) * fps if len(self) > 1 else 1.0

    def last_speed(self, fps: float) -> float:
        """The speed at which it ends."""
        return float(self.times[-1] - self.times[-2]) * fps if len(self) > 1 else 1.0

    def at(self, frames: Array, fps: float) -> Array:
        """Its times in some frames, which may run on past its ends."""
        times, inside = self.handles(frames, fps), (frames >= self.start) & (frames < self.stop)
        times[inside] = self.times[frames[inside] - self.start]
        return times

    def handles(self, frames: Array, fps: float) -> Array:
        """The times in frames beyond its ends, were it to carry on at the speeds it has there."""
        before = self.times[0] + (frames - self.start) * self.first_speed(fps) / fps
        after = self.times[-1] + (frames - self.stop + 1) * self.last_speed(fps) / fps
        return np.where(frames < self.start, before, after)

    def laps(self, period: float) -> list["Move"]:
        """A move for each lap of a cycle of `period` seconds, with times from that lap's start."""
        if not period:
            return [self]
        lap = np.floor(self.times / period + 1e-6)
        times = np.maximum(self.times - lap * period, 0)
        seams = np.flatnonzero(np.diff(lap)) + 1
        first, *later = np.split(times, seams)
        return [replace(self, times=first)] + [
            Move(self.clip, self.start + int(seam), part, UNBROKEN)
            for seam, part in zip(seams, later, strict=True)
        ]


@dataclass(frozen=True)
class Edit:
    """Moves that cover a result's frames, in order. In a loop, the first follows the last."""

    moves: tuple[Move, ...]

    def __len__(self) -> int:
        return self.moves[-1].stop

    def played(self) -> tuple[Array, Array]:
        """The clip and the time in each frame."""
        clips = np.repeat([move.clip for move in self.moves], [len(move) for move in self.moves])
        return clips, np.concatenate([move.times for move in self.moves])


def cropped(moves: tuple[Move, ...], spans: list[tuple[int, int]]) -> tuple[Move, ...]:
    """What some moves play within some spans of frames, each of which needs a new way in."""
    parts = []
    for start, stop in spans:
        inside = [m.within(start, stop) for m in moves if m.start < stop and m.stop > start]
        parts += [replace(m, transition=None) if m.start == start else m for m in inside]
    return tuple(parts)


def runs_of(clips: Array, times: Array) -> list[Move]:
    """A clip and a time for each frame, as a move for each run of one clip, jumps and all."""
    starts = np.flatnonzero(np.diff(clips, prepend=-1))
    parts = zip(starts.tolist(), np.split(times, starts[1:]), strict=True)
    return [Move(int(clips[start]), start, part) for start, part in parts]
