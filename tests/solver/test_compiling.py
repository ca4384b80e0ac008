"""How the solver starts: compiling in turn, and choosing a device."""

import os
import subprocess
import sys

import pytest
import torch

from mamm.core.model.problem import Settings
from mamm.solver.runtime import compiling, trial

SCRIPT = """
import time
import numba
from mamm.solver.runtime import compiling
from numba.core import event

class Slowly(event.TimingListener):
    def on_start(self, started):
        time.sleep(2)
        super().on_start(started)

event.register("numba:compile", Slowly())

@numba.njit(cache=True)
def triple(value):
    return 3 * value

print("ready", flush=True)
input()
compiling.in_turn("triple", lambda: print(triple(2), len(triple.stats.cache_misses)))
"""


def test_of_solvers_that_start_together_only_one_writes_the_cache(tmp_path):
    script = tmp_path / "start.py"
    script.write_text(SCRIPT)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    options["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    solvers = [subprocess.Popen([sys.executable, "-P", script], **options) for _ in range(3)]
    assert [solver.stdout.readline() for solver in solvers] == ["ready\n"] * 3
    for solver in solvers:
        solver.stdin.write("go\n")
    assert sorted(solver.communicate()[0] for solver in solvers) == ["6 0\n", "6 0\n", "6 1\n"]


@pytest.mark.parametrize("method", ["sharp", "blend"])
def test_auto_takes_the_device_that_was_timed_faster_at_that_size(method, tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "folder", lambda: tmp_path)
    gpu, timed = torch.device("meta"), []

    def seconds(problem, device):
        timed.append(device)
        work = len(problem.clips[0]) * problem.frames / 1e6
        return 0.36 + work / 10 if device == gpu else work

    sizes = (200, 200), (600, 600), (700, 700), (4000, 4000)
    problems = [trial.trial_problem(*size, Settings(method)) for size in sizes]
    chosen = [trial.faster_device(problem, gpu, seconds).type for problem in problems]
    assert chosen == ["cpu", "cpu", "meta", "meta"]
    assert len(timed) == 8


def test_hearing_a_sound_compiles_nothing_and_librosas_ufuncs_still_work(tmp_path):
    script = """
import numpy as np
from numba.core import event
from mamm.core.model.control import Sound
from mamm.solver.rhythm.audio import hear
with event.install_recorder("numba:compile") as compiled:
    hear(Sound(np.sin(np.arange(99_000) ** 1.1).astype(np.float32), 44_100))
import librosa
print(len(compiled.buffer), librosa.util.abs2(np.array([3 + 4j]))[0])
"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-P", "-c", script], env=variables, text=True)
    assert said.split() == ["0", "25.0"]
