"""The parts of the edit that are settled before the search: decided moves, and pins."""

from itertools import pairwise

import numpy as np

from ..core.edit import transitions
from ..core.edit.playback import play
from ..core.maths import Array, ease, runs
from ..core.model import RATE, Motion, Move, Pin, Problem, Samples, cropped
from .costs import rows_of
from .features.database import Database
from .runtime.devices import to_host

RUN_UP_SECONDS = 0.17
"""Plain playing on each side of a pin, so that the body passes through it as the source does."""
OVERLAY_SECONDS = 0.4
"""How long Blend takes to give way to a decided move: as long as a pin's correction."""


def decided_moves(problem: Problem, database: Database) -> list[Move]:
    """The problem's decided moves and, in the frames that they leave, a move through each pin."""
    moves, free = list(problem.decided), np.ones(problem.frames, bool)
    for move in moves:
        free[move.start : move.stop] = False
    pins = [pin for pin in problem.pins if free[pin.frame :][: pin.length].any()]
    through = [_through(pin, problem, database) for pin in pins]
    # Where run-ups overlap, each frame goes to the nearest pin.
    owner, nearest = np.full(problem.frames, -1), np.full(problem.frames, np.inf)
    for number, (pin, move) in enumerate(zip(pins, through, strict=True)):
        frames = np.arange(move.start, move.stop)
        away = np.maximum(pin.frame - frames, frames - (pin.frame + pin.length - 1)).clip(0)
        wins = free[frames] & (away < nearest[frames])
        owner[frames[wins]], nearest[frames[wins]] = number, away[wins]
    for number, move in enumerate(through):
        spans = runs(owner == number)
        moves += cropped((move,), spans)
    return sorted(moves, key=lambda move: move.start)


def _through(pin: Pin, problem: Problem, database: Database) -> Move:
    """A pin's frames, and as much of a run-up on each side as its clip and the result have."""
    number, time, clip = pin.clip, pin.time, problem.clips[pin.clip]
    run_up = round(RUN_UP_SECONDS * problem.fps)
    if not clip.weight and pin.length == 1:
        # A pose made by hand has no motion. The most alike plays, and the bake makes it exact.
        alike = _most_alike(clip, time, database)
        number, time = int(database.clip[alike]), (alike - database.first[alike]) / RATE
        clip = problem.clips[number]
    offsets = np.arange(-run_up, pin.length + run_up)
    frames, times = pin.frame + offsets, time + offsets / problem.fps
    real = ((times > -1e-6) & (times * RATE < len(clip) - 1 + 1e-6)) | bool(clip.period)
    is_pinned = (offsets >= 0) & (offsets < pin.length)
    kept = (real | is_pinned) & (frames >= 0) & (frames < problem.frames)
    return Move(number, int(frames[kept][0]), times[kept])


def _most_alike(clip: Motion, time: float, database: Database) -> int:
    """The database position that is most like a moment of any clip, with a run-up on each side."""
    position = np.arange(len(database))
    room = np.minimum(position - database.first, database.last - position)
    cramped = room < RUN_UP_SECONDS * RATE
    pose = database.poses_of(clip)[min(round(time * RATE), len(clip) - 1)]
    return int(np.argmin(to_host((database.poses - pose).norm(dim=1)) + 1e3 * cramped))


def held_positions(problem: Problem, database: Database) -> Array:
    """The database position that Blend must play in each row, or NaN where it is free."""
    held, run_up = np.full(problem.rows, np.nan), int(RUN_UP_SECONDS * RATE)
    moves = decided_moves(problem, database)
    # A clip that is not on the database is met by the most alike, or the fade would mix two phases.
    for move in (move for move in moves if not problem.clips[move.clip].weight):
        for frame, time in ((move.start, move.times[0]), (move.stop - 1, move.times[-1])):
            if 0 < frame < problem.frames - 1 or problem.settings.loop:
                edge = frame / problem.frames_per_row
                rows = np.arange(problem.rows)
                rows = rows[np.abs(rows - edge) <= run_up]
                held[rows] = _most_alike(problem.clips[move.clip], time, database) + rows - edge
    for move in (move for move in moves if problem.clips[move.clip].weight):
        rows, positions = rows_of(move, problem, database)
        held[rows] = positions
    return held


def overlaid(samples: Samples, problem: Problem) -> Samples:
    """Blend's samples with the decided moves laid over them. Those fade in outside their frames."""
    if not problem.decided:
        return samples
    starts, stops = np.array([(move.start, move.stop) for move in problem.decided]).T
    # Each move runs on to the middle of the gap beside it, so that together they make an edit.
    edges = [0, *((stops[:-1] + starts[1:]) // 2).tolist(), problem.frames]
    padded, away = [], np.zeros(problem.frames)
    for move, (start, stop) in zip(problem.decided, pairwise(edges), strict=True):
        frames = np.arange(start, stop)
        padded.append(Move(move.clip, start, move.at(frames, problem.fps)))
        away[frames] = np.maximum(move.start - frames, frames - move.stop + 1)
    over = play(transitions.fitted(padded, problem), problem.clips, problem.fps)
    return samples.mixed(over, ease(1 - away / (OVERLAY_SECONDS * problem.fps)))
