"""The failures that a user is told about."""

from collections.abc import Iterator
from contextlib import contextmanager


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
