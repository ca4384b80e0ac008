"""Tells the keys that a bake wrote from those that were made or changed by hand."""

import zlib
from collections.abc import Iterator

import numpy as np
from bpy.types import Action, FCurve

from ...core.maths.series import Array
from ...core.rig.layout import Layout, Track
from ..animation import actions, curves
from ..animation.curves import KeyCache
from ..stubs import Owners


def checksums(
    action: Action,
    owners: Owners,
    layout: Layout,
    bones: tuple[str, ...] | None,
    frames: range,
    cache: KeyCache,
) -> Array:
    """(2, frames): numbers that change with any key in their frame, on a channel that is baked.

    The first row is of the transforms' keys. The second is of other keys, and of all their shapes.
    """
    sums = np.zeros((2, len(frames) + 2), np.uint32)  # With a column for the keys beyond each end.
    dense = np.arange(frames.start, frames.stop, dtype=np.float32)
    sparse: list[tuple[int, Array, Array]] = []
    for curve, row, name in _baked(action, owners, layout, bones):
        keys, salt = cache.of(curve), np.uint32(zlib.crc32(name.encode()) | 1)
        terms = {row: _bits(keys)}
        if not cache.is_plain(curve):
            terms[1] = terms.get(1, 0) + _shapes(curve, cache)
        is_dense = np.array_equal(keys[:, 0], dense)
        for number, values in terms.items():
            if is_dense:
                sums[number, 1:-1] += values * salt
            else:
                sparse.append((number, keys[:, 0], values * salt))
    if sparse:
        numbers, times, salted = zip(*sparse, strict=True)
        columns = np.clip(np.concatenate(times) - (frames.start - 1.5), 0, len(frames) + 1)
        rows = np.repeat(numbers, list(map(len, times)))
        np.add.at(sums, (rows, columns.astype(int)), np.concatenate(salted))
    return sums[:, 1:-1]


def as_written(action: Action, owners: Owners, tracks: list[Track], start: int) -> KeyCache:
    """The keys that `actions.write` has just made of some tracks, with no need to read them."""
    cache, bag = KeyCache(), actions.bag_of(action, owners[0])
    values = {track.address: track.values for track in tracks}
    for curve in bag.fcurves if bag else ():
        written = values[0, curve.data_path, curve.array_index]
        if (
            len(curve.keyframe_points) == len(written)
            and curve.keyframe_points[0].interpolation == "BEZIER"
        ):
            frames = np.arange(start, start + len(written))
            cache.note_plain(curve, np.stack([frames, written], 1, dtype=np.float32))
    return cache


def _baked(
    action: Action, owners: Owners, layout: Layout, bones: tuple[str, ...] | None
) -> Iterator[tuple[FCurve, int, str]]:
    """Each curve that a bake of some bones writes, the row of its keys, and a name for it."""
    names = layout.skeleton.names
    others = {extra.address: extra.node for extra in layout.extras + layout.switches}
    for owner in sorted({0} | {address[0] for address in others}):
        for curve in curves.curves_in(action, actions.slot_written_for(action, owners[owner])):
            address = owner, curve.data_path, curve.array_index
            if (cell := layout.cells.get(address)) and layout.keyed[cell]:
                node, row, name = cell[0], 0, f"{names[cell[0]]}{cell[1]}"
            elif address in others:
                node, row, name = others[address], 1, f"{address[1]}{address[2]}"
            else:
                continue
            if bones is None or not node or names[node] in bones:
                yield curve, row, name


def _bits(points: Array) -> Array:
    bits = points.view(np.uint32)
    return bits[:, 0] + bits[:, 1]


def _shapes(curve: FCurve, cache: KeyCache) -> Array:
    """A number for each key's style, and for those of its handles that Blender does not place."""
    total = np.zeros(len(cache.of(curve)), np.uint32)
    for name, usual in curves.STYLE.items():
        total = total * np.uint32(256) + (cache.of(curve, name) ^ usual)
    for side, factor in (("handle_left", 3), ("handle_right", 5)):
        is_placed = np.isin(cache.of(curve, f"{side}_type"), (curves.FREE, curves.ALIGNED))
        total += _bits(cache.of(curve, side)) * np.uint32(factor) * is_placed
    return total
