"""Steers new frames back onto the track of the take that they are put into."""

from dataclasses import replace

import numpy as np
from bpy.types import Action

from ..blender.properties.access import setup_of
from ..blender.properties.take import Take
from ..blender.read.way import way_of
from ..core.bake.bake import BakePlan
from ..core.bake.footprints import feet_digest
from ..core.maths import floor
from ..core.maths.series import Array, linear
from ..core.model.motion import RATE
from ..core.model.problem import Pin, Problem
from ..core.model.route import Place, Way
from .inputs.clips import Clips

CONTEXT_SECONDS = 0.25
"""Read on each side of kept frames. Without it, their root and their feet are misjudged there."""
LEAST_KEPT = 2
"""Frames. One alone says nothing of how the body moves through it."""


def kept_pin(take: Take, clips: Clips, frames: range, at: int) -> Pin:
    """A pin that holds some frames of a take as they are, from the frame `at` of a problem."""
    fps = clips.source.anatomy.fps
    # A rig that cannot be steered sets off from wherever the first frame that is read has it.
    context = round(CONTEXT_SECONDS * fps) * clips.source.anatomy.layout.skeleton.is_even
    first, last = frames[0] - context, frames[-1] + context
    if not take.settings.loop:
        first, last = max(first, take.frames[0]), min(last, take.frames[-1])
    clip, time = clips.locate(take.action, first, last, False)
    return Pin(at, clip, time + (frames[0] - first) / fps, len(frames))


def rejoining(problem: Problem, kept: list[Pin], clips: Clips) -> Way | None:
    """A problem's way, through the spots where some pinned ranges of a take begin and end."""
    way, source = problem.way, clips.source
    is_even = source.anatomy.layout.skeleton.is_even
    if not (kept and source.travels and is_even) or clips.in_place:
        return way
    way = way or way_of(source)
    spots = {}
    for pin in kept:
        rows, root = np.array([0, pin.length - 1]), clips.motions[pin.clip].root
        gone = floor.between(root[0], linear(root, (pin.time + rows / problem.fps) * RATE))
        placements = floor.moved(_start(clips, pin.clip), gone).tolist()
        for frame, (x, y, yaw) in zip((pin.frame + rows).tolist(), placements, strict=True):
            spots[frame] = Place(frame, (x, y), yaw + way.front)
    places = [p for p in way.places if not any(0 <= p.frame - k.frame < k.length for k in kept)]
    if way.leads_somewhere:  # Its course has to pass through them too.
        return replace(way, places=tuple(sorted([*places, *spots.values()], key=lambda p: p.frame)))
    return replace(way, places=tuple(places), rejoins=tuple(spots.values()))


def with_lap(way: Way | None, action: Action, frames: range, clips: Clips) -> Way | None:
    """A way that rejoins a looping take, with each lap going as far as that take's does."""
    if not (way and way.rejoins):
        return way
    apart = Clips(clips.rig, clips.source, clips.in_place)
    first, again = (
        _start(apart, apart.locate(action, frame, frame, False)[0])[:2]
        for frame in (frames.start, frames.stop)
    )
    home = () if way.marks[0].frame == 0 else (Place(0, tuple(first.tolist())),)
    return replace(way, rejoins=(*home, *way.rejoins), lap=tuple((again - first).tolist()))


def following(plan: BakePlan, take: Take, clips: Clips) -> BakePlan:
    """A plan to bake a take again in its own track and steps, if a redo or an edit changed them."""
    setup, old = setup_of(clips.rig), take.settings
    if not take.keeps_track or (setup.root, setup.radius) != (old.root, old.radius):
        return plan
    clips.locate(take.action, take.frames[0], take.frames[-1] + old.loop, False)
    earlier, travels = clips.extras[-1], plan.source.travels and not plan.in_place
    # Planted afresh, the feet would settle elsewhere wherever two bakes meet.
    steps_alike = old.plant_feet and setup.ground == old.ground
    steps_alike = steps_alike and take.feet_digest == feet_digest(plan.source)
    return replace(
        plan, follows=earlier if travels else None, footprints=earlier if steps_alike else None
    )


def _start(clips: Clips, number: int) -> Array:
    height = clips.source.anatomy.height
    return clips.extras[number - len(clips.source.clips)].start / (height, height, 1)
