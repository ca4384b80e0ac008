"""The memory that a job will take, so that one which cannot have it is refused before it starts.

The sizes are in bytes, and are rounded up from the peaks that the benchmark measures.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import MammError
from .problem import Problem

SEARCH = 300e6
"""The search's tables, which it fills a part at a time."""
SAMPLE, JOINT_SAMPLE, ROW = 1500, 100, 5000
"""The solver's, for each sample of the source, each joint in it, and each row of the result."""
PLAN_CELL = 45
"""Blend's, for each source sample times each row."""
CAPTURED, BAKED = 150, 350
"""For each bone in each frame: of the source, and of a result while it is baked."""
KEY = 72
"""What Blender keeps for a keyframe."""


def to_solve(problem: Problem) -> float:
    """What the solver takes for a problem."""
    samples = problem.samples
    database = samples * (SAMPLE + JOINT_SAMPLE * len(problem.clips[0].importance))
    method = SEARCH if problem.settings.method == "sharp" else PLAN_CELL * samples * problem.rows
    return database + ROW * problem.rows + method


def to_bake(problem: Problem, bones: int, curves: int) -> float:
    """What Blender takes to bake a problem's takes, and to keep them."""
    return problem.frames * (BAKED * bones + KEY * curves * problem.settings.takes)


def check(needed: float, advice: str) -> None:
    """Refuse a job for which the system has not the memory."""
    with suppress(MemoryError):
        np.empty(int(needed), np.uint8)  # It is never written to, so it takes none.
        if needed <= available():
            return
    raise MammError(
        f"This would take about {needed / 1e9:.1f} GB of memory, which this computer cannot "
        f"give. {advice}"
    )


def available(root: Path = Path("/")) -> float:
    """What Linux, and a container on it, has left. It would promise more, and then kill the job."""
    found = [np.inf]
    with suppress(OSError):
        free = re.findall(r"(?:MemAvailable|SwapFree): +(\d+)", (root / "proc/meminfo").read_text())
        found += [1024.0 * sum(map(int, free))] * bool(free)
    with suppress(OSError, ValueError, LookupError):  # With no limit, it reads "max".
        group = root / "sys/fs/cgroup"
        held = re.findall(r"^anon (\d+)", (group / "memory.stat").read_text(), re.MULTILINE)[0]
        found.append(int((group / "memory.max").read_text()) - int(held))
    return min(found)
