"""The published method: each result patch is a transport-weighted mean of source patches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..core.maths import Array, linear
from ..core.model import RATE, Convergence, Problem, Samples, Settings, runs_of
from .costs import constraint_costs, repeat_costs
from .decided import held_positions, overlaid
from .features.control import ControlFeatures, squeezed
from .features.database import RANK, Database
from .features.factors import Factors, principal_axes
from .features.patches import PATCH_RANK, Patches
from .runtime.devices import to_device, to_host
from .transport import Transport

COARSEST = 0.25
"""The share of the length that the first stage has, as in the paper."""
COST_SCALE = 0.25
"""Of the paper's objective, for each second of following that `weights` charges."""
STEPS, STRIDE = 5, 2
"""A round takes half of the usual ten steps, each twice as long. That loses no quality."""
KEPT_MASS = 0.99
MOST_SLOTS = 256
"""A frame mixes its heaviest samples, up to that share of the weight and this many."""
FORBIDDEN = 100.0
"""The cost of leaving a pin. One step leaves no mass there."""
START_NOISE = 0.3
"""The deviation of the first logits: enough to break the symmetries of the source."""
W_SCALE = 1.8
"""With less, a label's rows, which GW cannot tell apart, average a move out of phase and freeze."""
ENERGY = 0.2
"""The gain, for each round, of the feedback that holds limb speed near the source's."""
FREE_ENERGY = (0.0, 0.2)
"""The logarithms of that ratio that are left alone. Mixing slows the limbs afterwards."""
TOLERANCE = 0.1
"""A stage has converged when a round moves the poses by less than this share of their spread."""
HASTE = 3
"""From then on, each round stands for this many times the last one's."""


@dataclass(frozen=True)
class Stage:
    """The source at one scale. Only whole patches are played."""

    centres: Array
    """Each patch's middle, on the full-size database."""
    features: Tensor
    """(patches, patch length, rank)."""
    distances: Factors
    axes: Tensor
    """Projects a flat patch of features to a few numbers, at a mean distance of W_SCALE."""

    @staticmethod
    def of(database: Database, scale: float, rank: int | None) -> "Stage":
        """The database with each clip squeezed to `scale` of its length."""
        samples, cuts, count = [], [], 0
        for first in np.unique(database.first):
            length = database.last[first] + 1 - first
            kept = max(round(length * scale), min(length, 2 * database.patch))
            samples.append(first + squeezed(length, kept))
            cuts.append(
                count + np.arange(kept - database.patch + 1)[:, None] + np.arange(database.patch)
            )
            count += kept
        at, cut = np.concatenate(samples), np.concatenate(cuts)
        parts = database.bodies, database.poses[:, :RANK]
        bodies, poses = (to_device(linear(to_host(v), at), database.device) for v in parts)
        features = poses[to_device(cut, database.device)]
        axes = principal_axes(features.flatten(1), PATCH_RANK)
        few = features.flatten(1)[:: 1 + len(features) // 200] @ axes
        axes = W_SCALE * axes / torch.cdist(few, few).mean().clamp(min=1e-12)
        distances = Patches.of_bodies(bodies, cut).factors(rank)
        return Stage(at[cut[:, database.patch // 2]], features, distances, axes)


def blend(
    problem: Problem,
    database: Database,
    control: ControlFeatures,
    random: np.random.Generator,
    progress: Callable[[float], None],
    rank: int | None = RANK,
) -> list[tuple[Samples, Convergence]]:
    """Samples for each take. No `rank` means no factoring."""
    costs, held = constraint_costs(problem, database, control), held_positions(problem, database)
    takes: list[tuple[Samples, Convergence]] = []

    def report(share: float) -> None:
        progress((len(takes) + share) / problem.settings.takes)

    for _ in range(problem.settings.takes):
        earlier = [move for take, _ in takes for move in runs_of(*take.played())]
        priced = costs + repeat_costs(problem, database, earlier) if takes else costs
        priced = Factors(priced.left * COST_SCALE, priced.right)
        mixed, ended = _mixtures(
            database, control, priced, held, problem.settings, random, report, rank
        )
        takes.append((overlaid(_at_frames(mixed, problem), problem), ended))
    return takes


def _mixtures(
    database: Database,
    control: ControlFeatures,
    costs: Factors,
    held: Array,
    settings: Settings,
    random: np.random.Generator,
    progress: Callable[[float], None],
    rank: int | None,
) -> tuple[Samples, Convergence]:
    """Samples for each row, by the paper's schedule."""
    scales = np.geomspace(1, COARSEST, settings.stages)[::-1]
    work = np.r_[0, np.cumsum(scales**2)] / (scales**2).sum()
    descent: _Descent | None = None
    for number, scale in enumerate(scales):
        stage = database.remember(("stage", scale, rank), partial(Stage.of, database, scale, rank))
        rows = max(round(len(control) * scale), min(len(control), 2 * database.patch))
        constraints = _constraints(costs, held, stage, rows, control.loop)
        coarser, descent = descent, _Descent(database, stage, control, constraints, settings, rank)
        descent.start(coarser, random)
        done, rounds, has_converged = 0, 1, False
        while done < settings.rounds:
            progress(work[number] + (work[number + 1] - work[number]) * done / settings.rounds)
            # Once the poses have settled, the gradient has too, and rounds only sharpen the plan.
            # The last are short again, or the patches would not be matched at their seams.
            rounds = min(HASTE * rounds if has_converged else 1, (settings.rounds - done + 1) // 2)
            has_converged = descent.advance(rounds) < TOLERANCE * rounds
            done += rounds
    assert descent
    ended = Convergence(descent.objective(), has_converged)
    return _samples(descent.plan[0], stage.centres, database, control.loop), ended


class _Descent:
    """One stage's rounds. They change its tensors in place."""

    _motion: Tensor

    def __init__(
        self,
        database: Database,
        stage: Stage,
        control: ControlFeatures,
        constraints: Tensor,
        settings: Settings,
        rank: int | None,
    ) -> None:
        rows, centres = len(constraints), np.rint(stage.centres).astype(int)
        target, speed = database.share[centres], database.speed[centres]
        self._transport = Transport(
            control.patches_at(rows).factors(rank),
            stage.distances,
            to_device(target / target.sum(), database.device),
            settings.alpha,
            settings.evenness,
        )
        self._constraints = constraints
        self._axes = stage.axes
        self._step = settings.epsilon / STRIDE
        self._overlap = _Overlap(rows, database.patch, control.loop, database.device)
        self._sources = stage.features.flatten(1) @ stage.axes
        self._back = (stage.axes / stage.axes.square().sum(0).clamp(min=1e-20)).T
        self._speed = to_device(
            speed / max(np.average(speed, weights=target), 0.1), database.device
        )
        self._logits = constraints.new_zeros(1, *constraints.shape)
        self._pull = constraints.new_zeros(())
        self.plan = self._logits.softmax(-1)

    def start(self, coarser: "_Descent | None", random: np.random.Generator) -> None:
        """Set off from the motion of the stage before, or else from noise."""
        if coarser:
            self._pull, self._motion = coarser._pull, self._overlap.stretch(coarser._motion)
        else:
            noise = START_NOISE * random.standard_normal(self._logits.shape)
            self._logits = to_device(noise, self._logits.device)
            self._motion = self._descend(self._constraints)

    def advance(self, rounds: int) -> float:
        """Match the motion's patches to the source's, and blend those. Gives the change.

        Several rounds are taken as one, with steps that much longer.
        """
        before, self._motion = self._motion, self._descend(self._cost(), rounds)
        # GW alone would as soon play nothing but the liveliest moves, or the stillest.
        ratio = (self.plan[0].mean(0) @ self._speed).clamp(min=0.1).log()
        self._pull.mul_(0.9).add_(ratio - ratio.clamp(*FREE_ENERGY), alpha=ENERGY)
        spread = (before - before.mean(0)).norm().clamp(min=1e-12)
        return float((self._motion - before).norm() / spread)

    def objective(self) -> float:
        """FSUGW's, as things stand. This waits for the device."""
        return float(self._transport.loss(self.plan, self._cost()))

    def _cost(self) -> Tensor:
        wasserstein = torch.cdist(self._overlap.cut(self._motion) @ self._axes, self._sources)
        cost = torch.add(self._constraints, wasserstein, alpha=1 - self._transport.alpha)
        return cost.add_(self._pull * self._speed)

    def _descend(self, cost: Tensor, rounds: int = 1) -> Tensor:
        self._transport.descend(self._logits, cost, STEPS, self._step / rounds, self.plan)
        return self._overlap.average(self.plan[0] @ self._sources @ self._back)


class _Overlap:
    """Goes between a motion and its patches, one for each row.

    The motion runs half a patch past each end, unless it is a loop.
    """

    def __init__(self, rows: int, patch: int, loop: bool, device: torch.device) -> None:
        self._loop, self._half, self._rows = loop, patch // 2, rows
        offsets = np.arange(patch)
        around = np.arange(rows)[:, None] + offsets
        self._cuts = to_device((around - self._half) % rows if loop else around, device)
        # Averaging gathers, since a scatter's order of addition varies on a GPU.
        if loop:
            covering = (np.arange(rows)[:, None] + self._half - offsets) % rows
        else:
            covering = np.arange(rows + patch - 1)[:, None] - offsets
        real = (covering >= 0) & (covering < rows)
        self._slots = to_device(np.clip(covering, 0, rows - 1) * patch + offsets, device)
        self._shares = to_device(real / real.sum(1, keepdims=True), device)[:, None]

    def cut(self, motion: Tensor) -> Tensor:
        return motion.index_select(0, self._cuts.flatten()).view(self._rows, -1)

    def average(self, patches: Tensor) -> Tensor:
        poses = patches.view(self._cuts.numel(), -1).index_select(0, self._slots.flatten())
        return (poses.view(*self._slots.shape, -1) * self._shares.mT).sum(1)

    def stretch(self, coarser: Tensor) -> Tensor:
        """The motion of the stage before, at this one's length."""
        margin = 0 if self._loop else self._half
        length = len(coarser) - 2 * margin
        spacing = length / self._rows if self._loop else (length - 1) / (self._rows - 1)
        at = margin + np.arange(-margin, self._rows + margin) * spacing
        return to_device(linear(to_host(coarser), at), coarser.device)


def _constraints(costs: Factors, held: Array, stage: Stage, rows: int, loop: bool) -> Tensor:
    device = stage.features.device
    at = np.minimum(np.rint(squeezed(len(held), rows, loop)), len(held) - 1).astype(int)
    centres = np.rint(stage.centres).astype(int)
    dense = costs.block(to_device(at, device), to_device(centres, device)).dense()
    pinned = np.flatnonzero(~np.isnan(held[at]))
    allowed = np.abs(stage.centres - held[at][pinned, None]).argmin(1)
    dense[to_device(pinned, device)] = FORBIDDEN
    dense[to_device(pinned, device), to_device(allowed, device)] = 0
    return dense


def _samples(plan: Tensor, centres: Array, database: Database, loop: bool) -> Samples:
    """Spread each row's patches over the frames that they cover, and keep the heaviest."""
    rows, half = len(plan), database.patch // 2
    placed = plan.new_zeros(rows, len(database))
    placed[:, to_device(np.rint(centres).astype(int), plan.device)] = plan
    padded = placed[to_device(np.arange(-half, rows + half) % rows, plan.device)]
    if not loop:
        padded[:half] = padded[-half:] = 0
    padded = torch.nn.functional.pad(padded, (half, half))
    frames = torch.zeros_like(placed)
    for offset in range(database.patch):
        frames += padded[offset : offset + rows, offset : offset + len(database)]
    weight, position = map(to_host, frames.topk(min(MOST_SLOTS, len(database))))
    weight = weight.astype(float)
    weight[weight.cumsum(1) - weight > KEPT_MASS * weight.sum(1, keepdims=True)] = 0
    time = (position - database.first[position]) / RATE
    return Samples.ranked(database.clip[position], time, np.ones(time.shape), weight)


def _at_frames(samples: Samples, problem: Problem) -> Samples:
    """Samples for each row as samples for each frame: its two rows', moved to its time."""
    at = np.round(np.arange(problem.frames) / problem.frames_per_row, 6)
    pace, below = problem.fps / RATE / problem.frames_per_row, at.astype(int)
    last = len(samples) - 1
    above = np.where(below < last, below + 1, 0 if problem.settings.loop else last)
    a, b, share = samples[below], samples[above], at - below
    a = replace(a, time=a.time + share[:, None] / RATE, speed=a.speed * pace)
    b = replace(b, time=b.time - (1 - share[:, None]) / RATE, speed=b.speed * pace)
    return a.mixed(b, share)
