"""The baseline for time: the published schedule on dense tensors, with POT's solver."""

import numpy as np
import ot
import torch

from mamm.core.maths.series import Array, linear

PATCH, STAGES, ROUNDS, STEPS = 11, 6, 20, 10


def pot_recipe(source: Array, control: Array, device: torch.device) -> torch.Tensor:
    """Features (frames, channels) of a source and of a control, to those of a result."""

    def resized(values: Array, count: int) -> torch.Tensor:
        rows = linear(values, np.linspace(0, len(values) - 1, count))
        return torch.tensor(rows, dtype=torch.float32, device=device)

    def cut(values: torch.Tensor) -> torch.Tensor:
        return values.unfold(0, PATCH, 1).flatten(1)

    result = None
    for scale in np.geomspace(0.25, 1, STAGES):
        length = round(scale * len(control))
        x, y = cut(resized(source, round(scale * len(source)))), cut(resized(control, length))
        among_x, among_y = torch.cdist(x, x), torch.cdist(y, y)
        unit = among_x.mean()
        among_x, among_y, plan = among_x / unit, among_y / among_y.mean(), None
        result = None if result is None else resized(result.cpu().numpy(), length)
        covers = torch.nn.functional.fold(y.new_ones(PATCH, len(y)), (length, 1), (PATCH, 1))
        for _ in range(ROUNDS):
            cost = x.new_zeros(len(y), len(x)) if result is None else torch.cdist(cut(result), x)
            plan = ot.gromov.entropic_semirelaxed_fused_gromov_wasserstein(
                *(cost / unit, among_y, among_x),
                symmetric=True,
                epsilon=1,
                alpha=0.8,
                G0=plan,
                max_iter=STEPS,
                tol=0,
            )
            summed = torch.nn.functional.fold((len(y) * plan @ x).T, (length, 1), (PATCH, 1))
            result = (summed / covers)[..., 0].T
    return result
