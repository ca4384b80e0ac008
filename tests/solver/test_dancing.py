"""A source keeps a song's time, cuts on its bars, comes back with its chorus, and rests."""

from dataclasses import replace

import numpy as np
import pytest

import material
import quality
from mamm.core.errors import MammError
from mamm.core.example import music
from mamm.core.maths.series import ease, linear
from mamm.core.model.control import Binding, Dancing, Labels, Sound
from mamm.core.model.edit import UNBROKEN
from mamm.core.model.energy import heard_energy
from mamm.core.model.motion import RATE
from mamm.core.model.problem import Pin, Problem, Settings
from mamm.core.model.pulse import pulse_of
from mamm.core.model.rhythm import Correction
from mamm.solver.align import align
from mamm.solver.features.database import database_of
from mamm.solver.rhythm.audio import analyse
from mamm.solver.runtime import devices
from mamm.solver.sharp.timekeeping import timekeeping

JOINTS = material.joints_of(material.improvisation(900))
SECONDS = np.arange(900) / RATE
DRIFTING = 2.0 * SECONDS + 0.3 * np.sin(SECONDS / 4)
WALK = replace(material.motion_of(material.joints_of(material.walk(100))), period=32 / RATE)


def bouncing(turns):
    """A dance whose body is lowest at each whole number of `turns`."""
    wandering = np.random.default_rng(1).uniform(0.1, 0.6, 90).repeat(10).cumsum()
    joints = linear(JOINTS, wandering[: len(turns)])
    joints[..., 2] -= 0.06 * np.cos(2 * np.pi * turns)[:, None]
    return material.motion_of(joints)


def song_with(beats, **parts):
    """A swelling noise that is told to have some beats, in bars of four."""
    told = Correction(tuple(beats), tuple(np.arange(len(beats)) % 4 + 1))
    noise = np.random.default_rng(0).normal(0, 0.1, round(beats[-1] * 8000)).astype(np.float32)
    swell = 2 + np.sin(np.linspace(0, 3, len(noise)) ** 2, dtype=np.float32)
    return Sound(noise * swell, 8000, correction=told, **parts)


def solved(sound, clips, frames, fps=RATE, pins=(), **settings):
    settings = Settings(device=devices.choose("auto").type, **settings)
    energy = heard_energy(sound, frames, fps) if sound.speech else None
    asked = Problem(clips, sound, frames, fps, settings, pins, energy=energy)
    return align(asked).takes[0], asked


def lateness(edit, turns, count):
    """For each frame, the beats by which the dance is behind a count, from -0.5 to 0.5."""
    return (count - linear(turns, edit.played()[1] * RATE) + 0.5) % 1 - 0.5


def cuts_of(edit):
    return np.array([move.start for move in edit.moves if move.transition != UNBROKEN])


def test_a_pulse_is_tracked_through_its_drift():
    pulse = pulse_of(bouncing(DRIFTING))
    assert pulse.tempo == pytest.approx(120, rel=0.01)
    assert np.abs((pulse.count - DRIFTING + 0.5) % 1 - 0.5).mean() < 0.05


def test_a_body_that_rises_and_falls_at_random_has_a_pulse_only_if_it_is_told_one():
    clip = bouncing(np.random.default_rng(0).normal(0, 0.08, 900).cumsum())
    assert pulse_of(clip) is None
    assert pulse_of(clip, 90).tempo == pytest.approx(90, rel=0.03)


@pytest.mark.parametrize(("tempo", "ratio", "fps"), [(104, 1, 30), (60, 2, 24), (220, 0.5, 60)])
def test_a_drifting_dance_keeps_the_beat_of_a_song_that_speeds_up(tempo, ratio, fps):
    beats = 0.2 + np.cumsum(60 / tempo / np.linspace(1, 1.15, tempo // 2))
    edit, _ = solved(song_with(beats), (bouncing(DRIFTING),), 24 * fps, fps)
    count = np.interp(np.arange(len(edit)) / fps, beats, range(len(beats)))
    assert np.abs(lateness(edit, DRIFTING, ratio * count))[2 * fps :].mean() < 0.06
    apart = np.abs(cuts_of(edit)[:, None] - beats * fps)
    assert apart.min(1).max() < 1
    assert (apart[:, ::4].min(1) < 1).mean() >= 2 / 3


def test_the_user_can_put_the_dance_on_the_off_beat():
    beats = np.arange(30) * 0.55
    sound = song_with(beats, dancing=Dancing(shift=0.5))
    edit, _ = solved(sound, (bouncing(DRIFTING),), 400)
    assert np.abs(lateness(edit, DRIFTING, np.arange(400) / RATE / 0.55)).mean() > 0.42


def test_a_pin_off_the_beat_is_met_and_the_beat_is_found_again():
    edit, _ = solved(
        song_with(np.arange(40) * 0.5), (bouncing(2 * SECONDS),), 540, pins=(Pin(270, 0, 10.25),)
    )
    late = np.abs(lateness(edit, 2 * SECONDS, np.arange(540) / 15))
    assert edit.played()[1][270] == pytest.approx(10.25)
    assert max(late[:180].mean(), late[360:].mean()) < 0.07


@pytest.mark.parametrize(("ratio", "beat", "steps"), [(0, 0.62, 1), (2, 1.0, 2), (0.5, 0.3, 0.5)])
def test_a_cycle_steps_once_a_beat_or_as_the_user_says(ratio, beat, steps):
    sound = song_with(np.arange(12 / beat) * beat, dancing=Dancing(ratio=ratio))
    edit, _ = solved(sound, (WALK,), 300)
    assert not len(cuts_of(edit))
    times = edit.played()[1]
    landings = np.interp(np.arange(30) * 16 / RATE, times, np.arange(300) / RATE, np.nan, np.nan)
    counts = landings[~np.isnan(landings)] / beat * steps
    assert np.diff(counts) == pytest.approx(1, abs=0.01)
    assert np.abs(counts - counts.round()).max() < 0.2


def test_a_ratio_beyond_the_speed_limits_is_refused_with_the_speed_that_it_needs():
    with pytest.raises(MammError, match=r"2\.13 times its speed\. Raise Fastest"):
        solved(song_with(np.arange(20) * 0.5, dancing=Dancing(ratio=2)), (WALK,), 200)


def test_labels_choose_the_clip_and_the_song_keeps_the_time():
    turns = 2.2 * SECONDS, 1.8 * SECONDS
    labels = Labels(np.eye(2).repeat(250, 0), (Binding(0, 1, 0, 30), Binding(1, 0, 0, 30)))
    sound = song_with(np.arange(40) * 0.5, labels=labels)
    edit, _ = solved(sound, tuple(map(bouncing, turns)), 500)
    assert (edit.played()[0] == np.repeat([1, 0], 250)).all()
    late = [np.abs(lateness(edit, own, np.arange(500) / 15)) for own in turns]
    assert max(late[1][:250].mean(), late[0][250:].mean()) < 0.05


@pytest.mark.parametrize("seconds", [12 * music.BEAT_SECONDS, 7.55])
@pytest.mark.parametrize("has_pulse", [True, False])
def test_a_passage_that_returns_gets_its_steps_again_and_the_next_gets_others(seconds, has_pulse):
    size, song = round(8 * music.BEAT_SECONDS * music.SAMPLE_RATE), music.compose()
    a, b, c = (np.resize(song[n * size :][:size], size * 3) for n in (0, 1, 3))
    length = round(seconds * RATE)
    parts = [part[: length * music.SAMPLE_RATE // RATE] for part in (b, a, b, c, b)]
    parts.append(c[: 2 * music.SAMPLE_RATE])  # Or the last playing would end in a held pose.
    clip = bouncing(DRIFTING if has_pulse else 0 * DRIFTING)
    sound = Sound(np.concatenate(parts).astype(np.float32), music.SAMPLE_RATE)
    times = solved(sound, (clip,), 5 * length)[0].played()[1].reshape(5, length)
    assert (np.abs(times[[2, 4]] - times[0]) < 0.1).mean(1).min() >= 0.85
    assert (np.abs(times[1, :, None] - times[0]).min(1) < 0.1).mean() <= 0.3


def test_a_verse_and_a_chorus_that_return_together_are_two_passages():
    size, song = round(8 * music.BEAT_SECONDS * music.SAMPLE_RATE), music.compose()
    verse, chorus = (np.tile(song[n * size :][:size], 2) for n in (0, 1))
    sound = Sound(np.concatenate([verse, chorus] * 2).astype(np.float32), music.SAMPLE_RATE)
    frames = round(len(sound.samples) / sound.rate * RATE)
    asked = Problem((bouncing(DRIFTING),), sound, frames, RATE)
    database = database_of(asked.clips, asked.settings.patch, devices.choose("cpu"))
    steps = timekeeping(asked, database, analyse(sound), []).steps
    is_chorus = steps.probes * 4 // frames % 2
    assert len(steps.passages) == 2
    assert (steps.passages == [1 - is_chorus, is_chorus]).mean() > 0.95


def strokes_to_speech(seed):
    random = np.random.default_rng(seed)
    stressed = np.cumsum(random.uniform(0.7, 1.3, 14))
    time = np.arange(16 * 8000) / 8000
    level = 0.4 + np.exp(-(((time[:, None] - stressed) / 0.06) ** 2)).sum(1)
    voice = Sound((level * random.normal(0, 0.2, len(time))).astype(np.float32), 8000, True)
    strokes = np.cumsum(random.uniform(0.6, 1.4, 30))
    count = np.interp(SECONDS[:750], strokes - strokes[0], range(30))
    clip = material.motion_of(linear(JOINTS[::29], count // 1 + ease(count % 1)))

    def hits(beat):
        edit, asked = solved(voice, (clip,), 450, beat=beat)
        return quality.beat(material.played(edit, asked), stressed)

    return hits(0.5), hits(0)


def test_a_source_with_no_pulse_lands_its_strokes_on_stressed_syllables():
    drawn, by_chance = np.mean([strokes_to_speech(seed) for seed in range(6)], 0)
    assert drawn > by_chance + 0.2


@pytest.mark.parametrize("is_speech", [False, True])
def test_in_a_silence_the_body_settles_with_its_hands_down(is_speech):
    joints, hands = JOINTS[:600].copy(), np.ptp(JOINTS[..., 2], axis=0).argsort()[-4:]
    # It stands stillest with its hands up, and has them down for only a moment.
    frames = np.arange(600)
    joints = linear(joints, np.cumsum(np.where(np.abs(frames - 150) < 45, 0.02, 0.5)))
    joints[:, hands, 2] += 0.5 * (1 - 1.6 * np.exp(-(((frames - 400) / 15) ** 2)))[:, None]
    clip, samples = material.motion_of(joints), material.song(14).samples.copy()
    samples[5 * music.SAMPLE_RATE : 9 * music.SAMPLE_RATE] = 0
    edit, asked = solved(Sound(samples, music.SAMPLE_RATE, is_speech), (clip,), 420)
    result = material.played(edit, asked)
    speed, height = quality.limb_speed(result), result[:, hands, 2].mean(1)
    assert speed[180:250].mean() < 0.25 * speed[:140].mean()
    assert height[180:250].max() < np.quantile(clip.joints[:, hands, 2].mean(1), 0.1)
