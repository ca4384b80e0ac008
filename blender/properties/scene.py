"""What belongs to a scene, or to this run of Blender alone."""

from collections.abc import Callable
from typing import ClassVar

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Object

from .. import props
from ..access import setup_of, state_of
from ..stubs import Context, object_of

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


def lead_of(rig: Object) -> Object:
    """The rig that leads the cast with which one is playing, or else that one."""
    take = setup_of(rig).active_take
    return object_of(take.leading) if take else rig


class Suggestion(bpy.types.PropertyGroup):
    """A pose that Suggest Poses found."""

    action: StringProperty()
    source_frame: IntProperty()
    icon: IntProperty()


class Offer(bpy.types.PropertyGroup):
    """A move that Find Swaps found. `name` is its action's."""

    source_frame: IntProperty()
    mirrored: BoolProperty()


class Tile(bpy.types.PropertyGroup):
    """A move on the browser's page."""

    on_mark: ClassVar[Callable[["Tile"], None]]
    on_click: ClassVar[Callable[["Tile"], None]]
    """Set by the browser."""

    number: IntProperty()
    name: props.text("Name", "Type a name for this move", update=lambda t, _: Tile.on_mark(t))
    favoured: props.flag("Favour", "Have Align play it more", update=lambda t, _: Tile.on_mark(t))
    banned: props.flag("Ban", "Have Align never play it", update=lambda t, _: Tile.on_mark(t))
    picture: BoolProperty(
        description="Click to put it on the timeline",
        get=lambda _: False,
        set=lambda tile, _: Tile.on_click(tile),
    )


class FoundTempo(bpy.types.PropertyGroup):
    """What Find Tempo found in a clip, or 0. `name` is the action's."""

    tempo: FloatProperty()


class WindowState(bpy.types.PropertyGroup):
    """`WindowManager.mamm`, which is neither saved nor undone."""

    on_live: ClassVar[Callable[[], None]]
    """Set by live mode."""
    on_browse: ClassVar[Callable[[], None]]
    on_page: ClassVar[Callable[[], None]]
    """Set by the browser."""

    live: props.flag(
        "Live",
        "Align again after every edit, into one preview take",
        update=lambda _, __: WindowState.on_live(),
    )
    suggestions: CollectionProperty(type=Suggestion)
    move_frame: props.whole("Move", "A frame of the move that is selected")
    swaps: CollectionProperty(type=Offer)
    tiles: CollectionProperty(type=Tile)
    search: props.text(
        "Search",
        "Show only the moves with these words in their names, or in their clips'",
        options={"TEXTEDIT_UPDATE"},
        update=lambda _, __: WindowState.on_browse(),
    )
    shelf: EnumProperty(
        name="Show",
        description="Which moves the browser shows",
        items=[
            ("FITTING", "Best Fits", "Those that join the selected move's neighbours best", 0),
            ("ALL", "All", "Every move of the clips", 1),
            ("MARKED", "Mine", "Those that you have named, favoured or banned", 2),
        ],
        update=lambda _, __: WindowState.on_browse(),
    )
    page: props.whole(
        "Page", "Of the browser", 1, min=1, update=lambda _, __: WindowState.on_page()
    )
    last_take: IntProperty(description="The action of the take that played before this one")
    tempos: CollectionProperty(type=FoundTempo)
