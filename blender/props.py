"""Declares the properties that a user sees. Each has a name and a tooltip."""

from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from .stubs import untyped


def flag(name: str, description: str, default: bool = False, **more: object) -> object:
    """A checkbox."""
    return untyped(BoolProperty)(name=name, description=description, default=default, **more)


def whole(name: str, description: str, default: int = 0, **more: object) -> object:
    """A whole number."""
    return untyped(IntProperty)(name=name, description=description, default=default, **more)


def real(name: str, description: str, default: float, **more: object) -> object:
    """A number that may have a fraction."""
    return untyped(FloatProperty)(name=name, description=description, default=default, **more)


def text(name: str, description: str, **more: object) -> object:
    """A string."""
    return untyped(StringProperty)(name=name, description=description, **more)


def link(name: str, description: str, kind: type, **more: object) -> object:
    """A data-block."""
    return untyped(PointerProperty)(name=name, description=description, type=kind, **more)
