"""Problem to Solution."""

import gc
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import torch

from ..core import limits
from ..core.errors import MammError
from ..core.example.small import small_problem
from ..core.model import Problem, Settings, Solution, Sound, is_speech
from .blend import blend
from .features.control import control_features
from .features.database import database_of, forget_database
from .rhythm.audio import SoundFeatures, analyse
from .runtime import compiling, devices
from .runtime.devices import threads_for
from .sharp.solve import sharp

Progress = Callable[[float], None]

NO_BEAT = (
    "No beat was heard in the music, so the moves follow only its changes. "
    "If it has a beat, give its tempo under Beats, or with --tempo."
)


def align(problem: Problem, progress: Progress = lambda share: None) -> Solution:
    """Solve a problem. `progress` hears the share that is done, and may raise to stop."""
    devices.flush_denormals()
    device = devices.for_problem(problem)
    if problem.settings.method == "blend":
        limits.check_blend(problem.samples, problem.rows)
    if problem.settings.method == "sharp":
        compiling.load_search()
    devices.used.update({device} - {devices.CPU})
    sound = analyse(problem.control) if isinstance(problem.control, Sound) else None
    try:
        return _align_on(device, problem, sound, progress)
    except RuntimeError as error:
        if device == devices.CPU:
            raise
        cause, whole = str(error).partition("\n")[0][:120], traceback.format_exc()
        if not isinstance(error, torch.OutOfMemoryError):  # A smaller problem may yet fit.
            devices.failed.add(device.type)
    solution = _align_on(devices.CPU, problem, sound, progress)
    return replace(
        solution,
        notice=f"{solution.notice} The GPU failed, so the CPU was used: {cause}".strip(),
        gpu_failure=whole,
    )


def rehearse(progress: Progress) -> Solution:
    """A small solve, on the CPU, so as to take no video memory. It names the best device."""
    solution = align(small_problem(90, 60, Settings(device="cpu")), progress)
    return replace(solution, device=devices.choose("auto").type)


def rest() -> None:
    """Give back the GPU's memory, if any was taken."""
    while devices.used:
        forget_database()
        gc.collect()
        torch.get_device_module(devices.used.pop()).empty_cache()


@torch.inference_mode()
def _align_on(
    device: torch.device, problem: Problem, sound: SoundFeatures | None, progress: Progress
) -> Solution:
    began, settings = time.perf_counter(), problem.settings
    random = np.random.default_rng(settings.seed)
    database = database_of(problem.clips, settings.patch, device)
    if min(map(len, database.clips), default=0) <= settings.patch:
        raise MammError("The source is too short. Use a longer clip, or a shorter Match Window.")
    is_sharp = settings.method == "sharp"
    with (
        threads_for(len(database) * problem.rows * settings.takes * problem.lines)
        if is_sharp
        else nullcontext()
    ):
        control = control_features(problem, database, sound, random)
        found = (sharp if is_sharp else blend)(problem, database, control, random, progress)
    takes, convergence = zip(*found, strict=True)
    solution = Solution(takes, device.type, time.perf_counter() - began, convergence=convergence)
    if not sound:
        return solution
    is_missed = not (len(sound.beats) or is_speech(problem.control)) and is_sharp and settings.beat
    notice = NO_BEAT if is_missed else ""
    return replace(solution, grid=sound.grid, sections=sound.sections, notice=notice)
