"""Both methods, from problem to samples, on the best device."""

import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import material
import quality
from mamm.core.edit.playback import samples_of
from mamm.core.errors import CancelledError, MammError
from mamm.core.maths import floor
from mamm.core.maths.series import linear
from mamm.core.model.control import Labels, Signal, Sound
from mamm.core.model.energy import heard_energy
from mamm.core.model.motion import RATE
from mamm.core.model.problem import Keyframe, Pin, Problem, Settings
from mamm.solver import align as aligning
from mamm.solver.align import align
from mamm.solver.features.database import database_of
from mamm.solver.rhythm.audio import analyse
from mamm.solver.runtime import devices
from mamm.solver.sharp import kernel
from mamm.solver.sharp import solve as sharp

both = pytest.mark.parametrize("method", ["sharp", "blend"])
DANCE = material.motion_of(material.joints_of(material.dance.dance(RATE)))
WALK = material.motion_of(material.joints_of(material.walk(130)))
BEST = devices.choose("auto").type
EIGHT = material.figure_eight(240)


def problem(control=Signal(EIGHT), clips=(DANCE,), frames=240, **settings):  # noqa: B008
    return Problem(clips, control, frames, RATE, Settings(**{"device": BEST} | settings))


def played(asked, take=0):
    return material.played(align(asked).takes[take], asked)


def mixed(asked):
    return samples_of(align(asked).takes[0], asked)


def test_sixteen_factors_stand_for_the_distances():
    database = database_of((DANCE,), 11, devices.choose("auto"))
    truth = quality.pose_distances(DANCE.world(), DANCE.world())
    factored = devices.to_host(database.distances.dense())[5:-5, 5:-5]
    assert np.linalg.norm(factored / factored.mean() - truth / truth.mean()) < 0.06 * len(truth)


@pytest.mark.parametrize(("method", "least"), [("sharp", 0.6), ("blend", 0.55)])
def test_it_follows_a_sketch_with_the_sources_own_moves(method, least):
    result = played(problem(method=method))
    figures = quality.likeness(DANCE.world(), result)
    assert quality.follow(result, EIGHT) > least > 2 * quality.follow(DANCE.world()[:240], EIGHT)
    assert figures["stray"] < 0.3
    assert 0.5 < figures["energy"] < 1.4


@both
def test_a_seed_gives_one_result(method):
    first, again, other = (played(problem(None, method=method, seed=s)) for s in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_a_warped_clip_with_its_halves_swapped_is_recovered(seed):
    clip = material.motion_of(material.joints_of(material.improvisation(600, seed)))
    even = np.linspace(0, 1, 600)
    warped = np.roll(599 * (even + 0.04 * np.sin(2 * np.pi * even)), 300)
    pace = np.abs(np.gradient(warped)).clip(max=1.3)[:, None]
    root = floor.track(linear(clip.root_motion(), warped) * pace)
    control = replace(clip, joints=linear(clip.joints, warped), root=root)
    # The warp changes speed all the time, and a move of the default length keeps one for seconds.
    error = quality.pose_distances(
        played(problem(control, (clip,), 600, continuity=0)), control.world()
    )
    # The first move is the seed's to choose.
    assert error.diagonal()[45:].mean() < 0.15 * error.mean()


def test_refinement_lowers_the_objective(monkeypatch):
    gains, refined = [], sharp.refined

    def watched(objective, paths, **others):
        after = refined(objective, paths, **others)
        gains.extend(objective.value(paths) - objective.value(after.paths))
        return after

    monkeypatch.setattr(sharp, "refined", watched)
    align(problem(takes=4))
    assert min(gains) >= 0
    assert max(gains) > 0.01


@both
def test_each_take_reports_its_objective(method):
    ended = align(problem(method=method, takes=2)).convergence
    assert len({end.objective for end in ended}) == 2
    assert np.isfinite([end.objective for end in ended]).all()


def test_blend_converges_with_more_rounds_to_a_lower_objective():
    (early,), (late,) = (align(problem(method="blend", rounds=n)).convergence for n in (1, 60))
    assert (early.converged, late.converged) == (False, True)
    assert late.objective < early.objective


def test_sharp_has_converged_only_if_its_last_sweep_gained_nothing(monkeypatch):
    def ended(sweeps):
        monkeypatch.setattr(sharp, "SWEEPS", sweeps)
        return align(problem(takes=4)).convergence

    assert not all(end.converged for end in ended(1))
    assert all(end.converged for end in ended(15))


@both
def test_takes_differ_visibly(method):
    asked = problem(method=method, takes=3)
    takes = [material.played(take, asked) for take in align(asked).takes]
    for a, b in ((0, 1), (0, 2), (1, 2)):
        apart = quality.pose_distances(takes[a], takes[b])
        assert apart.diagonal().mean() > 0.4 * apart.mean()


def test_takes_are_solved_in_batches_that_differ_from_each_other(monkeypatch):
    batches, refined = [], sharp.refined

    def watched(objective, paths, **others):
        batches.append(len(paths))
        return refined(objective, paths, **others)

    monkeypatch.setattr(sharp, "refined", watched)
    monkeypatch.setattr(sharp, "BATCH", 3)
    takes = align(problem(takes=5)).takes
    frames = [np.concatenate([move.times for move in take.moves]) * RATE for take in takes]
    assert batches == [3, 2]
    assert max((np.abs(a - b) < 3).mean() for a, b in combinations(frames, 2)) < 0.3


def test_one_slider_trades_following_for_long_moves():
    close, long = (align(problem(continuity=value)).takes[0] for value in (0, 1))
    assert len(close.moves) > 2 * len(long.moves)
    follows = [quality.follow(material.played(take, problem()), EIGHT) for take in (close, long)]
    assert follows[0] > follows[1]


def test_a_control_that_hardly_changes_gets_no_stillness_and_no_stutter():
    joints = material.joints_of(material.improvisation(400))
    with_a_rest = material.motion_of(np.concatenate([joints[[0] * 90], joints]))
    two_labels = Labels(np.eye(2)[np.arange(400) // 200])
    edit = align(problem(two_labels, (with_a_rest,), 400)).takes[0]
    path = edit.played()[1] * RATE
    assert (path < 80).mean() < 0.05
    assert len(path) / len(edit.moves) > 45
    assert len(np.unique(path // 5)) * 5 > 120


def test_accents_land_on_the_beat_as_hard_as_is_asked():
    song = material.song(20)
    beats = analyse(song).beats

    def landed(beat, seed):
        return quality.beat(played(problem(song, frames=600, beat=beat, seed=seed)), beats)

    # With no pull, one take may keep the beat by chance.
    loose, tight = ([landed(beat, seed) for seed in range(3)] for beat in (0, 1))
    assert min(tight) > max(0.5, np.mean(loose) + 0.25)


def test_loud_passages_get_the_livelier_moves():
    speed = quality.limb_speed(played(problem(material.song(22), frames=660)))
    sections = [part.mean() for part in np.array_split(speed, 5)]
    assert min(sections[1], sections[4]) > 1.1 * sections[3]


def test_music_with_no_pulse_aligns():
    time = np.arange(20 * 22_050) / 22_050
    drone = Sound(np.sin(2 * np.pi * 220 * (time + time**2 / 20)).astype(np.float32), 22_050)
    assert not len(analyse(drone).beats)
    # Its timbre turns sooner than a move of the default length can, which costs some following.
    for settings, least in (({"continuity": 0.25}, 0.5), ({}, 0.4)):
        result = played(problem(drone, frames=600, **settings))
        assert quality.follow(result, analyse(drone).timbre) > least


@both
def test_speech_moves_in_its_phrases_and_rests_in_its_pauses(method):
    random, speaking = np.random.default_rng(0), np.arange(450) % 90 < 55
    voice = np.repeat(speaking + 1e-3, 735) * random.normal(0, 0.2, 450 * 735)
    joints = material.joints_of(material.improvisation(400))
    clip = material.motion_of(linear(joints, np.cumsum(np.sin(np.arange(700) / 25) ** 2)))
    asked = problem(Sound(voice.astype(np.float32), 22_050, True), (clip,), 450, method=method)
    speed = quality.limb_speed(
        played(replace(asked, energy=heard_energy(asked.control, 450, RATE)))
    )
    assert speed[speaking[1:]].mean() > 1.4 * speed[~speaking[1:]].mean()


@both
def test_one_keyframe_settles_which_foot_leads(method):
    wave = np.sin(2 * np.pi * np.arange(200) / 32)
    asked = problem(Signal(wave[:, None]), (WALK,), 200, method=method)

    def lead(joints):
        left, right = (joints[:, foot] for foot in material.FEET)
        return (left - right)[:, :2] @ (WALK.root[-1, :2] - WALK.root[0, :2])

    stride = lead(WALK.world())[32:64]
    for pose, sign in ((stride.argmax(), 1), (stride.argmin(), -1)):
        keyed = replace(asked, keyframes=(Keyframe(0, (32 + pose) / RATE, frame=72),))
        samples = mixed(keyed)
        leads = (linear(lead(WALK.world()), samples.time * RATE) * samples.weight).sum(1)
        assert sign * np.corrcoef(leads, wave)[0, 1] > 0.8


def test_a_three_minute_dance_stays_near_its_mark():
    yaw = np.linspace(0, 0.6, 130)
    curved = floor.track(np.c_[WALK.root_motion()[:, :2], np.gradient(yaw)])
    clips = (DANCE, replace(WALK, root=curved, weight=10))
    free, staying = (
        floor.track(material.root_motion(mixed(asked), asked))
        for asked in (problem(None, clips, 5400, travel=travel) for travel in ("free", "stay"))
    )
    assert np.abs(floor.as_complex(free)).max() > 3
    assert np.abs(floor.as_complex(staying)).max() < 2
    assert np.cos(free[:, 2]).mean() < 0.4
    assert np.cos(staying[:, 2]).mean() > 0.8


def test_no_patch_spans_two_clips():
    lifted = replace(WALK, joints=WALK.joints + np.float32([0, 0, 5]))
    database = database_of((WALK, lifted), 11, devices.choose("auto"))
    beside = devices.to_host(database.patches.distances(database.patches[60:61]))[:, 0]
    assert beside[:130].max() < 0.1 * beside[130:].min()


def test_a_clips_weight_sets_its_share():
    halves = [
        material.motion_of(material.joints_of(material.improvisation(300, s))) for s in (1, 2)
    ]

    def share(weight):
        asked = problem(None, (halves[0], replace(halves[1], weight=weight)), 900)
        return mixed(asked).clip[:, 0].mean()

    assert share(0.2) < 0.35 < 0.65 < share(5)


class Sizes(TorchDispatchMode):
    largest = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        made = function(*args, **kwargs or {})
        if isinstance(made, torch.Tensor):
            self.largest = max(self.largest, made.numel())
        return made


def test_at_large_sizes_no_full_matrix_is_formed():
    clip = material.motion_of(material.joints_of(material.improvisation(9000)))
    sketch = material.figure_eight(4000, laps=8)
    asked = problem(Signal(sketch), (clip,), 4000)
    with Sizes():  # Compiling takes memory too, and so does torch's first use of a mode.
        align(problem())
    tracemalloc.start()
    with Sizes() as sizes:
        edit = align(asked).takes[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # In torch, and in numpy, which holds the search's tables. A full matrix has 4 bytes a pair.
    assert 0 < sizes.largest < 9000 * 4000 / 4
    assert 0 < peak < 9000 * 4000 * 2
    assert len(kernel._forward.signatures) == 1
    assert quality.follow(material.played(edit, asked), sketch) > 0.6


def test_blend_names_sharp_where_it_cannot_fit():
    with pytest.raises(MammError, match="use the Sharp method"):
        align(problem(None, frames=90_000, method="blend"))


@both
def test_every_tensor_is_made_on_the_chosen_device(method):
    asked = problem(clips=(replace(WALK, weight=2),), method=method, loop=True, takes=2, rounds=2)
    with torch.device("meta"):
        solution = align(replace(asked, pins=(Pin(9, 0, 1.0),), keyframes=(Keyframe(0, 2.0),)))
    assert solution.device == BEST


def test_a_failing_gpu_gives_way_to_the_cpu(monkeypatch):
    # Nothing can be computed on this device, as on one that is out of memory.
    monkeypatch.setattr(aligning.devices, "choose", lambda name: torch.device("meta"))
    for name in ("used", "failed"):
        monkeypatch.setattr(aligning.devices, name, set())
    monkeypatch.setitem(aligning.devices.LEAST_FOR_GPU, "sharp", 0)
    solution = align(problem(device="auto"))
    assert (solution.device, len(solution.takes)) == ("cpu", 1)
    assert solution.notice.startswith("The GPU failed, so the CPU was used")
    assert "_align_on" in solution.gpu_failure
    assert aligning.devices.used == {torch.device("meta")}
    assert not align(problem(device="auto")).notice


def test_a_problem_that_is_too_long_for_a_macs_gpu_goes_to_the_cpu(monkeypatch):
    monkeypatch.setattr(aligning.devices, "choose", torch.device)
    short = problem(device="mps")
    assert aligning.devices.for_problem(short).type == "mps"
    assert aligning.devices.for_problem(replace(short, frames=33_000)).type == "cpu"


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(MammError, match="Set the device to Auto or CPU"):
        align(problem(device="cuda" if torch.mps.is_available() else "mps"))


@both
def test_progress_rises_and_can_stop_the_solve(method):
    heard = []

    def listen(share):
        heard.append(share)
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        align(problem(method=method), listen)
    assert heard == sorted(heard)


@pytest.mark.parametrize("seed", range(40))
def test_any_problem_gives_finite_samples_whose_weights_sum_to_one(seed):
    random = np.random.default_rng(seed)
    lengths, frames = random.integers(14, 120, random.integers(1, 4)), int(random.integers(26, 150))
    clips = [
        material.motion_of(material.joints_of(material.improvisation(n, seed))) for n in lengths
    ]
    values = random.normal(size=(frames, random.integers(1, 5))).cumsum(0) * random.choice([0, 1e6])
    pin = Pin(int(random.integers(frames)), 0, random.integers(lengths[0]) / RATE)
    settings = Settings(
        method=random.choice(["sharp", "sharp", "blend"]),
        alpha=random.choice([0, 0.8, 1]),
        evenness=random.choice([0, 0.05, 1]),
        epsilon=random.choice([0.25, 1, 20]),
        patch_seconds=random.uniform(0.1, 0.4),
        stages=int(random.integers(1, 4)),
        rounds=2,
        continuity=random.random(),
        slowest=random.uniform(0.25, 1),
        fastest=random.uniform(1, 3),
        travel=random.choice(["free", "stay"]),
        loop=random.random() < 0.4,
    )
    fps = random.choice([12, 24, 29.97, 60])
    asked = Problem(tuple(clips), Signal(values), frames, fps, settings, (pin,)[: seed % 2])
    samples = mixed(asked)
    assert samples.weight.sum(1) == pytest.approx(np.ones(frames))
    assert samples.weight.min() >= 0
    assert np.isfinite([samples.time, samples.speed]).all()
    assert np.isfinite(material.root_motion(samples, asked)).all()
    if settings.method == "sharp":
        clip, time = align(asked).takes[0].played()
        assert time.min() * RATE >= -3
        assert (time * RATE <= lengths[clip] + 3).all()
