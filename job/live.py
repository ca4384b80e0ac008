"""Live mode: updates one preview take after each change, on the rig that it was turned on for."""

import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene, ViewLayer

from ..blender import Context, current_context, pin_of, setup_of, state_of, window_state
from ..blender.animation import curves
from ..blender.properties import hits_of, pins_of, places_of, plain, snapshot
from ..blender.properties.scene import WindowState, lead_of, rig_of
from ..blender.redraw import redraw
from ..blender.registering import add_handler, start_timer, stop_timer
from ..core.edit.diff import Remake
from ..core.errors import MammError, explained
from . import reading, run
from .cast.members import with_cast
from .earlier import Earlier
from .inputs.energy import energy_curve
from .inputs.obstacles import NO_RIG
from .session import Live, session
from .update import changes, updating

TICK_SECONDS = 0.01
GONE = "The rig that Live was turned on for is not in this scene. Turn Live off and on."
UNFORESEEN = "This update failed, and the console says why. The next edit tries again."


def tick() -> float | None:
    """Show a solve that has ended, and start one if anything has changed. Gives the next wait."""
    if not window_state().live:
        return None
    message = session.live.message
    try:
        if not session.audition:
            with explained():
                _catch_up(current_context())
    except MammError as error:
        session.live.message = str(error)
    except Exception:  # Blender drops a timer that raises, and the panel would still say Live.
        session.live.message = UNFORESEEN
        if message != UNFORESEEN:
            traceback.print_exc()
    if session.live.message != message:
        redraw()
    return TICK_SECONDS


def stop() -> None:
    """Turn live mode off. Its last preview becomes an ordinary take."""
    if bpy.context.window_manager and window_state().live:
        window_state().live = False


def _catch_up(context: Context) -> None:
    live = session.live
    if not live.rig and (chosen := rig_of(context)):
        live.rig = lead_of(chosen).session_uid
    rig = next((o for o in context.scene.objects if o.session_uid == live.rig), None)
    watched = _watched(context.scene, rig)
    if watched != live.watched:
        live.watched, live.is_stale = watched, True
    if live.job and live.job.has_ended:
        _show()
    if live.is_stale and not session.job and not _is_finishing():
        live.message = ""
        with _unnoticed(context.view_layer):
            _start(context.scene, rig)


def _watched(scene: Scene, rig: Object | None) -> object:
    """What can change with no update from Blender: markers, and settings that a script sets."""
    if not rig:
        return None
    markers = pins_of(scene, rig) + places_of(scene, rig) + hits_of(scene, rig)
    pins = [(marker.frame, plain(pin_of(marker))) for marker in markers]
    curve = energy_curve(scene)
    energy = curves.fingerprint([curve]) if curve else state_of(scene).energy
    return (
        rig.session_uid,
        snapshot(setup_of(rig)),
        pins,
        energy,
        scene.frame_start,
        scene.frame_end,
    )


@contextmanager
def _unnoticed(layer: ViewLayer) -> Iterator[None]:
    """Reading a moving object makes and removes a scene, which Blender reports as an edit."""
    layer.update()
    try:
        yield
    finally:
        layer.update()
        session.live.is_stale = False


def _is_finishing() -> bool:
    """A solve that is quick or well along may finish, or a steady drag would show nothing."""
    if not (job := session.live.job):
        return False
    problem = job.request.problem
    is_walk = problem.trajectory and problem.settings.method == "sharp"
    return bool(problem.is_partial or is_walk or job.ticket.progress > 0.3)


def _start(scene: Scene, rig: Object | None) -> None:
    live = session.live
    if not rig:
        raise MammError(GONE if live.rig else NO_RIG)
    request, setup = replace(reading.from_panel(scene, rig), into="preview"), setup_of(rig)
    problem = request.problem
    request = request.changed(replace(problem, settings=replace(problem.settings, takes=1)))
    if live.job:
        if live.job.request.inputs.digest == request.inputs.digest:
            return
        live.job.cancel()
        live.job = None
    previews = (t for t in setup.takes if t.action and t.action.session_uid == live.action)
    if take := next(previews, setup.active_take):
        earlier = Earlier(take, request.plan.source)
        remake = changes(request, earlier)
        if not remake.any():
            return
        request = updating(
            request, earlier, remake if take.moves else np.full_like(remake, Remake.MOVES)
        )
    live.job = run.Job(with_cast(scene, request, setup, setup))


def _show() -> None:
    job, session.live.job = session.live.job, None
    assert job
    solution, (made,) = job.finish()
    lost = job.request.lost_keys()
    session.live.action = made.action.session_uid
    session.live.message = f"{lost.warning} The take before has them." if lost else solution.notice
    redraw()


def _switch() -> None:
    if session.live.job:
        session.live.job.cancel()
    rig = rig_of(current_context())
    session.live = Live(lead_of(rig).session_uid if rig else 0)
    (start_timer if window_state().live else stop_timer)(tick)
    rigs = [o for o in bpy.data.objects if o.type == "ARMATURE" and o.is_editable]
    for take in (take for rig in rigs for take in setup_of(rig).takes if take.is_preview):
        take.is_preview = False


def _notice_edit(_: object, graph: Depsgraph | None = None) -> None:
    # Reading a curve causes an update in which nothing has changed.
    session.live.is_stale |= not graph or bool(graph.updates)


def register(undo: ExitStack) -> None:
    """Begin watching."""
    add_handler(undo, _notice_edit, "depsgraph_update_post", "undo_post", "redo_post")
    WindowState.on_live = _switch
