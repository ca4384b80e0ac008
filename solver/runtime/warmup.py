"""A small real solve, for warming the worker and for its self-test."""

from dataclasses import replace

import numpy as np

from ...core.model.control import Sound
from ...core.model.problem import Settings
from ...core.model.result import Solution
from ..align import Progress, align
from . import devices
from .trial import trial_problem


def rehearse(progress: Progress) -> Solution:
    """Align to a pulse, on the CPU, so as to take no video memory. It names the best device."""
    time = np.arange(4 * 44_100) / 44_100
    pulse = Sound((np.sin(2000 * time) * np.exp(-20 * (time % 0.5))).astype(np.float32), 44_100)
    solution = align(
        replace(trial_problem(90, 60, Settings(device="cpu")), control=pulse), progress
    )
    return replace(solution, device=devices.choose("auto").type)
