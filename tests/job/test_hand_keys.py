"""What a person made is never replaced or left behind unasked, and reaches no other rig."""

import bpy
import numpy as np
import pytest

import material
import stage
from mamm.job import live
from mamm.job.session import session
from mamm.job.tools.example import add_stroke
from playing import joints

ops = bpy.ops.mamm
HEAD, HIPS = 'pose.bones["head"].rotation_quaternion', 'pose.bones["hips"].location'
ROOT = 'pose.bones["root"].location'
LINE = np.c_[np.zeros(9), np.linspace(0, -6, 9), np.zeros(9)]


def nudge(rig, path, frame, index=1, by=0.25):
    """Key a channel by hand, and give a test of whether the take that plays has that key."""
    curve = stage.curve(rig, path, index)
    value = curve.keyframe_points.insert(frame, curve.evaluate(frame) + by).co.y
    return lambda: stage.curve(rig, path, index).evaluate(frame) == value


def longest_move(take):
    move = max(take.moves, key=lambda move: move.frame_end - move.frame_start)
    return (move.frame_start + move.frame_end) // 2


@pytest.fixture
def on_the_spot(scene):
    """A cycle with a root bone that it does not key, on a route."""
    rig = stage.walker(33, travel=False)
    with stage.editing(rig) as bones:
        root = bones.new("root")
        root.tail, root.use_deform, bones["hips"].parent = (0, 0.3, 0), False, root
    stage.align(rig, route=add_stroke(scene, LINE))
    return rig


UPDATES = {
    "edit": lambda **asked: ops.mirror_move(frame=150, **asked),
    "redo": lambda **asked: ops.redo_range(start=100, end=200, **asked),
    "resize": lambda **asked: ops.resize_take(end=120, **asked),
    "pin": lambda **asked: ops.align(**asked),
}


@pytest.mark.parametrize("path", [HEAD, HIPS])
@pytest.mark.parametrize("name", UPDATES)
def test_every_update_asks_first_and_keeps_the_keys_elsewhere(dancer, name, path):
    take = stage.align(dancer, length=400)
    for frame in {140, 160} - {move.frame_start for move in take.moves}:
        ops.split_move(frame=frame)
    ops.add_pin(frame=160, source_frame=stage.MOVES["kick"]) if name == "pin" else None
    inside, outside = nudge(dancer, path, 150), nudge(dancer, path, 70)
    with stage.refused("keys that you made in frame 150"):
        UPDATES[name]()
    UPDATES[name](replace_keys=True)
    assert (inside(), outside()) == (False, True)
    assert stage.hand_keyed(dancer.mamm.active_take) == [70]


def test_a_key_on_a_channel_that_the_bake_added_is_the_users_too(on_the_spot):
    nudge(on_the_spot, ROOT, 100)
    with stage.refused("keys that you made in frame 100"):
        ops.slip_move(frame=100, by=5)


@pytest.mark.parametrize("thin", [False, True])
@pytest.mark.parametrize("path", [HEAD, HIPS])
def test_a_locked_move_keeps_its_keys_in_later_takes(dancer, path, thin):
    frame = longest_move(stage.align(dancer, length=400, thin=thin))
    ops.lock_move(frame=frame)
    is_kept = nudge(dancer, path, frame, by=0.05)
    pose, first = joints(dancer, [frame]), dancer.mamm.active_take.source_frames()
    for press in (lambda: stage.align(dancer, seed=3), ops.bake_again):
        press()
        assert is_kept()
        assert stage.pose_gap(pose, joints(dancer, [frame]))[0] < 0.01
    assert dancer.mamm.active_take.source_frames() != first
    assert np.abs(np.diff(stage.centre(dancer))).max() < 0.1
    assert frame in stage.hand_keyed(dancer.mamm.active_take)


def test_bake_again_keeps_polish_and_asks_where_the_body_has_to_move(walker):
    stage.align(walker, length=120)
    head = nudge(walker, HEAD, 60)
    walker.mamm.root = "IN_PLACE"
    ops.bake_again()
    assert head()
    nudge(walker, HIPS, 90)
    walker.mamm.root = "FREE"
    with stage.refused("leaves out the keys that you made in frame 90"):
        ops.bake_again()


def test_a_key_on_a_still_channel_keeps_its_whole_ramp(dancer):
    stage.key(dancer, 'pose.bones["head"].scale', [(1, 1, 1)] * 2, [1, 700])
    stage.align(dancer, length=400)
    nudge(dancer, 'pose.bones["head"].scale', 390)
    before = stage.curve(dancer, 'pose.bones["head"].scale', 1).evaluate(150)
    ops.redo_range(start=100, end=200)
    assert stage.curve(dancer, 'pose.bones["head"].scale', 1).evaluate(150) == before > 1


def test_a_whole_new_take_has_the_users_own_channels_and_the_old_one_the_rest(dancer):
    stage.align(dancer, length=120)
    stage.key(dancer, "scale", [(1, 1, 1)] * 2, [10, 20])
    is_kept = nudge(dancer, HEAD, 60)
    stage.align(dancer, seed=1, frame_start=31, length=60, loop=True)
    assert (len(stage.curve(dancer, "scale").keyframe_points), is_kept()) == (2, False)
    assert stage.curve(dancer, HEAD).range()[:] == (31, 91)
    assert not stage.hand_keyed(dancer.mamm.active_take)
    dancer.mamm.take_index = 0
    assert is_kept()


def test_live_keeps_a_preview_that_was_keyed_and_stays_with_its_rig(dancer):
    bpy.context.window_manager.mamm.live = True
    stage.settle()
    is_kept, other = nudge(dancer, HEAD, 30), stage.walker()
    bpy.context.view_layer.objects.active = other
    for dancer.mamm.seed in (1, 2):
        stage.settle()
        assert ("frame 30" in session.live.message) == (dancer.mamm.seed == 1)
    live.stop()
    assert (len(dancer.mamm.takes), len(other.mamm.takes), is_kept()) == (2, 0, False)
    dancer.mamm.take_index = 0
    assert is_kept()


def test_a_root_bone_stays_where_the_user_places_it(scene, on_the_spot):
    rig, root = on_the_spot, on_the_spot.pose.bones["root"]
    scene.frame_set(100)
    rig.animation_data.action = bpy.data.actions["Dance"]  # This leaves the take's travel on it.
    ops.show_source()
    assert root.location.length == 0
    root.location, rig.mamm.route = (2, 3, 0), None
    placed = stage.centre(rig, [1])
    stage.align(rig)
    assert abs(stage.centre(rig, [1]) - placed) < 0.1
    for rig.mamm.take_index in (0, -1):
        scene.frame_set(50)
    assert root.location[:] == (2, 3, 0)


def test_an_edit_of_a_linked_duplicate_leaves_the_first_rig_alone(dancer):
    stage.align(dancer, length=120)
    before = joints(dancer)
    bpy.ops.object.duplicate(linked=True)
    copy = bpy.context.object
    ops.mirror_move(frame=60)
    assert np.array_equal(joints(dancer), before)
    assert np.abs(joints(copy) - before).max() > 0.1
    assert not stage.hand_keyed(dancer.mamm.active_take) + stage.hand_keyed(copy.mamm.active_take)


def test_a_renamed_bone_moves_in_every_take_and_the_source_is_not_changed(scene, capfd):
    rig = stage.dancer(material.improvisation(150))
    rig.mamm.feet.choose(["foot.L", "foot.R"])
    own = stage.keys_of(rig.mamm.own_action())
    stage.align(rig, length=120)
    first = joints(rig)
    stage.align(rig, seed=1)
    for old, new in (("upper_arm.L", 'a "b"'), ("foot.L", "paw"), ('a "b"', "arm")):
        rig.data.bones[old].name = new
        ops.slip_move(frame=60, by=3)
    stage.align(rig, seed=0)
    assert np.abs(joints(rig) - first).max() < 1e-4
    rig.mamm.take_index = 0
    assert np.abs(joints(rig) - first).max() < 1e-4
    assert not stage.hand_keyed(rig.mamm.active_take)
    ops.show_source()
    assert "keys a bone by its old name" in capfd.readouterr().out
    assert stage.keys_of(rig.mamm.own_action()) == own
