import bpy
import numpy as np
import pytest

import characters
import stage
from mamm.core.maths import rotations
from playing import empty_scene


@pytest.fixture
def figure(scene, tmp_path):
    """A character that has taken two walks from files, and its bones' names."""
    for name, period in (("a", 32), ("b", 24)):
        empty_scene()
        stage.export(tmp_path / f"{name}.bvh", stage.walker(41, period=period), range(1, 42))
    empty_scene()
    rig, names = characters.build(characters.person(2, fingers=2), 2, skin=False)
    bpy.ops.mamm.import_clips(directory=str(tmp_path), files=[{"name": "a.bvh"}])
    return rig, names


def swing(played, rig, names, clip):
    """How far the left hand turns against the forearm."""
    rig.animation_data.action = rig.mamm.clips[clip].action
    result = played(rig, names)
    own = rotations.product(rotations.inverse(result.turn("forearm.L")), result.turn("hand.L"))
    return np.ptp(rotations.continuous(own), axis=0).max()


def test_the_pairs_and_what_is_left_out_are_shown(figure):
    rig, names = figure
    (skeleton,) = rig.mamm.skeletons
    shown = {
        true: (skeleton.pairs[names[true]].part, skeleton.pairs[names[true]].source)
        for true in ("shin.R", "head", "thumb0.L")
    }
    assert shown == {
        "shin.R": ("right shin", "shin.R"),
        "head": ("head", "head"),
        "thumb0.L": ("left thumb", ""),
    }
    assert set(skeleton.left_out()) <= {"spine"}


def test_a_correction_is_stored_serves_every_clip_and_can_be_taken_back(figure, played, tmp_path):
    rig, names = figure
    assert swing(played, rig, names, 0) < 0.01
    bpy.ops.mamm.correct_pair(bone=names["hand.L"], source="thigh.L")
    assert swing(played, rig, names, 0) > 0.1
    stage.reopen(tmp_path / "saved.blend")
    rig = bpy.data.objects["Figure"]
    bpy.ops.mamm.import_clips(directory=str(tmp_path))
    pair = rig.mamm.skeletons[0].pairs[names["hand.L"]]
    assert (pair.source, pair.is_corrected) == ("thigh.L", True)
    assert swing(played, rig, names, 1) > 0.1
    bpy.ops.mamm.correct_pair(bone=names["hand.L"], automatic=True)
    assert max(swing(played, rig, names, clip) for clip in (0, 1)) < 0.01
    assert sorted(bpy.data.actions.keys()) == ["a", "b"]


def test_clips_that_have_moved_with_the_file_are_found(figure, tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "a.bvh").rename(tmp_path / "moved" / "a.bvh")
    stage.reopen(tmp_path / "moved" / "shot.blend")
    bpy.ops.mamm.correct_pair(bone=figure[1]["head"], source="chest")
    assert bpy.data.objects["Figure"].mamm.skeletons[0].pairs[figure[1]["head"]].source == "chest"


def test_a_bone_can_be_left_out(figure, played):
    rig, names = figure
    bpy.ops.mamm.correct_pair(bone=names["forearm.L"], source="")
    result = played(rig, names)
    assert np.abs(rotations.dot(result.turn("forearm.L"), result.turn("arm.L"))).min() > 0.9999


def test_a_clip_that_was_changed_by_hand_is_kept(figure):
    rig, names = figure
    old = rig.mamm.clips[0].action
    stage.fcurves(rig)[0].keyframe_points[0].co.y += 1
    keys = stage.keys_of(old)
    bpy.ops.mamm.correct_pair(bone=names["head"], source="chest")
    assert (stage.keys_of(old), old.use_fake_user) == (keys, True)
    assert old != rig.mamm.clips[0].action == rig.animation_data.action


def test_a_correction_that_cannot_be_made_changes_nothing(figure, tmp_path):
    rig, names = figure
    with stage.refused('The clips have no bone "tail"'):
        bpy.ops.mamm.correct_pair(bone=names["head"], source="tail")
    with stage.refused('The rig has no bone "tail"'):
        bpy.ops.mamm.correct_pair(bone="tail", source="head")
    (tmp_path / "a.bvh").unlink()
    with stage.refused('a.bvh" does not exist'):
        bpy.ops.mamm.correct_pair(bone=names["head"], source="chest")
    assert not any(pair.is_corrected for pair in rig.mamm.skeletons[0].pairs)


def test_an_armature_gives_its_strips_too_and_stays_as_it_is(scene):
    other, spare = stage.walker(41), stage.walker(41, period=24).animation_data.action
    other.animation_data.nla_tracks.new().strips.new("Spare", 1, spare)
    keys = stage.everything()["keys"]
    rig, names = characters.build(characters.person(1), 1)
    for _ in range(2):
        bpy.ops.mamm.import_rig(armature=other.name)
    bpy.ops.mamm.correct_pair(bone=names["head"], source="chest")
    assert len(rig.mamm.clips) == 2
    assert all(each in stage.everything()["keys"] for each in keys)
    with stage.refused('no other armature "Figure"'):
        bpy.ops.mamm.import_rig(armature="Figure")
