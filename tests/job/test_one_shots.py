"""Clips that play once."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.core.maths import ease, linear
from mamm.core.model import RATE
from playing import joints


def bow(frames=41, share=1):
    """From a rest, down, and back to that rest; or a share of that."""
    down = np.sin(np.linspace(0, share * np.pi, frames))[:, None] ** 2
    hands, feet = (np.tile(at, (frames, 2, 1)) for at in ((0.1, -0.1, -0.45), (0.16, 0, 0.08)))
    return material.dance.posed(
        (0, 0, 0.9) - down * (0, -0.1, 0.3), down * (0.9, 0, 0), hands, feet
    )


def test_a_cut_that_is_dragged_earlier_waits_and_does_not_play_the_clips_end_first(scene):
    act, rig = stage.dancer(bow()).animation_data.action, stage.walker(97)
    rig.mamm.control = "LABELS"
    rig.mamm.labels.add("Walk", 1, 100).action = rig.animation_data.action
    label = rig.mamm.labels.add("Bow", 101, 30)
    label.action, label.mode = act, "WHOLE"
    take = stage.align(rig)
    before = next(move for move in take.moves if move.frame_end == 100)
    bpy.ops.mamm.move_cut(frame=101, to=max(before.frame_start + 3, 80))
    (played,) = (move for move in rig.mamm.active_take.moves if move.action == act)
    assert played.frame_start < 100
    assert played.source_start == 1


@pytest.mark.parametrize("name", ["Lie_StandUp", "Lie_Down"])
def test_one_that_ends_in_another_pose_repeats_without_a_jolt(scene, real_data, name):
    bpy.ops.import_scene.gltf(filepath=str(real_data / "rigs" / "knight.glb"))
    bpy.data.batch_remove([other for other in scene.objects if other.type == "MESH"])
    rig, action = bpy.data.objects["Rig"], bpy.data.actions[name]
    rig.animation_data.action, rig.animation_data.action_slot = action, action.slots[0]
    own = [
        n
        for n, bone in enumerate(rig.pose.bones)
        if "IK" not in bone.name and "roll" not in bone.name
    ]
    source = joints(rig)[:, own]
    stage.align(rig, length=250)
    result = joints(rig)[:, own]
    is_calm = quality.jolt(result).max() < 1.5 * quality.jolt(source).max()
    assert is_calm or quality.likeness(source, result)["pop"] < 2


def under_a_label(routine, frames):
    """The seconds of a clip that play under an Any Part label, between two walks."""
    act, rig = stage.dancer(routine).animation_data.action, stage.walker(97)
    rig.mamm.control = "LABELS"
    for start in (1, 41 + frames):
        rig.mamm.labels.add("Walk", start, 40).action = rig.animation_data.action
    rig.mamm.labels.add("Act", 41, frames).action = act
    moves = [move for move in stage.align(rig).moves if move.action == act]
    return rig, [(round(move.source_start), round(move.source_end)) for move in moves]


@pytest.mark.parametrize(("frames", "times"), [(36, 1), (55, 1), (130, 3)])
def test_a_label_plays_one_from_its_start_to_its_end_as_often_as_it_fits(scene, frames, times):
    played = [(first, last) for first, last in under_a_label(bow(), frames)[1] if first != last]
    assert len(played) == times
    assert all(first <= 2 and last >= 39 for first, last in played)


def test_one_that_ends_in_another_pose_plays_once_under_a_label_and_stays_there(scene):
    rig, played = under_a_label(bow(31, 0.5), 100)
    assert played == [(1, 31)]
    assert np.ptp(joints(rig, range(75, 115))[..., 2].mean(1)) < 0.02


def test_a_gait_that_slows_at_its_seam_still_goes_round(scene):
    walk = stage.captured(stage.walker(33)).motions[0]
    laps = np.arange(len(walk)) / (walk.period * RATE)
    rows = (laps // 1 + ease(laps % 1)) * walk.period * RATE
    eased = replace(walk, joints=linear(walk.joints, rows), contacts=linear(walk.contacts, rows))
    assert not eased.plays_once
    assert replace(eased, contacts=np.ones_like(eased.contacts)).plays_once
