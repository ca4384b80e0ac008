"""Matrices that are kept as two thin factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

WIDEST = 512
"""The columns up to which principal axes are exact: a body of 170 joints."""
PASSES = 3
"""Of subspace iteration, beyond that. The axes then hold over 99% of what the exact ones do."""


@dataclass(frozen=True)
class Factors:
    """The matrix `left @ right.T`. Leading axes are a batch."""

    left: Tensor
    right: Tensor

    @staticmethod
    def stacked(matrices: "list[Factors]") -> "Factors":
        """Some matrices of one shape and rank, as a batch."""
        sides = zip(*((matrix.left, matrix.right) for matrix in matrices), strict=True)
        return Factors(*map(torch.stack, sides))

    def dense(self) -> Tensor:
        """The matrix itself."""
        return self.left @ self.right.mT

    def __add__(self, other: "Factors") -> "Factors":
        return Factors(_beside(self.left, other.left), _beside(self.right, other.right))

    def block(self, rows: Tensor | slice, columns: Tensor | slice) -> "Factors":
        """Some rows and columns of the matrix."""
        return Factors(self.left[..., rows, :], self.right[..., columns, :])

    @cached_property
    def transposed_right(self) -> Tensor:
        """`right.T`, laid out for fast products."""
        return self.right.mT.contiguous()

    @cached_property
    def signs(self) -> Tensor:
        """(rank,): for a symmetric matrix, what takes each column of `right` to that of `left`."""
        return torch.linalg.vecdot(self.left, self.right, dim=0).sign()

    def squared_times(self, mass: Tensor) -> Tensor:
        """The matrix with its entries squared, times the vectors `mass` (..., columns)."""
        scatter = (self.transposed_right * mass[..., None, :]) @ self.right
        return ((self.left @ scatter) * self.left).sum(-1)


def _beside(a: Tensor, b: Tensor) -> Tensor:
    """The columns of both. One with no batch serves all of the other's."""
    rows = max(a, b, key=lambda side: (side.ndim, len(side))).shape[:-1]
    return torch.cat([a.expand(*rows, -1), b.expand(*rows, -1)], -1)


def leading_eigenpairs(symmetric: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """The eigenvalues of largest size, and their vectors as columns.

    The matrix is small, so this runs on the CPU in float64, which not every device has.
    """
    values, vectors = torch.linalg.eigh(symmetric.cpu().double())
    order = values.abs().argsort(descending=True)[:rank]
    return values[order].to(symmetric), vectors[:, order].to(symmetric)


def principal_axes(rows: Tensor, rank: int) -> Tensor:
    """The `rank` directions that hold most of the rows' energy, as columns."""
    rows = rows.reshape(-1, rows.shape[-1])
    rows = rows[:: 1 + len(rows) // 8000]
    if rows.shape[1] <= WIDEST:
        return leading_eigenpairs(rows.T @ rows, rank)[1]
    # Exact axes take time as the cube of the columns, so they are sought within a few.
    basis = torch.from_numpy(np.random.default_rng(0).normal(size=(rows.shape[1], 2 * rank)))
    for _ in range(PASSES):
        basis = torch.linalg.qr((rows.T @ (rows @ basis.to(rows))).cpu()).Q
    basis = basis.to(rows)
    return basis @ principal_axes(rows @ basis, rank)
