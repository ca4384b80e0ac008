"""What each button asks for: an Align, a redo, another length, or a bake."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ..blender import fps_of, object_of, setup_of
from ..blender.properties import Settings, Take
from ..core import limits
from ..core.edit.diff import PIN_SECONDS, SETTLING_SECONDS, Remake, between_transitions
from ..core.errors import MammError, listed
from ..core.maths import Array, reframed, runs
from ..core.model import Move, cropped, runs_of
from . import reading, record
from .cast.members import with_cast
from .earlier import Earlier
from .inputs.directions import Directions, left_behind, with_handles
from .inputs.pins import Pinned, marked_pins
from .request import Request
from .update import changes, updating

MOST_EARLIER = 8
"""How many earlier answers a redo is steered away from. More would leave it nothing good."""
NEAR = 1e-3
"""In body heights: a route or a handle that is this near where it was has not moved."""


def align(scene: Scene, rig: Object, is_pressed: bool = False) -> Request:
    """The panel's request. It keeps what a change since the take that plays has left untouched.

    With nothing changed, a script gets what its seed gives, and a press gets another take.
    """
    request, setup = reading.from_panel(scene, rig), setup_of(rig)
    take, source = setup.active_take, request.plan.source
    earlier = Earlier(take, source) if take else None
    remake = np.full(len(request.frames), Remake.MOVES)
    if earlier and earlier.take.moves and not is_made_from(earlier, request):
        remake = changes(request, earlier)
    if (remake < Remake.MOVES).any():
        request = _named(request, np.array(request.frames)[remake == Remake.MOVES].tolist())
    elif is_pressed and setup.seed_is_used:
        alike = (t for t in setup.takes if t.settings.seed == setup.seed)
        if any(is_made_from(Earlier(t, source), request) for t in alike):
            request = request.with_seed((setup.seed + setup.take_count) % limits.SEEDS)
    request = updating(request, earlier, remake) if earlier else request
    return with_cast(scene, request, setup, setup)


def is_made_from(earlier: Earlier, request: Request) -> bool:
    """Whether a take's inputs are a request's."""
    return earlier.inputs(request.plan).digest == request.inputs.digest


def bake_again(scene: Scene, take: Take) -> Request:
    """The request to bake a take's moves with the panel's bake settings, on the take's own way."""
    setup = setup_of(object_of(take))
    earlier = reading.opened(scene, take, setup)
    directions = earlier.first_directions
    request = reading.from_take(scene, earlier, take.frames, directions, earlier.pins, setup)
    remake = np.maximum(changes(request, earlier), Remake.KEYS)
    request = replace(request, remarks=_off_the_way(scene, earlier, directions))
    return with_cast(scene, updating(request, earlier, remake), take.settings, setup)


def as_it_is(scene: Scene, take: Take) -> tuple[Request, Earlier]:
    """The request that a change of a take's own moves starts from."""
    earlier = reading.opened(scene, take)
    directions = earlier.directions
    request = reading.from_take(scene, earlier, take.frames, directions, earlier.pins)
    return _in_place(scene, request, earlier), earlier


def layered(scene: Scene, take: Take, layering: Settings) -> tuple[Request, Earlier]:
    """The request to give a take the layers of some settings, in place."""
    earlier = reading.opened(scene, take)
    directions = earlier.directions
    request = reading.from_take(
        scene, earlier, take.frames, directions, earlier.pins, layering=layering
    )
    request = _in_place(scene, request, earlier)
    return updating(request, earlier, changes(request, earlier)), earlier


def _in_place(scene: Scene, request: Request, earlier: Earlier) -> Request:
    remarks, is_cast = (
        _remarks(scene, earlier, earlier.directions),
        earlier.take.leading != earlier.take,
    )
    return replace(request, into="base", remarks=remarks, is_cast=is_cast)


def redo(scene: Scene, take: Take, asked: range) -> Request:
    """The request to search some frames of a take again. Those past an end make it longer."""
    if not asked:
        raise MammError("The range is empty. Move its end later.")
    frames = range(min(asked.start, take.frames.start), max(asked.stop, take.frames.stop))
    request, earlier, remake = _over(scene, take, frames, asked)
    setup = setup_of(earlier.rig)
    # The panel says how many takes are made at once, and on which device.
    panel = setup.for_solver()
    seed = take.settings.seed + len(setup.takes)
    settings = replace(request.problem.settings, seed=seed, takes=panel.takes, device=panel.device)
    others = [other for other in setup.takes if other.frames == frames and other != take]
    spans = runs(remake == Remake.MOVES)
    played = (_played(other, request) for other in (*others[1 - MOST_EARLIER :], take))
    unlike = [move for moves in played for move in cropped(moves, spans)]
    request = request.changed(replace(request.problem, settings=settings, unlike=tuple(unlike)))
    request = updating(_named(request, asked), earlier, remake)
    return with_cast(scene, request, take.settings, take.settings)


def resize(scene: Scene, take: Take, frames: range) -> Request:
    """The request to give a take other frames, in place. Those that it keeps stay as they are."""
    if len(frames) < 2 or frames.start >= take.frames.stop or frames.stop <= take.frames.start:
        raise MammError("That leaves nothing of the take. Keep two of its frames or more.")
    seam = round(PIN_SECONDS * take.settings.loop * (frames != take.frames) * fps_of(scene))
    asked = range(max(min(frames.stop, take.frames.stop) - seam, frames.start + 2), frames.stop)
    request, earlier, remake = _over(scene, take, frames, asked if seam else range(0))
    device = setup_of(earlier.rig).for_solver().device
    settings = replace(request.problem.settings, takes=1, device=device)
    request = request.changed(replace(request.problem, settings=settings))
    request = updating(replace(request, into="base"), earlier, remake)
    return with_cast(scene, request, take.settings, take.settings)


def _over(scene: Scene, take: Take, frames: range, asked: range) -> tuple[Request, Earlier, Array]:
    """A take's request for some frames, and their `Remake`. New ones and `asked` are searched."""
    loop = take.settings.loop
    if loop and frames.start != take.frame_start:
        raise MammError("A loop keeps its first frame. Change its end instead.")
    earlier = reading.opened(scene, take)
    is_new = ~np.isin(frames, take.frames)
    searched = np.isin(frames, asked) | is_new
    # In the searched frames, pins and places are as their markers and handles now have them.
    marked = [p for p in marked_pins(scene, earlier.rig) if _rows(p, frames, searched).all()]
    own = [p for p in earlier.pins if _rows(p, frames, ~searched).all()]
    pins = sorted(marked + own, key=lambda pin: pin.frame)
    directions = earlier.directions.reframed(take.frames, frames)
    if frames != take.frames and directions.route is not None and not (searched & ~is_new).any():
        directions = replace(directions, has_left=True)
    moved = with_handles(directions, np.array(frames)[searched])
    request = reading.from_take(scene, earlier, frames, moved, pins, searched=searched)
    own_inputs = replace(request.inputs, root=earlier.inputs(request.plan).root)
    request = replace(request, inputs=own_inputs, remarks=_remarks(scene, earlier, moved))
    inside = reframed(searched, frames, take.frames, False)
    by = take.frame_start - frames.start
    spans = tuple((name, start - by, stop - by) for name, start, stop in request.inputs.pins)
    inside = between_transitions(inside, earlier.edit, spans, loop and frames == take.frames)
    searched = reframed(inside, take.frames, frames, True)
    remake = np.maximum(changes(request, earlier), searched * Remake.MOVES)
    if loop and frames != take.frames:  # Its opening is reached from another move now.
        opening = remake[: round(SETTLING_SECONDS * request.problem.fps)]
        opening[:] = np.maximum(opening, Remake.ROOT)
    return request, earlier, remake


def _rows(pin: Pinned, frames: range, flags: Array) -> Array:
    """Some flags, in a pin's frames. Those outside the take's are false."""
    return reframed(flags, frames, range(pin.frame, pin.frame + pin.length), False)


def _remarks(scene: Scene, earlier: Earlier, directions: Directions) -> tuple[str, ...]:
    """What has changed under a take. An action with another timing is refused."""
    changed = earlier.changed_actions()
    if retimed := [name for name, lasts_as_long in changed if not lasts_as_long]:
        raise MammError(
            f"{listed(retimed)} is longer or shorter than when this take was made, so its moves "
            "may be other poses now. Press Bake Again to use them as they are, or Align."
        )
    names = listed(name for name, _ in changed)
    remarks = (f"{names} has changed, so its moves were baked again.",) * bool(changed)
    return remarks + _off_the_way(scene, earlier, directions)


def _off_the_way(scene: Scene, earlier: Earlier, directions: Directions) -> tuple[str, ...]:
    route = earlier.take.settings.route if directions.is_drawn else None
    names = left_behind(directions, route, scene, NEAR * earlier.source.anatomy.height)
    line = f"{listed(names)} is now elsewhere, and this take does not follow it. Align to follow."
    return (line,) * bool(names)


def _named(request: Request, frames: Sequence[int]) -> Request:
    """The request, to be named after the frames that it searches, if any."""
    return replace(request, searched=range(frames[0], frames[-1] + 1) if frames else None)


def _played(take: Take, request: Request) -> tuple[Move, ...]:
    """What a take plays of a request's source."""
    played = record.stored_played(take).reframed(take.frames, request.frames)
    uids = np.array([*(used.uid for used in played.actions), 0])[played.action]
    numbers, times = np.full(len(uids), -2), np.zeros(len(uids))
    for number, clip in enumerate(request.plan.source.clips):
        here = (uids == clip.action_uid) & (played.mirrored == clip.mirrored)
        here &= (played.frame >= clip.first) & (played.frame <= clip.last)
        numbers[here], times[here] = number, (played.frame[here] - clip.first) / request.problem.fps
    return tuple(move for move in runs_of(numbers, times) if move.clip >= 0)
