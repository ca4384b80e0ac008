"""Looks after channels that a take keys and the source does not, such as a root bone's.

Blender leaves such a channel at its last value when another action plays.
"""

from collections.abc import Container

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.rig import Address, Resting
from ...core.rig.layout import TRANSFORMS, rotation_property
from . import actions, curves

SAME = 1e-5
"""Of a value, or of 1: what single precision may change."""


def with_changes(
    rig: Object, resting: Resting, takes: list[tuple[Action | None, range]]
) -> Resting:
    """Some channels' values at rest or, where the user has since set others, those."""
    differing = {
        (path, int(index)): now
        for path, values in resting.items()
        for index, value in values.items()
        if isinstance(now := curves.value_of(rig, path, int(index)), float)
        and not np.isclose(now, value, SAME, SAME)
    }
    played = curves.playing(rig) if differing else []
    for track in rig.animation_data.nla_tracks if differing and rig.animation_data else ():
        for strip in track.strips:
            played += curves.curves_in(strip.action, strip.action_slot)
    changed = {path: dict(values) for path, values in resting.items()}
    for path, index in differing.keys() - {(c.data_path, c.array_index) for c in played}:
        now = differing[path, index]
        # Clearing a transform gives 0 or 1, which a take may well pass through.
        if now in (0, 1) or not any(_gives(rig, *take, path, index, now) for take in takes):
            changed[path][str(index)] = now
    return changed


def channels_of(rig: Object, played: list[FCurve]) -> Resting:
    """The values that some curves' transform channels have now."""
    found = Resting()
    for curve in (curve for curve in played if curve.data_path.endswith(TRANSFORMS)):
        if isinstance(value := curves.value_of(rig, curve.data_path, curve.array_index), float):
            found.setdefault(curve.data_path, {})[str(curve.array_index)] = value
    return found


def unplayed(rig: Object) -> Resting:
    """The values of the transform channels that the rig's action does not key, if not the usual."""
    played, found = {(c.data_path, c.array_index) for c in curves.playing(rig)}, Resting()
    for node in (rig, *rig.pose.bones):
        for name in ("location", rotation_property(node.rotation_mode), "scale"):
            path = node.path_from_id(name)
            for index, value in enumerate(getattr(node, name)):
                if (path, index) not in played and value != _usual(path, index):
                    found.setdefault(path, {})[str(index)] = value
    return found


def under(rig: Object, polish: Action, before: Resting, played: Container[Address]) -> Resting:
    """What the transform channels held `before` polish keyed them, but for some that are played."""
    found = Resting()
    for address in actions.curves_for(polish, (rig,)):
        _, path, index = address
        if path.endswith(TRANSFORMS) and address not in played:
            value = before.get(path, {}).get(str(index), _usual(path, index))
            found.setdefault(path, {})[str(index)] = value
    return found


def _usual(path: str, index: int) -> float:
    ones = {"scale": (0, 1, 2), "rotation_quaternion": (0,), "rotation_axis_angle": (2,)}
    return float(index in ones.get(path.rpartition(".")[2], ()))


def restore(rig: Object, resting: Resting) -> None:
    """Give some channels their values."""
    for path, values in resting.items():
        for index, value in values.items():
            if curves.value_of(rig, path, int(index)) is not None:
                rig.path_resolve(path)[int(index)] = value


def _gives(
    rig: Object, action: Action | None, frames: range, path: str, index: int, value: float
) -> bool:
    """Whether a take may have left a value behind, as it does if it is changed for by hand."""
    if not action:
        return True
    curve = actions.curves_for(action, (rig,)).get((0, path, index))
    at = np.r_[frames, bpy.context.scene.frame_float]
    return bool(curve and np.isclose(curves.sample(curve, at), value, SAME, SAME).any())
