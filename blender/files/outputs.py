"""Keeps an export from losing a file: checks its paths first, then writes all or none."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...core.errors import MammError

FREE_SPACE = "Free some space, or name a file on another disk."
ADVICE = {
    errno.ENOSPC: FREE_SPACE,
    errno.EDQUOT: FREE_SPACE,
    errno.EFBIG: "Name a file on another disk, or raise the limit on a file's size.",
    errno.ENAMETOOLONG: "Give it a shorter name.",
    errno.EACCES: "Close any program that has it open, or name another.",
}


def take_paths(out: Path, count: int) -> list[Path]:
    """The files for some takes. A .blend holds them all."""
    numbers = () if out.suffix.lower() == ".blend" else range(2, count + 1)
    return [out, *(out.with_stem(f"{out.stem}_{number}") for number in numbers)]


def check(written: list[Path], source: Path, read: list[Path]) -> None:
    """Refuse a path that cannot be written, or that names a file which is otherwise in use.

    The first of `written` may be the source, where both are .blend files.
    """
    resaves = written[0].suffix.lower() == source.suffix.lower() == ".blend"
    for number, path in enumerate(written):
        _check_writable(path)
        others = [*read, *written[:number], *([] if resaves and not number else [source])]
        if any(_is_same_file(path, other) for other in others):
            raise MammError(f'Writing "{path}" would lose another file. Name a new one.')


def write_all(writers: dict[Path, Callable[[Path], object]]) -> None:
    """Have each writer fill a scratch file, then put them all in place, or else change nothing."""
    scratch = {
        path: path.with_name(f".mamm-{os.getpid()}-{number}{path.suffix.lower()}")
        for number, path in enumerate(writers)
    }
    backups = {path: new.with_name(f"{new.name}.old") for path, new in scratch.items()}
    try:
        for path, write in writers.items():
            with _naming_failure(path):
                _fill(scratch[path], write)
        _swap_in(scratch, backups)
        _remove(list(backups.values()))
    finally:
        _remove(list(scratch.values()))


def _fill(scratch: Path, write: Callable[[Path], object]) -> None:
    """Write a file. Where Blender fails for a reason of the system's, raise that instead."""
    try:
        write(scratch)
    except RuntimeError as error:
        if number := re.search(r"\[Errno (\d+)\]", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from error
        raise OSError(0, " ".join(str(error).split())) from error


def _swap_in(scratch: dict[Path, Path], backups: dict[Path, Path]) -> None:
    last = list(scratch)[-1]
    with ExitStack() as undo:
        for path, new in scratch.items():
            _check_writable(path)  # The solve may have taken minutes.
            with _naming_failure(path):
                # Nothing can fail after the last, so it is replaced in one step.
                if backed_up := path != last and os.path.lexists(path):
                    path.replace(backups[path])
                    undo.callback(_put_back, backups[path], path)
                new.replace(path)
                if not backed_up:
                    undo.callback(_remove, [path])
        undo.pop_all()


def _put_back(backup: Path, path: Path) -> None:
    try:
        backup.replace(path)
    except OSError as error:
        raise MammError(
            f'A write failed, and "{path}" cannot be put back. It is now "{backup}": rename it.'
        ) from error


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = ADVICE.get(error.errno or 0, "Check the free space, or name another folder.")
        cause = error.strerror or error
        raise MammError(f'"{path}" cannot be written ({cause}). {advice}') from error


def _check_writable(path: Path) -> None:
    with _naming_failure(path):
        if not path.parent.is_dir():
            raise MammError(f'"{path}" cannot be written. Name a file in a folder that exists.')
        if not os.access(path.parent, os.W_OK):
            raise MammError(f'"{path}" cannot be written: its folder is read-only. Name another.')
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise MammError(f'"{path}" cannot be written: it is not a file. Name another.')


def _is_same_file(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    # One is yet to be made. Most disks take names that differ only in case for the same.
    return os.path.realpath(path).casefold() == os.path.realpath(other).casefold()
