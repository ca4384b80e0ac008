"""What Sharp's edits are like: whole, steady, exact where they are told, and unlike each other."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import material
import quality
from mamm.core.edit import transitions
from mamm.core.edit.playback import samples_of
from mamm.core.maths.series import linear
from mamm.core.model.control import Binding, Labels, Signal
from mamm.core.model.edit import UNBROKEN, Move, Transition
from mamm.core.model.motion import RATE
from mamm.core.model.problem import Pin, Problem, Settings
from mamm.solver.align import align
from mamm.solver.runtime import devices
from mamm.solver.sharp import search


def improvised(frames, seed=0):
    return material.motion_of(material.joints_of(material.improvisation(frames, seed)))


DANCE = improvised(700)
CYCLE = replace(material.motion_of(material.joints_of(material.walk(64))), period=32 / RATE)
EIGHT = material.figure_eight(450)


def problem(control=Signal(EIGHT), clips=(DANCE,), frames=450, fps=RATE, **settings):  # noqa: B008
    return Problem(
        clips, control, frames, fps, Settings(device=devices.choose("auto").type, **settings)
    )


def labels(*lengths, bindings=()):
    return Labels(np.repeat(np.eye(len(lengths)), lengths, 0), bindings)


def edit_of(asked):
    return align(asked).takes[0]


def test_half_of_a_result_lies_in_moves_of_two_seconds_unless_long_moves_is_low():
    def usual_seconds(**settings):
        moves = edit_of(problem(material.song(30), frames=900, **settings)).moves
        lengths = [len(move) for move in moves]
        return np.median(np.repeat(lengths, lengths)) / RATE

    assert usual_seconds() >= 2 > 1.4 > usual_seconds(continuity=0)


@pytest.mark.parametrize("fps", [24, 30, 60])
@pytest.mark.parametrize("limits", [(1, 1), (0.97, 1.02), (0.8, 1.2), (0.5, 2)])
def test_the_frames_played_keep_steady_speeds_within_their_limits(limits, fps):
    asked = problem(fps=fps, slowest=limits[0], fastest=limits[1])
    edit = edit_of(
        replace(asked, pins=(Pin(100, 0, 3.0), Pin(160, 0, 3 + (50 + 10 * limits[0]) / fps)))
    )
    speeds = [np.diff(move.times) * fps for move in edit.moves]
    assert limits[0] - 1e-6 <= min(map(min, speeds)) <= max(map(max, speeds)) <= limits[1] + 1e-6
    # The second pin may be met by a cut, so which way the speed changes is the search's choice.
    assert (np.ptp(np.concatenate(speeds)) > 0.01) == (limits[1] > 1)
    assert np.median(np.abs(np.concatenate([np.diff(speed) for speed in speeds]))) < 1e-4


def test_no_move_runs_from_one_clip_into_the_next():
    # Played straight through, the two halves would follow their own whole perfectly.
    halves = tuple(material.motion_of(part) for part in np.split(DANCE.world()[:200], 2))
    edit = edit_of(problem(material.motion_of(DANCE.world()[:200]), halves, 200))
    assert {move.clip for move in edit.moves} == {0, 1}
    assert all(-1 <= move.times[0] * RATE <= move.times[-1] * RATE <= 100 for move in edit.moves)


@pytest.mark.parametrize("control", [None, labels(400)])
def test_a_cycle_plays_stride_after_stride(control):
    (move,) = edit_of(problem(control, (CYCLE,), 400)).moves
    assert move.speeds(RATE) == pytest.approx(np.ones(400))


def test_a_loop_of_a_cycle_closes_on_a_whole_number_of_strides():
    moves = edit_of(problem(None, (CYCLE,), 72, loop=True)).moves
    assert all(move.transition == UNBROKEN for move in moves)
    assert sum(move.speeds(RATE).sum() for move in moves) == pytest.approx(64, abs=0.6)


def test_a_long_label_does_not_go_round_the_same_few_seconds():
    edits = (edit_of(problem(labels(600, 100), frames=700, seed=seed)) for seed in range(6))
    uses = [np.bincount((edit.played()[1][:600] * 2).astype(int)) for edit in edits]
    # One label is one kind of move, and the dance has 5 to 7 s of a kind to fill these 20 s with.
    assert max(use.max() for use in uses) <= 5 * RATE / 2
    assert np.mean([use.max() for use in uses]) <= 4.5 * RATE / 2
    assert np.mean([np.count_nonzero(use) for use in uses]) / 2 > 8


@pytest.mark.parametrize("method", ["sharp", "blend"])
def test_decided_moves_play_exactly_and_unmixed(method):
    hold, whole = Move(0, 60, np.full(40, 5.0)), Move(0, 200, 12 + np.arange(70) / RATE)
    asked = replace(problem(method=method, rounds=3), decided=(hold, whole))
    samples = samples_of(edit_of(asked), asked)
    for move in asked.decided:
        assert samples.time[move.start : move.stop, 0] == pytest.approx(move.times)
        assert samples.weight[move.start : move.stop, 0] == pytest.approx(1)
    assert (
        quality.jolt(material.played(samples, asked)).max() < 2 * quality.jolt(DANCE.world()).max()
    )


def test_a_short_label_gets_its_frames_in_a_source_that_is_shortlisted():
    control = labels(300, 8, 300, bindings=(Binding(1, 0, 171.0, 172.0),))
    times = edit_of(problem(control, (improvised(6000),), 608)).played()[1][300:308]
    assert 170.9 <= times.min() <= times.max() <= 172.1


@pytest.mark.parametrize("loop", [False, True])
def test_a_result_that_is_solved_in_parts_is_about_as_good(monkeypatch, loop):
    asked = problem(loop=loop)
    whole = quality.follow(material.played(edit_of(asked), asked), EIGHT)
    monkeypatch.setattr(search, "MOST_COSTS", 200_000)
    assert quality.follow(material.played(edit_of(asked), asked), EIGHT) > whole - 0.1


@pytest.mark.parametrize("control", [Signal(EIGHT), labels(150, 150, 150), None])
def test_seeds_differ_from_their_first_second_and_are_about_as_good(control):
    edits = [edit_of(problem(control, seed=seed)) for seed in range(5)]
    for a, b in combinations([edit.played()[1] for edit in edits], 2):
        assert np.abs(a - b)[:RATE].min() > 0.3
        assert (np.abs(a - b) < 0.3).mean() < 0.7
    if control:
        follows = [quality.follow(material.played(e, problem()), control.values) for e in edits]
        assert min(follows) > max(follows) - 0.2


def test_a_transition_is_as_long_as_its_gap_needs():
    def fade(seconds):
        leaving, landing = (np.arange(60) / RATE + start for start in (1, 3 + seconds))
        edit = transitions.fitted([Move(0, 0, leaving), Move(0, 60, landing)], problem(frames=120))
        return edit.moves[1].transition.before + edit.moves[1].transition.after

    farthest = quality.pose_distances(DANCE.world()[85:96], DANCE.world()[:600])[0].argmax() + 5
    assert fade(0) == 0 < fade(0.05) < fade(farthest / RATE - 3) / 1.5


def test_a_transition_made_by_hand_slides_off_an_accent_and_is_no_shorter_for_it():
    joints = DANCE.joints.copy()
    joints[10 * RATE + 3, :, 2] += 3 * DANCE.usual_acceleration
    asked = problem(None, (replace(DANCE, joints=joints),), 120)
    moves = [Move(0, start, np.arange(60) / RATE + time) for start, time in ((0, 1), (60, 10))]
    plain, slid = (
        transitions.fitted(moves, asked, **how).moves[1].transition
        for how in ({}, {"accent": transitions.BY_HAND})
    )
    assert slid.after <= 3 < plain.after
    assert slid.before + slid.after == plain.before + plain.after


@pytest.mark.parametrize(("hertz", "speed"), [(0.19, 0.91), (2.5, 1.09)])
def test_a_wave_that_is_out_of_reach_takes_a_cycle_to_its_speed_limit(hertz, speed):
    wave = Signal(np.sin(2 * np.pi * hertz * np.arange(400) / RATE)[:, None])
    moves = edit_of(problem(wave, (CYCLE,), 400, slowest=0.91, fastest=1.09)).moves
    assert np.concatenate([m.speeds(RATE) for m in moves]).mean() == pytest.approx(speed, abs=0.03)


def test_a_clip_that_starts_with_a_jolt_is_joined_smoothly_and_keeps_its_strike():
    # From rest: a snap in two frames, a strike at frame 12, and a slow way back.
    time = np.interp(np.arange(49), [0, 2, 10, 13, 48], [0, 5, 6, 14, 0])
    stab = material.motion_of(linear(DANCE.world()[100:], time))
    asked, own = problem(None, (stab,), 250), quality.jolt(stab.world())
    edit = edit_of(asked)
    jolts, frames = quality.jolt(material.played(edit, asked)), edit.played()[1] * RATE
    assert jolts[5:][(frames[5:] > 16) | (frames[5:] < 8)].max() < 0.3 * own.max()
    assert jolts[np.abs(frames - 13) < 0.5].min() > 0.7 * own[13]


@pytest.mark.parametrize("seed", range(4))
def test_every_playing_of_an_attack_has_its_strike(seed):
    time = np.interp(np.arange(49), [0, 2, 9, 11, 48], [0, 2, 3, 10, 0])
    stab = material.motion_of(linear(DANCE.world()[100:], time))
    moves = edit_of(problem(None, (stab,), 400, seed=seed)).moves[1:-1]
    spans = np.array([move.times[[0, -1]] for move in moves]) * RATE
    assert spans[:, 0].max() <= 9 < 11 <= spans[:, 1].min()


@pytest.mark.parametrize("side", [-1, 1])
def test_a_short_transition_slides_away_from_a_swing_beside_its_cut(side):
    joints = DANCE.joints.copy()
    joints[:, -4:, 2] += 0.3 * np.exp(-(((np.arange(700) - 300 - 3 * side) / 2) ** 2))[:, None]
    asked = problem(None, (replace(DANCE, joints=joints),), 120)
    # Only the fade shows the swing: after the end of the first move, or before the second.
    starts = ((0, 8), (60, 15)) if side > 0 else ((0, 13), (60, 10))
    moves = [Move(0, start, np.arange(60) / RATE + time) for start, time in starts]
    edit = transitions.fitted(moves, asked, longest=0.3)
    before, after = vars(edit.moves[1].transition).values()
    assert side * (before - after) >= 3
    half = (before + after) // 2
    centred = replace(edit.moves[1], transition=Transition(half, before + after - half))
    slid, plain = (
        quality.jolt(material.played(own, asked))[50:70].max()
        for own in (edit, replace(edit, moves=(edit.moves[0], centred)))
    )
    assert slid < plain
