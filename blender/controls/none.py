"""No control."""

import bpy
from bpy.types import Scene, UILayout

from .kind import ControlContext, Kind, Reading, note


class NoControl(Kind, bpy.types.PropertyGroup):
    """More of the same motion, at any length"""

    label, icon = "None", "FILE_REFRESH"

    def read(self, context: ControlContext) -> Reading:
        return Reading(None, context.frames(), "more")

    def draw(self, layout: UILayout, scene: Scene) -> None:
        note(layout, "Makes more of the same motion.", "Each seed gives another order.")
