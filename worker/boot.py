"""The worker's entry point: `python -P boot.py [FOLDER...]`, with folders to find packages in.

The package has another name inside Blender, so this loads its own copy by path, as `mamm`.
"""

import importlib
import importlib.util
import os
import sys
import tempfile
from pathlib import Path

# A thread that spins while it waits takes a core from torch's threads, or from Blender.
THREADING = {"OPENBLAS_NUM_THREADS": "1", "GOMP_SPINCOUNT": "20000", "KMP_BLOCKTIME": "1"}


def _somewhere_to_cache() -> None:
    """numba refuses to load where it can write neither beside the code nor in the user's home."""
    wanted = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).parent)
    if not os.access(next(path for path in (wanted, *wanted.parents) if path.exists()), os.W_OK):
        home = os.path.expanduser("~")  # noqa: PTH111 (Path's own raises where there is none.)
        if not os.access(home, os.W_OK):
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="mamm-")


if __name__ == "__main__":
    _somewhere_to_cache()
    os.environ.update(THREADING | os.environ)
    sys.path[:0] = sys.argv[1:]
    spec = importlib.util.spec_from_file_location("mamm", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    sys.modules["mamm"] = importlib.util.module_from_spec(spec)
    importlib.import_module("mamm.worker.server").serve()
