"""Reads everything that a solve and its bake need out of Blender."""

import json
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..blender.animation.owners import owners_of
from ..blender.controls.kind import ControlContext, Reading
from ..blender.properties.access import setup_of
from ..blender.properties.settings import BAKE_SETTINGS, Settings, Snapshot, snapshot
from ..blender.properties.setup import Setup
from ..blender.properties.take import Take
from ..blender.stubs import armature_of, fps_of
from ..blender.write.carry import EarlierTake, added_channels
from ..core import limits
from ..core.bake.bake import BakePlan
from ..core.body.source import Source
from ..core.edit import transitions
from ..core.errors import MammError
from ..core.maths import rotations
from ..core.maths.series import Array
from ..core.model import memory
from ..core.model.control import Signal
from ..core.model.edit import Edit
from ..core.model.motion import RATE
from ..core.model.problem import Problem
from ..core.travel import timetable
from ..worker import wire
from .hand_keys import hand_keyed
from .inputs.clips import Clips
from .inputs.dancing import accompanied
from .inputs.directions import Directions, directions_of, ground_under, with_target
from .inputs.keyframes import resolve_keyframes
from .inputs.obstacles import obstacle
from .inputs.pins import check_reach, marked_pins, resolve_pins, stored_pins
from .inputs.sources import capture_source
from .locks import with_locks
from .record import Played, stored_moves
from .redo import Redo
from .rejoining import following


@dataclass(frozen=True)
class Request:
    """One Align. It holds no Blender data, so an undo during the solve does it no harm."""

    owners: tuple[int, ...]
    """The session ids of the rig and its companions."""
    plan: BakePlan
    start: int
    name: str
    settings: Snapshot
    pins: list[Snapshot]
    stroke: Array | None
    """For a sketch, its point in each frame, in the drawing's own space."""
    directions: str
    """As a take stores them."""
    kept: tuple[Array, Played] | None = None
    """For a redo, a flag for each frame that stays, and what the take played."""
    earlier: EarlierTake | None = None
    """The take whose hand-made keys are carried into the new one."""
    digest: str = ""
    """Of its problem, without pins, locks and seed. A redo and a bake pass on their take's."""
    locked: Array | None = None
    """A flag for each frame that a locked move has."""
    by_hand: Array | bool = False
    """For a redo, a flag for each frame that stays and has been keyed by hand."""

    @property
    def is_bake(self) -> bool:
        """Whether it bakes a take again, from that take's own source."""
        return bool(self.earlier and not self.kept)

    @property
    def problem(self) -> Problem:
        """What the worker is sent."""
        return self.plan.problem

    def changed(self, problem: Problem) -> "Request":
        """The same request, for another problem with the same clips."""
        return replace(self, plan=replace(self.plan, problem=problem))

    def with_seed(self, seed: int) -> "Request":
        """The same request, as if the panel had another seed."""
        problem = replace(self.problem, settings=replace(self.problem.settings, seed=seed))
        return replace(self.changed(problem), settings=self.settings | {"seed": seed})


def prepare(scene: Scene, rig: Object) -> Request:
    """The request that a rig's settings make."""
    setup = setup_of(rig)
    plan, reading, directions = _read(scene, rig, setup.asked_frames)
    clips, asked = Clips(rig, plan.source, plan.in_place), marked_pins(scene, rig)
    pins = resolve_pins(asked, clips, reading.frames)
    check_reach(asked, pins, clips, len(reading.frames) * setup.loop)
    problem, locked = with_locks(replace(plan.problem, pins=pins), clips, reading.frames)
    return Request(
        owners=_uids(rig),
        digest=wire.digest(replace(plan.problem, settings=replace(plan.problem.settings, seed=0))),
        locked=locked,
        plan=_with_clips(plan, problem, clips),
        start=reading.frames.start,
        name=_name(setup, plan.source, reading),
        settings=snapshot(setup),
        pins=[pinned.snapshot() for pinned in asked],
        stroke=_stroke(setup, reading),
        directions=directions.stored(),
    )


def prepare_redo(scene: Scene, rig: Object, take: Take, spans: list[range]) -> Request:
    """The request to solve some frames of a take again, and keep the rest."""
    setup, redo = setup_of(rig), Redo(take, spans, marked_pins(scene, rig))
    plan, reading, directions = _read(scene, rig, take.frames)
    clips = Clips(rig, plan.source, plan.in_place)
    inside = list(filter(redo.contains, redo.marked))
    outside = [
        pinned
        for pinned in stored_pins(take)
        if not redo.is_redone[pinned.frame - take.frame_start :][: pinned.length].any()
    ]
    pins = redo.pins(inside, clips)
    # The body sets off from where the take's first frame has it.
    start = clips.extras[0].start if not redo.is_redone[0] and clips.extras else None
    earlier = redo.earlier(clips)
    problem = replace(
        plan.problem,
        settings=replace(plan.problem.settings, seed=setup.seed + len(setup.takes)),
        pins=pins,
        way=redo.way(plan.problem, pins, clips),
        decided=redo.decided(plan.problem, clips, pins),
        unlike=tuple(move for moves in earlier for move in moves),
    )
    problem, locked = with_locks(problem, clips, take.frames)
    return Request(
        owners=_uids(rig),
        plan=replace(_with_clips(plan, problem, clips), start=start),
        start=take.frame_start,
        name=f"{_name(setup, plan.source, reading)[:40]} {spans[0][0]}-{spans[-1][-1]}",
        settings=snapshot(setup),
        pins=[pinned.snapshot() for pinned in sorted(inside + outside, key=lambda p: p.frame)],
        stroke=_stroke(setup, reading),
        directions=directions.stored(),
        kept=(~redo.is_redone, Played.of_take(take)),
        earlier=earlier_take(rig, take, plan.source, setup),
        locked=locked,
        digest=take.digest,
        by_hand=hand_keyed(take, plan.source.anatomy.layout) & ~redo.is_redone,
    )


def prepare_bake(scene: Scene, rig: Object, take: Take) -> tuple[Request, Edit]:
    """The request and the edit that bake a take's moves again, with the panel's bake settings."""
    setup, stroke = setup_of(rig), take.arrays()["stroke"]
    plan, clips, edit = reopened(scene, rig, take, setup)
    request = Request(
        owners=_uids(rig),
        plan=following(plan, take, clips),
        start=take.frame_start,
        name=take.action.name,
        settings=snapshot(take.settings) | {name: snapshot(setup)[name] for name in BAKE_SETTINGS},
        pins=[pinned.snapshot() for pinned in stored_pins(take)],
        stroke=stroke if len(stroke) else None,
        directions=take.directions,
        earlier=earlier_take(rig, take, plan.source, setup),
        digest=take.digest,
        locked=take.locked_frames(),
    )
    return request, edit


def reopened(
    scene: Scene, rig: Object, take: Take, baking: Settings
) -> tuple[BakePlan, Clips, Edit]:
    """A take's edit, its clips, and the plan that bakes it with the bake settings of `baking`."""
    directions, frames = Directions.of_stored(take.directions), take.frames
    source, panel = capture_source(scene, rig, settings=take.settings), baking.for_solver()
    source = source.travelling if take.settings.from_feet or directions.need_travel else source
    settings = replace(take.settings.for_solver(), travel=panel.travel, radius=panel.radius)
    problem = Problem(source.motions, None, len(frames), source.anatomy.fps, settings)
    plan = _plan(scene, baking, source, problem, directions, frames)
    clips = Clips(rig, source, plan.in_place)
    problem = replace(plan.problem, pins=resolve_pins(stored_pins(take), clips, frames))
    moves = list(stored_moves(take, clips))
    plan = _with_clips(plan, problem, clips)
    return plan, clips, transitions.fitted(moves, plan.problem)


def _read(scene: Scene, rig: Object, frames: range | None) -> tuple[BakePlan, Reading, Directions]:
    """The source, the control and the directions, over some frames or over their own."""
    if reason := obstacle(scene, rig):
        raise MammError(reason)
    if frames is not None:
        limits.check_result(len(frames), fps_of(scene))
    setup = setup_of(rig)
    source, settings = capture_source(scene, rig), setup.for_solver()
    directions = directions_of(scene, rig)
    source = source.travelling if setup.from_feet or directions.need_travel else source
    usual = directions.natural_frames(scene, source) if frames is None else None
    context = ControlContext(scene, rig, source, frames, usual)
    reading = accompanied(setup.kind.read(context), setup, context)
    size = len(reading.frames) * len(armature_of(rig).bones)
    limits.check(size, limits.BONE_FRAMES, "bones times frames", "Align it in parts.")
    problem = Problem(
        source.motions,
        reading.control,
        len(reading.frames),
        source.anatomy.fps,
        settings,
        keyframes=resolve_keyframes(rig, source, reading),
        decided=reading.decided,
    )
    if settings.method == "blend":
        limits.check_blend(sum(len(clip) for clip in source.motions if clip.weight), problem.rows)
    layout = source.anatomy.layout
    curves = int(layout.keyed.sum()) + len(layout.extras) + len(layout.switches)
    memory.check(
        memory.to_solve(problem) + memory.to_bake(problem, len(layout.keyed), curves),
        "Ask for fewer takes or frames, or shorten the source.",
    )
    if settings.loop and problem.rows < settings.patch:
        shortest = int(np.ceil(settings.patch * problem.fps / RATE))
        raise MammError(f"A loop needs at least {shortest} frames. Set a longer length.")
    directions = with_target(directions, scene, rig, reading.frames)
    return _plan(scene, setup, source, problem, directions, reading.frames), reading, directions


def _plan(
    scene: Scene,
    setup: Settings,
    source: Source,
    problem: Problem,
    directions: Directions,
    frames: range,
) -> BakePlan:
    problem = replace(problem, way=directions.way(source, frames.start))
    timetable.check_way(problem, frames.start)
    bones = setup.baked.names()
    if bones == ():
        raise MammError("No bones are chosen for baking. Choose some, or bake them all.")
    # Blend is the published method, and its mixed poses have no contacts to hold.
    planted = setup.plant_feet and problem.settings.method == "sharp"
    ground = ground_under(scene, setup.ground, directions)
    plan = BakePlan(source, problem, plant_feet=planted, bones=bones, ground=ground)
    if (directions or ground) and not plan.whole_body:
        raise MammError(
            "The bones chosen for baking do not carry the body, so it cannot keep to a route, a "
            "place or the ground. Bake them all."
        )
    return plan


def _with_clips(plan: BakePlan, problem: Problem, clips: Clips) -> BakePlan:
    return replace(plan, problem=replace(problem, clips=clips.motions), extras=tuple(clips.extras))


def _uids(rig: Object) -> tuple[int, ...]:
    return tuple(owner.session_uid for owner in owners_of(rig))


def _name(setup: Setup, source: Source, reading: Reading) -> str:
    route = setup.route if setup.control == "NONE" else None
    return f"{source.clips[0].action[:30]} {(route.name if route else reading.name)[:24]}"


def _stroke(setup: Setup, reading: Reading) -> Array | None:
    if setup.control != "SKETCH" or not isinstance(reading.control, Signal):
        return None
    to_drawing = np.array(setup.sketch.object.matrix_world.inverted_safe())
    return rotations.apply(to_drawing, reading.control.values)


def earlier_take(rig: Object, take: Take, source: Source, baking: Settings) -> EarlierTake:
    """What a bake with some settings must know of a take, to keep the user's keys on it."""
    resting = json.loads(setup_of(rig).resting)
    added = added_channels(source.anatomy.layout, resting, baking.baked.names())
    return EarlierTake(take.action.session_uid, take.frames, take.settings.loop, added)
