"""Chooses the device, and moves arrays to and from it."""

import numpy as np
import torch
from torch import Tensor

from ...core.errors import MammError
from ...core.maths.series import Array

CPU = torch.device("cpu")


def choose(name: str) -> torch.device:
    """The named device, or for "auto" the best one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, found in present.items() if found))
    if name == "cuda" and not present[name] and torch.version.cuda:
        raise MammError(
            "No NVIDIA GPU answers. Update its driver, or set the device to Auto or CPU."
        )
    if not present[name]:
        raise MammError(f"This torch has no {name.upper()} device. Set the device to Auto or CPU.")
    return torch.device(name)


def flush_denormals() -> None:
    """Have tiny numbers read as 0. A plan is full of them, and they slow Intel's CPUs fourfold."""
    np.finfo(np.float32), np.finfo(np.float64)  # numpy warns if it first looks at them afterwards.
    torch.set_flush_denormal(True)


def to_device(values: Array, device: torch.device) -> Tensor:
    """Numbers as float32, which every device has, and whole numbers as indices."""
    kind = np.int64 if values.dtype.kind in "iu" else np.float32
    return torch.from_numpy(np.require(values, kind, ["C", "W"])).to(device)


def to_host(values: Tensor) -> Array:
    """A tensor as a numpy array. This waits for the device."""
    return values.cpu().numpy()
