"""Decides how much each bone of a body counts, with no bone names."""

from collections.abc import Iterator

import numpy as np

from ..maths import Array
from ..rig import Skeleton

CROWD = 4.0
"""Joints that lie close together, as in a hand or a face, count as this many between them."""
NEAR = 0.06
"""As a share of the body's size: joints this close, about a hand's span, crowd each other."""
MOST_PAIRED = 256
"""With more joints than this, those in one cell of a grid are taken together, to keep it quick."""


def importance(skeleton: Skeleton, bones: Array) -> Array:
    """A weight for each bone's tail."""
    tails = skeleton.rest_tails[bones]
    spots, spot_of, counts = tails, np.arange(len(tails)), np.ones(len(tails))
    if len(tails) > MOST_PAIRED:
        cells = np.rint(tails / max(NEAR / 4 * np.ptp(tails, axis=0).max(), 1e-9))
        _, spot_of, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        spot_of = spot_of.ravel()
        spots = np.stack([np.bincount(spot_of, axis) / counts for axis in tails.T], 1)

    def gaps() -> Iterator[Array]:
        for first in range(0, len(spots), MOST_PAIRED):
            yield np.linalg.norm(spots[first : first + MOST_PAIRED, None] - spots, axis=-1)

    near = max(NEAR * max(rows.max() for rows in gaps()), 1e-9)
    neighbours = [(np.exp(-0.5 * (rows / near) ** 2) * counts).sum(1) for rows in gaps()]
    return np.minimum(1, CROWD / np.concatenate(neighbours)[spot_of])
