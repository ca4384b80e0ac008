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


def variety_terms(
    database: Database, steps: Steps, turn: int, random: np.random.Generator, stands: bool
) -> list[Term]:
    """A random liking for each phrase, and a price on opening in any but the `turn`th share."""
    position, in_cycle = np.arange(len(database)), database.in_short_cycle
    phrase = position / (PHRASE_SECONDS * RATE)
    # Within a cycle any liking would favour half a stride, so a cycle is liked as a whole.
    liking = random.standard_normal(int(phrase[-1]) + 2)
    taste = linear(liking, np.where(in_cycle, phrase[database.first], phrase))
    # The source is dealt out in short stretches, and a cycle in phases.
    size = min(OPENING_SAMPLES, len(database) / OPENINGS)
    phase = (position - database.first) / np.maximum(database.period, 1)
    dealt = np.where(in_cycle, phase * OPENINGS, position / size).astype(int)
    foreign = dealt % OPENINGS != turn % OPENINGS
    opening = max(size / RATE * 2 / 3, steps.seconds)
    since = np.arange(1, len(steps) + 1) * steps.seconds
    # Beside a pin or a move that stays, it would force a cut where none suits.
    price = weights.OPENING[stands] * steps.free[since <= opening + PIN_SECONDS].all()
    return [
        (np.full(len(steps), weights.TASTE), taste),
        (price * (since <= opening + 1e-6), 1.0 * (foreign & ~in_cycle)),
        (price * (since <= steps.seconds), 1.0 * (foreign & in_cycle)),
    ]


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
