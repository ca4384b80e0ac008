"""Bakes the frames around an edit's change again, into the take's own action."""

from dataclasses import replace

import numpy as np

from ..blender.animation import actions
from ..blender.animation.curves import KeyCache
from ..blender.animation.owners import owners_of
from ..blender.properties.access import setup_of
from ..blender.properties.take import Take
from ..blender.stubs import object_of
from ..blender.write.splice import close_turns, splice
from ..core.bake.bake import Baked, BakePlan, bake
from ..core.bake.trail import Trail
from ..core.edit import editing, transitions
from ..core.maths.series import Array, runs
from ..core.model.edit import Edit
from ..core.model.problem import Pin
from ..core.rig.layout import Track
from ..core.travel import course
from .inputs.clips import Clips
from .record import note_added, store_trail
from .rejoining import LEAST_KEPT, kept_pin, rejoining, with_lap
from .request import earlier_take

MARGIN_SECONDS = 3.0
"""Baked again on each side of a change. The body has this long to get back onto its old track."""
LEAST_MARGIN_SECONDS = 1.0
"""A margin stops short of keys that were made by hand, if that leaves it this long."""
EDGE_SECONDS = 0.5
"""The take's own frames that are held beyond a margin, to read its feet and its pace from."""


def reach(differs: Array, by_hand: Array, fps: float, loop: bool) -> range:
    """The frames, counted from 0, to bake again for a change. In a loop they may pass its end."""
    count, rows = len(differs), np.flatnonzero(differs)
    if loop:  # The change is what lies outside the widest gap.
        widest = int(np.diff(rows, append=rows[0] + count).argmax())
        rows = np.r_[rows[widest + 1 :], rows[: widest + 1] + count * (widest + 1 < len(rows))]
    ends = []
    for edge, direction in ((rows[0], -1), (rows[-1], 1)):
        margin = edge + direction * np.arange(1, round(MARGIN_SECONDS * fps) + 1)
        margin = margin if loop else margin[(margin >= 0) & (margin < count)]
        # The frame beyond the margin is written too, with the pose that it has.
        free = int(np.argmax(np.r_[by_hand[margin % count], True]))
        is_enough = free < len(margin) and free > LEAST_MARGIN_SECONDS * fps
        ends.append(int(edge + direction * (free - 1 if is_enough else len(margin))))
    start, stop = ends[0], ends[1] + 1
    if not loop:
        start, stop = (
            start and max(start, LEAST_KEPT),
            min(stop, count - LEAST_KEPT * (stop < count)),
        )
    if loop and stop - start + 2 * round(EDGE_SECONDS * fps) >= count:
        return range(count)
    return range(start % count, start % count + stop - start)


def rebake(
    take: Take, plan: BakePlan, clips: Clips, edit: Edit, free: range, cache: KeyCache
) -> str:
    """Bake some frames of an edit, between the take's own. Gives what could not be done."""
    problem, count = plan.problem, len(edit)
    span = _span(edit, free, problem.fps, problem.settings.loop)
    rows = np.arange(span.start, span.stop)
    is_free = np.isin(rows % count, np.array(free) % count)
    frames = range(take.frame_start + span.start, take.frame_start + span.stop)
    kept = [kept_pin(take, clips, frames[start:stop], start) for start, stop in runs(~is_free)]

    def at(frame: int) -> int:
        return (frame - span.start) % count

    pins = [
        Pin(at(pin.frame + a), pin.clip, pin.time + a / problem.fps, b - a)
        for pin in problem.pins
        for a, b in runs(np.isin(np.arange(pin.length) + pin.frame, rows[is_free] % count))
    ]
    problem = replace(problem, clips=clips.motions, pins=tuple(pins + kept))
    plan = replace(plan, problem=problem, extras=tuple(clips.extras))
    if len(span) < count:
        plan = _over_frames(plan, span, take.trail_arrays().get("path"))
        edit = transitions.fitted(list(editing.over_frames(edit, span).moves), plan.problem)
    way = rejoining(plan.problem, kept, clips)
    if plan.problem.settings.loop:
        way = with_lap(way, take.action, take.frames, clips)
    baked = bake(replace(plan, problem=replace(plan.problem, way=way)), edit)
    _write(take, plan, clips, baked, span, is_free, cache)
    if take.trail:
        store_trail(take, _trail(take, baked.trail, rows % count, is_free))
    return baked.notice(take.frame_start + span.start)


def _span(edit: Edit, free: range, fps: float, loop: bool) -> range:
    """The free frames and an edge on each side, which cuts no transition short."""
    count, edge = len(edit), round(EDGE_SECONDS * fps)
    start, stop = free.start - edge, free.stop + edge
    for fade in editing.fades(edit):
        for lap in (-count, 0, count) if loop else (0,):
            # A transition needs a frame of each of its moves, even where it lies all in one.
            first, last = fade.start + lap - 1, fade.stop + lap
            if first < free.stop and last >= free.start:
                start, stop = min(start, first), max(stop, last + 1)
    if loop:
        return range(start, stop) if stop - start < count else range(count)
    return range(max(start, 0), min(stop, count))


def _over_frames(plan: BakePlan, span: range, path: Array | None) -> BakePlan:
    """The plan for some frames of a take, which went along a `path` if it had a way or ground."""
    problem, source, ground = plan.problem, plan.source, plan.ground
    way, settings = problem.way, replace(problem.settings, loop=False)
    if way and path is not None:
        way = course.way_over(way, span, path[:, :2] / source.anatomy.height, problem.settings.loop)
    if ground and path is not None:  # By then the body may be on another storey.
        ground = replace(ground, level=float(path[span.start % len(path), 2]))
    if settings.travel == "stay":  # The old track is near home, and this keeps to that.
        settings = replace(settings, travel="free")
    problem = replace(problem, frames=len(span), settings=settings, way=way)
    return replace(plan, problem=problem, ground=ground)


def _write(
    take: Take,
    plan: BakePlan,
    clips: Clips,
    baked: Baked,
    span: range,
    is_free: Array,
    cache: KeyCache,
) -> None:
    """Splice in each free stretch, with the frame on each side of it. A loop's seam parts one."""
    count, loop, owners = len(take.frames), take.settings.loop, owners_of(clips.rig)
    size = len(baked.landmarks)
    is_free = is_free[np.arange(size) % len(is_free)]  # A whole loop has one frame more.
    gains = _lap_gains(take, baked.tracks) if loop and size == len(span) else None
    for start, stop in runs(is_free):
        first, last = span.start + max(start - 1, 0), span.start + min(stop, size - 1)
        for lap in (-1, 0, 1) if gains else (0,):
            a, b = max(first, lap * count), min(last, lap * count + count - 1 + loop)
            if a >= b:
                continue
            part = slice(a - span.start, b + 1 - span.start)
            tracks = [
                replace(t, values=t.values[part] - (lap * gains[n] if gains else 0))
                for n, t in enumerate(baked.tracks)
            ]
            origin = take.frame_start - lap * count
            written = splice(
                take.action,
                owners,
                tracks,
                range(origin + a, origin + b + 1),
                (not is_free[part][0], not is_free[part][-1]),
                earlier_take(clips.rig, take, plan.source, take.settings),
                (baked.landmarks[part], take.settings.tolerance) if take.settings.thin else None,
                cache,
            )
            note_added(setup_of(clips.rig), written)
    if loop:
        close_turns(take.action, owners[0], take.frames, cache)


def _lap_gains(take: Take, tracks: list[Track]) -> list[float]:
    """How far each track's location goes in one lap of a loop."""
    bag = actions.bag_of(take.action, object_of(take))
    found = (
        bag.fcurves.find(path, index=index) if not owner and path.endswith("location") else None
        for owner, path, index in (track.address for track in tracks)
    )
    frames = take.frames
    return [c.evaluate(frames.stop) - c.evaluate(frames.start) if c else 0.0 for c in found]


def _trail(take: Take, new: Trail, rows: Array, is_free: Array) -> Trail:
    old = Trail(**take.trail_arrays())
    path = old.path.copy()
    path[rows[is_free]] = new.path[is_free]
    stay, come = ~np.isin(old.frames, rows[is_free]), is_free[new.frames]
    frames = np.r_[old.frames[stay], rows[new.frames[come]]].astype(int)
    order = np.argsort(frames, kind="stable")
    footfalls = np.concatenate([old.footfalls.reshape(-1, 3)[stay], new.footfalls[come]])
    feet = np.r_[old.feet[stay], new.feet[come]].astype(int)
    return Trail(path, footfalls[order], frames[order], feet[order])
