"""What a bake works out beside the poses: the root motion, and where the feet are planted.

A take stores this, so that an update makes some frames again and leaves the rest as they are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..edit.diff import Remake
from ..maths import Array, floor, reframed, rotations, runs

ROOT_COLUMNS, HIPS_COLUMNS, FOOT_COLUMNS = 5, 7, 7


@dataclass(frozen=True)
class Performance:
    """A row for each frame, and in a loop one more. What is NaN is yet to be made."""

    table: Array
    """The parts below, side by side. Lengths are in Blender's units."""

    @staticmethod
    def blank(rows: int, feet: int) -> "Performance":
        """One in which nothing is known."""
        columns = ROOT_COLUMNS + HIPS_COLUMNS + FOOT_COLUMNS * feet
        return Performance(np.full((rows, columns), np.nan))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Array | slice) -> "Performance":
        return Performance(self.table[rows])

    @property
    def root(self) -> Array:
        """(rows, 3): the body's placement on the floor."""
        return self.table[:, :3]

    @property
    def level(self) -> Array:
        """(rows,): the height of the ground there."""
        return self.table[:, 3]

    @property
    def steered(self) -> Array:
        """(rows,): 1 where the root was steered, so that the legs may have to reach."""
        return self.table[:, 4]

    @property
    def hips(self) -> Array:
        """(rows, 7): the hips' position and rotation in the world, before the ground lifts them.

        The root is measured from the source's mean pose, which other clips change. These stay true.
        """
        return self.table[:, ROOT_COLUMNS : ROOT_COLUMNS + HIPS_COLUMNS]

    @property
    def plants(self) -> Array:
        """(rows, feet, 4): each ankle's shift, as seen from the root, and its foot's twist."""
        return self._feet[..., :4]

    @property
    def soles(self) -> Array:
        """(rows, feet, 3): where in the world each foot stands, while it does."""
        return self._feet[..., 4:]

    @property
    def _feet(self) -> Array:
        feet = self.table[:, ROOT_COLUMNS + HIPS_COLUMNS :]
        return feet.reshape(len(self), feet.shape[1] // FOOT_COLUMNS, FOOT_COLUMNS)

    def kept(self, remake: Array, feet: int) -> "Performance":
        """What stays, for a body with so many feet, when each frame is made again so far."""
        kept, is_loop = Performance.blank(len(self), feet), len(self) > len(remake)
        remake = np.resize(remake, len(self))
        columns = None if kept.table.shape == self.table.shape else ROOT_COLUMNS + HIPS_COLUMNS
        kept.table[:, :columns] = self.table[:, :columns]
        kept.hips[remake >= Remake.PLANTS] = kept.plants[remake >= Remake.PLANTS] = np.nan
        kept.table[remake >= Remake.ROOT] = np.nan
        if is_loop and (remake < Remake.ROOT).any():  # Later laps go on from where this one ends.
            kept.root[[0, -1]] = self.root[[0, -1]]
        return kept

    def reframed(self, old: range, new: range, loop: bool) -> "Performance":
        """The performance of some frames, for others. A loop's lap grows with its length."""
        other = Performance(reframed(self.table, old, range(new.start, new.stop + loop), np.nan))
        if loop:
            other.table[-1] = other.table[0]
            lap = (self.root[-1, :2] - self.root[0, :2]) * len(new) / len(old)
            other.root[-1, :2] += lap
            other.hips[-1, :2] += lap
        return other

    def moved(self, matrix: Array) -> "Performance":
        """The same, on a rig that has been moved by a matrix."""
        moved, turn = Performance(self.table.copy()), rotations.from_matrix(matrix)
        path = rotations.apply(matrix, self.path)
        moved.root[:, :2], moved.level[:] = path[:, :2], path[:, 2]
        moved.root[:, 2] += _yaw(turn)
        moved.hips[:, :3] = rotations.apply(matrix, self.hips[:, :3])
        moved.hips[:, 3:] = rotations.product(turn, self.hips[:, 3:])
        moved.plants[..., :3] *= np.cbrt(np.abs(np.linalg.det(matrix)))
        moved.soles[:] = rotations.apply(matrix, self.soles)
        return moved

    def root_under(self, at: Array, turn: Array) -> Array:
        """The root that puts hips, which are `at` and `turn` as seen from it, where these are."""
        yaw = _yaw(rotations.product(self.hips[:, 3:], rotations.inverse(turn)))
        place = floor.as_complex(self.hips) - floor.as_complex(at) * np.exp(1j * yaw)
        return np.where(np.isnan(yaw)[:, None], self.root, floor.placement(place, yaw))

    @property
    def path(self) -> Array:
        """(rows, 3): the spot under the body."""
        return np.c_[self.root[:, :2], self.level]

    @cached_property
    def footfalls(self) -> Array:
        """(steps, 5), in the order of landing: the row, the foot, and where it stands."""
        falls = [
            (start, foot, *soles[(start + stop) // 2])
            for foot, soles in enumerate(self.soles.swapaxes(0, 1))
            for start, stop in runs(~np.isnan(soles[:, 0]))
        ]
        return np.array(sorted(falls)).reshape(-1, 5)


def _yaw(turn: Array) -> Array:
    return 2 * np.arctan2(turn[..., 3], turn[..., 0])
