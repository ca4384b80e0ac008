"""What makes one seed's performance differ from another's: its taste, and its opening."""

import numpy as np

from ...core.maths.series import linear
from ...core.model.motion import RATE
from ..costs import Term
from ..features.tape import Tape
from . import weights
from .steps import Steps

PHRASE_SECONDS = 2.0
"""The stretch of source that one liking covers."""
OPENINGS = 6
"""Of this many seeds in a row, no two open in the same stretch."""
OPENING_SAMPLES = 45
"""The length of those stretches. A take stays in its own for half of that."""


def variety_terms(
    tape: Tape, steps: Steps, turn: int, random: np.random.Generator, on_foot: bool
) -> list[Term]:
    """A random liking for each phrase, and a price on opening in any but the `turn`th share."""
    position, in_cycle = np.arange(len(tape)), tape.in_short_cycle
    phrase = position / (PHRASE_SECONDS * RATE)
    # Within a cycle any liking would favour half a stride, so a cycle is liked as a whole.
    liking = random.standard_normal(int(phrase[-1]) + 2)
    taste = linear(liking, np.where(in_cycle, phrase[tape.first], phrase))
    # The source is dealt out in short stretches, and a cycle in phases. Every other one goes to
    # the first take that a user sees, which so has the most choice.
    hands = 2 * (OPENINGS - 1)
    size = min(OPENING_SAMPLES, len(tape) / hands)
    phase = (position - tape.first) / np.maximum(tape.period, 1)
    dealt = np.where(in_cycle, phase * hands, position / size).astype(int) % hands
    foreign = np.where(dealt % 2, 1 + dealt // 2, 0) != turn % OPENINGS
    opening = max(size / RATE / 2, steps.seconds)
    since = np.where(steps.free, steps.free.cumsum() * steps.seconds, np.inf)
    return [
        (np.full(len(steps), weights.TASTE if turn else weights.FIRST_TASTE), taste),
        (weights.OPENING[on_foot] * (since <= opening + 1e-6), 1.0 * (foreign & ~in_cycle)),
        (weights.OPENING[on_foot] * (since <= steps.seconds), 1.0 * (foreign & in_cycle)),
    ]
