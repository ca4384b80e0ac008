"""Turns a path into samples: smooth speeds, cross-faded joins, and the scene's own frames."""

from itertools import pairwise

import numpy as np

from ..model.motion import RATE
from ..model.problem import Problem
from ..model.result import Samples
from ..model.series import Array, ease, smooth
from .devices import to_host
from .joins import join_features
from .tape import Tape

SPEED_SMOOTHING = 2.0
HALF_FADE = (5.0, 9.0)
"""Rows on each side of a join, for a close one and for a wide one."""
SLOTS = 6
MARGIN = 24


def play(path: Array, tape: Tape, problem: Problem) -> Samples:
    """Samples for each row of a path."""
    if not problem.settings.loop:
        return _play(path, tape, problem.settings.fastest)
    wrapped = path[np.arange(-MARGIN, len(path) + MARGIN) % len(path)]
    return _play(wrapped, tape, problem.settings.fastest)[MARGIN:-MARGIN]


def at_frames(samples: Samples, problem: Problem) -> Samples:
    """Samples for each row as samples for each frame: its two rows', moved to its time."""
    at = np.round(np.arange(problem.frames) / problem.frames_per_row, 6)
    pace = problem.fps / RATE / problem.frames_per_row
    below = at.astype(int)
    above = (
        (below + 1) % len(samples)
        if problem.settings.loop
        else np.minimum(below + 1, len(samples) - 1)
    )
    a, b, share = samples[below], samples[above], (at - below)[:, None]
    return Samples.ranked(
        np.c_[a.clip, b.clip],
        np.c_[a.time + share * a.speed / RATE, b.time - (1 - share) * b.speed / RATE],
        np.c_[a.speed, b.speed] * pace,
        np.c_[a.weight * (1 - share), b.weight * share],
    )


def _play(path: Array, tape: Tape, fastest: float) -> Samples:
    cell, step = path.astype(int), np.diff(path)
    broken = (step < -1e-6) | (step > fastest + 1e-3) | (np.diff(tape.clip[cell]) != 0)
    cuts = np.flatnonzero(broken) + 1
    edges = [0, *cuts, len(path)]
    fades = [0, *_half_fades(tape, cell[cuts - 1], cell[cuts]), 0]
    shape = (len(path), SLOTS)
    clip, time, speed, weight = (
        np.zeros(shape, int),
        np.zeros(shape),
        np.ones(shape),
        np.zeros(shape),
    )
    for run, (start, stop) in enumerate(pairwise(edges)):
        fade_in, fade_out = fades[run : run + 2]
        rows = np.arange(start - 10, stop + 10)
        inside = np.clip(rows, start, stop - 1)
        first, last = tape.first[cell[start]], tape.last[cell[start]]
        positions = np.clip(smooth(path[inside] + rows - inside, SPEED_SMOOTHING), first, last)
        share = np.ones(len(rows))
        if fade_in:
            share *= ease(0.5 + (rows - start + 0.5) / (2 * fade_in))
        if fade_out:
            share *= ease(0.5 - (rows - stop + 0.5) / (2 * fade_out))
        used = (share > 0) & (rows >= 0) & (rows < len(path))
        slots = rows[used], weight[rows[used]].argmin(1)
        clip[slots], weight[slots] = tape.clip[first], share[used]
        time[slots] = (positions[used] - first) / RATE
        speed[slots] = np.diff(positions, prepend=positions[0] - 1)[used]
    return Samples.ranked(clip, time, speed, weight)


def _half_fades(tape: Tape, leaving: Array, landing: Array) -> Array:
    """Longer fades for wider joins, as far as the clips on both sides have frames for them."""
    gap = to_host((join_features(tape, leaving) - join_features(tape, landing)).norm(dim=1))
    room = np.minimum(tape.last[leaving] - leaving, landing - tape.first[landing])
    return np.minimum(np.interp(gap, (0.5, 1.5), HALF_FADE), np.maximum(room + 1, HALF_FADE[0]))
