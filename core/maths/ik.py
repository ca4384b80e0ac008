"""Inverse kinematics."""

import numpy as np

from . import rotations
from .series import Array

STRAIGHTEST = 0.998
"""The share of its length that a limb may reach, since a straight knee snaps."""
SOFT = 0.1
"""The last share of its length, over which a limb slows as it straightens."""


def two_bone(thigh: Array, shin: Array, wanted: Array, hinge: Array) -> tuple[Array, Array]:
    """The turn at the hip, and the bend of the knee before it, after which two vectors reach one.

    The `hinge` decides the way to bend where the leg is too straight to say.
    """
    upper, lower = rotations.length(thigh), rotations.length(shin)
    now, asked = rotations.length(thigh + shin), rotations.length(wanted)
    # A knee snaps as it straightens, so the leg nears its full length asymptotically.
    longest = STRAIGHTEST * (upper + lower)
    spare = np.clip(longest - now, 1e-9 * upper, SOFT * longest)
    firm = np.maximum(longest - spare, now)
    reach = np.where(asked > firm, firm + spare * np.tanh((asked - firm) / spare), asked)
    axis = rotations.unit(np.cross(thigh, shin) / (upper * lower)[:, None] + 0.1 * hinge)
    along = rotations.dot(thigh, axis)[:, 0] * rotations.dot(shin, axis)[:, 0]
    cosine = rotations.dot(thigh, shin)[:, 0] - along
    sine = rotations.dot(np.cross(thigh, shin), axis)[:, 0]
    flat = np.maximum(np.hypot(cosine, sine), 1e-20)
    needed = np.clip((cosine + (reach**2 - now**2) / 2) / flat, -1, 1)
    bend = rotations.about(axis, np.arccos(needed) - np.arccos(np.clip(cosine / flat, -1, 1)))
    return rotations.arc(thigh + rotations.rotate(bend, shin), wanted), bend
