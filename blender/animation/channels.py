"""Reads a rig's channels, and the F-curves that key them."""

import numpy as np
from bpy.types import FCurve, Object, PoseBone

from ...core.maths import Array
from ...core.rig import Pose, Skeleton
from ...core.rig.layout import (
    LOCATION,
    ROTATION,
    SCALE,
    TRANSFORMS,
    Address,
    Extra,
    Layout,
    Resting,
    Track,
    bone_path,
    cells_of,
    rotation_property,
    to_quaternion,
)
from ..stubs import Owners
from . import curves
from .armature import skeleton_of
from .mechanisms import Keyed, drivers_of

Curves = dict[Address, FCurve]


def layout_of(owners: Owners, clips: list[Curves], resting: Resting) -> Layout:
    """The channels that these clips play on a rig."""
    rig = owners[0]
    found = {address: curve for clip in reversed(clips) for address, curve in clip.items()}
    object_keyed = any(owner == 0 and path in TRANSFORMS for owner, path, _ in found)
    skeleton = skeleton_of(rig, by_path(clips))
    nodes = [rig, *(rig.pose.bones[name] for name in skeleton.names[1:])]
    unkeyed = np.array([_raw(node) for node in nodes], np.float32)
    defaults = np.array([_default(mode) for mode in skeleton.modes], np.float32)
    keyed = np.zeros(unkeyed.shape, bool)
    for address, cell in cells_of(skeleton).items():
        keyed[cell] = address in found
        unkeyed[cell] = resting.get(address[1], {}).get(str(address[2]), unkeyed[cell])
    unkeyed[keyed] = defaults[keyed]
    if not object_keyed:
        unkeyed[0] = defaults[0]
    groups = {address: curve.group.name for address, curve in found.items() if curve.group}
    return Layout(skeleton, unkeyed, keyed, *_others(owners, found, skeleton), groups)


def read_pose(layout: Layout, clip: Curves, frames: Array) -> Pose:
    """A clip's pose in some frames."""
    raw = np.repeat(layout.unkeyed[..., None], len(frames), -1)
    for address, curve in clip.items():
        cell = layout.cells.get(address)
        if cell and (cell[0] or layout.keyed[0].any()):
            raw[cell] = curves.sample(curve, frames)
    raw = raw.transpose(2, 0, 1)
    rotation = np.empty((*raw.shape[:2], 4), np.float32)
    for mode in set(layout.skeleton.modes):
        nodes = np.array(layout.skeleton.modes) == mode
        rotation[:, nodes] = to_quaternion(raw[:, nodes, ROTATION], mode)

    def others(channels: tuple[Extra, ...]) -> Array:
        values = np.empty((len(frames), len(channels)), np.float32)
        for column, extra in enumerate(channels):
            curve = clip.get(extra.address)
            values[:, column] = curves.sample(curve, frames) if curve else extra.default
        return values

    location, scale = raw[..., LOCATION].copy(), raw[..., SCALE].copy()
    return Pose(location, rotation, scale, others(layout.extras), others(layout.switches))


def present_tracks(layout: Layout, owners: Owners) -> list[Track]:
    """The value that every channel has now, as tracks of one frame."""
    nodes = {at: node for at, (node, _) in layout.cells.items() if node or layout.keyed[0].any()}
    nodes |= {extra.address: extra.node for extra in layout.extras + layout.switches}
    tracks = []
    for (owner, path, index), node in nodes.items():
        if isinstance(value := curves.value_of(owners[owner], path, index), int | float):
            group = layout.skeleton.names[node]
            tracks.append(Track((owner, path, index), group, np.array([value], float), node))
    return tracks


def by_path(clips: list[Curves]) -> Keyed:
    """The curves that some clips have for the rig itself."""
    keyed: Keyed = {}
    for clip in clips:
        for (owner, path, _), curve in clip.items():
            if not owner:
                keyed.setdefault(path, []).append(curve)
    return keyed


def _raw(node: Object | PoseBone) -> list[float]:
    rotation = [*getattr(node, rotation_property(node.rotation_mode)), 0][:4]
    return [*node.location[:], *rotation, *node.scale[:]]


def _default(mode: str) -> list[float]:
    return [0, 0, 0, mode == "QUATERNION", 0, mode == "AXIS_ANGLE", 0, 1, 1, 1]


def _others(
    owners: Owners, found: Curves, skeleton: Skeleton
) -> tuple[tuple[Extra, ...], tuple[Extra, ...]]:
    """The keyed channels that are not transforms: those that blend, and those that step."""
    drivers = (c.driver for c in drivers_of(owners[0]) if ".constraints[" in c.data_path)
    read_by_constraints = {t.data_path for d in drivers for v in d.variables for t in v.targets}
    transforms = {path + name for path in skeleton.paths for name in TRANSFORMS}
    bones = {path[:-1]: node for node, path in enumerate(skeleton.paths)}
    extras: list[Extra] = []
    switches: list[Extra] = []
    for address, curve in found.items():
        owner, path, index = address
        is_transform = owner == 0 and path in transforms
        value = None if is_transform else curves.value_of(owners[owner], path, index)
        if value is None:
            continue
        node = bones.get(bone_path(path), 0)
        structural = path in read_by_constraints or ".constraints[" in path
        held = (curves.key_values(curve, "interpolation") == curves.CONSTANT).all()
        extra = Extra(address, node, curve.evaluate(curve.range()[0]), structural)
        (switches if structural or held or not isinstance(value, float) else extras).append(extra)
    return tuple(extras), tuple(switches)
