"""What a .blend and the preferences store."""

from contextlib import ExitStack

import bpy
from bpy.props import PointerProperty
from bpy.types import Object, PropertyGroup, Scene

from ..access import setup_of
from ..animation import polish
from ..controls import table
from ..registering import add_classes, add_handler, classes_in
from ..stubs import untyped
from . import (
    cast,
    constraints,
    layers,
    migration,
    preferences,
    scene,
    settings,
    setup,
    skeletons,
    source,
    take,
    version,
)
from .constraints import hits_of, pins_of, places_of
from .layers import Layer
from .scene import lead_of, rig_of
from .settings import Settings, Snapshot, by_uid, length_of, plain, recall, snapshot
from .setup import Setup
from .source import SourceClip
from .take import Moment, Take, TakeMove, TakePin

CLASSES = classes_in(
    *table.MODULES, source, layers, cast, constraints, take, skeletons, setup, scene, preferences
)
OWNERS: dict[type, type[PropertyGroup]] = {
    Object: setup.Setup,
    Scene: scene.SceneState,
    bpy.types.TimelineMarker: constraints.MarkerPin,
    bpy.types.WindowManager: scene.WindowState,
}
LIST_OVERRIDE = ("USE_INSERTION", "NO_PROPERTY_NAME")
"""By name, Blender would confuse the items that share one, and lose them from the file."""


def register(undo: ExitStack) -> None:
    """Register the property groups, each under `mamm` on its owner. Files outlast that."""
    for cls in CLASSES:
        _mark_as_settings(cls)
    add_classes(undo, CLASSES)
    for owner, cls in OWNERS.items():
        untyped(owner).mamm = PointerProperty(type=cls, override={"LIBRARY_OVERRIDABLE"})
        undo.callback(delattr, owner, "mamm")
    add_handler(undo, _before_saving, "save_pre")
    add_handler(undo, _after_change, "depsgraph_update_post")
    migration.register(undo)


def _after_change(_: object, graph: bpy.types.Depsgraph) -> None:
    for rig in (update.id.original for update in graph.updates if update.id):
        if isinstance(rig, bpy.types.Object) and rig.type == "ARMATURE" and rig.is_editable:
            polish.give_way(rig, setup_of(rig).polish)


def _before_saving(*_: object) -> None:
    version.stamp()
    # Blender 5 drops an override's settings unless the linked rig has each group to compare them
    # with, and reading a group makes it.
    rigs = [o for o in bpy.data.objects if o.type == "ARMATURE" and o.override_library]
    for rig in rigs:
        settings.plain(untyped(rig.override_library).reference.mamm)


def _mark_as_settings(cls: type) -> None:
    """Let a linked rig's override keep every property, and let none be keyed unless it says so.

    A key on a setting would land in the rig's own action, which is the source.
    """
    for base in cls.__mro__:
        for prop in getattr(base, "__annotations__", {}).values():
            if hasattr(prop, "keywords"):
                is_list = prop.function is bpy.props.CollectionProperty
                prop.keywords["override"] = {"LIBRARY_OVERRIDABLE", *LIST_OVERRIDE * is_list}
                prop.keywords.setdefault("options", set())
