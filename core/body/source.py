"""What a capture gives."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths import Array, floor
from ..model import Motion, Trajectory
from ..rig import Clip, Frames, Mirror, Table
from . import front, levelling, treadmill
from .anatomy import Anatomy

SURVEY_FRAMES = 400
"""Frames from which the front and the floor are told: enough for means, on any source."""


@dataclass(frozen=True)
class Source:
    """A rig's clips, captured. It holds no Blender data, so it outlives an undo."""

    anatomy: Anatomy
    clips: tuple[Clip, ...]
    motions: tuple[Motion, ...]
    table: Table
    roots: tuple[Array, ...]
    """For each clip, the body's placement in the world in each of its frames."""
    mirror: Mirror
    start: Array
    """Where the body stood in the first frame."""
    first_world: Array
    """The carriers' matrices in that frame."""
    travels: bool
    digest: str
    """Of what its actions do on the rig, wherever that stands and whichever frames are left out."""
    tied: str = ""
    """A line on the bones that do not go along when the body travels, if any."""
    was_on_the_spot: bool = False
    """Whether all of its travel comes from its feet. That is keyed on its root bone, if any."""
    holds: tuple[Array, ...] = ()
    """In a duet, for each clip: (frames, hands, 4), where each hand belongs, and how firmly."""

    @property
    def is_duet(self) -> bool:
        """Whether its motions have a partner's joints too, and its root lies between the two."""
        return bool(self.motions[0].partner)

    @cached_property
    def travelling(self) -> "Source":
        """This source for a route or places.

        Its cycles on the spot go where their feet push them, and its walks share one floor.
        """
        if self.is_duet:
            return self
        pairs = [
            treadmill.travelling(self.anatomy, frames, motion)
            for frames, motion in zip(self.table.clips(), self.motions, strict=True)
        ]
        clips = tuple(
            replace(clip, from_feet=new is not old)
            for clip, old, (_, new) in zip(self.clips, self.motions, pairs, strict=True)
        )
        frames, motions = zip(*levelling.levelled(self.anatomy, pairs), strict=True)
        if self.travels and all(new is old for new, old in zip(motions, self.motions, strict=True)):
            return self
        table = Table(list(frames), self.anatomy.fps)
        was_on_the_spot = self.was_on_the_spot or not self.travels
        moving = replace(self, travels=True, was_on_the_spot=was_on_the_spot)
        return replace(moving, clips=clips, motions=motions, table=table)

    @property
    def survey(self) -> Frames:
        """Some frames from all over it."""
        return self.table.sampled(SURVEY_FRAMES)

    @cached_property
    def front(self) -> float:
        """The angle of the body's front, in the frame that `Motion.root` gives it."""
        if self.is_duet:  # A pair faces as its lead faces its partner.
            return 0.0
        on_the_spot = self.was_on_the_spot or not self.travels
        return front.front_of(self.anatomy, self.survey, self.motions, on_the_spot)

    @cached_property
    def rest_facing(self) -> float:
        """The angle in the world that the body faces at rest. Its object's axes may say another."""
        on_the_spot = self.was_on_the_spot or not self.travels
        return self.front - float(
            np.angle(front.at_rest(self.anatomy, self.survey, on_the_spot)[1])
        )

    @cached_property
    def floor(self) -> float:
        """The height in the world of the floor that the clips stand on."""
        return front.floor_of(self.anatomy, self.survey, self.motions)

    @property
    def trajectory(self) -> Trajectory:
        """The way on which nothing is asked."""
        return Trajectory(
            front=self.front, origin=tuple((self.start / self.anatomy.units).tolist())
        )

    @property
    def anchor(self) -> Array:
        """The armature's space in the world, as placed by what no bake keys. Takes move with it."""
        carriers, rest = self.anatomy.carriers, self.anatomy.layout.skeleton.rest
        if carriers.root and self.was_on_the_spot:
            return np.asarray(carriers.root.space @ np.linalg.inv(rest[carriers.root.node]))
        return np.asarray(carriers.space[0] @ np.linalg.inv(rest[carriers.nodes[0]]))

    def moved(self, matrix: Array) -> "Source":
        """This source on a copy of its rig, which a matrix has shifted and turned on the floor."""
        anatomy, carriers = self.anatomy, self.anatomy.carriers
        layout, skeleton = anatomy.layout, anatomy.layout.skeleton
        move = np.r_[matrix[:2, 3], np.arctan2(matrix[1, 0], matrix[0, 0])]
        offset = np.r_[matrix @ skeleton.offset[:1], skeleton.offset[1:]]
        space = np.where(
            carriers.anchor[:, None, None] < 0, matrix @ carriers.space, carriers.space
        )
        if root := carriers.root:
            root = replace(root, space=matrix @ root.space, world=matrix @ root.world)
        anatomy = replace(
            anatomy,
            layout=replace(layout, skeleton=replace(skeleton, offset=offset)),
            carriers=replace(carriers, space=space, root=root),
            spot=floor.moved(move, anatomy.spot),
        )
        start, first_world = floor.moved(move, self.start), matrix @ self.first_world
        moved = replace(self, anatomy=anatomy, start=start, first_world=first_world)
        vars(moved).update(
            front=self.front, floor=self.floor, rest_facing=self.rest_facing + move[2]
        )
        return moved

    def find(
        self, action: str, frame: float, length: int = 1, mirrored: bool = False
    ) -> tuple[int, float] | None:
        """The clip that holds some frames of an action, and the seconds into it of the first."""
        for number, clip in enumerate(self.clips):
            row = frame - clip.first
            is_alike = (clip.action, clip.mirrored) == (action, mirrored)
            if is_alike and 0 <= row <= clip.count - length:
                return number, row / self.anatomy.fps
        return None
