"""Puts the animator's own action over a take, and takes it off again.

Blender keys only the active action. So polish is that, set to Combine, and the take lies under it
as the one strip of a locked NLA track.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Action, ActionSlot, NlaStrip, NlaTrack, Object

from ...core.maths import rotations
from ...core.rig import Track
from ..stubs import Owner
from . import actions, curves

TRACK = "MAMM Take"
LAPS = 4
"""How often a loop's strip plays it. Under polish it also lasts to the scene's end."""


def take_strip(owner: Owner) -> NlaStrip | None:
    """The strip that holds a take under polish, if there is one."""
    track = _track(owner)
    return track.strips[0] if track and track.strips else None


def lay_over(rig: Object, polish: Action, frames: range, loop: bool) -> None:
    """Move the take that is the rig's active action into a strip, and have polish play over it."""
    track = add_strip(rig, frames, loop)
    track.name, track.lock, strip = TRACK, True, track.strips[0]
    if loop:
        strip.action_frame_end = max([strip.frame_end, *(s.frame_end for s in rig.users_scene)])
    actions.assign(rig, polish, actions.bag_of(polish, rig).slot)
    animation = rig.animation_data
    animation.use_nla, animation.action_blend_type = True, "COMBINE"


def lift(rig: Object, polish: Action | None) -> None:
    """The inverse of `lay_over`. An action that the user has since assigned stays."""
    if track := _track(rig):
        animation, strip = rig.animation_data, take_strip(rig)
        if animation.action in (None, polish):
            actions.assign(rig, *((strip.action, strip.action_slot) if strip else (None, None)))
        animation.action_blend_type = "REPLACE"
        animation.nla_tracks.remove(track)


def give_way(rig: Object, polish: Action | None) -> None:
    """Lift polish if the user has assigned another action, which would be added to the take."""
    animation = rig.animation_data
    if _track(rig) and animation.action not in (None, polish) and not animation.use_tweak_mode:
        lift(rig, polish)


def add_strip(owner: Owner, frames: range, loop: bool) -> NlaTrack:
    """A new top track that plays the active action, a take, in its own frames."""
    animation = owner.animation_data
    assert animation.action
    track = _new_track(owner, animation.action, animation.action_slot)
    if loop:  # A repeat would start again from the first key. The curves' cycles carry travel on.
        track.strips[0].use_sync_length = False
        track.strips[0].action_frame_end = frames.start + LAPS * len(frames)
    return track


def push(rig: Object, polish: Action) -> None:
    """Add a top track that combines polish with those under it."""
    if slot := actions.slot_written_for(polish, rig):
        _new_track(rig, polish, slot).strips[0].blend_type = "COMBINE"


def taken_out(tracks: list[Track], rig: Object, polish: Action, frame: float) -> list[Track]:
    """A pose, as tracks of one frame, less what polish adds to it in a frame."""
    played = curves.curves_in(polish, actions.slot_written_for(polish, rig))
    added = {(0, c.data_path, c.array_index): c.evaluate(frame) for c in played}
    values = {track.address: float(track.values[0]) for track in tracks}
    for owner, path in {address[:2] for address in added.keys() & values.keys()}:
        cells = [address for address in values if address[:2] == (owner, path)]
        now = np.array([values[cell] for cell in cells])
        if path.endswith("rotation_quaternion"):
            turn = np.array([added.get(cell, not cell[2]) for cell in cells], float)
            now = rotations.product(now, rotations.inverse(rotations.unit(turn)))
        elif path.endswith("scale"):
            now /= [added.get(cell) or 1 for cell in cells]
        else:
            now -= [added.get(cell, 0) for cell in cells]
        values.update(zip(cells, now.tolist(), strict=True))
    return [replace(track, values=np.array([values[track.address]])) for track in tracks]


def _track(owner: Owner) -> NlaTrack | None:
    return owner.animation_data.nla_tracks.get(TRACK) if owner.animation_data else None


def _new_track(owner: Owner, action: Action, slot: ActionSlot | None) -> NlaTrack:
    track = owner.animation_data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    strip.action_slot = slot
    return track
