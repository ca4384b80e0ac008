"""The dancer's walk."""

import numpy as np

from ..maths.series import ease
from .dance import ANKLE, Performance, posed

CYCLE_SECONDS = 1.1
STRIDE = 1.0
"""Metres in each cycle of a left and a right step."""
STANCE = 0.6
"""The share of a cycle for which a foot is down."""


def walk(fps: float) -> Performance:
    """One cycle toward -Y, which ends in its first pose."""
    along = np.linspace(0, 1, round(CYCLE_SECONDS * fps) + 1)
    phases = along[:, None] + (0, 0.5)
    swing = np.clip((phases % 1 - STANCE) / (1 - STANCE), 0, 1)
    ahead = STRIDE * (phases // 1 + ease(swing) + STANCE / 2 - (0, 0.5))
    feet = np.stack([0.1 + 0 * ahead, -ahead, ANKLE + 0.09 * np.sin(np.pi * swing) ** 2], -1)
    turn, sway = 2 * np.pi * along, np.cos(2 * np.pi * phases)
    hips = np.c_[0.02 * np.sin(turn), -STRIDE * along, 0.895 - 0.02 * np.cos(2 * turn)]
    hands = np.stack([0.07 + 0 * sway, 0.17 * sway - 0.04, -0.49 + 0 * sway], -1)
    return posed(hips, np.c_[0.05 + 0 * along, 0 * along, 0.12 * sway[:, 0]], hands, feet)
