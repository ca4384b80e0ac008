"""Pins, places and hits, which live on timeline markers, and soft keyframes."""

import bpy
from bpy.types import Action, Object, Scene, TimelineMarker

from ...core.errors import MammError
from .. import props
from ..access import pin_of, setup_of
from ..animation import addressed, curves
from ..read.figure import stick_figures
from ..stubs import object_of

FIGURE_MARK, HANDLE_MARK = "mamm_figure", "mamm_place"


class MarkerPin(bpy.types.PropertyGroup):
    """What holds at a marker: a pin's source frame, a place, or a hit."""

    is_pin: props.flag("Pin", "Hold a pose at this marker")
    rig: props.link("Rig", "The rig that is pinned; if none, any", Object)
    action: props.link(
        "Action", "Where the pose comes from: any action, or if none, the source", Action
    )
    source_frame: props.whole("Source Frame", "The frame that plays at the marker", 1)
    mirrored: props.flag("Flipped", "Swap the pose's left and right")
    length: props.whole("Frames", "How many frames play from there, unchanged", 1, min=1)
    is_place: props.flag("Place", "Stand at an object at this marker")
    handle: props.link("Object", "Where the body stands. Move it like any other", Object)
    use_facing: props.flag("Facing", "Face the object's -Y there", default=True)
    is_hit: props.flag("Hit", "Land an accent of a move on this marker")


def pins_of(scene: Scene, rig: Object) -> list[TimelineMarker]:
    """The markers that pin a rig, in order of time."""
    return [marker for marker in _markers_of(scene, rig) if pin_of(marker).is_pin]


def places_of(scene: Scene, rig: Object) -> list[TimelineMarker]:
    """The markers at which a rig stands somewhere, in order of time."""
    return [marker for marker in _markers_of(scene, rig) if pin_of(marker).is_place]


def hits_of(scene: Scene, rig: Object) -> list[TimelineMarker]:
    """The markers on which a rig lands an accent, in order of time."""
    return [marker for marker in _markers_of(scene, rig) if pin_of(marker).is_hit]


def _markers_of(scene: Scene, rig: Object) -> list[TimelineMarker]:
    markers = (marker for marker in scene.timeline_markers if pin_of(marker).rig in (None, rig))
    return sorted(markers, key=lambda marker: marker.frame)


def _redraw_handle(keyframe: "SoftKeyframe", _: object) -> None:
    # A take's record of a keyframe names the same handle, and must leave it alone.
    if keyframe in list(setup_of(object_of(keyframe)).keyframes):
        keyframe.shape_handle()


class SoftKeyframe(bpy.types.PropertyGroup):
    """A source pose that is drawn to one place in the control, or kept out."""

    action: props.link(
        "Clip",
        "The source clip that holds the pose; if none, the first",
        Action,
        update=_redraw_handle,
    )
    source_frame: props.whole("Source Frame", "The pose", 1, update=_redraw_handle)
    mirrored: props.flag("Flipped", "Swap the pose's left and right. It needs Mirror Clips on")
    frame: props.whole(
        "At Frame",
        "The pose is drawn to this moment of the control, and to all that are like it",
        1,
    )
    handle: props.link(
        "Handle",
        "The object that marks the pose's place on a sketch. Move it like any other",
        Object,
    )
    strength: props.real("Strength", "How hard the pose pulls", 1.0, min=0, max=10, soft_max=3)
    avoid: props.flag("Avoid", "Keep this pose out of the result")

    @property
    def has_figure(self) -> bool:
        """Whether its handle is a stick figure of the add-on's, rather than the user's object."""
        return bool(
            self.handle and self.handle.type == "MESH" and self.handle.data.get(FIGURE_MARK)
        )

    def shape_handle(self) -> None:
        """Make a handle that is a stick figure show the pose."""
        rig = object_of(self)
        action = self.action or next(iter(setup_of(rig).source_actions()), None)
        if not (action and self.has_figure):
            return
        try:
            clip = addressed(0, action, curves.slot_for(action, rig))
            lines = stick_figures(rig, clip, [self.source_frame], setup_of(rig).rest_values())[0]
        except MammError:
            return  # Align reports it; an update callback cannot show a message.
        points = [(x, y, 0) for x, y in lines.reshape(-1, 2)]
        self.handle.data.clear_geometry()
        self.handle.data.from_pydata(points, [(i, i + 1) for i in range(0, len(points), 2)], [])
