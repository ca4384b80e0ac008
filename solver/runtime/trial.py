"""Times the CPU against the GPU, once for each machine, so that Auto can take the faster."""

import hashlib
import json
import platform
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from ...core.model.control import Signal
from ...core.model.motion import RATE, Motion
from ...core.model.problem import Method, Problem, Settings
from ..sharp.graph import MOST_CELLS
from . import compiling, devices

SIZES: dict[Method, tuple[tuple[int, int], ...]] = {
    "sharp": ((300, 300), (2400, 2400)),
    "blend": ((150, 150), (600, 900)),
}
"""Source samples by result frames: a small problem and a large one, which fix a line."""
Timer = Callable[[Problem, torch.device], float]


def trial_problem(samples: int, frames: int, settings: Settings) -> Problem:
    """A few swinging points, and a looping stroke for them to follow."""
    phase = np.arange(samples)[:, None, None] / 9 * np.arange(1, 13).reshape(4, 3) ** 0.5
    still = np.zeros((samples, 3))
    clip = Motion(
        np.sin(phase).astype(np.float32), still, np.ones(4), still[:, :0], still[:, 0].astype(int)
    )
    return Problem(
        (clip,), Signal(np.sin(np.arange(frames)[:, None] / (20, 33))), frames, RATE, settings
    )


def faster_device(problem: Problem, gpu: torch.device, seconds: Timer) -> torch.device:
    """The CPU or a GPU, by the trial's times at the problem's size.

    They are kept, so that one problem always gets one device, and a seed the same take.
    """
    method = problem.settings.method
    machine = f"{platform.node()} {torch.__version__} {torch.get_num_threads()} {gpu.type}"
    path = compiling.folder() / f"{method}-{hashlib.sha256(machine.encode()).hexdigest()[:8]}.json"

    def measure() -> None:
        if not path.exists():
            path.with_suffix(".new").write_text(json.dumps(_gains(method, gpu, seconds)))
            path.with_suffix(".new").replace(path)

    compiling.in_turn("trial", measure)
    small, large = (_work(method, *size) for size in SIZES[method])
    at_small, at_large = json.loads(path.read_text())
    work = _work(method, sum(len(clip) for clip in problem.clips if clip.weight), problem.rows)
    gain = at_small + (at_large - at_small) * (work - small) / (large - small)
    return gpu if gain > 0 else devices.CPU


def _work(method: Method, samples: int, rows: int) -> int:
    return rows * (min(samples, MOST_CELLS) if method == "sharp" else samples)


def _gains(method: Method, gpu: torch.device, seconds: Timer) -> list[float]:
    """The seconds that the GPU saves on each trial."""
    problems = [trial_problem(*size, Settings(method, rounds=5)) for size in SIZES[method]]

    def best(problem: Problem, device: torch.device) -> float:
        # The first run loads kernels. Another weight keeps the second from reusing its tape.
        again = replace(problem, clips=(replace(problem.clips[0], weight=2),))
        return min(seconds(problem, device), seconds(again, device))

    return [best(problem, devices.CPU) - best(problem, gpu) for problem in problems]
