"""Changes a take's moves in place, with no solver. Frames here are the timeline's."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...blender.animation.curves import KeyCache
from ...blender.properties.take import Moment, Take
from ...core.bake.bake import BakePlan
from ...core.edit import editing, swapping, transitions
from ...core.edit.editing import Moves
from ...core.errors import MammError
from ...core.maths.series import Array
from ...core.model.edit import Edit, Move
from ...core.model.pulse import Pulse
from .. import rebake
from ..hand_keys import hand_keyed, note_baked
from ..inputs.dancing import listed_as
from ..inputs.pins import marked_pins
from ..record import Played, store_moves
from ..request import reopened


class HandKeysError(MammError):
    """An edit would replace keys that were made by hand."""

    def __init__(self, first: int, last: int) -> None:
        where = f"frame {first}" if first == last else f"frames {first} to {last}"
        self.warning = f"This replaces the keys that you made in {where}."
        super().__init__(f"{self.warning} To go ahead, turn on replace_keys.")


def move_number(take: Take, frame: int) -> int:
    """Which of a take's moves plays at a frame."""
    if frame not in take.frames:
        raise MammError(
            f"Frame {frame} is outside the take. Choose one from {take.frames[0]} to "
            f"{take.frames[-1]}."
        )
    return next(n for n, move in enumerate(take.moves) if move.frame_end >= frame)


class Editor:
    """A take's moves, open for one change. Each method gives new moves, for `apply`."""

    def __init__(self, scene: Scene, rig: Object, take: Take) -> None:
        self._scene, self._take = scene, take
        self._plan, self._clips, self._edit = reopened(scene, rig, take, take.settings)
        self._moves, self._fps = self._edit.moves, self._plan.problem.fps

    def moved_cut(self, frame: int, to: int) -> Moves:
        """The move that starts at `frame` starts at `to`."""
        number = self._cut_number(frame, may_be_seam=False)
        first = self._take.moves[number - 1].frame_start + 1
        last = self._take.moves[number].frame_end
        if not first <= to <= last:
            raise MammError(
                f"The cut at frame {frame} can go from {first} to {last}. To take it further, "
                "delete a move."
            )
        row = to - self._take.frame_start
        return editing.with_cut_moved(self._moves, number, row, self._clips.motions, self._fps)

    def swapped(
        self, frame: int, action: Action | None, start: int, mirrored: bool | None
    ) -> Moves:
        """The move at `frame` plays from another frame, of its own action or of another."""
        number = move_number(self._take, frame)
        stored = self._take.moves[number]
        if mirrored is None:
            mirrored = stored.mirrored and action in (None, stored.action)
        clip, time = self._clips.around(
            action or stored.action, start, start, mirrored, len(self._moves[number])
        )
        return self._restarted(self._moves[number], clip, time)

    def slipped(self, frame: int, by: int, in_step: bool) -> Moves:
        """The move at `frame` plays from so many frames later in its clip."""
        number = move_number(self._take, frame)
        stored, move = self._take.moves[number], self._moves[number]
        clip, start = self._clips.clip(move.clip), stored.source_start + by
        if clip.period:
            start = int(clip.nearest_frames(np.array(start - clip.first)))
        index, time = self._clips.around(stored.action, start, start, stored.mirrored, len(move))
        return self._restarted(move, index, self._in_step(index, time, move) if in_step else time)

    def mirrored(self, frame: int) -> Moves:
        """The move at `frame` changes sides."""
        number = move_number(self._take, frame)
        stored, move = self._take.moves[number], self._moves[number]
        ends = stored.source_start, max(stored.source_start, stored.source_end)
        clip, time = self._clips.around(stored.action, *ends, not stored.mirrored)
        own = (ends[0] - self._clips.clip(move.clip).first) / self._fps
        other = Move(clip, move.start, move.times + time - own)
        return editing.with_move(self._moves, other, self._clips.motions)

    def repeated(self, frame: int) -> Moves:
        """The move at `frame` plays again after itself, over what was there."""
        number = move_number(self._take, frame)
        if number + 1 == len(self._moves):
            raise MammError("The last move has no room after it. Split it, and repeat a part.")
        move = self._moves[number]
        time = self._in_step(move.clip, float(move.times[0]), self._moves[number + 1])
        return self._restarted(replace(move, start=move.stop), move.clip, time)

    def deleted(self, frame: int) -> Moves:
        """The move at `frame` gives its frames to its neighbours."""
        number = move_number(self._take, frame)
        if len(self._moves) == 1:
            raise MammError("This is the take's only move. Swap it, or delete the take.")
        return editing.without_move(self._moves, number, self._clips.motions, self._fps)

    def split(self, frame: int) -> Moves:
        """A new move starts at `frame`."""
        number = move_number(self._take, frame)
        if self._take.moves[number].frame_start == frame:
            raise MammError(f"A move starts at frame {frame} already. Choose a frame inside one.")
        return editing.with_split(self._moves, number, frame - self._take.frame_start)

    def faded(self, frame: int, length: int) -> Moves:
        """The transition into the move that starts at `frame` takes `length` frames."""
        return editing.with_transition(self._moves, self._cut_number(frame, True), length)

    def offers(self, frame: int, count: int) -> list[Moment]:
        """Where the moves start that would fit best in place of the one at `frame`."""
        number, motions = move_number(self._take, frame), self._clips.motions
        own = self._moves[number].clip
        pulses = [self._pulse(n) if m.weight or n == own else None for n, m in enumerate(motions)]
        found = swapping.offers(
            self._moves, number, motions, pulses, self._take.settings.loop, count
        )
        actions = {action.session_uid: action for action in bpy.data.actions}
        return [
            Moment(
                actions[clip.action_uid],
                int(clip.nearest_frames(np.array(time * self._fps))),
                clip.mirrored,
            )
            for clip, time in ((self._clips.clip(index), time) for index, time in found)
        ]

    def apply(self, moves: Moves, replace_keys: bool = False) -> str:
        """Make the take play some moves. Gives what could not be done, if anything."""
        take, locked = self._take, self._take.locked_frames()
        plan, edit, replaced, differs = self._planned(moves)
        dropped = self._unpinned(replaced)
        notice = self._rebaked(plan, edit, differs, replace_keys) if differs.any() else ""
        for index in reversed(dropped):
            take.pins.remove(index)
        played = Played.of_result(edit, plan).where(replaced, Played.of_take(take))
        played.store(take, take.arrays()["stroke"])
        store_moves(take, edit, plan, locked)
        take.is_preview = False
        return notice

    def bake_only(self, moves: Moves) -> None:
        """Key some moves into the take's action, over any keys there, and keep no record of it."""
        plan, edit, replaced, differs = self._planned(moves)
        self._unpinned(replaced)
        if differs.any():
            free = rebake.reach(
                differs, np.zeros_like(differs), self._fps, self._take.settings.loop
            )
            rebake.rebake(self._take, plan, self._clips, edit, free, KeyCache())

    def _planned(self, moves: Moves) -> tuple[BakePlan, Edit, Array, Array]:
        """The plan and the edit that play some moves, and the edit's `changed_frames`."""
        take = self._take
        problem = replace(self._plan.problem, clips=self._clips.motions)
        edit = transitions.fitted(list(moves), problem, accent=transitions.BY_HAND)
        replaced, differs = editing.changed_frames(self._edit, edit)
        if (clash := take.locked_frames() & replaced).any():
            frame = take.frame_start + int(clash.argmax())
            raise MammError(f"The move at frame {frame} is locked. Unlock it first.")
        pins = tuple(p for p in problem.pins if not replaced[p.frame : p.frame + p.length].any())
        plan = replace(
            self._plan, problem=replace(problem, pins=pins), extras=tuple(self._clips.extras)
        )
        return plan, edit, replaced, differs

    def _rebaked(self, plan: BakePlan, edit: Edit, differs: Array, replace_keys: bool) -> str:
        take, layout, cache = self._take, plan.source.anatomy.layout, KeyCache()
        by_hand = hand_keyed(take, layout, cache)
        free = rebake.reach(differs, by_hand, self._fps, take.settings.loop)
        rows = np.array(free) % len(edit)
        if by_hand[rows].any() and not replace_keys:
            raise HandKeysError(*take.frame_start + rows[by_hand[rows]][[0, -1]])
        notice = rebake.rebake(take, plan, self._clips, edit, free, cache)
        by_hand[rows] = False
        note_baked(take, layout, by_hand, cache)
        take.keeps_track = True
        take.notice = notice or take.notice
        return notice

    def _unpinned(self, replaced: Array) -> list[int]:
        """The take's pins in some frames, whose markers have gone. One that stands is refused."""
        take, markers = self._take, marked_pins(self._scene, self._clips.rig)
        found = []
        for index, pin in enumerate(take.pins):
            if replaced[pin.frame - take.frame_start :][: pin.length].any():
                if marker := next((m for m in markers if m.frame == pin.frame), None):
                    raise MammError(
                        f'The pin "{marker.name}" holds frame {pin.frame}. Delete it first.'
                    )
                found.append(index)
        return found

    def _cut_number(self, frame: int, may_be_seam: bool) -> int:
        starts = [move.frame_start for move in self._take.moves]
        cuts = starts[not (may_be_seam and self._take.settings.loop) :]
        if not cuts:
            raise MammError("This take is one move, with no cut. Split it first.")
        if frame not in cuts:
            nearest = min(cuts, key=lambda cut: abs(cut - frame))
            raise MammError(f"There is no cut at frame {frame}. Choose the nearest, at {nearest}.")
        return starts.index(frame)

    def _restarted(self, move: Move, clip: int, time: float) -> Moves:
        pulses = self._pulse(move.clip), self._pulse(clip)
        times = swapping.restarted(move, pulses[0], np.array([time]), pulses[1])[0]
        return editing.with_move(self._moves, Move(clip, move.start, times), self._clips.motions)

    def _in_step(self, clip: int, time: float, like: Move) -> float:
        """The moment of a clip near `time` that could start where `like` does, and be in step."""
        pulse, like_pulse = self._pulse(clip), self._pulse(like.clip)
        if not (pulse and like_pulse):
            return time
        step = swapping.STEP_BEATS * 60 / pulse.tempo
        near = swapping.in_step(time + np.r_[0, step], pulse, like.times[0], like_pulse)
        return float(near[int(near[0] < 0)])

    def _pulse(self, number: int) -> Pulse | None:
        """A clip's own beats, if the take dances to a song."""
        settings = self._take.settings
        if settings.control != "SOUND" or settings.sound.speech:
            return None
        entry = listed_as(self._clips.clip(number), settings)
        tempo = (entry and entry.tempo) or settings.sound.dance_tempo
        return self._clips.pulse(number, tempo)
