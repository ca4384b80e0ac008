"""Changes a take's moves in place, with no solver. Frames here are the timeline's."""

from dataclasses import replace
from itertools import compress

import bpy
import numpy as np
from bpy.types import Action, Scene

from ...blender import object_of, window_state
from ...blender.animation import owners_of
from ...blender.properties import Moment, Take, TakeMove, by_uid
from ...core.cast import sharing
from ...core.edit import editing, swapping, transitions
from ...core.edit.diff import Remake
from ...core.edit.editing import Moves
from ...core.errors import MammError
from ...core.maths import Array, widened
from ...core.model import Edit, Move, Pulse, Solution, pulse_of
from .. import asking, digests, takes
from ..cast.members import recast, shares_of
from ..inputs.clips import Clips
from ..inputs.dancing import listed_as
from ..inputs.pins import marked_pins
from ..inputs.sources import cast_sources
from ..request import Request
from ..update import changes, updating
from .layering import aim_again

STEERING_SECONDS = 3.0
"""On each side of a change, the body has this long to get back onto its old track."""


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

    def __init__(self, scene: Scene, take: Take) -> None:
        self._scene, self._take = scene, take
        self._request, self._earlier = asking.as_it_is(scene, take)
        plan = self._request.plan
        self._clips = Clips(self._earlier.rig, plan.source, plan.extras)
        self._fps = plan.problem.fps
        moves = list(self._earlier.moves(self._clips, [(0, len(take.frames))]))
        self._edit = transitions.fitted(moves, self._clips.planned(plan, plan.problem).problem)
        self._moves = self._edit.moves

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
        stored, move = self._at(frame)
        if mirrored is None:
            mirrored = stored.mirrored and action in (None, stored.action)
        clip, time = self._clips.around(action or stored.action, start, start, mirrored, len(move))
        return self._restarted(move, clip, time)

    def shifted(self, frame: int, to: int) -> Moves:
        """The move at `frame` starts at `to`, or changes places with those that it passes."""
        number, row = move_number(self._take, frame), to - self._take.frame_start
        return editing.with_move_shifted(self._moves, number, row, self._clips.motions, self._fps)

    def put(self, frame: int, start: Moment, last: int, length: int) -> Moves:
        """Some frames of a clip play from `frame`, for so long, in place of what was there."""
        there, row = self._at(frame)[1], frame - self._take.frame_start
        assert start.action
        clip, time = self._clips.around(
            start.action, start.frame, start.frame, start.mirrored, length
        )
        if self._pulse(there.clip) and self._pulse(clip):
            like = Move(there.clip, row, there.at(row + np.arange(length), self._fps))
            return self._restarted(like, clip, self._in_step(clip, time, like))
        times = time + np.linspace(0, last - start.frame, length) / self._fps
        return editing.with_move(self._moves, Move(clip, row, times), self._clips.motions)

    def slipped(self, frame: int, by: int, in_step: bool) -> Moves:
        """The move at `frame` plays from so many frames later in its clip."""
        stored, move = self._at(frame)
        clip, start = self._clips.clip(move.clip), stored.source_start + by
        start += self._earlier.slide(stored.action)
        if clip.period:
            start = int(clip.nearest_frames(np.array(start - clip.first)))
        index, time = self._clips.around(stored.action, start, start, stored.mirrored, len(move))
        return self._restarted(move, index, self._in_step(index, time, move) if in_step else time)

    def mirrored(self, frame: int) -> Moves:
        """The move at `frame` changes sides."""
        stored, move = self._at(frame)
        slide = self._earlier.slide(stored.action)
        ends = stored.source_start + slide, max(stored.source_start, stored.source_end) + slide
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
        actions, offers = {action.session_uid: action for action in bpy.data.actions}, []
        for index, time in found:
            clip = self._clips.clip(index)
            start = int(clip.nearest_frames(np.array(time * self._fps)))
            offers.append(Moment(actions[clip.action_uid], start, clip.mirrored))
        return offers

    def apply(self, moves: Moves, replace_keys: bool = False) -> str:
        """Make the take play some moves, and all who share them. Gives its notice, if new."""
        own, before = self._updating(moves), self._take.notice
        assert own.edit
        cast = self._take.cast()
        edits = [(self, own) if t == self._take else self._shared(own.edit, t, cast) for t in cast]
        for _, request in filter(None, edits):
            if (question := request.lost_keys()) and not replace_keys:
                raise question
        for editor, request in filter(None, edits):
            assert request.edit
            under = cast[0].performed() if request.is_cast and request.plan.source.is_duet else None
            asked = replace(request, plan=replace(request.plan, under=under))
            takes.deliver(asked, Solution((request.edit,), "cpu", 0.0), editor._earlier.cache)
        aim_again(cast)
        return self._take.notice * (self._take.notice != before)

    def _shared(self, edit: Edit, take: Take, cast: list[Take]) -> "tuple[Editor, Request] | None":
        """What a change of this take asks of another of its cast, if that plays the same moves."""
        is_duet = self._clips.source.is_duet
        if not (is_duet or (take.shares_edits and self._take.shares_edits)):
            return None
        differs, starts = (
            editing.changed_frames(self._edit, edit)[1],
            {m.start for m in self._moves},
        )
        changed = tuple(
            m for m in edit.moves if differs[m.start : m.stop].any() or m.start not in starts
        )
        lap = len(edit) * take.settings.loop
        if not (
            passed := [*sharing.passed_on(changed, shares_of(self._take), shares_of(take), lap)]
        ):
            return None
        editor, moves = Editor(self._scene, take), []
        sources = cast_sources(self._scene, cast[0].settings, cast[0].settings)
        for move, flipped in passed:
            clip = self._clips.clip(move.clip)
            action = by_uid(clip.action_uid)
            assert isinstance(action, Action)
            action = sources.action_for(
                object_of(take), sources.original_of(self._earlier.rig, action)
            )
            number, later = recast(clip, action, flipped, editor._clips)
            moves.append(replace(move, clip=number, times=move.times + later))
        return editor, editor._updating(tuple(sharing.laid_over(editor._moves, moves, len(edit))))

    def audition(self, moves: Moves, copy: Action) -> None:
        """Key some moves into a copy of the take's action, and keep no record of it."""
        request = self._updating(moves)
        assert request.edit
        takes.write(
            copy, owners_of(self._earlier.rig), request, takes.baked_for(request, request.edit)
        )

    def _at(self, frame: int) -> tuple[TakeMove, Move]:
        number = move_number(self._take, frame)
        return self._take.moves[number], self._moves[number]

    def _updating(self, moves: Moves) -> Request:
        take, request = self._take, self._request
        plan = self._clips.planned(request.plan, request.problem)
        edit = transitions.fitted(list(moves), plan.problem, accent=transitions.BY_HAND)
        replaced, differs = editing.changed_frames(self._edit, edit)
        if (clash := take.locked_frames() & replaced).any():
            frame = take.frame_start + int(clash.argmax())
            raise MammError(f"The move at frame {frame} is locked. Unlock it first.")
        request = self._unpinned(replace(request, plan=plan), replaced)
        steered = widened(differs, round(STEERING_SECONDS * self._fps), take.settings.loop)
        asked = np.maximum(steered * Remake.ROOT, differs * Remake.MOVES)
        remake = np.maximum(changes(request, self._earlier), asked)
        return updating(request, self._earlier, remake, edit)

    def _unpinned(self, request: Request, replaced: Array) -> Request:
        """A request less its pins in some frames. One whose marker still stands is refused."""
        pins, markers = request.problem.pins, marked_pins(self._scene, self._earlier.rig)
        stays = [not replaced[pin.frame :][: pin.length].any() for pin in pins]
        gone = {pin["frame"] for pin, kept in zip(request.pins, stays, strict=True) if not kept}
        if marker := next((marker for marker in markers if marker.frame in gone), None):
            raise MammError(f'The pin "{marker.name}" holds frame {marker.frame}. Delete it first.')
        request = request.changed(replace(request.problem, pins=tuple(compress(pins, stays))))
        inputs = digests.with_scene(request.inputs, request.plan)
        return replace(request, pins=list(compress(request.pins, stays)), inputs=inputs)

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
        return pulse_of(self._clips.motions[number], tempo)


def selected_move(take: Take) -> int:
    """Its number in a take that has moves."""
    frame = max(window_state().move_frame, take.frames[0])
    return move_number(take, min(frame, take.frames[-1]))
