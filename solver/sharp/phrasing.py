"""Prices a cut by where it falls in a song: the more, the deeper inside a phrase."""

import numpy as np

from ...core.maths.series import Array
from ...core.model.control import labels_of
from ...core.model.problem import Problem
from ..rhythm.audio import SoundFeatures
from . import weights
from .steps import Steps

UPBEAT_SECONDS = 1.5
"""Farther than this before a song's first beat, or after its last, a cut may fall anywhere."""


def cut_prices(sound: SoundFeatures, steps: Steps, problem: Problem, is_in_step: bool) -> Array:
    """For each step, the price of a cut before it. A dance that `is_in_step` cuts on beats."""
    beats, starts = np.rint(sound.beats * steps.fps), steps.edges[:-1]
    lines = beats[sound.grid.numbers == 1]
    style = weights.IN_STEP if is_in_step else weights.FREE
    off_beat, off_bar = ~np.isin(starts, beats), ~np.isin(starts, lines)
    price = weights.OFF_BEAT * off_beat + style.off_bar * off_bar
    # A section may begin with a few beats before its first bar.
    openings = np.searchsorted(lines, [section.start * steps.fps - 1 for section in sound.sections])
    bar = np.searchsorted(lines, starts)
    within = bar - openings[np.searchsorted(openings, bar, "right") - 1]
    for length, extra in weights.OFF_PHRASE.items():
        price += style.off_bar * extra * (off_bar | (within % length > 0))
    price -= weights.NEW_SECTION * (~off_bar & (within == 0))
    # Moves that are to be shorter than a bar must be able to end inside one.
    price *= problem.settings.beat * min(2 * problem.settings.continuity, 1)
    price += weights.ANY_CUT * off_beat * (is_in_step and not problem.has_exact_joins)
    matters = np.abs(starts - starts.clip(beats[0], beats[-1])) < UPBEAT_SECONDS * steps.fps
    if labels := labels_of(problem.control):
        matters &= (labels.values[starts] == labels.values[starts - 1]).all(1)
    return price * matters * (starts > 0)
