"""Keeps the worker's last few analyses, under the contents of the arrays that they came from."""

import hashlib
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")


class Memo(Generic[T]):
    """The values last made, for at most `size` inputs."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[bytes, T] = {}

    def get(self, inputs: tuple[object, ...], make: Callable[[], T]) -> T:
        """What `make` gave for equal inputs, or else what it gives now."""
        digest = hashlib.sha256()
        for part in inputs:
            if isinstance(part, np.ndarray):
                digest.update(np.ascontiguousarray(part).data)
                digest.update(repr((part.shape, part.dtype)).encode())
            else:
                digest.update(repr(part).encode())
        key = digest.digest()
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
