"""Least squares along a chain, in time that grows with its length and with no loop over it."""

import numpy as np

from .series import Array


def solve_chain(diagonal: Array, upper: Array, right: Array) -> Array:
    """The x (rows, size) of a symmetric block-tridiagonal system, by cyclic reduction.

    `diagonal` is (rows, size, size), and `upper[i]` joins row i to row i + 1.
    """
    if len(diagonal) == 1:
        return np.linalg.solve(diagonal, right[..., None])[..., 0]
    rows, size = right.shape
    # Each odd row is written in terms of the even rows beside it, and so drops out.
    upper = np.concatenate([upper, np.zeros((1 - rows % 2, size, size))])
    before, after = upper[::2], upper[1::2].swapaxes(1, 2)
    sides = np.concatenate([before.swapaxes(1, 2), upper[1::2], right[1::2, :, None]], 2)
    odd = np.linalg.solve(diagonal[1::2], sides)
    into_before, into_after = before @ odd, (after @ odd)[: (rows - 1) // 2]
    even_diagonal, even_right = diagonal[::2].copy(), right[::2].copy()
    even_diagonal[: len(odd)] -= into_before[..., :size]
    even_diagonal[1:] -= into_after[..., size:-1]
    even_right[: len(odd)] -= into_before[..., -1]
    even_right[1:] -= into_after[..., -1]
    even = solve_chain(even_diagonal, -into_before[: len(into_after), :, size:-1], even_right)
    beside = np.c_[even, np.roll(even, -1, 0)][: len(odd), :, None]
    solution = np.empty_like(right)
    solution[::2], solution[1::2] = even, odd[..., -1] - (odd[..., :-1] @ beside)[..., 0]
    return solution


def solve_series(stiffness: Array, weight: Array, right: Array) -> Array:
    """The x that minimises sum(stiffness |dx|^2 + weight |x|^2 - 2 right x), along the first axis.

    `stiffness` has a row fewer than the others. This is parallel cyclic reduction.
    """
    none = np.zeros_like(weight[:1], float)
    lower, upper = -np.concatenate([none, stiffness]), -np.concatenate([stiffness, none])
    diagonal, gap, rows = weight - lower - upper, 1, np.arange(len(weight))
    # Rows that lie far apart soon cease to bear on each other, which bounds the rounds.
    while (
        gap < len(diagonal)
        and np.abs(lower / diagonal).max() + np.abs(upper / diagonal).max() > 1e-12
    ):
        back, on = (rows - gap) % len(rows), (rows + gap) % len(rows)
        before, after = -lower / diagonal[back], -upper / diagonal[on]
        diagonal = diagonal + before * upper[back] + after * lower[on]
        right = right + before * right[back] + after * right[on]
        lower, upper = before * lower[back], after * upper[on]
        gap *= 2
    return right / diagonal


def solve_spline(rigidity: Array, stiffness: Array, weight: Array, right: Array) -> Array:
    """As `solve_series` for one series, with `rigidity` |ddx|^2 added. It has two rows fewer."""
    rows, odd = len(weight), len(weight) % 2
    bent = np.r_[0, 0, rigidity, 0, 0][: rows + 2]
    link = np.r_[0, stiffness, 0]
    main = weight + link[:-1] + link[1:] + bent[:-2] + 4 * bent[1:-1] + bent[2:]
    near, far = -link[1:] - 2 * (bent[1:-1] + bent[2:]), bent[2:]
    # Taken two rows at a time, five bands are three bands of blocks.
    main, near, far, right = (
        np.r_[band, [spare] * odd].reshape(-1, 2).T
        for band, spare in ((main, 1), (near, 0), (far, 0), (right, 0))
    )
    diagonal = np.array([[main[0], near[0]], [near[0], main[1]]]).transpose(2, 0, 1)
    upper = np.array([[far[0], 0 * far[0]], [near[1], far[1]]]).transpose(2, 0, 1)[:-1]
    return solve_chain(diagonal.astype(right.dtype), upper, right.T).ravel()[:rows]
