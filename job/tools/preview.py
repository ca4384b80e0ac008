"""Shows one pose on the rig."""

from bpy.types import Action, Object, Scene

from ...blender.read.way import standing_now
from ...core.bake.bake import still
from ..inputs.clips import Clips
from ..inputs.sources import capture_source


def show_pose(scene: Scene, rig: Object, action: Action, frame: int, mirrored: bool) -> None:
    """Put the rig in an action's pose where it now stands, until the frame next changes."""
    clips = Clips(rig, capture_source(scene, rig))
    clip, time = clips.around(action, frame, frame, mirrored)
    source, clip = (clips.extras[0], 0) if clips.extras else (clips.source, clip)
    anatomy = source.anatomy
    root = standing_now(rig, anatomy)[0]
    for track in still(source, clip, time, root if source.travels else anatomy.spot):
        if track.address in anatomy.layout.cells and track.added is None:
            rig.path_resolve(track.address[1])[track.address[2]] = track.values[0]
