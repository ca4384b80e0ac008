import bpy
import numpy as np
import pytest

import quality
import stage
from playing import joints


def test_takes_are_switched_renamed_and_deleted(dancer):
    stage.align(dancer, length=90, take_count=3)
    setup, seen = dancer.mamm, []
    for setup.take_index in range(3):
        seen.append(joints(dancer))
    assert all(stage.pose_gap(seen[n], seen[n - 1]).mean() > 0.08 for n in range(3))
    setup.takes[1].action.name = 'The "good" one'
    bpy.ops.mamm.delete_take()
    assert dancer.animation_data.action.name == 'The "good" one'
    assert (len(setup.takes), len(bpy.data.actions)) == (2, 3)
    bpy.ops.mamm.show_source()
    assert dancer.animation_data.action.name == "Dance"


def test_a_take_keeps_the_settings_that_made_it(dancer):
    dancer.mamm.labels.add("Jump", 1, 40)
    dancer.mamm.labels.add("Rest", 41, 40)
    first = stage.keys_of(stage.align(dancer, control="LABELS", seed=4, continuity=0.2).action)
    dancer.mamm.labels.ranges.clear()
    stage.align(dancer, control="NONE", seed=9, continuity=0.9, length=50)
    dancer.mamm.take_index = 0
    bpy.ops.mamm.recall_settings()
    assert (dancer.mamm.seed, dancer.mamm.labels.ranges.keys()) == (4, ["Jump", "Rest"])
    assert stage.keys_of(stage.align(dancer).action) == first


def test_a_pushed_take_plays_from_the_nla_and_outlives_its_entry(dancer):
    take = stage.align(dancer, frame_start=20, length=60)
    played, action = joints(dancer), take.action
    bpy.ops.mamm.push_take()
    assert dancer.animation_data.action is None
    assert np.allclose(joints(dancer, range(20, 80)), played, atol=1e-5)
    dancer.mamm.take_index = 0
    bpy.ops.mamm.delete_take()
    assert dancer.animation_data.nla_tracks[0].strips[0].action == action


@pytest.mark.parametrize("method", ["SHARP", "BLEND"])
@pytest.mark.parametrize("fps", [24, 30])
def test_a_loop_runs_on_in_pose_and_velocity(scene, method, fps):
    scene.render.fps = fps
    rig = stage.dancer()
    stage.sketch(rig)
    take = stage.align(rig, length=150, loop=True, method=method)
    assert take.action.frame_range[:] == (1, 150)
    twice = joints(rig, range(1, 301))
    assert stage.pose_gap(twice[:150], twice[150:]).max() < 1e-4
    jolt = quality.jolt(twice)
    assert jolt[149:152].max() <= 1.01 * jolt[2:148].max()


def test_a_game_cycle_is_read_across_its_seam_and_travels_on_in_the_nla(scene):
    rig = stage.walker(21, period=20)
    natural = quality.jolt(joints(rig)).max()
    stage.align(rig, length=60, loop=True)
    bpy.ops.mamm.push_take()
    played = joints(rig, range(1, 201))
    assert quality.jolt(played).max() < 1.5 * natural
    assert quality.limb_speed(played).min() > 0.5 * np.quantile(quality.limb_speed(played), 0.1)
    assert np.abs(np.diff(stage.centre(rig, range(1, 201, 20)))) == pytest.approx(0.9, rel=0.15)


@pytest.mark.parametrize("stretch", [1, 30 / 24])
def test_a_cycle_that_stops_short_of_its_first_frame(scene, stretch):
    rig = stage.walker(22, period=22, travel=False)
    for curve in stage.fcurves(rig):
        for key in reversed(curve.keyframe_points):
            key.co_ui.x *= stretch
        curve.update()
    natural = quality.jolt(joints(rig)).max()
    # Stretched keys lie between the frames at which the clip is read, which blurs its two ends.
    period = pytest.approx(22 * stretch, abs=0.2 if stretch == 1 else 0.3)
    assert stage.captured(rig).clips[0].period == period
    stage.align(rig, length=100, slowest=1, fastest=1)
    assert quality.jolt(joints(rig)).max() < 1.5 * natural


def test_a_loop_of_twenty_frames(scene):
    rig = stage.walker(21, period=20, travel=False)
    natural = quality.jolt(joints(rig)).max()
    stage.align(rig, length=20, loop=True)
    played = joints(rig, range(1, 42))
    assert np.allclose(played[0], played[20], atol=1e-5)
    assert quality.jolt(played).max() < 1.5 * natural
