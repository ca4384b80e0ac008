"""The arithmetic of a cast: marks, roles and shared moves."""

from itertools import combinations, permutations

import numpy as np
import pytest

from mamm.core.cast import formation, sharing
from mamm.core.cast.sharing import Share
from mamm.core.model import Edit, Move


@pytest.mark.parametrize("seed", range(20))
def test_marks_are_assigned_at_the_least_cost(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(1, 6))
    cost = random.integers(9, size=(rows, rows + random.integers(3))).astype(float)
    chosen = formation.assigned(cost)
    least = min(cost[range(rows), way].sum() for way in permutations(range(cost.shape[1]), rows))
    assert (len(set(chosen)), cost[range(rows), chosen].sum()) == (rows, least)


@pytest.mark.parametrize("seed", range(5))
def test_the_ways_to_a_formation_keep_apart(seed):
    grid = np.mgrid[:6, :6, :1].reshape(3, -1).T.astype(float)
    start, end = (np.random.default_rng([seed, n]).permutation(grid)[:20] for n in range(2))
    shape = formation.Formation("", np.array([100]), end[None])
    _, places = formation.paths(start, 0, [shape], 1)
    ways = np.linspace(places[:, 0], places[:, 1], 50, axis=1)
    assert min(np.linalg.norm(a - b, axis=1).min() for a, b in combinations(ways, 2)) > 0.7


def test_a_canon_spreads_from_the_lead_and_a_mirror_lies_across_the_middle():
    roles = sharing.roles_of(np.array([-1, -2, 0, 1, 2], complex), -np.pi / 2)
    assert [role.rank for role in roles] == [0, 1, 1, 2, 3]
    assert [role.is_across for role in roles] == [False, False, False, True, True]


@pytest.mark.parametrize("lap", [0, 20])
def test_a_lag_waits_in_the_first_pose_or_goes_round_a_loop(lap):
    moves = Move(0, 0, np.arange(10.0)), Move(1, 10, 10 + np.arange(10.0))
    passed = sharing.passed_on(moves, [Share(0, 20)], [Share(0, 20, lag=4)], lap)
    times = Edit(tuple(sharing.laid_over([], (move for move, _ in passed), 20))).played()[1]
    assert times.tolist() == [*(range(16, 20) if lap else [0] * 4), *range(16)]
