"""Reads a take's track back from its keys, so that its moves can be baked again along it."""

import numpy as np

from ..body.source import Source
from ..maths import floor, rotations
from ..maths.series import cubic
from ..model.motion import RATE
from ..rig.table import Frames
from ..travel.gait import Gait
from ..travel.travel import Travel


def travel_like(earlier: Source, frames: Frames, lap: slice, own: Gait) -> Travel:
    """The travel that puts the body of one lap of some frames where an earlier bake has it."""
    anatomy, theirs = earlier.anatomy, earlier.table.clips()[0]
    body = int(np.argmin(anatomy.carriers.stage[anatomy.carriers.nodes]))
    size, rows = np.array([anatomy.height] * 2 + [1]), np.arange(len(theirs))
    measured = cubic(earlier.motions[0].root, rows * RATE / anatomy.fps) * size
    measured = floor.moved(earlier.start, floor.between(measured[0], measured))
    # A root that is measured from keys is not quite the one that was baked, but the hips are.
    at, turn = frames.at[lap.start + rows, body], frames.turn[lap.start + rows, body]
    turn = rotations.product(theirs.turn[:, body], rotations.inverse(turn))
    yaw = np.unwrap(2 * np.arctan2(turn[:, 3], turn[:, 0]))
    shift = floor.as_complex(theirs.at[:, body]) - floor.as_complex(at) * np.exp(1j * yaw)
    track = floor.moved(measured, floor.placement(shift, yaw)) / size
    steps = floor.between(track[:-1], track[1:])
    is_loop = len(rows) > len(own.steps)  # Its bake has one frame more.
    return Travel(np.roll(steps, 1, 0) if is_loop else np.r_[own.steps[:1], steps], track[0])
