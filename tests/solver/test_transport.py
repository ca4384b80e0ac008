"""The transport, held to POT and to the objective written out."""

import numpy as np
import ot
import pytest
import torch

from mamm.solver.features.factors import Factors, principal_axes
from mamm.solver.transport import Transport

ROWS, COLUMNS = 9, 7


@pytest.fixture(params=range(3))
def case(request):
    """Control distances, source distances and a cost, in float64."""
    random = np.random.default_rng(request.param)
    y, x = (torch.tensor(random.normal(size=(count, 3))) for count in (ROWS, COLUMNS))
    y, x = (torch.cdist(p, p) / torch.cdist(p, p).mean() for p in (y, x))
    return y, x, torch.tensor(random.random((ROWS, COLUMNS)))


def uniform(count):
    return torch.full((count,), 1 / count, dtype=torch.float64)


def exact(matrix):
    return Factors(matrix, torch.eye(len(matrix), dtype=torch.float64))


def transport(y, x, **weights):
    return Transport(exact(y), exact(x), uniform(COLUMNS), **weights)


def solved(problem, cost, steps, epsilon):
    logits = torch.zeros(1, ROWS, COLUMNS, dtype=torch.float64)
    return problem.descend(logits, cost, steps, epsilon)[0] / ROWS


def written_out(y, x, plan, alpha, evenness):
    gaps = (y[:, :, None, None] - x[None, None]) ** 2
    mass, target = plan.sum(0), uniform(COLUMNS)
    uneven = (mass * (mass / target).log() - mass + target).sum()
    return alpha * torch.einsum("ijkl,ik,jl->", gaps, plan, plan) + evenness * uneven


def test_the_loss_is_the_four_index_sum(case):
    y, x, cost = case
    plan = (3 * cost).softmax(1)
    expected = written_out(y, x, plan / ROWS, 0.8, 0.05) + (cost * plan / ROWS).sum()
    loss = transport(y, x, alpha=0.8, evenness=0.05).loss(plan[None], cost)
    assert float(loss) == pytest.approx(float(expected), rel=1e-12)


def test_the_gradient_is_autograds_up_to_a_constant_in_each_row(case):
    y, x, cost = case
    plan = ((3 * cost).softmax(1) / ROWS).requires_grad_()
    written_out(y, x, plan, 0.8, 0.05).backward()
    own = transport(y, x, alpha=0.8, evenness=0.05).gradient(ROWS * plan.detach()[None])[0]
    assert (own - plan.grad).std(1).max() < 1e-12


def test_proximal_steps_are_pots_semi_relaxed_solver(case):
    y, x, cost = case
    expected = ot.gromov.entropic_semirelaxed_fused_gromov_wasserstein(
        cost, y, x, uniform(ROWS), symmetric=True, epsilon=1, alpha=0.8, max_iter=25, tol=0
    )
    plan = solved(transport(y, x, alpha=0.8, evenness=0), 0.2 * cost, 25, 1)
    assert (plan - expected).abs().max() < 1e-10


def test_without_the_gw_term_it_is_unbalanced_sinkhorn(case):
    y, x, cost = case
    expected = ot.sinkhorn_unbalanced(
        uniform(ROWS), uniform(COLUMNS), cost, 0.1, (float("inf"), 0.05), stopThr=1e-14
    )
    plan = solved(transport(y, x, alpha=0, evenness=0.05, entropy=0.1), cost, 400, 0.5)
    assert (plan - expected).abs().max() < 1e-10


def test_the_full_objective_reaches_pots_optimum(case):
    y, x, cost = case
    alpha, evenness, entropy = 0.8, 0.05, 0.3
    expected, _ = ot.gromov.fused_unbalanced_gromov_wasserstein(
        *(matrix.numpy() for matrix in (y, x)),
        M=cost.numpy(),
        reg_marginals=(float("inf"), evenness / (2 * alpha)),
        epsilon=entropy / (2 * alpha),
        alpha=(1 - alpha) / alpha,
        unbalanced_solver="sinkhorn",
        max_iter=500,
        tol=1e-13,
        tol_ot=1e-14,
    )
    problem = transport(y, x, alpha=alpha, evenness=evenness, entropy=entropy)
    assert np.abs(solved(problem, (1 - alpha) * cost, 1500, 2).numpy() - expected).max() < 1e-8


def test_each_start_of_a_batch_descends_as_it_would_alone(case):
    y, x, cost = case
    problem, starts = transport(y, x, alpha=0.8, evenness=0.05), torch.stack([cost, -4 * cost])
    alone = problem.descend(starts[1:].clone(), cost, 20, 1)
    assert torch.allclose(problem.descend(starts, cost, 20, 1)[1], alone[0])


def test_the_inner_loop_never_asks_the_device_for_a_value():
    # A meta tensor has no values, so any wait for one would raise.
    y, x = (torch.empty(count, 4, device="meta") for count in (ROWS, COLUMNS))
    problem = Transport(Factors(y, y), Factors(x, x), x[:, 0], alpha=0.8, evenness=0.05)
    plan = problem.descend(torch.empty(2, ROWS, COLUMNS, device="meta"), y @ x.T, 3, 1)
    assert plan.shape == (2, ROWS, COLUMNS)


@pytest.mark.parametrize("samples", [20, 300])
def test_the_axes_of_a_body_of_many_joints_hold_what_the_exact_ones_do(samples):
    random = np.random.default_rng(0)
    mixture = random.normal(size=(200, 900)) / np.arange(1, 201)[:, None]
    rows = torch.tensor(random.normal(size=(samples, 200)) @ mixture, dtype=torch.float32)
    axes = principal_axes(rows, 32)
    assert torch.allclose(axes.T @ axes, torch.eye(32), atol=1e-4)
    assert (rows @ axes).square().sum() > 0.999 * torch.linalg.svdvals(rows)[:32].square().sum()
