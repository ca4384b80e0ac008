"""Sums up what a request is made from, for `diff` to compare."""

from dataclasses import replace

import numpy as np

from ..blender.controls.kind import Reading
from ..blender.properties import Settings
from ..blender.properties.source import NamedMove
from ..core.bake.bake import BakePlan
from ..core.edit.diff import Inputs, Reach
from ..core.maths import Array, rotations, runs
from ..core.memo import digest
from ..core.model import Keyframe, Labels, Problem, Signal, Sound
from .inputs.directions import Directions
from .inputs.sources import left_out

KEYFRAME_REACH = 0.2
"""A handle bears on the stroke this near it, as a share of the stroke's size."""
HIT_SECONDS = 1.5
"""A hit bears on this long before it and after it: room for a move that suits it."""


def with_baking(
    inputs: Inputs, own: Settings, baking: Settings, directions: Directions, frames: range
) -> Inputs:
    """Some inputs, with those that settings give a bake. A loop's track is for its frames alone."""
    bones, travel = baking.baked.names(), (baking.root, baking.root == "STAY" and baking.radius)
    return replace(
        inputs,
        root=digest(travel, own.from_feet, own.loop and frames, bones, directions.stored()),
        plants=digest(baking.plant_feet, baking.feet.names()),
        keys=digest(baking.thin and baking.tolerance),
    )


def with_scene(inputs: Inputs, plan: BakePlan) -> Inputs:
    """Some inputs, with a plan's ground, its pins and its layers."""
    pins = []
    for pin in plan.problem.pins:
        clip = plan.clips[pin.clip]
        pose = clip.version, clip.mirrored, round(clip.first + pin.time * plan.problem.fps)
        pins.append((digest(pose), pin.frame, pin.frame + pin.length))
    ground = digest(plan.ground.triangles) if plan.ground else ""
    layers = []
    for order, layer in enumerate(plan.layers.layers if plan.layers else ()):
        said = [value for name, value in vars(layer).items() if name != "clip"]
        frames = layer.frames.start - plan.start, layer.frames.stop - plan.start
        layers.append((digest(order, type(layer).__name__, said), *frames))
    return replace(inputs, ground=ground, pins=tuple(pins), layers=tuple(layers))


def of_search(settings: Settings, plan: BakePlan, reading: Reading, way: Directions) -> Inputs:
    """The inputs that choose the moves."""
    problem, control = plan.problem, reading.control
    signal = Inputs().signal
    whole: object = control
    if isinstance(control, Sound):
        # The clips' numbers change as stretches are left out, and so stay out of these.
        tempos = settings.sound.dance_tempo, [clip.tempo for clip in settings.clips]
        whole = replace(control, labels=None, dancing=replace(control.dancing, tempos=())), tempos
    elif isinstance(control, Signal):
        whole, signal = None, signal if isinstance(control, Labels) else control.values
    if settings.labels_in_force():
        signal = _labels(settings, reading)
    solver = replace(problem.settings, seed=0, takes=1, device="auto")
    if solver.travel != "stay":  # The others differ only in the bake.
        solver = replace(solver, travel="free", radius=0)
    timing = reading.frames, problem.fps, settings.control
    versions = {clip.action_uid: clip.version.digest for clip in plan.source.clips}
    named = [m for m in settings.named_moves if m.action and m.action.session_uid in versions]
    reach = round(HIT_SECONDS * problem.fps)
    return Inputs(
        moves=digest(plan.source.digest, solver, timing, settings.from_feet, whole, way.stored()),
        seed=problem.settings.seed,
        signal=signal.astype(np.float32),
        is_sketch=settings.control == "SKETCH",
        energy=energy(problem),
        keyframes=(
            *(reach for key in problem.keyframes for reach in _reach(key, plan, signal)),
            *(("hit", hit - reach, hit + reach) for hit in problem.hits),
            *((digest(_frames_of(m, versions)), 0, problem.frames) for m in named if m.favoured),
        ),
        left_out=(
            *(
                (versions.get(clip.action.session_uid, ""), first, last + 1)
                for clip in settings.clips
                for first, last in left_out(clip)
            ),
            *(_frames_of(move, versions) for move in named if move.banned),
        ),
    )


def _frames_of(move: NamedMove, versions: dict[int, str]) -> Reach:
    return versions[move.action.session_uid], move.start, move.end + 1


def energy(problem: Problem) -> Array:
    """`Inputs.energy`."""
    return Inputs().energy if problem.energy is None else problem.energy


def _labels(settings: Settings, reading: Reading) -> Array:
    """A number for what the labels say in each frame."""
    frames, signal = reading.frames, np.zeros((len(reading.frames), 1))
    for label in settings.labels_in_force():
        binding = label.name, label.action and label.action.name, label.mode, label.use_source_range
        rows = slice(max(label.start - frames.start, 0), max(label.end + 1 - frames.start, 0))
        laid = any(move.start == rows.start for move in reading.decided) and label.frames
        when = laid if label.mode == "FILL" else label.start
        timing = label.source_start, label.source_end, when
        signal[rows] = int(digest(binding, timing, label.repeats)[:4], 16)
    return signal


def _reach(key: Keyframe, plan: BakePlan, signal: Array) -> list[Reach]:
    """The frames that a keyframe bears on: those near its handle, or else all."""
    near = np.zeros(plan.problem.frames, bool)
    if key.place is not None and not key.avoid:
        near = rotations.length(signal - key.place) < KEYFRAME_REACH * np.ptp(signal, axis=0).max()
    clip = plan.clips[key.clip]
    frame = round(clip.first + key.time * plan.problem.fps)
    name = digest(clip.version, clip.mirrored, replace(key, clip=0, time=frame))
    return [(name, start, stop) for start, stop in runs(near | ~near.any())]
