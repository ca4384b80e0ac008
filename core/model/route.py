"""Where the body is told to go: a route, places, a start and something to face.

Positions are the world's (x, y) over the body's height, and angles are radians from the world's
+X. `read/way.py` makes these from Blender's units, and docs/travel.md has the method.
"""

from dataclasses import dataclass, replace

from ..maths.series import Array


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

    In a pinned range it is that very frame's, so that a track can be rejoined exactly.
    """
    name: str = ""
    """For messages."""


@dataclass(frozen=True, eq=False)
class Way:
    """All that is said of where the body goes. Any part may be left out."""

    route: Route | None = None
    places: tuple[Place, ...] = ()
    start: Place | None = None
    """Where it sets off. From there it goes to the route's first point, or to the first place."""
    target: Array | None = None
    """(frames, 2): a point to keep facing. Its last row holds, so one row is a still target."""
    front: float = 0.0
    """The angle of the body's front, in the frame that `Motion.root` gives it."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The source's own first placement, which stands in for whatever is not said."""
    rejoins: tuple[Place, ...] = ()
    """Spots on an earlier take's track. They are met as places are, but lay out no course."""
    lap: tuple[float, float] = (0.0, 0.0)
    """How far a loop that rejoins a take goes in each lap."""

    @property
    def marks(self) -> tuple[Place, ...]:
        """The start and the places, in order. A place in the first frame overrules the start."""
        start = (replace(self.start, frame=0),) if self.start else ()
        by_frame = {place.frame: place for place in (*start, *self.places, *self.rejoins)}
        return tuple(by_frame[frame] for frame in sorted(by_frame))

    @property
    def leads_somewhere(self) -> bool:
        """Whether it needs the body to travel."""
        return self.route is not None or len(replace(self, rejoins=()).marks) > 1
