"""The command: `mamm align …` and `mamm retarget …`, also after `blender --command`.

The solver takes longest to load, so it is started first, and Blender is imported only after that.
"""

import gc
import os
import sys
import traceback
from contextlib import ExitStack, suppress
from typing import NoReturn

from ..core.errors import MammError
from ..worker.launch import PYTHON_VARIABLE, Launch, start


def main(arguments: list[str]) -> int:
    """Run the command in a Blender that has the add-on registered, and give its exit code."""
    from . import console

    return console.main(arguments)


def run() -> NoReturn:
    """The pip package's entry point."""
    launch, started = Launch(os.environ.get(PYTHON_VARIABLE) or sys.executable), None
    with suppress(MammError):  # The job tries again, and reports it.
        started = None if sys.argv[1:2] == ["retarget"] else start(launch)
    # Idle, numpy's threads spin, and take a core from the solver.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Imports make many objects and no garbage.
    from .. import register, unregister
    from ..job.session import session
    from ..worker.client import Worker
    from . import console

    code = 1
    try:
        session.worker = Worker(launch, started) if started else None
        register()
        gc.freeze()
        gc.enable()
        code = console.main(sys.argv[1:])
        unregister()
    except Exception:
        traceback.print_exc()
    console.leave(code)


def register(undo: ExitStack) -> None:
    """Offer the command to `blender --command`."""
    import bpy

    undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("mamm", main))
