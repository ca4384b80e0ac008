"""A problem that needs no Blender, for warming the solver up and for testing an install."""

import numpy as np

from ..model import RATE, Motion, Problem, Settings, Sound
from .music import SAMPLE_RATE


def small_problem(samples: int, frames: int, settings: Settings) -> Problem:
    """A few swinging points, and a pulse for them to follow."""
    phase = np.arange(samples)[:, None, None] / 9 * np.arange(1, 13).reshape(4, 3) ** 0.5
    still, time = np.zeros((samples, 3)), np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    joints, switches = np.sin(phase, dtype=np.float32), np.zeros(samples, int)
    pulse = Sound(
        (np.sin(2000 * time) * np.exp(-20 * (time % 0.5))).astype(np.float32), SAMPLE_RATE
    )
    return Problem(
        (Motion(joints, still, np.ones(4), still[:, :0], switches),), pulse, frames, RATE, settings
    )
