"""Finds the structure of a result: FSUGW on a few patches, from many starts in one batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...core.maths import Array, evenly
from ...core.model import Settings
from ..features.database import Database
from ..features.factors import Factors
from ..runtime.devices import to_device, to_host
from ..transport import Transport
from . import weights
from .correlation import Fit
from .variety import Diversity

SIZE = 80
"""Patches on each side of the coarse plan: a few for each move of a typical result."""
STARTS = 20
STEPS = 20
"""Of mirror descent. The plans have settled by then, and more change no result."""
STEP_SIZE = 8.0
"""Over the paper's. A small plan bears long steps."""
LAGS = (3, 6, 12, 24)
QUANTILES = 8
"""A patch's profile is its distance to those at LAGS samples, and this many quantiles of all."""
GUESSES = 3
"""Pairs of patches that a start trusts. Three fix a plane's turn and mirroring."""
TWINS = 0.5
"""Two starts are one if what they play lies this near, in mean distances."""


@dataclass(frozen=True)
class Starts:
    """The best few coarse plans of each take, with its best first. Each take has as many."""

    fit: Fit
    leaders: Array
    """(takes, steps): the database position that each take's best plays in each step."""


@dataclass(frozen=True)
class Coarse:
    """The problem on a few patches of each side.

    `source` has a row for each database position, and `control` for each of the problem's rows.
    """

    database: Database
    source: Factors
    control: Factors
    step_rows: Array
    settings: Settings

    def guesses(self, costs: Factors, random: np.random.Generator) -> Tensor:
        """Each take's first logits: one start from the profiles, and others that trust a few pairs.

        Noise on every cell would average out in the first step; a guessed pair moves whole regions.
        """
        unlike, cost = self._unlike, self._dense(costs)
        takes, rows, columns = cost.shape
        guessed_rows = random.integers(rows, size=(takes, STARTS, GUESSES))
        luck = to_device(random.gumbel(size=(takes, STARTS, GUESSES, columns)), unlike.device)
        row_index = to_device(guessed_rows, unlike.device)
        # Every other start builds on the row whose costs leave least choice, such as the opening.
        row_index[:, ::2, 0] = cost.std(2).argmax(1, keepdim=True)
        take = torch.arange(takes, device=unlike.device)[:, None, None]
        column_index = (luck - 4 * (unlike + cost)[take, row_index]).argmax(-1)
        to_rows = self._transport.control.dense()[row_index].mT
        to_columns = self._transport.source.dense()[column_index].mT
        logits = -6 * torch.cdist(to_rows, to_columns).square() - 2 * unlike
        logits[:, 0] = -10 * unlike
        return logits.flatten(0, 1)

    def best(self, guesses: Tensor, costs: Factors, count: int, diversity: Diversity) -> Starts:
        """Each take's best few starts, less near twins. `costs` are for each take and step."""
        transport, database, takes = self._transport, self.database, len(costs.right)
        cost = self._dense(costs).repeat_interleave(STARTS, 0)
        plans = transport.descend(
            guesses, cost / STEP_SIZE, STEPS, self.settings.epsilon / STEP_SIZE
        )
        chosen = plans.argmax(-1)
        following, positions = self._fit(chosen).correlation(), self._columns[to_host(chosen)]
        values = to_host(cost.gather(2, chosen[..., None]).mean((1, 2)) - following)
        ratio = np.log(
            database.speed[positions].mean(1).clip(0.1) / max(database.speed @ database.share, 0.1)
        )
        values += 0.25 * weights.ENERGY * (np.abs(ratio) - weights.FREE.free_energy).clip(0) ** 2
        order = diversity.ranked(values.reshape(takes, -1), positions.reshape(takes, STARTS, -1))
        played = transport.source.block(chosen, chosen)
        left, right = (side.reshape(takes, STARTS, -1) for side in (played.left, played.right))
        apart = to_host(left @ right.mT) / len(self._steps)
        found = [_unlike_ones(*take)[:count] for take in zip(order, apart, strict=True)]
        size = max(map(len, found))
        kept = np.array([np.resize(own, size) + n * STARTS for n, own in enumerate(found)])
        nearest = np.linspace(0, len(self._steps) - 1, len(self.step_rows)).round().astype(int)
        fit = self._fit(chosen[to_device(kept.ravel(), database.device)])
        return Starts(fit, positions[kept[:, 0]][:, nearest])

    def _fit(self, chosen: Tensor) -> Fit:
        rows = len(self._steps)
        overlap = min(round(self.database.patch * rows / len(self.control.left)), rows // 4)
        return Fit(self._transport.control, self._transport.source, chosen, overlap=overlap)

    def _dense(self, costs: Factors) -> Tensor:
        steps, columns = (to_device(v, self.database.device) for v in (self._steps, self._columns))
        return costs.block(steps, columns).dense()

    @cached_property
    def _steps(self) -> Array:
        return evenly(len(self.step_rows), SIZE)

    @cached_property
    def _columns(self) -> Array:
        size = min(len(self.database), SIZE)
        return np.searchsorted(self.database.share.cumsum(), (np.arange(size) + 0.5) / size)

    @cached_property
    def _transport(self) -> Transport:
        device = self.database.device
        rows, columns = (to_device(v, device) for v in (self.step_rows[self._steps], self._columns))
        return Transport(
            self.control.block(rows, rows),
            self.source.block(columns, columns),
            torch.full((len(columns),), 1 / len(columns), device=device),
            alpha=1.0,
            evenness=self.settings.evenness,
        )

    @cached_property
    def _unlike(self) -> Tensor:
        rows = _profile(self.control, self.step_rows[self._steps])
        unlike = torch.cdist(rows, _profile(self.source, self._columns))
        return unlike / unlike.mean().clamp(min=1e-9)


def _unlike_ones(order: Array, apart: Array) -> list[int]:
    """Some starts, less each that is the twin of an earlier one."""
    kept: list[int] = []
    for start in order:
        if (apart[start, kept] > TWINS).all():
            kept.append(start)
    return kept


def _profile(distances: Factors, rows: Array) -> Tensor:
    """What can be said of a patch without leaving its domain: how far the others lie from it."""
    device, last = distances.left.device, len(distances.left) - 1
    index = to_device(rows, device)
    spread = distances.block(index, index).dense().sort(1).values
    parts = [spread[:, to_device(evenly(len(rows), QUANTILES + 2)[1:-1], device)]]
    parts += [spread.new_zeros(len(rows), QUANTILES - parts[0].shape[1])]
    for lag in (*LAGS, *(-lag for lag in LAGS)):
        later = distances.right[to_device(np.clip(rows + lag, 0, last), device)]
        parts.append((distances.left[index] * later).sum(1, keepdim=True))
    profile = torch.cat(parts, 1)
    return (profile - profile.mean(0)) / profile.std(0).clamp(min=1e-3)
