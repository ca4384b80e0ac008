"""A copy of a rig in a scene of its own, where Blender plays poses with no mesh to deform."""

import re
from contextlib import ExitStack
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import ID, Object

from ...core.maths import Array
from ...core.rig import Address, Layout, Pose, Resting
from ..animation import actions, curves, mechanisms, owners_of, restore
from ..stubs import armature_of, untyped

SHAPE_KEYS = re.compile(r"(?:(.*shape_keys)\.)?(key_blocks\[.*)")
INVERSES = ("matrix_parent_inverse", "matrix_inverse")


class Stage:
    """The copy, and copies of the objects that ride on the rig and move it in turn."""

    def __init__(self, rig: Object, layout: Layout, resting: Resting, until: ExitStack) -> None:
        self._layout, self._resting = layout, resting
        self._scene, self._action = bpy.data.scenes.new(".MAMM"), bpy.data.actions.new(".MAMM")
        made: list[ID] = [self._scene, self._action]
        until.callback(bpy.data.batch_remove, made)
        self._copy, armature = rig.copy(), armature_of(rig).copy()
        made += [self._copy, armature]
        armature.pose_position = "POSE"
        self._copy.data, self._copy.hide_viewport = armature, False
        for owner in (self._copy, armature):
            animation = owner.animation_data_create()
            animation.action, animation.use_nla = None, False
            animation.action_blend_type, animation.action_influence = "REPLACE", 1
        for bone in self._copy.pose.bones:
            bone.custom_shape = None
        self._shape_keys = self._stand_in_for_shape_keys(rig)
        copies: dict[ID, ID] = {rig: self._copy, armature_of(rig): armature}
        read = [getattr(*link) for owner in copies.values() for link in mechanisms.links(owner)]
        for block in mechanisms.sources_of((b for b in read if b not in made), rig):
            if isinstance(block, Object) and mechanisms.rides_on(block, rig):
                made.append(copies.setdefault(block, block.copy()))
        for copy in copies.values():
            _relink(copy, copies)
        self._scene.collection.objects.link(self._copy)

    def play(self, pose: Pose, frames: Array) -> tuple[Array, Array]:
        """The object's matrix and its bones', with each pose in one of some rising whole frames."""
        copy, skeleton = self._copy, self._layout.skeleton
        tracks = [
            replace(track, address=self._shape_keys.get(track.address, track.address))
            for track in self._layout.tracks(pose)
        ]
        owners = copy, armature_of(copy)
        restore(copy, self._resting)
        actions.write(self._action, owners, [t for t in tracks if t.address[0] <= 1], 0)
        for owner in owners:
            actions.assign(owner, self._action, curves.slot_for(self._action, owner))
            is_spaced = frames[-1] != len(frames) - 1 or frames[0]
            for curve in curves.playing(owner) if is_spaced else ():
                keys = curves.key_values(curve)
                keys[:, 0] = frames[keys[:, 0].astype(int)]
                curve.keyframe_points.foreach_set("co", keys.ravel())
                curve.update()
        placed = np.empty((len(pose), 4, 4), np.float32)
        posed = np.empty((len(pose), len(skeleton) - 1, 4, 4), np.float32)
        for row, frame in enumerate(frames.tolist()):
            self._scene.frame_set(frame)
            graph = self._scene.view_layers[0].depsgraph
            assert graph
            played = copy.evaluated_get(graph)
            played.pose.bones.foreach_get("matrix", posed[row].ravel())
            placed[row] = played.matrix_world
        order = {name: number for number, name in enumerate(played.pose.bones.keys())}
        return placed, posed[:, [order[name] for name in skeleton.names[1:]]].swapaxes(-1, -2)

    def _stand_in_for_shape_keys(self, rig: Object) -> dict[Address, Address]:
        """Have drivers read a property of the copy, in place of a shape key that the clips key."""
        channels = {extra.address for extra in self._layout.extras + self._layout.switches}
        owners, moved = owners_of(rig), dict[Address, Address]()
        for target, name in list(mechanisms.links(self._copy)):
            if name != "id" or not (found := SHAPE_KEYS.fullmatch(untyped(target).data_path)):
                continue
            block = untyped(target).id
            data = getattr(block, "data", block)
            keys = getattr(data, "shape_keys", 0) if found[1] else block
            if keys in owners and (address := (owners.index(keys), found[2], 0)) in channels:
                _, path, _ = moved.setdefault(address, (0, f'[".MAMM {len(moved)}"]', 0))
                self._copy[path[2:-2]] = 0.0
                variable = untyped(target)
                variable.id_type, variable.id, variable.data_path = "OBJECT", self._copy, path
        return moved


def _relink(block: ID, copies: dict[ID, ID]) -> None:
    """Point a copy at the other copies. Blender would reset the inverse matrices as it did so."""
    for holder, name in list(mechanisms.links(block)):
        if getattr(holder, name) in copies:
            kept = {n: getattr(holder, n).copy() for n in INVERSES if hasattr(holder, n)}
            for prop, value in {name: copies[getattr(holder, name)], **kept}.items():
                setattr(holder, prop, value)
