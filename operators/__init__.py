"""Thin operators: each reads the context, and calls the job."""

from contextlib import ExitStack

from ..blender.registering import add_classes
from . import align, controls, example, keyframes, moves, pins, route, solver, song, source, takes

CLASSES = tuple(
    cls
    for module in (
        align,
        controls,
        example,
        keyframes,
        moves,
        pins,
        route,
        solver,
        song,
        source,
        takes,
    )
    for cls in module.CLASSES
)


def register(undo: ExitStack) -> None:
    """Register the operators."""
    add_classes(undo, CLASSES)
