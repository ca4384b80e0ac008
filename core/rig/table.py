"""A source's frames in a form that can be mixed, wherever on the floor each one was played."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..edit.playback import COAST_SECONDS
from ..maths import Array, coasting, ease, evenly, rotations, smooth, spread
from ..model import Samples
from .skeleton import Pose

ROTATIONS = ("rotation", "turn")
CONTACT_FIELDS = ("slide", "rise", "contact")
"""These are measured from movement between frames: they do not coast, and one frame has none."""
AIRBORNE_WEIGHT = 0.1
"""A lifted point's weight in a mix, where contact adds up to 1. It keeps the mean defined."""
RUNS_ON = 8
"""Frames of their clips that two moves together can pass in one frame of a cross-fade."""
STEADY_SECONDS = 0.07
"""The smoothing of a mix of far-apart rotations: about two frames, enough to spread a flip."""


@dataclass(frozen=True)
class Frames(Pose):
    """A pose, and what is measured from the body's placement on the floor."""

    at: Array
    """(frames, placed nodes, 3): with `turn` and `size`, each placed node's matrix."""
    turn: Array
    size: Array
    points: Array
    """(frames, points, 3): the points that may touch the floor."""
    hips: Array
    """(frames, limbs, 3): where each limb hangs from."""
    slide: Array
    """The points' last step, times `contact + AIRBORNE_WEIGHT` so planted frames rule a mix."""
    rise: Array
    """Their height, weighted in the same way."""
    contact: Array
    """(frames, points): how firmly each is planted."""


class Table:
    """Clips' frames, end to end. Only the channels that vary are kept for every frame."""

    def __init__(self, clips: list[Frames], fps: float) -> None:
        self._fps = fps
        self._first = np.r_[0, np.cumsum([len(clip) for clip in clips])]
        self._fields: dict[str, tuple[Array, Array, Array]] = {}
        for name in vars(clips[0]):
            values = np.concatenate([getattr(clip, name) for clip in clips], dtype=np.float32)
            if name in ROTATIONS:
                values = rotations.continuous(values)
            varying = np.abs(values - values[0]).max(0) > 1e-7
            varying = varying.any(-1) if name in ROTATIONS else varying
            self._fields[name] = values[0].copy(), varying, np.ascontiguousarray(values[:, varying])

    def sampled(self, most: int) -> Frames:
        """At most so many frames, spread over all the clips."""
        return self._rows(evenly(self._first[-1], most))

    def joined(self, others: list["Table"]) -> "Table":
        """A table of this one's clips, and then those of some others."""
        return Table([clip for table in (self, *others) for clip in table.clips()], self._fps)

    def mix(self, samples: Samples) -> Frames:
        """The weighted mean of each frame's samples. Switches follow the heaviest."""
        frame, slot = np.nonzero(samples.weight.T)[::-1]
        clip = samples.clip[frame, slot]
        first, last = self._first[clip], self._first[clip + 1] - 1
        rows = first + samples.time[frame, slot] * self._fps
        inside = np.clip(rows, first, last)
        weight = samples.weight[frame, slot].astype(np.float32)
        # Slot by slot, no frame occurs twice, and the first slot has them all.
        slots = np.split(np.arange(len(slot)), np.flatnonzero(np.diff(slot)) + 1)
        # A joint goes one way round through a whole cross-fade, though the other may get shorter.
        both = rows[slots[-1]] + rows[frame[slots[-1]]]
        is_new = np.r_[True, (np.diff(frame[slots[-1]]) > 1) | (np.abs(np.diff(both)) > RUNS_ON)]
        fades, fade_of, mixed = np.flatnonzero(is_new), is_new.cumsum() - 1, {}
        for name, (usual, varying, values) in self._fields.items():
            if name == "switches":
                total = values[np.rint(inside[slots[0]]).astype(int)]
            else:
                total = np.zeros((len(samples), *values.shape[1:]), np.float32)
                for in_slot in slots if values.size else ():
                    at = (inside if name in CONTACT_FIELDS else rows)[in_slot]
                    part = coasting(
                        values, at, first[in_slot], last[in_slot], COAST_SECONDS * self._fps
                    )
                    share = weight[in_slot].reshape(-1, *[1] * (part.ndim - 1))
                    if name in ROTATIONS:
                        side = rotations.dot(part, total[frame[in_slot]])
                        if len(slots) == 2 and in_slot is slots[1]:
                            side = np.add.reduceat(share * side, fades)[fade_of]
                        share = np.copysign(share, side)
                    total[frame[in_slot]] += share * part
            mixed[name] = np.repeat(usual[None], len(samples), 0)
            mixed[name][:, varying] = self._steadied(total) if name in ROTATIONS else total
        return Frames(**mixed)

    def clips(self) -> list[Frames]:
        """Each clip's frames."""
        return [self._rows(np.arange(start, stop)) for start, stop in pairwise(self._first)]

    def _rows(self, rows: Array) -> Frames:
        whole = {}
        for name, (usual, varying, values) in self._fields.items():
            whole[name] = np.repeat(usual[None], len(rows), 0)
            whole[name][:, varying] = values[rows]
        return Frames(**whole)

    def _steadied(self, sums: Array) -> Array:
        """Sums of quaternions as rotations.

        A sum is short where its parts lie far apart. Their mean can then flip from one way round
        to the other between two frames, so there it is smoothed.
        """
        turns, doubt = rotations.unit(sums), ease((0.95 - rotations.length(sums)) / 0.1)
        for column in np.flatnonzero(doubt.any(0)):
            track, sigma = rotations.continuous(turns[:, column]), STEADY_SECONDS * self._fps
            share = np.minimum(2 * spread(doubt[:, column], sigma), 1)[:, None]
            turns[:, column] = rotations.unit(track + share * (smooth(track, sigma) - track))
        return turns
