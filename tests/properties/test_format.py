import json
from pathlib import Path

import bpy
import numpy as np
import pytest

import fixture
import stage
from mamm.blender.properties.version import FORMAT_VERSION
from playing import joints

NUMBERS = {
    "control": {"NONE": 0, "SKETCH": 1, "SOUND": 2, "LABELS": 3, "WAVE": 4, "MOTION": 5},
    "method": {"SHARP": 0, "BLEND": 1},
    "root": {"FREE": 0, "IN_PLACE": 1, "STAY": 2},
    "device": {"AUTO": 0, "CPU": 1, "CUDA": 2, "MPS": 3},
    "sketch.timing": {"DRAWN": 0, "EVEN": 1},
    "sound.dance_ratio": {"AUTO": 0, "1/2": 1, "1": 2, "2": 3, "1/4": 4, "1/3": 5, "3": 6, "4": 7},
    "wave.shape": {"SINE": 0, "OBJECT": 1, "CHANNEL": 2, "GRAPH": 3},
    "labels.ranges[0].mode": {"FILL": 0, "WHOLE": 1, "HOLD": 2},
    "layers[0].kind": {"CLIP": 0, "LOOK": 1, "REACH": 2},
    "layers[0].hand": {"AUTO": 0, "LEFT": 1, "RIGHT": 2},
    "cast.together": {"UNISON": 1, "MIRROR": 2, "CANON": 3, "FREE": 4},
    "labels.ranges[0].together": {"CAST": 0, "UNISON": 1, "MIRROR": 2, "CANON": 3, "FREE": 4},
    "feet.mode": {"AUTO": 0, "LIST": 1, "COLLECTION": 2},
}
RETIRED = {"digest", "feet_digest"}
"""Format 2's checksums of a take's inputs, which held nothing of the user's."""


def current(old):
    """What a fixture holds, less what is retired."""
    if isinstance(old, dict):
        return {name: current(value) for name, value in old.items() if name not in RETIRED}
    return list(map(current, old)) if isinstance(old, list) else old


def within(old, new):
    """What `new` holds of the properties that `old` has."""
    if isinstance(old, dict):
        return {name: within(value, new[name]) for name, value in old.items()}
    return list(map(within, old, new)) if isinstance(old, list) else new


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_format_opens_whole_and_aligns(addon, version):
    path = Path(__file__).with_name(f"format_{version}.blend")
    bpy.ops.wm.open_mainfile(filepath=str(path))
    saved = current(json.loads(path.with_suffix(".json").read_text()))
    assert saved["rig"]["format_version"] == saved["scene"]["format_version"] == version
    assert within(saved, fixture.contents()) == saved
    assert stage.align(bpy.data.objects["Dancer"]).source_frames()[4:7] == [12, 13, 14]


def test_a_take_of_format_1_gets_its_moves_and_bakes_again(addon):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("format_1.blend")))
    rig = bpy.data.objects["Dancer"]
    blend, sharp = rig.mamm.takes
    frames, saved = sharp.source_frames(), joints(rig)
    assert not blend.moves
    assert [m.frame_start - 1 for m in sharp.moves] == [0, *(m.frame_end for m in sharp.moves[:-1])]
    assert sharp.moves[-1].frame_end == len(frames)
    assert all(m.source_start == frames[m.frame_start - 1] for m in sharp.moves)
    bpy.ops.mamm.bake_again()
    assert np.abs(np.subtract(rig.mamm.active_take.source_frames(), frames)).max() <= 1
    # Format 1 stored no transitions. Today's are longer, and fill most of these 40 frames.
    assert stage.pose_gap(saved, joints(rig)).mean() < 0.045


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("index", [0, 1], ids=["Blend", "Sharp"])
def test_a_take_of_each_format_is_redone_between_the_frames_that_it_has(addon, version, index):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name(f"format_{version}.blend")))
    rig = bpy.data.objects["Dancer"]
    rig.mamm.take_index = index
    before = joints(rig)
    bpy.ops.mamm.redo_range(start=12, end=24)
    assert np.abs(joints(rig) - before)[np.r_[:11, 24:40]].max() < 1e-4
    assert np.isfinite(rig.mamm.active_take.performed().root).all()


def test_an_edited_take_of_format_2_keeps_its_track_its_notice_and_its_hand_key(addon):
    """A cycle on a route, which ends off its ground. It was slipped, and keyed at frame 20."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("format_2_edited.blend")))
    rig = bpy.data.objects["Dancer"]
    take, before = rig.mamm.active_take, joints(rig)
    notice, path = take.notice, take.performed().path
    assert np.abs(path[:, :2] - before[..., :2].mean(1)).max() < 0.1
    assert len(take.performed().footfalls) > 20
    with stage.refused("keys that you made in frame 20"):
        bpy.ops.mamm.mirror_move(frame=20)
    bpy.ops.mamm.bake_again()
    assert np.abs(joints(rig) - before).mean(1).max() < 0.01
    rig.mamm.take_index, take = 0, rig.mamm.takes[0]
    bpy.ops.mamm.slip_move(frame=150, by=2)
    assert np.abs(joints(rig) - before)[np.r_[:25, -25:0]].max() < 1e-4
    assert np.abs(take.performed().path - path)[np.r_[:25, -25:0]].max() < 0.01
    assert (take.notice, stage.hand_keyed(take)) == (notice, [20])


@pytest.mark.parametrize("path", NUMBERS)
def test_enum_items_keep_their_numbers(walker, path):
    walker.mamm.labels.add("A", 1, 9)
    walker.mamm.layers.add()
    owner, _, name = f"mamm.{path}".rpartition(".")
    items = walker.path_resolve(owner).bl_rna.properties[name].enum_items
    assert {item.identifier: item.value for item in items}.items() >= NUMBERS[path].items()


def test_a_newer_files_settings_are_not_guessed_at(walker):
    walker.mamm.format_version = FORMAT_VERSION + 1
    with stage.refused("newer MAMM"):
        bpy.ops.mamm.align()
