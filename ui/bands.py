"""Where the add-on's bands lie in a timeline, for what draws them and for what is dragged there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..blender import Context, setup_of, state_of
from ..blender.controls.labels import Label
from ..blender.properties import Take, rig_of
from ..core.maths import Array
from ..job.inputs.hearing import Song, song_on_show

MARKER_ROW, SCROLL_BAR, RULER = 42, 14, 23
TINT_HEIGHT, NAMED_HEIGHT, MOVE_HEIGHT = 6, 14, 18
"""All in pixels, at an interface scale of 1."""


@dataclass(frozen=True)
class View:
    """The frames that an editor shows, and its size in pixels."""

    left: float
    right: float
    width: int
    height: int
    scale: float

    def x_of(self, frames: ArrayLike) -> Array:
        """Where the playhead stands in some frames."""
        return (np.asarray(frames) - self.left) / (self.right - self.left) * self.width

    def frame_at(self, x: float) -> float:
        """The inverse of `x_of`."""
        return self.left + x / self.width * (self.right - self.left)


@dataclass(frozen=True)
class Band:
    """A row across the editor, in pixels."""

    bottom: float
    height: float

    def holds(self, y: float) -> bool:
        """Whether a pixel lies in it."""
        return self.bottom <= y < self.bottom + self.height


@dataclass(frozen=True)
class Bands:
    """What a timeline shows of the rig that is meant, and where."""

    view: View
    take: Take | None
    song: Song | None
    labels: list[Label]
    of_take: Band
    of_song: Band
    of_labels: Band


def bands_of(context: Context) -> Bands | None:
    """The bands of the context's editor, if there is a rig and any room under the ruler."""
    rig, region, scene = rig_of(context), context.region, context.scene
    if not rig:
        return None
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    view = View(left, right, region.width, region.height, context.preferences.system.ui_scale)
    setup, is_shown = setup_of(rig), state_of(scene).show_overlays
    take, song = (setup.active_take, song_on_show(scene, rig)) if is_shown else (None, None)
    labels = setup.labels_in_force()
    of_take = (MOVE_HEIGHT if take.moves else TINT_HEIGHT) if take else 0
    heights = np.array([of_take, NAMED_HEIGHT * bool(song), NAMED_HEIGHT * bool(labels)], float)
    room = view.height / view.scale - RULER
    if room < TINT_HEIGHT:
        return None
    # The bands lie above Blender's own rows, where the editor is tall enough for that.
    least = SCROLL_BAR * (room >= SCROLL_BAR + MOVE_HEIGHT)
    if (heights + (heights > 0)).sum() > room - least and take and take.moves:
        heights[1] = 0  # In the default layout there is one row, and the moves need it most.
    steps = heights + (heights > 0)
    squeeze = min((room - least) / max(steps.sum(), 1), 1)
    bottom = min(MARKER_ROW if scene.timeline_markers else least, room - steps.sum() * squeeze)
    bottoms = bottom + (steps.cumsum() - steps) * squeeze
    rows = map(Band, bottoms * view.scale, heights * squeeze * view.scale)
    return Bands(view, take, song, labels, *rows)
