"""Energy, hits, held poses and a speaker, as they play on a rig."""

import bpy
import numpy as np
import pytest

import material
import quality
import stage
from mamm.core.example import music
from mamm.core.maths import smooth
from mamm.job.inputs.energy import set_energy
from playing import joints

HEAD, HANDS, FEET = 3, [6, 9], [12, 15]
"""In the order of the dancer's pose bones."""


@pytest.fixture
def rig(scene):
    return stage.dancer(material.improvisation(600))


def hand_speed(played):
    return np.linalg.norm(np.diff(played[:, HANDS] - played[:, :1], axis=0), axis=2).mean(1)


def test_keyed_energy_shapes_a_take_and_leaves_the_source_alone(scene, rig):
    source = rig.animation_data.action
    keys = stage.keys_of(source)
    set_energy(scene, {140: 0.5, 160: 1.6})
    stage.align(rig, length=300)
    speed = quality.limb_speed(joints(rig))
    assert speed[160:].mean() > 1.5 * speed[:140].mean()
    assert stage.keys_of(source) == keys


@pytest.mark.parametrize(("energy", "least", "most"), [(0.3, 0.65, 0.9), (3, 1.03, 1.2)])
def test_beyond_what_the_clips_have_the_pose_is_scaled_and_the_feet_stay(
    scene, energy, least, most
):
    rig = stage.walker(130)
    rig.mamm.control = "LABELS"
    rig.mamm.labels.add("Walk", 1, 100).action = rig.animation_data.action
    rig.mamm.labels.ranges[0].mode = "WHOLE"
    stage.align(rig)
    plain = joints(rig)
    scene.mamm.energy = energy
    stage.align(rig)
    scaled = joints(rig)
    assert np.abs(scaled - plain)[:, FEET].max() < 1e-4
    # The source's own range bounds how far a joint turns.
    assert least < hand_speed(scaled).mean() / hand_speed(plain).mean() < most


def test_a_change_of_energy_is_searched_where_it_is_and_an_edit_keeps_the_takes_own(scene, rig):
    set_energy(scene, {1: 0.5})
    stage.align(rig, length=600)
    before = joints(rig)
    set_energy(scene, {1: 0.5, 400: 0.5, 410: 1.5, 490: 1.5, 500: 0.5})
    take = stage.align(rig)
    after = joints(rig)
    assert np.abs(after - before)[:330].max() < 1e-4
    assert hand_speed(after)[410:490].mean() > 1.5 * hand_speed(before)[410:490].mean()
    set_energy(scene, 2.0)
    bpy.ops.mamm.bake_again()
    assert stage.pose_gap(joints(rig), after).max() < 0.01
    cut = take.moves[1].frame_start
    bpy.ops.mamm.split_move(frame=cut + 10)
    assert stage.pose_gap(joints(rig), after).max() < 0.01


def test_keys_overrule_a_songs_loudness(scene, rig, tmp_path):
    samples = material.song(24).samples.copy()
    samples[: 8 * music.SAMPLE_RATE] *= 0.1
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path, samples)))

    def quiet_over_loud():
        stage.align(rig)
        speed = quality.limb_speed(joints(rig))
        return speed[30:210].mean() / speed[270:660].mean()

    assert quiet_over_loud() < 0.8
    set_energy(scene, {230: 1.5, 250: 0.7})
    assert quiet_over_loud() > 1.2


def test_a_hit_is_added_met_and_removed_and_the_rest_of_the_take_stays(scene, rig):
    stage.align(rig, length=600)
    before = joints(rig)
    for _ in range(2):
        bpy.ops.mamm.add_hit(frame=450)
    assert len(scene.timeline_markers) == 1
    stage.align(rig)
    speed = quality.limb_speed(after := joints(rig))
    assert speed[447:451].min() < 0.3 * speed.mean() < speed[440:449].max() / 4
    assert np.abs(after - before)[:330].max() < 1e-4
    with stage.refused("has 1 hits"):
        bpy.ops.mamm.remove_hit(index=1)
    bpy.ops.mamm.remove_hit(index=0)
    assert not scene.timeline_markers


def test_a_held_pose_breathes_on_planted_feet(rig):
    rig.mamm.control = "LABELS"
    held = rig.mamm.labels.add("Freeze", 1, 150)
    held.mode, held.source_start = "HOLD", 77
    stage.align(rig)
    moved = np.linalg.norm(np.ptp(joints(rig), axis=0), axis=1) / stage.HEIGHT
    assert 0.003 < moved[HEAD] < 0.02
    assert moved[FEET].max() < 1e-5


def test_a_speaker_stays_and_moves_with_the_voice(scene, rig, tmp_path):
    random = np.random.default_rng(0)
    level = np.repeat(random.choice([0.02, 0.4, 1], 25), 18)
    voice = np.repeat(level, music.SAMPLE_RATE // 30) * random.normal(0, 0.2, 450 * 735)
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path, voice)))
    rig.mamm.sound.speech = True
    stage.align(rig)
    played = joints(rig)
    assert np.abs(played[:, 0, :2] - played[0, 0, :2]).max() < 0.25 * stage.HEIGHT
    pair = (smooth(values[:449], 5) for values in (hand_speed(played), level))
    assert np.corrcoef(*pair)[0, 1] > 0.5
    scene.mamm.energy = 0.5
    stage.align(rig)
    assert hand_speed(joints(rig)).mean() < 0.85 * hand_speed(played).mean()
