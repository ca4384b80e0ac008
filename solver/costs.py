"""Constraints as costs: each is a product of a value per row and a value per database position."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ..core.edit.playback import on_cycle
from ..core.maths import Array, ease, evenly, linear, smooth, standardised
from ..core.model import (
    RATE,
    Binding,
    Control,
    Keyframe,
    Move,
    Problem,
    Sound,
    is_speech,
    labels_of,
)
from ..core.travel import gait
from ..core.travel.travel import whereabouts
from .features.control import ControlFeatures
from .features.database import Database
from .features.factors import Factors
from .features.patches import windows
from .features.phrases import glitches
from .rhythm.audio import SoundFeatures
from .runtime.devices import to_device, to_host
from .sharp import weights

Term = tuple[Array, Array]

OFF_CURVE = 0.4
"""A keyframe this far from its sketch, in mean distances, keeps its pose out."""
STILL_SAMPLES = 5.0
"""The blur of limb speed in judging stillness, so that the slow part of a stride is none."""
LIVELIEST = 2.5
"""Of the source's mean limb speed. One leap is not to outbid a lively phrase."""
ENERGY_STEP = 0.2
"""The logarithms of energy that get a term each lie this far apart. The others are mixed."""
LEAST_CHOICE = 0.3
"""This share of the source is calm enough, or lively enough, unless that is clearly not what is
asked for. With less to choose from, a passage is a rut."""
STANDSTILL_SPEED = 0.3
"""Of the source's mean limb speed."""
SILENT_DECIBELS = (34, 18)
"""How far below its loud moments music is silent, and speech. Music has quiet passages."""
POSE_KINDS = 24
"""How many kinds of pose are told apart in judging whether two takes are alike."""


def constraint_costs(problem: Problem, database: Database, control: ControlFeatures) -> Factors:
    """The cost of playing each position in each row, a second, beside that of following."""
    terms = [*_control_terms(problem, database, control.sound)]
    for keyframe in problem.keyframes:
        terms += _keyframe_terms(keyframe, problem, database, control)
    if problem.favoured:
        liked = np.any([_inside(part, database) for part in problem.favoured], 0)
        terms.append((np.full(problem.rows, -weights.FAVOUR), 1.0 * liked))
    if problem.settings.travel == "stay" and problem.settings.method == "sharp":
        away = whereabouts(database.clips, problem.settings.radius) ** 2
        turned = weights.SPEAKER_TURNED if is_speech(problem.control) else weights.AWAY
        terms.append((np.ones(problem.rows), away @ np.repeat([weights.AWAY, turned], 2)))
    costs = as_factors(terms, database.device)
    return costs + repeat_costs(problem, database, problem.unlike) if problem.unlike else costs


def as_factors(terms: list[Term], device: torch.device) -> Factors:
    """The sum of some terms, which may have a leading axis for a batch."""
    return Factors(*(to_device(np.stack(side, -1), device) for side in zip(*terms, strict=True)))


def repeat_costs(problem: Problem, database: Database, moves: Sequence[Move]) -> Factors:
    """A cost on playing, in any row, a pose like one that earlier takes' moves have there."""
    likeness = pose_kinds(database)
    kind, earlier = to_host(likeness), np.zeros((problem.rows, likeness.shape[1]), np.float32)
    takes = np.zeros((problem.rows, 1))
    for move in moves:
        if problem.clips[move.clip].weight:
            rows, positions = rows_of(move, problem, database)
            earlier[rows] += kind[np.rint(positions).astype(int)]
            takes[rows] += 1
    price = weights.REPEAT * earlier / takes.clip(1) ** 0.5
    return Factors(to_device(price, database.device), likeness)


def pose_kinds(database: Database) -> torch.Tensor:
    """(positions, kinds): unit rows, whose products say how alike two positions' poses are."""

    def likeness() -> torch.Tensor:
        kinds = database.patches[to_device(evenly(len(database), POSE_KINDS), database.device)]
        shares = (-8 * database.patches.relative_distances(kinds)).softmax(1)
        return shares / shares.norm(dim=1, keepdim=True)

    return database.remember("kinds", likeness)


def rows_of(move: Move, problem: Problem, database: Database) -> tuple[Array, Array]:
    """The rows that a move covers, and the database position that it plays in each."""
    first, stop = np.ceil(np.array([move.start, move.stop]) / problem.frames_per_row - 1e-6)
    rows = np.arange(first, min(stop, problem.rows), dtype=int)
    times = linear(move.times, rows * problem.frames_per_row - move.start)
    return rows, database.position(move.clip, on_cycle(times, problem.clips[move.clip].period))


def bound_ranges(control: Control, database: Database) -> dict[int, Array]:
    """For each bound channel of some labels, a flag for each database position that it may play."""
    ranges: dict[int, Array] = {}
    labels = labels_of(control)
    for binding in labels.bindings if labels else ():
        ranges[binding.channel] = ranges.get(binding.channel, False) | _inside(binding, database)
    return ranges


def _inside(part: Binding, database: Database) -> Array:
    clip, first = database.clips[part.clip], int(database.position(part.clip, 0))
    time, flags = (
        np.arange(len(clip)) / RATE % (clip.period or np.inf),
        np.zeros(len(database), bool),
    )
    flags[first : first + len(clip)] = np.abs(time - time.clip(part.start, part.stop)) <= 0.5 / RATE
    return flags


def sounding(sound: SoundFeatures, speech: bool) -> Array:
    """For each sample, 1 while there is sound, down to 0 in a pause."""
    decibels = smooth(sound.decibels, 2)
    above = decibels - np.quantile(decibels, 0.9) + SILENT_DECIBELS[speech]
    return ease(above / 12 + 0.5)


def _control_terms(
    problem: Problem, database: Database, sound: SoundFeatures | None
) -> Iterator[Term]:
    control, moving = problem.control, np.ones(problem.rows)
    # A cycle plays through its slow moments and its lively ones alike.
    lap_speed = np.bincount(database.clip, database.speed) / np.bincount(database.clip)
    speed = smooth(database.speed, STILL_SAMPLES)
    speed = np.where(database.in_short_cycle, lap_speed[database.clip], speed)
    if sound and isinstance(control, Sound):
        samples = problem.row_frames() * RATE / problem.fps
        moving = linear(sounding(sound, control.speech), samples)
        if problem.settings.method == "sharp":
            yield weights.RESTLESS * (1 - moving), database.restlessness
    if problem.energy is not None:
        energy = linear(problem.energy, problem.row_frames())
        if is_speech(control) or problem.settings.method == "blend":
            yield _pull_term(energy, speed, problem)
        else:
            yield from _energy_terms(energy, speed)
        moving = moving * np.minimum(energy, 1) ** 2  # Stillness is no fault where it is asked for.
    if (labels := labels_of(control)) and labels.bindings:
        nearest = np.rint(problem.row_frames()).clip(max=problem.frames - 1).astype(int)
        shares, ranges = labels.values[nearest], bound_ranges(control, database)
        for channel, allowed in ranges.items():
            yield weights.FORBIDDEN * shares[:, channel], 1.0 - allowed
        taken = np.any(list(ranges.values()), 0)
        yield weights.TRESPASS * np.delete(shares, list(ranges), 1).sum(1), 1.0 * taken
        moving = moving * (1 - shares[:, list(ranges)].sum(1))
    way = problem.trajectory
    if way and way.leads_somewhere and any(map(gait.walks, database.clips)):
        moving = 0 * moving  # The way says when to stand.
    yield (
        np.full(problem.rows, weights.GLITCH),
        database.remember("glitches", lambda: glitches(database)),
    )
    slow, usual = np.quantile(speed, [0.04, 0.2])
    least = weights.UNCONDITIONED_STILLNESS * (control is None)
    price = max(weights.STILLNESS[problem.settings.method], least)
    yield price * moving, ease((usual - speed) / max(usual - slow, 0.1))
    yield weights.STANDSTILL * moving, ease(1 - speed / STANDSTILL_SPEED)


def _energy_terms(energy: Array, speed: Array) -> Iterator[Term]:
    """The price of each row's falling short of the calm, or of the size, that is asked of it.

    Nothing is gained by going further, so that all the moves that will do can share a passage.
    """
    asked, own = np.log(energy), np.log(speed.clip(0.01))
    for side in (-1, 1):
        wanted = (side * asked).clip(0)
        price = weights.LIVELINESS * np.minimum(wanted / weights.CLEAR_ENERGY, 1) ** 5
        enough = max(np.quantile(side * own, 1 - LEAST_CHOICE), 0)
        level = wanted.clip(max=np.maximum(enough, wanted - weights.CLEAR_ENERGY)) / ENERGY_STEP
        for step in np.unique([np.floor(level), np.ceil(level)]):
            if (rows := price * (1 - np.abs(level - step)).clip(0)).any():
                yield rows, (step * ENERGY_STEP - side * own).clip(0)


def _pull_term(energy: Array, speed: Array, problem: Problem) -> Term:
    """A reward for liveliness, or for calm: for a voice's every word, or for a blend's patches."""
    pull = weights.VOICE * (energy - 1)
    if not is_speech(problem.control):
        pull = weights.BLEND_ENERGY * np.log(energy) * np.abs(np.log(energy))
    if problem.settings.method == "blend":
        pull = np.where(pull < 0, *weights.BLEND_PULL) * pull.clip(-1, 1)
    return -pull, standardised(np.minimum(speed, LIVELIEST))


def _keyframe_terms(
    key: Keyframe, problem: Problem, database: Database, control: ControlFeatures
) -> list[Term]:
    at = round(float(database.position(key.clip, key.time)))
    to_pose = to_host(database.patches.relative_distances(database.patches[at : at + 1]))[:, 0]
    if key.place is None:
        row = min(round(key.frame / problem.frames_per_row), len(control) - 1)
        to_key = control.distances_to_row(row)
    else:
        to_key = control.distances_to_place(key.place)
    if key.avoid or to_key.min() > OFF_CURVE:
        # The paper's term would pull everything to the most unlike pose, so this one is bounded.
        return [(np.full(len(control), weights.AVOID * key.strength), _shows_pose(database, at))]
    to_key = to_key - to_key.min()
    weight = weights.KEYFRAME * key.strength
    # The first two are the paper's (to_key - to_pose)^2, less what is constant in a row.
    return [
        (np.full(len(control), 0.2 * weight), to_pose**2),
        (-0.4 * weight * to_key, to_pose),
        (6 * weight * np.exp(-((to_key / 0.2) ** 2)), np.minimum(to_pose, 1)),
    ]


def _shows_pose(database: Database, at: int) -> Array:
    """Near 1 for each position whose patch passes through a pose, in whichever direction."""
    gaps = to_host((database.poses - database.poses[at]).norm(dim=1))
    alike = ease(2 - gaps / max(0.25 * gaps.mean(), 1e-9))
    return alike[windows(database.first, database.last, database.patch)].max(1)
