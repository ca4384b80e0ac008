"""Draws lines and shapes in a region's pixels."""

from typing import Literal

import gpu
import numpy as np
from gpu.types import GPUShader
from gpu_extras.batch import batch_for_shader
from numpy.typing import ArrayLike

from ..blender import Context, untyped
from ..core.maths import Array, runs

HUE_RANGE = 0.83
"""From red at the source's start to purple at its end, which stops short of red again."""


def tints(along: Array) -> Array:
    """A color for each place in the source, from 0 to 1. A hand-made pose, at -1, is white."""
    hue = 6 * HUE_RANGE * along[:, None]
    pure = np.clip(np.abs((hue + np.array([0, 4, 2])) % 6 - 3) - 1, 0, 1)
    return np.c_[np.where(along[:, None] < 0, 1, 0.12 + 0.88 * pure), np.ones(len(along))]


def on_screen(context: Context, points: Array) -> tuple[Array, Array]:
    """The pixels of points in the world, and which of them lie in front of the eye."""
    seen = np.c_[points, np.ones(len(points))] @ np.array(context.region_data.perspective_matrix).T
    size = context.region.width, context.region.height
    return (seen[:, :2] / np.maximum(seen[:, 3:], 1e-6) + 1) / 2 * size, seen[:, 3] > 0


def lines(
    context: Context,
    kind: Literal["LINES", "LINE_STRIP"],
    pixels: Array,
    colors: ArrayLike,
    width: float,
) -> None:
    """Lines through some pixels, in one color or in one for each."""
    shader = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR")
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
    _draw(shader, kind, pixels, np.broadcast_to(colors, (len(pixels), 4)))


def polyline(context: Context, points: Array, colors: ArrayLike, width: float) -> None:
    """A line through points in the world, as far as they lie in front of the eye."""
    pixels, in_front = on_screen(context, points)
    each = np.broadcast_to(colors, (len(points), 4))
    for start, stop in runs(in_front):
        lines(context, "LINE_STRIP", pixels[start:stop], each[start:stop], width)


def dots(context: Context, pixels: Array, colors: ArrayLike, radius: float) -> None:
    """A disc at each pixel."""
    turn = np.linspace(0, 2 * np.pi, 17)
    rim = radius * context.preferences.system.ui_scale * np.c_[np.cos(turn), np.sin(turn)]
    fan = np.stack([0 * rim[1:], rim[:-1], rim[1:]], 1).reshape(-1, 2)
    _shapes(pixels[:, None] + fan, colors)


def boxes(
    starts: Array, stops: Array, bottom: float | Array, height: float | Array, colors: ArrayLike
) -> None:
    """A row of rectangles. For heights that differ, give a column of them."""
    x = np.stack([starts, stops, stops, starts, stops, starts], 1)
    y = np.broadcast_to(bottom + height * np.array([0, 0, 1, 0, 1, 1]), x.shape)
    _shapes(np.stack([x, y], -1), colors)


def _shapes(corners: Array, colors: ArrayLike) -> None:
    each = np.broadcast_to(colors, (len(corners), 4)).repeat(corners.shape[1], 0)
    _draw(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", corners.reshape(-1, 2), each)


def _draw(
    shader: GPUShader, kind: Literal["LINES", "LINE_STRIP", "TRIS"], pixels: Array, colors: Array
) -> None:
    if len(pixels):
        positions = np.c_[pixels, np.zeros(len(pixels))].astype(np.float32)
        content = {"pos": positions, "color": colors.astype(np.float32, order="C")}
        batch_for_shader(shader, kind, untyped(content)).draw(shader)
