"""Quality figures, from world joints (frames, joints, 3) at 30 frames a second.

They share no code with the solver's features. docs/figures.md defines each one.
"""

import numpy as np

from mamm.core.maths.series import Array, spread

FPS = 30
HALF = 5
"""Frames on each side of a window's middle."""


def _cut(series: Array) -> Array:
    count = len(series) - 2 * HALF
    return np.concatenate([series[lag : lag + count] for lag in range(2 * HALF + 1)], 1)


def _length(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1)


def pose_distances(a: Array, b: Array, stride: int = 1) -> Array:
    """Distances between every `stride`th window of two motions, after the best fit on the floor."""
    clouds = [_cut(motion.astype(float))[::stride] for motion in (a, b)]
    for cloud in clouds:
        cloud[..., :2] -= cloud[..., :2].mean(1, keepdims=True)
    (ax, ay, az), (bx, by, bz) = (cloud.transpose(2, 0, 1).copy() for cloud in clouds)
    agreement = np.hypot(ax @ bx.T + ay @ by.T, ax @ by.T - ay @ bx.T) + az @ bz.T
    sizes = np.add.outer(*((cloud**2).sum((1, 2)) for cloud in clouds))
    return np.sqrt((sizes - 2 * agreement).clip(0))


def control_distances(values: Array, stride: int = 1) -> Array:
    """Distances between the windows of a signal (frames, channels), or of a motion."""
    if values.ndim == 3:
        return pose_distances(values, values, stride)
    cut = _cut(values - values.mean(0))[::stride].astype(float)
    products = cut @ cut.T
    return np.sqrt((np.add.outer(products.diagonal(), products.diagonal()) - 2 * products).clip(0))


def follow(result: Array, control: Array) -> float:
    """The correlation between the result's inner distances and the control's."""
    stride = 1 + len(result) // 2000
    own, wanted = (
        pose_distances(result, result, stride),
        control_distances(control[: len(result)], stride),
    )
    apart = np.triu(np.ones(own.shape, bool), -(-(2 * HALF + 1) // stride))
    return float(np.corrcoef(own[apart], wanted[apart])[0, 1])


def limb_speed(motion: Array) -> Array:
    """The joints' mean speed about their centre, from each frame to the next."""
    steps = np.diff(motion, axis=0)
    return _length(steps - steps.mean(1, keepdims=True)).mean(1)


def jolt(motion: Array) -> Array:
    """The joints' mean acceleration in each frame."""
    return np.pad(_length(np.diff(motion, 2, axis=0)).mean(1), 1, "edge")


def beat(result: Array, seconds: Array) -> float:
    """How much more often than chance a beat falls within two frames of a dip in limb speed."""
    slope = np.diff(spread(limb_speed(result), 1.5))
    dips = 1.5 + np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0))

    def hits(frames: Array) -> float:
        frames = frames[frames < len(result) - 1]
        return float((np.abs(np.subtract.outer(frames, dips)) <= 2).any(1).mean())

    return hits(seconds * FPS) - hits(np.linspace(0, len(result) - 1, 3 * len(result)))


def likeness(source: Array, result: Array) -> dict[str, float]:
    """How well the result keeps the source's look, each window against the most alike there."""
    apart = pose_distances(result, source)
    twin, middle = apart.argmin(1) + HALF, np.arange(HALF, len(result) - HALF)
    height = np.median(np.ptp(source[..., 2], axis=1))
    glide, natural = (_length(np.gradient(m[..., :2], axis=0)) * FPS for m in (result, source))
    above = source[..., 2] - source[..., 2].min(1, keepdims=True)
    resting = (above <= 0.1 * height) & (natural < 0.15 * height)
    planted = resting[twin - 1] & resting[twin] & resting[twin + 1]
    usual, own = jolt(source), jolt(result)[middle]
    allowed = usual[twin[:, None] + np.arange(1 - HALF, HALF)].max(1) + np.median(usual)
    visited = np.unique(
        (twin[:, None] + np.arange(-HALF, HALF + 1)).clip(HALF, len(source) - HALF - 1)
    )

    def on_planted(error: Array) -> float:
        return float(100 / height * error[planted].mean()) if planted.any() else 0.0

    return {
        "stray": float(apart.min(1).mean() / pose_distances(source, source).mean()),
        "energy": float(limb_speed(result).mean() / limb_speed(source).mean()),
        "frozen": float(np.mean(limb_speed(result) < np.quantile(limb_speed(source), 0.05))),
        "pop": float(np.max(own / allowed)),
        "skate": on_planted((glide[middle] - natural[twin]).clip(0)),
        "floor": on_planted(np.abs(result[middle, :, 2] - source[twin, :, 2])),
        "cover": min(len(visited) / min(apart.shape), 1.0),
    }
