"""The line that a body can follow: a route with its corners rounded, or a curve through places."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..maths import Array, ease, evenly, floor, linear, smooth
from ..model import Place, Route, Trajectory

SPACING = 0.04
"""In body heights, between a course's points: far less than any turn that is walked."""
CORNER_SECONDS = 0.3
"""Corners are blurred over this much travel, so a run takes them wider than a walk."""
CORNER = (0.1, 0.45)
"""The least and the most of that blur, in body heights. A right angle is cut by half as much."""
LEAD = 1.0
"""In body heights: the most that a walker goes along a place's facing, to leave or to reach it."""
NEAR = 0.3
"""In body heights: a place this near a route's end, in that end's frame, stands for the end."""
DETOURS = np.linspace(0, 1, 33)
"""The widths that are tried for a detour, as shares of the distance that it should take."""
SIGHTINGS = 64
"""The frames by which a track is laid along its course, so that a crossing does not mislead."""


@dataclass(frozen=True)
class Course:
    """A line, and how far along it the body is due in some frames."""

    points: Array
    """Complex, and evenly spaced."""
    length: float
    frames: Array
    """In order. Before the first and after the last, the body is free."""
    due: Array
    """The distance along the line for each of those frames."""

    def at(self, along: Array) -> Array:
        """The points at some distances along it."""
        return linear(self.points, self._rows(along))

    def direction(self, along: Array) -> Array:
        """The angle in which it runs there, which is never wrapped."""
        return linear(np.unwrap(np.angle(np.gradient(self.points))), self._rows(along))

    def progress(self, gained: Array) -> Array:
        """The distance along it in each frame, in proportion to what each frame gains anyway."""
        total = np.cumsum(gained + 1e-9)
        return np.interp(total, total[self.frames], self.due)

    def _rows(self, along: Array) -> Array:
        return along / max(self.length, 1e-9) * (len(self.points) - 1)


def course_of(
    way: Trajectory, last: int, speed: float, walked: Array | None = None, loop: bool = False
) -> Course:
    """The course of a way that leads somewhere, for a result whose last frame is `last`.

    `speed` is a walker's, in body heights a second, or 0 for a body that goes any way it faces.
    `walked` is how far its moves have gone by each frame. Places that are nearer get a detour.
    """
    if way.route is not None:
        return _along_route(way, last, speed, loop)
    marks = way.marks + ((way.marks[0],) if loop else ())
    frames = np.array([mark.frame for mark in way.marks] + [last] * loop)
    distances = np.zeros(len(marks) - 1) if walked is None else np.diff(walked[frames])
    legs = [
        _leg(_point(a), _facing(a, speed), _point(b), _facing(b, speed), distance)
        for (a, b), distance in zip(pairwise(marks), distances.tolist(), strict=True)
    ]
    due = np.cumsum([0, *(_distances(leg)[-1] for leg in legs)])
    return Course(_evenly(np.concatenate(legs)), float(due[-1]), frames, due)


def way_over(way: Trajectory, frames: range, track: Array) -> Trajectory:
    """The part of a way for some frames, counted anew from 0.

    `track` is (frames, 2): where the whole result went, which tells how much of a route they have.
    """
    count, route = len(track), None
    places = tuple(replace(m, frame=m.frame - frames.start) for m in way.marks if m.frame in frames)
    if way.route is not None:
        line = _along_route(way, count - 1, 0, loop=False).points
        seen = np.union1d(evenly(count, SIGHTINGS), [frames[0], frames[-1]]).tolist()
        passed = _passing(line, [Place(f, tuple(track[f])) for f in seen], count - 1)
        passed[0], passed[-1] = 0, len(line) - 1
        part = line[passed[seen.index(frames[0])] : passed[seen.index(frames[-1])] + 1]
        route = Route(np.c_[part.real, part.imag]) if len(part) * SPACING > NEAR else None
    target = None if way.target is None else way.target.take(frames, 0, mode="clip")
    home, dodges = (
        tuple(replace(place, frame=place.frame - frames.start) for place in own)
        for own in (way.home, [dodge for dodge in way.dodges if dodge.frame in frames])
    )
    way = replace(way, home=home, dodges=dodges)
    return replace(way, route=route, places=places, start=None, target=target)


def circle(start: complex, direction: float, radius: float, length: float, last: int) -> Course:
    """Laps to the left from `start`, or to the right where the radius is negative."""
    turn = np.linspace(0, length, int(length / SPACING) + 2) / radius
    points = start + 1j * radius * np.exp(1j * direction) * (1 - np.exp(1j * turn))
    return Course(points, length, np.array([0, last]), np.array([0, length]))


def _along_route(way: Trajectory, last: int, speed: float, loop: bool) -> Course:
    assert way.route is not None
    points, marks = floor.as_complex(way.route.points), {mark.frame: mark for mark in way.marks}
    first, final = marks.pop(0, None), marks.pop(last, None)
    if way.route.closed:
        points = _evenly(np.r_[points, points[0]])
        if first:
            nearest = int(np.abs(points - _point(first)).argmin())
            points = np.r_[points[nearest:-1], points[: nearest + 1]]
    points = _rounded(_evenly(points), float(np.clip(CORNER_SECONDS * speed, *CORNER)), loop)
    ways = np.angle(np.gradient(points)[[0, -1]]).tolist() if speed else [None, None]
    if first and not loop and abs(_point(first) - points[0]) > NEAR:
        points = np.r_[_leg(_point(first), _facing(first, speed), points[0], ways[0]), points]
    if final and abs(_point(final) - points[-1]) > NEAR:
        points = np.r_[points, _leg(points[-1], ways[1], _point(final), _facing(final, speed))]
    points = _evenly(points)
    frames = [0, *marks, last]
    rows = [0, *_passing(points, [*marks.values()], last), len(points) - 1]
    points = _through(points, rows, [first, *marks.values(), first if loop else final])
    along = _distances(points)
    return Course(_evenly(points), float(along[-1]), np.array(frames), along[rows])


def _passing(points: Array, marks: list[Place], last: int) -> list[int]:
    """The row at which a route passes each place, in order. Of two passes, the timelier counts."""
    rows, costs = np.arange(len(points)), [np.zeros(len(points))]
    for mark in marks:
        untimely = np.abs(rows / len(rows) - mark.frame / last)
        miss = np.abs(points - _point(mark)) + SPACING * untimely
        costs.append(np.minimum.accumulate(costs[-1]) + miss)
    found = [len(points) - 1]
    for cost in costs[:0:-1]:
        found.append(int(cost[: found[-1] + 1].argmin()))
    return found[:0:-1]


def _through(points: Array, rows: list[int], marks: list[Place | None]) -> Array:
    """A route that swerves to meet the places that lie beside it."""
    points = points.copy()
    for number, (row, mark) in enumerate(zip(rows, marks, strict=True)):
        if mark:
            miss = _point(mark) - points[row]
            reach = max(LEAD, 3 * abs(miss)) / SPACING
            before, after = rows[max(number - 1, 0)], rows[min(number + 1, len(rows) - 1)]
            edges = max(before, row - reach) - 1e-6, row, min(after, row + reach) + 1e-6
            points += miss * ease(np.interp(np.arange(len(points)), edges, (0, 1, 0)))
    return points


def _rounded(points: Array, blur: float, closed: bool) -> Array:
    if not closed:
        return smooth(points, blur / SPACING)
    count = len(points) - 1
    return smooth(np.tile(points[:-1], 3), blur / SPACING)[count : 2 * count + 1]


def _leg(
    start: complex, leaving: float | None, end: complex, arriving: float | None, distance: float = 0
) -> Array:
    """A Bézier curve from one point and direction to another, bowed out to about `distance`."""
    chord, share = end - start, np.linspace(0, 1, 64)
    straight = float(np.angle(chord)) if abs(chord) > 1e-6 else leaving or 0.0
    out, into = (np.exp(1j * (straight if way is None else way)) for way in (leaving, arriving))
    side = np.exp(1j * straight) * 1j
    side *= 1 if ((out - into) / side).real >= 0 else -1
    width = DETOURS[:, None] * distance / 2
    lead = min(abs(chord) / 2.5, LEAD) + width * np.exp(-abs(chord) / (distance + 1e-9) * 4) * 2
    curves = start + chord * ease(share) + side * width * np.sin(np.pi * share) ** 2
    curves += 3 * lead * share * (1 - share) * (out * (1 - share) - into * share)
    return curves[np.abs(np.abs(np.diff(curves)).sum(1) - distance).argmin()]


def _point(place: Place) -> complex:
    return complex(*place.position)


def _facing(place: Place, speed: float) -> float | None:
    return place.facing if speed else None


def _distances(points: Array) -> Array:
    return np.r_[0, np.cumsum(np.abs(np.diff(points)))]


def _evenly(points: Array) -> Array:
    along = _distances(points)
    return np.interp(np.linspace(0, along[-1], int(along[-1] / SPACING) + 3), along, points)
