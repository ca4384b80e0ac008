"""Turns a solution into takes on the rig, and looks after them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Armature, Key, Object

from ..blender import setup_of, state_of
from ..blender.animation import KeyCache, actions, polish
from ..blender.properties import Setup, by_uid, length_of, lists, plain, recall
from ..blender.properties.take import Take, packed
from ..blender.properties.version import stamp
from ..blender.stubs import Owners, object_of
from ..blender.write.ownership import Ownership
from ..blender.write.splice import Splice, splice
from ..core.bake.bake import Baked
from ..core.bake.notices import Notice
from ..core.bake.performance import Performance
from ..core.bake.update import Update, update
from ..core.edit.diff import Remake
from ..core.errors import MammError
from ..core.memo import digest
from ..core.model import Edit, Result, Solution
from . import record
from .inputs.obstacles import rig_obstacle
from .naming import name_for
from .request import Request

GESTURE_FADE = 10
"""In frames: about the time that an arm takes to rise."""


def deliver(request: Request, solution: Solution, cache: KeyCache | None = None) -> list[Take]:
    """Make each result a take, and play the first. On any failure the file is as it was.

    With the `cache` that its base's keys were read into, nothing has happened since.
    """
    owners = _owners(request)
    setup = setup_of(owners[0])
    request, index = _with_base_found(request, owners, is_fresh=bool(cache))
    is_resized = request.base and request.frames != setup.takes[index].frames
    if request.into == "base":
        take = setup.takes[index]
        baked = baked_for(request, solution.takes[0])
        setup.unshare(take)
        setup.put_back()
        with setup.bare():  # Its frames may change, and its strip's with them.
            written = write(take.action, owners, request, baked, cache)
            _store(take, request, solution.takes[0], *written)
        made = [take]
    else:
        made = _add(request, solution, owners, setup.takes[index].action if request.base else None)
    if is_resized and not request.is_from_panel:  # Or the next Align would undo it, or refuse.
        setup.crop_layers(request.frames)
        if not request.is_cast:
            recall(setup, length_of(request.frames))
    for scene in (s for s in owners[0].users_scene if s.is_editable and not request.is_cast):
        if state_of(scene).rig != owners[0]:
            state_of(scene).rig = owners[0]
        # These set their own length, and playback would stop short of its end.
        is_longer = request.base and request.frames.stop > request.base.ownership.frames.stop
        is_led = request.settings["route"] or setup.labels_in_force()
        if is_led if request.is_from_panel else is_longer:
            scene.frame_end = max(scene.frame_end, request.frames[-1])
    # A preview gives way to the next, unless that lacks some of the user's keys.
    if request.into == "preview" and request.base:
        old, new = setup.takes[index], made[0].action
        is_spent = old.is_preview and old.action.is_editable and not request.lost_keys()
        old.is_preview = False
        if is_spent:
            delete(setup, index)
            new.name, made = request.name, [setup.takes[-1]]
    stamp()
    return made


def write(
    action: Action,
    owners: Owners,
    request: Request,
    baked: tuple[range, Baked],
    cache: KeyCache | None = None,
) -> tuple[Baked, Ownership]:
    """Put the frames that a request makes again into an action."""
    (span, made), base, frames = baked, request.base, request.frames
    loop = request.problem.settings.loop
    is_thinned = request.settings["thin"] and request.into != "preview"
    new = Splice(
        made.tracks,
        frames.start + span.start,
        made.landmarks,
        range(frames.start, frames.stop + loop),
        loop,
        np.resize(_update(request).remake, len(frames) + loop),
        request.problem.fps,
        request.settings["tolerance"] if is_thinned else None,
    )
    old = base.ownership if base else Ownership(new.frames, {}, np.zeros(0), {})
    owned = splice(action, owners, new, old, base.kept_keys if base else {}, cache or KeyCache())
    setup_of(owners[0]).note_added(made.tracks)
    return replace(made, tracks=[]), owned


def baked_for(request: Request, result: Result) -> tuple[range, Baked]:
    """The frames of a result that a request has to bake, and what they give."""
    span, baked = update(request.plan, result, _update(request))
    if not baked.tracks:
        raise MammError("The source does not animate the bones chosen for baking. Choose others.")
    return span, baked


def _update(request: Request) -> Update:
    if request.base:
        return request.base.update
    count, loop = len(request.frames), request.problem.settings.loop
    return Update(Performance.blank(count + loop, 0), (), np.full(count, Remake.MOVES))


def _add(request: Request, solution: Solution, owners: Owners, base: Action | None) -> list[Take]:
    """New takes, whose actions start as copies of the base's, with all that is the user's there."""
    setup, made, written = setup_of(owners[0]), list[Action](), []
    try:
        for result in solution.takes:
            baked = baked_for(request, result)
            made.append(
                actions.copied(base, owners) if base else bpy.data.actions.new(request.name)
            )
            written.append(write(made[-1], owners, request, baked))
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    for number in sorted({0} | {address[0] for address in written[0][1].channels}):
        setup.remember(owners[number])
    before = setup.active_take or (setup.takes[-1] if setup.takes else None)
    for number, action in enumerate(made):
        action.name, action.use_fake_user = name_for(request, before, number), True
    for action, result, (baked_now, owned) in zip(made, solution.takes, written, strict=True):
        take = setup.takes.add()
        take.action, take.name, take.device = action, action.name, solution.device
        _store(take, request, result, baked_now, owned)
        if request.is_from_panel:
            recall(take.settings, {"originals": plain(setup.originals)})
    if request.is_from_panel and request.into == "new":
        setup.seed, setup.seed_is_used = request.settings["seed"], True
    setup.play(setup.takes[-len(made)])
    return list(setup.takes)[-len(made) :]


def _store(take: Take, request: Request, result: Result, baked: Baked, owned: Ownership) -> None:
    """Store what a take plays, and how it came about."""
    base, plan = request.base, request.plan
    if request.into != "base" or request.frames != take.frames:
        recall(take.settings, request.settings)
    else:
        recall(take.settings, {"layers": request.settings["layers"]})
    recall(take, {"pins": request.pins})
    take.frame_start, take.is_preview = request.frames.start, request.into == "preview"
    take.directions, take.keeps_track = request.directions.stored(), bool(base and base.keeps_track)
    take.performance = packed(baked.performance.table)
    take.set_warnings([*map(Notice, request.remarks), *baked.notices])
    played = record.played_by(result, plan, request.stroke)
    if base:
        played = played.where(base.update.remake == Remake.MOVES, base.played)
    record.store_played(take, played)
    record.store_inputs(take, request.inputs, played, plan.source.anchor)
    record.store_ownership(take, owned)
    if isinstance(result, Edit):
        locked = base.locked if base else np.zeros(len(result), bool)
        record.store_moves(take, result, plan, locked)
    setup_of(object_of(take)).note_bones()


def _with_base_found(request: Request, owners: Owners, is_fresh: bool) -> tuple[Request, int]:
    """The request and its base's number, if that take is as it was. A whole one does without."""
    base, takes = request.base, setup_of(owners[0]).takes
    found = (
        n for n, t in enumerate(takes) if base and t.action and t.action.session_uid == base.action
    )
    index = next(found, -1)
    if base and index >= 0:
        # Keys that were made meanwhile are safe in the take itself, if that stays.
        if is_fresh or (request.into == "new" and request.is_whole):
            return request, index
        keys = base.ownership.hand_keys(actions.curves_for(takes[index].action, owners), KeyCache())
        if digest([*keys.items()]) == digest([*base.hand_keys.items()]):
            return request, index
    if base and (request.into == "base" or (base.update.remake < Remake.MOVES).any()):
        raise MammError("The take was changed or deleted during the solve. Try again.")
    return replace(request, base=None), index


def delete(setup: Setup, index: int) -> None:
    """Take a take off the list, and delete its action unless something else uses it."""
    lists.check_removable(setup.takes, index)
    if index == setup.take_index:
        others = [take for number, take in enumerate(setup.takes) if number != index]
        setup.play(others[max(index - 1, 0)] if others else None)
    action = setup.takes[index].action
    setup.takes.remove(index)
    if action:
        action.use_fake_user = False
        if not action.users:
            bpy.data.actions.remove(action)


@contextmanager
def handing_over(setup: Setup) -> Iterator[Take]:
    """Give the take that plays, to be laid out in the NLA. Its polish goes on a track above."""
    take, over, rig = setup.active_take, setup.polish_on_show, object_of(setup)
    assert take
    with setup.bare():
        yield take
        take.is_preview, rig.animation_data.action = False, None
    if over:
        polish.push(rig, over)


def push(setup: Setup) -> None:
    """Move the take that plays onto a new NLA track, for the rig and for its companions.

    One of some bones only is a gesture: it fades in and out, and leaves other frames alone.
    """
    with handing_over(setup) as take:
        is_gesture = take.settings.baked.mode != "AUTO"
        for owner in (entry.owner for entry in setup.originals if entry.owner):
            animation = owner.animation_data
            if animation and animation.action == take.action:
                is_over = any(not track.mute for track in animation.nla_tracks)
                strip = polish.add_strip(owner, take.frames, take.settings.loop).strips[0]
                if is_gesture and is_over:
                    strip.extrapolation = "NOTHING"
                    strip.blend_in = strip.blend_out = min(GESTURE_FADE, len(take.frames) // 2)
                animation.action = None


def _owners(request: Request) -> Owners:
    """The rig and its companions, looked up again, if they are still fit to take the result."""
    rig, *others = map(by_uid, request.owners)
    companions = [other for other in others if isinstance(other, Armature | Key)]
    if not (isinstance(rig, Object) and rig.users_scene and companions == others):
        raise MammError(
            "The rig or its mesh was deleted during the solve. Undo that, and align again."
        )
    if reason := rig_obstacle(rig):
        raise MammError(reason)
    skeleton, bones = request.plan.source.anatomy.layout.skeleton, rig.pose.bones
    modes = {bone.name: bone.rotation_mode for bone in bones}
    if modes != dict(zip(skeleton.names[1:], skeleton.modes[1:], strict=True)):
        raise MammError("The rig's bones changed during the solve. Align again.")
    return rig, *companions
