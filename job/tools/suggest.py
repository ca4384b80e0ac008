"""Keeps the window manager's list of suggested poses."""

import bpy
from bpy.types import Object, Scene

from ...blender import setup_of, window_state
from ...blender.read.figure import stick_figures
from ...core.body.poses import distinct_poses
from ..inputs.keyed import curves_of
from ..inputs.sources import capture_source
from . import thumbnails


def suggest(scene: Scene, rig: Object, count: int) -> None:
    """Fill the window manager's list of suggestions, each with a thumbnail."""
    poses = distinct_poses(capture_source(scene, rig), count)
    forget()
    for action in dict.fromkeys(setup_of(rig).source_actions()):
        frames = [frame for name, frame in poses if name == action.name]
        if not frames:
            continue
        figures = stick_figures(rig, curves_of(action, (rig,)), frames, setup_of(rig).rest_values())
        for frame, lines in zip(frames, figures, strict=True):
            suggestion = window_state().suggestions.add()
            suggestion.action, suggestion.source_frame = action.name, frame
            suggestion.icon = thumbnails.new_icon(lines)


def forget() -> None:
    """Drop the suggestions and their thumbnails."""
    if bpy.context.window_manager:
        window_state().suggestions.clear()
    thumbnails.forget()
