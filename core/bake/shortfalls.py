"""Finds where a take falls short of what was asked, so that it never does so in silence."""

from dataclasses import dataclass

import numpy as np

from ..maths import floor
from ..maths.series import Array, linear, runs
from ..model.problem import Problem
from ..rig.recording import Clip
from ..travel.gait import STRIDE_SECONDS, Gait, averaged
from ..travel.steering import SPIN_SECONDS
from ..travel.travel import Travel
from ..wording import listed
from .planting import Footing
from .terrain import Terrain

SLIDES = ((0.3, 0.1), (1.5, 0.05))
"""The slides that a viewer notices, short and long: seconds of blur, and body heights a second."""
UNPLANTED_SLIDE = 0.2
"""In body heights a second: the steering that shows where feet are not planted."""
FORCED = 0.45
"""A walk looks wrong if this share of its stride is added or taken away, even with planted feet."""
DANCER_FORCED = 0.6
"""In body heights a second: the same for a dance, which has no stride to go by."""
LOOKS_AWAY = 0.8
"""In radians: a body that is turned further than this from its target does not face it."""
STEADY = 0.7
"""The length of a mean facing. Where it is shorter, the body spins, and that is let be."""
MOST_SPANS = 3
"""Spans of frames that a line lists."""


@dataclass(frozen=True)
class Shortfall:
    """Something that could not be done, and where."""

    what: str
    advice: str = ""
    spans: tuple[tuple[int, int], ...] = ()
    """The first and last frames of each stretch, counted from 0. With none, `what` is all."""

    def line(self, first_frame: int) -> str:
        """What to tell the user, of a take that begins at `first_frame`."""
        if not self.spans:
            return self.what
        spans = [f"{first_frame + a} to {first_frame + b}" for a, b in self.spans[:MOST_SPANS]]
        more = " and later" * (len(self.spans) > MOST_SPANS)
        return f"{self.what} in frames {', '.join(spans)}{more}. {self.advice}"


def of_steering(
    problem: Problem, own: Gait, travel: Travel, slide: Array | None
) -> list[Shortfall]:
    """Where steering shows, or fails. `slide` is that of the feet, if they are planted."""
    assert travel.steering
    way, fps = problem.way, problem.fps
    speed, added = (
        averaged(np.abs(floor.as_complex(steps)) * fps, STRIDE_SECONDS * fps)
        for steps in (own.steps, travel.steps - own.steps)
    )
    slides = added > UNPLANTED_SLIDE
    if slide is not None:
        noticed = [averaged(slide, seconds * fps) > most for seconds, most in SLIDES]
        # A cut can scuff a foot too, and other advice would mend that.
        slides = np.any(noticed, axis=0) & (travel.steering.strain[: problem.frames] > 1)
    most = np.where(own.walking > 0.5, np.maximum(FORCED * speed, UNPLANTED_SLIDE), DANCER_FORCED)
    advice = "Widen the radius, or add a clip that turns or stays on the spot."
    if way and way.leads_somewhere:
        advice = "Change the time or widen the turns there, or add clips that suit them."
    if slides.any():
        found = _found("The steps cannot keep to the way, and slide", advice, slides, fps)
    else:
        found = _found("The strides are far too long or short", advice, added > most, fps)
    if way and way.target is not None:
        track = travel.steering.track[: problem.frames]
        toward = linear(floor.as_complex(way.target), np.arange(len(track))) - floor.as_complex(
            track
        )
        facing = np.exp(1j * (track[:, 2] + way.front - np.angle(toward)))
        facing = averaged(facing, SPIN_SECONDS * fps)
        away = (np.abs(np.angle(facing)) > LOOKS_AWAY) & (np.abs(facing) > STEADY)
        advice = "Add clips that turn on the spot, and that step sideways and back."
        found += _found("The body cannot keep facing its target", advice, away, fps)
    return found


def skidding(
    clips: tuple[Clip, ...], played: Array, footing: Footing, root: Array, points: Array
) -> list[int]:
    """The cycles, made on the spot, whose feet skate. `played` is -1 in the rows to ignore."""
    found = []
    for number in np.unique(played[played >= 0]).tolist():
        if clips[number].from_feet and (played == number).sum() > footing.anatomy.fps / 2:
            skid = footing.skid(root, points, np.flatnonzero(played == number))
            if np.nansum(skid) > SLIDES[1][1] * np.isfinite(skid).sum():
                found.append(number)
    return found


def of_skids(names: list[str], flags: Array, fps: float) -> list[Shortfall]:
    """Where some such cycles play."""
    advice = f"In {listed(names)} they do not keep one speed while they are down. Even that out."
    return _found("The feet slide", advice, flags, fps)


def of_stuck_legs(footing: Footing, root: Array, points: Array, lap: slice) -> list[Shortfall]:
    """Where feet slide that could not be planted, because constraints have their legs."""
    stuck, fps = [limb.name for limb in footing.anatomy.limbs if limb.is_stuck], footing.anatomy.fps
    if not stuck:
        return []
    slides = averaged(footing.slide(root, points)[lap], SLIDES[0][0] * fps) > SLIDES[1][1]
    advice = f"Constraints turn the leg of {listed(stuck)}, which has no IK control. Bake them."
    return _found("The feet slide", advice, slides, fps)


def of_ground(terrain: Terrain, lap: slice, fps: float) -> list[Shortfall]:
    """Where the ground cannot be walked, in the rows `lap` of a terrain."""
    off, sheer = terrain.is_off[lap], terrain.is_sheer[lap]
    return [
        *_found("The body is off the ground's mesh", "Make it larger.", off, fps),
        *_found("The ground is too sheer to walk", "Add steps or a ramp, or go round.", sheer, fps),
    ]


def of_mirror(clips: tuple[Clip, ...], played: Array, fps: float) -> list[Shortfall]:
    """Where the clips that are `played` in each frame are mirror images only in part."""
    faulty = [number for number in np.unique(played) if clips[number].strays]
    names = listed(name for number in faulty for name in clips[number].strays)
    advice = "Pair the bones under Bones > Sides, and key both sides alike."
    return _found(f"The mirror image is wrong for {names}", advice, np.isin(played, faulty), fps)


def _found(what: str, advice: str, flags: Array, fps: float) -> list[Shortfall]:
    """A shortfall, if any frame is flagged. Runs less than a second apart are joined."""
    spans: list[tuple[int, int]] = []
    for start, stop in runs(flags):
        first = spans.pop()[0] if spans and start - spans[-1][1] < fps else start
        spans.append((first, stop - 1))
    return [Shortfall(what, advice, tuple(spans))] if spans else []
