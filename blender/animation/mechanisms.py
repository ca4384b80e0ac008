"""The constraints and drivers that can move a rig, and what they read outside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import bpy
from bpy.types import ID, Constraint, FCurve, Object, PoseBone

from ...core.rig.layout import TRANSFORMS, bone_path
from ..stubs import untyped
from . import curves

AIMS = {"DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK"}
LIMITS = {"LIMIT_LOCATION", "LIMIT_ROTATION", "LIMIT_SCALE", "LIMIT_DISTANCE", "FLOOR"}
POINTERS = ("target", "pole_target", "space_object", "object", "parent")

Keyed = dict[str, list[FCurve]]
"""A rig's curves in the source's clips, by data path."""


@dataclass(frozen=True)
class Mechanism:
    """A constraint or a driver that is switched on at some time."""

    what: str
    """How a message speaks of it."""
    bones: tuple[str, ...]
    """Those that it moves. The first is its owner, and the name of the object itself is empty."""
    reads: tuple[ID, ...]
    """Data-blocks other than the rig."""
    kind: Literal["aim", "limit", "other"] = "other"
    """A limit leaves a bone where its keys put it, as long as they keep within it."""
    reads_time: bool = False


def mechanisms_of(rig: Object, keyed: Keyed) -> list[Mechanism]:
    """Those of a rig, its bones and its armature."""
    drivers = [curve for owner in (rig, rig.data) for curve in drivers_of(owner) if not curve.mute]
    driven, found = {curve.data_path for curve in drivers}, []
    for owner in (rig, *rig.pose.bones):
        for constraint in owner.constraints:
            if _is_on(constraint, keyed, driven):
                found.append(_of_constraint(owner, constraint, keyed, driven))
    for curve in drivers:
        path, driver = curve.data_path, curve.driver
        holder, _, name = path.rpartition(".")
        is_transform = name in TRANSFORMS and holder == bone_path(path) and curve.id_data == rig
        if curves.value_of(untyped(curve.id_data), curve.data_path, curve.array_index) is None:
            continue
        bone = rig.path_resolve(holder).name if is_transform and holder else ""
        targets = [target.id for variable in driver.variables for target in variable.targets]
        found.append(
            Mechanism(
                f'the driver on "{bone}"' if bone else f"the driver on {path}",
                (bone,) * is_transform,
                _outside(targets, rig),
                "limit" if name == "scale" else "other",
                (driver.type == "SCRIPTED" and "frame" in driver.expression)
                or any(variable.type == "CONTEXT_PROP" for variable in driver.variables),
            )
        )
    return found


def drivers_of(block: ID | None) -> list[FCurve]:
    """A data-block's drivers."""
    animation = getattr(block, "animation_data", None)
    return list(animation.drivers) if animation else []


def constraints_of(block: ID) -> list[Constraint]:
    """An object's constraints, and its bones'."""
    if not isinstance(block, Object):
        return []
    owners: list[Object | PoseBone] = [block, *(block.pose.bones if block.pose else ())]
    return [constraint for owner in owners for constraint in owner.constraints]


def links(block: ID) -> Iterator[tuple[object, str]]:
    """Each struct and property by which a data-block depends on another."""
    holders: list[object] = [block, *getattr(block, "modifiers", ())]
    for constraint in constraints_of(block):
        holders += [constraint, *getattr(constraint, "targets", ())]
    for holder in holders:
        yield from ((holder, n) for n in POINTERS if isinstance(getattr(holder, n, None), ID))
    for curve in drivers_of(block):
        for variable in curve.driver.variables:
            yield from ((target, "id") for target in variable.targets if target.id)


def sources_of(blocks: Iterable[ID], rig: Object) -> list[ID]:
    """Some data-blocks and all that they depend on, short of the rig."""
    found, waiting = dict[ID, None](), list(blocks)
    for block in waiting:
        if block not in found and block not in (rig, rig.data):
            found[block] = None
            waiting += [getattr(*link) for link in links(block)]
            parts = getattr(block, "data", None), getattr(block, "shape_keys", None)
            waiting += [part for part in parts if isinstance(part, ID)]
    return list(found)


def rides_on(block: ID, rig: Object) -> bool:
    """Whether a data-block depends on a rig, as a prop in its hand does."""
    return any(
        getattr(*link) in (rig, rig.data) for on in sources_of([block], rig) for link in links(on)
    )


def is_animated(block: ID) -> bool:
    """Whether a data-block has keys, strips or drivers of its own."""
    animation = getattr(block, "animation_data", None)
    return bool(animation and (animation.action or animation.nla_tracks or animation.drivers))


def keyed_spans(block: ID) -> list[tuple[float, float]]:
    """The first and last frames of a data-block's action, and of each of its strips."""
    animation = getattr(block, "animation_data", None)
    if not animation:
        return []
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    own = [tuple(animation.action.frame_range)] if animation.action else []
    return own + [(strip.frame_start, strip.frame_end) for strip in strips]


def _is_on(constraint: Constraint, keyed: Keyed, driven: set[str]) -> bool:
    needs_target = hasattr(constraint, "target") and constraint.type not in {"PIVOT", "ACTION"}
    if needs_target and not untyped(constraint).target:
        return False

    def may_be(name: str, is_on: bool) -> bool | None:
        """Whether keys or a driver ever give a property that truth, or None if it has neither."""
        path = constraint.path_from_id(name)
        if path in driven or path not in keyed:
            return path in driven or None
        return any(
            curve.modifiers or ((curves.key_values(curve)[:, 1] > 0) == is_on).any()
            for curve in keyed[path]
        )

    switched = [may for may in (may_be("mute", False), may_be("enabled", True)) if may is not None]
    weighs = may_be("influence", True)
    return (any(switched) if switched else not constraint.mute) and (
        constraint.influence > 0 if weighs is None else weighs
    )


def _of_constraint(
    owner: Object | PoseBone, constraint: Constraint, keyed: Keyed, driven: set[str]
) -> Mechanism:
    rig, bones = untyped(owner.id_data), [""]
    if isinstance(owner, PoseBone):
        chain = [owner, *owner.parent_recursive] if hasattr(constraint, "chain_count") else [owner]
        skipped = not getattr(constraint, "use_tail", True)
        count = getattr(constraint, "chain_count", 0)
        bones = [link.name for link in chain[: count + skipped if count else None]]
    holders = constraint, *getattr(constraint, "targets", ())
    reads = _outside((getattr(holder, n, None) for holder in holders for n in POINTERS), rig)
    influence = constraint.path_from_id("influence")
    is_whole = constraint.influence == 1 and influence not in keyed and influence not in driven
    what = f'the constraint "{constraint.name}" on "{owner.name}"'
    if constraint.type in LIMITS and is_whole:
        return Mechanism(what, tuple(bones), reads, "limit")
    is_loose = constraint.type in AIMS | LIMITS
    return Mechanism(what, tuple(bones), reads, "aim" if is_loose else "other")


def _outside(blocks: Iterable[object], rig: Object) -> tuple[ID, ...]:
    others = (b for b in blocks if isinstance(b, bpy.types.ID) and b not in (rig, rig.data))
    return tuple(dict.fromkeys(others))
