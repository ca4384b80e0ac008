"""Tells whether anything that a capture came from has changed."""

from collections.abc import Iterator
from dataclasses import fields

import bpy
import numpy as np
from bpy.types import ID, Object, PoseBone

from ...core.memo import digest
from ...core.rig import Layout
from ..animation import curves, mechanisms
from ..stubs import armature_of, untyped
from .entries import Entry, Options


def of_clip(entry: Entry) -> str:
    """A digest that differs whenever a clip would play differently on one rig."""
    action = entry.action.name, entry.action.session_uid
    settings = entry.frames, entry.left_out, entry.weight, entry.may_be_short
    return digest(repr((action, settings, entry.version, list(entry.curves))))


def of_rig(rig: Object, layout: Layout, options: Options) -> str:
    """A digest that differs whenever one clip would play differently on a rig."""
    skeleton = layout.skeleton
    parts: list[object] = [options.fps, layout.extras, layout.switches, layout.unkeyed.tobytes()]
    parts += [np.asarray(getattr(skeleton, field.name)).tobytes() for field in fields(skeleton)]
    if skeleton.needs_blender or rig.constraints or rig.parent or mechanisms.drivers_of(rig):
        parts += _mechanism(rig, layout)
    return digest(repr(parts))


def _mechanism(rig: Object, layout: Layout) -> Iterator[object]:
    """The constraints, drivers and unkeyed properties that move the rig, and all that they read."""
    channels = layout.extras + layout.switches
    for number, owner in enumerate((rig, armature_of(rig))):
        yield from _settings(owner, {e.address[1] for e in channels if e.address[0] == number})
    links = (link for owner in (rig, rig.data) for link in mechanisms.links(untyped(owner)))
    read = [getattr(*link) for link in links]
    for block in mechanisms.sources_of(read, rig):
        played = curves.playing(untyped(block)) if hasattr(block, "animation_data") else []
        yield block.name, curves.fingerprint(played), mechanisms.keyed_spans(block)
        yield [curve.data_path for curve in played]
        yield from _settings(block, {curve.data_path for curve in played})
        if isinstance(block, Object) and not mechanisms.is_animated(block):
            posed: list[Object | PoseBone] = [block, *(block.pose.bones if block.pose else ())]
            yield np.array([node.matrix_basis for node in posed]).tobytes()
            yield block.parent, block.parent_bone, np.array(block.matrix_parent_inverse).tobytes()


def _settings(block: ID, keyed: set[str]) -> Iterator[object]:
    """A data-block's drivers, and the properties and constraints of it and its bones."""
    drivers = mechanisms.drivers_of(block)
    animated = keyed | {curve.data_path for curve in drivers}
    yield curves.fingerprint(c for c in drivers if c.keyframe_points)
    for curve in drivers:
        yield curve.data_path, curve.mute, curve.driver.type, curve.driver.expression
        for variable in curve.driver.variables:
            for target in variable.targets:
                yield target.id, target.data_path, target.bone_target, target.transform_type
                yield variable.name, variable.type, target.transform_space
    pose = getattr(block, "pose", None)
    for holder in (block, *(pose.bones if pose else ())):
        path = "" if holder == block else holder.path_from_id()
        for name, value in holder.items():
            own = f'{path}["{bpy.utils.escape_identifier(name)}"]'
            if isinstance(value, int | float) and own not in animated:
                yield name, value
    for constraint in mechanisms.constraints_of(block):
        path = constraint.path_from_id()
        switches = {"enabled", "mute"} if f"{path}.enabled" in animated else {"enabled"}
        for prop in constraint.bl_rna.properties:
            name = prop.identifier
            if not prop.is_readonly and f"{path}.{name}" not in animated and name not in switches:
                value = getattr(constraint, name)
                yield np.array(value).tolist() if getattr(prop, "is_array", False) else value
