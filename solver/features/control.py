"""The control, laid on the solver's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from ...core.maths import Array, linear
from ...core.model import RATE, Motion, Problem, Signal
from ..rhythm.audio import SoundFeatures
from ..runtime.devices import to_device, to_host
from .database import Database
from .patches import Patches, reduced_bodies, sequence_windows

WANDER_SAMPLES = (75, 180)
"""With no control, how long each run of the stand-in is: a whole move or two."""
WANDER_CHOICES = 128
"""Among this many random poses, one is near enough that a gait keeps its phase."""


@dataclass(frozen=True)
class ControlFeatures:
    """A control with one sample for each row."""

    values: Array
    """(rows, channels) for a signal; (rows, joints, 3) for a body."""
    importance: Array | None
    """For a body, its joints' weights."""
    sound: SoundFeatures | None
    patch: int
    loop: bool
    device: torch.device

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_wave(self) -> bool:
        """Whether it is one channel that rises and falls."""
        is_one = self.values.ndim == 2 and np.count_nonzero(np.ptp(self.values, axis=0)) == 1
        return is_one and len(np.unique(self.values)) > 3

    @cached_property
    def patches(self) -> Patches:
        """The patch around each row."""
        return self.patches_at(len(self))

    def patches_at(self, count: int) -> Patches:
        """The patches of the control when it is squeezed to `count` rows."""
        values = to_device(linear(self.values, squeezed(len(self), count, self.loop)), self.device)
        cuts = sequence_windows(count, self.patch, self.loop)
        if self.importance is None:
            return Patches.of_signal(values, cuts)
        bodies = reduced_bodies(values, to_device(self.importance, self.device))
        return Patches.of_bodies(bodies, cuts)

    def distances_to_row(self, row: int) -> Array:
        """Relative distances from every patch to one of them."""
        return to_host(self.patches.relative_distances(self.patches[row : row + 1]))[:, 0]

    def distances_to_place(self, place: Array) -> Array:
        """Relative distances from every sample of a sketch to a point on its canvas."""
        unit = float(self.patches.mean_distance) / np.sqrt(self.patch)
        return np.linalg.norm(self.values - place, axis=1) / unit


def squeezed(length: int, count: int, loop: bool = False) -> Array:
    """Where `count` even samples of a sequence of `length` fall."""
    return np.linspace(0, length - (not loop), count, endpoint=not loop)


def control_features(
    problem: Problem, database: Database, sound: SoundFeatures | None, random: np.random.Generator
) -> ControlFeatures:
    """The problem's control. Without one, a random walk through the source stands in."""
    control, frames = problem.control, problem.row_frames()
    samples = frames * RATE / problem.fps
    importance = None
    if isinstance(control, Signal):
        values = linear(control.values, frames)
    elif sound:
        values = linear(sound.timbre, samples)
    elif isinstance(control, Motion):
        values, importance = linear(control.world(), samples), control.importance
    else:
        values = to_host(database.poses)[_wander(database, problem.rows, random)]
    return ControlFeatures(
        values, importance, sound, database.patch, problem.settings.loop, database.device
    )


def _wander(database: Database, rows: int, random: np.random.Generator) -> Array:
    """Runs of the database, each from the most alike of a few random poses that are little used."""
    # A pose and the one a little before it, so that a limb's direction counts too.
    poses = to_host(database.poses)
    before = np.maximum(np.arange(len(database)) - database.patch // 2, database.first)
    poses = np.c_[poses, poses[before]]
    path = [int(random.choice(len(database), p=database.share))]
    used = np.zeros(len(database))
    while len(path) < rows:
        starts = random.choice(len(database), WANDER_CHOICES, p=database.share)
        gaps = np.linalg.norm(poses[starts] - poses[path[-1]], axis=1)
        worn = used[starts] / (database.share[starts] * max(len(path), len(database)))
        is_late = database.last[starts] - starts < WANDER_SAMPLES[0]
        start = starts[np.argmin(gaps + gaps.mean() * (worn + is_late))]
        stop = min(start + random.integers(*WANDER_SAMPLES), database.last[start] + 1)
        used[start:stop] += 1
        path.extend(range(min(start + 1, stop - 1), stop))
    return np.array(path[:rows])
