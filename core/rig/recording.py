"""A stretch of an action, and the rig as it played."""

from dataclasses import dataclass

import numpy as np

from ..edit.diff import Version
from ..maths import Array
from .skeleton import Pose


@dataclass(frozen=True)
class Clip:
    """An unbroken stretch of an action, with a row for each whole frame."""

    action: str
    action_uid: int
    """The action's session id, which outlasts a renaming."""
    version: Version
    first: int
    """The action's frame in the first row."""
    count: int
    """How many of the action's frames it covers. A cycle has more rows, past its seam."""
    period: float = 0.0
    weight: float = 1.0
    mirrored: bool = False
    from_feet: bool = False
    """Whether it was animated on the spot, and has been given the travel that its feet imply."""
    strays: tuple[str, ...] = ()
    """In a mirror image, the bones and channels that are not truly mirrored."""

    @property
    def last(self) -> int:
        """The action's last frame in it."""
        return self.first + self.count - 1

    def nearest_frames(self, rows: Array) -> Array:
        """The action's whole frames that are nearest to some rows."""
        if self.period:
            rows = (rows + 0.5) % self.period - 0.5
        return np.clip(self.first + np.rint(rows), self.first, self.last).astype(int)


@dataclass(frozen=True)
class Recording:
    """A clip as it was played."""

    clip: Clip
    pose: Pose
    world: Array
