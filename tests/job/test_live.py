import bpy
import numpy as np
import pytest

import material
import stage
from mamm.job import live
from mamm.job.session import session
from playing import joints
from stage import settle

LINE = np.c_[np.linspace(0, 4, 200), np.zeros(200), 0.5 * np.sin(np.linspace(0, 9, 200))]


@pytest.fixture
def rig(dancer):
    stage.sketch(dancer, LINE)
    dancer.mamm.use_range, dancer.mamm.length = True, 400
    bpy.context.window_manager.mamm.live = True
    settle()
    yield dancer
    live.stop()


def sculpt(rig, rows, lift):
    drawing = rig.mamm.sketch.object.data.layers[0].frames[0].drawing
    for row, share in zip(rows, np.hanning(len(rows)), strict=True):
        drawing.strokes[0].points[row].position.z += lift * share
    rig.mamm.sketch.object.data.update_tag()


def test_edits_go_into_one_preview_which_stays_when_live_ends(rig):
    seen = set()
    for rig.mamm.continuity in (0.1, 0.5, 0.9):
        settle()
        seen.add(tuple(rig.mamm.active_take.source_frames()))
    assert (len(seen), len(rig.mamm.takes), len(bpy.data.actions)) == (3, 1, 2)
    live.stop()
    assert not rig.mamm.active_take.is_preview


def test_an_unforeseen_error_is_shown_and_the_next_edit_tries_again(rig, monkeypatch, capsys):
    def fail(*_):
        raise ZeroDivisionError

    before, rig.mamm.continuity = rig.mamm.active_take.source_frames(), 0.95
    with monkeypatch.context() as patch:
        patch.setattr(live.reading, "from_panel", fail)
        assert [live.tick(), live.tick()] == [live.TICK_SECONDS] * 2
    assert (session.live.message, capsys.readouterr().err.count("Traceback")) == (
        live.UNFORESEEN,
        1,
    )
    rig.mamm.continuity = 0.9
    settle()
    assert (session.live.message, rig.mamm.active_take.source_frames() != before) == ("", True)


def test_nothing_is_solved_when_nothing_has_changed(scene, rig):
    action = rig.mamm.active_take.action
    scene.frame_set(30)
    bpy.ops.object.empty_add()
    settle()
    assert rig.mamm.active_take.action == action


def test_a_small_edit_changes_the_poses_only_near_it(rig):
    before, played = joints(rig), np.array(rig.mamm.active_take.source_frames())
    sculpt(rig, range(90, 110), 0.8)
    settle()
    gap = stage.pose_gap(before, joints(rig))
    assert (played == rig.mamm.active_take.source_frames())[np.r_[:110, 290:400]].all()
    # The feet ease toward a new cut, which may lie at the very edge of those frames.
    assert max(gap[:95].max(), gap[305:].max()) < 5e-3
    assert max(gap[:50].max(), gap[350:].max()) < 2e-3
    assert gap[150:250].max() > 0.05


def test_dragging_a_pin_or_a_handle_updates_the_motion(scene, rig):
    bpy.ops.mamm.add_pin(frame=60, source_frame=300)
    settle()
    scene.timeline_markers[0].frame = 90
    settle()
    before = rig.mamm.active_take.source_frames()
    assert before[89] == 300
    bpy.ops.mamm.add_keyframe(source_frame=stage.MOVES["squat"], frame=200)
    settle()
    before = rig.mamm.active_take.source_frames()
    rig.mamm.keyframes[0].handle.location = LINE[170]
    settle()
    assert rig.mamm.active_take.source_frames() != before


def test_a_new_edit_supersedes_the_old_solve(rig):
    rig.mamm.method, rig.mamm.rounds = "BLEND", 200
    bpy.context.view_layer.update()
    live.tick()
    old = session.live.job
    rig.mamm.method, rig.mamm.length = "SHARP", 100
    settle()
    assert old.ticket.error == "Cancelled."
    assert len(rig.mamm.active_take.frames) == 100


def test_a_bad_edit_is_said_and_the_motion_stays(rig):
    action = rig.mamm.active_take.action
    bpy.ops.mamm.add_pin(frame=5000, source_frame=3)
    settle()
    assert "lies outside the result" in session.live.message
    assert rig.mamm.active_take.action == action
    stage.sketch(rig, material.figure_eight(50))
    bpy.ops.mamm.remove_pin()
    settle()
    assert not session.live.message
