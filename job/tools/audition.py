"""Shows what is not chosen yet: a pose, a clip, or a changed copy of a take."""

from collections.abc import Callable
from contextlib import ExitStack

import bpy
from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of, window_state
from ...blender.animation import actions, curves, owners_of, posing
from ...blender.properties import Take, by_uid
from ...blender.read.trajectory import standing_now
from ...core.bake.bake import still
from ..inputs.clips import Clips
from ..inputs.sources import capture_source
from ..session import session


def begin(take: Take, change: Callable[[Action], None]) -> None:
    """Have the rig play a changed copy of a take, until `end`. Its own keys are not touched."""
    rig, original = object_of(take), take.action
    copy = actions.copied(original, owners_of(rig))
    copy.name, copy.use_fake_user = "Preview", False
    session.audition = session.audition or ExitStack()
    session.audition.callback(_give_back, rig.session_uid, original.session_uid, copy.session_uid)
    try:
        setup_of(rig).put_back()
        change(copy)
        setup_of(rig).exchange(take, copy)
    except BaseException:
        end()
        raise


def begin_clip(rig: Object, action: Action) -> None:
    """Have the rig play a clip as it is, until `end`."""
    setup, slot = setup_of(rig), curves.slot_for(action, rig)
    undo, number, own = ExitStack(), setup.take_index, setup.original(rig)
    session.audition = undo
    undo.callback(setattr, window_state(), "last_take", window_state().last_take)
    setup.play(None)
    posed = posing.channels_of(rig, curves.curves_in(action, slot))

    def back(uid: int = rig.session_uid) -> None:
        if isinstance(rig := by_uid(uid), Object):
            actions.assign(rig, own[0], curves.slot_for(own[0], rig, own[1]) if own[0] else None)
            posing.restore(rig, posed)
            setup_of(rig).take_index = number

    undo.callback(back)
    actions.assign(rig, action, slot)


def end(*_: object) -> None:
    """Have the rig as it was. No file and no undo step may ever hold what is on trial."""
    undo, session.audition = session.audition, None
    if undo:
        undo.close()


def _give_back(*uids: int) -> None:
    rig, original, copy = map(by_uid, uids)
    if isinstance(rig, Object) and isinstance(original, Action) and copy:
        setup = setup_of(rig)
        setup.put_back()  # The channels that only the copy keyed.
        for take in (take for take in setup.takes if take.action == copy):
            setup.exchange(take, original)
    if copy:
        bpy.data.batch_remove([copy])


def show_pose(scene: Scene, rig: Object, action: Action, frame: int, mirrored: bool) -> None:
    """Put the rig in an action's pose where it now stands, until the frame next changes."""
    clips = Clips(rig, capture_source(scene, rig))
    clip, time = clips.around(action, frame, frame, mirrored)
    source, clip = (clips.extras[0], 0) if clips.extras else (clips.source, clip)
    anatomy = source.anatomy
    root = standing_now(rig, anatomy)[0]
    for track in still(source, clip, time, root if source.travels else anatomy.spot):
        if track.address in anatomy.layout.cells and track.added is None:
            rig.path_resolve(track.address[1])[track.address[2]] = track.values[0]
