"""Has a solve keep the moves that are locked in the take that plays."""

from dataclasses import replace

import numpy as np

from ..blender.properties.access import setup_of
from ..core.errors import MammError
from ..core.maths.series import Array, runs
from ..core.model.edit import cropped
from ..core.model.problem import Problem
from .inputs.clips import Clips
from .record import stored_moves


def with_locks(problem: Problem, clips: Clips, frames: range) -> tuple[Problem, Array]:
    """A problem over some frames in which those moves are decided, and a flag for their frames."""
    take, locked = setup_of(clips.rig).active_take, np.zeros(len(frames), bool)
    if not (take and any(move.locked for move in take.moves)):
        return problem, locked
    shift = take.frame_start - frames.start
    moves = tuple(replace(m, start=m.start + shift) for m in stored_moves(take, clips, True))
    for move in moves:
        locked[max(move.start, 0) : max(move.stop, 0)] = True
    made_with = {pin.frame - frames.start for pin in take.pins}
    for pin in problem.pins:
        holds_take = clips.clip(pin.clip).action_uid == take.action.session_uid
        if locked[pin.frame :][: pin.length].any() and not (holds_take or pin.frame in made_with):
            raise MammError(
                f"The pin at frame {frames.start + pin.frame} lies in a locked move. Unlock the "
                "move, or delete the pin."
            )
    decided = cropped(problem.decided, runs(~locked)) + cropped(moves, runs(locked))
    return replace(problem, decided=tuple(sorted(decided, key=lambda move: move.start))), locked
