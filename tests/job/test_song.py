from dataclasses import replace

import bpy
import numpy as np
import pytest

import material
import stage
from mamm.core.edit.diff import Version, diff
from mamm.core.example import music
from mamm.core.model.edit import Edit, Move
from mamm.job.inputs import hearing
from mamm.job.reading import from_panel
from mamm.job.session import session
from mamm.job.tools.example import key_routine
from mamm.ui.song import summary

BEAT = 30 * music.BEAT_SECONDS
"""In frames."""


@pytest.fixture
def said(scene, tmp_path):
    rig = stage.dancer(material.improvisation(200))
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path)))
    return rig.mamm.sound


def song():
    return hearing.song_of(bpy.context.scene, bpy.context.object)


def bars():
    return song().beat_frames[song().grid.numbers == 1]


def problem():
    return from_panel(bpy.context.scene, bpy.context.object).problem


def test_the_song_is_heard_in_the_background_before_any_align(scene, said):
    assert hearing.song_on_show(scene, bpy.context.object) is None
    assert bpy.app.timers.is_registered(hearing.tick)
    assert hearing.tick()
    session.listening.ticket.finished.wait()
    assert hearing.tick() is None
    shown = hearing.song_on_show(scene, bpy.context.object)
    assert shown.beat_frames[:40] == pytest.approx(1 + BEAT * np.arange(40), abs=1)
    assert summary(shown) == "108.0 BPM, 4 to a bar"


def test_the_tempo_is_halved_doubled_nudged_and_reset(said):
    heard = song().beat_frames
    bpy.ops.mamm.scale_tempo(factor=0.5)
    assert song().beat_frames == pytest.approx(heard[::2])
    bpy.ops.mamm.scale_tempo(factor=4)
    assert song().beat_frames[::2] == pytest.approx(heard)
    bpy.ops.mamm.nudge_tempo(by=1)
    assert np.diff(song().beat_frames[1:]) == pytest.approx(30 * 60 / 217, abs=0.01)
    bpy.ops.mamm.reset_beats()
    assert song().beat_frames == pytest.approx(heard)
    said.tempo = 108
    assert song().beat_frames == pytest.approx(heard, abs=1)


def test_the_bars_move_and_the_sections_stay_on_them(scene, said):
    heard = song().beat_frames
    for beats, first in ((1, 1), (1, 2), (-3, 3)):
        bpy.ops.mamm.move_downbeat(beats=beats)
        assert bars() == pytest.approx(heard[first::4], abs=0.01)
    starts = [frames.start for frames, _ in song().sections[1:]]
    assert starts
    assert np.isin(starts, np.rint(bars())).all()
    said.metre = 3
    scene.frame_set(205)
    bpy.ops.mamm.move_downbeat()
    assert bars()[4] == pytest.approx(205, abs=0.01)
    assert np.diff(bars()) == pytest.approx(3 * BEAT, abs=1)


def test_a_part_of_the_song_has_the_bars_of_the_whole(said):
    bpy.ops.mamm.move_downbeat(beats=1)
    whole, setup = bars(), bpy.context.object.mamm
    setup.use_range, setup.frame_start, setup.length = True, 310, 90
    assert bars() == pytest.approx(whole[whole > 310], abs=0.01)


def test_a_files_beats_move_with_the_strip(scene, said, tmp_path):
    (tmp_path / "b.txt").write_text("".join(f"{n / 2} {n % 3 + 1}\n" for n in range(40)))
    said.beats_file = str(tmp_path / "b.txt")
    stage.place(scene.sequence_editor.strips[0], 101, 151, 300)
    assert bars().tolist() == pytest.approx([191, 236, 281])
    (tmp_path / "b.txt").write_text("0 1\n0.5 2\n")
    with stage.refused("has no beats from frame 151 to 299"):
        bpy.ops.mamm.align()


def test_beats_with_no_numbers_get_the_bars_that_are_heard(said, tmp_path):
    np.savetxt(tmp_path / "b.txt", music.BEAT_SECONDS * np.arange(1, 40))
    said.beats_file = str(tmp_path / "b.txt")
    assert song().grid.numbers[:5].tolist() == [2, 3, 4, 1, 2]


def test_a_drone_has_no_pulse_until_one_is_typed(said, tmp_path):
    drone = stage.wav(tmp_path, 0.5 * np.sin(np.arange(5 * music.SAMPLE_RATE) / 20), "drone.wav")
    said.metre = 5
    bpy.ops.mamm.add_sound(filepath=str(drone))
    assert summary(song()).startswith("No pulse")
    with stage.refused("No pulse"):
        bpy.ops.mamm.move_downbeat(beats=1)
    said.tempo = 90
    assert summary(song()) == "90.0 BPM, 4 to a bar"
    assert song().grid.numbers[0] == 1


def test_each_section_gets_a_label_and_may_play_a_clip_of_its_own(said):
    rig = bpy.context.object
    own, walk = rig.animation_data.action, key_routine(rig, material.walk(100), "Walk")
    rig.animation_data.action = own
    bpy.ops.mamm.label_sections()
    labels = rig.mamm.labels.ranges
    assert "".join(label.name for label in labels) == music.FORM
    assert [label.start for label in labels] == pytest.approx(1 + 8 * BEAT * np.arange(5), abs=1)
    labels[1].action = walk
    take = stage.align(rig)
    played = [take.source_at((label.start + label.end) // 2)[0] for label in labels]
    assert played == ["Dance", "Walk", "Dance", "Dance", "Walk"]


def test_the_tempo_that_is_found_in_a_clip_is_shown(walker):
    walker.mamm.mirror = True
    bpy.ops.mamm.find_tempo()
    (found,) = bpy.context.window_manager.mamm.tempos
    assert (found.name, found.tempo) == ("Dance", pytest.approx(60 * 30 / 16, abs=2))


def test_each_clip_and_its_mirror_image_have_the_tempo_that_is_told(said):
    setup = bpy.context.object.mamm
    for start, end, tempo in ((1, 90, 100), (91, 200, 0)):
        clip = setup.clips.add()
        clip.action, clip.use_range = bpy.data.actions["Dance"], True
        clip.start, clip.end, clip.tempo = start, end, tempo
    setup.mirror, said.dance_tempo, said.dance_ratio, said.dance_shift = True, 80, "1/2", 0.25
    dancing = problem().control.dancing
    assert (dancing.tempos, dancing.ratio, dancing.shift) == ((100, 80, 100, 80), 0.5, 0.25)


def test_a_redo_and_a_bake_keep_a_label_that_goes_with_the_song(said):
    rig, said.use_labels = bpy.context.object, True
    held = rig.mamm.labels.add("Freeze", 100, 20)
    held.mode, held.source_start = "HOLD", 77
    stage.align(rig, length=200)
    bpy.ops.mamm.redo_range(start=60, end=160)
    bpy.ops.mamm.bake_again()
    assert [take.source_frames()[99:119] for take in rig.mamm.takes] == [[77] * 20] * 3


def test_live_mode_notices_every_correction_and_a_moved_label(said):
    label = bpy.context.object.mamm.labels.add("A", 100, 50)
    changes = {"tempo_scale": 2, "tempo": 99, "metre": 3, "use_downbeat": True, "downbeat": 1}
    changes |= {"dance_tempo": 90, "dance_ratio": "2", "dance_shift": 0.5, "use_labels": True}

    def asked():
        return from_panel(bpy.context.scene, bpy.context.object)

    def touched(before):
        edit = Edit((Move(0, 0, np.zeros(len(before.frames))),))
        old, new = (
            replace(request.inputs, actions=(Version("", 0, 0),)) for request in (before, asked())
        )
        return diff(old, new, edit, 30, False) > 0

    for name, value in changes.items():
        before = asked()
        setattr(said, name, value)
        assert touched(before).all(), name
    before = asked()
    assert not touched(before).any()
    label.end += 10
    assert touched(before)[[20, 155, 400]].tolist() == [False, True, False]
