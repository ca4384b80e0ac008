"""Where the body is told to go: a route, places, a start and something to face.

Positions are the world's (x, y) over the body's height, and angles are radians from the world's
+X. `read/trajectory.py` makes these from Blender's units, and docs/travel.md has the method.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..maths import Array, runs


@dataclass(frozen=True, eq=False)
class Route:
    """A line on the floor, which is followed from its first point in the result's first frame."""

    points: Array
    """(points, 2), at any spacing."""
    closed: bool = False
    """Whether it runs on from its last point to its first, where the body then ends."""


@dataclass(frozen=True)
class Place:
    """Where the body stands in one frame of the result, counted from 0."""

    frame: int
    position: tuple[float, float]
    facing: float | None = None
    """The heading about which its front swings as it strides, or None to leave that free.

    In a pinned or kept range it is that very frame's, so that a track can be rejoined exactly.
    """
    name: str = ""
    """For messages."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """All that is said of where the body goes. Any part may be left out."""

    route: Route | None = None
    places: tuple[Place, ...] = ()
    start: Place | None = None
    """Where it sets off. From there it goes to the route's first point, or to the first place."""
    target: Array | None = None
    """(frames, 2): a point to keep facing, or NaN. The last row holds, so one row is still."""
    front: float = 0.0
    """The angle of the body's front, in the frame that `Motion.root` gives it."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The source's own first placement, which stands in for whatever is not said."""
    track: Array | None = None
    """(frames, 3): the root's placement where an earlier take's is kept, and elsewhere NaN.

    A loop's has one row more.
    """
    rejoins: tuple[Place, ...] = ()
    """The ends of those stretches. They are met as places are, but lay out no course."""
    home: tuple[Place, ...] = ()
    """In a cast, the mark to keep near and to face by. It glides from each to the next."""
    radius: float = 0.0
    """How near."""
    dodges: tuple[Place, ...] = ()
    """Where it has to be, to miss another body. These lay out no course either."""

    def rejoining(self, track: Array, loop: bool) -> "Trajectory":
        """This way, through some stretches of an earlier take's track."""
        known = ~np.isnan(track[: len(track) - loop, 0])
        ends = sorted({frame for start, stop in runs(known) for frame in (start, stop - 1)})
        spots = tuple(
            Place(frame, (x, y), yaw + self.front)
            for frame, (x, y, yaw) in zip(ends, track[ends].tolist(), strict=True)
        )
        places = tuple(place for place in self.places if not known[place.frame])
        if self.leads_somewhere:  # Its course has to pass through them too.
            places, spots = tuple(sorted(places + spots, key=lambda place: place.frame)), ()
        return replace(self, places=places, track=track, rejoins=spots)

    @property
    def marks(self) -> tuple[Place, ...]:
        """The start and the places, in order. A place in the first frame overrules the start."""
        start = (replace(self.start, frame=0),) if self.start else ()
        by_frame = {place.frame: place for place in (*start, *self.places, *self.rejoins)}
        return tuple(by_frame[frame] for frame in sorted(by_frame))

    @property
    def leads_somewhere(self) -> bool:
        """Whether it needs the body to travel."""
        has_legs = len(replace(self, rejoins=()).marks) > 1 and not self.home
        return self.route is not None or has_legs
