"""Typed ways to the `mamm` groups, which Blender adds to its types at run time."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene, TimelineMarker

if TYPE_CHECKING:
    from .properties.constraints import MarkerPin
    from .properties.scene import SceneState, WindowState
    from .properties.setup import Setup


def setup_of(rig: Object) -> "Setup":
    """A rig's settings and takes."""
    return rig.mamm  # type: ignore[attr-defined]


def state_of(scene: Scene) -> "SceneState":
    """What a scene stores."""
    return scene.mamm  # type: ignore[attr-defined]


def pin_of(marker: TimelineMarker) -> "MarkerPin":
    """What a marker pins, if its `is_pin` is set."""
    return marker.mamm  # type: ignore[attr-defined]


def window_state() -> "WindowState":
    """What lasts for this run of Blender alone."""
    return bpy.context.window_manager.mamm
