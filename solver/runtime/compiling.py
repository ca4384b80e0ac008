"""Compiles the search, once for each machine. It needs no torch, so it can start at once."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numba
import numpy as np
from filelock import FileLock

from ..sharp import kernel


@cache
def folder() -> Path:
    """Where compiled code is kept."""
    # numba picks a folder that it can write to, and tells which only through a cached function.
    path = numba.njit(cache=True)(is_cached).stats.cache_path
    assert path
    return Path(path)


def is_cached() -> bool:
    """Whether the search has been compiled, as it is now."""
    return _stamp().exists()


@cache
def load_search() -> None:
    """Make the search ready in this process: from the cache, or by compiling it."""
    in_turn("search", _try_search)
    _stamp().touch()


def in_turn(name: str, work: Callable[[], object]) -> None:
    """Do some work while no other process does work of that name. A later one finds it done."""
    with FileLock(folder() / f"{name}.lock"):
        work()


def _stamp() -> Path:
    made_from = f"{Path(kernel.__file__).stat().st_mtime} {numba.__version__} {np.__version__}"
    return folder() / f"search-{hashlib.sha256(made_from.encode()).hexdigest()[:8]}.done"


def _try_search() -> None:
    one, cell = np.ones(1), np.zeros((1, 1), np.float32)
    edges, whole, codes = np.arange(2, dtype=np.int64), np.ones(1, np.int64), cell.astype(np.uint32)
    rules = kernel.Rules(edges, one, one > 0, one, cell, whole, one, codes, cell, cell, 1.0)
    ends = np.zeros((2, 1))
    kernel.cheapest_path(rules, cell, np.arange(3.0), ends, ends, np.zeros((1, 2)))
