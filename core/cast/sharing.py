"""Who plays which line of moves, how late, and on which side.

The solver gives a cast some *lines*, each an edit. The lead plays the first. Dancers in unison, in
a mirror or in a canon play that too, and free ones have a line each.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ..edit.editing import Moves, shifted
from ..maths import Array, runs
from ..model import Move

Together = Literal["unison", "mirror", "canon", "free"]
Section = tuple[int, int, Together]
"""The start and stop of some frames, and how the cast relates in them."""

SAME_DISTANCE = 0.1
"""In body heights: marks that differ by less are as far from the lead, or lie on the middle."""
BEAT_SECONDS = 0.5
"""A canon's beat, where there is no song."""


class Share(NamedTuple):
    """In some frames, a performer plays what a line has `lag` frames before."""

    start: int
    stop: int
    line: int = 0
    lag: int = 0
    flipped: bool = False


@dataclass(frozen=True)
class Role:
    """A performer's place in the cast."""

    number: int = 0
    """The lead's is 0."""
    rank: int = 0
    """How many steps of a canon it is from the lead."""
    is_across: bool = False
    """Whether the middle of the cast lies between it and the lead."""

    def shares(
        self, sections: Sequence[Section], delay: int, beats: Array, fps: float
    ) -> list[Share]:
        """What it plays. `beats` are in frames, and a canon's step is `delay` of them."""
        found = []
        for start, stop, together in sections:
            near = np.diff(beats[(beats >= start) & (beats <= stop)])
            beat = near.mean() if len(near) else BEAT_SECONDS * fps
            lag = round(self.rank * delay * beat) * (together == "canon")
            line, flipped = (
                self.number * (together == "free"),
                self.is_across and together == "mirror",
            )
            found.append(Share(start, stop, line, lag, flipped))
        return found


def roles_of(marks: Array, facing: float) -> list[Role]:
    """For complex marks, in body heights, of which the first is the lead's."""
    aside = (marks * np.exp(-1j * facing)).imag
    aside -= (aside.max() + aside.min()) / 2
    is_across = aside * (np.sign(aside[0]) if abs(aside[0]) > SAME_DISTANCE else 1) < -SAME_DISTANCE
    away = np.abs(marks - marks[0])
    order, ranks = np.argsort(away), np.zeros(len(marks), int)
    ranks[order[1:]] = np.cumsum(np.diff(away[order]) > SAME_DISTANCE)
    return list(map(Role, range(len(marks)), ranks.tolist(), is_across.tolist()))


def passed_on(
    moves: Moves, giver: Iterable[Share], taker: Sequence[Share], lap: int = 0
) -> Iterator[tuple[Move, bool]]:
    """Some moves of one performer where another plays them, and whether that is on the other side.

    `lap` is a loop's length, in which a lag goes round.
    """
    for ours in giver:
        for theirs in (share for share in taker if share.line == ours.line):
            lag = theirs.lag - ours.lag
            for by in (lag % lap, lag % lap - lap) if lap else (lag,):
                start, stop = max(ours.start + by, theirs.start), min(ours.stop + by, theirs.stop)
                for move in shifted(moves, by):
                    if max(move.start, start) < min(move.stop, stop):
                        yield move.within(start, stop), ours.flipped != theirs.flipped


def laid_over(under: Iterable[Move], over: Iterable[Move], count: int) -> list[Move]:
    """Some moves in place of others. Frames that have none wait in the pose that comes next."""
    moves, is_free = list(over), np.ones(count, bool)
    for move in moves:
        is_free[move.start : move.stop] = False
    for move in under:
        spans = runs(is_free[move.start : move.stop])
        moves += [move.within(move.start + start, move.start + stop) for start, stop in spans]
    laid: list[Move] = []
    for move in sorted(moves, key=lambda move: move.start):
        if (stop := laid[-1].stop if laid else 0) < move.start:
            laid.append(Move(move.clip, stop, np.full(move.start - stop, move.times[0])))
            move = replace(move, transition=None)
        laid.append(move)
    return laid
