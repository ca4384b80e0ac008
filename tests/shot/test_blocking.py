"""Labels that end at places, and a shot in a director's words."""

import bpy
import numpy as np
import pytest

import stage
from mamm.blender.properties import snapshot
from mamm.job.tools import blocking

ops = bpy.ops.mamm
PACE = 0.9 / 32
"""The walker's, in metres a frame."""


def miss(rig, label, place):
    return abs(stage.centre(rig, [label.end])[0] - complex(*place.location.xy))


@pytest.fixture
def marks(waver):
    return stage.empty("Mark", (0, -3, 0)), stage.empty("Far Door", (3, -7, 0))


def test_a_shot_is_blocked_in_words_and_each_walk_takes_its_own_time(scene, waver, marks):
    ops.block(steps="Walk to Mark, wave, then walk to far door; Wave for 1.5 s.")
    labels = waver.mamm.labels.ranges
    assert [label.action.name for label in labels] == ["Walking_A", "Wave"] * 2
    lengths = [len(label.frames) for label in labels]
    turn = blocking.TURN_SECONDS * 30 * np.arctan2(3, 4)
    assert lengths == pytest.approx([3 / PACE, 60, 5 / PACE + turn, 45], rel=0.03)
    assert [label.start for label in labels] == [1, *(np.cumsum(lengths[:-1]) + 1)]
    assert not stage.align(waver).notice
    assert scene.frame_end == labels[-1].end
    assert max(miss(waver, labels[n], place) for n, place in ((0, marks[0]), (2, marks[1]))) < 0.1
    assert miss(waver, labels[1], marks[0]) < 0.15


def test_a_label_and_its_place_move_together(scene, waver, marks):
    ops.block(steps="Walk to Mark, Wave")
    walk, wave = waver.mamm.labels.ranges
    ops.add_hit(frame=wave.start + 10)
    ops.add_layer(kind="LOOK", target="Far Door", start=wave.start, end=wave.end)
    usual = len(walk.frames)
    ops.move_label(index=0, start=1, end=round(1.2 * usual), ripple=True)
    marks[0].location.y = -6
    stage.align(waver)
    assert len(walk.frames) == pytest.approx(2.4 * usual, rel=0.03)
    assert miss(waver, walk, marks[0]) < 0.1
    assert scene.timeline_markers[0].frame == wave.start + 10 == walk.end + 11
    assert waver.mamm.layers[0].frames == wave.frames


def test_a_place_that_is_chosen_in_the_panel_sets_the_length(waver, marks):
    waver.mamm.control = "LABELS"
    walk, later = waver.mamm.labels.add("A", 1, 20), waver.mamm.labels.add("B", 21, 20)
    walk.place = marks[0]
    assert len(waver.mamm.labels.ranges[0].frames) == pytest.approx(3 / PACE, rel=0.05)
    assert later.start == waver.mamm.labels.ranges[0].end + 1


def test_a_body_stops_short_of_a_solid_object_and_faces_it(waver):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(4, -1, 0.5))
    foe, bpy.context.view_layer.objects.active = bpy.context.object, waver
    ops.block(steps="Walk to Cube, Wave")
    assert not stage.align(waver).notice
    assert 0.75 < miss(waver, waver.mamm.labels.ranges[0], foe) < 1.1
    left, right = (waver.pose.bones[f"thigh.{side}"].head for side in "LR")
    assert (left - right).cross((0, 0, 1)).xy.angle((foe.location - left).xy) < 0.4


def test_markers_follow_their_labels_in_a_ripple(scene, waver, marks):
    waver.mamm.control = "LABELS"
    for name, start in (("A", 1), ("B", 121)):
        waver.mamm.labels.add(name, start, 120)
    for frame, mark in zip((120, 200), marks, strict=True):
        ops.add_place(frame=frame, handle=mark.name)
    ops.add_pin(frame=30, source_frame=5)
    scene.timeline_markers.new("The user's own", frame=150)
    ops.move_label(index=0, start=1, end=180, ripple=True)
    assert [marker.frame for marker in scene.timeline_markers] == [180, 260, 30, 150]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("Walk to Moon", 'no object "Moon"'),
        ("Walk to Mark, Bow", 'no clip "Bow".*"Wave"'),
        ("Wave to Mark", "takes no steps"),
        (" , ", "no steps"),
    ],
)
def test_a_bad_step_changes_nothing(waver, marks, steps, message):
    ops.block(steps="Wave 2 times")
    before = snapshot(waver.mamm)
    with stage.refused(message):
        ops.block(steps=steps)
    assert snapshot(waver.mamm) == before
