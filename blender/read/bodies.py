"""Reads rigs for retargeting: the one that takes the clips, and those that give them."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Action, Object

from ...core import limits
from ...core.body.flesh import Flesh
from ...core.maths import Array, evenly, linear, rotations
from ...core.retarget.character import Character, character_of
from ...core.rig import Pairs, Pose, Resting, continuity
from ...core.rig.mirror import opposites
from ..animation import Curves, frame_range, layout_of, read_pose
from .evaluator import Evaluator
from .skin import skin_of

SURVEY_FRAMES = 48
"""Frames of a rig's motion from which its body is read."""
FEWEST_SHAPES = 5
"""Where this many bones have shapes of their own, only those are meant to be posed."""


@dataclass(frozen=True)
class Performer:
    """A rig that gives clips."""

    flesh: Flesh
    clips: list[tuple[Pose, Array]]
    """Each one's poses, and their world matrices."""


def character(
    rig: Object, own: tuple[Action, Curves] | None, sides: Pairs, resting: Resting, fps: float
) -> Character:
    """A rig that takes clips. Its `own` action shows how it bends, and where its floor is."""
    keys = {at: curve for at, curve in own[1].items() if not at[0]} if own else {}
    layout = layout_of((rig,), [keys], resting)
    skeleton, rest = layout.skeleton, read_pose(layout, {}, np.zeros(1))
    with Evaluator(rig, layout, resting) as evaluator:
        frames = (
            np.linspace(*frame_range(own[0], keys.values()), SURVEY_FRAMES) if own else np.zeros(0)
        )
        worlds = []
        if own:
            pose = read_pose(layout, keys, frames)
            worlds.append(evaluator.world(pose))
            rest.location[0, 0], rest.rotation[0, 0] = pose.location[0, 0], pose.rotation[0, 0]
            rest.scale[0, 0] = pose.scale[0, 0]
        placed = skeleton.offset[0] @ skeleton.local(rest, 0)
        world = np.concatenate([placed[:, None] @ skeleton.rest, *worlds])
        flesh = Flesh(skeleton, skin_of(rig, skeleton), world)
        given, free = opposites(skeleton, sides), _free(rig, skeleton.names)
        return character_of(layout, rest, flesh, given, free, evaluator.world, fps)


def performer(
    rig: Object, clips: dict[Action, Curves], rate: float, fps: float, whole: bool
) -> Performer:
    """Some actions of one frame rate, at another. Unless they are `whole`, they lose a T-pose."""
    layout, read = layout_of((rig,), list(clips.values()), {}), []
    with Evaluator(rig, layout, {}) as evaluator:
        for action, keys in clips.items():
            first, last = frame_range(action, keys.values())
            frames = (last - first) * max(fps / rate, 1)
            limits.check(frames, limits.SOURCE_FRAMES, "source frames", "Trim the clip.")
            pose = read_pose(layout, keys, np.linspace(first, last, round(last - first) + 1))
            joints = layout.skeleton.world(pose)[:, 1:, :3, 3]
            rows = _rows(joints, last - first, rate, fps, whole)
            pose = _resampled(pose, rows)
            read.append((pose, evaluator.world(pose, round(first + rows[0]) if rate == fps else 0)))
    skeleton, each = layout.skeleton, -(-SURVEY_FRAMES // len(read))
    samples = [world[evenly(len(world), each)] for _, world in read]
    world = np.concatenate([samples[0][:1, :1] @ skeleton.rest, *samples])
    return Performer(Flesh(skeleton, skin_of(rig, skeleton), world), read)


def _rows(joints: Array, span: float, rate: float, fps: float, whole: bool) -> Array:
    """The rows of a clip that play at another rate. A cycle keeps its ends, and so still closes."""
    # Resampling would blend a T-pose into the frames beside it, where it is harder to find.
    start, last = continuity.unbroken(joints, rate)[0][0], len(joints) - 1
    first = 0 if whole else start
    frames = (span - first) * fps / rate
    if continuity.cycle(joints, joints[[0, -1]], span, rate):
        return np.linspace(first, last, round(frames) + 1)
    rows = first + np.arange(int(frames + 0.01) + 1) * rate / fps * last / max(span, 1e-9)
    return rows.clip(start, last)


def _resampled(pose: Pose, rows: Array) -> Pose:
    rotation = rotations.unit(linear(rotations.continuous(pose.rotation), rows))
    location, scale, extras = (linear(v, rows) for v in (pose.location, pose.scale, pose.extras))
    return Pose(location, rotation, scale, extras, pose.switches[rows.astype(int)])


def _free(rig: Object, names: tuple[str, ...]) -> Array:
    """(nodes, 6): the axes along and about which each bone is meant to be posed."""
    bones = [rig.pose.bones[name] for name in names[1:]]
    is_shaped = np.array([bool(bone.custom_shape) for bone in bones])
    free = ~np.array([[*bone.lock_location[:], *bone.lock_rotation[:]] for bone in bones])
    if len({bone.custom_shape for bone in bones}) > FEWEST_SHAPES:
        free &= is_shaped[:, None]
    return np.r_[np.zeros((1, 6), bool), free]
