"""Which channels a take owns, and where they have been keyed by hand since it was baked."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve

from ...core.maths import Array
from ...core.rig import Address
from ..animation import Curves, KeyCache, curves

HandKeys = dict[Address, Array]
"""For some channels, the frames in which a key was added, changed or deleted by hand."""


class Channel(NamedTuple):
    """One that a bake wrote."""

    salt: int
    """What its keys are multiplied by in the frames' checksums. It outlasts a renaming."""
    checksum: int
    rest: float | None
    """For a channel that the source does not key, the value that it had."""


@dataclass(frozen=True)
class Ownership:
    """A take owns the channels that its bake wrote, within its frames. All else is the user's.

    A checksum for each channel says which have changed, and one for each frame says where. So
    where several have changed, each is taken to have changed in all of those frames.
    """

    frames: range
    """The take's, and for a loop the next."""
    channels: dict[Address, Channel]
    checksums: Array
    """Empty for a take that kept none."""
    by_hand: HandKeys
    """What was the user's already when those were taken."""

    @staticmethod
    def of(
        found: Curves,
        rests: dict[Address, float | None],
        frames: range,
        by_hand: HandKeys,
        cache: KeyCache,
    ) -> "Ownership":
        """That of some curves, as they are now."""
        terms = {address: _terms(found[address], cache) for address in rests}
        channels = {
            address: Channel(salt_of(str(address)), zlib.crc32(terms[address].data), rest)
            for address, rest in rests.items()
        }
        salted = ((found[at], terms[at], channel.salt) for at, channel in channels.items())
        return Ownership(frames, channels, _by_frame(salted, frames, cache), by_hand)

    def hand_keys(self, found: Curves, cache: KeyCache) -> HandKeys:
        """What is the user's now, on these channels."""
        terms = {at: _terms(found[at], cache) for at in self.channels if at in found}
        by_hand = {at: frames for at, frames in self.by_hand.items() if at in found}
        changed = [at for at in terms if zlib.crc32(terms[at].data) != self.channels[at].checksum]
        if not changed:
            return by_hand
        salted = ((found[at], terms[at], self.channels[at].salt) for at in terms)
        now = _by_frame(salted, self.frames, cache)[: len(self.checksums)]
        inside = self.frames.start + np.flatnonzero(now != self.checksums)
        for address in changed:
            keyed = np.rint(cache.of(found[address])[:, 0]).astype(int)
            outside = keyed[(keyed < self.frames.start) | (keyed >= self.frames.stop)]
            by_hand[address] = np.unique(np.r_[by_hand.get(address, inside), inside, outside])
        return {address: frames for address, frames in by_hand.items() if len(frames)}


def salt_of(name: str) -> int:
    """An odd number for a channel, so that a change in one does not cancel that in another."""
    return zlib.crc32(name.encode()) | 1


def _terms(curve: FCurve, cache: KeyCache) -> Array:
    """A number for each key: its place, its style, and the handles that Blender does not place."""
    terms = _bits(cache.of(curve))
    if not cache.is_plain(curve):
        style = np.zeros_like(terms)
        for name, usual in curves.STYLE.items():
            style = style * np.uint32(256) + (cache.of(curve, name) ^ usual)
        terms += style
        for side, factor in (("handle_left", 3), ("handle_right", 5)):
            kind = cache.of(curve, f"{side}_type")
            is_placed = (kind == curves.FREE) | (kind == curves.ALIGNED)
            terms += _bits(cache.of(curve, side)) * np.uint32(factor) * is_placed
    return terms


def _bits(points: Array) -> Array:
    bits = points.view(np.uint32)
    return bits[:, 0] + bits[:, 1]


def _by_frame(salted: Iterable[tuple[FCurve, Array, int]], frames: range, cache: KeyCache) -> Array:
    sums = np.zeros(len(frames) + 2, np.uint32)  # With one for the keys beyond each end.
    sparse = [(np.zeros(0), sums[:0])]
    for curve, terms, salt in salted:
        keys, terms = cache.of(curve), terms * np.uint32(salt)
        if len(keys) == len(frames) and keys[0, 0] == frames.start and curves.is_dense(keys):
            sums[1:-1] += terms
        else:
            sparse.append((keys[:, 0], terms))
    times, terms = map(np.concatenate, zip(*sparse, strict=True))
    np.add.at(sums, np.clip(times - (frames.start - 1.5), 0, len(frames) + 1).astype(int), terms)
    return sums[1:-1]
