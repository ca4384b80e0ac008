"""The best path through a hidden Markov model."""

import numpy as np

from ...core.maths import Array


def viterbi(gains: Array, costs: Array, scales: Array | None = None) -> Array:
    """The state at each step that collects most `gains[step, state]`, less `costs[to, from]`.

    `scales` multiplies the costs of arriving at each step.
    """
    states = np.arange(gains.shape[1])
    came_from = np.zeros(gains.shape, int)
    total = gains[0]
    for step in range(1, len(gains)):
        options = total - (costs if scales is None else costs * scales[step])
        came_from[step] = options.argmax(1)
        total = options[states, came_from[step]] + gains[step]
    path = np.full(len(gains), total.argmax())
    for step in range(len(gains) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path
