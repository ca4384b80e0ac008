"""Finds a handful of distinct poses in a source."""

import numpy as np

from ..maths import evenly
from ..model import RATE
from .source import Source

CANDIDATES = 1500
"""The most frames of a clip that are compared."""


def distinct_poses(source: Source, count: int) -> list[tuple[str, int]]:
    """Actions and frames of poses that lie far apart, with a liking for those that are held."""
    moments, poses, speeds = [], [], []
    for clip, motion in zip(source.clips, source.motions, strict=True):
        if clip.weight and not clip.mirrored:
            last = min(len(motion) - 1, int((clip.count - 1) * RATE / source.anatomy.fps))
            rows = evenly(last + 1, CANDIDATES)
            moments += [
                (clip.action, clip.first + round(r * source.anatomy.fps / RATE)) for r in rows
            ]
            poses.append(
                (motion.joints[rows] * motion.importance[:, None] ** 0.5).reshape(len(rows), -1)
            )
            speeds.append(motion.limb_speed()[rows])
    points, speed = np.concatenate(poses), np.concatenate(speeds)
    held = 1 / (1 + 0.25 * speed / max(speed.mean(), 1e-9))
    gaps, chosen = np.linalg.norm(points - points.mean(0), axis=1), list[int]()
    while len(chosen) < count and gaps.max() > 1e-4:
        chosen.append(int((gaps * held).argmax()))
        to_new = np.linalg.norm(points - points[chosen[-1]], axis=1)
        gaps = np.minimum(gaps, to_new) if len(chosen) > 1 else to_new
    return [moments[index] for index in sorted(chosen)]
