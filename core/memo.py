"""Digests of plain data, and values that are kept under the digest of their inputs."""

import hashlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Generic, TypeVar, cast

import numpy as np

T = TypeVar("T")


def digest(*parts: object) -> str:
    """A short text that changes with any of some values, arrays, sequences and dataclasses."""
    total, waiting = hashlib.sha256(), list(parts)
    while waiting:
        part = waiting.pop()
        if isinstance(part, np.ndarray):
            total.update(np.ascontiguousarray(part).data)
            part = part.shape, part.dtype.str
        elif is_dataclass(part):
            waiting += [getattr(part, field.name) for field in fields(part)]
            part = type(part).__name__
        elif isinstance(part, list | tuple):
            waiting += part
            part = len(part)
        total.update(f"{part!r},".encode())
    return total.hexdigest()[:16]


class Shelf:
    """Values under their inputs' digests, kept for as long as each round uses them."""

    def __init__(self) -> None:
        self._old: dict[str, object] = {}
        self._new: dict[str, object] = {}

    def get(self, inputs: object, make: Callable[[], T]) -> T:
        """What `make` gave for equal inputs, or else what it gives now."""
        key = digest(inputs)
        if key not in self._new:
            self._new[key] = self._old.pop(key) if key in self._old else make()
        return cast("T", self._new[key])

    def sweep(self) -> None:
        """End a round, and drop what it did not use."""
        self._old, self._new = self._new, {}


class Memo(Generic[T]):
    """The values last made, for at most `size` inputs."""

    def __init__(self, size: int = 1) -> None:
        self._size = size
        self._values: dict[str, T] = {}

    def get(self, inputs: object, make: Callable[[], T]) -> T:
        """What `make` gave for equal inputs, or else what it gives now."""
        key = digest(inputs)
        value = self._values.pop(key, None)
        while len(self._values) >= self._size:
            del self._values[next(iter(self._values))]
        self._values[key] = make() if value is None else value
        return self._values[key]

    def values(self) -> list[T]:
        """What is kept."""
        return list(self._values.values())

    def clear(self) -> None:
        """Keep nothing."""
        self._values.clear()
