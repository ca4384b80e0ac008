"""Draws stick figures as icons."""

import bpy.utils.previews
import numpy as np

from ...blender import untyped
from ...core.maths import Array
from ..session import session

ICON_PIXELS = 96


def icon_of(name: str) -> int:
    """The id of the icon with a name, or 0 if there is none yet."""
    return session.icons[name].icon_id if session.icons and name in session.icons else 0


def new_icon(lines: Array, name: str = "") -> int:
    """The id of a new icon that shows a stick figure. It lasts until `forget`."""
    if session.icons is None:
        session.icons = bpy.utils.previews.new()
    icon = session.icons.new(name or str(len(session.icons)))
    icon.image_size = ICON_PIXELS, ICON_PIXELS
    untyped(icon.image_pixels_float).foreach_set(_pixels(lines).ravel())
    return icon.icon_id


def forget() -> None:
    """Free every icon."""
    if session.icons is not None:
        bpy.utils.previews.remove(session.icons)
    session.icons = None


def _pixels(lines: Array) -> Array:
    """A stick figure as premultiplied RGBA pixels, bottom row first."""
    half = max(0.6, 1.05 * np.abs(lines).max())
    axis = np.linspace(-half, half, ICON_PIXELS)
    pixels = (axis + 1j * axis[:, None])[..., None]
    start, end = (lines[..., 0] + 1j * lines[..., 1]).T
    along = ((pixels - start) * (end - start).conj()).real / (np.abs(end - start) ** 2 + 1e-12)
    distance = np.abs(pixels - start - along.clip(0, 1) * (end - start)).min(-1)
    cover = np.clip(2 - distance * ICON_PIXELS / (2 * half), 0, 1)
    return (cover[..., None] * (1.0, 0.7, 0.3, 1.0)).astype(np.float32)
