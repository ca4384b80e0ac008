#!/usr/bin/env python3
"""The project's commands. Each makes the environment that it needs, under .venv/.

demo          align the generated example, and leave a .blend and a picture in out/
test          run the tests on Blender 4.5 (--blender 5.2 for that); other arguments go to pytest
lint          run ruff on all code, and mypy on the source
bench         time the solver beside the POT recipe
gpu           run the solver's tests and benchmark, with no Blender
measure       print the quality figures for a clip and a control
build         write an extension zip to dist/
test-window   drive a real Blender window, and take the manual's screenshots
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import BLENDERS, ROOT, environment, solver_environment

SCRIPTS = {"demo": "demo.py", "measure": "measure.py", "build": "build.py", "bench": "bench.py"}


def run(*command: object, cwd: Path = ROOT, **variables: str) -> None:
    """Run a command, and leave with its exit code if it fails."""
    words = [str(word) for word in command]
    if code := subprocess.call(words, cwd=cwd, env=os.environ | variables):
        sys.exit(code)


def test(arguments: list[str]) -> None:
    """Run pytest. Blender 5.2 borrows its solver from the main environment."""
    parser = argparse.ArgumentParser(prog="dev.py test", allow_abbrev=False)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    options, rest = parser.parse_known_args(arguments)
    solver = environment("4.5")
    run(environment(options.blender), "-P", "-m", "pytest", *rest, MAMM_PYTHON=str(solver))


def lint() -> None:
    """Run ruff and mypy."""
    python = environment("4.5")
    run(python, "-P", "-m", "ruff", "check", ".")
    run(python, "-P", "-m", "ruff", "format", "--check", ".")
    # mypy takes a package's name from its folder, and a checkout's can have any.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mamm").symlink_to(ROOT, target_is_directory=True)
        options = "--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache"
        run(python, "-m", "mypy", *options, "mamm", cwd=Path(folder))


def main() -> None:
    """Run the command that is named."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=[*SCRIPTS, "test", "lint", "gpu", "test-window"])
    command, rest = parser.parse_args(sys.argv[1:2]).command, sys.argv[2:]
    if command == "test":
        test(rest)
    elif command == "lint":
        lint()
    elif command == "gpu":
        python = solver_environment()
        run(python, "-P", "-m", "pytest", "tests/model", "tests/solver", "tests/worker")
        run(python, ROOT / "tools" / "bench.py", "--solver-only", *rest)
    elif command == "test-window":
        run(environment("4.5"), ROOT / "tools" / "window.py", *rest)
    else:
        run(environment("4.5"), ROOT / "tools" / SCRIPTS[command], *rest, cwd=Path.cwd())


if __name__ == "__main__":
    main()
