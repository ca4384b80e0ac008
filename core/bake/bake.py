"""A Result to tracks, in steps: play and mix, pins, root, feet, ground, layers and channels.

Feet are planted around the pins and never move them, and they absorb the steering.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..body.source import Source
from ..edit.playback import samples_of
from ..maths import Array, floor, heading, rejoined, rotations, smooth
from ..model import Pin, Problem, Result, Samples
from ..rig import Clip, Frames, Pose, Track
from ..travel.gait import Gait
from ..travel.ground import Ground
from ..travel.travel import RootMotion, gait_of, is_steered, root_motion_of
from . import liveliness, notices, pinning, placing, posture
from .layers import Layers, holding, lay_over
from .legs import Legs
from .notices import Notice
from .performance import Performance
from .planting import FootLocking
from .standing import stand
from .terrain import survey

BEARING_FINENESS = 4
"""How much more finely the bones that place a foot are thinned, since their errors show as slip."""
LOOP_MARGIN_SECONDS = 3.0
"""Repeats baked on each side of a loop, long enough for easing and foot offsets to settle."""
ROLL_SECONDS = 0.04
"""The blur of a foot's contact, so that its roll from heel to toe is one footfall."""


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
    ground: Ground | None = None
    """What it stands on, if not the source's own level floor."""
    undoing: Array | None = None
    """For each frame and the next, the move that undoes travel which is keyed on a parent."""
    start: int = 0
    """Its first frame on the timeline."""
    layers: Layers | None = None
    under: Performance | None = None
    """For a duet's partner, the lead's performance, whose root it shares."""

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

    def rejoining(self, root: Array) -> Problem:
        """The problem, with a way through the rows of a root track that are not NaN."""
        problem, source = self.problem, self.source
        if np.isnan(root).all() or self.in_place or not (source.travels or problem.trajectory):
            return problem
        way, track = problem.trajectory or source.trajectory, root / source.anatomy.units
        return replace(problem, trajectory=way.rejoining(track, problem.settings.loop))


@dataclass(frozen=True)
class Baked:
    """A take's tracks, and what else its bake found. A loop's have the next cycle's first frame."""

    tracks: list[Track]
    landmarks: Array
    """The frames that thinning must keep."""
    performance: Performance
    notices: list[Notice]


def bake(plan: BakePlan, result: Result, kept: Performance | None = None) -> Baked:
    """The tracks of one take, which keep to what is known of an earlier performance."""
    source, problem = plan.source, plan.problem
    anatomy, count, loop = source.anatomy, problem.frames, problem.settings.loop
    kept = kept or Performance.blank(count + loop, len(anatomy.limbs))
    # A loop is baked in the middle of its own repeats, so that every step sees across the seam.
    margin = count * int(np.ceil(LOOP_MARGIN_SECONDS * problem.fps / count)) if loop else 0
    rows = np.arange(-margin, count + margin) % count
    lap, keyed = slice(margin, margin + count), slice(margin, margin + count + loop)
    samples = samples_of(result, problem)
    frames, held = _mixed(plan, samples, rows)
    hips = frames.at[keyed, anatomy.hips].copy(), frames.turn[keyed, anatomy.hips].copy()
    track = kept.root_under(*hips)
    problem, is_kept = plan.rejoining(track), ~np.isnan(track[rows, 0])
    gait, samples = gait_of(samples, problem), samples[rows]
    legs, feet, terrain = Legs(anatomy, frames), None, None
    if plan.plant_feet and plan.whole_body and anatomy.limbs:
        speed = np.where(held, 1, (samples.speed * samples.weight).sum(1))
        # Played faster, a foot would creep faster; it keeps the source's pace.
        pace = np.minimum(speed, 1 if source.travels else np.inf)
        feet = FootLocking(anatomy, frames, legs.points, pace, held)
    root, travel = _root(source, problem, gait, feet if source.travels else None, rows, margin)
    steered = np.nan_to_num(kept.steered[rows], nan=is_steered(problem)) > 0
    plants = np.zeros_like(kept.plants[rows])
    if feet:
        fading = (samples.weight[:, 0] < 1) & ~held
        plants = feet.plants(root, fading, steered, kept.plants[rows])
    if plan.in_place:
        root, wanted = placing.on_the_spot(source, root), track[rows]
        wanted[:, 2] = root[:, 2] + floor.wrapped(wanted[:, 2] - root[:, 2])
        root = rejoined(root, wanted, is_kept, 2 * placing.SWAY_SECONDS * problem.fps)
    if plan.ground and plan.whole_body:
        terrain = survey(source, plan.ground, frames, legs.points, plants, root, kept.level[rows])
    bend = posture.bends(anatomy, frames, root, gait.steps[rows, 2].cumsum(), gait.girth)
    bend *= steered & bool(feet)
    points = stand(source, frames, legs, plants, terrain, held, steered, bend)
    rise = terrain.rise if terrain else np.zeros(len(rows))
    pose = placing.placed(source, frames, root, rise, plan.in_place)[keyed]
    found = []
    if over := plan.layers:
        grips = holding(source, over.body, samples[keyed], root[keyed], rise[keyed], plan.start)
        over = replace(over, layers=(*grips, *over.layers))
        found = lay_over(source, over, pose, root[keyed], plan.start)
    if loop:
        stays = problem.settings.travel == "stay" or plan.in_place or not source.travels
        placing.close_loop(source, pose, travels_on=not stays)
    if plan.undoing is not None and not plan.in_place:
        anatomy.layout.skeleton.move(pose, plan.undoing[: count + loop])

    made = Performance.blank(count + loop, len(anatomy.limbs))
    made.root[:], made.level[:] = root[keyed], source.floor + rise[keyed]
    made.steered[:], made.plants[:] = steered[keyed], plants[keyed]
    made.hips[:, :3] = floor.to_world(made.root, hips[0][:, None].astype(float))[:, 0]
    made.hips[:, 3:] = rotations.product(rotations.about(rotations.UP, made.root[:, 2]), hips[1])
    made.soles[:] = _soles(source, root, rise, points, frames.contact)[keyed]

    played, steering, slide = samples.clip[:, 0], travel.steering, None
    found += [Notice(source.tied)] if source.tied and source.travels else []
    found += notices.of_mirror(plan.clips, played[lap])
    found += notices.of_ground(terrain, lap) if terrain else []
    if feet and not plan.in_place:
        slide = feet.slide(root, points)[lap]
        found += notices.of_stuck_legs(anatomy, slide)
    if steering and not plan.in_place:
        found += notices.of_steering(problem, gait, travel, slide)
    return Baked(_tracks(plan, pose), held[keyed], made, found)


def still(source: Source, clip: int, time: float, root: Array) -> list[Track]:
    """One pose of the source, standing at `root`."""
    one = np.ones((1, 1))
    frames = source.table.mix(Samples(np.full((1, 1), clip), time * one, one, one))
    return source.anatomy.layout.tracks(
        placing.placed(source, frames, root[None], 0 * one[0], False)
    )


def _mixed(plan: BakePlan, samples: Samples, rows: Array) -> tuple[Frames, Array]:
    """The frames that some laps of samples play, with the pins put in, and a flag for those."""
    problem, source, table = plan.problem, plan.source, plan.source.table
    if samples.clip.max() >= len(plan.source.clips):
        table = table.joined([extra.table for extra in plan.extras])
    frames = table.mix(samples[rows])
    # A pair's hands would part if each body's pose were scaled.
    if not source.is_duet and ((gain := liveliness.gains(samples, problem)[rows]) != 1).any():
        liveliness.scale(source.anatomy, frames, gain, source.survey)
    if (angle := liveliness.breaths(samples, problem, plan.start)[rows]).any():
        liveliness.breathe(source.anatomy, frames, angle, source.front)
    exact = [(pin.frame, _pinned_frames(plan, pin)) for pin in problem.pins]
    laps = range(0, len(rows), problem.frames)
    pins = [(lap + at, pinned) for lap in laps for at, pinned in exact]
    return frames, pinning.hold(frames, pins, problem.fps)


def _soles(source: Source, root: Array, rise: Array, points: Array, contact: Array) -> Array:
    """`Performance.soles`, from the contact points as they are seen from the root."""
    world, anatomy = floor.to_world(root, points.astype(float)), source.anatomy
    soles = np.full((len(root), len(anatomy.limbs), 3), np.nan)
    for foot, columns in enumerate(anatomy.limb_points):
        down = smooth(contact[:, columns].max(1), ROLL_SECONDS * anatomy.fps) > 0.5
        stood = world[down][:, columns]
        soles[down, foot] = np.c_[stood[..., :2].mean(1), stood[..., 2].min(1) + rise[down]]
    return soles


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
    source: Source, problem: Problem, gait: Gait, feet: FootLocking | None, rows: Array, margin: int
) -> tuple[Array, RootMotion]:
    """The body's placement in the world in each row, and the travel that gives it."""
    units = source.anatomy.units

    def in_world(travel: RootMotion) -> Array:
        track = floor.track(travel.steps[rows] * units)
        start, origin = source.start, heading.setting_off(track[margin:], problem.fps)
        if travel.first is not None:
            start, origin = travel.first * units, track[margin]
        return floor.moved(start, floor.between(origin, track))

    if not is_steered(problem):
        travel = root_motion_of(gait, problem)
        return feet.steadied(in_world(travel)) if feet else in_world(travel), travel
    if feet:  # Before steering, or the root would take it for slip and undo it.
        root = feet.steadied(in_world(RootMotion(gait.steps))) / units
        steps = np.concatenate([gait.steps[:1], floor.between(root[:-1], root[1:])])
        gait = replace(gait, steps=steps[margin : margin + problem.frames])
    travel = root_motion_of(gait, problem)
    return in_world(travel), travel


def _pinned_frames(plan: BakePlan, pin: Pin) -> Frames:
    source, clip = plan.source, pin.clip
    if clip >= len(source.clips):
        source, clip = plan.extras[clip - len(source.clips)], 0
    time = pin.time + np.arange(pin.length)[:, None] / plan.problem.fps
    return source.table.mix(
        Samples(np.full(time.shape, clip), time, np.ones_like(time), np.ones_like(time))
    )
