#!/usr/bin/env python3
"""The project's commands. Each makes the environment that it needs, under .venv/.

setup         make the environment for Blender 4.5 (--blender 5.2 for that), and nothing else
demo          align the generated example, and leave a .blend and a picture in out/
test          run the tests on Blender 4.5 (--blender 5.2 for that); other arguments go to pytest
test-long     play many seeded runs of random user actions; --seeds 0:200 chooses them
lint          run ruff on all code, and mypy on the source
bench         time the solver beside the POT recipe
growth        time and memory at ten times the bones, clips, labels, pins, moves, takes and route
gpu           run the solver's tests and benchmark, with no Blender
measure       print the quality figures for a clip and a control
build         write an extension zip to dist/
test-zip      build this system's zip, install it in a bare Blender, and align with it
test-wine     run the tests and the Windows zip in a Windows Python under Wine
test-window   drive a real Blender window, and take the manual's screenshots
"""

import argparse
import os
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import BLENDERS, ROOT, environment, solver_environment

SCRIPTS = {"demo": "demo.py", "measure": "measure.py", "build": "build.py", "bench": "bench.py"}
SCRIPTS["growth"] = "bench_growth.py"


def run(*command: object, cwd: Path = ROOT, **variables: str) -> None:
    """Run a command, and leave with its exit code if it fails."""
    words = [str(word) for word in command]
    if code := subprocess.call(words, cwd=cwd, env=os.environ | variables):
        sys.exit(code)


def setup(arguments: list[str]) -> None:
    """Make one environment."""
    parser = argparse.ArgumentParser(prog="dev.py setup", allow_abbrev=False)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    environment(parser.parse_args(arguments).blender)


def test(arguments: list[str]) -> None:
    """Run pytest. Blender 5.2 borrows its solver from the main environment."""
    parser = argparse.ArgumentParser(prog="dev.py test", allow_abbrev=False)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    options, rest = parser.parse_known_args(arguments)
    solver = environment("4.5")
    run(environment(options.blender), "-P", "-m", "pytest", *rest, MAMM_PYTHON=str(solver))


def test_long(arguments: list[str]) -> None:
    """Run the test of random sequences with more seeds than CI has time for."""
    parser = argparse.ArgumentParser(prog="dev.py test-long", allow_abbrev=False)
    parser.add_argument("--seeds", default="0:200", help="first:stop; default: %(default)s")
    options, rest = parser.parse_known_args(arguments)
    os.environ["MAMM_SEQUENCES"] = options.seeds
    test(["tests/job/test_sequences.py", *rest])


def built(*options: str) -> str:
    """Build a zip, leave it in dist/, and give its path."""
    with tempfile.TemporaryDirectory() as folder:
        run(environment("4.5"), ROOT / "tools/build.py", *options, "--out", folder)
        (ROOT / "dist").mkdir(exist_ok=True)
        return str(shutil.copy(next(Path(folder).iterdir()), ROOT / "dist"))


def test_zip(arguments: list[str]) -> None:
    """Run the tests of the real zip, and of the real download if MAMM_DOWNLOAD is set."""
    parser = argparse.ArgumentParser(prog="dev.py test-zip", allow_abbrev=False)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    options, rest = parser.parse_known_args(arguments)
    pytest = "-P", "-m", "pytest", "tests/package", "-k", "test_the_real", *rest
    run(environment(options.blender), *pytest, MAMM_ZIP=built("--blender", options.blender))


def test_wine(arguments: list[str]) -> None:
    """Build the Windows zip, and have a Windows Python run `dev.py test` with it."""
    parser = argparse.ArgumentParser(prog="dev.py test-wine", allow_abbrev=False)
    parser.add_argument(
        "--python",
        default=os.environ.get("MAMM_WINDOWS_PYTHON", "wine py -3.11"),
        help="the command that runs Windows's Python 3.11; default: %(default)s",
    )
    options, rest = parser.parse_known_args(arguments)
    python = shlex.split(options.python)
    if not (python and shutil.which(python[0])):
        sys.exit(f'"{options.python}" cannot be run. Name a Windows Python with --python.')
    variables = os.environ | {"MAMM_ZIP": f"Z:{built('--platform', 'windows')}"}
    # Under Wine, Python cannot start with a file for its output.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*python, "tools/dev.py", "test", *rest]
    with subprocess.Popen(command, cwd=ROOT, env=variables, bufsize=0, **pipes) as wine:
        wine.stdin.close()
        # A console that Wine leaves behind can keep the pipe open, so its end is not waited for.
        while (ready := select.select([wine.stdout], [], [], 1)[0]) or wine.poll() is None:
            if ready and not os.write(sys.stdout.fileno(), wine.stdout.read(4096)):
                break
    sys.exit(wine.returncode)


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
    # The environments are installed with no bytecode. Unless it is kept, torch loads in 6 s, not 2.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    tests = {"test": test, "test-long": test_long, "test-zip": test_zip, "test-wine": test_wine}
    parser.add_argument(
        "command", choices=[*SCRIPTS, *tests, "setup", "lint", "gpu", "test-window"]
    )
    command, rest = parser.parse_args(sys.argv[1:2]).command, sys.argv[2:]
    if command in tests:
        tests[command](rest)
    elif command == "setup":
        setup(rest)
    elif command == "lint":
        lint()
    elif command == "gpu":
        python = solver_environment()
        folders = "tests/core", "tests/solver", "tests/worker", "tests/package/test_install.py"
        run(python, "-P", "-m", "pytest", *folders)
        run(python, ROOT / "tools" / "bench.py", "--solver-only", *rest)
    elif command == "test-window":
        run(environment("4.5"), ROOT / "tools" / "window.py", *rest)
    else:
        run(environment("4.5"), ROOT / "tools" / SCRIPTS[command], *rest, cwd=Path.cwd())


if __name__ == "__main__":
    main()
