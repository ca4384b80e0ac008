"""Lays a take's moves out as NLA strips of their source actions."""

import json

import numpy as np
from bpy.types import Action, ActionSlot, NlaStrip, NlaTrack, Object, Scene

from ...blender import setup_of
from ...blender.animation import actions, curves
from ...blender.properties import Take, TakeMove
from ...core.maths import Array
from ...core.model import Move
from ..inputs.sources import capture_source
from ..takes import handing_over

MOST_DRIFT = 1.0
"""Frames of its clip by which a move may stray from one speed, before its strip's time is keyed."""
GAP = 0.01
"""Frames left between two strips, which may not overlap on one track."""


def lay_out(scene: Scene, rig: Object) -> None:
    """Add two tracks of moves, which fade into each other, under one that carries the body."""
    with handing_over(setup_of(rig)) as take:
        _lay_out(scene, rig, take)


def _lay_out(scene: Scene, rig: Object, take: Take) -> None:
    anatomy = capture_source(scene, rig, settings=take.leading.settings).anatomy
    animation, name = rig.animation_data, take.action.name
    own_slot, moves = animation.action_slot, list(take.moves)
    assert own_slot
    # Everything that can be refused comes before the first change.
    preferred = setup_of(rig).original(rig)[1]
    slots = [
        curves.slot_for(m.action, rig, preferred) if m.action and not m.mirrored else None
        for m in moves
    ]
    lower, upper, travel = (animation.nla_tracks.new() for _ in range(3))
    lower.name, upper.name, travel.name = f"{name} A", f"{name} B", f"{name} Travel"
    before, after = _fades(moves)
    for number, (move, slot) in enumerate(zip(moves, slots, strict=True)):
        # A strip of the take has its fades baked in, so its neighbours keep out of them.
        first, stop, fades, ahead = move.frame_start, move.frame_end + 1, [0, 0], number + 1
        if number and slot and not slots[number - 1]:
            first += after[number]
        else:
            first -= before[number]
            fades[0] = before[number] + after[number]
        if ahead < len(moves):
            if slot and not slots[ahead]:
                stop -= before[ahead]
            else:
                stop += after[ahead]
                fades[1] = before[ahead] + after[ahead]
        track, frames = upper if number % 2 else lower, np.arange(first, stop)
        if not slot:  # No action has these poses, but for the take's own.
            _strip(track, take.action, own_slot, frames, frames)
        elif len(frames):
            played = Move(0, move.frame_start, np.array(json.loads(move.timing))).at(frames, 1)
            strip = _strip(track, move.action, slot, frames, played)
            if track == upper:
                strip.blend_in, strip.blend_out = fades
    # Each clip has its own place on the floor, so the take says where the body is.
    carried = take.action.copy()
    carried.name, carried.use_fake_user = travel.name, False
    bag, layout = actions.bag_of(carried, rig), anatomy.layout
    for curve in list(bag.fcurves):
        cell = layout.cells.get((0, curve.data_path, curve.array_index))
        if cell and cell[0] not in anatomy.carriers.movers:
            bag.fcurves.remove(curve)
    frames = np.array(take.frames)
    _strip(travel, carried, carried.slots[own_slot.identifier], frames, frames)


def _fades(moves: list[TakeMove]) -> tuple[list[int], list[int]]:
    """Each fade's frames before its cut and after. Two tracks cannot fade on across a split."""
    lengths = [move.frame_end + 1 - move.frame_start for move in moves]
    later = range(1, len(moves))
    after = [0, *(min(moves[n].fade_after, lengths[n]) for n in later)]
    return [0, *(min(moves[n].fade_before, lengths[n - 1] - after[n - 1]) for n in later)], after


def _strip(
    track: NlaTrack, action: Action, slot: ActionSlot, frames: Array, played: Array
) -> NlaStrip:
    strip = track.strips.new(action.name, int(frames[0]), action)
    strip.action_slot, strip.extrapolation, strip.use_sync_length = slot, "NOTHING", False
    speed = (played[-1] - played[0]) / max(len(frames) - 1, 1)
    steady = played[0] + speed * (frames - frames[0])
    is_steady = speed > 0 and np.abs(played - steady).max() <= MOST_DRIFT
    speed = speed if speed > 0 else 1
    start, end = played[0], played[0] + speed * (len(frames) - GAP)
    strip.action_frame_end = max(end, strip.action_frame_end)
    strip.action_frame_start, strip.action_frame_end, strip.scale = start, end, 1 / speed
    if not is_steady:
        strip.use_animated_time = True
        keys = strip.fcurves.find("strip_time").keyframe_points
        keys.clear()
        keys.add(len(frames))
        keys.foreach_set("co", np.c_[frames, played].astype(np.float32).ravel())
        keys.handles_recalc()
    return strip
