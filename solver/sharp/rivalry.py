"""Keeps the takes of one batch apart: each pays for poses like those of the takes before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.maths.series import Array
from ..costs import pose_kinds
from ..features.tape import Tape
from ..runtime.devices import to_host
from . import weights


@dataclass(frozen=True)
class Rivalry:
    """`costs.repeat_costs`, among takes that are solved together."""

    tape: Tape

    def ranked(self, values: Array, played: Array) -> Array:
        """(takes, rivals): each take's rivals, best first, given the best of each earlier take.

        `values` are their objectives, a second, and `played` their tape positions in some steps.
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
        return weights.RIVALRY * (kinds.cumsum(0) - kinds) / earlier.clip(1) ** 0.5

    @cached_property
    def kinds(self) -> Array:
        """(positions, kinds): how like each kind of pose a tape position is."""
        return to_host(pose_kinds(self.tape))
