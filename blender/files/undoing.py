"""Changes to the scene that last only while a file is written."""

from contextlib import ExitStack


def set_until(owner: object, name: str, value: object, undo: ExitStack) -> None:
    """Set a property, until `undo`."""
    if getattr(owner, name) != value:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
