"""Keeps rotation curves continuous. One rotation has many forms, and two bakes may differ in it."""

import numpy as np
from bpy.types import FCurve

from ...core.maths import Array
from ..animation import curves

TURN = 2 * np.pi
ROTATIONS = "rotation_quaternion", "rotation_axis_angle", "rotation_euler"
SAME_FORM = 0.1
"""Values of a rotation that are this near each other cannot be two forms of it."""


def continued(
    parts: list[FCurve], values: Array, around: range, frames: range, joined: Array
) -> Array:
    """One rotation's new values (parts, around), in the form that it has at the ends of `frames`.

    `joined` says whether new and old meet at the first, and at the last. If the new frames spin
    once more than the old did, the keys after them take another form, with the same poses.
    """
    old = np.array([[curve.evaluate(f) for f in (frames[0], frames[-1])] for curve in parts])
    forms = _forms(parts[0].data_path, [curve.array_index for curve in parts])
    edge, ends = 0 if joined[0] else -1, [around.index(frames[0]), around.index(frames[-1])]
    scale, shift = _nearest(forms, values[:, ends[edge]], old[:, edge])
    values = values * scale[:, None] + shift[:, None]
    if joined.all():
        for curve, times, plus in zip(
            parts, *_nearest(forms, old[:, -1], values[:, ends[-1]]), strict=True
        ):
            if times != 1 or plus:
                _reform(curve, frames[-1], times, plus)
    return values


def close_turns(curve: FCurve, frames: range) -> bool:
    """End a loop's Euler curve whole turns from its start, or each cycle would twist on."""
    first, last = curve.keyframe_points[0], curve.keyframe_points[-1]
    miss = (first.co.y - last.co.y + np.pi) % TURN - np.pi
    is_open = (first.co.x, last.co.x) == (frames[0], frames[-1]) and abs(miss) > SAME_FORM
    if is_open:
        last.co_ui.y += miss
    return is_open


def _forms(path: str, axes: list[int]) -> list[tuple[Array, Array, Array]]:
    """The scales and shifts that leave a rotation as it is, and which of its parts are angles."""
    ones = np.ones(len(axes))
    if path.endswith("rotation_quaternion"):
        return [(sign * ones, 0 * ones, 0 * ones) for sign in (1, -1)]
    if path.endswith("rotation_axis_angle"):
        return [(sign * ones, 0 * ones, np.equal(axes, 0)) for sign in (1, -1)]
    # Whichever axis is the middle one of the order, only its own flipped form will come near.
    flipped = [(1 - 2 * np.equal(axes, middle), np.pi * ones, ones) for middle in axes]
    return [(ones, 0 * ones, ones), *flipped * (len(axes) == 3)]


def _nearest(
    forms: list[tuple[Array, Array, Array]], values: Array, wanted: Array
) -> tuple[Array, Array]:
    choices = [
        (scale, shift + angles * TURN * np.rint((wanted - values * scale - shift) / TURN))
        for scale, shift, angles in forms
    ]
    return min(choices, key=lambda form: np.abs(values * form[0] + form[1] - wanted).max())


def _reform(curve: FCurve, frame: int, scale: float, shift: float) -> None:
    """Scale and shift a curve from one frame on."""
    curves.split(curve, frame)
    later = curves.key_values(curve)[:, 0] >= frame
    for name in ("co", "handle_left", "handle_right"):
        points = curves.key_values(curve, name)
        points[later, 1] = points[later, 1] * scale + shift
        curve.keyframe_points.foreach_set(name, points.ravel())
