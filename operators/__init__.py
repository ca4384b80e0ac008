"""Thin operators: each reads the context, and calls the job."""

from contextlib import ExitStack

from ..blender.registering import add_classes, classes_in
from . import (
    align,
    cast,
    clips,
    controls,
    example,
    keyframes,
    layers,
    moves,
    pins,
    route,
    solver,
    song,
    source,
    takes,
)

CLASSES = classes_in(
    *(align, cast, clips, controls, example, keyframes, layers, moves),
    *(pins, route, solver, song, source, takes),
)


def register(undo: ExitStack) -> None:
    """Register the operators."""
    add_classes(undo, CLASSES)
