"""Gives a dance a start, hits and an end: by costs, and by the pace of its clock."""

from dataclasses import replace

import numpy as np

from ...core.maths import ease, linear
from ...core.model import RATE, Problem, Sound, labels_of
from ..costs import Term, sounding
from ..features.database import Database
from ..rhythm.audio import SoundFeatures
from . import weights
from .accents import accent_terms
from .steps import Steps

START_SECONDS, FIRST_PACE = 0.5, 0.1
"""A dance gathers speed over about a beat, from this share of it."""
TOO_BRISK = (0.6, 2.0)
"""Of the source's mean limb speed: where a first move starts to be too brisk, and the worst."""
STOP_SECONDS = (-0.1, 0.15)
"""About its last accent, when it starts to slow and when it is still."""
LEAST_HOLD, LONGEST_HOLD = 0.35, 3.0
"""Seconds. A shorter hold does not read as a pose, and after a longer one the body may rest."""
WIND_UP, FOLLOW_THROUGH = 0.7, 0.35
"""The seconds before a hit, and after it, that belong to its move."""
LEAST_MOVE = 1.2
"""Seconds. A first or a last move that is shorter is a fragment."""
TAIL_SECONDS = 0.5
"""A song that outlasts the result by no more than this ends with it."""
FADED_DECIBELS, ATTACK_DECIBELS = 15.0, 1.5
"""An accent is no farther below the loud moments than the first, and rises by the second."""
CLOSING_SECONDS = 6.0
"""Those are the loud moments of this much of a song's end, so that a quiet outro is danced too."""
ATTACK_SAMPLES = 2
SHORTEST_PIECE = 6.0
"""Seconds. In less, a start and an end would leave no dance."""


def is_framed(problem: Problem, database: Database) -> bool:
    """Whether it is a dance to music that may start and stop. A way and a loop have their own."""
    sound, way = problem.control, problem.trajectory
    if not isinstance(sound, Sound) or sound.speech or problem.settings.loop:
        return False
    is_long = len(sound.lead_in) + len(sound.samples) >= SHORTEST_PIECE * sound.rate
    return is_long and not (database.in_short_cycle.all() or (way and way.leads_somewhere))


def last_pose(problem: Problem, database: Database, sound: SoundFeatures | None) -> range:
    """The frames from a song's last accent in which the pose is held, if it ends in the result."""
    if not (sound and is_framed(problem, database)):
        return range(0)
    fps, decibels = problem.fps, sound.decibels
    length, heard = problem.frames / fps, np.flatnonzero(sounding(sound, False) > 0.5)
    if not len(heard) or heard[-1] / RATE > length + TAIL_SECONDS:
        return range(0)
    closing = decibels[heard[-round(CLOSING_SECONDS * RATE) :]]
    seconds = sound.beats if len(sound.beats) else np.arange(len(decibels)) / RATE
    before, after = (linear(decibels, seconds * RATE + n * ATTACK_SAMPLES) for n in (-1, 1))
    is_loud = after > np.quantile(closing, 0.9) - FADED_DECIBELS
    is_loud &= seconds < length - LEAST_HOLD
    if not is_loud.any():
        return range(0)
    # Music that swells, or is squeezed to one level, has no attack in its last bars.
    is_struck = is_loud & (after - before > ATTACK_DECIBELS)
    is_struck &= seconds > seconds[is_loud][-1] - LONGEST_HOLD
    accent = round(seconds[is_struck if is_struck.any() else is_loud][-1] * fps)
    asked = [pin.frame + pin.length for pin in problem.pins] + list(problem.hits)
    if labels := labels_of(problem.control):
        asked += np.flatnonzero(np.diff(labels.values, axis=0).any(1)).tolist()
    if max(asked, default=0) > accent - LEAST_MOVE * fps:
        return range(0)  # The user has said how it ends.
    return range(accent, min(accent + round(LONGEST_HOLD * fps), problem.frames))


def framed(
    steps: Steps, problem: Problem, database: Database, held: range
) -> tuple[Steps, list[Term]]:
    """Some steps that start, stop and keep cuts out of the hits; and the costs of those."""
    fps, hits = problem.fps, np.array([*problem.hits, *held[:1]])
    seconds, lead = np.arange(problem.frames) / fps, np.zeros(problem.frames)
    whole = [(hit - WIND_UP * fps, hit + FOLLOW_THROUGH * fps) for hit in problem.hits]
    terms = accent_terms(
        hits / fps, np.full(len(hits), weights.HIT), database, steps, weights.HIT_STOP
    )
    if _starts(steps, problem, database):
        # It sets off from a little ahead, and is on time once it has its speed.
        lead += ((1 - FIRST_PACE) * (1 - ease(seconds, 0, START_SECONDS)))[::-1].cumsum()[::-1]
        whole.append((0, LEAST_MOVE * fps))
        terms.append(_stance_term(lead[0], steps, database, weights.STANCE))
        is_slowed = (steps.edges[1:] > lead[0]) & (steps.probes < START_SECONDS * fps)
        terms.append(
            (weights.SLOWED * is_slowed, (database.speed.clip(*TOO_BRISK) - TOO_BRISK[0]) ** 2)
        )
    if held:
        lead -= ease(seconds - held.start / fps, *STOP_SECONDS).cumsum()
        terms.append(_stance_term(problem.frames - 1 + lead[-1], steps, database))
        whole.append((held.start - LEAST_MOVE * fps, problem.frames))
    price = steps.cut_price.copy()
    for start, stop in whole:
        # A passage that returns is searched where it first plays.
        inside = (steps.edges[:-1] > start) & (steps.edges[:-1] < stop)
        price[np.isin(steps.origin, steps.origin[inside]), 0] += weights.BROKEN_HIT
    lead *= np.repeat(steps.free, np.diff(steps.edges))
    return replace(steps, lead=lead, cut_price=price, hits=hits), terms


def _stance_term(frame: float, steps: Steps, database: Database, restless: float = 0.0) -> Term:
    """The price of standing still in the pose that a frame has, were the clock not held back."""
    step = np.abs(steps.probes - frame).argmin()
    posed = np.arange(len(database)) + (frame - steps.probes[step]) * RATE / steps.fps
    price = weights.UNSTEADY * linear(database.unsteadiness, posed) ** 4
    return (np.arange(len(steps)) == step) / steps.seconds, price + restless * database.restlessness


def _starts(steps: Steps, problem: Problem, database: Database) -> bool:
    """Whether the result begins with its song, and nothing else is asked of its first move."""
    sound, opening = problem.control, LEAST_MOVE * problem.fps
    is_free = (
        steps.free[steps.edges[:-1] < opening].all() and min([*problem.hits, np.inf]) > opening
    )
    is_first = isinstance(sound, Sound) and not len(sound.lead_in)
    return bool(is_first and is_free and is_framed(problem, database))
