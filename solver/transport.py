"""Fused semi-unbalanced Gromov-Wasserstein transport, by projected mirror descent.

With control distances Y (m x m), source distances X (n x n) and a cost C (m x n), it minimises

    alpha * sum (Y[i,j] - X[k,l])^2 T[i,k] T[j,l]  +  <C, T>
        +  evenness * KL(T'1 | target)  +  entropy * sum T (log T - 1)

over plans T whose rows each sum to 1/m (Agata and Igarashi 2025; Xu and Gould 2024). C holds the
paper's (1 - alpha) W and the constraints. Here a plan is m T, so that its rows are softmaxes of
logits, and has a leading batch axis. Nothing in this module waits for the device.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from .features.factors import Factors

TINY = 1e-30


@dataclass(frozen=True)
class Transport:
    """The parts of the objective that stay the same from round to round."""

    control: Factors
    source: Factors
    target: Tensor
    alpha: float
    evenness: float
    entropy: float = 0.0

    def descend(
        self,
        logits: Tensor,
        cost: Tensor | None,
        steps: int,
        epsilon: float,
        out: Tensor | None = None,
    ) -> Tensor:
        """Take steps T <- T exp(-gradient / epsilon) on `logits` in place, and give the plan.

        So `epsilon` is the inverse step of a KL-proximal update, as in POT's semi-relaxed solver.
        As an entropy weight, the paper's value of 1 would freeze the result at the mean pose.
        """
        rows = self._rows.expand(len(logits), -1, -1)
        plan = torch.softmax(logits, -1, out=out)
        for _ in range(steps):
            columns = self._gradient_columns(plan)
            logits.baddbmm_(rows, columns, beta=1 - self.entropy / epsilon, alpha=-1 / epsilon)
            if cost is not None:
                logits.sub_(cost, alpha=1 / epsilon)
            torch.softmax(logits, -1, out=plan)
        return plan

    def gradient(self, plan: Tensor) -> Tensor:
        """The gradient in T of the GW and KL terms, up to a constant in each row."""
        return self._rows @ self._gradient_columns(plan)

    def loss(self, plan: Tensor, cost: Tensor | None = None) -> Tensor:
        """The objective for each plan of the batch."""
        rows = plan.shape[-2]
        mass = plan.mean(-2)
        uniform = plan.new_full((rows,), 1 / rows)
        inner = self.control.right.T @ plan @ self.source.right
        outer = self.control.left.T @ plan @ self.source.left
        gromov = (
            self.control.squared_times(uniform).mean()
            + (self.source.squared_times(mass) * mass).sum(-1)
            - 2 * (inner * outer).sum((-2, -1)) / rows**2
        )
        uneven = (torch.xlogy(mass, mass / self.target) - mass + self.target).sum(-1)
        total = self.alpha * gromov + self.evenness * uneven
        if cost is not None:
            total = total + (plan * cost).sum((-2, -1)) / rows
        if self.entropy:
            total = total + self.entropy * (torch.xlogy(plan / rows, plan / rows).sum((-2, -1)) - 1)
        return total

    @cached_property
    def _rows(self) -> Tensor:
        left = self.control.left
        return torch.cat([-4 * self.alpha * left, left.new_ones(len(left), 1)], 1)

    @cached_property
    def _probe(self) -> Tensor:
        right = self.control.right
        return torch.cat([right.T, right.new_ones(1, len(right))]) / len(right)

    def _gradient_columns(self, plan: Tensor) -> Tensor:
        """The gradient is `_rows` times these, and they take one pass over the plan."""
        moments = self._probe @ plan
        mass = moments[:, -1]
        coupled = moments[:, :-1] @ self.source.right @ self.source.left.T
        uneven = (mass / self.target).clamp_(min=TINY).log_().mul_(self.evenness)
        per_column = uneven.add_(self.source.squared_times(mass), alpha=2 * self.alpha)
        return torch.cat([coupled, per_column[:, None]], 1)
