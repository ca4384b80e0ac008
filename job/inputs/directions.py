"""Reads where a rig is told to go: its route, its places and what it faces."""

import json
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...blender import fps_of, pin_of, setup_of
from ...blender.controls.labels import Label
from ...blender.controls.strokes import strokes_of
from ...blender.properties import places_of
from ...blender.read.trajectory import ground_of, matrices_of, trajectory_of
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import Array, evenly, rotations
from ...core.model import Place, Trajectory
from ...core.travel import timetable
from ...core.travel.ground import Ground
from .sources import capture_source

LOOP_GAP = 0.1
"""For a loop, a route is closed if its ends are this near, as a share of its length."""
TARGET_SECONDS = 0.2
"""How often a moving target is looked at. A body turns more slowly than that."""
STAND_OFF = 0.25
"""In body heights: how far from a solid object a body stops, which a hand can reach."""
FLAT = 0.02
"""In body heights: an object that is no taller is a mark on the floor, to be stood on."""


@dataclass(frozen=True)
class Stop:
    """A place, as its marker and its handle give it."""

    frame: int
    """On the timeline."""
    matrix: Array
    name: str
    faces: bool
    clearance: float = 0.0
    """For a solid object, its radius. The body stops an arm's length from it, and faces it."""


@dataclass(frozen=True)
class Home:
    """The mark that one of a cast keeps near, as it glides from one formation to the next."""

    frames: Array
    points: Array
    facing: float
    radius: float
    """In body heights."""


@dataclass(frozen=True)
class Directions:
    """Points and matrices in the world. A take stores them, and so outlives their objects."""

    route: Array | None = None
    closed: bool = False
    stops: tuple[Stop, ...] = ()
    target: Array | None = None
    """A point for each of the result's frames, or one for all. Where it is NaN, none is faced."""
    has_left: bool = False
    """Whether the take has been made longer or shorter than its route, which no longer leads it."""
    is_drawn: bool = True
    """Or else its route is the path that it had then."""
    home: Home | None = None

    def __bool__(self) -> bool:
        return self.route is not None or bool(self.stops or self.home) or self.target is not None

    def trajectory(self, source: Source, first_frame: int) -> Trajectory | None:
        """The solver's form of these, for a result that begins at `first_frame`."""
        if not self:
            return None
        stops = self.stood(source.anatomy.height)
        places = [(stop.frame - first_frame, stop.matrix, stop.name) for stop in stops]
        way = trajectory_of(
            source, None if self.has_left else self.route, self.closed, places, target=self.target
        )
        pairs = zip(way.places, stops, strict=True)
        if home := self.home:
            spots = zip(
                home.frames.tolist(), home.points[:, :2] / source.anatomy.height, strict=True
            )
            marks = (Place(frame - first_frame, tuple(at), home.facing) for frame, at in spots)
            way = replace(way, home=tuple(marks), radius=home.radius)
        return replace(
            way, places=tuple(p if s.faces else replace(p, facing=None) for p, s in pairs)
        )

    def stood(self, height: float) -> list[Stop]:
        """The stops, with those at solid objects where a body of some height stands for them."""
        stops = list(self.stops)
        for number, stop in enumerate(stops):
            if stop.clearance and number:
                at = stop.matrix[:3, 3]
                back = rotations.unit((stops[number - 1].matrix[:3, 3] - at) * (1, 1, 0) + 1e-9)
                turn = rotations.about(rotations.UP, np.arctan2(-back[0], back[1]))
                at = at + (stop.clearance + STAND_OFF * height) * back
                stops[number] = replace(stop, matrix=rotations.transform(at, turn), faces=True)
        return stops

    def natural_frames(self, scene: Scene, source: Source) -> range:
        """The frames that the route takes. With none, the scene's, and on to the last place."""
        first = scene.frame_start
        ahead = replace(self, stops=tuple(stop for stop in self.stops if stop.frame >= first))
        if self.route is not None and (way := ahead.trajectory(source, first)):
            count = timetable.natural_frames(way, source.motions, fps_of(scene))
            return range(first, first + (count or 0))
        return range(first, max([scene.frame_end, *(stop.frame for stop in self.stops)]) + 1)

    @property
    def need_travel(self) -> bool:
        """Whether they lead anywhere. One place alone only says where the body is."""
        return self.route is not None or len(self.stops) > 1

    def moved(self, matrix: Array) -> "Directions":
        """The same, for a rig that has been moved by a matrix."""
        route, target = (
            None if points is None else rotations.apply(matrix, points)
            for points in (self.route, self.target)
        )
        stops = tuple(replace(stop, matrix=matrix @ stop.matrix) for stop in self.stops)
        if home := self.home:
            facing = home.facing + float(np.arctan2(matrix[1, 0], matrix[0, 0]))
            home = replace(home, points=rotations.apply(matrix, home.points), facing=facing)
        return replace(self, route=route, stops=stops, target=target, home=home)

    def reframed(self, old: range, new: range) -> "Directions":
        """Those of a take, for other frames."""
        rows = np.array(new) - old.start
        is_still = self.target is None or len(self.target) == 1
        target = self.target if is_still else self.target.take(rows, 0, mode="clip")
        return replace(self, stops=tuple(s for s in self.stops if s.frame in new), target=target)

    def stored(self) -> str:
        """As JSON, or empty."""
        stops = [dict(vars(stop)) for stop in self.stops]
        values = vars(self) | {"stops": stops, "home": self.home and vars(self.home)}
        # Takes store a digest of this text, so what format 3 began without is left out if unused.
        for part, name in ((values, "home"), *((stop, "clearance") for stop in stops)):
            if not part[name]:
                del part[name]
        # In double precision, so that what is read back is stored as the same text.
        text = json.dumps(values, default=lambda a: a.astype(float).round(6).tolist())
        return text if self else ""

    @staticmethod
    def of_stored(text: str) -> "Directions":
        """The inverse of `stored`."""
        if not text:
            return Directions()
        values = json.loads(text)
        route, target = (values[name] and np.array(values[name]) for name in ("route", "target"))
        stops = (Stop(**stop | {"matrix": np.array(stop["matrix"])}) for stop in values["stops"])
        if home := values.get("home"):
            frames, points = np.array(home["frames"], int), np.array(home["points"])
            values["home"] = Home(frames, points, home["facing"], home["radius"])
        return Directions(**values | {"route": route, "stops": tuple(stops), "target": target})


def directions_of(scene: Scene, rig: Object) -> Directions:
    """A rig's route and places. Its target needs the result's frames: see `with_target`."""
    setup, stops = setup_of(rig), []
    for marker in places_of(scene, rig):
        handle = pin_of(marker).handle
        if not (handle and handle.users_scene):
            raise MammError(
                f'The place "{marker.name}" at frame {marker.frame} has no object. Choose one for '
                "it, or delete its marker."
            )
        matrix = matrices_of(handle, [marker.frame])[0]
        stops.append(Stop(marker.frame, matrix, handle.name, pin_of(marker).use_facing))
    if ends := [label for label in setup.labels_in_force() if label.place]:
        first = min(label.start for label in setup.labels_in_force())
        stops = _with_ends(stops, ends, capture_source(scene, rig), None if setup.route else first)
    if not _is_there(setup.route, "route"):
        return Directions(stops=tuple(stops))
    strokes = strokes_of(setup.route, scene.frame_current)
    points = np.concatenate([stroke.points for stroke in strokes])
    length = rotations.length(np.diff(points, axis=0)).sum()
    meets = rotations.length(points[-1] - points[0]) <= length * (LOOP_GAP if setup.loop else 1e-6)
    return Directions(
        points, bool(meets or (len(strokes) == 1 and strokes[0].cyclic)), tuple(stops)
    )


def _with_ends(
    marked: list[Stop], labels: list[Label], source: Source, start: int | None
) -> list[Stop]:
    """The places at which some labels end. In the frame `start`, the body is where it sets off."""
    stops, height = {}, source.anatomy.height
    if start is not None:
        at = rotations.transform(np.r_[source.start[:2], source.floor], rotations.IDENTITY)
        stops[start] = Stop(start, at, "", faces=False)
    for label in labels:
        place, size = label.place, label.place.dimensions
        if not place.users_scene:
            raise MammError(
                f'"{place.name}", where "{label.name}" ends, was deleted. Choose another.'
            )
        clearance = min(size.x, size.y) / 2 + 1e-3 if size.z > FLAT * height else 0
        matrix = matrices_of(place, [label.end])[0]
        stops[label.end] = Stop(label.end, matrix, place.name, label.use_facing, clearance)
    stops |= {stop.frame: stop for stop in marked}
    return [stops[frame] for frame in sorted(stops)]


def with_handles(directions: Directions, frames: Container[int]) -> Directions:
    """Some directions, with the places in some frames where their handles now are."""
    stops = list(directions.stops)
    for number, stop in enumerate(stops):
        handle = bpy.data.objects.get(stop.name)
        if stop.frame in frames and handle and handle.users_scene:
            stops[number] = replace(stop, matrix=matrices_of(handle, [stop.frame])[0])
    return replace(directions, stops=tuple(stops))


def left_behind(
    directions: Directions, route: Object | None, scene: Scene, near: float
) -> list[str]:
    """The names of the route and the handles that are no longer `near` where a take has them."""
    now = with_handles(directions, [stop.frame for stop in directions.stops])
    pairs = [(a.name, a.matrix, b.matrix) for a, b in zip(directions.stops, now.stops, strict=True)]
    if route and route.users_scene and directions.route is not None:
        with suppress(MammError):  # It has been cleared, to be drawn again.
            points = [stroke.points for stroke in strokes_of(route, scene.frame_current)]
            pairs.append((route.name, directions.route, np.concatenate(points)))
    return [name for name, a, b in pairs if a.shape != b.shape or np.abs(a - b).max() > near]


def with_target(directions: Directions, scene: Scene, rig: Object, frames: range) -> Directions:
    """Some directions, and where the rig's target is in some frames."""
    setup, target = setup_of(rig), setup_of(rig).target
    if not _is_there(target, "target"):
        return directions
    rows = evenly(len(frames), int(len(frames) / fps_of(scene) / TARGET_SECONDS) + 2)
    seen = matrices_of(target, (frames.start + rows).tolist())[:, :3, 3]
    if not np.isfinite(seen).all():
        raise MammError("The target has a NaN or infinite coordinate. Mend it.")
    if not (np.ptp(seen, axis=0).any() or setup.use_target_range):
        return replace(directions, target=seen[:1])
    points = np.stack([np.interp(np.arange(len(frames)), rows, column) for column in seen.T], 1)
    if setup.use_target_range:
        is_faced = np.isin(frames, range(setup.target_start, setup.target_end + 1))
        if not is_faced.any():
            raise MammError(
                f"Keep Facing, in frames {setup.target_start} to {setup.target_end}, lies outside "
                f"the take, frames {frames[0]} to {frames[-1]}. Give it other frames."
            )
        points[~is_faced] = np.nan
    return replace(directions, target=points)


def ground_under(scene: Scene, surface: Object | None, directions: Directions) -> Ground | None:
    """A rig's ground. Of several storeys, the body takes that of its first place or its route."""
    if not (surface and _is_there(surface, "ground")):
        return None
    heights = [stop.matrix[2, 3] for stop in directions.stops[:1]]
    if directions.route is not None:
        heights.insert(0, directions.route[0, 2])
    layer = scene.view_layers[0]
    layer.update()
    assert layer.depsgraph
    return ground_of(surface, layer.depsgraph, float(heights[0]) if heights else None)


def _is_there(chosen: Object | None, role: str) -> bool:
    """Whether an object is chosen. Deleting one in the viewport leaves it in use here, unseen."""
    if chosen and not chosen.users_scene:
        raise MammError(f'The {role} "{chosen.name}" was deleted. Choose another, or none.')
    return bool(chosen)
