"""What makes takes differ: a seed's taste and its opening, and a penalty among takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.edit.diff import PIN_SECONDS
from ...core.maths import Array, linear
from ...core.model import RATE
from ..costs import Term, pose_kinds
from ..features.database import Database
from ..runtime.devices import to_host
from . import weights
from .steps import Steps

PHRASE_SECONDS = 2.0
"""The stretch of source that one liking covers."""
OPENINGS = 6
"""Of this many seeds in a row, no two open in the same stretch."""
OPENING_SAMPLES = 45
"""The length of those stretches. A take stays in its own for two thirds of that."""
TWIN_SHARE = 0.4
"""Two dancers who play as one for more of the time are twins. By chance, some share a third."""
MOMENT_SAMPLES, MOST_MOMENTS = 10, 96
"""A crowd tells moments of the source apart to this many samples. Far ones may share a number."""


def taste_term(
    database: Database, steps: Steps, takes: int, deviation: float, random: np.random.Generator
) -> Term:
    """For each of some takes, a random liking for each phrase."""
    phrase = np.arange(len(database)) / (PHRASE_SECONDS * RATE)
    liking = random.standard_normal((int(phrase[-1]) + 2, takes))
    # Within a cycle any liking would favour half a stride, so a cycle is liked as a whole.
    taste = linear(liking, np.where(database.in_short_cycle, phrase[database.first], phrase))
    return np.full((takes, len(steps)), deviation), taste.T


def opening_terms(database: Database, steps: Steps, turns: Array, stands: bool) -> list[Term]:
    """For each take, a price on opening out of its turn."""
    position, in_cycle = np.arange(len(database)), database.in_short_cycle
    # The source is dealt out in short stretches, and a cycle in phases.
    size = min(OPENING_SAMPLES, len(database) / OPENINGS)
    phase = (position - database.first) / np.maximum(database.period, 1)
    dealt = np.where(in_cycle, phase * OPENINGS, position / size).astype(int)
    foreign = dealt % OPENINGS != turns[:, None] % OPENINGS
    opening = max(size / RATE * 2 / 3, steps.seconds)
    since = np.arange(1, len(steps) + 1) * steps.seconds
    # Beside a pin or a move that stays, it would force a cut where none suits.
    price = weights.OPENING[stands] * steps.free[since <= opening + PIN_SECONDS].all()
    terms = [
        (price * (since <= opening + 1e-6), 1.0 * (foreign & ~in_cycle)),
        (price * (since <= steps.seconds), 1.0 * (foreign & in_cycle)),
    ]
    return [(np.tile(rows, (len(turns), 1)), own) for rows, own in terms]


@dataclass(frozen=True)
class Diversity:
    """`costs.repeat_costs`, among takes that are solved together."""

    database: Database

    def ranked(self, values: Array, played: Array) -> Array:
        """(takes, rivals): each take's rivals, best first, given the best of each earlier take.

        `values` are their objectives, a second, and `played` their positions in some steps.
        """
        order = np.argsort(values, kind="stable")
        for take in range(1, len(values)):
            leaders = played[range(take + 1), order[: take + 1, 0]]
            repeats = (self.kinds[played[take]] * self.prices(leaders)[take]).sum(2).mean(1)
            order[take] = np.argsort(values[take] + repeats, kind="stable")
        return order

    def prices(self, leaders: Array) -> Array:
        """(takes, steps, kinds): the cost of each kind of pose, given what each take plays."""
        kinds = self.kinds[leaders]
        earlier = np.arange(len(leaders), dtype=np.float32)[:, None, None]
        return weights.DIVERSITY * (kinds.cumsum(0) - kinds) / earlier.clip(1) ** 0.5

    @cached_property
    def kinds(self) -> Array:
        """(positions, kinds): how like each kind of pose a database position is."""
        return to_host(pose_kinds(self.database))


@dataclass(frozen=True)
class Crowd(Diversity):
    """The same among dancers who are seen at once, where the likest two are what shows."""

    def prices(self, leaders: Array) -> Array:
        """The earlier dancers' moments, by how much of the time the two play as one."""
        weight = weights.TWINS[0] + weights.TWINS[1] * self._shared(leaders) ** 2
        return np.tensordot(np.tril(weight, -1), self.kinds[leaders], 1)

    def twins(self, played: Array) -> Array:
        """A flag for each dancer: whether it is too like one before it."""
        return np.tril(self._shared(played), -1).max(1) > TWIN_SHARE

    def _shared(self, played: Array) -> Array:
        moments = self._moment[played].astype(np.float32)
        return np.array([(np.abs(moments - own) < 1).mean(1) for own in moments], np.float32)

    @cached_property
    def kinds(self) -> Array:
        """(positions, moments): a tent about each moment."""
        count = min(int(self._moment[-1]) + 2, MOST_MOMENTS)
        apart = (self._moment[:, None] - np.arange(count) + 1) % count - 1
        return (1 - np.abs(apart)).clip(0).astype(np.float32)

    @cached_property
    def _moment(self) -> Array:
        """A cycle's second lap is its first again."""
        database = self.database
        into = (np.arange(len(database)) - database.first) % np.where(
            database.period, database.period, np.inf
        )
        return np.asarray((database.first + into) / MOMENT_SAMPLES)
