"""The main road: a clip and a control in, a new action out."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.core import limits
from mamm.job.session import session
from mamm.job.tools.example import key_routine
from playing import joints

both = pytest.mark.parametrize("method", ["SHARP", "BLEND"])


@both
def test_a_sketch_gives_a_new_action_that_follows_it(dancer, method):
    source, keys = dancer.animation_data.action, stage.keys_of(dancer.animation_data.action)
    moves = joints(dancer)
    stage.sketch(dancer)
    take = stage.align(dancer, method=method, length=240)
    assert dancer.animation_data.action == take.action != source
    assert take.action.name == "Dance Sketch"
    assert take.action.frame_range[:] == (1, 240)
    assert stage.keys_of(source) == keys
    assert all(f'["{curve.group.name}"]' in curve.data_path for curve in stage.fcurves(dancer))
    assert quality.follow(joints(dancer), material.figure_eight(240)) > 0.5
    assert quality.likeness(moves, joints(dancer))["stray"] < 0.3


def test_a_second_align_starts_from_the_source_after_saving(dancer, tmp_path):
    first = stage.keys_of(stage.align(dancer, length=90).action)
    stage.align(dancer, seed=1)
    stage.reopen(tmp_path / "saved.blend")
    assert len(bpy.data.actions) == 3
    assert stage.keys_of(stage.align(bpy.data.objects["Dancer"], seed=0).action) == first


def test_another_action_of_the_users_becomes_the_source(dancer):
    stage.align(dancer, length=60)
    key_routine(dancer, material.walk(100), "Walk")
    assert stage.align(dancer).source_at(30)[0] == "Walk"


def test_align_is_one_undo_step(dancer):
    bpy.ops.ed.undo_push()
    bpy.ops.mamm.align("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert bpy.data.actions.keys() == ["Dance"]
    assert bpy.data.objects["Dancer"].animation_data.action.name == "Dance"
    bpy.ops.ed.redo()
    assert bpy.data.objects["Dancer"].mamm.active_take


def test_frame_mode_selection_and_nla_are_left_alone(scene, dancer):
    track = dancer.animation_data.nla_tracks.new()
    track.strips.new("Under", 5, dancer.animation_data.action)
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(77)
    stage.align(dancer, length=60, thin=True)
    assert (scene.frame_current, dancer.mode, dancer.select_get()) == (77, "POSE", True)
    assert (dancer.animation_data.use_nla, track.mute, len(track.strips)) == (True, False, 1)
    assert (len(bpy.data.scenes), len(bpy.data.objects), len(bpy.data.actions)) == (1, 1, 2)


def test_a_result_plays_without_the_add_on(dancer, tmp_path):
    stage.align(dancer, length=60)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    script = """
import bpy, os, sys
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(40)
print("tail at", *bpy.data.objects["Dancer"].pose.bones[-1].tail, flush=True)
os._exit(0)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "saved.blend"])
    tail = said.partition(b"tail at")[2].split()[:3]  # On Windows, Blender's own lines follow.
    assert np.allclose(np.array(tail, float), joints(dancer, [40])[0, -1], atol=1e-5)


def test_no_armature(scene):
    with stage.refused("Select an armature"):
        bpy.ops.mamm.align()


def test_no_action(dancer):
    dancer.animation_data_clear()
    with stage.refused("has no action"):
        bpy.ops.mamm.align()


@pytest.mark.parametrize("frames", [1, 2, 8])
def test_a_clip_too_short(scene, frames):
    stage.walker(frames)
    with stage.refused('"Dance" is too short'):
        bpy.ops.mamm.align()


def test_a_clip_that_stands_still(scene):
    stage.walker(period=1e12)
    with stage.refused("does not move the rig"):
        bpy.ops.mamm.align()


def test_a_nan_key_is_named_by_bone_and_frame(walker):
    curve = stage.curve(walker, 'pose.bones["shin.L"].rotation_quaternion', 1)
    keys = stage.curves.key_values(curve)
    keys[41, 1] = np.nan
    curve.keyframe_points.foreach_set("co", keys.ravel())
    with stage.refused(r"NaN.*shin\.L.*frame 42"):
        bpy.ops.mamm.align()


def test_a_missing_worker(walker, monkeypatch):
    with monkeypatch.context() as patch, stage.refused("cannot be started"):
        patch.setenv("MAMM_PYTHON", "no such python")
        bpy.ops.mamm.align()
    assert stage.align(walker)
    assert session.worker.alive


def test_too_long_a_result(walker):
    walker.mamm.use_range, walker.mamm.length = True, limits.RESULT_FRAMES + 1
    with stage.refused("100,001 result frames are more than the limit"):
        bpy.ops.mamm.align()


def test_too_long_a_source(walker):
    walker.keyframe_insert('pose.bones["hips"].location', frame=limits.SOURCE_FRAMES + 1)
    with stage.refused("source frames are more than the limit"):
        bpy.ops.mamm.align()


def test_too_many_bones(walker):
    with stage.editing(walker) as bones:
        for number in range(limits.BONES):
            bones.new(str(number)).tail = 0, 0, 1
    with stage.refused("bones are more than the limit"):
        bpy.ops.mamm.align()


def test_too_much_for_blend(dancer):
    dancer.mamm.method, dancer.mamm.use_range, dancer.mamm.length = "BLEND", True, 90_000
    with stage.refused("use the Sharp method"):
        bpy.ops.mamm.align()


@pytest.mark.parametrize("seed", range(12))
def test_any_settings_bake_finite_unit_rotations_and_hold_their_pin(scene, seed):
    random = np.random.default_rng(seed)
    scene.render.fps = int(random.choice([24, 25, 30, 60]))
    rig = stage.dancer(material.improvisation(int(random.integers(40, 200)), seed))
    length, source_frame = int(random.integers(30, 150)), int(random.integers(1, 40))
    frame, pose = int(random.integers(1, length + 1)), stage.bone_turns(rig, source_frame)
    bpy.ops.mamm.add_pin(frame=frame, source_frame=source_frame)
    choices = {"method": ["SHARP", "BLEND"], "root": ["FREE", "STAY", "IN_PLACE"]}
    settings = {name: str(random.choice(values)) for name, values in choices.items()}
    settings |= {name: bool(random.integers(2)) for name in ("loop", "mirror")}
    stage.align(rig, length=length, rounds=3, continuity=random.random(), **settings)
    assert stage.degrees_apart(pose, stage.bone_turns(rig, frame)) < 0.1
    assert np.isfinite(joints(rig)).all()
    turns = [c for c in stage.fcurves(rig) if c.data_path.endswith("quaternion")]
    values = np.array([stage.curves.sample(c, np.arange(1.0, length + 1)) for c in turns])
    assert np.allclose(np.linalg.norm(values.reshape(-1, 4, length), axis=1), 1, atol=1e-4)
