"""Where the body goes: the root's moves, and their steering."""

import cmath
import math

import numpy as np

from ..model import floor
from ..model.motion import RATE
from ..model.problem import Problem
from ..model.result import Samples
from ..model.series import Array, cubic, smooth

PULL = 0.002
"""To stay, the share of the way home that the body drifts in each sample."""
TURN_BACK = 0.006
"""To stay, the most that it is turned back in each sample, in radians."""
FREE_SHARE = 0.6
OUTER_SHARE = 0.9
"""Between these shares of the radius the body meets a soft wall. The rest is for its lean."""


def root_moves(samples: Samples, problem: Problem) -> Array:
    """The root's move into each frame."""
    ranges = tuple(pin for pin in problem.pins if pin.length > 1)
    samples = samples.pinned(ranges, problem.fps)
    moves = np.zeros((*samples.weight.shape, 3))
    for number in np.unique(samples.clip):
        own = (samples.clip == number) & (samples.weight > 0)
        root = problem.clips[number].root
        step = samples.speed[own] * RATE / problem.fps
        end = np.clip(samples.time[own] * RATE, step, np.maximum(len(root) - 1, step))
        moves[own] = floor.between(cubic(root, end - step), cubic(root, end))
    moves = (moves * samples.weight[..., None]).sum(1)
    if problem.settings.travel == "stay":
        pace = np.full(len(moves), RATE / problem.fps)
        for pin in ranges:  # Its legs may not hide a drift, so it gets none.
            pace[pin.frame : pin.frame + pin.length] = 0
        moves = _walled(steered_home(moves, pace), problem)
    return _closed(moves, problem) if problem.settings.loop else moves


def steered_home(moves: Array, pace: Array | float = 1.0) -> Array:
    """Moves with a gentle drift toward the origin, and a gentle turn toward the first heading.

    `pace` is the number of samples that each move takes.
    """
    paces = np.broadcast_to(pace, len(moves)).tolist()
    steered, position, yaw = moves.copy(), 0j, 0.0
    for index, (forward, sideways, turn) in enumerate(moves.tolist()[1:], 1):
        heading = cmath.exp(1j * yaw)
        step = complex(forward, sideways) - PULL * paces[index] * position / heading
        turn -= TURN_BACK * paces[index] * math.sin(yaw)
        steered[index] = step.real, step.imag, turn
        position, yaw = position + step * heading, yaw + turn
    return steered


def _walled(moves: Array, problem: Problem) -> Array:
    """Moves that stay within the radius, whatever the source would have."""
    track = floor.track(moves)
    position = floor.as_complex(track)
    free, outer = (share * problem.settings.radius for share in (FREE_SHARE, OUTER_SHARE))

    def excess(points: Array) -> Array:
        reach = np.maximum(np.abs(points), 1e-9)
        over = np.maximum(reach - free, 0)
        return points / reach * (over - (outer - free) * np.tanh(over / (outer - free)))

    # Most of the way is made up slowly, so that the legs can hide it.
    slowly = smooth(excess(position), problem.fps)
    position = position - slowly + slowly[0]
    track = floor.placement(position - excess(position), track[:, 2])
    return np.concatenate([moves[:1], floor.between(track[:-1], track[1:])])


def _closed(moves: Array, problem: Problem) -> Array:
    """A loop's moves, so that each cycle sets off the same way and, to stay, from one mark."""
    moves = moves.copy()
    moves[:, 2] -= floor.wrapped(moves[:, 2].sum()) / len(moves)
    if problem.settings.travel == "stay":
        track = floor.track(np.concatenate([moves, moves[:1]]))
        drift = floor.as_complex(track[-1]) / len(moves) * np.exp(-1j * np.roll(track[:-1, 2], 1))
        moves[:, 0] -= drift.real
        moves[:, 1] -= drift.imag
    return moves
