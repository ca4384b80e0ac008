"""The add-on's preferences."""

from collections.abc import Callable
from typing import ClassVar

import bpy
from bpy.props import IntProperty

from .. import props
from ..stubs import Context
from .version import FORMAT_VERSION

ADDON = __name__.rsplit(".", 3)[0]


def _stamp(preferences: "Preferences", _: object) -> None:
    preferences.format_version = max(preferences.format_version, FORMAT_VERSION)


class Preferences(bpy.types.AddonPreferences):
    """Where the solver runs, and where it is installed from."""

    bl_idname = ADDON
    painter: ClassVar[Callable[..., None] | None] = None
    """Set by the interface, which knows of the worker."""

    format_version: IntProperty()
    python: props.text(
        "Solver's Python",
        "A Python, 3.11 or later, with torch and librosa. Empty means Blender's own",
        subtype="FILE_PATH",
        update=_stamp,
    )
    wheel_folder: props.text(
        "Install From",
        "A folder of wheels to install the solver from, offline. Empty means online",
        subtype="DIR_PATH",
        update=_stamp,
    )

    def draw(self, context: Context) -> None:
        if Preferences.painter:
            Preferences.painter(self.layout, self)


def preference(name: str) -> str:
    """A path from the preferences. A script that registers the package itself has none."""
    addon = bpy.context.preferences.addons.get(ADDON)
    path = getattr(addon.preferences, name, "") if addon else ""
    return bpy.path.abspath(path) if path else ""
