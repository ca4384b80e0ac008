"""Follows bones through a renaming, which Blender does only for the actions that are assigned."""

import numpy as np
from bpy.types import Object

from ..stubs import armature_of

Known = dict[str, list[float] | str]
"""By each name that a bone has had: its head and tail at rest, or else its next name."""


def known_bones(rig: Object, before: Known) -> Known:
    """What was known, brought up to date. A new name where a lost one lay is the same bone."""
    bones = armature_of(rig).bones
    now = {bone.name: [*bone.head_local[:], *bone.tail_local[:]] for bone in bones}
    new = [name for name in now if not isinstance(before.get(name), list)]
    known: Known = {name: later for name, later in before.items() if isinstance(later, str)}
    for name, ends in before.items():
        if new and name not in now and isinstance(ends, list):
            gaps = np.linalg.norm(np.subtract([now[other] for other in new], ends), axis=1)
            if gaps.min() < bones[new[gaps.argmin()]].length / 2:
                known[name] = new.pop(gaps.argmin())
    return known | now


def new_names(rig: Object, before: Known) -> dict[str, str]:
    """The present name of each bone that has had another."""
    if before.keys() <= set(armature_of(rig).bones.keys()):
        return {}
    known, names = known_bones(rig, before), {}
    for old in known:
        name = old
        while isinstance(later := known.get(name), str):
            names[old] = name = later
    return names
