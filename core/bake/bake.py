"""A Result to tracks, in steps: play and mix, pins, root, feet, ground, and the rig's channels.

Feet are planted around the pins and never move them, and they absorb the steering.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..body.source import Source
from ..edit.playback import samples_of
from ..maths import floor, heading
from ..maths.series import Array, runs, smooth
from ..model.problem import Pin, Problem
from ..model.result import Result, Samples
from ..rig.layout import Track
from ..rig.recording import Clip
from ..rig.skeleton import Pose
from ..rig.table import Frames
from ..travel.gait import Gait
from ..travel.ground import Ground
from ..travel.travel import Travel, gait_of, is_steered, travel_of
from . import pinning, placing, shortfalls
from .following import travel_like
from .footprints import footwork_like, sway_like
from .legs import Legs
from .planting import Footing
from .shortfalls import Shortfall
from .standing import stand
from .terrain import survey
from .trail import Trail, trail_of

BEARING_FINENESS = 4
"""How much more finely the bones that place a foot are thinned, since their errors show as slip."""
LOOP_MARGIN_SECONDS = 3.0
"""Repeats baked on each side of a loop, long enough for easing and foot offsets to settle."""
SWAY_SECONDS = 0.5
"""In place, what the root does more slowly than this is travel, and the rest is sway."""


@dataclass(frozen=True)
class BakePlan:
    """What a bake needs beside the result."""

    source: Source
    problem: Problem
    extras: tuple[Source, ...] = ()
    """The clips that are not in the source, such as a pin's, in the problem's order."""
    plant_feet: bool = True
    bones: tuple[str, ...] | None = None
    """The bones to key, or None for everything."""
    start: Array | None = None
    """Where the body sets off, if not where the source does. A way overrules it."""
    ground: Ground | None = None
    """What it stands on, if not the source's own level floor."""
    follows: Source | None = None
    """An earlier bake of the same moves, whose track is kept in place of any steering."""
    footprints: Source | None = None
    """Such a bake, whose feet are kept where they are in place of any planting."""

    @property
    def clips(self) -> tuple[Clip, ...]:
        """What each of the problem's clips is."""
        return (*self.source.clips, *(extra.clips[0] for extra in self.extras))

    @property
    def whole_body(self) -> bool:
        """Whether the bones that carry the body about are among those keyed."""
        if self.bones is None:
            return True
        carriers, skeleton = self.source.anatomy.carriers, self.source.anatomy.layout.skeleton
        standing = carriers.nodes[~carriers.stage[carriers.nodes]]
        return bool(np.isin(standing, skeleton.nodes(self.bones)).any())

    @property
    def in_place(self) -> bool:
        """Whether the source's travel is taken out."""
        asked = self.problem.settings.travel == "in-place"
        return self.source.travels and (asked or not self.whole_body)


@dataclass(frozen=True)
class Baked:
    """A take's tracks, and what else its bake found."""

    tracks: list[Track]
    landmarks: Array
    """The frames that thinning must keep."""
    trail: Trail
    shortfalls: tuple[Shortfall, ...]

    def notice(self, first_frame: int) -> str:
        """One line on what could not be done, or none. The take begins at `first_frame`."""
        return " ".join(shortfall.line(first_frame) for shortfall in self.shortfalls)


def bake(plan: BakePlan, result: Result) -> Baked:
    """The tracks of one take. A loop's have one frame more: the next cycle's first."""
    source, problem = plan.source, plan.problem
    anatomy, count, loop = source.anatomy, problem.frames, problem.settings.loop
    # A loop is baked in the middle of its own repeats, so that every step sees across the seam.
    margin = count * int(np.ceil(LOOP_MARGIN_SECONDS * problem.fps / count)) if loop else 0
    rows = np.arange(-margin, count + margin) % count
    samples = samples_of(result, problem)
    own, samples = gait_of(samples, problem), samples[rows]
    frames, held = _mixed(plan, samples)
    legs, lap = Legs(anatomy, frames), slice(margin, margin + count)
    footing = footwork = terrain = None
    if plan.plant_feet and plan.whole_body and anatomy.limbs:
        speed = np.where(held, 1, (samples.speed * samples.weight).sum(1))
        # Played faster, a foot would creep faster; it keeps the source's pace.
        pace = np.minimum(speed, 1 if source.travels else np.inf)
        footing = Footing(anatomy, frames, legs.points, pace, held)
    followed = travel_like(plan.follows, frames, lap, own) if plan.follows else None
    root, travel = _root(plan, own, followed, footing if source.travels else None, rows, margin)
    steered = is_steered(problem) or bool(followed)
    if footing:
        footwork = footing.footwork(root, (samples.weight[:, 0] < 1) & ~held, steered)
    if plan.in_place:
        root = floor.moved(source.start, _sway(root, _solved(plan)[rows], problem.fps))
    if plan.footprints and footing and footwork:
        root = sway_like(plan.footprints, frames, lap, own) if plan.in_place else root
        footwork = footwork_like(plan.footprints, footing, footwork, root, lap, bool(plan.ground))
    if plan.ground and plan.whole_body:
        terrain = survey(source, plan.ground, frames, legs.points, footwork, root, held)
    points = stand(source, frames, legs, footwork, terrain, held, steered)
    rise = terrain.rise if terrain else np.zeros(len(rows))

    keyed = slice(margin, margin + count + loop)
    pose = placing.placed(source, frames, root, rise, plan.in_place)[keyed]
    if loop:
        stays = problem.settings.travel == "stay" or plan.in_place or not source.travels
        placing.close_loop(source, pose, travels_on=not stays)
    faults = shortfalls.of_mirror(plan.clips, samples.clip[lap, 0], problem.fps)
    faults += [Shortfall(line) for line in (source.carried, source.tied * source.travels) if line]
    faults += shortfalls.of_ground(terrain, lap, problem.fps) if terrain else []
    if not plan.in_place:
        faults += _slides(plan, own, travel, footing, samples.clip[:, 0], root, points, rows, lap)
    trail = trail_of(source, root[lap], rise[lap], points[lap], frames.contact[lap])
    return Baked(_tracks(plan, pose), held[keyed], trail, tuple(faults))


def still(source: Source, clip: int, time: float, root: Array) -> list[Track]:
    """One pose of the source, standing at `root`."""
    one = np.ones((1, 1))
    frames = source.table.mix(Samples(np.full((1, 1), clip), time * one, one, one))
    return source.anatomy.layout.tracks(
        placing.placed(source, frames, root[None], 0 * one[0], False)
    )


def _mixed(plan: BakePlan, samples: Samples) -> tuple[Frames, Array]:
    """The frames that some laps of samples play, with the pins put in, and a flag for those."""
    problem, table = plan.problem, plan.source.table
    if samples.clip.max() >= len(plan.source.clips):
        table = table.joined([extra.table for extra in plan.extras])
    frames = table.mix(samples)
    exact = [(pin.frame, _pinned_frames(plan, pin)) for pin in problem.pins]
    laps = range(0, len(samples), problem.frames)
    pins = [(lap + at, pinned) for lap in laps for at, pinned in exact]
    return frames, pinning.hold(frames, pins, problem.fps)


def _slides(
    plan: BakePlan,
    own: Gait,
    travel: Travel,
    footing: Footing | None,
    played: Array,
    root: Array,
    points: Array,
    rows: Array,
    lap: slice,
) -> list[Shortfall]:
    """Where the feet slide or the steering shows, each laid to its own cause."""
    problem, clips = plan.problem, plan.clips
    if not footing:
        return shortfalls.of_steering(problem, own, travel, None) if travel.steering else []
    # A clip that skates even where it is hardly steered is to blame itself.
    calm = np.where(travel.steering.strain[rows] <= 1, played, -1) if travel.steering else played
    skidding = shortfalls.skidding(clips, calm, footing, root, points)
    skids = np.isin(played[lap], skidding)
    found = shortfalls.of_skids([clips[number].action for number in skidding], skids, problem.fps)
    if travel.steering:
        slip = footing.slide(root, points)[lap] * ~skids
        found += shortfalls.of_steering(problem, own, travel, slip)
    return found + shortfalls.of_stuck_legs(footing, root, points, lap)


def _tracks(plan: BakePlan, pose: Pose) -> list[Track]:
    anatomy, whole_body = plan.source.anatomy, plan.whole_body
    tracks = anatomy.layout.tracks(pose, plan.problem.settings.loop)
    if plan.bones is not None:
        chosen = set(anatomy.layout.skeleton.nodes(plan.bones).tolist())
        tracks = [
            t for t in tracks if t.node in chosen or (not t.node and (whole_body or t.address[0]))
        ]
    bearing = anatomy.bearing
    return [replace(t, unit=t.unit / BEARING_FINENESS) if bearing[t.node] else t for t in tracks]


def _root(
    plan: BakePlan,
    own: Gait,
    followed: Travel | None,
    footing: Footing | None,
    rows: Array,
    margin: int,
) -> tuple[Array, Travel]:
    """The body's placement in the world in each row, and the travel that gives it."""
    problem, size = plan.problem, np.array([plan.source.anatomy.height] * 2 + [1])

    def in_world(travel: Travel) -> Array:
        track = floor.track(travel.steps[rows] * size)
        start, origin = plan.source.start, heading.setting_off(track[margin:], problem.fps)
        if travel.first is not None:
            start, origin = travel.first * size, track[margin]
        elif plan.start is not None:
            start, origin = plan.start, track[margin]
        return floor.moved(start, floor.between(origin, track))

    if followed:
        return in_world(followed), followed
    if not is_steered(problem):
        travel = travel_of(own, problem)
        return footing.steadied(in_world(travel)) if footing else in_world(travel), travel
    if footing:  # Before steering, or the root would take it for slip and undo it.
        root = footing.steadied(in_world(Travel(own.steps))) / size
        steps = np.concatenate([own.steps[:1], floor.between(root[:-1], root[1:])])
        own = replace(own, steps=steps[margin : margin + problem.frames])
    travel = travel_of(own, problem)
    return in_world(travel), travel


def _solved(plan: BakePlan) -> Array:
    """A flag for each frame that is not in a range kept from another action."""
    solved = np.ones(plan.problem.frames, bool)
    for pin in plan.problem.pins:
        if pin.clip >= len(plan.source.clips) and pin.length > 1:
            solved[pin.frame : pin.frame + pin.length] = False
    return solved


def _sway(root: Array, solved: Array, fps: float) -> Array:
    """What is left of a track without its travel. Kept frames have their own sway already."""
    sway = np.zeros_like(root)
    for start, stop in runs(solved):
        stretch = slice(max(start - 1, 0), stop)
        sway[stretch] = floor.between(smooth(root[stretch], SWAY_SECONDS * fps), root[stretch])
    return sway


def _pinned_frames(plan: BakePlan, pin: Pin) -> Frames:
    source, clip = plan.source, pin.clip
    if clip >= len(source.clips):
        source, clip = plan.extras[clip - len(source.clips)], 0
    time = pin.time + np.arange(pin.length)[:, None] / plan.problem.fps
    return source.table.mix(
        Samples(np.full(time.shape, clip), time, np.ones_like(time), np.ones_like(time))
    )
