"""Thin operators: each reads the context, and calls the job."""

import bpy

from . import align, controls, example, keyframes, pins, solver, source, takes

CLASSES = tuple(
    cls
    for module in (align, controls, example, keyframes, pins, solver, source, takes)
    for cls in module.CLASSES
)

register, unregister = bpy.utils.register_classes_factory(CLASSES)
