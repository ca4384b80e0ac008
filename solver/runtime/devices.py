"""Chooses the device and the number of threads, and moves arrays to and from the device."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ...core.errors import MammError
from ...core.maths import Array
from ...core.model import Problem

CPU = torch.device("cpu")
LEAST_FOR_GPU = {"sharp": 5_000_000, "blend": 200_000}
"""Source samples times rows. Below these, launches and transfers cost more than a GPU saves."""
MOST_FOR_MPS = 32_767
"""On an M1 or M2, a product that sums this many rows is wrong, with no error (pytorch#195163)."""
T = TypeVar("T")

SMALL = 2_000_000
"""Source samples times result samples. Below it, waking threads takes longer than they save."""

used: set[torch.device] = set()
"""The GPUs whose memory has not been given back."""
failed: set[str] = set()
"""The kinds of GPU that Auto no longer tries."""
_pool = ThreadPoolExecutor(torch.get_num_threads())


def for_problem(problem: Problem) -> torch.device:
    """The device that a problem's settings name or, for Auto, the faster one at its size."""
    settings = problem.settings
    is_small = problem.samples * problem.rows < LEAST_FOR_GPU[settings.method]
    device = CPU if settings.device == "auto" and is_small else choose(settings.device)
    is_wrong = device.type == "mps" and max(problem.samples, problem.rows) >= MOST_FOR_MPS
    return CPU if is_wrong or (settings.device == "auto" and device.type in failed) else device


def choose(name: str) -> torch.device:
    """The named device, or for "auto" the best one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, found in present.items() if found))
    if name == "cuda" and not present[name] and torch.version.cuda:
        raise MammError(
            "No NVIDIA GPU answers. Update its driver, or set the device to Auto or CPU."
        )
    if not present[name]:
        raise MammError(f"This torch has no {name.upper()} device. Set the device to Auto or CPU.")
    return torch.device(name)


def flush_denormals() -> None:
    """Have tiny numbers read as 0. A plan is full of them, and they slow Intel's CPUs fourfold."""
    np.finfo(np.float32), np.finfo(np.float64)  # numpy warns if it first looks at them afterwards.
    torch.set_flush_denormal(True)


def to_device(values: Array, device: torch.device) -> Tensor:
    """Numbers as float32, which every device has, and whole numbers as indices."""
    kind = np.int64 if values.dtype.kind in "iu" else np.float32
    return torch.from_numpy(np.require(values, kind, ["C", "W"])).to(device)


def to_host(values: Tensor) -> Array:
    """A tensor as a numpy array. This waits for the device."""
    return values.cpu().numpy()


@contextmanager
def threads_for(work: int) -> Iterator[None]:
    """Keep a small problem, whose operations take microseconds, on one thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if work < SMALL else threads)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def in_threads(work: Callable[..., T], *arguments: Sequence[Array] | Array) -> list[T]:
    """`map`, on as many threads as torch has. The work must let go of Python's lock."""
    alone = len(arguments[0]) == 1 or torch.get_num_threads() == 1
    return list((map if alone else _pool.map)(work, *arguments))
