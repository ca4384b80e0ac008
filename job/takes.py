"""Turns a solution into takes on the rig, and looks after them."""

import bpy
from bpy.types import Action, Armature, Key, Object

from ..blender.animation import actions
from ..blender.animation.curves import KeyCache
from ..blender.properties import lists
from ..blender.properties.access import setup_of, state_of
from ..blender.properties.settings import by_uid, plain, recall, snapshot
from ..blender.properties.setup import Setup
from ..blender.properties.take import Take
from ..blender.properties.version import stamp
from ..blender.stubs import Owners
from ..blender.write.carry import carry_over
from ..blender.write.checksums import as_written
from ..blender.write.thin import thin
from ..core.bake.bake import Baked, bake
from ..core.bake.footprints import feet_digest
from ..core.errors import MammError
from ..core.model.edit import Edit
from ..core.model.result import Result, Solution
from ..core.rig.layout import Track
from .hand_keys import note_baked
from .inputs.obstacles import rig_obstacle
from .record import Played, note_added, store_moves, store_trail
from .request import Request


def deliver(request: Request, solution: Solution, preview: bool = False) -> list[Take]:
    """Add each result as a take, and play the first. On any failure the file is as it was.

    A `preview` replaces the one before it.
    """
    owners = _owners(request)
    setup, made, bakes = setup_of(owners[0]), [], []
    written: list[Track] = []
    try:
        for result in solution.takes:
            baked = bake(request.plan, result)
            made.append(bpy.data.actions.new(request.name))
            _write(made[-1], owners, baked, request, preview)
            tracks, cache = baked.tracks, KeyCache()
            if request.earlier:
                made[-1], tracks = carry_over(request.earlier, made[-1], owners, tracks)
            elif preview or not request.settings["thin"]:
                cache = as_written(made[-1], owners, tracks, request.start)
            bakes.append((baked.trail, baked.notice(request.start), cache))
            written += tracks
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    for number in sorted({0} | {track.address[0] for track in baked.tracks}):
        setup.remember(owners[number])
    note_added(setup, written)
    feet = _feet_digest(setup, request)
    stale = [
        index
        for index, take in enumerate(setup.takes)
        if preview and take.is_preview and not (take.action and take.action.library)
    ]
    for action, result, (trail, notice, cache) in zip(made, solution.takes, bakes, strict=True):
        action.use_fake_user = True
        take = setup.takes.add()
        take.action, take.frame_start, take.is_preview = action, request.start, preview
        take.name, take.device = action.name, solution.device
        take.directions, take.notice = request.directions, notice
        _remember(take, request, result, setup)
        take.digest = request.digest
        take.feet_digest = feet
        take.keeps_track = bool(request.kept or request.plan.follows or request.plan.footprints)
        note_baked(take, request.plan.source.anatomy.layout, request.by_hand, cache)
        if request.directions or request.plan.ground:
            store_trail(take, trail)
    if not (preview or request.earlier):
        setup.seed, setup.seed_is_used = request.settings["seed"], True
    setup.play(setup.takes[-len(made)])
    for index in reversed(stale):
        delete(setup, index)
        made[0].name = request.name
    for scene in owners[0].users_scene:
        if scene.is_editable and state_of(scene).rig != owners[0]:
            state_of(scene).rig = owners[0]
        # A route and labels set their own length, and playback would stop short of its end.
        if scene.is_editable and (request.settings["route"] or setup.labels_in_force()):
            scene.frame_end = max(scene.frame_end, request.start + request.problem.frames - 1)
    stamp()
    return list(setup.takes)[-len(made) :]


def is_repeat(setup: Setup, request: Request) -> bool:
    """Whether a request asks again for a take that the rig has, with a seed that was left alone."""
    asked = request.settings | {"originals": None}
    return setup.seed_is_used and any(
        take.settings.seed == setup.seed
        and snapshot(take.settings) | {"originals": None} == asked
        and (plain(take.pins), take.directions) == (request.pins, request.directions)
        for take in setup.takes
    )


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


def push(setup: Setup) -> None:
    """Move the take that plays onto a new NLA track, for the rig and for its companions."""
    take = setup.active_take
    take.is_preview, action = False, take.action
    for owner in (entry.owner for entry in setup.originals if entry.owner):
        animation = owner.animation_data
        if animation and animation.action == action:
            track = animation.nla_tracks.new()
            track.name = action.name
            strip = track.strips.new(action.name, int(action.frame_range[0]), action)
            strip.action_slot = animation.action_slot
            if take.settings.loop:
                # A repeat would start again from the first key. The curves' cycles carry travel on.
                strip.use_sync_length = False
                strip.action_frame_end = strip.action_frame_start + 4 * len(take.frames)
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


def _feet_digest(setup: Setup, request: Request) -> str:
    """The frames that a redo keeps are of the source as it was for their own take."""
    if not (request.kept and request.earlier):
        return feet_digest(request.plan.source)
    action = by_uid(request.earlier.action)
    return next((take.feet_digest for take in setup.takes if take.action == action), "")


def _remember(take: Take, request: Request, result: Result, setup: Setup) -> None:
    """Store what a take plays, and how it came about."""
    recall(take, {"settings": request.settings, "pins": request.pins})
    if not request.is_bake:
        recall(take.settings, {"originals": plain(setup.originals)})
    played = Played.of_result(result, request.plan)
    if request.kept:
        played = request.kept[1].where(request.kept[0], played)
    played.store(take, request.stroke)
    if isinstance(result, Edit):
        store_moves(take, result, request.plan, request.locked)


def _write(action: Action, owners: Owners, baked: Baked, request: Request, preview: bool) -> None:
    if not baked.tracks:
        raise MammError("The source does not animate the bones chosen for baking. Choose others.")
    actions.write(action, owners, baked.tracks, request.start, request.problem.settings.loop)
    if request.settings["thin"] and not preview:
        tolerance = request.settings["tolerance"]
        thin(action, owners, baked.tracks, request.start, baked.landmarks, tolerance)
