"""Cuts sequences into patches, and measures distances between patches of one domain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...core.maths import Array, evenly
from ..runtime.devices import to_device
from .factors import Factors, leading_eigenpairs, principal_axes

LANDMARKS = 128
CHUNK = 8192
JOINT_RANK = 12
PATCH_RANK = 32


def windows(first: Array, last: Array, size: int, samples: Array | None = None) -> Array:
    """For each sample, or for some, the patch around it, held within its `first` to `last`."""
    middle = (np.arange(len(first)) if samples is None else samples)[:, None]
    return np.clip(middle + np.arange(size) - size // 2, first[middle], last[middle])


def sequence_windows(count: int, size: int, loop: bool) -> Array:
    """`windows` for one sequence, which a loop wraps."""
    around = np.arange(count)[:, None] + np.arange(size) - size // 2
    return around % count if loop else np.clip(around, 0, count - 1)


@dataclass(frozen=True)
class Patches:
    """Patches as points. Distances are taken after the best turn of their `turning` part.

    For motion this is the point-cloud distance of Kovar, Gleicher and Pighin (2002), which needs
    no heading. For a signal nothing turns, and it is the Euclidean distance.
    """

    fixed: Tensor
    """(patches, rank)."""
    turning: Tensor
    """(patches, 2, rank): x and y on the floor."""

    def __len__(self) -> int:
        return len(self.fixed)

    def __getitem__(self, rows: Tensor | slice) -> "Patches":
        return Patches(self.fixed[rows], self.turning[rows])

    @staticmethod
    def of_signal(values: Tensor, cuts: Array) -> "Patches":
        """The patches of (samples, channels) that the rows of `cuts` name."""
        values = values - values.mean(0)
        values = values @ principal_axes(values, PATCH_RANK // 2 + 4)
        fixed = values[to_device(cuts, values.device)].flatten(1)
        return Patches(fixed, fixed.new_zeros(len(fixed), 2, 0))

    @staticmethod
    def of_bodies(bodies: Tensor, cuts: Array) -> "Patches":
        """The patches of `reduced_bodies` that the rows of `cuts` name."""
        index = to_device(cuts, bodies.device)

        def cut(rows: Tensor) -> tuple[Tensor, Tensor]:
            patch = bodies[rows].transpose(1, 2)
            patch[:, :2, :, -1] -= patch[:, :2, :, -1].mean(-1, keepdim=True)
            return patch[:, 2].flatten(1), patch[:, :2].flatten(2)

        axes = [principal_axes(part, PATCH_RANK) for part in cut(index[:: 1 + len(index) // 2000])]
        parts = map(cut, torch.split(index, CHUNK))
        fixed, turning = zip(*((up @ axes[0], flat @ axes[1]) for up, flat in parts), strict=True)
        return Patches(torch.cat(fixed), torch.cat(turning))

    def distances(self, other: "Patches") -> Tensor:
        """The distance from each of these patches to each of `other`."""
        overlap = self.fixed @ other.fixed.T
        if self.turning.shape[-1]:
            x, y = other.turning.unbind(1)
            flat = self.turning.flatten(1)
            along, across = flat @ torch.cat([x, y], 1).T, flat @ torch.cat([y, -x], 1).T
            overlap += along.square_().addcmul_(across, across).sqrt_()
        return overlap.mul_(-2).add_(self.energy[:, None]).add_(other.energy).clamp_(min=0).sqrt_()

    @cached_property
    def energy(self) -> Tensor:
        """Each patch's squared length."""
        return self.fixed.square().sum(1) + self.turning.square().sum((1, 2))

    @cached_property
    def landmarks(self) -> "Patches":
        """A few patches, spread over the sequence, that stand for all."""
        return self[to_device(evenly(len(self), LANDMARKS), self.fixed.device)]

    @cached_property
    def mean_distance(self) -> Tensor:
        """The unit in which distances are compared across domains."""
        return self.landmarks.distances(self.landmarks).mean().clamp(min=1e-12)

    def relative_distances(self, other: "Patches") -> Tensor:
        """`distances`, in units of the mean distance between these patches."""
        return self.distances(other) / self.mean_distance

    def factors(self, rank: int | None) -> Factors:
        """All relative distances by the Nyström method, or with no rank, exactly."""
        if rank is None:
            exact = self.relative_distances(self)
            return Factors(exact, torch.eye(len(self), device=exact.device))
        among = self.landmarks.distances(self.landmarks) / self.mean_distance
        values, vectors = leading_eigenpairs(among, rank)
        size = values.abs()
        vectors = vectors * torch.where(size > 1e-4 * size[0], size.rsqrt(), 0) / self.mean_distance
        chunks = (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))
        right = torch.cat([chunk.distances(self.landmarks) @ vectors for chunk in chunks])
        return Factors(right * values.sign(), right)


def reduced_bodies(joints: Tensor, importance: Tensor) -> Tensor:
    """World joints (samples, joints, 3) as (samples, 3, channels), at the same distances.

    The channels are a few mixtures of joints about the body's centre, and last that centre.
    """
    share = importance / importance.sum()
    joints = joints.mT
    centre = joints @ share
    shapes = (joints - centre[..., None]).mul_(share.sqrt())
    shapes[:, 2] -= shapes[:, 2].mean(0)
    centre[:, 2] -= centre[:, 2].mean()
    flat, up = (part @ principal_axes(part, JOINT_RANK) for part in (shapes[:, :2], shapes[:, 2:]))
    return torch.cat([torch.cat([flat, up], 1), centre[..., None]], -1)
