"""The playable clips laid end to end, with the features that both methods use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from ...core.maths import Array, evenly, rotations, smooth, spread
from ...core.memo import Memo
from ...core.model import RATE, Motion
from ...core.model.pulse import SHORT_CYCLE
from ..runtime.devices import to_device
from .factors import Factors, principal_axes
from .patches import Patches, reduced_bodies, windows

T = TypeVar("T")

RANK = 16
"""Factors of a distance matrix. With these it is within 6% of the exact one."""
FINE_RANK = 32
"""The same for Sharp's source, closely enough to tell one step of a dance from the next."""
POSE_RANK = 32
"""Axes of a pose, which keep all that shows of a body."""
RAISED = 0.02
"""Body heights by which the joints rise, on average, when one forearm is lifted."""
FOOT_HEIGHT, MOST_FEET = 0.08, 8
"""In body heights, how far an ankle is above its toes; and the most such joints that are kept."""
UNSTEADY = (0.25, 0.22, 0.4)
"""Body heights by which the feet are out from under the body, as in a lunge, and by which one is
lifted, as in a kick; and the share of its usual height that the head has lost, as on the floor."""
STANDING = 0.85
"""A body stands while its middle joint has this share of its usual height."""
STROKE_SAMPLES = 8
"""A stroke is at its fastest within this long of landing."""
TRAVEL_SAMPLES = 3.0
"""In a pose's features, the root's move counts as if it were kept up for this long."""


@dataclass(frozen=True)
class Database:
    """A position names a clip and a time. Arrays have a row for each position."""

    clips: tuple[Motion, ...]
    patch: int
    device: torch.device
    _derived: dict[object, Memo[object]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.clip)

    @cached_property
    def clip(self) -> Array:
        """Which clip each position is in."""
        return np.repeat(np.arange(len(self.clips)), list(map(len, self.clips)))

    @cached_property
    def first(self) -> Array:
        """The first position of that clip."""
        return np.searchsorted(self.clip, self.clip)

    @cached_property
    def last(self) -> Array:
        """The last position of that clip."""
        return np.searchsorted(self.clip, self.clip, "right") - 1

    @cached_property
    def period(self) -> Array:
        """The length of that clip's cycle in samples, or 0."""
        return np.array([clip.period * RATE for clip in self.clips])[self.clip]

    @cached_property
    def share(self) -> Array:
        """How much of the result each position would fill if the source were used evenly."""
        share = np.array([clip.weight for clip in self.clips])[self.clip]
        return share / share.sum()

    @cached_property
    def switches(self) -> Array:
        """The state of the rig's switches."""
        return np.concatenate([clip.switches for clip in self.clips])

    @cached_property
    def contacts(self) -> Array:
        """Which feet are planted."""
        return np.concatenate([clip.contacts for clip in self.clips])

    @cached_property
    def feet(self) -> Array:
        """Where the lowest joints are on the floor, so scaled that a gap is their mean one."""
        joints = np.concatenate([clip.joints[:, self._lowest, :2] for clip in self.clips])
        return joints.reshape(len(self), -1) / len(self._lowest) ** 0.5

    @cached_property
    def unsteadiness(self) -> Array:
        """0 for a stance, and 1 for a pose that cannot be held, or that is down on the floor."""
        feet, heads = [], []
        for clip in self.clips:
            centre = clip.joints.mean(1, keepdims=True) * (1, 1, 0)
            feet.append(clip.joints[:, self._lowest] - centre)
            heads.append(clip.joints[:, self.head, 2] - clip.joints[..., 2].min(1))
        under, head = np.concatenate(feet), np.concatenate(heads)
        usual = np.median(head)
        under -= np.median(under[head >= usual], 0)
        lean, lift = rotations.length(under[..., :2].mean(1)), under[..., 2].max(1)
        drop = 1 - head / max(usual, 1e-9)
        return (np.c_[lean, lift, drop] / UNSTEADY).max(1).clip(0, 1)

    @cached_property
    def in_short_cycle(self) -> Array:
        """Whether that clip is one gait or gesture that goes round, rather than a routine."""
        return (self.period > 0) & (self.period <= SHORT_CYCLE * RATE)

    @cached_property
    def limb_speed(self) -> Array:
        """In body heights a sample."""
        return np.concatenate([smooth(clip.limb_speed(), 1.2) for clip in self.clips])

    @cached_property
    def speed(self) -> Array:
        """Limb speed, over its mean."""
        return self.limb_speed / max(self.limb_speed.mean(), 1e-9)

    @cached_property
    def accents(self) -> Array:
        """Around each dip in limb speed, how hard the move lands there: from 0.3 to about 1.5."""
        speed = self.speed
        dips = np.r_[False, (speed[1:-1] < speed[:-2]) & (speed[1:-1] <= speed[2:]), False]
        lead = np.maximum(np.arange(len(self))[:, None] - np.arange(STROKE_SAMPLES), 0)
        drop = speed[lead].max(1) - speed
        return 3 * spread(dips * np.minimum(0.3 + drop, 1.5), 1.2)

    @cached_property
    def head(self) -> int:
        """The joint that stays highest while the body stands. A hand is not on top for long."""
        heights = np.concatenate([clip.joints[..., 2] for clip in self.clips])
        middle = np.median(heights, 1)
        heights = heights[middle >= min(STANDING * np.quantile(middle, 0.75), middle.max())]
        return int(np.argmax(heights.mean(0) - 2 * heights.std(0)))

    @cached_property
    def restlessness(self) -> Array:
        """Least where the body is still, and hangs farthest below its head. Mean speed adds 1."""
        heights = np.concatenate([clip.joints[..., 2] for clip in self.clips])
        importance = self.clips[0].importance
        raised = heights @ importance / importance.sum() - heights[:, self.head]
        return np.minimum((raised - raised.min()) / RAISED + smooth(self.speed, 3), 6)

    @cached_property
    def bodies(self) -> Tensor:
        """The joints in the world, reduced."""
        joints = to_device(np.concatenate([clip.world() for clip in self.clips]), self.device)
        return reduced_bodies(joints, to_device(self.clips[0].importance, self.device))

    @cached_property
    def patches(self) -> Patches:
        """The patch around each position. None spans two clips."""
        return Patches.of_bodies(self.bodies, windows(self.first, self.last, self.patch))

    @cached_property
    def distances(self) -> Factors:
        """Relative distances between all patches."""
        return self.patches.factors(FINE_RANK)

    @cached_property
    def poses(self) -> Tensor:
        """Each pose as seen from the root, and the root's move: what a blend mixes."""
        return torch.cat([self.poses_of(clip) for clip in self.clips])

    def poses_of(self, clip: Motion) -> Tensor:
        """`poses` for any clip of this rig."""
        mean, axes = self._pose_space
        return (_features(clip, self.device) - mean) @ axes

    def remember(self, name: object, make: Callable[[], T], inputs: tuple[object, ...] = ()) -> T:
        """Something that is worked out from this, made again only if other `inputs` change."""
        return cast(T, self._derived.setdefault(name, Memo(1)).get(inputs, make))

    def span(self, clip: int) -> slice:
        """The positions of a played clip."""
        return slice(*np.searchsorted(self.clip, (clip, clip + 1)))

    def position(self, clip: int, time: Array | float) -> Array:
        """Where some moments of a played clip lie."""
        start = int(np.searchsorted(self.clip, clip))
        return np.asarray(np.clip(start + time * RATE, start, self.last[start]))

    @cached_property
    def _lowest(self) -> Array:
        heights = np.median(np.concatenate([clip.joints[::RATE, :, 2] for clip in self.clips]), 0)
        low = np.flatnonzero(heights < heights.min() + FOOT_HEIGHT)
        return low[evenly(len(low), MOST_FEET)]

    @cached_property
    def _pose_space(self) -> tuple[Tensor, Tensor]:
        stride = 1 + len(self) // 8000
        features = torch.cat([_features(c, self.device)[::stride].clone() for c in self.clips])
        mean = features.mean(0)
        return mean, principal_axes(features - mean, POSE_RANK)


_kept: Memo[Database] = Memo(1)


def database_of(clips: tuple[Motion, ...], patch: int, device: torch.device) -> Database:
    """The database of the clips that are played, with all that was worked out from it before."""
    clips = tuple(clip for clip in clips if clip.weight > 0)
    return _kept.get((clips, patch, device), lambda: Database(clips, patch, device))


def forget_database() -> None:
    """Let go of the database that is kept, if it is on a GPU."""
    if any(kept.device.type != "cpu" for kept in _kept.values()):
        _kept.clear()


def _features(clip: Motion, device: torch.device) -> Tensor:
    scale = np.sqrt(clip.importance / clip.importance.sum()).astype(np.float32)
    joints = (clip.joints * scale[:, None]).reshape(len(clip), -1)
    travel = clip.root_motion() * TRAVEL_SAMPLES * np.array([1, 1, 0.15])
    return to_device(np.concatenate([joints, travel], 1, dtype=np.float32), device)
