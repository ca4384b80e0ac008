"""Shows what is not chosen yet: a pose, or a changed take, from a copy of its action."""

from collections.abc import Callable
from dataclasses import dataclass

import bpy
from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import actions, owners_of
from ...blender.properties import Take, by_uid
from ...blender.read.trajectory import standing_now
from ...core.bake.bake import still
from ..inputs.clips import Clips
from ..inputs.sources import capture_source
from ..session import session


@dataclass(frozen=True)
class Audition:
    """What it takes to go back. It holds no Blender data."""

    rig: int
    action: int
    copy: int
    """Session ids: the take's own action, and the one that stands in for it."""


def begin(take: Take, change: Callable[[Action], None]) -> None:
    """Have the rig play a changed copy of a take, until `end`. Its own keys are not touched."""
    rig, original = object_of(take), take.action
    copy = actions.copied(original, owners_of(rig))
    copy.name, copy.use_fake_user = "Preview", False
    session.audition = Audition(rig.session_uid, original.session_uid, copy.session_uid)
    try:
        setup_of(rig).put_back()
        change(copy)
        setup_of(rig).exchange(take, copy)
    except BaseException:
        end()
        raise


def end(*_: object) -> None:
    """Have the take as it was. No file and no undo step may ever hold the copy."""
    audition, session.audition = session.audition, None
    if not audition:
        return
    rig, original, copy = map(by_uid, (audition.rig, audition.action, audition.copy))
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
