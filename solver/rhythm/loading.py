"""Imports librosa in a second, where it would compile for half a minute."""

import importlib
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from types import ModuleType

import numba

Function = Callable[..., object]
MODULES = ("librosa.util.utils", "librosa.core.audio", "librosa.core.spectrum", "librosa.filters")
"""Those that the hearing uses."""
SCIPY = ("scipy.cluster.hierarchy", "scipy.fft", "scipy.ndimage", "scipy.sparse")
"""And these. The hearing's modules import only `scipy`, so that other jobs wait for none."""
UNUSED = ("scipy.signal", "scipy.interpolate")
"""librosa imports these, which takes a second, for functions that the hearing never calls."""

_loading = threading.Lock()


def load_librosa() -> None:
    """Import librosa, and put off compiling each of its ufuncs until that is called.

    Those with signatures are compiled as they are defined, and the hearing calls none of them.
    """
    with _loading:
        for module in SCIPY:
            importlib.import_module(module)
        # librosa reaches them as attributes of scipy, which imports them when they are first read.
        put_off = [name for name in UNUSED if name not in sys.modules]
        sys.modules.update({name: ModuleType(name) for name in put_off})
        eager = {name: getattr(numba, name) for name in ("vectorize", "guvectorize")}
        vars(numba).update({name: _on_demand(decorator) for name, decorator in eager.items()})
        try:
            for module in MODULES:
                importlib.import_module(module)
        finally:
            vars(numba).update(eager)
            for name in put_off:
                del sys.modules[name]


def _on_demand(decorator: Callable[..., Callable[[Function], Function]]) -> Function:
    def configured(*signatures: object, **options: object) -> Callable[[Function], Function]:
        def decorate(function: Function) -> Function:
            # numba's cache of a ufunc has two halves, which two writers can leave mismatched.
            compiled = cache(lambda: decorator(*signatures, **options | {"cache": False})(function))
            return wraps(function)(lambda *values, **named: compiled()(*values, **named))

        return decorate

    return configured
