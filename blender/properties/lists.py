"""Shortens stored lists. On a library override, Blender keeps the items that the library has."""

from typing import TYPE_CHECKING, TypeAlias

from bpy.types import PropertyGroup

from ...core.errors import MammError
from ..stubs import untyped

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop

Items: TypeAlias = "bpy_prop_collection_idprop[PropertyGroup]"


def check_removable(items: Items, index: int) -> None:
    """Refuse an item that the library has. Those come first in a list."""
    override = untyped(items).id_data.override_library
    try:
        linked = override.reference.path_resolve(untyped(items).path_from_id()) if override else ()
    except ValueError:  # The list lies in an item that was added here.
        linked = ()
    if index < len(linked):
        raise MammError(
            f'That would remove what "{override.reference.name}" has from its library, '
            f'"{override.reference.library.name}". Remove it in that file, or make the rig local.'
        )


def resize(items: Items, count: int) -> None:
    """Give a list so many items. Those that stay keep their values."""
    check_removable(items, count)
    for index in reversed(range(count, len(items))):
        items.remove(index)
    for _ in range(count - len(items)):
        items.add()
