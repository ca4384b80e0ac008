"""What is asked of a capture."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from bpy.types import Action

from ...core.edit.diff import Version
from ...core.maths.series import Array
from ...core.rig.layout import Resting
from ...core.rig.mirror import Pairs
from ..animation.channels import Curves
from ..animation.curves import fingerprint, frame_range


@dataclass(frozen=True)
class Entry:
    """An action, or part of one, to be captured."""

    action: Action
    curves: Curves
    frames: tuple[float, float]
    left_out: tuple[tuple[int, int], ...] = ()
    weight: float = 1.0
    may_be_short: bool = False
    """Whether, if it is too short for the solver, it is kept at no weight for a label to play."""

    @cached_property
    def version(self) -> Version:
        """Its action's keys as they are now."""
        own = (curve for at, curve in self.curves.items() if not at[0])
        return Version(fingerprint(self.curves.values()), *frame_range(self.action, own))

    @property
    def whole_frames(self) -> Array:
        """The frames that are read."""
        first = math.ceil(self.frames[0] - 1e-3)
        return np.arange(first, max(first, math.floor(self.frames[1] + 1e-3)) + 1, dtype=float)


@dataclass(frozen=True)
class Options:
    """How a source is read."""

    fps: float
    shortest: int = 12
    """The fewest samples that are of any use to the solver."""
    mirror: bool = False
    pairs: Pairs = ()
    matched: tuple[str, ...] | None = None
    feet: tuple[str, ...] | None = None
    resting: Resting = field(default_factory=dict)
