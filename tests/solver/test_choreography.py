"""A dance has no ruts, chooses well from a library, has the energy asked for, starts and ends."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import material
import quality
from mamm.core.example import music
from mamm.core.maths import linear, smooth
from mamm.core.model import (
    RATE,
    Correction,
    Dancing,
    Pin,
    Problem,
    Settings,
    Sound,
    heard_energy,
    pulse_of,
)
from mamm.solver.align import align
from mamm.solver.runtime import devices
from mamm.solver.sharp import graph

TEMPO = 60 / music.BEAT_SECONDS
BAR = 4 * music.BEAT_SECONDS * RATE


@cache
def clip(frames, seed=0, speed=1):
    return material.motion_of(material.joints_of(material.improvisation(frames, seed, speed)))


def song(seconds, level=1, drift=1, **parts):
    """A noise that is struck on every beat and never comes back, with its beats told."""
    time = np.arange(round(seconds * 8000)) / 8000
    noise = np.random.default_rng(0).normal(0, 0.1, len(time) + 1)
    noise = noise[1:] + noise[:-1] * np.linspace(-drift, drift, len(time))
    struck = 0.3 + np.exp(-(time % music.BEAT_SECONDS) / 0.08)
    beats = np.arange(0, seconds, music.BEAT_SECONDS)
    told = Correction(tuple(beats), tuple(np.arange(len(beats)) % 4 + 1))
    level = level(time) if callable(level) else level
    return Sound((noise * struck * level).astype(np.float32), 8000, correction=told, **parts)


def solved(clips, control, frames, seed=0, loop=False, **parts):
    settings = Settings(seed=seed, loop=loop, device=devices.choose("auto").type)
    asked = Problem(clips, control, frames, RATE, settings, **parts)
    edit = align(asked).takes[0]
    return edit, quality.limb_speed(material.played(edit, asked))


def test_even_music_does_not_get_the_same_steps_again_and_again():
    def fresh(seed):
        played = solved((clip(900),), song(45), 40 * RATE, seed)[0].played()[1]
        windows = np.lib.stride_tricks.sliding_window_view(np.rint(played * 10), 20 * RATE)[::RATE]
        distinct = min(len(np.unique(window)) for window in windows) / 10
        return distinct / (20 * RATE * np.median(np.diff(played)))

    shares = [fresh(seed) for seed in range(4)]
    assert min(shares) >= 0.5 and np.mean(shares) >= 0.6


@pytest.mark.parametrize("place", [0, 13, 29])
def test_the_clips_that_suit_the_tempo_are_played_wherever_they_lie_in_a_long_library(place):
    speeds = [(0.78, 1.27)[number % 2] for number in range(30)]
    speeds[place], speeds[place - 9] = 1.02, 0.97
    clips = tuple(clip(600, number, speed) for number, speed in enumerate(speeds))
    assert sum(map(len, clips)) > 3 * graph.MOST_SAMPLES
    told = Dancing(tuple(TEMPO * speed for speed in speeds))
    edit, _ = solved(clips, song(30, dancing=told), 20 * RATE)
    assert np.isin(edit.played()[0], [place, (place - 9) % 30]).mean() > 0.85


def test_a_phrase_keeps_to_one_clip():
    clips = tuple(clip(600, number) for number in range(6))
    hops = []
    for seed in range(3):
        edit, _ = solved(clips, song(70, drift=0, dancing=Dancing((TEMPO,) * 6)), 60 * RATE, seed)
        hops.append(1 + np.flatnonzero(np.diff(edit.played()[0])))
    assert all(2 <= len(own) <= 8 for own in hops)
    bars = np.concatenate(hops) / BAR
    assert np.abs(bars - bars.round()).max() < 0.05
    assert (bars.round() % 2 == 0).mean() >= 0.8


def test_a_glitch_in_a_capture_is_not_played():
    def plays_it(source):
        edits = (solved((source,), song(50, drift=0), 1350, seed)[0] for seed in range(3))
        return [(np.abs(edit.played()[1] * RATE - 400) < 1).any() for edit in edits]

    joints = clip(900).joints.copy()
    joints[400, -3:, 2] += 0.25
    assert any(plays_it(clip(900)))
    assert not any(plays_it(replace(clip(900), joints=joints)))


def test_a_pulse_that_holds_for_only_a_part_of_its_clip_is_none():
    def with_bounce(share):
        wandering = np.random.default_rng(1).uniform(0.1, 0.9, 90).repeat(10).cumsum()
        joints = linear(clip(900).world(), wandering)
        bounce = 0.012 * np.cos(np.arange(900) * 4 * np.pi / RATE) * (np.arange(900) < 900 * share)
        joints[..., 2] += bounce[:, None]
        return material.motion_of(joints)

    assert pulse_of(with_bounce(1)).tempo == pytest.approx(120, rel=0.02)
    assert pulse_of(with_bounce(0.2)) is None


def uneven_dance():
    """Its moves are small and big by turns."""
    joints = clip(1200).world()
    size = 0.65 + 0.35 * np.tanh(3 * np.sin(np.arange(1200) / 45))[:, None, None]
    return material.motion_of(smooth(joints, 20) * (1 - size) + joints * size)


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_passage_is_calmer(seed):
    sound = song(40, lambda time: np.where(np.abs(time - 15) < 5, 0.1, 1))
    _, speed = solved((uneven_dance(),), sound, 900, seed, energy=heard_energy(sound, 900, RATE))
    assert speed[330:570].mean() < 0.8 * np.r_[speed[30:270], speed[630:]].mean()


@pytest.mark.parametrize("values", [(0.6, 1.5), (1.5, 0.6)])
def test_energy_chooses_the_moves_with_no_control(values):
    _, speed = solved((uneven_dance(),), None, 400, energy=np.repeat(values, 200))
    assert (speed[200:].mean() / speed[:200].mean()) ** np.sign(values[1] - values[0]) > 1.3


def test_a_part_of_a_song_has_the_energy_of_the_whole():
    whole = song(40, lambda time: np.where(time > 30, 0.1, 1))
    lead_in, samples = np.split(whole.samples, [32 * 8000])
    part = heard_energy(replace(whole, lead_in=lead_in, samples=samples), 192, 24)
    assert part == pytest.approx(heard_energy(whole, 960, 24)[-192:], abs=0.01)
    assert part[48:].max() < 0.55


def test_the_silence_before_a_song_is_no_quiet_passage():
    sound = song(20, lambda time: time > 1.2)
    assert heard_energy(sound, 300, RATE) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_dance_to_a_whole_song_eases_in_and_lands_on_the_last_accent(seed):
    last = 36 * music.BEAT_SECONDS
    sound = song(last + 2, lambda time: np.exp(-(time - last - 0.1).clip(0) / 0.1))
    edit, speed = solved((clip(900),), sound, round((last + 2) * RATE), seed)
    accent = round(last * RATE)
    assert speed[:8].mean() < 0.4 * speed.mean()
    assert speed[accent - 12 : accent].max() > 0.5 * speed.mean()
    assert speed[accent + 6 :].max() < 1e-6
    assert edit.moves[-1].start < accent - RATE and len(edit.moves[0]) > RATE


@pytest.mark.parametrize(
    ("sound", "parts", "starts", "ends"),
    [
        (song(30), {}, True, False),
        (song(12, lead_in=song(5).samples), {}, False, True),
        (song(12), {"loop": True}, False, False),
        (song(12), {"pins": (Pin(0, 0, 5.0), Pin(359, 0, 9.0))}, False, False),
    ],
)
def test_an_excerpt_a_loop_and_pins_keep_their_speed(sound, parts, starts, ends):
    speeds = np.diff(solved((clip(900),), sound, 360, **parts)[0].played()[1]) * RATE
    assert (abs(speeds[0]) < 0.5, abs(speeds[-1]) < 0.5) == (starts, ends)


@pytest.mark.parametrize("control", [None, song(30)])
def test_a_hit_lands_an_accent_with_its_wind_up(control):
    hits = (97, 205, 340, 452)
    edit, speed = solved((clip(900),), control, 540, hits=hits)
    for hit in hits:
        assert speed[hit - 2 : hit + 2].min() < 0.4 * speed.mean()
        assert speed[hit - 9 : hit].max() > 1.2 * speed.mean()
        assert all(not hit - 15 < move.start < hit + 8 for move in edit.moves)


@pytest.mark.parametrize("seed", range(3))
def test_a_dance_starts_on_its_feet_however_strange_the_songs_opening(seed):
    joints = clip(900).world()
    down = np.exp(-(((np.arange(900) - 450) / 70) ** 4))
    joints[..., 2] *= 1 - 0.7 * down[:, None]
    sound = song(30, lambda time: np.where(time < 2, 0.05, 1), drift=0)
    edit, _ = solved((material.motion_of(joints),), sound, 750, seed)
    assert down[round(edit.played()[1][0] * RATE)] < 0.4


def test_a_quiet_outro_is_danced_to_its_end():
    sound = song(30, lambda time: np.where(time > 18, 0.1, 1))
    edit, _ = solved((clip(900),), sound, 900)
    held = np.flatnonzero(np.diff(edit.played()[1]) == 0)
    assert 850 < held[0] < 895


@pytest.mark.parametrize("fault", ["lunge", "kick", "leap"])
def test_a_dance_starts_and_ends_in_poses_that_it_could_hold(fault):
    joints = clip(900).world()
    wild = np.exp(-(((np.arange(900) - 450) / 70) ** 4))[:, None]
    height = np.median(joints[..., 2], 0)
    if fault == "lunge":
        joints[..., 0] += 0.6 * wild * height
    else:
        is_lifted = (height < 0.3) & (clip(900).joints[..., 0].mean(0) > 0) | (fault == "leap")
        joints[..., 2] += 0.3 * wild * is_lifted
    sound = song(30, lambda time: np.abs(time - 12.2) < 11, drift=0)
    for seed in range(2):
        edit, _ = solved((material.motion_of(joints),), sound, 750, seed)
        assert wild[np.rint(edit.played()[1][[0, -1]] * RATE).astype(int)].max() < 0.5


def test_loud_hits_with_rests_between_them_are_no_quiet_passage():
    sound = song(40, lambda time: np.where((time < 12) & (time % 1 > 0.5), 0.02, 1))
    assert heard_energy(sound, 300, RATE) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_passage_that_is_a_little_quieter_and_unlike_the_rest_gets_no_wild_moves(seed):
    joints = clip(900).world()
    wild = np.exp(-(((np.arange(900) - 450) / 130) ** 8))[:, None, None]
    joints += wild * (0.5 * (joints - smooth(joints, 20)) + joints * (0, 0, -0.25))
    sound = song(40, lambda time: np.where(np.abs(time - 15) < 4, 0.4, 1), drift=0)
    energy = heard_energy(sound, 900, RATE)
    _, speed = solved((material.motion_of(joints),), sound, 900, seed, energy=energy)
    assert speed[360:540].mean() < np.r_[speed[30:270], speed[630:]].mean()


def test_a_silence_in_a_song_does_not_calm_the_music_around_it():
    energy = heard_energy(song(20, lambda time: np.abs(time - 10) > 2), 600, RATE)
    assert energy[300] < 0.55 < 0.9 < np.r_[energy[:210], energy[390:]].min()
