"""Keeps the source in time with a sound: by its pulse, or else by its accents.

A dance with a pulse is put on one clock with the song. The steps count the song's beats, and the
cells count the dance's, so a move at one speed stays in time through the drift of both.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ...core.errors import MammError
from ...core.maths import Array, linear, smooth, straight_on
from ...core.model import (
    RATE,
    Dancing,
    Grid,
    Move,
    Problem,
    Pulse,
    Settings,
    Sound,
    labels_of,
    pulse_of,
)
from ..costs import Term
from ..features.database import Database
from ..rhythm.audio import SoundFeatures
from . import weights
from .accents import DOWNBEAT_REACH, STRESS_REACH, accent_terms, stresses
from .choruses import origins, parts
from .framing import framed
from .steps import STEP_SECONDS, Steps

RATIOS = np.array([1, 0.5, 2, 0.25, 4])
"""How many of the dance's beats one of the song's may have."""
WHOLE_BEATS = 12
"""So many of the song's hold a whole number of the dance's, at any ratio that can be set."""
CELL_SAMPLES = 2.5
"""From one cell to the next: two to a step. Only a pin, which is off the beat, needs finer ones."""
EASE_SECONDS = 0.15
"""The deviation of the blur with which one tempo gives way to the next."""
MOSTLY = 0.9
"""The share of a song's beats that a dance must be able to keep, within the speed limits."""
QUICKENING = 0.4
"""The power of a voice's level that gives a gesture's speed. The rest is in the moves chosen."""
PHRASE_SECONDS = 0.25
"""The blur of that level. On a single syllable a stroke should land, and not hurry."""
USUAL_BOUNCE = 0.5
"""The size of a street dance's. A slighter one counts for more, since it is as easily lost."""
FIRM_BOUNCE = 0.7
"""A clip gains nothing by a firmer one, or it would be played far off its tempo."""
USUAL_BAR = 1.7
"""In seconds: four beats at 140 a minute."""
UPBEAT_SECONDS = 1.5
"""Farther than this before a song's first beat, or after its last, a cut may fall anywhere."""


@dataclass(frozen=True)
class Timekeeping:
    """What a sound asks of the search."""

    steps: Steps
    rates: Array
    """For each clip, the speed that keeps the song's usual tempo, or 1."""
    steady: Array
    """For each position, a count that is whole at a cell: of samples, or parts of beats."""
    phases: Array
    """(positions, 2): each one's place in its beat, on a unit circle; or 0 with no pulse."""
    terms: list[Term] = field(default_factory=list)
    """The costs that change within a beat."""
    clip_terms: list[Term] = field(default_factory=list)
    """Those of each clip as a whole: for its tempo, and for its bounce."""
    is_in_step: bool = False
    """Whether most of the source has a pulse, so that the song sets all speeds."""

    @property
    def cell_samples(self) -> float:
        """The usual samples from one cell to the next."""
        return float(1 / np.median(np.diff(self.steady)))


def timekeeping(
    problem: Problem,
    database: Database,
    sound: SoundFeatures | None,
    decided: list[Move],
    held: range = range(0),
) -> Timekeeping:
    """The steps, speeds and costs that put a source on a sound's beats, and on the hits.

    The last pose is `held` in some frames.
    """
    time = _on_the_beat(problem, database, sound, decided)
    steps, terms = framed(time.steps, problem, database, held)
    return replace(time, steps=steps, terms=time.terms + terms)


def _on_the_beat(
    problem: Problem, database: Database, sound: SoundFeatures | None, decided: list[Move]
) -> Timekeeping:
    control, strength = problem.control, problem.settings.beat
    grid = sound.grid if sound and strength and len(sound.beats) > 1 else Grid()
    marks = np.rint(_marks(grid, sound) * problem.fps).astype(int)
    steps = Steps.of(problem, decided, marks)
    if sound:
        steps = replace(steps, origin=origins(sound, steps, problem), parts=parts(sound, steps))
    positions = np.arange(len(database), dtype=float)
    free = Timekeeping(steps, np.ones(len(database.clips)), positions, np.zeros((len(database), 2)))
    if not (sound and strength and isinstance(control, Sound)):
        return free
    if control.speech:
        seconds, stressed = stresses(sound.decibels)
        steps = replace(steps, landings=seconds * problem.fps, landing_reach=STRESS_REACH)
        steps = replace(steps, elapsed=_spoken_clock(problem))
        terms = accent_terms(seconds, weights.STRESS * strength * stressed, database, steps)
        return replace(free, steps=steps, terms=terms)
    if not len(grid.beats):
        return free
    time, is_unpulsed = _in_step(free, grid, control.dancing, problem, database)
    price = cut_prices(sound, steps, problem, time.is_in_step)
    time = replace(time, steps=replace(time.steps, cut_price=steps.cut_price + price))
    if not is_unpulsed.any():
        return time
    strengths = strength * np.where(grid.numbers == 1, 1, weights.WEAK_BEAT)
    accents = accent_terms(grid.beats, strengths, database, steps)
    downbeats = grid.beats[grid.numbers == 1] * problem.fps
    steps = replace(time.steps, landings=downbeats, landing_reach=DOWNBEAT_REACH)
    terms = time.terms + [(row, column * is_unpulsed) for row, column in accents]
    return replace(time, steps=steps, terms=terms)


def _spoken_clock(problem: Problem) -> Array:
    """`Steps.elapsed` under speech: a gesture quickens with the voice, and waits with it."""
    settings = problem.settings
    energy = np.ones(problem.frames) if problem.energy is None else problem.energy
    phrases = smooth(energy, PHRASE_SECONDS * problem.fps).clip(0)
    speed = np.clip(phrases**QUICKENING, settings.slowest, settings.fastest)
    return np.r_[0, speed.cumsum()] * RATE / problem.fps


def _marks(grid: Grid, sound: SoundFeatures | None) -> Array:
    """The seconds at which steps begin, so that a passage has the same ones each time."""
    if not len(grid.beats):
        returns = sound.returns if sound else []
        return np.ravel([(o, o + length, s, s + length) for o, s, length in returns])
    parts = max(round(np.median(np.diff(grid.beats)) / STEP_SECONDS), 1)
    return linear(grid.beats, np.arange(parts * (len(grid.beats) - 1) + 1) / parts)


def _in_step(
    time: Timekeeping, grid: Grid, dancing: Dancing, problem: Problem, database: Database
) -> tuple[Timekeeping, Array]:
    """The same, with each clip that has a pulse on the song's. And a flag where a clip has none."""
    steps, settings = time.steps, problem.settings
    count = _count(grid, np.arange(problem.frames + 1) / problem.fps)
    count = smooth(count, EASE_SECONDS * problem.fps)
    tempos = np.diff(count) * problem.fps * 60
    usual, probed = float(np.median(tempos)), linear(count, steps.probes)
    cell_samples = 1 if problem.has_exact_joins else CELL_SAMPLES
    rates, steady = time.rates.copy(), time.steady.copy()
    (ratios, beats), bounces = np.zeros((2, len(database))), np.zeros((len(database), 2), complex)
    for number, clip in enumerate(database.clips):
        told = dancing.tempos[number] if number < len(dancing.tempos) else 0
        pulse = pulse_of(clip, told)
        if pulse and (ratio := _ratio(pulse, tempos, dancing.ratio, bool(clip.period), settings)):
            here = database.span(number)
            rates[number] = np.clip(ratio * usual / pulse.tempo, settings.slowest, settings.fastest)
            parts = 2 * max(round(30 * RATE / pulse.tempo / cell_samples), 1)
            steady[here] = (pulse.count - dancing.shift) * parts
            ratios[here], beats[here] = ratio, pulse.count - dancing.shift
            bounces[here] = pulse.bounces
    if not ratios.any():
        return time, ratios == 0
    terms, groove = [], np.zeros(len(database))
    for ratio in np.unique(ratios[ratios > 0]):
        price = settings.beat * (ratios == ratio)
        singles, pairs = _groove(bounces, ratios == ratio).T
        terms += [(np.ones(len(steps)), (weights.PULSE - weights.BOUNCE * singles) * price)]
        groove += (singles + pairs) * (ratios == ratio)
        terms += _phase_terms(ratio * probed, beats, weights.PULSE * price)
        terms += _phase_terms(ratio * probed / 2, beats / 2, weights.PAIRS * pairs * price)
    # The clock starts before the result does, on a whole beat of every dance.
    elapsed = (count - count[0] // WHOLE_BEATS * WHOLE_BEATS) * 60 * RATE / usual
    steps = replace(steps, elapsed=elapsed)
    phases = np.c_[np.cos(2 * np.pi * beats), np.sin(2 * np.pi * beats)] * (ratios > 0)[:, None]
    is_in_step = bool(database.share @ (ratios > 0) > 0.5)
    hurry = np.log(linear(tempos, steps.probes) / usual)
    clip_terms = _stretch_terms(hurry, np.log(rates)[database.clip], ratios > 0, is_in_step)
    groove = (np.bincount(database.clip, groove) / np.bincount(database.clip))[database.clip]
    clip_terms.append(
        (np.full(len(steps), -weights.GROOVE * settings.beat), groove.clip(max=FIRM_BOUNCE))
    )
    return Timekeeping(steps, rates, steady, phases, terms, clip_terms, is_in_step), ratios == 0


def _groove(bounces: Array, counted: Array) -> Array:
    """How well `Pulse.bounces` keep to the mean of those `counted`, by its share of the power.

    So the body bounces in one way through the whole dance, whichever clip plays.
    """
    mean = bounces[counted].mean(0)
    agreement = (bounces * np.exp(-1j * np.angle(mean))).real
    agreement *= USUAL_BOUNCE / np.clip(np.linalg.norm(mean), USUAL_BOUNCE / 2, USUAL_BOUNCE)
    return agreement * np.abs(mean) ** 2 / ((np.abs(mean) ** 2).sum() + 1e-12)


def _stretch_terms(hurry: Array, rate: Array, is_pulsed: Array, is_in_step: bool) -> list[Term]:
    """The price of a speed whose logarithm is a step's `hurry` plus a position's `rate`."""
    price = weights.STRETCH * is_pulsed
    unpulsed = weights.UNPULSED * is_in_step * ~is_pulsed
    return [(hurry**0, price * rate**2 + unpulsed), (2 * hurry, price * rate), (hurry**2, price)]


def _count(grid: Grid, seconds: Array) -> Array:
    """The song's beats so far, from its first downbeat. Beyond the grid the tempo holds."""
    rows = np.arange(-1, len(grid.beats) + 1) * 1.0
    rows[[0, -1]] += np.array([-1, 1]) * seconds[-1] / np.diff(grid.beats).min()
    first = np.argmax(grid.numbers == 1)
    return np.interp(seconds, straight_on(grid.beats, rows), rows - first)


def _ratio(pulse: Pulse, tempos: Array, asked: float, is_cycle: bool, settings: Settings) -> float:
    """The dance's beats in one of the song's, or 0 where the speed limits allow none."""
    ratios = np.array([asked]) if asked else RATIOS
    speeds = ratios[:, None] * tempos / pulse.tempo
    kept = ((speeds >= settings.slowest) & (speeds <= settings.fastest)).mean(1)
    if asked and kept[0] < 0.5:
        speed = np.median(speeds)
        limit = "Raise Fastest" if speed > 1 else "Lower Slowest"
        raise MammError(
            f"At this ratio to the song's beat, a clip would play at {speed:.2f} times its speed. "
            f"{limit} to that, or choose another ratio."
        )
    if is_cycle and kept[0] >= MOSTLY:
        return float(ratios[0])
    best = np.argmax(kept.clip(max=MOSTLY) - 0.1 * np.abs(np.log(speeds)).mean(1))
    return float(ratios[best]) if kept[best] >= 0.5 else 0.0


def _phase_terms(wanted: Array, played: Array, reward: Array) -> list[Term]:
    """A reward for each database position, times the cosine of its count's error."""
    return [(-f(2 * np.pi * wanted), reward * f(2 * np.pi * played)) for f in (np.cos, np.sin)]


def cut_prices(sound: SoundFeatures, steps: Steps, problem: Problem, is_in_step: bool) -> Array:
    """What is added to `Steps.cut_price`. A dance that `is_in_step` cuts on beats."""
    beats, starts = np.rint(sound.beats * steps.fps), steps.edges[:-1]
    lines = beats[sound.grid.numbers == 1]
    style = weights.IN_STEP if is_in_step else weights.FREE
    off_beat, off_bar = ~np.isin(starts, beats), ~np.isin(starts, lines)
    # The longer a bar is, the more a cut inside it can gain.
    longer = sound.grid.metre * 60 / sound.grid.tempo / USUAL_BAR if is_in_step else 1
    price = weights.OFF_BEAT * off_beat + style.off_bar * max(longer, 1) * off_bar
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
    phrases = weights.MID_PHRASE_HOP.items()
    hop = style.hop * sum(extra * (off_bar | (within % length > 0)) for length, extra in phrases)
    return np.c_[price, hop] * (matters & (starts > 0))[:, None]
