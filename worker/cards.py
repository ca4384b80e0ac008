"""Reads the NVIDIA card and its driver, and chooses the build of torch that serves them."""

import math
import re
import shutil
import subprocess
from dataclasses import dataclass

from ..core.errors import MammError
from . import packages
from .launch import NO_WINDOW

PATIENCE_SECONDS = 20
"""nvidia-smi takes a few seconds to wake a sleeping card, and can hang on a broken driver."""


@dataclass(frozen=True, order=True)
class Card:
    """What nvidia-smi says of a GPU."""

    capability: float
    driver: int
    name: str


@dataclass(frozen=True)
class Build:
    """A build of torch, the compute capabilities that it has kernels for, and its least driver."""

    name: str
    oldest: float
    newest: float
    driver: int


BUILDS = (Build(packages.CUDA_BUILD, 7.5, math.inf, 580), Build("cu126", 5.0, 9.0, 528))
"""Best first. From PyTorch's RELEASE.md and NVIDIA's table of minor version compatibility."""


def read() -> Card:
    """The most capable card, which is the one that CUDA puts first."""
    program = shutil.which("nvidia-smi")
    if not program:
        raise MammError("NVIDIA's driver is missing: there is no nvidia-smi. Install the driver.")
    try:
        message = subprocess.run(
            [program, "--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=PATIENCE_SECONDS,
            creationflags=NO_WINDOW,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        message = str(error)
    rows = re.findall(r"^(\d+\.\d+), (\d+)[\d.]*, (.*\S)", message, re.MULTILINE)
    if not rows:
        raise MammError(
            "NVIDIA's driver is too old, or is not running. Update it, and restart the computer. "
            f"(nvidia-smi: {' '.join(message.split())[:200]})"
        )
    return max(Card(float(capability), int(driver), name) for capability, driver, name in rows)


def build_for(card: Card) -> str:
    """The name of the best build that runs on a card with its driver."""
    fitting = [build for build in BUILDS if build.oldest <= card.capability <= build.newest]
    if not fitting:
        raise MammError(
            f"The {card.name} is too old for torch, which needs compute capability "
            f"{BUILDS[-1].oldest}. Use the solver for the CPU."
        )
    for build in fitting:
        if card.driver >= build.driver:
            return build.name
    raise MammError(
        f"The {card.name} needs NVIDIA's driver {fitting[-1].driver} or later, and has "
        f"{card.driver}. Update the driver."
    )
