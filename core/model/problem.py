"""Everything that one solve is given."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..maths import Array
from .control import Binding, Control
from .edit import Move
from .motion import RATE, Motion
from .route import Trajectory

Method = Literal["sharp", "blend"]
Travel = Literal["free", "in-place", "stay"]
Device = Literal["auto", "cpu", "cuda", "mps"]


@dataclass(frozen=True)
class Settings:
    """The solver's settings. docs/reference.md says what each one does."""

    method: Method = "sharp"
    alpha: float = 0.8
    evenness: float = 0.05
    epsilon: float = 1.0
    patch_seconds: float = 11 / RATE
    stages: int = 6
    rounds: int = 20
    continuity: float = 0.5
    slowest: float = 0.65
    fastest: float = 1.35
    beat: float = 0.5
    travel: Travel = "free"
    radius: float = 2.0
    """For `stay`, in body heights."""
    loop: bool = False
    seed: int = 0
    takes: int = 1
    device: Device = "auto"

    @property
    def patch(self) -> int:
        """Samples in a patch: an odd number, so that it has a middle."""
        return max(3, round(self.patch_seconds * RATE) | 1)


@dataclass(frozen=True)
class Pin:
    """From result frame `frame`, counted from 0, play `length` frames of a clip from `time`."""

    frame: int
    clip: int
    time: float
    length: int = 1

    def move(self, fps: float) -> Move:
        """The frames that it holds."""
        return Move(self.clip, self.frame, self.time + np.arange(self.length) / fps)


@dataclass(frozen=True)
class Keyframe:
    """Draws the pose at `time` in a clip to one place in the control, or keeps it out."""

    clip: int
    time: float
    strength: float = 1.0
    avoid: bool = False
    frame: int = 0
    """The moment of the control that is meant, where there is no `place`."""
    place: Array | None = None
    """A point on a sketch's canvas."""


@dataclass(frozen=True)
class Problem:
    """Clips, a control and constraints, for a result of `frames` frames at `fps`."""

    clips: tuple[Motion, ...]
    """Those that the solver chooses from, then those that weigh nothing."""
    control: Control
    frames: int
    fps: float
    settings: Settings = field(default_factory=Settings)
    pins: tuple[Pin, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    decided: tuple[Move, ...] = ()
    """Moves that are not the solver's to choose: whole clips, holds, and what an edit keeps."""
    unlike: tuple[Move, ...] = ()
    """What earlier takes played, which this one should differ from."""
    trajectory: Trajectory | None = None
    """Where the body must go. A route or places overrule Stay Near."""
    is_partial: bool = False
    """Whether an earlier take's moves are among those decided, to be met as exactly as pins."""
    energy: Array | None = None
    """For each frame, the limb speed that is wanted, over the source's usual."""
    hits: tuple[int, ...] = ()
    """The frames on which a move's own accent must land."""
    favoured: tuple[Binding, ...] = ()
    """The parts of clips that are to be played more often. They have no channel."""
    lines: int = 1
    """How many different edits each take has, for those of a cast who dance freely."""

    @property
    def mean_energy(self) -> float:
        """The logarithm of the mean of `energy`."""
        return 0.0 if self.energy is None else float(np.log(self.energy.mean()))

    @property
    def has_exact_joins(self) -> bool:
        """Whether some joins are not the search's to choose."""
        return bool(self.pins) or self.is_partial

    @property
    def samples(self) -> int:
        """How many of its clips' samples may be played."""
        return sum(len(clip) for clip in self.clips if clip.weight)

    @property
    def rows(self) -> int:
        """How many samples the solver lays over the result."""
        if self.settings.loop:
            return max(2, round(self.frames * RATE / self.fps))
        return int(np.ceil((self.frames - 1) * RATE / self.fps - 1e-6)) + 1

    @property
    def frames_per_row(self) -> float:
        """The spacing of those samples. A loop has a whole number of them."""
        return self.frames / self.rows if self.settings.loop else self.fps / RATE

    def exact_frames(self) -> Array:
        """A flag for each frame that is pinned or decided."""
        exact = np.zeros(self.frames, bool)
        for move in (*self.decided, *(pin.move(self.fps) for pin in self.pins)):
            exact[move.start : move.stop] = True
        return exact

    def row_frames(self) -> Array:
        """The result frame under each of those samples."""
        return np.arange(self.rows) * self.frames_per_row
