"""Readies the solver's slow parts side by side. A request waits only for those that it needs."""

import contextlib
import gc
import importlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache

from .launch import NO_WINDOW

COMPILER = "MAMM_COMPILE"
"""The variable that makes a worker compile the search and leave."""
LOOK_SECONDS = 0.05


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector, which takes a sixth of an import's time and finds nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@cache
def compiling_search() -> Callable[[], bool]:
    """Have another process compile the search, if need be. Gives a test of whether it is at it."""
    from ..solver.runtime import compiling

    if compiling.is_cached():
        return lambda: False
    # If it fails, the worker compiles for itself, and so reports the cause.
    process = subprocess.Popen(
        [sys.executable, *sys.orig_argv[1:]],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {COMPILER: "1"},
        creationflags=NO_WINDOW,
    )
    return lambda: process.poll() is None


@cache
def loading_librosa() -> Callable[[], bool]:
    """Have another thread import librosa. Gives a test of whether it is at it."""
    from ..solver.runtime import compiling

    def load() -> None:
        # Whoever needs it tries again, and reports the cause.
        with contextlib.suppress(Exception), uncollected():
            # Its first import compiles, and two writers can leave numba's cache mismatched.
            compiling.in_turn("librosa", lambda: importlib.import_module("librosa").feature.rms)

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    return thread.is_alive


def wait(is_running: Callable[[], bool], meanwhile: Callable[[], None]) -> None:
    """Wait for one of those, calling a function that may raise to stop."""
    while is_running():
        meanwhile()
        time.sleep(LOOK_SECONDS)
