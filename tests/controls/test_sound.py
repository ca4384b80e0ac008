import wave

import bpy
import numpy as np
import pytest

import quality
import stage
from mamm.blender.controls.sound import add_strip
from mamm.core.example import music
from mamm.job.reading import from_panel
from mamm.job.session import session
from playing import joints
from stage import place

RATE, SONG = music.SAMPLE_RATE, music.compose()


@pytest.fixture
def strip(scene, dancer, tmp_path):
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path)))
    return scene.sequence_editor.strips[0]


def assert_hears(rig, seconds, frames):
    request = from_panel(bpy.context.scene, rig)
    assert (request.frames.start, request.problem.frames) == (frames.start, len(frames))
    wanted = SONG[round(seconds * RATE) :][: 2 * RATE]
    assert np.abs(request.problem.control.samples[: 2 * RATE] - wanted).max() < 2e-3


def test_the_result_lies_under_the_strip_and_on_its_beats(dancer, strip):
    place(strip, 101, 101, 701)
    assert stage.align(dancer).action.frame_range[:] == (101, 700)
    assert quality.beat(joints(dancer), np.arange(1, 35) * music.BEAT_SECONDS) > 0.35


def test_a_trimmed_and_offset_strip_is_heard_as_it_plays(dancer, strip):
    place(strip, -19, 41, 200)
    assert_hears(dancer, 2, range(41, 200))
    place(strip, 11, 41, 200)
    assert_hears(dancer, 1, range(41, 200))


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (25, 1), (30, 1.001), (60, 1)])
def test_any_frame_rate(scene, tmp_path, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    rig = stage.dancer()
    bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path)))
    place(scene.sequence_editor.strips[0], 1, 1, 200)
    assert_hears(rig, 0, range(1, 200))


def test_a_muted_and_packed_strip_whose_file_is_gone(dancer, strip, tmp_path):
    place(strip, 1, 1, 200)
    strip.mute = True
    strip.sound.pack()
    (tmp_path / "song.wav").unlink()
    assert_hears(dancer, 0, range(1, 200))


def test_a_stereo_strip_on_a_shared_channel(scene, dancer, strip, tmp_path):
    place(strip, 1, 1, 90)
    stereo = stage.wav(tmp_path, np.c_[1.2 * SONG, 0.8 * SONG], "stéréo.wav")
    second = scene.sequence_editor.strips.new_sound('B "side"', str(stereo), strip.channel, 100)
    place(second, 100, 100, 300)
    dancer.mamm.sound.strip = ""
    with stage.refused("Choose which sound strip"):
        bpy.ops.mamm.align()
    dancer.mamm.sound.strip = second.name
    assert_hears(dancer, 0, range(100, 300))


def test_a_changed_file_is_noticed(dancer, strip, tmp_path):
    before = stage.align(dancer, length=150).source_frames()
    stage.wav(tmp_path, SONG[5 * RATE :])
    assert stage.align(dancer).source_frames() != before


def test_speech_is_passed_on_as_speech(scene, dancer, strip):
    dancer.mamm.sound.speech = True
    assert from_panel(scene, dancer).problem.control.speech


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b"RIFF, but no more"), "cannot be read as sound"),
        (lambda path: music.write_wav(path, 0 * SONG), "is silent"),
    ],
    ids=["missing", "corrupt", "silent"],
)
def test_a_bad_sound(strip, tmp_path, harm, message):
    harm(tmp_path / "song.wav")
    with stage.refused(message):
        bpy.ops.mamm.align()


def test_no_strip_and_a_file_that_is_no_sound(dancer, tmp_path):
    dancer.mamm.control = "SOUND"
    with stage.refused("There is no sound strip"):
        bpy.ops.mamm.align()
    (tmp_path / "words.mp3").write_text("la la la")
    with stage.refused("cannot be read as sound"):
        bpy.ops.mamm.add_sound(filepath=str(tmp_path / "words.mp3"))


@pytest.mark.parametrize(("right", "level"), [(1, 1), (0, 0.5), (-1, 1), (-0.9, 1)])
def test_channels_that_cancel_are_heard_as_one(scene, tmp_path, right, level):
    left = 0.5 * np.sin(np.arange(22050) / 10)
    with wave.open(str(tmp_path / "stereo.wav"), "wb") as file:
        file.setparams((2, 2, 22050, 0, "NONE", ""))
        file.writeframes((np.c_[left, right * left] * 2**15).astype("<i2").tobytes())
    add_strip(scene, tmp_path / "stereo.wav")
    control = stage.walker(20).mamm.sound
    heard = control.sound_in(range(1, 21), control.placement(scene, 30), 30, session.memos)
    assert heard.samples[:9000] == pytest.approx(level * left[:9000], abs=1e-3)
