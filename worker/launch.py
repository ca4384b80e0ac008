"""Starts the worker's process. It needs no numpy, so the command can do this before all else."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import MammError

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
PYTHON_VARIABLE = "MAMM_PYTHON"


@dataclass(frozen=True)
class Launch:
    """How to start a worker."""

    python: str
    folders: tuple[str, ...] = ()
    """Where it looks for packages first."""
    environment: tuple[tuple[str, str], ...] = ()
    isolated: bool = False
    """Whether it ignores the user's own site-packages, as Blender does."""

    @property
    def command(self) -> list[str]:
        """The Python and its options."""
        return [self.python, "-I" if self.isolated else "-P"]


def environment_of(launch: Launch) -> dict[str, str]:
    """This process's environment, less what would point another Python at this one's files."""
    inherited = {k: v for k, v in os.environ.items() if k not in {"PYTHONHOME", "PYTHONPATH"}}
    return inherited | dict(launch.environment)


def start(launch: Launch) -> subprocess.Popen[bytes]:
    """A worker's process, which begins at once to load the solver."""
    try:
        return subprocess.Popen(
            [*launch.command, str(Path(__file__).with_name("boot.py")), *launch.folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment_of(launch),
            creationflags=NO_WINDOW,
        )
    except OSError as error:
        raise MammError(
            f'The solver\'s Python, "{launch.python}", cannot be started ({error.strerror}). '
            f"Correct it in the add-on's preferences, or in {PYTHON_VARIABLE}."
        ) from error
