"""What a hand does to an edit. Each function gives new moves over the same frames.

A cut that changes loses its transition, and `transitions.fitted` then gives it another.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import MammError
from ..maths import Array
from ..model import RATE, UNBROKEN, Edit, Motion, Move, Transition, cropped

Moves = tuple[Move, ...]

LEAST_STRETCH = 0.5
"""A move whose clip runs out is slowed to fit, down to this share of its speed."""
SAME_SECONDS = 1e-4
"""Stored times are rounded, and two that are this near are the same moment."""


def with_cut_moved(
    moves: Moves, number: int, to: int, clips: tuple[Motion, ...], fps: float
) -> Moves:
    """One move starts at `to`, and the one before it ends there. Neither loses its place."""
    leaving, landing = moves[number - 1], moves[number]
    leaving = _spanning(leaving, leaving.start, to, clips, fps)
    landing = _spanning(landing, to, landing.stop, clips, fps)
    leaving = replace(leaving, transition=moves[number - 1].transition)
    return (*moves[: number - 1], leaving, landing, *moves[number + 1 :])


def with_move(moves: Moves, move: Move, clips: tuple[Motion, ...]) -> Moves:
    """A move plays in place of whatever had its frames."""
    count = moves[-1].stop
    move = _within_clip(move.within(0, count), clips, keeps_end=False)
    before = tuple(m.within(0, move.start) for m in moves if m.start < move.start)
    after = cropped(moves, [(move.stop, count)])
    parts = [*before, replace(move, transition=None), *after]
    if not after:  # In a loop, the first move's way in is the last one's way out.
        parts[0] = replace(parts[0], transition=None)
    return tuple(parts)


def landing(spans: Sequence[range], number: int, to: int) -> tuple[int, int]:
    """The place in the order, and the start, of a move that is dragged to start at `to`.

    It slides between its neighbours until an end passes the middle of one, and then they swap.
    """
    own = spans[number]
    middles = np.array([(span.start + span.stop) / 2 for span in spans])
    later = int((middles[number + 1 :] < to + len(own)).sum())
    if earlier := int((middles[:number] > to).sum()):
        return number - earlier, spans[number - earlier].start
    if later:
        return number + later, spans[number + later].stop - len(own)
    return number, to if 0 < number < len(spans) - 1 else own.start


def with_move_shifted(
    moves: Moves, number: int, to: int, clips: tuple[Motion, ...], fps: float
) -> Moves:
    """One move plays just as it did, at its `landing`."""
    place, start = landing([range(move.start, move.stop) for move in moves], number, to)
    order = list(moves)
    order.insert(place, replace(order.pop(number), start=start, transition=None))
    if place != number:
        starts = np.cumsum([0, *map(len, order)]).tolist()
        cuts = {min(place, number), max(place, number) + 1, place, place + 1}
        cuts |= {0} if len(moves) in cuts else set()
        return tuple(
            replace(move, start=starts[n], transition=None if n in cuts else move.transition)
            for n, move in enumerate(order)
        )
    if start == moves[number].start:
        return moves
    before, after = moves[number - 1], moves[number + 1]
    longer = _spanning(before, before.start, start, clips, fps)
    order[number - 1] = replace(longer, transition=before.transition)
    order[number + 1] = _spanning(after, order[number].stop, after.stop, clips, fps)
    return tuple(order)


def without_move(moves: Moves, number: int, clips: tuple[Motion, ...], fps: float) -> Moves:
    """The move before plays on in its place, as far as its clip goes, and the next has the rest."""
    gone, before, after = moves[number], list(moves[:number]), list(moves[number + 1 :])
    cut = gone.stop if before else gone.start
    if before and after:
        times = before[-1].handles(np.arange(gone.start, gone.stop), fps)
        cut = gone.start + int(
            (times == np.clip(times, *_ends(clips[before[-1].clip], before[-1].times))).sum()
        )
    if before:
        longer = _spanning(before[-1], before[-1].start, cut, clips, fps)
        before[-1] = replace(longer, transition=before[-1].transition)
    if after:
        after[0] = _spanning(after[0], cut, after[0].stop, clips, fps)
    else:
        before[0] = replace(before[0], transition=None)
    return (*before, *after)


def with_split(moves: Moves, number: int, frame: int) -> Moves:
    """One move as two, which play just as it did."""
    move = moves[number]
    second = replace(move.within(frame, move.stop), transition=UNBROKEN)
    return (*moves[:number], move.within(0, frame), second, *moves[number + 1 :])


def with_transition(moves: Moves, number: int, length: int) -> Moves:
    """The way into one move takes so many frames, about its cut."""
    way_in = Transition(length // 2, length - length // 2)
    return (*moves[:number], replace(moves[number], transition=way_in), *moves[number + 1 :])


def changed_frames(old: Edit, new: Edit) -> tuple[Array, Array]:
    """Two flags for each frame: whether it plays another moment, and whether it differs at all."""
    (old_clip, old_time), (new_clip, new_time) = old.played(), new.played()
    replaced = (old_clip != new_clip) | (np.abs(old_time - new_time) > SAME_SECONDS)
    ways = ([(move.start, move.transition) for move in edit.moves] for edit in (old, new))
    fades = [{(cut, way.before, way.after) for cut, way in cuts if way} for cuts in ways]
    differs = replaced.copy()
    for cut, before, after in fades[0] | fades[1]:
        is_refitted = not all((cut, before, after) in each for each in fades)
        if is_refitted or replaced[[cut - 1, cut]].any():
            differs[np.arange(cut - before, cut + after) % len(old)] = True
    return replaced, differs


def fades(edit: Edit) -> list[range]:
    """The frames of each transition that takes any. In a loop they may pass its ends."""
    ways = ((move.start, move.transition) for move in edit.moves if move.transition)
    return [range(cut - way.before, cut + way.after) for cut, way in ways if way != UNBROKEN]


def shifted(moves: Moves, by: int) -> Moves:
    """Some moves, so many frames later."""
    return tuple(replace(move, start=move.start + by) for move in moves)


def _spanning(move: Move, start: int, stop: int, clips: tuple[Motion, ...], fps: float) -> Move:
    """A move cut short or played on, to cover other frames."""
    times, ends = move.at(np.arange(start, stop), fps), _ends(clips[move.clip], move.times)
    if clips[move.clip].plays_once:  # It waits in its rest.
        return Move(move.clip, start, times.clip(*ends))
    return _within_clip(Move(move.clip, start, times), clips, keeps_end=start < move.start)


def _within_clip(move: Move, clips: tuple[Motion, ...], keeps_end: bool) -> Move:
    """A move, slowed if it must be to stay within its clip. One of its ends stays as it is."""
    kept, other = move.times[[-1, 0] if keeps_end else [0, -1]]
    reached = np.clip(other, *_ends(clips[move.clip], np.array([kept])))
    if abs(reached - other) < SAME_SECONDS:
        return move
    stretch = (reached - kept) / (other - kept) if other != kept else 0
    if stretch < LEAST_STRETCH:
        raise MammError(
            f"The clip is too short to fill {len(move)} frames from there. Choose a shorter move, "
            "or another part of the clip."
        )
    return replace(move, times=kept + (move.times - kept) * stretch)


def _ends(clip: Motion, times: Array) -> tuple[float, float]:
    """The times within which a move that plays some times may go on."""
    if clip.plays_once:
        laps = (times.min() + 0.5 / RATE) // clip.period, (times.max() - 0.5 / RATE) // clip.period
        return min(laps[0] * clip.period, times.min()), max(
            (max(laps) + 1) * clip.period, times.max()
        )
    return (-np.inf, np.inf) if clip.period else (0, (len(clip) - 1) / RATE)
