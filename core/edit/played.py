"""What shows most in each frame of a take, in its actions' own frames."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..maths import Array, reframed
from ..model import Move
from .diff import Version

FASTEST = 3
"""In frames a frame. A longer step in what shows most is a jump."""


class Used(NamedTuple):
    """An action that a take plays."""

    uid: int
    """Its session id, or 0 where it has been deleted."""
    name: str
    version: Version


@dataclass(frozen=True)
class Played:
    """Its arrays have a row for each frame."""

    actions: tuple[Used, ...]
    action: Array
    """A number in `actions`, or -1 where nothing plays yet."""
    frame: Array
    mirrored: Array
    along: Array
    """The place in the whole source, from 0 to 1, or -1 outside it."""
    stroke: Array
    """(frames, 3): a sketch's point. With no sketch it has no columns."""

    def reframed(self, old: range, new: range) -> "Played":
        """These, which cover some frames, for others."""
        rows = (reframed(values, old, new, -1) for values in self._arrays)
        return Played(self.actions, *rows)

    def where(self, chosen: Array, other: "Played") -> "Played":
        """These in the chosen frames, and the other's in the rest."""
        if chosen.all():
            return self
        actions = {used[:2]: used for used in other.actions + self.actions}
        ours, theirs = (
            replace(p, action=np.array([[*actions].index(u[:2]) for u in p.actions])[p.action])
            for p in (self, other)
        )
        if ours.stroke.shape != theirs.stroke.shape:  # An edit does not read the sketch.
            ours = replace(ours, stroke=theirs.stroke)
        pairs = zip(ours._arrays, theirs._arrays, strict=True)
        return Played((*actions.values(),), *(np.where(chosen, a.T, b.T).T for a, b in pairs))

    def runs(self) -> list[Move]:
        """Steady moves that play much the same, for a take that has none. Clips are `actions`."""
        step = np.diff(self.frame)
        jumps = (step < 0) | (step > FASTEST) | (np.diff(2 * self.action + self.mirrored) != 0)
        edges = [0, *(np.flatnonzero(jumps) + 1).tolist(), len(self.frame)]
        return [
            Move(int(self.action[a]), a, np.linspace(self.frame[a], self.frame[b - 1], b - a))
            for a, b in pairwise(edges)
        ]

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.action, self.frame, self.mirrored, self.along, self.stroke
