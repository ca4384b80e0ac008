"""Stores what a result played on its take, and reads a take's edit back."""

import json
from dataclasses import dataclass, fields

import numpy as np

from ..blender.properties.settings import by_uid
from ..blender.properties.setup import Setup
from ..blender.properties.take import TIMING_DIGITS, Take
from ..core.bake.bake import BakePlan
from ..core.bake.trail import Trail
from ..core.errors import MammError
from ..core.maths.series import Array
from ..core.model.edit import Edit, Move, Transition
from ..core.model.result import Result
from ..core.rig.layout import Track
from .inputs.clips import Clips


@dataclass(frozen=True)
class Played:
    """What shows most in each frame of a take. It holds no Blender data."""

    names: Array
    uids: Array
    """The action's session id, or 0 where it has been deleted."""
    frames: Array
    mirrored: Array
    along: Array
    """Its place in the whole source, from 0 to 1, or -1 outside it."""

    @staticmethod
    def of_result(result: Result, plan: BakePlan) -> "Played":
        """What a result plays, pins and all."""
        problem, clips = plan.problem, plan.clips
        pinned = [pin.move(problem.fps) for pin in problem.pins]
        number, time = result.played()
        number, time = number.copy(), time.copy()
        for move in pinned:
            number[move.start : move.stop], time[move.start : move.stop] = move.clip, move.times
        frames, along = np.zeros(len(time), int), np.full(len(time), -1.0)
        before = np.cumsum([0, *(clip.count for clip in plan.source.clips)])
        for index in np.unique(number):
            clip, here = clips[index], number == index
            frames[here] = clip.nearest_frames((time[here] * problem.fps).round(TIMING_DIGITS))
            if index < len(plan.source.clips):
                along[here] = (before[index] + frames[here] - clip.first) / before[-1]
        facts = zip(*((c.action, c.action_uid, c.mirrored) for c in clips), strict=True)
        names, uids, mirrored = (np.array(values)[number] for values in facts)
        return Played(names, uids, frames, mirrored, along)

    @staticmethod
    def of_take(take: Take) -> "Played":
        """What a take has stored."""
        record = take.arrays()
        known = zip((clip.action for clip in take.clips), record["actions"], strict=True)
        facts = [
            (action.name, action.session_uid) if action else (name, 0) for action, name in known
        ]
        names, uids = (np.array(values)[record["clips"]] for values in zip(*facts, strict=True))
        return Played(names, uids, record["frames"], take.mirrored_frames(), record["along"])

    def where(self, chosen: Array, other: "Played") -> "Played":
        """These in the chosen frames, and the other's in the rest."""
        names = (field.name for field in fields(self))
        return Played(*(np.where(chosen, getattr(self, n), getattr(other, n)) for n in names))

    def store(self, take: Take, stroke: Array | None) -> None:
        """Write a take's record."""
        names, first, numbers = np.unique(self.names, return_index=True, return_inverse=True)
        take.clips.clear()
        for uid in self.uids[first]:
            take.clips.add().action = by_uid(uid)
        record = {
            "actions": names.tolist(),
            "clips": numbers.tolist(),
            "frames": self.frames.tolist(),
            "along": self.along.round(3).tolist(),
            "stroke": [] if stroke is None else stroke.round(5).tolist(),
        }
        take.record = json.dumps(record, separators=(",", ":"))
        take.sides = "".join(map(str, self.mirrored.astype(int).tolist()))


def store_moves(take: Take, edit: Edit, plan: BakePlan, locked: Array | None) -> None:
    """Write a take's moves, in the frames of the timeline and of their actions.

    Those that lie in `locked` frames are locked.
    """
    take.moves.clear()
    clips, fps = plan.clips, plan.problem.fps
    actions = {uid: by_uid(uid) for uid in {clip.action_uid for clip in clips}}
    for move in (lap for m in edit.moves for lap in m.laps(clips[m.clip].period / fps)):
        clip, stored, rows = clips[move.clip], take.moves.add(), move.times * fps
        stored.name, stored.action, stored.mirrored = (
            clip.action,
            actions[clip.action_uid],
            clip.mirrored,
        )
        nearest = np.clip(clip.first + np.rint(rows.round(TIMING_DIGITS)), clip.first, clip.last)
        stored.locked = locked is not None and bool(locked[move.start : move.stop].all())
        assert move.transition
        stored.set_timing(
            take.frame_start + move.start, clip.first + rows, nearest, move.transition
        )


def note_added(setup: Setup, tracks: list[Track]) -> None:
    """Remember what the channels held that some tracks key and the source does not."""
    resting = json.loads(setup.resting)
    for track in tracks:
        if track.added is not None:
            resting.setdefault(track.address[1], {}).setdefault(str(track.address[2]), track.added)
    setup.resting = json.dumps(resting)


def store_trail(take: Take, trail: Trail) -> None:
    """Write where a take went."""
    arrays = {name: values.round(4).tolist() for name, values in vars(trail).items()}
    take.trail = json.dumps(arrays, separators=(",", ":"))


def stored_moves(take: Take, clips: Clips, only_locked: bool = False) -> tuple[Move, ...]:
    """A take's moves, as those of a problem with some clips."""
    moves = []
    for stored in (move for move in take.moves if move.locked or not only_locked):
        if not stored.action:
            raise MammError(
                f'This take plays "{stored.name}", which has been deleted. Align again instead.'
            )
        first, last = stored.source_start, max(stored.source_end, stored.source_start)
        number, time = clips.around(stored.action, first, last, stored.mirrored)
        times = time + (np.array(json.loads(stored.timing)) - first) / clips.source.anatomy.fps
        way_in = Transition(stored.fade_before, stored.fade_after)
        moves.append(Move(number, stored.frame_start - take.frame_start, times, way_in))
    return tuple(moves)
