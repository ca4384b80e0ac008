"""What belongs to a scene, or to this run of Blender alone."""

from collections.abc import Callable
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Object

from .. import props
from ..access import state_of
from ..stubs import Context

ENERGY_PATH, ENERGY_RANGE = "mamm.energy", (0.1, 3.0)


class SceneState(bpy.types.PropertyGroup):
    """`Scene.mamm`."""

    format_version: IntProperty()
    rig: props.link(
        "Rig",
        "The armature to align while something else, such as a sketch, is active",
        Object,
        poll=lambda _, candidate: candidate.type == "ARMATURE",
    )
    energy: props.real(
        "Energy",
        "How big the moves are. Key it to shape a take, in place of the song's loudness",
        1.0,
        min=ENERGY_RANGE[0],
        max=ENERGY_RANGE[1],
        soft_min=0.5,
        soft_max=2,
        options={"ANIMATABLE"},
    )
    pen: StringProperty(description="JSON: the user's stroke placement, while a route is drawn")
    redo_start: props.whole("Start", "The first frame to solve again", 1)
    redo_end: props.whole("End", "The last frame to solve again", 60)
    show_overlays: props.flag(
        "Overlays",
        "Show the beats and the footfalls, and tint lines by the part of the source",
        default=True,
    )


def rig_of(context: Context) -> Object | None:
    """The armature that is meant: the active one, the scene's choice, or the only one."""
    active, scene = context.view_layer.objects.active, context.scene
    if active and active.type == "ARMATURE":
        return active
    rigs = [candidate for candidate in scene.objects if candidate.type == "ARMATURE"]
    for rig in (active.find_armature() if active else None, state_of(scene).rig):
        if rig in rigs:
            return rig
    return rigs[0] if len(rigs) == 1 else None


class Suggestion(bpy.types.PropertyGroup):
    """A pose that Suggest Poses found."""

    action: StringProperty()
    source_frame: IntProperty()
    icon: IntProperty()


class Offer(bpy.types.PropertyGroup):
    """A move that Find Swaps found. `name` is its action's."""

    source_frame: IntProperty()
    mirrored: BoolProperty()


class FoundTempo(bpy.types.PropertyGroup):
    """What Find Tempo found in a clip, or 0. `name` is the action's."""

    tempo: FloatProperty()


class WindowState(bpy.types.PropertyGroup):
    """`WindowManager.mamm`, which is neither saved nor undone."""

    on_live: ClassVar[Callable[[], None]]
    """Set by live mode."""

    live: props.flag(
        "Live",
        "Align again after every edit, into one preview take",
        update=lambda _, __: WindowState.on_live(),
    )
    suggestions: CollectionProperty(type=Suggestion)
    move_frame: props.whole("Move", "A frame of the move that is selected")
    swaps: CollectionProperty(type=Offer)
    swaps_for: StringProperty(description="The take and the frames that the swaps were found for")
    swap_on_show: IntProperty(description="Which of the swaps was last previewed")
    tempos: CollectionProperty(type=FoundTempo)
