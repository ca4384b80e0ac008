"""The failures that a user is told about, and the user's names in them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MOST_NAMES = 4


class MammError(Exception):
    """A refusal. Its text is one line that names the cause and says what to do."""


class CancelledError(Exception):
    """The solve was called off, and has no result."""


@contextmanager
def explained() -> Iterator[None]:
    """Make a refusal of what the machine denies, wherever that is. Any other error is a bug."""
    try:
        yield
    except MemoryError as error:
        raise MammError(
            "There is not enough memory. Close other programs, or use fewer frames."
        ) from error
    except UnicodeEncodeError as error:
        raise MammError(f'The name "{error.object}" is not UTF-8. Rename it.') from error
    except OSError as error:
        what = f'"{error.filename}"' if error.filename else "A file"
        raise MammError(
            f"{what} cannot be used ({error.strerror or error}). Put that right, and try again."
        ) from error


def listed(names: Iterable[str]) -> str:
    """Some names in quotes, each once, or the first few and a count."""
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    if len(quoted) > MOST_NAMES:
        quoted[MOST_NAMES - 1 :] = [f"{len(quoted) - MOST_NAMES + 1} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
