"""Beats, bars and sections, against sound whose own are known."""

from itertools import pairwise

import numpy as np
import pytest

import material
from mamm.core.example import music
from mamm.core.model.control import Sound
from mamm.core.model.rhythm import Correction
from mamm.solver.rhythm.audio import analyse

RATE = 22_050
TIME = np.arange(20 * RATE) / RATE
TOLERANCE = 0.07
VERSE, CHORUS, BRIDGE = ((0, 5, -2, 3), 2), ((7, 3, 8, 2), 9), ((-4, 1, 6, -1), 5)


def band(beats, metre=4, parts=(VERSE,), hat=0.05, push=0.0, swing=1 / 2):
    """Drums, and a chord to each bar, at these times. Each part lasts eight bars.

    The off-beat comes `swing` of the way through a beat, with a hi-hat and `push` of a bass drum.
    """
    random, time = np.random.default_rng(0), TIME[: RATE // 2]
    kick = np.sin(2 * np.pi * 60 * time) * np.exp(-20 * time)
    samples = np.zeros(round((beats[-1] + 1) * RATE))
    for count, (start, stop) in enumerate(pairwise(beats)):
        bar, beat = divmod(count, metre)
        roots, partials = parts[bar // 8 % len(parts)]
        hertz = 220 * 2 ** ((roots[bar % 4] + np.array([-12, 0, 4, 7])) / 12)
        phases = (2 * np.pi * hertz[:, None] * time).astype(np.float32)
        chord = sum(np.sin(n * phases).sum(0) / n for n in range(1, partials + 1))
        hiss = np.diff(random.standard_normal(len(time) + 1)) * np.exp(-40 * time)
        drum = 0.1 * hiss if beat % 2 or (beat and metre == 3) else kick
        stroke = drum + 0.1 * chord * np.exp(-8 * time)
        off_beat = hat * hiss + push * kick
        for at, sound in ((start, stroke), (start + swing * (stop - start), off_beat)):
            samples[round(at * RATE) :][: len(time)] += sound
    return samples[: round(beats[-1] * RATE)]


def heard(samples, **options):
    return analyse(Sound(samples.astype(np.float32), RATE, **options))


def f_measure(found, true):
    hits = (np.abs(true[:, None] - found).min(1, initial=1) <= TOLERANCE).sum()
    return 2 * hits / (len(found) + len(true))


def assert_grid(grid, beats, downbeats, metre):
    assert f_measure(grid.beats, beats) > 0.95
    assert f_measure(grid.beats[grid.numbers == 1], downbeats) > 0.9
    assert set(grid.numbers) == set(range(1, metre + 1))


@pytest.mark.parametrize(("tempo", "metre"), [(88, 4), (124, 4), (150, 4), (100, 3), (144, 3)])
def test_a_song_that_starts_in_mid_bar(tempo, metre):
    beats, cut = np.arange(41) * 60 / tempo, 1.3 * 60 / tempo
    grid = heard(band(beats, metre)[round(cut * RATE) :]).grid
    assert_grid(grid, beats[2:-1] - cut, beats[metre:-1:metre] - cut, metre)


@pytest.mark.parametrize(
    "tempi",
    [110 + 7 * np.sin(np.arange(64) / 8), np.linspace(100, 135, 64), np.repeat([104, 132], 32)],
    ids=["drift", "accelerando", "jump"],
)
def test_the_grid_follows_the_tempo(tempi):
    beats = np.r_[0, np.cumsum(60 / tempi)]
    assert_grid(heard(band(beats)).grid, beats[:-1], beats[:-1:4], 4)


def test_loud_off_beats_are_not_the_beat():
    beats = np.arange(41) * 0.48
    assert_grid(heard(band(beats, hat=0.5)).grid, beats[:-1], beats[:-1:4], 4)


@pytest.mark.parametrize(("tempo", "metre"), [(96, 4), (135, 4), (150, 3), (120, 5)])
def test_a_shuffles_beat_begins_the_longer_gap_however_loud_the_upbeat(tempo, metre):
    beats, cut = np.arange(41) * 60 / tempo, 1.3 * 60 / tempo
    grid = heard(band(beats, metre, hat=0.3, push=1, swing=2 / 3)[round(cut * RATE) :]).grid
    assert_grid(grid, beats[2:-1] - cut, beats[metre:-1:metre] - cut, metre)


@pytest.mark.parametrize(("tempo", "metre"), [(84, 3), (174, 3), (96, 5), (130, 5), (168, 5)])
def test_waltzes_and_five_four(tempo, metre):
    beats, cut = np.arange(61) * 60 / tempo, 1.3 * 60 / tempo
    grid = heard(band(beats, metre, hat=0.2)[round(cut * RATE) :]).grid
    assert_grid(grid, beats[2:-1] - cut, beats[metre:-1:metre] - cut, metre)


@pytest.mark.parametrize("start", [0.0, 2.35, 3.6, 5.1])
def test_ten_seconds_of_a_syncopated_song(start):
    beats = np.arange(40) * 60 / 132
    samples = band(beats, hat=0.3, push=1.5)[round(start * RATE) :][: 10 * RATE]
    inside = (beats >= start) & (beats < start + 10)
    assert_grid(heard(samples).grid, beats[inside] - start, beats[::4][inside[::4]] - start, 4)


def test_a_steady_pulse_is_heard_through_a_wall_of_noise():
    beats = np.arange(25) * 0.5
    samples = band(beats)
    wall = np.random.default_rng(1).standard_normal(len(samples))
    assert f_measure(heard(samples + 0.8 * wall).beats, beats[:-1]) > 0.95


def test_the_grid_runs_through_a_rest_but_not_the_silence_around_the_song():
    beats = np.arange(65) * 0.5
    samples = band(beats)
    samples[16 * RATE : 18 * RATE] = 0
    grid = heard(np.pad(samples, 5 * RATE)).grid
    assert_grid(grid, beats[:-1] + 5, beats[:-1:4] + 5, 4)


@pytest.mark.parametrize("rounds", [1, 3])
def test_the_example_song(rounds):
    features = analyse(material.song(rounds * music.SECONDS))
    beats = np.arange(rounds * 40) * music.BEAT_SECONDS
    assert_grid(features.grid, beats, beats[::4], 4)
    assert [section.kind for section in features.sections] == [0, 1, 0, 2, 1] * rounds
    assert [s.start for s in features.sections] == pytest.approx(beats[::8], abs=TOLERANCE)


def test_a_section_that_returns_keeps_its_kind():
    beats = np.arange(161) * 0.45
    features = heard(band(beats, parts=(VERSE, CHORUS, VERSE, BRIDGE, VERSE)))
    sections, grid = features.sections, features.grid
    assert [section.kind for section in sections] == [0, 1, 0, 2, 0]
    assert [section.stop for section in sections] == pytest.approx(beats[32::32], abs=TOLERANCE)
    assert [section.start for section in sections] == [0, *(s.stop for s in sections[:-1])]
    assert {section.start for section in sections[1:]} <= set(grid.beats[grid.numbers == 1])


def tune(bars, beat=0.4):
    """One instrument, slightly out of time, plays the four notes that each bar's number seeds."""
    notes = np.ravel([np.random.default_rng(bar).integers(0, 24, 4) for bar in bars])
    time, random = TIME[: round(beat * RATE)], np.random.default_rng(0)
    late = time - random.uniform(0, 0.02, (len(notes), 1))
    phases = 2 * np.pi * 220 * 2 ** (notes[:, None] / 12) * late
    played = (np.sin(phases) + np.sin(2 * phases) / 2) * np.exp(-6 * late) * (late > 0)
    played[::4] += np.sin(2 * np.pi * 60 * time) * np.exp(-10 * time)
    return (played * random.uniform(0.4, 1, (len(notes), 1))).ravel()


def test_tunes_on_one_instrument_are_told_apart_by_their_notes():
    verse, chorus = [0, 1, 2, 3] * 2, [4, 5, 6, 7] * 2
    sections = heard(tune((verse + chorus) * 2)).sections
    assert [section.kind for section in sections] == [0, 1, 0, 1]
    assert [s.start for s in sections] == pytest.approx(np.arange(4) * 12.8, abs=TOLERANCE)


def test_a_verse_that_returns_faster_and_without_its_first_bars_is_matched_bar_for_bar():
    samples = np.r_[tune([*range(16), *[20, 21] * 4], 0.4), tune(range(4, 16), 0.36)]
    beats = np.r_[np.arange(96) * 0.4, 38.4 + np.arange(48) * 0.36]
    returns = heard(samples, correction=Correction(tuple(beats), (1, 2, 3, 4) * 36)).returns
    assert sum(passage.length for passage in returns) > 11 * 4 * 0.36
    for origin, start, _ in returns:
        assert np.diff(np.interp([origin, start], beats, range(144))) == pytest.approx(80, abs=0.1)


def test_a_chorus_that_is_pasted_in_off_the_bar_is_found_to_the_frame():
    chorus, verse = tune(range(6)), tune(range(10, 16))[: round(7.7 * RATE)]
    (passage,) = heard(np.r_[chorus, verse, chorus]).returns
    assert passage.start - passage.origin == pytest.approx(9.6 + 7.7, abs=0.01)
    assert passage.length > 9


def test_a_loop_is_one_section():
    assert len(heard(band(np.arange(97) * 0.45)).sections) == 1


PULSELESS = {
    "silence": lambda: 0 * TIME,
    "drone": lambda: sum(np.sin(2 * np.pi * hertz * TIME) for hertz in (110, 165, 277)),
    "tremolo": lambda: PULSELESS["drone"]() * (1 + 0.4 * np.sin(2 * np.pi * 2 * TIME)),
    "sweep": lambda: np.sin(2 * np.pi * 220 * (TIME + TIME**2 / 20)),
    "noise": lambda: np.random.default_rng(0).standard_normal(len(TIME)),
    "free time": lambda: band(np.random.default_rng(0).uniform(0.15, 1.1, 40).cumsum(), hat=0),
    "a blip": lambda: np.ones(100),
}


@pytest.mark.parametrize("name", PULSELESS)
def test_sound_with_no_pulse_has_no_grid(name):
    samples = PULSELESS[name]()
    features = heard(samples)
    assert len(features.beats) == len(features.grid.numbers) == 0
    assert (features.sections[0].start, features.sections[-1].stop) == (0, len(samples) / RATE)


def test_speech_has_no_grid_however_even_it_is():
    assert not len(heard(band(np.arange(21) * 0.5), speech=True).beats)


def test_timbre_and_loudness_are_librosas():
    import librosa

    samples = material.song(8).samples
    features, hop = heard(samples), RATE // 30
    mfcc = librosa.feature.mfcc(y=samples, sr=RATE, n_mfcc=40, hop_length=hop).T
    rms = librosa.feature.rms(y=samples, hop_length=hop)[0]
    np.testing.assert_allclose(features.timbre, mfcc, atol=0.01)
    decibels = librosa.amplitude_to_db(rms, ref=np.max, top_db=50)
    np.testing.assert_allclose(features.decibels, decibels, atol=0.001)


def recording(path, start=0, seconds=60):
    import librosa

    return heard(librosa.load(path, sr=RATE, offset=start, duration=seconds)[0])


@pytest.mark.parametrize(
    "name", ["chaosland_135", "feelings_95", "snow_120_150", "waltz_150", "war_140"]
)
def test_real_songs(real_data, name):
    true = np.loadtxt(real_data / f"songs/{name}.beats")
    beats, numbers = true[true[:, 0] < 60].T
    grid = recording(real_data / f"songs/{name}.ogg").grid
    assert_grid(grid, beats, beats[numbers == 1], int(numbers.max()))


@pytest.mark.parametrize(
    ("name", "start", "seconds"),
    [("war_140", 0, 30), ("war_140", 25, 10), ("feelings_95", 0, 15), ("degeneration_190", 89, 20)],
)
def test_excerpts_of_real_songs(real_data, name, start, seconds):
    true = np.loadtxt(real_data / f"songs/{name}.beats")[:, 0] - start
    found = recording(real_data / f"songs/{name}.ogg", start, seconds).beats
    assert len(found) > seconds
    assert (np.abs(found[:, None] - true).min(1) < TOLERANCE).mean() > 0.95


@pytest.mark.parametrize("name", ["music_strings", "speech_austen", "speech_chivalry"])
def test_real_sound_with_no_pulse(real_data, name):
    assert not len(recording(real_data / f"audio/{name}.ogg").beats)
