"""Times a move from another part of the source, and finds the parts that fit in its place."""

from collections.abc import Sequence

import numpy as np

from ..maths import Array, evenly, linear, rotations, straight_on
from ..model import RATE, Motion, Move, Pulse
from .playback import on_cycle

STEP_BEATS = 2
"""A move keeps its step when it is slipped by this many beats: a strong one and a weak one."""
REACH_SECONDS = 0.1
"""Poses are compared this long before a cut and after it, so that velocities count too."""
MOST_STARTS = 4000
"""Starts that are tried in each clip, which bounds the time on a long one."""
APART_SECONDS = 1.5
"""An offer begins at least this far from the move that it replaces, and from every other offer."""
ALIKE = 0.03
"""In body heights: moves whose joints are this near, on average, are the same move twice."""
LOOKS = 8
"""The moments of a move at which that is judged."""


def restarted(move: Move, pulse: Pulse | None, starts: Array, new_pulse: Pulse | None) -> Array:
    """(starts, frames): a move's times from other starts. With two pulses, it keeps its beats."""
    if not (pulse and new_pulse):
        return starts[:, None] + (move.times - move.times[0])
    beats = _beats(pulse, move.times)
    return _times(new_pulse, _beats(new_pulse, starts)[:, None] + (beats - beats[0]))


def in_step(starts: Array, pulse: Pulse, like: float, like_pulse: Pulse) -> Array:
    """The moments nearest to some others that fall in their step as the moment `like` does."""
    phase = _beats(like_pulse, np.array([like]))
    return _times(pulse, phase + np.rint((_beats(pulse, starts) - phase) / STEP_BEATS) * STEP_BEATS)


def offers(
    moves: Sequence[Move],
    number: int,
    clips: tuple[Motion, ...],
    pulses: Sequence[Pulse | None],
    loop: bool,
    count: int,
) -> list[tuple[int, float]]:
    """The clips and starts that would join one move's neighbours best, and are not alike."""
    move, own_pulse = moves[number], pulses[moves[number].clip]
    share = clips[0].importance / clips[0].importance.sum()
    around = REACH_SECONDS * np.array([-1, 0, 1])
    joins = [(moves[number - 1], -1, 0)] * (loop or number > 0)
    joins += [(moves[(number + 1) % len(moves)], 0, -1)] * (loop or number + 1 < len(moves))
    # Alone in its take, a move has no joins, and those that start and end as it does will serve.
    joins = joins or [(move, 0, 0), (move, -1, -1)]
    looks = evenly(len(move), LOOKS)
    found = []
    for index, (clip, pulse) in enumerate(zip(clips, pulses, strict=True)):
        if not clip.weight:
            continue
        seconds = clip.period or (len(clip) - 1) / RATE
        starts = evenly(int(seconds * RATE), MOST_STARTS) / RATE
        if pulse and own_pulse:
            starts = np.unique(in_step(starts, pulse, move.times[0], own_pulse).round(4))
        times = restarted(Move(move.clip, 0, move.times[looks]), own_pulse, starts, pulse)
        times = times[(starts >= 0) & (times.max(1) <= (np.inf if clip.period else seconds))]
        cost = np.zeros(len(times))
        for other, theirs, ours in joins:
            wanted = _poses(clips[other.clip], other.times[theirs] + around)
            gaps = rotations.length(_poses(clip, times[:, ours, None] + around) - wanted)
            cost += gaps.mean(1) @ share
        found += [(gap, index, row) for gap, row in zip(cost.tolist(), times, strict=True)]
    chosen = [(move.clip, float(move.times[0]), _poses(clips[move.clip], move.times[looks]))]
    for _, index, row in sorted(found, key=lambda offer: offer[0]):
        if any(index == c and abs(row[0] - start) < APART_SECONDS for c, start, _ in chosen):
            continue
        poses = _poses(clips[index], row)
        if all(rotations.length(poses - other).mean(0) @ share > ALIKE for *_, other in chosen):
            chosen.append((index, float(row[0]), poses))
        if len(chosen) > count:
            break
    return [(index, start) for index, start, _ in chosen[1:]]


def _poses(clip: Motion, times: Array) -> Array:
    return linear(clip.joints, on_cycle(times, clip.period) * RATE)


def _beats(pulse: Pulse, times: Array) -> Array:
    return straight_on(pulse.count, times * RATE)


def _times(pulse: Pulse, beats: Array) -> Array:
    """The inverse of `_beats`."""
    count = pulse.count
    beyond = beats - np.clip(beats, count[0], count[-1])
    return np.interp(beats, count, np.arange(len(count)) / RATE) + beyond * 60 / pulse.tempo
