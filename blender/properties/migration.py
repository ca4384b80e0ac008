"""Brings takes of format 1 up to date. What they stored is added to, and never changed."""

from collections.abc import Callable
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Action

from ...core.maths.series import Array, smooth
from ...core.model.edit import UNBROKEN, Transition
from .access import setup_of
from .take import Take

FADE = Transition(4, 4)
"""Format 1 kept no transitions. This is about what its usual cross-fade was."""
SMOOTHING_FRAMES = 2.0
"""Format 1 kept whole frames, and their rounding would play as a shudder."""


@bpy.app.handlers.persistent
def upgrade_takes(*_: object) -> None:
    """Upgrade every take in the open file that needs it."""
    for rig in bpy.data.objects:
        if rig.type == "ARMATURE" and (rig.is_property_set("mamm") or rig.override_library):
            for take in setup_of(rig).takes:
                if not take.sides and take.arrays():
                    _upgrade(take)


def _upgrade(take: Take) -> None:
    record = take.arrays()
    clips, frames, along = (
        record["clips"].copy(),
        record["frames"].astype(float),
        record["along"].copy(),
    )
    for action in _actions(take):
        take.clips.add().action = action
    # Mirror images made up the second half of the source. Frames from outside it have -1.
    mirrored = (along >= 0.5) & take.settings.mirror
    if take.settings.method == "SHARP":
        for row in _single_poses(clips, along):
            pin = take.pins.add()
            pin.frame, pin.source_frame = take.frame_start + row, int(frames[row])
            pin.action = take.clips[clips[row]].action
            # The move that the pose interrupts plays on underneath it.
            beside = row - 1 if row else 1
            clips[row], along[row], frames[row] = (
                clips[beside],
                along[beside],
                frames[beside] + row - beside,
            )
        for start, stop in pairwise(_cuts(take, clips, frames, along)):
            mirrored[start:stop] = take.settings.mirror and along[start:stop].mean() >= 0.5
            move, played = take.moves.add(), frames[start:stop]
            move.name, move.action = (
                str(record["actions"][clips[start]]),
                take.clips[clips[start]].action,
            )
            move.mirrored = bool(mirrored[start])
            way_in = FADE if start or take.settings.loop else UNBROKEN
            move.set_timing(
                take.frame_start + start, smooth(played, SMOOTHING_FRAMES), played, way_in
            )
    take.sides = "".join(map(str, mirrored.astype(int)))


def _single_poses(clips: Array, along: Array) -> list[int]:
    """The rows at which a pin held one frame from outside the source."""
    alone = (np.diff(clips, prepend=-1) != 0) & (np.diff(clips, append=-1) != 0)
    return np.flatnonzero(alone & (along < 0)).tolist()


def _cuts(take: Take, clips: Array, frames: Array, along: Array) -> list[int]:
    """The first row of each move, and the number of rows."""
    step, fastest = np.diff(frames), take.settings.fastest
    # A clip's mirror image lies half of the source further along.
    changes_side = take.settings.mirror & (np.abs(np.diff(along)) > 0.4)
    cut = (np.diff(clips) != 0) | (step < 0) | (step > np.ceil(fastest) + 1) | changes_side
    return [0, *(np.flatnonzero(cut) + 1).tolist(), len(clips)]


def _actions(take: Take) -> list[Action | None]:
    """The actions that the record names. One that was renamed is found among the take's source."""
    record, source = take.arrays(), take.settings.source_actions()
    names = record["actions"].tolist()
    by_name = {action.name: action for action in (*bpy.data.actions, *source)}
    found = [by_name.get(name) for name in names]
    # `along` runs through the source's clips in order, so it says which one a name stood for.
    lengths = np.cumsum([0, *(_length(take, action) for action in source)])
    for number in (n for n, action in enumerate(found) if source and action not in source):
        along = record["along"][record["clips"] == number]
        if along.min() >= 0:
            place = np.median(along * (1 + take.settings.mirror) % 1) * lengths[-1]
            likely = source[min(int(np.searchsorted(lengths, place, "right")), len(source)) - 1]
            found[number] = found[number] or likely
    return found


def _length(take: Take, action: Action) -> float:
    part = next((c for c in take.settings.clips if c.action == action and c.use_range), None)
    first, last = (part.start, part.end) if part else action.frame_range[:]
    return float(last - first + 1)


def _handlers() -> tuple[list[Callable[..., None]], ...]:
    return bpy.app.handlers.load_post, bpy.app.handlers.blend_import_post


def register() -> None:
    """Upgrade what is open now, and whatever is opened, appended or linked later."""
    for handlers in _handlers():
        handlers.append(upgrade_takes)
    if hasattr(bpy.data, "objects"):
        upgrade_takes()
    else:  # Blender hides the file's data while it enables an add-on.
        bpy.app.timers.register(upgrade_takes)


def unregister() -> None:
    """Stop."""
    for handlers in _handlers():
        handlers.remove(upgrade_takes)
    if bpy.app.timers.is_registered(upgrade_takes):
        bpy.app.timers.unregister(upgrade_takes)
