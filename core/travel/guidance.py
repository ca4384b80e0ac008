"""What a way asks of the search: the speed and turn that are wanted, and what an edit leaves."""

from dataclasses import dataclass

import numpy as np

from ..edit.playback import samples_of
from ..maths import Array, floor, linear, smooth
from ..model import Problem, Result
from . import gait
from .course import Course, course_of
from .steering import SWAY_SECONDS, Steered
from .travel import gait_of, root_motion_of


@dataclass(frozen=True)
class Wanted:
    """What the moves should supply, with a row for each of `Problem.rows`.

    Compare it with a clip's `travel() * RATE`, blurred by `steering.SWAY_SECONDS`. A clip for
    which `gait.walks` is false is not turned along a route, so only its `gait.mobility` helps.
    """

    velocity: Array
    """Complex, in body heights a second, in the frame of `Motion.root`."""
    turn: Array
    """In radians a second, to the left."""
    weight: Array
    """1 where something is asked, and 0 where the body is free, as after the last place."""


@dataclass(frozen=True)
class Leftover:
    """What steering adds to an edit's own travel, with a row for each of `Problem.rows`."""

    velocity: Array
    """As in `Wanted`."""
    turn: Array
    strain: Array
    """What steering minimises, a second: the two squared, over what the steps there can hide.

    A mean under 1 passes unnoticed. `strain.sum() / RATE` is the price of the whole edit.
    """
    steered: Steered | None


def wanted(problem: Problem, trial: Leftover | None = None) -> Wanted:
    """The speed and turn in each row: at a steady pace, or from what a `trial` edit left.

    With a trial, each turn falls where that edit reaches it, and each speed is the edit's own,
    stretched so that it arrives. Between places, the line is the one that steering gave it.
    """
    way, fps, frames = problem.trajectory, problem.fps, problem.row_frames()
    if not (way and way.leads_somewhere):
        return Wanted(np.zeros(len(frames), complex), *np.zeros((2, len(frames))))
    last = problem.frames - 1 + problem.settings.loop
    every, clips = np.arange(last + 1), problem.clips
    if trial is None:
        pace = gait.walking_pace(clips)
        line = course_of(way, last, pace, loop=problem.settings.loop)
        along, steered = line.progress(np.ones(last + 1)), None
    else:
        steered = trial.steered
        assert steered and steered.course
        line, along = steered.course, steered.along
    if steered is None or way.route is not None:
        position, direction = line.at(along), _direction(line, along, problem)
    else:
        # A body that stands has no direction of its own, so there its front stands in.
        front = 2 * gait.SLOWEST_WALK / fps * np.exp(1j * (steered.track[:, 2] + way.front))
        position = smooth(floor.as_complex(steered.track), SWAY_SECONDS * fps)
        direction = np.unwrap(np.angle(np.gradient(position) + front))
    facing = direction
    if way.target is not None:
        toward = linear(floor.as_complex(way.target), every) - position
        facing = np.unwrap(np.where(np.isnan(toward), direction, np.angle(toward)))
    velocity = np.abs(np.gradient(position)) * np.exp(1j * (direction - facing + way.front))
    rates, blur = (velocity, np.gradient(facing)), SWAY_SECONDS * fps / 2
    velocity, turn = (linear(smooth(values * fps, blur), frames) for values in rates)
    return Wanted(velocity, turn, 1.0 * ((frames >= line.frames[0]) & (frames <= line.frames[-1])))


def leftover(problem: Problem, result: Result) -> Leftover:
    """How much steering a result leaves to be made up, for a way or to stay near."""
    own, frames = gait_of(samples_of(result, problem), problem), problem.row_frames()
    travel = root_motion_of(own, problem)
    added = linear(travel.steps - own.steps, frames) * problem.fps
    strain = linear(travel.steering.strain, frames) if travel.steering else np.zeros(len(frames))
    return Leftover(floor.as_complex(added), added[:, 2], strain, travel.steering)


def _direction(line: Course, along: Array, problem: Problem) -> Array:
    """The course's direction, but at places, where their facing counts even if it is a point."""
    assert problem.trajectory
    direction = line.direction(along)
    marks = [mark for mark in problem.trajectory.marks if mark.facing is not None]
    if problem.trajectory.route is not None or not marks:
        return direction
    frames = [mark.frame for mark in marks]
    missed = floor.wrapped(np.array([mark.facing for mark in marks]) - direction[frames])
    return direction + np.interp(np.arange(len(along)), frames, missed)
