"""Adds things to Blender, each with the step that takes it out again."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from types import ModuleType

import bpy


def classes_in(*modules: ModuleType) -> list[type]:
    """The classes for Blender that some modules define, in the order of their definitions."""
    found = (value for module in modules for value in vars(module).values())
    names = {module.__name__ for module in modules}
    classes = (cls for cls in found if isinstance(cls, type) and cls.__module__ in names)
    return [cls for cls in dict.fromkeys(classes) if issubclass(cls, bpy.types.bpy_struct)]


def add_classes(undo: ExitStack, classes: Iterable[type]) -> None:
    """Register some classes."""
    for cls in classes:
        bpy.utils.register_class(cls)
        undo.callback(bpy.utils.unregister_class, cls)


def add_handler(undo: ExitStack, handler: Callable[..., None], *events: str) -> None:
    """Have Blender call a function on some of `bpy.app.handlers`, whichever file is open."""
    for handlers in (getattr(bpy.app.handlers, event) for event in events):
        handlers.append(bpy.app.handlers.persistent(handler))
        undo.callback(handlers.remove, handler)


def start_timer(timer: Callable[[], float | None], wait: float = 0, lasts: bool = False) -> None:
    """Start a timer, unless it is running. One that `lasts` goes on when another file opens."""
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=wait, persistent=lasts)


def stop_timer(timer: Callable[[], float | None]) -> None:
    """Stop a timer, if it is running."""
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)
