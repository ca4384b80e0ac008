"""Plays a rig in Blender, for the tools and the tests."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NoReturn

import bpy
import numpy as np

import mamm
from mamm.blender.read.capture import Captures
from mamm.core.maths.series import Array
from mamm.job.session import session


def bones_over(rig: Any, frames: Iterable[float]) -> Array:
    """(frames, bones, 2, 3): the heads and tails of the deforming bones, in the world."""
    scene, seen = bpy.context.scene, []
    deforms = np.array([bone.bone.use_deform for bone in rig.pose.bones])
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=float(frame % 1))
        ends, world = np.empty((2, len(deforms), 3), np.float32), np.array(rig.matrix_world)
        for name, values in zip(("head", "tail"), ends, strict=True):
            rig.pose.bones.foreach_get(name, values.ravel())
        seen.append(ends.swapaxes(0, 1)[deforms] @ world[:3, :3].T + world[:3, 3])
    return np.array(seen)


def joints(rig: Any, frames: Iterable[float] | None = None) -> Array:
    """The bones' tails in some frames, or else over the active action at 30 frames a second."""
    if frames is None:
        render, (first, last) = bpy.context.scene.render, rig.animation_data.action.frame_range
        frames = np.arange(first, last + 1e-3, render.fps / render.fps_base / 30)
    return bones_over(rig, frames)[:, :, 1]


def empty_scene(fps: int = 30) -> Any:
    """Start again from an empty file."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps
    return bpy.context.scene


def forget_source() -> None:
    """Have the next Align read its clips afresh."""
    session.memos = replace(session.memos, source=Captures())


def leave(code: int = 0) -> NoReturn:
    """End a tool. The bpy wheel can hang on a normal exit."""
    mamm.unregister()
    sys.stdout.flush()
    os._exit(code)
