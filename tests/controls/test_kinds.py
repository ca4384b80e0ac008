"""Waveforms, labels, another rig's motion, and no control."""

import bpy
import numpy as np
import pytest

import material
import quality
import rigs
import stage
from mamm.job.reading import from_panel
from mamm.job.tools.example import add_stroke
from playing import joints

both = pytest.mark.parametrize("method", ["SHARP", "BLEND"])


def signal(rig):
    bpy.context.view_layer.update()
    return from_panel(bpy.context.scene, rig).problem.control.values


def steadiness(phase, wanted):
    """1 where two phases keep step, in either direction, and 0 where they drift."""
    return max(abs(np.exp(1j * (phase - sign * wanted)).mean()) for sign in (1, -1))


@both
def test_a_walk_speeds_up_in_step_with_a_rising_sine(walker, method):
    walker.mamm.wave.start_frequency, walker.mamm.wave.end_frequency = 0.7, 1.2
    take = stage.align(walker, control="WAVE", length=300, method=method)
    wanted = 2 * np.pi * np.linspace(0.7, 1.2, 300).cumsum() / 30
    assert steadiness(2 * np.pi * np.array(take.source_frames()) / 32, wanted) > 0.9
    pace = np.abs(np.diff(stage.centre(walker)))
    assert pace[-80:].mean() > 1.25 * pace[:80].mean() or method == "BLEND"


def test_an_objects_channels_or_one_of_them(scene, walker):
    wave, frames = bpy.data.objects.new("Wave", None), np.arange(60)
    stage.key(wave, "location", np.c_[np.sin(frames / 5), 0 * frames, frames], range(11, 71))
    setup = walker.mamm
    setup.control, setup.wave.shape, setup.wave.object = "WAVE", "OBJECT", wave
    assert signal(walker).shape == (60, 3)
    setup.wave.shape, setup.wave.channel = "CHANNEL", "location[0]"
    assert np.corrcoef(signal(walker)[:, 0], np.sin(frames / 5))[0, 1] > 0.9999
    assert stage.align(walker).frames == range(11, 71)
    setup.wave.channel = "location[1]"
    with stage.refused("The waveform is constant"):
        bpy.ops.mamm.align()


@pytest.mark.parametrize("axes", [(0, 2), (1, 2), (0, 1)], ids=["front", "side", "top"])
def test_a_stroke_as_a_graph_over_time(scene, walker, axes):
    time, points = np.linspace(0, 1, 300) ** 2, np.zeros((300, 3))
    points[:, axes] = np.c_[4 * time, np.sin(20 * time)]
    setup = walker.mamm
    setup.control, setup.wave.shape, setup.wave.object = "WAVE", "GRAPH", add_stroke(scene, points)
    assert np.corrcoef(signal(walker)[:, 0], np.sin(np.linspace(0, 20, 250)))[0, 1] > 0.999


def lay_out(rig, names, length=70):
    rig.mamm.control = "LABELS"
    return [rig.mamm.labels.add(name, 1 + length * n, length) for n, name in enumerate(names)]


@both
def test_a_label_brings_its_kind_of_move_back(dancer, method):
    lay_out(dancer, "ABAC")
    stage.align(dancer, method=method)
    parts = joints(dancer).reshape(4, 70, -1, 3)[:, 8:-8]
    near = [quality.pose_distances(parts[0], part).min(1).mean() for part in parts[1:]]
    assert near[1] < 0.5 * min(near[0], near[2])


@both
def test_a_bound_label_plays_its_frames_and_the_others_do_not(dancer, method):
    lay_out(dancer, "ABA")
    jump = dancer.mamm.labels.ranges[1]
    jump.use_source_range, jump.source_start, jump.source_end = True, 270, 390
    played = np.array(stage.align(dancer, method=method).source_frames())
    inside = (played >= 270) & (played <= 390)
    assert inside[76:134].all()
    assert not inside[:60].any()


def test_labels_of_one_name_share_a_color(dancer):
    dancer.mamm.control = "LABELS"
    for _ in range(3):
        bpy.ops.mamm.add_label()
    first, second, third = dancer.mamm.labels.ranges
    assert (second.name, second.start) == ("B", first.end + 1)
    third.name = "A"
    assert first.color[:] == third.color[:] != second.color[:]
    bpy.ops.mamm.remove_label()
    assert dancer.mamm.labels.ranges.keys() == ["A", "B"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("start", 60, '"A" and "B" overlap at frame 60'),
        ("end", 70, '"B" is empty'),
        ("name", " ", "has no name"),
        ("use_source_range", True, "which the source does not have"),
    ],
)
def test_bad_labels(dancer, name, value, message):
    label = lay_out(dancer, "AB")[-1]
    label.source_start, label.source_end = 5000, 5100
    setattr(label, name, value)
    with stage.refused(message):
        bpy.ops.mamm.align()


@both
def test_a_quadrupeds_gait_falls_into_step_with_a_walk(scene, method):
    person, beast = stage.walker(200, period=36), rigs.beast(period=30)
    beast.mamm.motion.rig = person
    take = stage.align(beast, control="MOTION", method=method)
    phase = 2 * np.pi * np.array(take.source_frames()) / 30
    assert steadiness(phase, 2 * np.pi * np.arange(200) / 36) > 0.85


def test_a_control_rig_with_no_action(walker):
    other = stage.dancer(material.walk(40))
    other.animation_data_clear()
    walker.mamm.control, walker.mamm.motion.rig = "MOTION", other
    bpy.context.view_layer.objects.active = walker
    with stage.refused('The control rig "Dancer.001" has no action'):
        bpy.ops.mamm.align()


def test_no_control_gives_more_of_the_same_varied_by_the_seed(dancer):
    source, results = joints(dancer), []
    for seed in range(2):
        stage.align(dancer, length=1500, seed=seed)
        results.append(joints(dancer))
    figures = quality.likeness(source, results[0])
    assert figures["stray"] < 0.1
    assert figures["cover"] > 0.6
    assert stage.pose_gap(*results).mean() > 0.08
