"""The worker's entry point: `python -P boot.py [FOLDER...]`, with folders to find packages in.

The package has another name inside Blender, so this loads its own copy by path, as `mamm`.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

# A thread that spins while it waits takes a core from torch's threads, or from Blender.
THREADING = {"OPENBLAS_NUM_THREADS": "1", "GOMP_SPINCOUNT": "20000", "KMP_BLOCKTIME": "1"}

if __name__ == "__main__":
    os.environ.update(THREADING | os.environ)
    sys.path[:0] = sys.argv[1:]
    spec = importlib.util.spec_from_file_location("mamm", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    sys.modules["mamm"] = importlib.util.module_from_spec(spec)
    importlib.import_module("mamm.worker.server").serve()
