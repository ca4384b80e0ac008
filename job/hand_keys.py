"""Remembers what was baked into a take, and so knows where it has been keyed by hand."""

import base64

import numpy as np

from ..blender.animation.curves import KeyCache
from ..blender.animation.owners import owners_of
from ..blender.properties.take import Take
from ..blender.stubs import object_of
from ..blender.write.checksums import checksums
from ..core.maths.series import Array
from ..core.rig.layout import Layout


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
