"""The solver on a pretend GPU, and a crowd's lines."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import material
from mamm.core.model import Problem, Settings
from mamm.solver import align
from mamm.solver.features.database import forget_database
from mamm.solver.rhythm.audio import analyse
from pretend_gpu import DEVICE, PretendGpu

DANCE = material.motion_of(material.joints_of(material.improvisation(700)))
SONG = Problem((DANCE,), material.song(12), 360, 30.0)


def on_the_device(problem):
    """A solution, and what it took, with nothing kept from an earlier solve."""
    sound = analyse(problem.control)
    with PretendGpu() as gpu:
        solution = align._align_on.__wrapped__(DEVICE, problem, sound, lambda share: None)
    forget_database()
    return solution, gpu.counts


@pytest.mark.parametrize("method", ["sharp", "blend"])
def test_the_device_gives_what_the_cpu_does(method):
    problem = replace(SONG, settings=Settings(method, stages=2, rounds=3, device="cpu"))
    (there,), (here,) = on_the_device(problem)[0].takes, align.align(problem).takes
    assert np.isclose(there.played()[1], here.played()[1], atol=1e-3).mean() > 0.95


def test_a_larger_cast_or_more_takes_keep_within_the_same_transfers():
    problems = [replace(SONG, lines=lines) for lines in (8, 80)]
    problems += [replace(SONG, settings=Settings(takes=takes)) for takes in (2, 8)]
    for counts in (on_the_device(problem)[1] for problem in problems):
        assert 0 < counts["uploads"] < 300
        assert 0 < counts["downloads"] < 100


@pytest.mark.parametrize("seed", [0, 1])
def test_no_two_of_a_crowd_are_twins(seed):
    lines = align.align(replace(SONG, lines=12, settings=Settings(seed=seed))).takes
    times = [line.played()[1] for line in lines]
    assert len(times) == 12
    assert max((np.abs(a - b) < 0.1).mean() for a, b in combinations(times, 2)) <= 0.5
