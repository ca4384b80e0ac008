"""Finds where a clip's motion breaks, and whether its end runs on into its start."""

from itertools import pairwise

import numpy as np

from ..maths import Array, body_height, floor, rotations
from .skeleton import Pose

LEAD_SECONDS = 0.35
"""A jump this near an end of a clip is taken for a T-pose or a reset, and cut off."""
SHORTEST_CYCLE = 0.25
"""In seconds: a shorter clip ends near its first pose without being a cycle."""
LONGEST_GAP = 0.07
"""In seconds: how far a cycle may stop short of its first pose, about two frames at 30 a second."""
SEAM_REACH = 0.15
SEAM_ACCELERATION = 1.5
"""A seam may jolt this many times as hard as the calmer SEAM_REACH seconds beside it do."""


def unbroken(joints: Array, fps: float) -> list[tuple[int, int]]:
    """The stretches of a clip, less a T-pose or jump at either end, split where it teleports."""
    if len(joints) < 6:
        return [(0, len(joints))]
    height = max(body_height(joints), 1e-12)
    steps = rotations.length(np.diff(joints, axis=0)).mean(1) / height
    reach = max(4, round(0.2 * fps))
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(steps, reach, "reflect"), 2 * reach + 1
    )
    sudden = steps > 4 * np.quantile(around, 0.7, axis=1) + 0.6 / fps
    # In a walk, a jump that is short beside the stride still shows in the change of speed.
    for end, near in ((0, joints[: round(2 * fps) + 4]), (-1, joints[::-1][: round(2 * fps) + 4])):
        accelerations = rotations.length(np.diff(near, 2, axis=0)).mean(1) / height
        is_jolt = accelerations[0] > 4 * accelerations[1:].max() + 0.6 / fps
        sudden[end] |= is_jolt and steps[end] > steps[3 * end + 1]
    lead = min(round(LEAD_SECONDS * fps), len(steps) // 3)
    index = np.arange(len(steps))
    first = int(np.max(index[sudden & (index < lead)], initial=-1)) + 1
    last = int(np.min(index[sudden & (index >= len(steps) - lead)], initial=len(steps))) + 1
    teleports = index[sudden & (steps > 0.3) & (index >= first) & (index < last - 1)] + 1
    edges = [first, *teleports.tolist(), last]
    return list(pairwise(edges))


def cycle(joints: Array, ends: Array, span: float, fps: float) -> tuple[float, Array] | None:
    """The period in frames of a clip that is a cycle, and the world matrix of one cycle's travel.

    `ends` are the poses at the clip's first and last keys, which lie `span` frames apart.
    """
    if span < SHORTEST_CYCLE * fps or len(joints) < 4:
        return None
    found = _closing(joints, ends, span, fps)
    return found if found and _runs_on(joints, *found, fps) else None


def _runs_on(joints: Array, period: float, travel: Array, fps: float) -> bool:
    """Whether the joints arrive at the seam as they leave it. An attack from rest does not."""
    accelerations = rotations.length(np.diff(joints, 2, axis=0)).mean(1)
    leaving = rotations.apply(travel, joints[1]) - rotations.apply(travel, joints[0])
    seam = rotations.length(leaving - (joints[-1] - joints[-2])).mean()
    seam /= max(period - len(joints) + 2, 1)  # The frames between those two steps.
    reach = max(round(SEAM_REACH * fps), 1)
    calm = min(accelerations[:reach].max(), accelerations[-reach:].max())
    return bool(
        seam <= SEAM_ACCELERATION * (calm + np.median(accelerations)) + 1e-4 * body_height(joints)
    )


def _closing(joints: Array, ends: Array, span: float, fps: float) -> tuple[float, Array] | None:
    """`cycle`, going by poses alone."""
    height = body_height(joints)
    step = rotations.length(joints[-1] - joints[-2]).mean()
    # Most cycles repeat their first frame at the end; some stop just before it.
    for period, again, tolerance in (
        (span, ends[1], 0.002 * height),
        (len(joints), 3 * joints[-1] - 3 * joints[-2] + joints[-3], 0.15 * step),
    ):
        travel = _floor_fit(ends[0], again)
        closes = rotations.length(rotations.apply(travel, ends[0]) - again).mean() < tolerance
        if closes and rotations.length(again - joints[-1]).mean() < 2 * step + 0.01 * height:
            return period, travel
    # Read at another frame rate than its own, one that stops short leaves a gap of any length.
    gap, pace = ends[0] - ends[1], (joints[1] - joints[0] + joints[-1] - joints[-2]) / 2
    frames = float((gap * pace).sum() / max((pace**2).sum(), 1e-20))
    if 0 < frames < LONGEST_GAP * fps and rotations.length(gap - frames * pace).mean() < step / 2:
        return span + frames, np.eye(4)
    return None


def bridge(pose: Pose, rows: Array, ends: Pose, share: Array) -> None:
    """Put poses that are a `share` of the way from a cycle's last to its first in some rows."""
    for name in ("location", "rotation", "scale", "extras"):
        first, last = getattr(ends, name)
        first = rotations.near(first, last) if name == "rotation" else first
        getattr(pose, name)[rows] = last + np.multiply.outer(share, first - last)
    pose.rotation[rows] = rotations.unit(pose.rotation[rows])


def _floor_fit(start: Array, end: Array) -> Array:
    a, b = floor.as_complex(start), floor.as_complex(end)
    yaw = np.angle(np.vdot(a - a.mean(), b - b.mean()))
    shift = b.mean() - a.mean() * np.exp(1j * yaw)
    return rotations.transform(
        np.array([shift.real, shift.imag, 0]), rotations.about(rotations.UP, yaw)
    )
