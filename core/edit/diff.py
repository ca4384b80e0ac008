"""Says which frames of a take a change of its inputs touches, and how much of each."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..maths import Array, evenly, linear, rotations, widened
from ..memo import digest
from ..model import Edit
from .editing import fades

PIN_SECONDS = 2.5
"""Searched again on each side of a pin: room for a move into it, and to get back on the track."""
CONTROL_SECONDS = 1.0
"""The same beside a change of the control, which asks for no exact pose."""
SETTLING_SECONDS = 1.0
"""Baked again on each side of moves that change, for their transitions and their feet."""
MOVED = 0.01
"""A point has moved when it is this far from the old stroke, as a share of the stroke's size."""
SAME_ENERGY = 0.02
"""A change of energy that nobody would see, as in the far tail of a curve's easing."""
MOST_SEARCHED = 0.7
"""With a greater share of the frames to search, the rest is not worth keeping."""
SEAM_FRAMES = 2
"""Kept on each side of a loop's seam. One alone says nothing of how the body moves through it."""
LEAST_SEARCHED = 0.5
"""The share of a range that must be left to search, once the transitions at its edges are kept."""


class Remake(IntEnum):
    """How much of a frame is made again. Each includes those before it."""

    NOTHING = 0
    KEYS = 1
    PLANTS = 2
    ROOT = 3
    MOVES = 4


class Version(NamedTuple):
    """An action's keys as they are at one time."""

    digest: str
    """It stays the same when they slide by whole frames."""
    first: float
    last: float


Reach = tuple[str, int, int]
"""The digest of something, and the start and stop of the frames that it is about."""


@dataclass(frozen=True)
class Inputs:
    """All that a take is made from. What bears on every frame is here as a digest."""

    moves: str = ""
    """Of the source, the sound, the way and the solver's settings."""
    seed: int = 0
    root: str = ""
    plants: str = ""
    keys: str = ""
    ground: str = ""
    signal: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """A sketch, a wave or labels: a row for each frame."""
    is_sketch: bool = False
    energy: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    """A value for each frame, or none where nothing is asked of it."""
    pins: tuple[Reach, ...] = ()
    keyframes: tuple[Reach, ...] = ()
    """The soft keyframes, and the hits."""
    layers: tuple[Reach, ...] = ()
    left_out: tuple[Reach, ...] = ()
    """Each an action's digest, and its own frames."""
    actions: tuple[Version, ...] = ()
    """Of each action that the take plays."""

    @property
    def digest(self) -> str:
        """Of all that was asked for."""
        return digest(replace(self, actions=()))


def diff(old: Inputs, new: Inputs, edit: Edit, fps: float, loop: bool) -> Array:
    """A `Remake` for each frame of a take.

    The edit's clips are numbers in `actions`, and its times are those actions' frames.
    """
    count, settling = len(edit), round(SETTLING_SECONDS * fps)
    everything = np.full(count, Remake.MOVES)
    is_freed = not all(_lies_in(stretch, new.left_out) for stretch in old.left_out)
    if (old.moves, old.seed) != (new.moves, new.seed) or is_freed:
        return everything
    steered = _flags({*old.keyframes} ^ {*new.keyframes}, count) | _changed(old, new, count)
    before, after = (inputs.energy if len(inputs.energy) else 1 for inputs in (old, new))
    steered |= np.abs(after - before) > SAME_ENERGY
    searched = widened(steered, round(CONTROL_SECONDS * fps), loop)
    searched |= widened(_flags({*old.pins} ^ {*new.pins}, count), round(PIN_SECONDS * fps), loop)
    if searched.mean() > MOST_SEARCHED:
        return everything
    for _, start, stop in new.pins:  # A pin is searched around whole, or not at all.
        searched[start:stop] |= searched[start:stop].any()
    banned = _playing(edit, new.actions, {*new.left_out} - {*old.left_out})
    reshaped = np.array(
        [a.digest != b.digest for a, b in zip(old.actions, new.actions, strict=True)]
    )
    touched: dict[Remake, Array | bool] = {
        Remake.KEYS: _flags({*old.layers} ^ {*new.layers}, count)
        | ((old.keys, old.ground) != (new.keys, new.ground)),
        Remake.PLANTS: widened(reshaped[edit.played()[0]], settling, loop)
        | (old.plants != new.plants),
        Remake.ROOT: widened(banned, settling, loop) | (old.root != new.root),
        Remake.MOVES: between_transitions(searched, edit, new.pins, loop) | banned,
    }
    return np.max([np.broadcast_to(at, count) * remake for remake, at in touched.items()], 0)


def between_transitions(asked: Array, edit: Edit, pins: tuple[Reach, ...], loop: bool) -> Array:
    """Some frames to search, less each transition that lies across one of their edges.

    The half that is kept mixes two moves, and no new one would lead into that smoothly.
    """
    searched, count = asked.copy(), len(asked)
    pinned = _flags(set(pins), count) & asked
    seam = np.arange(-SEAM_FRAMES, SEAM_FRAMES) % count
    if loop and not (asked[seam].all() or pinned[seam].any()):
        searched[seam] = False  # Each side of it says where the other must be.
    free = searched.copy()
    for fade in fades(edit):
        # With a frame to spare on each side, it has both of its moves.
        rows = np.arange(fade.start - 1, fade.stop + 1)
        rows = rows % count if loop else rows.clip(0, count - 1)
        if free[rows[1:-1]].any() and not (free[rows[1:-1]].all() or pinned[rows].any()):
            searched[rows] = False
    return searched if searched.sum() >= LEAST_SEARCHED * asked.sum() else asked


def _flags(reaches: set[Reach], count: int) -> Array:
    flags = np.zeros(count, bool)
    for _, start, stop in reaches:
        flags[max(start, 0) : max(stop, 0)] = True
    return flags


def _lies_in(stretch: Reach, others: tuple[Reach, ...]) -> bool:
    action, start, stop = stretch
    return any(action == other and a <= start and stop <= b for other, a, b in others)


def _playing(edit: Edit, actions: tuple[Version, ...], stretches: set[Reach]) -> Array:
    """A flag for the frames of each move that plays some of those, in its transitions too."""
    flags = np.zeros(len(edit), bool)
    if not stretches:
        return flags
    for move, after in zip(edit.moves, edit.moves[1:] + edit.moves[:1], strict=True):
        way_in, way_out = (m.transition for m in (move, after))
        beyond = np.r_[move.start - (way_in.before if way_in else 0), move.stop - 1]
        beyond[1] += way_out.after if way_out else 0
        first, last = move.handles(beyond, 1).round()
        flags[move.start : move.stop] = any(
            action == actions[move.clip].digest and start <= last and first < stop
            for action, start, stop in stretches
        )
    return flags


def _changed(old: Inputs, new: Inputs, count: int) -> Array:
    """A flag for each frame in which the signal differs."""
    before, after = old.signal, new.signal
    if before.shape != after.shape or not after.size:
        return np.full(count, before.shape != after.shape)
    size = np.ptp(before, axis=0).max()
    moved = rotations.length(after - before) > 1e-5 * size
    if not (new.is_sketch and moved.any()):
        return moved
    # A bump lengthens the stroke, which slides every point along it. That is no change.
    reshaped = _off_stroke(after, before) | _off_stroke(before, after)
    return reshaped if reshaped.any() else np.full(count, np.abs(after - before).max() > size / 2)


def _off_stroke(points: Array, stroke: Array) -> Array:
    """Which points lie off a stroke."""
    fine = linear(stroke, np.linspace(0, len(stroke) - 1, 3000))
    rows = evenly(len(points), 600)
    middle = stroke.mean(0)
    some, fine = points[rows] - middle, fine - middle
    squares = (some**2).sum(1) + ((fine**2).sum(1) - 2 * some @ fine.T).min(1)
    off = squares > (MOVED * np.ptp(stroke, axis=0).max()) ** 2
    return np.interp(np.arange(len(points)), rows, off) > 0
