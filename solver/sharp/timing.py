"""Turns a path into an edit: a time for every frame, and a transition for every cut."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...core.edit import transitions
from ...core.maths import Array, linear, smooth
from ...core.model import RATE, UNBROKEN, Edit, Move, Problem
from .accents import HIT_REACH, landed
from .path import Path
from .search import SPEED_RATIO, Search

ROUNDING_SAMPLES = 2.0
"""A jump this small is the search's rounding, and is made up by a move's speed."""
EASE_SECONDS = 0.15
"""The deviation of the blur with which one speed gives way to the next."""


def edit_of(path: Path, search: Search, decided: list[Move]) -> Edit:
    """The edit that a path stands for, around the moves that were decided."""
    problem = search.problem
    pieces = [(move, False) for move in decided]
    for span in search.runs_of(search.steps.free):
        for steps in np.split(span, np.flatnonzero(path.begins[span])):
            if len(steps):
                pieces.append((_segment(path, steps, search), True))
    pieces.sort(key=lambda piece: piece[0].start)
    moves = _joined_up([move for move, _ in pieces], [free for _, free in pieces], problem)
    moves = [_paced(move, search.steps.lead) for move in moves]
    style = search.joins.style
    # A pin's joins are not the search's to choose, and may need all the time that there is.
    longest = transitions.LONGEST if problem.has_exact_joins else style.longest_fade
    return transitions.fitted(_from_frame_zero(moves, problem), problem, longest, style.accent)


def _segment(path: Path, steps: Array, search: Search) -> Move:
    """What a path plays in the steps of one segment."""
    cells, edges, problem = search.joins.cells, search.steps.edges, search.problem
    cell, first = path.entry[steps[0]], int(edges[steps[0]])
    frames = (first + np.arange((edges[steps + 1] - edges[steps]).sum())) % problem.frames
    ticks = np.diff(search.steps.elapsed)[frames]
    speed = search.speeds[path.lane[steps[0]]] * search.rates[cells.clip[cell]]
    # The cell is the nearest to the clock, and what lies between them is made up here.
    spacing, now = cells.spacing[cells.stretch[cell]], speed * search.steps.elapsed[first]
    late = (now + spacing / 2) % spacing - spacing / 2 if search.rates[cells.clip[cell]] != 1 else 0
    late = max(late, -cells.time[cell] * RATE)
    times = cells.onward(cell, late + speed * (ticks.cumsum() - ticks))
    move = Move(int(cells.clip[cell]), first, times)
    own = search.steps
    if search.rates[move.clip] == 1:
        times = landed(move, own.landings, own.landing_reach, own.fps, cells.database)
    move = replace(move, times=_within_limits(times, problem))
    return replace(move, times=landed(move, own.hits, HIT_REACH, own.fps, cells.database))


def _paced(move: Move, lead: Array) -> Move:
    """A move that runs some frames ahead of its time, as a start does, or behind, as an end."""
    rows = np.arange(len(move))
    return replace(move, times=linear(move.times, rows + lead.take(move.start + rows, mode="wrap")))


def _within_limits(times: Array, problem: Problem) -> Array:
    """Times that set off from the same moment, and never run too slow or too fast."""
    slowest, fastest = problem.settings.slowest, problem.settings.fastest
    strides = np.diff(times).clip(slowest / problem.fps, fastest / problem.fps)
    return times[0] + np.r_[0, strides.cumsum()]


def _joined_up(moves: list[Move], free: list[bool], problem: Problem) -> list[Move]:
    """Moves in which segments that carry on from each other are one, with no jump or jerk."""
    clips, fps, settings = problem.clips, problem.fps, problem.settings
    for number, landing in enumerate(moves):
        previous, following = moves[number - 1], (number + 1) % len(moves)
        if not free[number]:
            continue
        if (number or settings.loop) and len(moves) > 1:
            skipped = transitions.skip(previous, landing, clips, fps)
            if abs(skipped) * RATE <= ROUNDING_SAMPLES:
                moves[number] = landing = replace(
                    landing, times=landing.times - skipped, transition=UNBROKEN
                )
        # The next move, if it is decided or has had its turn, must be met by this one's speed.
        if (not free[following] or not following) and (following or settings.loop):
            skipped = transitions.skip(landing, moves[following], clips, fps)
            speed = landing.last_speed(fps)
            needed = speed + skipped * fps / len(landing)
            slack = ROUNDING_SAMPLES * fps / RATE / len(landing) + (SPEED_RATIO - 1) * speed
            if abs(needed - speed) <= slack:
                times = landing.times + (needed - speed) * np.arange(len(landing)) / fps
                moves[number] = replace(landing, times=_within_limits(times, problem))
    merged: list[list[Move]] = []
    for number, move in enumerate(moves):
        carries_on = (
            number and move.clip == moves[number - 1].clip and (free[number] or free[number - 1])
        )
        if carries_on and abs(transitions.skip(moves[number - 1], move, clips, fps)) < 1e-6:
            merged[-1].append(move)
        else:
            merged.append([move])
    is_free = {move.start: flag for move, flag in zip(moves, free, strict=True)}
    return [_as_one(parts, [is_free[part.start] for part in parts], fps) for parts in merged]


def _as_one(parts: list[Move], free: list[bool], fps: float) -> Move:
    """Segments as one move. Speeds are blurred within each free run, which keeps their limits."""
    times = [parts[0].times]
    for earlier, part in pairwise(parts):
        times.append(part.times - part.times[0] + times[-1][-1] + earlier.last_speed(fps) / fps)
    joined: Array = np.concatenate(times)
    edges = np.flatnonzero(np.diff(np.r_[0, np.repeat(free, list(map(len, parts))), 0]))
    for start, stop in edges.reshape(-1, 2) if len(parts) > 1 else ():
        joined[start:stop] = smooth(joined[start:stop], EASE_SECONDS * fps)
    return replace(parts[0], times=joined)


def _from_frame_zero(moves: list[Move], problem: Problem) -> list[Move]:
    """In a loop, the last move may run over the seam. Its end is then the first move."""
    last = moves[-1]
    if last.stop <= problem.frames:
        return moves
    over = Move(last.clip, 0, last.times[problem.frames - last.start :], UNBROKEN)
    return [over, *moves[:-1], last.within(0, problem.frames)]
