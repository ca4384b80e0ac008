"""Live mode: aligns again after each edit, into one preview take."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene, ViewLayer

from ..blender.properties.access import pin_of, setup_of, window_state
from ..blender.properties.constraints import pins_of, places_of
from ..blender.properties.scene import WindowState, rig_of
from ..blender.properties.settings import BAKE_SETTINGS, plain, snapshot
from ..blender.redraw import redraw
from ..blender.stubs import Context, current_context
from ..core.errors import MammError, explained
from ..core.maths.series import Array
from ..core.model.edit import Edit
from ..core.model.result import Result
from . import run
from .inputs.obstacles import NO_RIG
from .locality import kept_moves, touched_frames
from .request import Request, prepare
from .tools import audition

TICK_SECONDS = 0.01
UNFORESEEN = "This update failed, and the console says why. The next edit tries again."


@dataclass
class State:
    """What live mode last did, and what it is waiting for."""

    is_stale: bool = True
    watched: object = None
    job: run.Job | None = None
    asked: Request | None = None
    """What the job was started for, before any moves were kept."""
    shown: Request | None = None
    result: Result | None = None
    is_local: bool = False
    """Whether the job keeps some of that result."""
    action: int = 0
    """The session id of the preview's action."""
    message: str = ""


state = State()


def tick() -> float | None:
    """Show a solve that has ended, and start one if anything has changed. Gives the next wait."""
    if not window_state().live:
        return None
    said = state.message
    try:
        if not audition.state.audition:
            with explained():
                _catch_up(current_context())
    except MammError as error:
        state.message = str(error)
    except Exception:  # Blender drops a timer that raises, and the panel would still say Live.
        state.message = UNFORESEEN
        if said != UNFORESEEN:
            traceback.print_exc()
    if state.message != said:
        redraw()
    return TICK_SECONDS


def stop() -> None:
    """Turn live mode off. Its last preview becomes an ordinary take."""
    if bpy.context.window_manager and window_state().live:
        window_state().live = False


def _catch_up(context: Context) -> None:
    rig = rig_of(context)
    watched = _watched(context.scene, rig)
    if watched != state.watched:
        state.watched, state.is_stale = watched, True
    if state.job and state.job.has_ended:
        _show()
    if state.is_stale and not run.state.job and not _is_finishing():
        state.message = ""
        with _unnoticed(context.view_layer):
            _start(context.scene, rig)


def _watched(scene: Scene, rig: Object | None) -> object:
    """What can change with no update from Blender: markers, and settings that a script sets."""
    if not rig:
        return None
    markers = pins_of(scene, rig) + places_of(scene, rig)
    pins = [(marker.frame, plain(pin_of(marker))) for marker in markers]
    return rig.session_uid, snapshot(setup_of(rig)), pins, scene.frame_start, scene.frame_end


@contextmanager
def _unnoticed(layer: ViewLayer) -> Iterator[None]:
    """Reading a moving object makes and removes a scene, which Blender reports as an edit."""
    layer.update()
    try:
        yield
    finally:
        layer.update()
        state.is_stale = False


def _is_finishing() -> bool:
    """A solve that is quick or well along may finish, or a steady drag would show nothing."""
    if not (job := state.job):
        return False
    is_walk = job.request.problem.way and job.request.problem.settings.method == "sharp"
    return bool(state.is_local or is_walk or job.ticket.progress > 0.3)


def _start(scene: Scene, rig: Object | None) -> None:
    if not rig:
        raise MammError(NO_RIG)
    request = prepare(scene, rig)
    problem = replace(request.problem, settings=replace(request.problem.settings, takes=1))
    request = request.changed(problem)
    if state.job:
        if state.asked and not _touched(state.asked, request).any():
            return
        state.job.cancel()
        state.job = None
    # After an undo has removed the preview, there is nothing to keep moves from.
    has_preview = any(
        t.action and t.action.session_uid == state.action for t in setup_of(rig).takes
    )
    state.is_local = False
    if state.shown and has_preview:
        touched = _touched(state.shown, request)
        if not touched.any():
            return
        if not touched.all() and isinstance(state.result, Edit):
            problem = replace(problem, decided=kept_moves(state.result, touched, problem))
            state.is_local = True
    state.asked, state.job = request, run.Job(request.changed(problem))


def _touched(old: Request, new: Request) -> Array:
    alike = all(old.settings[name] == new.settings[name] for name in BAKE_SETTINGS)
    if old.plan.ground and new.plan.ground:
        alike &= np.array_equal(old.plan.ground.triangles, new.plan.ground.triangles)
    if not alike or (old.owners, old.start, old.directions) != (
        new.owners,
        new.start,
        new.directions,
    ):
        return np.ones(new.problem.frames, bool)
    return touched_frames(old.problem, new.problem, new.stroke is not None)


def _show() -> None:
    job, state.job = state.job, None
    assert job
    solution, made = job.finish(preview=True)
    state.shown, state.result = state.asked, solution.takes[0]
    state.action, state.message = made[0].action.session_uid, solution.notice
    redraw()


def _switch() -> None:
    if state.job:
        state.job.cancel()
    vars(state).update(vars(State()))
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    if window_state().live:
        bpy.app.timers.register(tick)
    rigs = [o for o in bpy.data.objects if o.type == "ARMATURE" and o.is_editable]
    for take in (take for rig in rigs for take in setup_of(rig).takes if take.is_preview):
        take.is_preview = False


@bpy.app.handlers.persistent
def _notice_edit(_: object, graph: Depsgraph | None = None) -> None:
    # Reading a curve causes an update in which nothing has changed.
    state.is_stale |= not graph or bool(graph.updates)


def _handlers() -> tuple[list[Callable[..., None]], ...]:
    handlers = bpy.app.handlers
    return handlers.depsgraph_update_post, handlers.undo_post, handlers.redo_post


def register() -> None:
    """Begin watching."""
    for handlers in _handlers():
        handlers.append(_notice_edit)
    WindowState.on_live = _switch


def unregister() -> None:
    """Stop watching."""
    for handlers in _handlers():
        handlers.remove(_notice_edit)
