"""Reads a request out of Blender: from the panel, or with a take's own settings."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ..blender import armature_of, fps_of, object_of, setup_of
from ..blender.animation import owners_of
from ..blender.controls.kind import ControlContext, Reading
from ..blender.properties import Take, hits_of
from ..blender.properties.settings import BAKE_SETTINGS, Settings, length_of, snapshot
from ..blender.read.carriage import undoing
from ..core import limits, model
from ..core.bake.bake import BakePlan
from ..core.body.source import Source
from ..core.errors import MammError
from ..core.maths import Array, rotations
from ..core.memo import digest
from ..core.model import RATE, Problem, Signal, memory
from ..core.travel import gait, timetable
from . import digests
from .cast.staging import sections_of, staged
from .earlier import Earlier
from .inputs.clips import Clips
from .inputs.dancing import accompanied
from .inputs.directions import Directions, directions_of, ground_under, with_target
from .inputs.energy import energy_of
from .inputs.keyframes import favoured_in, resolve_keyframes
from .inputs.layers import LayerReader
from .inputs.obstacles import control_obstacle, obstacle
from .inputs.pins import Pinned, check_reach, marked_pins, resolve_pins
from .inputs.sources import capture_source
from .request import Request
from .session import session
from .tools.blocking import paced

SPEAKER_RADIUS = 0.15
"""In body heights: a shift of weight, or half a step."""
MARK_RADIUS = 0.6
"""The same for one of a group, as the search takes it. Steering then keeps to the room there is."""


def from_panel(scene: Scene, rig: Object) -> Request:
    """The request for a whole take, as a rig's settings and markers ask."""
    if reason := obstacle(scene, rig):
        raise MammError(reason)
    with paced(scene, rig):
        return _from_panel(scene, rig)


def _from_panel(scene: Scene, rig: Object) -> Request:
    setup, frames = setup_of(rig), setup_of(rig).asked_frames
    if frames is not None:
        limits.check_result(len(frames), fps_of(scene))
    directions = directions_of(scene, rig)
    source = travelling(capture_source(scene, rig), setup, directions)
    usual = directions.natural_frames(scene, source) if frames is None else None
    reading = _reading(ControlContext(scene, rig, source, session.memos, frames, usual), setup)
    directions = with_target(directions, scene, rig, reading.frames)
    staging = staged(scene, setup, source, reading.frames, directions)
    directions, pins = staging.directions[0], marked_pins(scene, rig)
    request = _request(scene, setup, setup, source, reading, directions, pins, True, setup)
    request = _with_energy(request, energy_of(scene, reading))
    inputs = digests.of_search(setup, request.plan, reading, directions)
    if others := setup.cast.others():
        relating = sections_of(setup, reading.frames), setup.cast.delay, [o.name for o in others]
        inputs = replace(inputs, moves=digest(inputs.moves, relating, staging))
    inputs = digests.with_baking(inputs, setup, setup, directions, reading.frames)
    inputs = digests.with_scene(inputs, request.plan)
    return replace(request, inputs=inputs, is_from_panel=True, staging=staging)


def opened(scene: Scene, take: Take, baking: Settings | None = None) -> Earlier:
    """A take, beside its own source. That has the feet of `baking`, if not the take's."""
    directions = Directions.of_stored(take.directions)
    leading, rig = take.leading.settings, object_of(take)
    source = capture_source(scene, rig, settings=leading, baking=baking or leading)
    return Earlier(take, travelling(source, take.settings, directions))


def from_take(
    scene: Scene,
    earlier: Earlier,
    frames: range,
    directions: Directions,
    pins: list[Pinned],
    baking: Settings | None = None,
    searched: Array | None = None,
    layering: Settings | None = None,
) -> Request:
    """The request for some frames with a take's settings, but for the bake settings of `baking`.

    Those that are `searched` have the energy that the scene has now. The layers are those of
    `layering`, if that is given.
    """
    take, searching, source = earlier.take, earlier.take.settings, earlier.source
    reading, baking = Reading(None, frames, ""), baking or searching
    limits.check_result(len(frames), fps_of(scene))
    searches = searched is not None and bool(searched.any())
    if searches and (missing := control_obstacle(scene, searching)):
        raise MammError(f"What this take follows has gone. {missing}")
    is_resized = frames != take.frames
    searches = searches or (is_resized and not control_obstacle(scene, searching))
    if searches:
        context = ControlContext(scene, earlier.rig, source, session.memos, frames)
        reading = _reading(context, searching)
    request = _request(
        scene, searching, baking, source, reading, directions, pins, searches, layering or baking
    )
    energy = earlier.energy(frames)
    if searches and searched is not None:
        energy = np.where(searched, energy_of(scene, reading), energy)
    request = _with_energy(request, energy)
    if is_resized:  # So that a later Align of these frames sees only what has changed since.
        inputs = digests.of_search(searching, request.plan, reading, directions)
        request = replace(request, settings=request.settings | length_of(frames))
    else:
        inputs = replace(earlier.inputs(request.plan), energy=digests.energy(request.problem))
    inputs = digests.with_baking(inputs, searching, baking, directions, frames)
    return replace(request, inputs=digests.with_scene(inputs, request.plan))


def _with_energy(request: Request, energy: Array) -> Request:
    is_asked = (energy != 1).any()
    return request.changed(replace(request.problem, energy=energy if is_asked else None))


def travelling(source: Source, settings: Settings, directions: Directions) -> Source:
    """A source whose cycles on the spot go somewhere, if that is asked of them."""
    travels = settings.from_feet or directions.need_travel or bool(settings.cast.formations)
    return source.travelling if travels else source


def _reading(context: ControlContext, settings: Settings) -> Reading:
    return accompanied(settings.kind.read(context), settings, context)


def _request(
    scene: Scene,
    searching: Settings,
    baking: Settings,
    source: Source,
    reading: Reading,
    directions: Directions,
    asked: list[Pinned],
    searches: bool,
    layering: Settings,
) -> Request:
    rig, frames = object_of(searching), reading.frames
    size = len(frames) * len(armature_of(rig).bones)
    limits.check(size, limits.BONE_FRAMES, "bones times frames", "Align it in parts.")
    clips = Clips(rig, source)
    problem = Problem(
        source.motions,
        reading.control,
        len(frames),
        source.anatomy.fps,
        _solver_settings(searching, baking, source, directions),
        pins=resolve_pins(asked, clips, frames),
        keyframes=resolve_keyframes(searching, source, reading) if searches else (),
        decided=reading.decided,
        trajectory=directions.trajectory(source, frames.start),
        favoured=favoured_in(searching, source),
        hits=tuple(m.frame - frames.start for m in hits_of(scene, rig) if m.frame in frames),
    )
    if searches:
        _check_size(problem, source)
        check_reach(asked, problem.pins, clips, len(frames) * searching.loop)
    timetable.check_way(problem, frames.start)
    bones = baking.baked.names()
    if bones == ():
        raise MammError("No bones are chosen for baking. Choose some, or bake them all.")
    # Blend is the published method, and its mixed poses have no contacts to hold.
    planted = baking.plant_feet and problem.settings.method == "sharp"
    ground = ground_under(scene, baking.ground, directions)
    undone = undoing(rig, source.anatomy.layout, frames, setup_of(rig).rest_values())
    layers = LayerReader(scene, layering, source, frames, searching.loop)
    plan = BakePlan(
        source,
        problem,
        plant_feet=planted,
        bones=bones,
        ground=ground,
        undoing=undone,
        start=frames.start,
        layers=layers.read(),
    )
    if (directions or ground) and not plan.whole_body:
        raise MammError(
            "The bones chosen for baking do not carry the body, so it cannot keep to a route, a "
            "place or the ground. Bake them all."
        )
    settings = snapshot(searching) | snapshot(baking, BAKE_SETTINGS) | layers.snapshot()
    route = searching.route if searching.control == "NONE" else None
    return Request(
        owners=tuple(owner.session_uid for owner in owners_of(rig)),
        plan=clips.planned(plan, problem),
        frames=frames,
        name=f"{source.clips[0].action[:30]} {(route.name if route else reading.name)[:24]}",
        settings=settings,
        pins=[pinned.snapshot() for pinned in asked],
        directions=directions,
        stroke=_stroke(searching, reading),
    )


def _solver_settings(
    searching: Settings, baking: Settings, source: Source, directions: Directions
) -> model.Settings:
    """A speaker stands on one spot, unless it is told where to go, or can do nothing but walk."""
    settings, panel = searching.for_solver(), baking.for_solver()
    if directions.home:
        return replace(settings, travel="stay", radius=MARK_RADIUS)
    speaks = searching.control == "SOUND" and searching.sound.speech and source.travels
    is_free = panel.travel == "free" and not directions.need_travel
    if speaks and is_free and not all(map(gait.walks, source.motions)):
        return replace(settings, travel="stay", radius=SPEAKER_RADIUS)
    return replace(settings, travel=panel.travel, radius=panel.radius)


def _check_size(problem: Problem, source: Source) -> None:
    settings, layout = problem.settings, source.anatomy.layout
    if settings.method == "blend":
        limits.check_blend(problem.samples, problem.rows)
    curves = int(layout.keyed.sum()) + len(layout.extras) + len(layout.switches)
    needed = memory.to_solve(problem) + memory.to_bake(problem, len(layout.keyed), curves)
    memory.check(needed, "Ask for fewer takes or frames, or shorten the source.")
    if settings.loop and problem.rows < settings.patch:
        shortest = int(np.ceil(settings.patch * problem.fps / RATE))
        raise MammError(f"A loop needs at least {shortest} frames. Set a longer length.")


def _stroke(settings: Settings, reading: Reading) -> Array | None:
    if settings.control != "SKETCH" or not isinstance(reading.control, Signal):
        return None
    to_drawing = np.array(settings.sketch.object.matrix_world.inverted_safe())
    return rotations.apply(to_drawing, reading.control.values)
