"""Reads where a take put its feet, so that its moves can be baked again in the same steps."""

import zlib

import numpy as np

from ..body.source import Source
from ..maths import floor
from ..maths.series import Array, cubic
from ..model.motion import RATE
from ..rig.table import Frames
from ..travel.gait import Gait
from .following import travel_like
from .planting import Footing, Footwork

SHORTEST_FOOT = 0.002
"""In body heights, as seen from above. A foot that stands on end tells nothing of its twist."""
DIGEST_FRAMES = 4000
"""Of a longer source, only so many are looked at, which keeps that quick."""


def feet_digest(source: Source) -> str:
    """A short text that changes with what a source's feet do."""
    return f"{zlib.crc32(source.table.sampled(DIGEST_FRAMES).points.tobytes()):08x}"


def sway_like(earlier: Source, frames: Frames, lap: slice, own: Gait) -> Array:
    """The root that an earlier bake in place has, in each row of some frames."""
    travel, height = travel_like(earlier, frames, lap, own), earlier.anatomy.height
    assert travel.first is not None
    track = floor.track(travel.steps)
    track = floor.moved(travel.first, floor.between(track[0], track)) * (height, height, 1)
    return track[(np.arange(len(frames)) - lap.start) % len(track)]


def footwork_like(
    earlier: Source, footing: Footing, own: Footwork, root: Array, lap: slice, has_ground: bool
) -> Footwork:
    """The footwork that puts the toes where an earlier bake has them. A ground sets their height.

    `lap` is the rows of the footing that the bake has. Any others repeat them.
    """
    anatomy, rows = earlier.anatomy, np.arange(lap.stop - lap.start)
    measured = cubic(earlier.motions[0].root, rows * RATE / anatomy.fps)
    measured *= (anatomy.height, anatomy.height, 1)
    measured = floor.moved(earlier.start, floor.between(measured[0], measured))
    theirs = earlier.table.clips()[0].points[rows].astype(float)
    theirs, ours = floor.to_world(floor.between(root[lap], measured), theirs), footing.points[lap]
    ankles, toes = ([columns[end] for columns in anatomy.limb_points] for end in (0, -1))
    wanted, foot = (floor.as_complex(at[:, toes] - at[:, ankles]) for at in (theirs, ours))
    twist = np.angle(wanted * foot.conj() + (SHORTEST_FOOT * anatomy.height) ** 2)
    across = floor.as_complex(theirs[:, toes] - ours[:, ankles]) - foot * np.exp(1j * twist)
    up = own.shift[lap, :, 2] if has_ground else (theirs - ours)[:, toes, 2]
    shift = np.stack([across.real, across.imag, up], -1) * ~footing.held[lap, None, None]
    laps = (np.arange(len(root)) - lap.start) % len(rows)
    return Footwork(shift[laps], (twist * ~footing.held[lap, None])[laps])
