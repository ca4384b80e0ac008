"""How long a way takes, and the refusal of one that cannot be kept to."""

import math

import numpy as np

from ..errors import MammError
from ..model import Motion, Place, Problem, Trajectory
from . import gait
from .course import course_of

LONGEST_STRIDE = 1.25
"""The most that steering may lengthen strides, beyond playing them faster, with planted feet."""


def natural_frames(way: Trajectory, clips: tuple[Motion, ...], fps: float) -> int | None:
    """The frames that a way takes at the clips' own pace, or None if it sets no length.

    With places alone, that is up to the last of them. A route goes on from there to its end.
    """
    reached = max((mark.frame for mark in way.marks), default=0)
    if way.route is None:
        return reached + 1 if reached else None
    pace = _paces(clips)[0]
    speed = pace * any(map(gait.walks, clips))
    frames = reached + 2
    for _ in range(2):  # Where a route passes a place twice, its length says which pass is meant.
        line = course_of(way, frames - 1, speed)
        left = (line.length - line.due[-2]) / pace * fps
        frames = reached + 1 + (round(left) if reached else max(round(left), 1))
        if frames <= reached + 1:
            break
    return frames


def check_way(problem: Problem, first_frame: int) -> None:
    """Refuse a way that cannot be kept to. `first_frame` is the result's, on the timeline."""
    way, settings = problem.trajectory, problem.settings
    if way is None:
        return
    for place in way.places:
        if not 0 <= place.frame < problem.frames:
            raise MammError(
                f"{_named(place, first_frame)} is outside the result, frames {first_frame} to "
                f"{first_frame + problem.frames - 1}. Move it, or set another length."
            )
        if any(other.frame == place.frame and other != place for other in way.places):
            raise MammError(
                f"Two places are at frame {first_frame + place.frame}. Move one, or remove it."
            )
    if settings.travel == "in-place":
        raise MammError(
            "In Place takes out the travel and turns that a route, a place or a target needs. "
            "Set Travel to Free."
        )
    if not way.leads_somewhere:
        return
    if settings.loop and way.route is not None and not way.route.closed:
        raise MammError("A loop has to end where it began. Close the route, or turn Loop off.")
    if settings.loop and way.route is None and way.marks[0].frame:
        raise MammError(f"A loop comes back to its first frame. Put a place at {first_frame} too.")
    _check_time(way, problem, first_frame)


def _check_time(way: Trajectory, problem: Problem, first_frame: int) -> None:
    pace, top = _paces(problem.clips)
    walks, loop = any(map(gait.walks, problem.clips)), problem.settings.loop
    line = course_of(way, problem.frames - 1 + loop, pace * walks, loop=loop)
    needed = np.diff(line.due) / top * problem.fps
    most = LONGEST_STRIDE * (problem.settings.fastest if walks else 1)
    for leg in np.flatnonzero(needed > most * np.diff(line.frames)).tolist():
        start, stop = line.frames[leg : leg + 2].tolist()
        place = next((place for place in way.places if place.frame == stop), None)
        frames = math.ceil(needed[leg])
        what, advice = "The route's end", f"Set a length of {start + frames + 1} or more"
        if place:
            what = _named(place, first_frame)
            advice = f"Move it to frame {first_frame + start + frames} or later"
        elif way.route is None:
            what = "The way back to the loop's start"
        raise MammError(
            f"{what} is too far: from frame {first_frame + start} it needs {frames} frames, and "
            f"has {stop - start}. {advice}, or add a {'faster clip' if walks else 'walk'}."
        )


def _paces(clips: tuple[Motion, ...]) -> tuple[float, float]:
    usual, top = gait.paces(clips)
    if not usual:
        raise MammError(
            "The source takes no steps, so it cannot follow a route or go between places. "
            "Add a clip that walks or runs."
        )
    return usual, top


def _named(place: Place, first_frame: int) -> str:
    name = f' "{place.name}"' if place.name else ""
    return f"The place{name} at frame {first_frame + place.frame}"
