"""Tells whether anything that a capture came from has changed."""

from collections.abc import Iterator
from dataclasses import fields, replace

import bpy
import numpy as np
from bpy.types import Object

from .. import curves
from ..channels import Layout
from .entries import Entry, Options


def fingerprint(rig: Object, layout: Layout, entries: list[Entry], options: Options) -> bytes:
    """Bytes that differ whenever the capture would."""
    skeleton = layout.skeleton
    parts: list[object] = [
        replace(options, resting={}),
        layout.extras,
        layout.switches,
        layout.groups,
    ]
    parts += [np.asarray(getattr(skeleton, field.name)).tobytes() for field in fields(skeleton)]
    parts += [layout.unkeyed.tobytes(), layout.keyed.tobytes()]
    for entry in entries:
        parts += [entry.action.name, entry.action.session_uid, entry.frames, entry.left_out]
        parts += [entry.weight, entry.may_be_short, curves.fingerprint(entry.curves.values())]
    if layout.skeleton.driven.any():
        parts += _mechanism(rig, layout)
    return repr(parts).encode()


def _mechanism(rig: Object, layout: Layout) -> Iterator[object]:
    """The constraints, drivers and unkeyed properties that decide where driven bones go."""
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    animated = {extra.address[1] for extra in layout.extras + layout.switches}
    animated |= {curve.data_path for curve in drivers}
    for curve in drivers:
        yield curve.data_path, curve.mute, curve.driver.expression
    for bone in (rig, *rig.pose.bones):
        path = "" if bone == rig else bone.path_from_id()
        for name, value in bone.items():
            if (
                isinstance(value, int | float)
                and f'{path}["{bpy.utils.escape_identifier(name)}"]' not in animated
            ):
                yield name, value
        for constraint in bone.constraints:
            path = constraint.path_from_id()
            for prop in constraint.bl_rna.properties:
                name = prop.identifier
                if not prop.is_readonly and f"{path}.{name}" not in animated and name != "enabled":
                    value = getattr(constraint, name)
                    yield np.array(value).tolist() if getattr(prop, "is_array", False) else value
