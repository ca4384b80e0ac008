"""Finds where a body stands and which way it faces, from its joints and no bone names."""

import numpy as np

from . import floor
from .series import Array, evenly, smooth, spread

SWAY_SECONDS = 0.07
TRUST_SECONDS = 0.3


def body_height(joints: Array) -> float:
    """The height of a body (frames, joints, 3) when it stands; a flat one gets some too."""
    joints = joints[evenly(len(joints), 2000)]
    radius = np.linalg.norm(joints - joints.mean(1, keepdims=True), axis=2).max(1)
    return float(
        max(np.quantile(np.ptp(joints[..., 2], axis=1), 0.75), 0.5 * np.median(radius), 1e-6)
    )


def mean_pose(joints: Array, importance: Array) -> Array:
    """The typical pose (joints, 3), turned in a way that depends on its shape alone."""
    joints = joints[evenly(len(joints), 2000)].astype(float)
    shapes = _about_centre(joints, importance)
    root = np.sqrt(importance)
    # The best mean of freely turned shapes is the leading eigenvector of their scatter.
    shape = np.linalg.svd(shapes * root, full_matrices=False)[2][0] / root
    turns = np.exp(-1j * np.angle(shapes @ (importance * shape.conj())))
    shape = (shapes * turns[:, None]).mean(0)
    outlying = np.argmax(np.abs(shape) >= 0.7 * np.abs(shape).max())
    shape = shape * np.exp(-1j * np.angle(shape[outlying]))
    return np.c_[shape.real, shape.imag, joints[..., 2].mean(0)]


def root_track(joints: Array, importance: Array, reference: Array, fps: float) -> Array:
    """The body's placement in each frame.

    A fit to the mean pose snaps round in a cartwheel, and turns summed from frame to frame
    drift. So the turns are summed, and the fit corrects them while the body is upright.
    """
    shapes = _about_centre(joints, importance)
    turned = np.r_[0, np.cumsum(np.angle((shapes[1:] * shapes[:-1].conj()) @ importance))]
    fit = shapes @ (importance * floor.as_complex(reference).conj())
    heights, usual = (z - z.mean(-1, keepdims=True) for z in (joints[..., 2], reference[:, 2]))
    upright = np.clip(heights @ usual / max(usual @ usual, 1e-20), 0.01, 1) ** 4
    error = upright * fit * np.exp(-1j * turned)
    trusted = spread(error, TRUST_SECONDS * fps) + 0.02 * spread(error, 4 * TRUST_SECONDS * fps)
    centre = floor.as_complex(joints) @ importance / importance.sum()
    return smooth(
        floor.placement(centre, turned + np.unwrap(np.angle(trusted))), SWAY_SECONDS * fps
    )


def setting_off(root: Array, fps: float) -> Array:
    """Where a body starts, and the way it faces over its first second, since a stride swings it."""
    return np.r_[root[0, :2], root[: round(fps), 2].mean()]


def travels(root: Array, height: float) -> bool:
    """Whether a clip goes somewhere, rather than being animated on the spot."""
    position = floor.as_complex(root)
    reach = np.abs(position - position[0]).max() / height
    returns = abs(position[-1] - position[0]) < 0.1 * height
    faces_the_same = abs(floor.wrapped(root[-1, 2] - root[0, 2])) < 0.3
    if returns and faces_the_same:
        return bool(reach > 0.5)
    return bool(reach > 0.25 or np.ptp(root[:, 2]) > 1.5)


def _about_centre(joints: Array, importance: Array) -> Array:
    points = floor.as_complex(joints)
    return points - (points @ importance / importance.sum())[:, None]
