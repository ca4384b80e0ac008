"""A many-legged rig, and a way to send any rig somewhere on an edit that is laid by hand."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Vector

import rigs
import stage
from mamm.blender.animation import actions
from mamm.blender.animation.actions import owners_of
from mamm.blender.read.trajectory import trajectory_of
from mamm.core.bake.bake import BakePlan, bake
from mamm.core.edit import transitions
from mamm.core.model.edit import Move
from mamm.core.model.problem import Problem, Settings
from mamm.core.travel import timetable


def _crawler(ik=False, pairs=3, period=24, stride=0.4):
    """A beetle with a root bone and splayed legs, walking on the spot toward -Y."""
    rig = bpy.data.objects.new("Crawler", bpy.data.armatures.new("Crawler"))
    bpy.context.scene.collection.objects.link(rig)
    legs = [(side, y) for y in np.linspace(-0.45, 0.45, pairs) for side in (-1, 1)]
    with stage.editing(rig) as bones:

        def add(name, head, tail, parent, deform=True):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent, bone.use_deform = head, tail, parent, deform
            return bone

        root = add("base", (0, 0, 0), (0, 0.3, 0), None, deform=False)
        body = add("body", (0, 0.5, 0.4), (0, -0.5, 0.4), root)
        add("head", (0, -0.5, 0.4), (0, -0.75, 0.7), body)
        for n, (side, y) in enumerate(legs):
            knee, foot = (0.45 * side, y, 0.55), (0.6 * side, y, 0)
            add(f"shin{n}", knee, foot, add(f"thigh{n}", (0.1 * side, y, 0.4), knee, body))
            bones[f"shin{n}"].use_connect = True
            add(f"goal{n}", foot, np.add(foot, (0, 0.1, 0)), root, deform=False)
    bones, rows = rig.pose.bones, np.arange(period + 1)
    bob = 0.015 * np.sin(4 * np.pi * rows / period)
    rest = bones["body"].bone.matrix_local.to_3x3().inverted()
    stage.key(rig, 'pose.bones["body"].location', [rest @ Vector((0, 0, z)) for z in bob])
    for n in range(len(legs)):
        ahead, lift = rigs.steps(len(rows), period, (n // 2 + n) % 2 / 2, stride)
        offsets = np.c_[0 * rows, stride * rows / period - ahead, lift]
        stage.key(rig, f'pose.bones["goal{n}"].location', offsets)
        reach = bones[f"shin{n}"].constraints.new("IK")
        reach.target, reach.subtarget, reach.chain_count = rig, f"goal{n}", 2
    if not ik:
        _to_fk(rig, [bone for bone in bones if bone.name.startswith(("thigh", "shin"))], rows + 1)
    return rig


def _to_fk(rig, bones, frames):
    turns = []
    for frame in frames.tolist():
        bpy.context.scene.frame_set(frame)
        spaces = {"from_space": "POSE", "to_space": "LOCAL"}
        turns.append([rig.convert_space(pose_bone=b, matrix=b.matrix, **spaces) for b in bones])
    for bone, matrices in zip(bones, zip(*turns, strict=True), strict=True):
        stage.key(
            rig, bone.path_from_id("rotation_quaternion"), [m.to_quaternion() for m in matrices]
        )
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)


def _send(rig, frames=None, ground=None, moves=None, pins=(), settings=None, **asked):
    """Bake the source's first clip, played straight on, to a way, and play that on the rig."""
    source = stage.captured(rig)
    source = source.travelling if "route" in asked or "places" in asked else source
    way, fps = trajectory_of(source, **asked) if asked else None, source.anatomy.fps
    frames = frames or timetable.natural_frames(way, source.motions, fps)
    problem = Problem(
        source.motions, None, frames, fps, Settings(**settings or {}), pins, trajectory=way
    )
    timetable.check_way(problem, 1)
    edit = transitions.fitted(moves or [Move(0, 0, np.arange(frames) / fps)], problem)
    baked = bake(BakePlan(source, problem, ground=ground), edit)
    action = bpy.data.actions.new("Sent")
    owners = owners_of(rig)
    stage.write(action, owners, baked.tracks, loop=problem.settings.loop)
    for owner in owners:
        if slot := actions.slot_written_for(action, owner):
            actions.assign(owner, action, slot)
    lines = " ".join(notice.shifted(1).line() for notice in baked.notices)
    return SimpleNamespace(notice=lines, performance=baked.performance)


@pytest.fixture
def crawler(scene):
    return _crawler


@pytest.fixture
def send():
    return _send
