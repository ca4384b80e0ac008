"""Makes places: a marker on the timeline, and a handle in the viewport."""

from itertools import count

import bpy
from bpy.types import Object, Scene, TimelineMarker
from mathutils import Matrix

from ...blender import pin_of, setup_of, state_of
from ...blender.controls.kind import ControlContext
from ...blender.properties.constraints import HANDLE_MARK, places_of
from ...blender.read.trajectory import standing
from ..inputs.sources import capture_source
from ..session import session

HANDLE_SIZE = 0.25
"""In body heights: about a stance."""


def add_place(
    scene: Scene, rig: Object, frame: int, handle: Object | None = None
) -> TimelineMarker:
    """Have a rig stand at an object in a frame or, with none, where it stands now.

    It replaces a place that the frame had.
    """
    handle = handle or _new_handle(scene, rig)
    for old in [marker for marker in places_of(scene, rig) if marker.frame == frame]:
        if pin_of(old).handle == handle:
            return old
        remove_place(scene, old)
    marker = scene.timeline_markers.new(handle.name, frame=frame)
    place = pin_of(marker)
    place.is_place, place.rig, place.handle = True, rig, handle
    if scene.is_editable:
        state_of(scene).rig = rig  # So that the panel stays while the handle is selected.
    return marker


def remove_place(scene: Scene, marker: TimelineMarker) -> None:
    """Delete a place's marker, and its handle if that is the add-on's and serves no other."""
    handle = pin_of(marker).handle
    pin_of(marker).handle = None
    scene.timeline_markers.remove(marker)
    if handle and handle.get(HANDLE_MARK) and handle.users <= 1:
        bpy.data.objects.remove(handle)


def first_frame(scene: Scene, rig: Object) -> int:
    """The frame at which a rig's result will begin."""
    setup = setup_of(rig)
    if setup.use_range or setup.kind.missing(scene):
        return setup.frame_start if setup.use_range else scene.frame_start
    context = ControlContext(scene, rig, capture_source(scene, rig), session.memos, None)
    return setup.kind.read(context).frames.start


def _new_handle(scene: Scene, rig: Object) -> Object:
    source = capture_source(scene, rig)
    names = (f"Place {number}" for number in count(1))
    handle = bpy.data.objects.new(next(n for n in names if n not in bpy.data.objects), None)
    handle.matrix_world = Matrix(standing(rig, source).tolist())
    handle.empty_display_size = HANDLE_SIZE * source.anatomy.height
    handle.show_name = handle.show_in_front = handle[HANDLE_MARK] = True
    scene.collection.objects.link(handle)
    return handle
