"""The parts of the edit that are settled before the search: decided moves, and pins."""

from itertools import pairwise

import numpy as np

from ..core.edit import transitions
from ..core.edit.playback import play
from ..core.maths.series import Array, ease, runs
from ..core.model.edit import Move, cropped
from ..core.model.motion import RATE, Motion
from ..core.model.problem import Pin, Problem
from ..core.model.result import Samples
from .costs import rows_of
from .features.tape import Tape
from .runtime.devices import to_host

RUN_UP_SECONDS = 0.17
"""Plain playing on each side of a pin, so that the body passes through it as the source does."""
OVERLAY_SECONDS = 0.4
"""How long Blend takes to give way to a decided move: as long as a pin's correction."""


def decided_moves(problem: Problem, tape: Tape) -> list[Move]:
    """The problem's decided moves and, in the frames that they leave, a move through each pin."""
    moves, free = list(problem.decided), np.ones(problem.frames, bool)
    for move in moves:
        free[move.start : move.stop] = False
    pins = [pin for pin in problem.pins if free[pin.frame :][: pin.length].any()]
    through = [_through(pin, problem, tape) for pin in pins]
    # Where run-ups overlap, each frame goes to the nearest pin.
    owner, nearest = np.full(problem.frames, -1), np.full(problem.frames, np.inf)
    for number, (pin, move) in enumerate(zip(pins, through, strict=True)):
        frames = np.arange(move.start, move.stop)
        away = np.maximum(pin.frame - frames, frames - (pin.frame + pin.length - 1)).clip(0)
        wins = free[frames] & (away < nearest[frames])
        owner[frames[wins]], nearest[frames[wins]] = number, away[wins]
    for number, move in enumerate(through):
        spans = [
            (move.start + a, move.start + b)
            for a, b in runs(owner[move.start : move.stop] == number)
        ]
        moves += cropped((move,), spans)
    return sorted(moves, key=lambda move: move.start)


def _through(pin: Pin, problem: Problem, tape: Tape) -> Move:
    """A pin's frames, and as much of a run-up on each side as its clip and the result have."""
    number, time, clip = pin.clip, pin.time, problem.clips[pin.clip]
    run_up = round(RUN_UP_SECONDS * problem.fps)
    if not clip.weight and pin.length == 1:
        # A pose made by hand has no motion. The most alike plays, and the bake makes it exact.
        alike = _most_alike(clip, time, tape)
        number, time = int(tape.clip[alike]), (alike - tape.first[alike]) / RATE
        clip = problem.clips[number]
    offsets = np.arange(-run_up, pin.length + run_up)
    frames, times = pin.frame + offsets, time + offsets / problem.fps
    real = ((times > -1e-6) & (times * RATE < len(clip) - 1 + 1e-6)) | bool(clip.period)
    kept = (
        (real | ((offsets >= 0) & (offsets < pin.length)))
        & (frames >= 0)
        & (frames < problem.frames)
    )
    return Move(number, int(frames[kept][0]), times[kept])


def _most_alike(clip: Motion, time: float, tape: Tape) -> int:
    """The tape position that is most like a moment of any clip, with a run-up on each side."""
    position = np.arange(len(tape))
    cramped = np.minimum(position - tape.first, tape.last - position) < RUN_UP_SECONDS * RATE
    pose = tape.poses_of(clip)[min(round(time * RATE), len(clip) - 1)]
    return int(np.argmin(to_host((tape.poses - pose).norm(dim=1)) + 1e3 * cramped))


def held_positions(problem: Problem, tape: Tape) -> Array:
    """The tape position that Blend must play in each row, or NaN where it is free."""
    held, run_up = np.full(problem.rows, np.nan), int(RUN_UP_SECONDS * RATE)
    moves = decided_moves(problem, tape)
    # A clip that is not on the tape is met by the most alike, or the fade would mix two phases.
    for move in (move for move in moves if not problem.clips[move.clip].weight):
        for frame, time in ((move.start, move.times[0]), (move.stop - 1, move.times[-1])):
            if 0 < frame < problem.frames - 1 or problem.settings.loop:
                edge = frame / problem.frames_per_row
                rows = np.arange(problem.rows)
                rows = rows[np.abs(rows - edge) <= run_up]
                held[rows] = _most_alike(problem.clips[move.clip], time, tape) + rows - edge
    for move in (move for move in moves if problem.clips[move.clip].weight):
        rows, positions = rows_of(move, problem, tape)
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
        times = move.handles(frames, problem.fps)
        times[move.start - start : move.stop - start] = move.times
        padded.append(Move(move.clip, start, times))
        away[frames] = np.maximum(move.start - frames, frames - move.stop + 1)
    over = play(transitions.fitted(padded, problem), problem.clips, problem.fps)
    return samples.mixed(over, ease(1 - away / (OVERLAY_SECONDS * problem.fps)))
