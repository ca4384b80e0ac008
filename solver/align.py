"""Problem to Solution."""

import gc
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import torch

from ..core import limits
from ..core.errors import MammError
from ..core.model.control import Sound
from ..core.model.problem import Problem
from ..core.model.result import Solution
from .blend import blend
from .features.control import control_features
from .features.tape import forget_tape, tape_of
from .rhythm.audio import SoundFeatures, hear
from .runtime import compiling, devices
from .runtime.threads import threads_for
from .runtime.trial import faster_device
from .sharp.solve import sharp

Progress = Callable[[float], None]


def align(problem: Problem, progress: Progress = lambda share: None) -> Solution:
    """Solve a problem. `progress` hears the share that is done, and may raise to stop."""
    devices.flush_denormals()
    device = devices.choose(problem.settings.device)
    if problem.settings.method == "blend":
        limits.check_blend(sum(len(clip) for clip in problem.clips if clip.weight), problem.rows)
    if problem.settings.method == "sharp":
        compiling.load_search()
    sound = hear(problem.control) if isinstance(problem.control, Sound) else None

    def seconds(trial: Problem, on: torch.device) -> float:
        return _align_on(on, trial, None, lambda _: progress(0)).seconds

    try:
        if problem.settings.device == "auto" and device != devices.CPU:
            device = faster_device(problem, device, seconds)
        return _align_on(device, problem, sound, progress)
    except RuntimeError as error:
        if device == devices.CPU:
            raise
        cause = str(error).partition("\n")[0][:120]
    solution = _align_on(devices.CPU, problem, sound, progress)
    return replace(solution, notice=f"The GPU failed, so the CPU was used: {cause}")


def rest() -> None:
    """Give back the GPU's memory, if any was taken."""
    if gpu := forget_tape():
        gc.collect()
        torch.get_device_module(gpu).empty_cache()


@torch.inference_mode()
def _align_on(
    device: torch.device, problem: Problem, sound: SoundFeatures | None, progress: Progress
) -> Solution:
    began, settings = time.perf_counter(), problem.settings
    random = np.random.default_rng(settings.seed)
    tape = tape_of(problem.clips, settings.patch, device)
    if min(map(len, tape.clips), default=0) <= settings.patch:
        raise MammError("The source is too short. Use a longer clip, or a shorter Match Window.")
    is_sharp = settings.method == "sharp"
    with threads_for(len(tape) * problem.rows * settings.takes) if is_sharp else nullcontext():
        control = control_features(problem, tape, sound, random)
        found = (sharp if is_sharp else blend)(problem, tape, control, random, progress)
    takes, convergence = zip(*found, strict=True)
    solution = Solution(takes, device.type, time.perf_counter() - began, convergence=convergence)
    return replace(solution, grid=sound.grid, sections=sound.sections) if sound else solution
