"""MAMM for Blender: one clip and a control become a new action.

The worker loads this package too, and has no Blender, so nothing is imported until it is needed.
"""

from types import ModuleType


def _layers() -> tuple[ModuleType, ...]:
    from . import cli, job, operators, ui
    from .blender import properties

    return properties, job, operators, ui, cli


def register() -> None:
    """Add the add-on's properties, operators, panels and command to Blender."""
    for layer in _layers():
        layer.register()


def unregister() -> None:
    """Take them away again, and end the worker."""
    for layer in reversed(_layers()):
        layer.unregister()
