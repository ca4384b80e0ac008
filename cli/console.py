"""What the command prints, and how it exits."""

import io
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NoReturn

import bpy

from ..core.errors import MammError, explained
from .arguments import parse
from .command import align
from .retarget import retarget


def main(arguments: list[str]) -> int:
    """Run the command in a Blender that has the add-on registered, and give its exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows is not Unicode.
    try:
        options = parse(arguments)
        with explained(), _status_line() as show, _silenced():
            summary, notice = (align if options.command == "align" else retarget)(options, show)
    except MammError as error:
        print("mamm:", " ".join(str(error).split()), file=sys.stderr)
        return 2
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        return 130
    if notice:
        print("mamm:", notice, file=sys.stderr)
    print(summary)
    return 0


def leave(code: int) -> NoReturn:
    """End the pip package's process. The bpy wheel can hang on a normal exit."""
    if Path(bpy.app.tempdir).name.startswith("blender_"):
        shutil.rmtree(bpy.app.tempdir, ignore_errors=True)
    with _silenced():  # On Windows, Blender lists the memory that it had no chance to free.
        os._exit(code)


@contextmanager
def _status_line() -> Iterator[Callable[[str], None]]:
    """Shows progress on a terminal, and wipes it. A log gets none, so a refusal stays one line."""
    with os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal:

        def show(status: str) -> None:
            if terminal.isatty():
                print(f"\r{status:40}", end="\r", file=terminal, flush=True)

        try:
            yield show
        finally:
            show("")


@contextmanager
def _silenced() -> Iterator[None]:
    """Blender and its importers chatter, from C too, and a refusal must be one line."""
    streams = {stream: os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    with Path(os.devnull).open("wb") as nowhere:
        for stream in streams:
            stream.flush()
            os.dup2(nowhere.fileno(), stream.fileno())
    try:
        # A Windows console's own stream raises on a write once its file is another.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        for stream, saved in streams.items():
            stream.flush()
            os.dup2(saved, stream.fileno())
            os.close(saved)
