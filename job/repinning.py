"""Keeps a change of pins local: where nothing else has changed, Align redoes only around them."""

from dataclasses import replace

import numpy as np

from ..blender.properties.settings import snapshot
from ..blender.properties.take import Take
from ..core.maths.series import runs
from .inputs.pins import Pinned, stored_pins
from .request import Request

REACH_SECONDS = 2.5
"""Solved again on each side of a pin: room for a move into it, and to get back on the track."""
MOST_CHANGED = 0.7
"""With a greater share of the frames to solve, the rest is not worth keeping."""


def frames_to_redo(take: Take, request: Request, asked: list[Pinned]) -> list[range]:
    """The frames around the pins in which a request differs from a take, if that is all."""
    ignored = {"originals": None}
    is_same = take.digest == request.digest and take.frame_start == request.start
    if not (is_same and take.moves and request.problem.settings.takes == 1):
        return []
    if snapshot(take.settings) | ignored != request.settings | ignored:
        return []
    old, new = ([replace(pin, name="") for pin in pins] for pins in (stored_pins(take), asked))
    reach, redone = round(REACH_SECONDS * request.problem.fps), np.zeros(len(take.frames), bool)
    for pin in set(old) ^ set(new):
        redone[
            max(pin.frame - take.frame_start - reach, 0) : pin.frame
            + pin.length
            - take.frame_start
            + reach
        ] = True
    for pin in new:  # A redo takes a pin whole, or not at all.
        held = redone[pin.frame - take.frame_start :][: pin.length]
        held |= held.any()
    if redone.mean() > MOST_CHANGED:
        return []
    return [take.frames[start:stop] for start, stop in runs(redone)]
