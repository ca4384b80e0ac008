"""What is keyed beside the bones, and the keys themselves."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import quality
import stage
from mamm.blender.animation import actions, curves
from mamm.core.bake.keys import Thinning, keys_of
from mamm.core.maths import rotations
from mamm.core.model import Samples
from mamm.core.rig import Table
from mamm.core.rig.layout import Track
from playing import joints


def add_mesh(rig):
    bpy.ops.mesh.primitive_cube_add()
    mesh = bpy.context.object
    mesh.modifiers.new("Armature", "ARMATURE").object = rig
    mesh.shape_key_add(name="Basis")
    mesh.shape_key_add(name='Smile "wide"')
    return mesh.data.shape_keys


def straighten(owner):
    for curve in stage.fcurves(owner):
        for key in curve.keyframe_points if len(curve.keyframe_points) == 2 else ():
            key.interpolation = "LINEAR"


@pytest.mark.parametrize("method", ["SHARP", "BLEND"])
def test_properties_and_shape_keys_follow_the_same_timing_and_switches_step(dancer, method):
    shapes, head = add_mesh(dancer), dancer.pose.bones["head"]
    stage.key(shapes, shapes.key_blocks[1].path_from_id("value"), [0.001, 0.701], [1, 701])
    for frame, head["clock"], head["prop"] in ((1, 1.0, 0), (701, 701.0, 10)):
        head.keyframe_insert('["clock"]', frame=frame)
        head.keyframe_insert('["prop"]', frame=frame // 2 + 1)
    for owner in (dancer, shapes):
        straighten(owner)
    for key in stage.curve(dancer, head.path_from_id('["prop"]')).keyframe_points:
        key.interpolation = "CONSTANT"
    smiling = shapes.animation_data.action
    bpy.context.view_layer.objects.active = dancer
    bpy.ops.mamm.add_pin(frame=50, source_frame=100)
    bpy.ops.mamm.add_pin(frame=150, source_frame=600)
    stage.align(dancer, length=200, method=method)
    seen = []
    for frame in np.arange(1, 200, 0.5):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        seen.append((head["clock"], 1000 * shapes.key_blocks[1].value, head["prop"]))
    clock, smile, prop = np.array(seen).T
    assert clock[[98, 298]] == pytest.approx([100, 600], abs=0.01)
    assert smile[::2] == pytest.approx(clock[::2], abs=0.1)
    assert set(prop) == {0, 10}
    bpy.ops.mamm.show_source()
    assert shapes.animation_data.action == smiling


def test_capturing_a_constrained_rig_evaluates_nothing_of_the_users(scene, walker):
    add_mesh(walker)
    walker.pose.bones["head"].constraints.new("LIMIT_SCALE")
    evaluated = set()

    def note(_, graph):
        evaluated.update(other.type for other in graph.objects)

    bpy.app.handlers.frame_change_post.append(note)
    stage.captured(walker)
    bpy.app.handlers.frame_change_post.remove(note)
    assert evaluated == {"ARMATURE"}


def test_thinning_keeps_to_its_tolerance_and_keeps_pins_and_contacts(dancer):
    pose = stage.bone_turns(dancer, 300)
    bpy.ops.mamm.add_pin(frame=77, source_frame=300)
    frames, counts, values, motions = np.arange(1.0, 201), [], [], []
    for thinned in (False, True):
        stage.align(dancer, length=200, thin=thinned, tolerance=0.02)
        counts.append(sum(len(curve.keyframe_points) for curve in stage.fcurves(dancer)))
        values.append(np.array([curves.sample(c, frames) for c in stage.fcurves(dancer)]))
        motions.append(joints(dancer))
    assert counts[1] < counts[0] / 4
    assert np.abs(values[1] - values[0]).max() <= 0.02
    assert stage.degrees_apart(pose, stage.bone_turns(dancer, 77)) < 0.1
    planted = motions[0][..., 2] < 0.025
    # The tolerance on a leg of 0.85 m, and a quarter of that for the bones that place a foot. Any
    # finer, and thinning would keep over a fifth of the keys.
    assert np.linalg.norm(motions[1] - motions[0], axis=-1)[planted].mean() < 0.85 * 0.02 / 4


@pytest.mark.parametrize(("start", "tolerance"), [(1, 0.01), (-40, 0.2), (90_000, 1e-4)])
def test_thinned_curves_hold_every_frame_as_blender_plays_them(dancer, start, tolerance):
    time, noise = np.arange(1500), np.random.default_rng(0).normal(size=1500)
    shapes = [np.sin(time / 9), 0.05 * noise.cumsum(), time // 100 * 1.0, (time / 1000) ** 3]
    tracks = [Track((0, '["wave"]', n), "", v.astype(np.float32)) for n, v in enumerate(shapes)]
    action, kept = bpy.data.actions.new("Waves"), np.isin(time, (7, 8, 700))
    for track, keys in zip(tracks, keys_of(tracks, start, Thinning(tolerance, kept)), strict=True):
        curves.add_keys(actions.new_curve(actions.bag_of(action, dancer), track), keys)
    for track, curve in zip(tracks, stage.all_curves(action), strict=True):
        played = np.array([curve.evaluate(start + frame) for frame in range(1500)])
        assert np.abs(played - track.values).max() <= tolerance
        assert {0, 7, 8, 700, 1499} <= set(curves.key_values(curve)[:, 0] - start)
    assert len(curve.keyframe_points) == 6, "a cubic needs only the keys that are forced"


def test_a_thinned_dance_has_a_fifth_of_its_keys_and_its_feet_planted(scene, real_data):
    bpy.ops.import_anim.bvh(filepath=str(real_data / "dances/house_125.bvh"))
    rig = bpy.context.object
    source, counts, skates = joints(rig), [], []
    for thinned in (False, True):
        stage.align(rig, length=240, thin=thinned)
        counts.append(sum(len(curve.keyframe_points) for curve in stage.fcurves(rig)))
        skates.append(quality.likeness(source, joints(rig))["skate"])
    assert counts[1] <= counts[0] / 5
    assert skates[1] < 1.5


def test_a_joint_goes_one_way_round_through_a_fade_between_opposite_turns(dancer):
    frames = stage.captured(dancer).table.sampled(20)
    head = dancer.pose.bones.find("head") + 1
    still, turned = (replace(frames, rotation=frames.rotation.copy()) for _ in range(2))
    still.rotation[:, head] = rotations.IDENTITY
    turned.rotation[:, head] = rotations.about(rotations.UP, np.linspace(2.8, 3.4, 20))
    share, time = np.linspace(0.02, 0.98, 20), np.arange(20)[:, None] / 30 + np.zeros(2)
    fade = Samples.ranked(np.tile((0, 1), (20, 1)), time, time**0, np.c_[1 - share, share])
    turns = rotations.continuous(Table([still, turned], 30).mix(fade).rotation[:, head])
    angles = 2 * np.unwrap(np.arctan2(turns[:, 3], turns[:, 0]))
    assert 0 < np.diff(angles).min() < np.diff(angles).max() < 0.4
