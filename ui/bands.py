"""Where the add-on's bands lie in a timeline, for what draws them and for what is dragged there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..blender import Context, setup_of, state_of
from ..blender.controls.labels import Label
from ..blender.properties import Layer, Take, rig_of
from ..core.maths import Array
from ..job.inputs.hearing import Song, levels_on_show, song_on_show

MARKER_ROW, SCROLL_BAR, RULER = 42, 14, 23
TINT_HEIGHT, NAMED_HEIGHT, MOVE_HEIGHT, SOUND_HEIGHT = 6, 14, 18, 22
LEAST_HEIGHT = 8
"""All in pixels, at an interface scale of 1. Under the last, no text can be read."""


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
    levels: tuple[range, Array] | None
    labels: list[Label]
    layers: list[Layer]
    of_take: Band
    of_song: Band
    of_labels: Band
    of_layers: list[Band]


def bands_of(context: Context) -> Bands | None:
    """The bands of the context's editor, if there is a rig and any room under the ruler."""
    rig, region, scene = rig_of(context), context.region, context.scene
    if not rig:
        return None
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    view = View(left, right, region.width, region.height, context.preferences.system.ui_scale)
    setup, take, song, levels = setup_of(rig), None, None, None
    if state_of(scene).show_overlays:
        take, song, levels = setup.active_take, song_on_show(scene, rig), levels_on_show(scene, rig)
    labels, layers = setup.labels_in_force(), list(setup.layers)
    room = view.height / view.scale - RULER
    if room < TINT_HEIGHT:
        return None
    of_take = (MOVE_HEIGHT if take.moves else TINT_HEIGHT) if take else 0
    # The song takes no clicks, so it lies lowest: the editor's edge takes those near it.
    heights = [SOUND_HEIGHT * bool(song or levels), of_take, NAMED_HEIGHT * bool(labels)]
    # Each layer has a row or, where the editor is short, they share one.
    rows = max(min(len(layers), int(room // LEAST_HEIGHT) - np.count_nonzero(heights)), 1)
    sizes = np.array(heights + [NAMED_HEIGHT * bool(layers)] * rows, float)
    steps = sizes + (sizes > 0)
    squeeze = min(room / max(steps.sum(), 1), 1)
    # The bands lie above Blender's own rows, as far as the editor is tall enough for that.
    bottom = min(MARKER_ROW if scene.timeline_markers else SCROLL_BAR, room - steps.sum() * squeeze)
    bottoms = bottom + (steps.cumsum() - steps) * squeeze
    laid = list(map(Band, bottoms * view.scale, sizes * squeeze * view.scale))
    of_layers = [laid[3 + number % rows] for number in range(len(layers))]
    return Bands(view, take, song, levels, labels, layers, laid[1], laid[0], laid[2], of_layers)
