"""Generated motion and music of any length, for the tests and the benchmark. It needs no bpy."""

import numpy as np

from mamm.core.edit.playback import COAST_SECONDS, samples_of
from mamm.core.example import dance, music
from mamm.core.example.dance import ANKLE, BONES, Routine, Stance
from mamm.core.maths import floor, heading, rotations
from mamm.core.maths.series import Array, coasting, ease, linear
from mamm.core.model.control import Sound
from mamm.core.model.motion import RATE, Motion
from mamm.core.model.problem import Problem
from mamm.core.model.result import Result, Samples
from mamm.core.travel.travel import gait_of, root_motion_of

FEET = [list(BONES).index(name) for name in ("foot.L", "foot.R")]


def walk(frames: int, period: float = 32, stride: float = 0.9, travel: bool = True) -> Routine:
    """A walk toward -Y, with a left and a right step in each `period` frames."""
    cycles = np.arange(frames)[:, None] / period + (0, 0.5)
    swing = np.clip((cycles % 1 - 0.6) / 0.4, 0, 1)
    ahead = stride * (cycles // 1 + ease(swing) + 0.3 - (0, 0.5))
    hips = np.c_[0.02 * np.sin(2 * np.pi * cycles[:, 0]), -stride * cycles[:, 0], 0 * cycles[:, 0]]
    hips[:, 2] = 0.86 - 0.015 * np.cos(4 * np.pi * cycles[:, 0])
    feet = np.stack([0.11 + 0 * ahead, -ahead, ANKLE + 0.1 * np.sin(np.pi * swing) ** 2], -1)
    sway = np.cos(2 * np.pi * cycles)
    hands = np.stack([0.08 + 0 * sway, 0.2 * sway - 0.05, -0.44 + 0 * sway], -1)
    if not travel:
        feet[..., 1] -= hips[:, 1:2]
        hips[:, 1] = 0
    return dance.posed(
        hips, np.c_[0.08 + 0 * hips[:, :2] - (0, 0.08), 0.15 * sway[:, 0]], hands, feet
    )


def improvisation(frames: int, seed: int = 0, speed: float = 1) -> Routine:
    """Phrases of the example's routine in any order, each danced a little differently."""
    random, routine = np.random.default_rng(seed), dance.routine()
    stances: list[Stance] = []
    while (len(stances) - 2) * dance.BEAT_SECONDS * RATE / speed < frames:
        start, lean, reach = random.integers(len(routine) - 4), *random.normal(0, 0.1, (2, 3))
        stances += [
            Stance(s.hips, tuple(s.lean + lean), tuple(s.hands + reach / 2), s.feet)
            for s in routine[start : start + random.integers(4, 9)]
        ]
    whole = dance.dance(RATE / speed, stances)
    return Routine(whole.hips[:frames], {n: turn[:frames] for n, turn in whole.turns.items()})


def joints_of(performance: Routine) -> Array:
    """The bones' tails in the world."""
    heads, tails = {}, []
    for name, (parent, head, tail) in BONES.items():
        heads[name] = performance.hips
        if parent:
            offset = np.subtract(head, BONES[parent][1])
            heads[name] = heads[parent] + rotations.rotate(performance.turns[parent], offset)
        tails.append(
            heads[name] + rotations.rotate(performance.turns[name], np.subtract(tail, head))
        )
    return np.stack(tails, 1)


def motion_of(joints: Array, weight: float = 1.0) -> Motion:
    """World joints at the solver's rate, as the solver takes them."""
    joints, importance = joints / heading.body_height(joints), np.ones(joints.shape[1])
    root = heading.root_track(joints, importance, heading.mean_pose(joints, importance), RATE)
    planted = (joints[:, FEET, 2] < 0.03).astype(np.float32)
    local = floor.to_root(root, joints).astype(np.float32)
    return Motion(local, root, importance, planted, np.zeros(len(joints), int), weight)


def played(result: Result, problem: Problem) -> Array:
    """A result's joints in the world, mixed as points rather than on a rig."""
    samples, first = samples_of(result, problem), np.cumsum([0, *map(len, problem.clips)])
    joints = np.concatenate([clip.joints for clip in problem.clips])
    mixed = sum(
        coasting(
            joints,
            first[clip] + time * RATE,
            first[clip],
            first[clip + 1] - 1,
            COAST_SECONDS * RATE,
        )
        * share[:, None, None]
        for clip, time, share in zip(samples.clip.T, samples.time.T, samples.weight.T, strict=True)
    )
    return floor.to_world(floor.track(root_motion(samples, problem)), mixed)


def song(seconds: float) -> Sound:
    """The example's music, repeated as need be."""
    samples = np.resize(music.compose(), round(seconds * music.SAMPLE_RATE))
    return Sound(samples.astype(np.float32), music.SAMPLE_RATE)


def figure_eight(frames: int, laps: float = 1.5) -> Array:
    """A sketch, with evenly spaced points, one for each frame."""
    turn = np.linspace(0, 2 * np.pi * laps, 10 * frames)
    points = np.c_[np.sin(turn), 0 * turn, 0.5 * np.sin(2 * turn)]
    along = np.r_[0, rotations.length(np.diff(points, axis=0)).cumsum()]
    return linear(points, np.interp(np.linspace(0, along[-1], frames), along, range(len(along))))


def root_motion(samples: Samples, problem: Problem) -> Array:
    """(frames, 3): the root's displacement into each frame, steered, in body heights."""
    return root_motion_of(gait_of(samples, problem), problem).steps
