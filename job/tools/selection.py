"""Which move is selected. A frame says so, since that outlasts every edit and every new take."""

from ...blender.properties.access import window_state
from ...blender.properties.take import Take


def selected_move(take: Take) -> int:
    """Its number in a take that has moves."""
    frame = min(window_state().move_frame, take.frames[-1])
    return next(number for number, move in enumerate(take.moves) if move.frame_end >= frame)


def swaps_key(take: Take, number: int) -> str:
    """What a list of swaps is good for: one take, and the frames of one of its moves."""
    move = take.moves[number]
    return f"{take.id_data.session_uid} {take.path_from_id()} {move.frame_start} {move.frame_end}"
