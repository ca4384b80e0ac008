"""Finds where a take falls short of what was asked, so that it never does so in silence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.anatomy import Anatomy
from ..edit.diff import Remake
from ..errors import listed
from ..maths import Array, floor, linear, runs
from ..model import Problem
from ..rig import Clip
from ..travel.gait import STRIDE_SECONDS, Gait, averaged
from ..travel.steering import SPIN_SECONDS, SWAY_SECONDS
from ..travel.travel import RootMotion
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
MOST_SPANS = 4
"""Spans of frames that a line lists. Of more, the nearest are joined."""
NEAR_FRAMES = 30
"""So are those that are less than this far apart."""


@dataclass(frozen=True)
class Notice:
    """Something that could not be done, and where."""

    what: str
    advice: str = ""
    spans: tuple[tuple[int, int], ...] = ()
    """The start and stop of each stretch. With none, it is about the whole take."""
    lasts: int = Remake.KEYS
    """It stands in a frame until that much of the frame is made again."""

    def line(self) -> str:
        """What to tell the user, if its frames are the timeline's."""
        if not self.spans:
            return self.what
        edges = np.array(self.spans)
        gaps = edges[1:, 0] - edges[:-1, 1]
        widest = np.argsort(-gaps, kind="stable")[: MOST_SPANS - 1]
        breaks = np.sort(widest[gaps[widest] >= NEAR_FRAMES])
        spans = zip(edges[np.r_[0, breaks + 1], 0], edges[np.r_[breaks, -1], 1], strict=True)
        where = ", ".join(f"{start} to {stop - 1}" for start, stop in spans)
        return f"{self.what} in frames {where}. {self.advice}"

    def shifted(self, by: int) -> "Notice":
        """The same, so many frames later."""
        return replace(self, spans=tuple((start + by, stop + by) for start, stop in self.spans))


def updated(old: Sequence[Notice], new: Sequence[Notice], remake: Array) -> list[Notice]:
    """A take's notices after an update: the new ones where it made them, and elsewhere the old."""
    found: dict[Notice, Array] = {}
    for notices, is_new in ((old, False), (new, True)):
        for notice in notices:
            flags = found.setdefault(replace(notice, spans=()), np.zeros(len(remake), bool))
            for start, stop in notice.spans:
                rows = slice(max(start, 0), max(stop, 0))
                flags[rows] |= (remake[rows] >= notice.lasts) == is_new
    framed = [replace(notice, spans=tuple(runs(flags))) for notice, flags in found.items()]
    return [n for n in new if not n.spans] + [n for n in framed if n.spans]


def of_steering(
    problem: Problem, gait: Gait, travel: RootMotion, slide: Array | None
) -> list[Notice]:
    """Where steering shows, or fails. `slide` is that of the feet, if they are planted."""
    assert travel.steering
    way, fps = problem.trajectory, problem.fps
    speed, added = (
        averaged(np.abs(floor.as_complex(steps)) * fps, STRIDE_SECONDS * fps)
        for steps in (gait.steps, travel.steps - gait.steps)
    )
    slides = added > UNPLANTED_SLIDE
    if slide is not None:
        noticed = [averaged(slide, seconds * fps) > most for seconds, most in SLIDES]
        # A cut can scuff a foot too, and other advice would mend that.
        slides = np.any(noticed, axis=0) & (travel.steering.strain[: problem.frames] > 1)
    most = np.where(gait.walking > 0.5, np.maximum(FORCED * speed, UNPLANTED_SLIDE), DANCER_FORCED)
    advice = "Redo a longer range there, so that the body has more time to get back on its track."
    if problem.settings.travel == "stay":
        advice = "Widen the radius, or add a clip that turns or stays on the spot."
    if way and way.home:
        advice = "Put the marks farther apart, or give the formations more time."
    if way and way.leads_somewhere:
        advice = "Change the time or widen the turns there, or add clips that suit them."
    if slides.any():
        found = _found("The steps cannot follow the way, and slide", advice, slides, Remake.ROOT)
    else:
        found = _found("The strides are far too long or short", advice, added > most, Remake.ROOT)
    if way and way.target is not None:
        track = travel.steering.track[: problem.frames]
        target = linear(floor.as_complex(way.target), np.arange(len(track)))
        toward = target - floor.as_complex(track)
        missed = np.abs(floor.wrapped(track[:, 2] + way.front - np.angle(toward)))
        away = averaged(np.nan_to_num(missed), SWAY_SECONDS * fps) > LOOKS_AWAY
        for start, stop in runs(away):
            away[start:stop] = stop - start > SPIN_SECONDS * fps  # A spin is let be.
        advice = "Add clips that turn on the spot, and that step sideways and back."
        found += _found("The body cannot keep facing its target", advice, away, Remake.ROOT)
    return found


def of_stuck_legs(anatomy: Anatomy, slide: Array) -> list[Notice]:
    """Where feet slide because nothing was found by which to plant them."""
    stuck = [limb.name for limb in anatomy.limbs if limb.is_stuck]
    advice = f"Constraints turn the leg of {listed(stuck)}, which has no IK control. Bake them."
    slides = averaged(slide, SLIDES[0][0] * anatomy.fps) > SLIDES[1][1]
    return _found("The feet slide", advice, slides & bool(stuck))


def of_ground(terrain: Terrain, lap: slice) -> list[Notice]:
    """Where there is no ground, in the rows `lap` of a terrain."""
    return _found("The body is off the ground's mesh", "Make it larger.", terrain.is_off[lap])


def of_mirror(clips: tuple[Clip, ...], played: Array) -> list[Notice]:
    """The mirror images that were left out as wrong, and where the user has one `played`."""
    faulty = [number for number, clip in enumerate(clips) if clip.strays]
    names = listed(name for number in faulty for name in clips[number].strays)
    advice = "Pair the bones under Bones > Sides, and key both sides alike."
    found = _found(f"The mirror image is wrong for {names}", advice, np.isin(played, faulty))
    left_out = listed(clips[number].action for number in faulty)
    return found or [
        Notice(f"{left_out} is not mirrored, since {names} cannot be. {advice}")
    ] * bool(faulty)


def _found(what: str, advice: str, flags: Array, lasts: int = Remake.KEYS) -> list[Notice]:
    return [Notice(what, advice, tuple(runs(flags)), lasts)] if flags.any() else []
