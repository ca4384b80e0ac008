"""Messages on a pipe: a line of JSON, then the bytes of the arrays that it names."""

import json
from dataclasses import fields, is_dataclass
from typing import IO, Any

import numpy as np

from ..core.maths import Array
from ..core.model import (
    Binding,
    Convergence,
    Correction,
    Dancing,
    Edit,
    Grid,
    Keyframe,
    Labels,
    Motion,
    Move,
    Pin,
    Place,
    Problem,
    Route,
    Samples,
    Section,
    Settings,
    Signal,
    Solution,
    Sound,
    Trajectory,
    Transition,
)

WARM_UP = 0
"""The number of the request that gives way to any other, and starts again after it."""
LOADING, LOADING_SOUND = "Loading torch (1 of 3)", "Loading librosa (2 of 3)"
COMPILING, ALIGNING = "Compiling the search (3 of 3)", "Aligning"
"""What a request may be waiting for, in order."""

_ASKED = (
    Problem,
    Settings,
    Motion,
    Signal,
    Labels,
    Binding,
    Pin,
    Keyframe,
    Trajectory,
    Route,
    Place,
)
_HEARD = (Sound, Dancing, Correction, Grid, Section)
_ANSWERED = (Solution, Convergence, Edit, Move, Transition, Samples)
TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_ASKED, *_HEARD, *_ANSWERED)}


def send(pipe: IO[bytes], message: dict[str, Any]) -> None:
    """Write a message of JSON values, arrays and the model's dataclasses."""
    arrays: list[Array] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(np.ascontiguousarray(value))
            return {"array": value.dtype.str, "shape": value.shape}
        if is_dataclass(value):
            return {"type": type(value).__name__} | {
                f.name: getattr(value, f.name) for f in fields(value)
            }
        return value.item()

    pipe.write(json.dumps(message, default=encode).encode() + b"\n")
    for array in arrays:
        pipe.write(array.reshape(-1).view(np.uint8).data)
    pipe.flush()


def receive(pipe: Any) -> dict[str, Any]:
    """Read one message. Raises EOFError when the other side has gone."""

    def decode(entries: dict[str, Any]) -> Any:
        if "array" in entries:
            array = np.empty(entries["shape"], entries["array"])
            if pipe.readinto(array.reshape(-1).view(np.uint8).data) != array.nbytes:
                raise EOFError
            return array
        if "type" in entries:
            kind = TYPES[entries.pop("type")]
            return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in entries.items()})
        return entries

    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return json.loads(line, object_hook=decode)
