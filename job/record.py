"""Stores on a take what it plays and what it was made from, and reads that back."""

import base64
import json
from dataclasses import replace

import numpy as np

from ..blender import object_of, setup_of
from ..blender.properties import by_uid
from ..blender.properties.take import TIMING_DIGITS, Take, packed, unpacked
from ..blender.write.ownership import Channel, Ownership
from ..core.bake.bake import BakePlan
from ..core.edit.diff import Inputs, Version
from ..core.edit.editing import with_split
from ..core.edit.played import Played, Used
from ..core.maths import Array
from ..core.model import Edit, Result
from ..core.rig import renamed

ARRAYS = ("signal", "energy")
UNSTORED = ("root", "plants", "keys")
"""Inputs that follow from the take's own settings."""


def played_by(result: Result, plan: BakePlan, stroke: Array | None) -> Played:
    """What a result plays, pins and all."""
    problem, clips = plan.problem, plan.clips
    number, time = (values.copy() for values in result.played())
    used = set(np.unique(number).tolist()) | {pin.clip for pin in problem.pins}
    for move in (pin.move(problem.fps) for pin in problem.pins):
        number[move.start : move.stop], time[move.start : move.stop] = move.clip, move.times
    actions = {clips[n].action_uid: clips[n] for n in sorted(used)}
    (action, frame), along = np.zeros((2, len(time)), int), np.full(len(time), -1.0)
    before = np.cumsum([0, *(clip.count for clip in plan.source.clips)])
    for index in used:
        clip, here = clips[index], number == index
        action[here] = [*actions].index(clip.action_uid)
        frame[here] = clip.nearest_frames((time[here] * problem.fps).round(TIMING_DIGITS))
        if index < len(plan.source.clips):
            along[here] = (before[index] + frame[here] - clip.first) / before[-1]
    return Played(
        tuple(Used(uid, clip.action, clip.version) for uid, clip in actions.items()),
        action,
        frame,
        np.array([clip.mirrored for clip in clips])[number],
        along,
        np.zeros((len(time), 0)) if stroke is None else stroke,
    )


def store_played(take: Take, played: Played) -> None:
    """Write a take's record."""
    take.clips.clear()
    for used in played.actions:
        take.clips.add().action = by_uid(used.uid)
    record = {
        "actions": [used.name for used in played.actions],
        "clips": played.action.tolist(),
        "frames": played.frame.tolist(),
        "along": played.along.round(3).tolist(),
        "stroke": played.stroke.round(5).tolist() if played.stroke.size else [],
    }
    take.record = json.dumps(record, separators=(",", ":"))
    take.sides = (played.mirrored + np.uint8(ord("0"))).tobytes().decode()


def stored_played(take: Take) -> Played:
    """The inverse of `store_played`. An older take's actions have no version."""
    record, versions = take.arrays(), json.loads(take.inputs or "{}").get("actions")
    actions = tuple(
        Used(
            clip.action.session_uid if clip.action else 0,
            clip.action.name if clip.action else str(record["actions"][number]),
            Version(*versions[number]) if versions else Version("", 0, 0),
        )
        for number, clip in enumerate(take.clips)
    )
    stroke = record["stroke"].reshape(len(take.frames), -1)
    return Played(
        actions, record["clips"], record["frames"], take.mirrored_frames(), record["along"], stroke
    )


def store_moves(take: Take, edit: Edit, plan: BakePlan, locked: Array) -> None:
    """Write a take's moves, in the frames of the timeline and of their actions.

    Those that lie in `locked` frames are locked.
    """
    take.moves.clear()
    clips, fps, moves = plan.clips, plan.problem.fps, edit.moves
    for edge in (np.flatnonzero(np.diff(locked)) + 1).tolist():  # The search may play one on.
        number = next(n for n, move in enumerate(moves) if move.stop > edge)
        moves = with_split(moves, number, edge) if moves[number].start < edge else moves
    actions = {uid: by_uid(uid) for uid in {clip.action_uid for clip in clips}}
    for move in (lap for m in moves for lap in m.laps(clips[m.clip].period / fps)):
        clip, stored, rows = clips[move.clip], take.moves.add(), move.times * fps
        stored.name, stored.action = clip.action, actions[clip.action_uid]
        stored.mirrored, stored.locked = clip.mirrored, bool(locked[move.start : move.stop].all())
        nearest = np.clip(clip.first + np.rint(rows.round(TIMING_DIGITS)), clip.first, clip.last)
        assert move.transition
        start = take.frame_start + move.start
        stored.set_timing(start, clip.first + rows, nearest, move.transition)


def store_inputs(take: Take, inputs: Inputs, played: Played, anchor: Array) -> None:
    """Write what a take was made from, and where its rig then stood."""
    inputs = replace(inputs, actions=tuple(used.version for used in played.actions))
    values = {name: value for name, value in vars(inputs).items() if name not in UNSTORED}
    values |= {name: packed(getattr(inputs, name)) for name in ARRAYS}
    take.inputs = json.dumps(values | {"anchor": anchor.tolist()})


def stored_inputs(take: Take) -> tuple[Inputs, Array] | None:
    """The inverse of `store_inputs`, or None for an older take."""
    if not take.inputs:
        return None
    values = json.loads(take.inputs)
    anchor = np.array(values.pop("anchor"))
    values |= {name: unpacked(values[name]).astype(np.float32) for name in ARRAYS if name in values}
    values = {k: tuple(map(tuple, v)) if isinstance(v, list) else v for k, v in values.items()}
    actions = tuple(Version(*version) for version in values.pop("actions"))
    return Inputs(**values, actions=actions), anchor


def store_ownership(take: Take, owned: Ownership) -> None:
    """Write which channels a take owns."""
    take.checksums = base64.b64encode(owned.checksums.tobytes()).decode()
    rows = [(at, channel, owned.by_hand.get(at, ())) for at, channel in owned.channels.items()]
    take.channels = json.dumps(rows, default=np.ndarray.tolist, separators=(",", ":"))


def stored_ownership(take: Take) -> Ownership:
    """The inverse of `store_ownership`."""
    channels, by_hand, paths = {}, {}, setup_of(object_of(take)).new_paths()
    for (owner, path, index), channel, frames in json.loads(take.channels):
        address = owner, renamed(path, paths), index
        channels[address] = Channel(*channel)
        if frames:
            by_hand[address] = np.array(frames)
    sums = np.frombuffer(base64.b64decode(take.checksums), np.uint32)
    return Ownership(range(take.frame_start, take.frame_start + len(sums)), channels, sums, by_hand)
