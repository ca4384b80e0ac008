"""How many threads a solve has, and compiled loops run side by side on them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from ...core.maths.series import Array

T = TypeVar("T")

SMALL = 2_000_000
"""Source samples times result samples. Below it, waking threads takes longer than they save."""

_pool = ThreadPoolExecutor(torch.get_num_threads())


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
