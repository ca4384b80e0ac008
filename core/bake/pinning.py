"""Makes pins exact, and eases the difference away on both sides."""

import numpy as np

from ..maths import Array, ease, rotations
from ..rig.table import AIRBORNE_WEIGHT, CONTACT_FIELDS, ROTATIONS, Frames

EASE_SECONDS = 0.4
"""How long a pin's correction takes to fade on each side, so that it shows as no pop."""


def hold(frames: Frames, pins: list[tuple[int, Frames]], fps: float) -> Array:
    """Put each pin's frames in from its frame, in place, and say which frames are held."""
    held = np.zeros(len(frames), bool)
    for start, exact in pins:
        held[start : start + len(exact)] = True
    reach = round(EASE_SECONDS * fps)
    for start, exact in pins:
        stop = start + len(exact)
        sides = [
            (edge, pin_row, *_easing(held, edge, direction, reach))
            for edge, pin_row, direction in ((start, 0, -1), (stop - 1, -1, 1))
        ]
        stride = frames.slide[start] / (frames.contact[start, :, None] + AIRBORNE_WEIGHT)
        for name, wanted in vars(exact).items():
            values = getattr(frames, name)
            if name in CONTACT_FIELDS and len(exact) == 1:
                continue
            for edge, pin_row, rows, share in sides:
                if name in ROTATIONS:
                    change = rotations.product(wanted[pin_row], rotations.inverse(values[edge]))
                    values[rows] = rotations.product(
                        rotations.scaled(change, share[:, None]), values[rows]
                    )
                elif name not in (*CONTACT_FIELDS, "switches"):
                    values[rows] += np.multiply.outer(share, wanted[pin_row] - values[edge])
            values[start:stop] = wanted
        # The step into a pin is that of the frames before it, which are eased to meet it.
        frames.slide[start] = stride * (frames.contact[start, :, None] + AIRBORNE_WEIGHT)
    return held


def _easing(held: Array, edge: int, direction: int, reach: int) -> tuple[Array, Array]:
    """The rows beside a pin, up to the next pin, and the share of its change that each takes."""
    rows = edge + direction * np.arange(1, reach)
    rows = rows[(rows >= 0) & (rows < len(held))]
    if held[rows].any():
        rows = rows[: held[rows].argmax()]
        reach = len(rows) + 1
    return rows, ease(1 - np.abs(rows - edge) / reach)
