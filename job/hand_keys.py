"""Remembers what was baked into a take, and so knows where it has been keyed by hand."""

import base64

import numpy as np

from ..model.series import Array
from ..properties.take import Take
from ..rig.bake.checksums import checksums
from ..rig.channels import Layout
from ..rig.curves import KeyCache
from ..rig.owners import owners_of
from ..rig.stubs import object_of


def hand_keyed(take: Take, layout: Layout, cache: KeyCache | None = None) -> Array:
    """A flag for each frame. An older take has fewer rows of checksums, or none, to go by."""
    stored = np.frombuffer(base64.b64decode(take.checksums), np.uint32)
    stored = stored.reshape(-1, len(take.frames))
    return (stored != _present(take, layout, cache)[: len(stored)]).any(0)


def note_baked(
    take: Take, layout: Layout, by_hand: Array | bool = False, cache: KeyCache | None = None
) -> None:
    """Take a take's keys as the bake's own, but for those in the frames `by_hand`."""
    take.checksums = base64.b64encode((_present(take, layout, cache) ^ by_hand).tobytes()).decode()


def _present(take: Take, layout: Layout, cache: KeyCache | None) -> Array:
    owners, bones = owners_of(object_of(take)), take.settings.baked.names()
    return checksums(take.action, owners, layout, bones, take.frames, cache or KeyCache())
