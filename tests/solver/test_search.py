"""Sharp's parts against oracles: the search against brute force, the gradient against autograd."""

from functools import cache

import numpy as np
import pytest
import torch

from mamm.solver.features.factors import Factors
from mamm.solver.sharp import correlation, kernel
from mamm.solver.sharp.path import Path


def small_problem(seed):
    random = np.random.default_rng(seed)
    sizes, steps, choices = random.integers(4, 8, 2), int(random.integers(1, 8)), 2
    cells, speeds = sizes.sum(), np.array([0.7, 1.0, 1.4])
    rules = kernel.Rules(
        bounds=np.r_[0, sizes.cumsum()],
        spacing=random.choice([1.0, 1.1], 2),
        cyclic=random.random(2) < 0.5,
        speeds=speeds,
        speed_price=0.2 * random.random((len(speeds), cells), np.float32),
        lengths=np.array([1, 2, 4]),
        length_price=np.r_[np.sort(random.random(2))[::-1], 0],
        origin=random.integers(cells, size=(choices, cells)).astype(np.uint32),
        join_price=random.random((choices, cells), np.float32),
        hop=random.integers(2, size=(choices, cells)).astype(np.float32),
        any_join_price=1.2,
    )
    costs = random.normal(size=(steps, cells)).astype(np.float32)
    clock = np.r_[0, random.uniform(0.4, 1, 2 * steps).cumsum()]
    start, end = random.random((2, 2, cells)) + kernel.NEVER * (random.random((2, 2, cells)) < 0.3)
    cuts = np.c_[random.choice([-0.1, 0, 0.3, 9], steps), random.choice([0, 0.4], steps)]
    return rules, costs, clock, start, end, cuts


def cells_played(rules, clock, entry, lane, first, stop):
    """The cell at each time of a segment, or None if it runs off its stretch."""
    stretch = np.searchsorted(rules.bounds, entry, "right") - 1
    low, high = rules.bounds[stretch : stretch + 2]
    times = clock[2 * first : 2 * stop + 1]
    shifts = np.floor(times * rules.speeds[lane] / rules.spacing[stretch] + 0.5).astype(int)
    cells = entry + shifts - shifts[0]
    return low + (cells - low) % (high - low) if rules.cyclic[stretch] or cells[-1] < high else None


def segment_cost(rules, costs, start, end, cuts, cells, lane, first, left):
    """What a segment pays, with the join into it, written out from the definition."""
    probed, stop = cells[1::2], first + len(cells) // 2
    total = (costs[range(first, stop), probed] + rules.speed_price[lane, probed]).sum(dtype=float)
    short = rules.length_price[np.flatnonzero(rules.lengths <= stop - first)[-1]]
    listed = (rules.join_price + cuts[first, 0] + cuts[first, 1] * rules.hop)[:, cells[0]]
    listed = listed[rules.origin[:, cells[0]] == left]
    ways_in = (
        [min([*listed, max(rules.any_join_price, cuts[first, 0])])] if first else start[:, cells[0]]
    )
    ways_out = end[:, cells[-1]] if stop == len(costs) else [0]
    return total + min(
        way_in + way_out + short * (not (excused_in or excused_out))
        for excused_in, way_in in enumerate(ways_in)
        for excused_out, way_out in enumerate(ways_out)
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_search_finds_the_cheapest_of_all_paths(seed):
    rules, costs, clock, start, end, cuts = problem = small_problem(seed)

    @cache
    def cheapest_from(first, left):
        """Tries every length, cell and speed for the next segment."""
        totals = [0 if first == len(costs) else np.inf]
        for stop in range(first + 1, len(costs) + 1):
            for entry, lane in np.ndindex(costs.shape[1], len(rules.speeds)):
                cells = cells_played(rules, clock, entry, lane, first, stop)
                if cells is not None:
                    own = segment_cost(rules, costs, start, end, cuts, cells, lane, first, left)
                    totals.append(own + cheapest_from(stop, cells[-1]))
        return min(totals)

    table, claimed = kernel.cheapest_path(*problem)
    path, paid = Path(table), 0
    firsts = np.flatnonzero(path.begins)
    for first, stop in zip(firsts, [*firsts[1:], len(costs)], strict=True):
        lane = path.lane[first]
        cells = cells_played(rules, clock, path.entry[first], lane, first, stop)
        assert (*cells[1::2], cells[-1]) == (*path.probed[first:stop], path.exit[stop - 1])
        paid += segment_cost(
            rules, costs, start, end, cuts, cells, lane, first, path.exit[first - 1]
        )
    assert [claimed, paid] == pytest.approx([cheapest_from(0, -1)] * 2, abs=1e-4)


def distances_of(points):
    """Exact factors of the distances among some points."""
    values, vectors = torch.linalg.eigh(torch.cdist(points, points))
    right = vectors * values.abs().sqrt()
    return Factors(right * values.sign(), right)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_correlation_and_its_gradient_are_autograds(seed, weighted):
    generator = torch.Generator().manual_seed(seed)
    noise, points = torch.randn(2, 9, 3, generator=generator, dtype=torch.float64)
    chosen = torch.randint(9, (14,), generator=generator)
    source, control = distances_of(points), distances_of((points + 0.3 * noise)[chosen])
    counts = 1 + weighted * torch.rand(14, generator=generator, dtype=torch.float64)
    share = counts / counts.sum()

    # The sums over pairs of rows and pairs of positions, for a plan that is free to be soft.
    plan = torch.eye(9, dtype=torch.float64)[chosen].requires_grad_()
    x, y, mass = source.dense(), control.dense(), share[:, None] * plan
    x_mean, x_square = ((mass @ x**power @ mass.T).sum() for power in (1, 2))
    y_mean, y_square = ((mass.sum(1) @ y**power @ mass.sum(1)) for power in (1, 2))
    covariance = (y * (mass @ x @ mass.T)).sum() - x_mean * y_mean
    expected = covariance / ((x_square - x_mean**2) * (y_square - y_mean**2)).sqrt()
    (slope,) = torch.autograd.grad(-expected, plan)

    fit = correlation.Fit(control, source, chosen[None], counts[None] if weighted else None)
    found = torch.cat([control.left, torch.ones(14, 1)], 1) @ fit.gradient(source)[0].T
    assert expected > correlation.LEAST_CORRELATION
    assert fit.correlation().item() == pytest.approx(expected.item())
    difference = found - slope / share[:, None]
    assert difference.std(1).max() < 1e-9 < found.std(1).min()


def test_rows_that_overlap_are_left_out_of_the_correlation():
    points = torch.randn(2, 12, 3, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    control, source = map(distances_of, points.cumsum(1))
    pairs, every = np.triu_indices(12, 3), torch.arange(12)[None]
    expected = np.corrcoef(control.dense()[pairs], source.dense()[pairs])[0, 1]
    fit = correlation.Fit(control, source, every, overlap=3)
    assert fit.correlation().item() == pytest.approx(expected)
