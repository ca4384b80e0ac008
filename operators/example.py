"""Loads the example."""

from typing import Any

import bpy

from ..example.scene import add_example
from .base import Action


class MAMM_OT_load_example(Action, bpy.types.Operator):
    """Add a dancer, a piece of music and a sketch to this scene, ready to align"""

    bl_idname, bl_label = "mamm.load_example", "Load Example"

    @classmethod
    def obstacle(cls, context: Any, rig: Any) -> str:
        return "" if context.mode == "OBJECT" else "Switch to Object Mode."

    def perform(self, context: Any, rig: Any) -> None:
        add_example(context)


CLASSES = (MAMM_OT_load_example,)
