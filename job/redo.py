"""What a redo keeps of the take that plays, and what it should differ from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..blender.properties.access import setup_of
from ..blender.properties.take import Take
from ..core.errors import MammError
from ..core.maths.series import Array, runs
from ..core.model.edit import Move, cropped, runs_of
from ..core.model.problem import Pin, Problem
from ..core.model.route import Way
from .inputs.clips import Clips
from .inputs.pins import Pinned, check_reach, resolve_pins
from .record import Played, stored_moves
from .rejoining import LEAST_KEPT, kept_pin, rejoining, with_lap

MOST_EARLIER = 8
"""How many earlier answers a redo is steered away from. More would leave it nothing good."""
LEAST_REDONE = 0.5
"""The share of a range that must be left to solve, once the transitions at its edges are kept."""


@dataclass(frozen=True)
class Redo:
    """Some frames of a take, to be solved again."""

    take: Take
    spans: list[range]
    marked: Sequence[Pinned] = ()
    """The pins that the rig has now."""

    def __post_init__(self) -> None:
        whole = self.take.frames
        if not all(span and span[0] in whole and span[-1] in whole for span in self.spans):
            raise MammError(
                f"That range does not fit. Choose one within the take, frames {whole[0]} to "
                f"{whole[-1]}."
            )

    @cached_property
    def is_redone(self) -> Array:
        """A flag for each of the take's frames.

        A transition across a range's edge stays whole. The half that is kept mixes two moves, and
        no new one would lead into that smoothly.
        """
        whole = self.take.frames
        asked, pinned = np.isin(whole, np.concatenate(self.spans)), np.zeros(len(whole), bool)
        for pin in filter(self.contains, self.marked):
            pinned[pin.frame - whole.start :][: pin.length] = True
        redone = asked.copy()
        first, last = asked[:LEAST_KEPT], asked[-LEAST_KEPT:]
        if self.take.settings.loop and not (first.all() and last.all()):
            first = last = np.zeros(1, bool)  # Each side of the seam says where the other must be.
        redone[:LEAST_KEPT] &= first[0] | pinned[:LEAST_KEPT].any()
        redone[-LEAST_KEPT:] &= last[-1] | pinned[-LEAST_KEPT:].any()
        for move in (move for move in self.take.moves if move.fade_before + move.fade_after):
            # With a frame to spare on each side, it has both of its moves.
            rows = np.arange(-move.fade_before - 1, move.fade_after + 1)
            rows += move.frame_start - whole.start
            rows = rows % len(whole) if self.take.settings.loop else rows.clip(0, len(whole) - 1)
            if not (asked[rows[1:-1]].all() or pinned[rows].any()):
                redone[rows] &= not asked[rows[1:-1]].any()
        return redone if redone.sum() >= LEAST_REDONE * asked.sum() else asked

    def contains(self, pinned: Pinned) -> bool:
        """Whether a pin lies within a range."""
        return any(pinned.frame in s and pinned.frame + pinned.length <= s.stop for s in self.spans)

    def pins(self, inside: list[Pinned], clips: Clips) -> tuple[Pin, ...]:
        """The pins in the ranges, between others that hold the take itself, hand edits and all."""
        action, whole, pairs = self.take.action, self.take.frames, []
        for start, stop in runs(~self.is_redone):
            name = f"the frames {'after' if start else 'before'} the range"
            kept = Pinned(name, whole[start], action, whole[start], stop - start, False)
            pairs.append((kept, kept_pin(self.take, clips, whole[start:stop], start)))
        pairs += zip(inside, resolve_pins(inside, clips, whole), strict=True)
        pairs.sort(key=lambda pair: pair[0].frame)
        asked, pins = [pinned for pinned, _ in pairs], tuple(pin for _, pin in pairs)
        # Where the two sides meet at a loop's seam, the take has joined them already.
        has_new_seam = setup_of(clips.rig).loop and bool(self.is_redone[[0, -1]].any())
        check_reach(asked, pins, clips, len(whole) * has_new_seam)
        return pins

    def way(self, problem: Problem, pins: tuple[Pin, ...], clips: Clips) -> Way | None:
        """The problem's way, through the spots where the take's kept frames begin and end."""
        way = rejoining(problem, [pin for pin in pins if not self.is_redone[pin.frame]], clips)
        if problem.settings.loop:
            return with_lap(way, self.take.action, self.take.frames, clips)
        return way

    def decided(self, problem: Problem, clips: Clips, pins: Sequence[Pin] = ()) -> tuple[Move, ...]:
        """The problem's decided moves in the range, and the take's own outside it."""
        moves = cropped(problem.decided, runs(self.is_redone))
        if problem.settings.method == "sharp" and all(move.action for move in self.take.moves):
            moves += cropped(stored_moves(self.take, clips), runs(~self.is_redone))
        elif problem.settings.method == "blend":  # Its mixtures fade into what is decided.
            moves += tuple(pin.move(problem.fps) for pin in pins if not self.is_redone[pin.frame])
        return tuple(sorted(moves, key=lambda move: move.start))

    def earlier(self, clips: Clips) -> list[tuple[Move, ...]]:
        """What the take plays in the range, and each of the last few takes of the same frames."""
        others = [
            t for t in setup_of(clips.rig).takes if t.frames == self.take.frames and t != self.take
        ]
        return [self._played(take, clips) for take in (*others[1 - MOST_EARLIER :], self.take)]

    def _played(self, take: Take, clips: Clips) -> tuple[Move, ...]:
        played = Played.of_take(take)
        numbers, times = np.full(len(played.frames), -2), np.zeros(len(played.frames))
        for number, clip in enumerate(clips.source.clips):
            here = (played.uids == clip.action_uid) & (played.mirrored == clip.mirrored)
            here &= (played.frames >= clip.first) & (played.frames <= clip.last)
            numbers[here], times[here] = (
                number,
                (played.frames[here] - clip.first) / clips.source.anatomy.fps,
            )
        moves = tuple(move for move in runs_of(numbers, times) if move.clip >= 0)
        return cropped(moves, runs(self.is_redone))
