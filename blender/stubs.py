"""Types for what Blender's stubs leave loose, and the few places where they are wrong."""

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import bpy
from bpy.types import Armature, Key, Object, Scene, ViewLayer, WindowManager

Owner: TypeAlias = Object | Armature | Key
"""A data-block that a take keys."""
Owners: TypeAlias = tuple[Object, *tuple[Owner, ...]]
"""A rig, then its armature and its meshes' shape keys."""
Outcome: TypeAlias = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH"]]
"""What an operator returns."""

if TYPE_CHECKING:

    class Context(bpy.types.Context):
        """A context with a file open, in which these members are never None."""

        scene: Scene
        view_layer: ViewLayer
        window_manager: WindowManager

    from bpy.stub_internal.rna_enums import IconItems

    Icon: TypeAlias = IconItems

    # Blender reads a mix-in's properties only if it is no subclass of its own types.
    OperatorMixin = bpy.types.Operator
    PanelMixin = bpy.types.Panel
    GroupMixin = bpy.types.PropertyGroup
    ListMixin = bpy.types.UIList
else:
    Context, Icon = bpy.types.Context, str
    OperatorMixin = PanelMixin = GroupMixin = ListMixin = object


def current_context() -> Context:
    """`bpy.context`."""
    return cast("Context", bpy.context)


def object_of(data: "bpy.types.bpy_struct") -> Object:
    """The object that a property group or a pose bone belongs to."""
    return cast("Object", data.id_data)


def armature_of(rig: Object) -> Armature:
    """A rig's data."""
    return cast("Armature", rig.data)


def fps_of(scene: Scene) -> float:
    """A scene's frames a second."""
    return scene.render.fps / scene.render.fps_base


def untyped(value: object) -> Any:
    """A value whose stub is missing or wrong, such as an importer's operator."""
    return value
