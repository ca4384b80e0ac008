"""Clips, looks and reaches over a take."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

import material
import rigs
import stage
from mamm.core.example import music
from mamm.job.tools.layering import is_applied
from playing import bones_over, empty_scene

ops = bpy.ops.mamm
FRAMES = range(1, 151)


def tails(rig, names, frames=FRAMES):
    order = [bone.name for bone in rig.pose.bones if bone.bone.use_deform]
    return bones_over(rig, frames)[:, [order.index(name) for name in names], 1]


def gaze_miss(rig, head, target, frame):
    """The degrees between the way that a head faces and the way to an object."""
    bpy.context.scene.frame_set(frame)
    bone = rig.pose.bones[head]
    ahead = (bone.matrix @ bone.bone.matrix_local.inverted()).to_3x3() @ Vector((0, -1, 0))
    return np.degrees(ahead.angle(target.location - bone.head))


def test_a_wave_plays_over_a_walk_and_leaves_the_legs_and_other_frames(waver):
    take = stage.align(waver, length=150)
    names = "hand.L", "foot.L", "foot.R", "shin.L"
    before = tails(waver, names)
    ops.add_layer(action="Wave", start=40)
    assert waver.mamm.layers[0].frames == range(40, 101)
    assert len(waver.mamm.takes) == 1
    after = tails(waver, names)
    assert after[55:85, 0, 2].min() > 1.7 > 1.1 > before[:, 0, 2].max()
    assert np.abs(after - before)[:, 1:].max() < 1e-4
    assert np.abs(after - before)[np.r_[:39, 100:150]].max() < 1e-4
    assert np.abs(np.diff(after[:, 0], 2, axis=0)).max() < 0.06
    assert not stage.hand_keyed(take)

    ops.move_layer(start=80, end=140)
    moved = tails(waver, names)
    assert np.abs(moved - before)[:79].max() < 1e-4
    assert moved[95:125, 0, 2].min() > 1.7
    ops.remove_layer()
    assert np.abs(tails(waver, names) - before).max() < 1e-4


def test_a_layer_has_a_weight_and_bones_and_stays_through_edits_and_aligns(waver):
    stage.align(waver, length=150)
    ops.add_layer(action="Wave", start=40)
    layer, high = waver.mamm.layers[0], tails(waver, ["hand.L"], [70])[0, 0, 2]
    layer.weight = 0.5
    assert not is_applied(waver.mamm)
    ops.apply_layers()
    assert is_applied(waver.mamm)
    assert 1.1 < tails(waver, ["hand.L"], [70])[0, 0, 2] < high - 0.1
    layer.weight = 1
    stage.align(waver, seed=4)
    ops.slip_move(frame=70, by=3)
    assert tails(waver, ["hand.L"], [70])[0, 0, 2] > 1.7
    layer.bones.choose(["upper_arm.R"])
    ops.apply_layers()
    assert tails(waver, ["hand.L"], [70])[0, 0, 2] < 1.1


def test_a_pose_is_held_and_a_short_clip_is_repeated(waver):
    stage.align(waver, length=150)
    ops.add_layer(action="Wave", start=1, end=150)
    hand = tails(waver, ["hand.L"])[:, 0]
    assert hand[:, 2].min() > 1.7
    assert np.ptp(hand[100:, 0]) > 0.2
    for curve in stage.all_curves(bpy.data.actions["Wave"]):
        for key in reversed(curve.keyframe_points[1:]):
            curve.keyframe_points.remove(key)
    ops.apply_layers()
    assert tails(waver, ["hand.L"])[:, 0, 2].min() > 1.7


def test_gestures_follow_a_voice_over_a_walk(waver, tmp_path):
    stage.extra_clip(waver, material.improvisation(400), "Gestures")
    samples = music.compose()[: 5 * music.SAMPLE_RATE]
    ops.add_sound(filepath=str(stage.wav(tmp_path, samples)))
    stage.align(waver, control="NONE", length=150)
    names = "hand.L", "foot.L"
    before = tails(waver, names)
    ops.add_layer(action="Gestures", start=1, end=150)
    plain = tails(waver, names)
    waver.mamm.layers[0].speech = "song.wav"
    ops.apply_layers()
    spoken = tails(waver, names)
    assert np.abs(spoken - plain)[:, 0].max() > 0.2
    assert np.abs(spoken - before)[:, 1].max() < 1e-4
    assert waver.mamm.active_take.settings.layers[0].edit


@pytest.mark.parametrize("place", [(0.5, -0.3, 1.5), (-0.3, -0.7, 0.8), (0.1, -0.75, 1.2)])
def test_a_hand_reaches_and_a_head_looks_with_the_feet_where_they_were(scene, place):
    rig = stage.walker(97, stride=0.01)
    stage.align(rig, length=90)
    feet = tails(rig, ["foot.L", "foot.R"], range(1, 91))
    cup = stage.empty("Cup", place)
    for kind in ("LOOK", "REACH"):
        ops.add_layer(kind=kind, target="Cup", start=20, end=70)
    assert not rig.mamm.active_take.notice
    side = "L" if place[0] > 0 else "R"
    for frame in (36, 45, 54):
        assert gaze_miss(rig, "head", cup, frame) < 3
        palm = rig.pose.bones[f"hand.{side}"].center
        assert (palm - cup.location).length < 0.02 * stage.HEIGHT
    assert np.abs(tails(rig, ["foot.L", "foot.R"], range(1, 91)) - feet).max() < 1e-4


def test_what_is_out_of_reach_is_named(waver):
    stage.align(waver, length=60)
    stage.empty("Moon", (0, -20, 9))
    ops.add_layer(kind="REACH", target="Moon", start=10, end=50)
    assert 'cannot get to "Moon"' in waver.mamm.active_take.notice
    ops.remove_layer()
    assert not waver.mamm.active_take.notice


@pytest.fixture(scope="module")
def rigify_file(addon, tmp_path_factory):
    empty_scene()
    path = tmp_path_factory.mktemp("rigify") / "rig.blend"
    rigs.generate_rigify("human", path)
    return path


@pytest.mark.parametrize("arms", ["FK", "IK"])
def test_layers_work_by_a_rigify_rigs_controls(rigify_file, arms):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
    rig = bpy.data.objects["rig"]
    rigs.walk_rigify(rig, "IK", 91)
    bones, walk = rig.pose.bones, rig.animation_data.action
    for side in "LR":
        bones[f"upper_arm_parent.{side}"]["IK_FK"] = float(arms == "FK")
    if arms == "IK":
        for name in ("hand_ik.L", "hand_ik.R"):
            rest = bones[name].bone.matrix_local.to_3x3().inverted()
            way = [rest @ Vector((0, -0.6 * 1.07 * row / 30, 0)) for row in (0, 90)]
            stage.key(rig, bones[name].path_from_id("location"), np.linspace(*way, 91))
    rig.animation_data.action = None
    if arms == "FK":
        up = [Quaternion((0, 0, 1), 1.5 + 0.2 * np.sin(row / 4)) for row in range(40)]
        stage.key(rig, 'pose.bones["upper_arm_fk.R"].rotation_quaternion', up)
    else:
        rest = bones["hand_ik.R"].bone.matrix_local.to_3x3().inverted()
        up = [rest @ Vector((0.3, -0.1, 0.6 + 0.05 * np.sin(row / 4))) for row in range(40)]
        stage.key(rig, 'pose.bones["hand_ik.R"].location', up)
    rig.animation_data.action.name, rig.animation_data.action = "Wave", walk
    rig.animation_data.action_slot = walk.slots[0]
    stage.align(rig, length=90)
    names, frames = ["DEF-hand.R", "DEF-foot.L", "DEF-foot.R"], range(1, 91)
    before = tails(rig, names, frames)
    ops.add_layer(action="Wave", start=2, end=40)
    cup = stage.empty("Cup", before[69, 1:].mean(0) + np.array([0.3, -0.5, 1.2]))
    for kind in ("LOOK", "REACH"):
        ops.add_layer(kind=kind, target="Cup", start=52, end=88)
    after = tails(rig, names, frames)
    assert np.linalg.norm(after - before, axis=2)[17:23, 0].min() > 0.4
    assert np.abs(after - before)[:, 1:].max() < 1e-3
    assert gaze_miss(rig, "DEF-spine.006", cup, 70) < 5
    assert (bones["DEF-hand.L"].center - cup.location).length < 0.04


def test_keep_facing_holds_only_in_its_frames(scene):
    rig = stage.dancer(material.improvisation(300))
    rig.mamm.target = stage.empty("Foe", (50, 0, 0))
    stage.align(rig, length=240, use_target_range=True, target_start=150, target_end=240)
    left, right = tails(rig, ["thigh.L", "thigh.R"], range(1, 241)).swapaxes(0, 1)
    front = np.degrees(np.angle((left - right)[:, :2] @ (1, 1j) * -1j))
    assert abs(front[:30].mean() + 90) < 25
    assert abs(front[160:].mean()) < 25


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"action": "Bow"}, 'no action "Bow"'),
        ({"kind": "LOOK", "target": "Moon"}, 'no object "Moon"'),
        ({"kind": "REACH"}, "needs an object"),
        ({"action": "Wave", "start": 50, "end": 90}, "outside the take, frames 1 to 60"),
        ({"action": "Wave", "start": 50, "end": 40}, "ends before it starts"),
    ],
)
def test_a_bad_layer_changes_nothing(waver, asked, message):
    stage.align(waver, length=60)
    with stage.refused(message):
        ops.add_layer(**asked)
    assert not waver.mamm.layers


def test_a_missing_bone_is_named(waver):
    stage.align(waver, length=60)
    ops.add_layer(action="Wave", start=5)
    waver.mamm.layers[0].bones.choose(["Tail"])
    with stage.refused('no bone "Tail"'):
        ops.apply_layers()


def test_a_pushed_take_of_some_bones_leaves_other_frames_alone(waver):
    stage.align(waver, length=150)
    before = tails(waver, ["hand.L"])
    ops.push_take()
    waver.mamm.add_clip(bpy.data.actions["Wave"])
    waver.mamm.baked.choose(["upper_arm.L", "forearm.L"])
    stage.align(waver, frame_start=50, length=50)
    ops.push_take()
    after = tails(waver, ["hand.L"])
    assert after[75, 0, 2] > 1.6
    assert np.abs(after - before)[np.r_[:49, 100:150]].max() < 1e-4


def test_a_hand_finds_what_the_body_carries_after_an_align_to_another_place(scene, waver):
    stage.align(waver, length=120)
    grip = stage.empty("Grip", (0, 0, 0))
    grip.parent, grip.parent_type, grip.parent_bone = waver, "BONE", "head"
    ops.add_layer(kind="REACH", target="Grip", start=20, end=100)
    ops.add_place(frame=120, handle=stage.empty("Mark", (2.5, -2, 0)).name)
    assert not stage.align(waver).notice
    scene.frame_set(60)
    hands = (waver.pose.bones[f"hand.{side}"].center for side in "LR")
    assert min((hand - grip.matrix_world.translation).length for hand in hands) < 0.035


def test_layers_can_be_removed_when_their_object_is_gone(waver):
    stage.align(waver, length=90)
    cup = stage.empty("Cup", (0.4, -9, 1.4))
    for kind in ("LOOK", "REACH"):
        ops.add_layer(kind=kind, target="Cup", start=20, end=70)
    bpy.data.objects.remove(cup)
    for _ in range(2):
        ops.remove_layer(index=0)
    assert not (waver.mamm.layers or waver.mamm.active_take.settings.layers)


def test_a_shortened_take_crops_its_layers_so_that_align_still_works(waver):
    stage.align(waver, length=200)
    for start in (60, 130):
        ops.add_layer(action="Wave", start=start, end=start + 60)
    ops.resize_take(end=100)
    layers = stage.align(waver, seed=2).settings.layers
    assert [(layer.frame_end, layer.mute) for layer in layers] == [(100, False), (190, True)]


def test_a_look_does_not_snap_at_a_loops_seam(scene):
    rig = stage.walker(97, stride=0.01)
    stage.align(rig, length=96, loop=True)
    stage.key(stage.empty("Bird", (0, 0, 0)), "location", [(2, -1, 1.5), (-2, -1, 1.5)], [1, 96])
    ops.add_layer(kind="LOOK", target="Bird", start=1, end=96)
    assert stage.degrees_apart(stage.bone_turns(rig, 96), stage.bone_turns(rig, 97)) < 10
