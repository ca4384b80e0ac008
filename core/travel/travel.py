"""Where the body goes: what its moves supply, and then the steering that a problem asks for."""

from dataclasses import dataclass, replace

import numpy as np

from ..maths import Array, cubic, ease, floor, heading, linear, smooth, spread
from ..model import RATE, Motion, Place, Problem, Samples, Trajectory
from . import course
from .gait import STRIDE_SECONDS, Gait, averaged, girth, mobility_of, walks
from .steering import OUTER, SWAY_SECONDS, Aims, Steered, gains, steer

LEAST_MOBILITY = 0.003
"""In body heights a second. A body that stands still is moved only if nothing else will do."""
PINNED_MOBILITY = 1e-7
"""The same in a pinned or kept range, whose legs may not hide any steering."""
STRAIGHT = 0.3
"""In radians: a walk whose heading, less its swing, varies by no more than this is straight."""
STRAIGHTEN_SECONDS = 0.5
"""The blur over which a straight walk makes up the turn that a cut gave it."""
HELD_STRAIN = 2.0
"""Past this mean strain, a body that stays near cannot hold its facing, and may walk in circles."""


@dataclass(frozen=True)
class RootMotion:
    """Where a result goes, in body heights."""

    steps: Array
    """(frames, 3): the root's displacement into each frame, as seen from the one before."""
    first: Array | None = None
    """Its placement in the first frame, where a way decides that."""
    steering: Steered | None = None


def gait_of(samples: Samples, problem: Problem) -> Gait:
    """What the frames of a result do on the floor, left to themselves."""
    ranges = [pin.move(problem.fps) for pin in problem.pins if pin.length > 1]
    # The step into a range is that of the frames before it, whose poses are eased to meet it.
    inner = [pinned.within(pinned.start + 1, pinned.stop) for pinned in ranges]
    samples = samples.replaced(inner, problem.fps)
    steps = np.zeros((*samples.weight.shape, 3))
    mobility, walking, swing = np.zeros((3, *samples.weight.shape))
    for number in np.unique(samples.clip):
        slots = (samples.clip == number) & (samples.weight > 0)
        clip, stride = problem.clips[number], samples.speed[slots] * RATE / problem.fps
        end = np.clip(samples.time[slots] * RATE, stride, np.maximum(len(clip) - 1, stride))
        root = cubic(clip.root, end)
        steps[slots] = floor.between(cubic(clip.root, end - stride), root)
        mobility[slots] = linear(mobility_of(clip), end) * np.abs(samples.speed[slots])
        walking[slots] = is_walk = walks(clip)
        is_straight = is_walk and _is_straight(clip)
        swing[slots] = root[:, 2] - clip.root[:, 2].mean() if is_straight else np.nan
    steps = (steps * samples.weight[..., None]).sum(1)
    mobility, walking, swing = ((a * samples.weight).sum(1) for a in (mobility, walking, swing))
    mobility, is_free = mobility + LEAST_MOBILITY, np.ones(len(steps), bool)
    if problem.trajectory and problem.trajectory.track is not None:
        is_free = np.isnan(problem.trajectory.track[: len(steps), 0])
    for pinned in ranges:
        is_free[pinned.start : pinned.stop] = False
    # A cut leaves the body turned by the difference in its swing, and such turns would add up.
    veer = np.nan_to_num(steps[:, 2] - np.diff(swing, prepend=np.nan)) * is_free
    blur = STRAIGHTEN_SECONDS * problem.fps
    steps[:, 2] -= is_free * spread(veer / spread(is_free + 1e-9, blur), blur)
    if (
        not is_free.all()
    ):  # Steering dies away before a pinned range, or its end would show as a kink.
        mobility *= ease(1 - 2 * spread(1.0 - is_free, SWAY_SECONDS * problem.fps))
    return Gait(steps, is_free * mobility + PINNED_MOBILITY, walking, girth(problem.clips[0]))


def is_steered(problem: Problem) -> bool:
    """Whether a problem says anything of where the body goes."""
    return problem.trajectory is not None or problem.settings.travel == "stay"


def root_motion_of(gait: Gait, problem: Problem) -> RootMotion:
    """Where a gait goes, once it is steered by the problem's way, or to stay near."""
    loop = problem.settings.loop
    if not is_steered(problem):
        return RootMotion(_facing_the_same(gait.steps) if loop else gait.steps)
    way = problem.trajectory or Trajectory()
    rows = np.arange(problem.frames + loop) % problem.frames
    is_closed = way.leads_somewhere or way.rejoins
    steps = (_facing_the_same(gait.steps) if loop and not is_closed else gait.steps)[rows]
    if way.track is not None:
        kept = floor.between(way.track[:-1], way.track[1:])
        kept[:, 2] = floor.wrapped(kept[:, 2])
        steps[1:] = np.where(np.isnan(kept), steps[1:], kept)
        if not np.isnan(kept).any():
            return RootMotion(np.roll(kept, 1, 0) if loop else steps, way.track[0])
    gait = Gait(steps, gait.mobility[rows], gait.walking[rows], gait.girth)
    track = floor.track(gait.steps)
    track = floor.between(heading.setting_off(track, problem.fps), track)
    track = floor.moved(np.array(way.origin), track)
    steered = _steered(track, gait, way, problem)
    steps = floor.between(steered.track[:-1], steered.track[1:])
    steps = np.roll(steps, 1, 0) if loop else np.concatenate([gait.steps[:1], steps])
    first = steered.track[0] if problem.trajectory else None
    return RootMotion(_facing_the_same(steps) if loop else steps, first, steered)


def whereabouts(clips: tuple[Motion, ...], radius: float) -> Array:
    """(samples, 4): where each sample stands, in radii, and faces, in the room that its clip uses.

    The search keeps the body near home by playing samples that are near zero here, and by cutting
    between samples that agree. Then the result stands where the source stood.
    """
    parts = []
    for clip in clips:
        position, facing = floor.as_complex(clip.root), np.exp(1j * clip.root[:, 2])
        ahead = np.exp(1j * np.angle(facing.mean()))
        position, facing = (position - position.mean()) / ahead / radius, facing / ahead - 1
        parts.append(np.c_[position.real, position.imag, facing.real, facing.imag])
    return np.concatenate(parts)


def _is_straight(clip: Motion) -> bool:
    if clip.period:  # One that turns at all is meant to go round.
        lap = linear(clip.root[:, 2], np.array([1, 1 + clip.period * RATE]))
        if abs(lap[1] - lap[0]) > 0.03:
            return False
    return bool(np.ptp(averaged(clip.root[:, 2], STRIDE_SECONDS * RATE)) < STRAIGHT)


def _steered(track: Array, gait: Gait, way: Trajectory, problem: Problem) -> Steered:
    last, fps, loop = len(track) - 1, problem.fps, problem.settings.loop
    swing, marks = track[:, 2] - averaged(track[:, 2], SWAY_SECONDS * fps), {}
    for mark in way.marks:
        turn = swing[mark.frame] * (gait.mobility[mark.frame] > PINNED_MOBILITY) - way.front
        marks[mark.frame] = (
            mark if mark.facing is None else replace(mark, facing=mark.facing + turn)
        )
    aims = Aims(
        target=None if way.target is None else floor.as_complex(way.target), front=way.front
    )
    stays = (problem.settings.travel == "stay" or bool(way.home)) and not way.leads_somewhere
    if way.leads_somewhere:
        walked = np.cumsum(gains(track, gait, fps) * gait.walking)
        line = course.course_of(way, last, walked[-1] / last * fps, walked, loop)
        aims = replace(aims, course=line, is_route=way.route is not None)
        if way.route is not None:
            for frame, point in ((0, line.points[0]), (last, line.points[-1])):
                marks.setdefault(frame, Place(frame, (point.real, point.imag)))
    elif not marks:
        is_turned = way.target is not None and not np.isnan(way.target[0, 0])
        marks[0] = Place(0, tuple(track[0, :2]), None if is_turned else track[0, 2])
    home = marks[min(marks)]
    if loop and (stays or way.leads_somewhere or way.rejoins):
        again = home.position if way.track is None else tuple(way.track[-1, :2])
        marks[last], aims = Place(last, again), replace(aims, closed=True)
    for dodge in way.dodges:
        if way.track is None or np.isnan(way.track[dodge.frame, 0]):
            marks.setdefault(dodge.frame, dodge)
    aims = replace(aims, marks=tuple(marks[frame] for frame in sorted(marks)))
    if way.home:
        frames, spots = zip(*((p.frame, complex(*p.position)) for p in way.home), strict=True)
        yaw = (way.home[0].facing or 0) - way.front
        aims = replace(
            aims, home=np.interp(range(last + 1), frames, spots), yaw=yaw, radius=way.radius
        )
        return steer(track, gait, aims, fps)
    return _staying(track, gait, aims, way, problem) if stays else steer(track, gait, aims, fps)


def _staying(track: Array, gait: Gait, aims: Aims, way: Trajectory, problem: Problem) -> Steered:
    """The body keeps its facing, unless it does nothing but walk: then it goes round."""
    home, fps, radius = aims.marks[0], problem.fps, problem.settings.radius
    turn = 0.0 if home.facing is None else home.facing - track[home.frame, 2]
    facing = way.marks[0].facing if way.marks else None
    yaw = way.origin[2] if facing is None else facing - way.front
    held = steer(track, gait, replace(aims, yaw=yaw, radius=radius), fps)
    if held.strain.mean() < HELD_STRAIN or gait.walking.mean() < 0.5 or home.frame:
        return held
    length, around = float(gains(track, gait, fps).sum()), OUTER * radius / 2
    if aims.closed:
        laps = np.ceil(length / (2 * np.pi * around))
        around = length / (2 * np.pi * laps)
    setting_out = np.diff(smooth(floor.as_complex(track), fps / 2)[:2])[0]
    ahead = float(np.angle(setting_out)) + turn
    around = np.copysign(around, track[-1, 2] - track[0, 2])
    line = course.circle(complex(*home.position), ahead, around, length, len(track) - 1)
    circling = steer(track, gait, replace(aims, course=line, is_route=True, radius=radius), fps)
    return min(held, circling, key=lambda steered: steered.strain.mean())


def _facing_the_same(steps: Array) -> Array:
    """A loop's steps, so that each cycle sets off the same way."""
    return steps - (0, 0, floor.wrapped(steps[:, 2].sum()) / len(steps))
