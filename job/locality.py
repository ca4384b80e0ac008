"""Finds which frames a change touches, so that live mode can leave the others alone."""

from dataclasses import replace

import numpy as np

from ..core.maths import rotations
from ..core.maths.series import Array, evenly, linear, runs
from ..core.model.control import Control, Signal, Sound, labels_of
from ..core.model.edit import Edit, Move, cropped
from ..core.model.problem import Keyframe, Pin, Problem

MARGIN_SECONDS = 1.0
"""Solved again on each side of a change, which leaves room for a whole move."""
MOVED = 0.01
"""A point has moved when it is this far from the old stroke, as a share of the stroke's size."""
KEYFRAME_REACH = 0.2
"""A handle bears on the stroke this near it, in the same unit."""
MOST_CHANGED = 0.7
"""With a greater share of the frames touched, the rest is not worth keeping."""


def touched_frames(old: Problem, new: Problem, is_sketch: bool) -> Array:
    """A flag for each frame of `new`: whether it must be solved again."""
    everything = np.ones(new.frames, bool)
    if _whole(old) != _whole(new):
        return everything
    frames = _changed_frames(old.control, new.control, new.frames, is_sketch)
    for pin in {_pin_key(p, old) for p in old.pins} ^ {_pin_key(p, new) for p in new.pins}:
        frames[pin[0].frame : pin[0].frame + pin[0].length] = True
    before, after = ({_keyframe_key(k): k for k in problem.keyframes} for problem in (old, new))
    for key in before.keys() ^ after.keys():
        frames |= _reach((before | after)[key], new)
    margin = round(MARGIN_SECONDS * new.fps)
    widened = np.convolve(frames, np.ones(2 * margin + 1))[margin:][: new.frames] > 0
    if widened.mean() > MOST_CHANGED or (widened.any() and new.settings.method == "blend"):
        return everything
    return widened


def kept_moves(edit: Edit, touched: Array, problem: Problem) -> tuple[Move, ...]:
    """A problem's decided moves and, where nothing is touched, what an earlier edit chose."""
    kept = ~touched
    for move in problem.decided:
        kept[move.start : move.stop] = False
    chosen = sum(bool(clip.weight) for clip in problem.clips)
    moves = cropped(tuple(move for move in edit.moves if move.clip < chosen), runs(kept))
    return tuple(sorted((*problem.decided, *moves), key=lambda move: move.start))


def _whole(problem: Problem) -> object:
    """The parts of a problem whose change means that every frame is solved again."""
    played = [id(clip) for clip in problem.clips if clip.weight]
    bindings = labels.bindings if (labels := labels_of(problem.control)) else ()
    decided = [(move.clip, move.start, move.times.tobytes()) for move in problem.decided]
    return problem.frames, problem.fps, problem.settings, played, bindings, decided


def _pin_key(pin: Pin, problem: Problem) -> tuple[Pin, bytes]:
    clip = problem.clips[pin.clip]
    return (pin, b"") if clip.weight else (replace(pin, clip=-1), clip.joints.tobytes())


def _keyframe_key(keyframe: Keyframe) -> tuple[Keyframe, bytes]:
    place = b"" if keyframe.place is None else keyframe.place.tobytes()
    return replace(keyframe, place=None), place


def _reach(keyframe: Keyframe, problem: Problem) -> Array:
    """The frames that a keyframe bears on. One that keeps a pose out bears on all."""
    near = np.zeros(problem.frames, bool)
    if keyframe.place is not None and isinstance(problem.control, Signal):
        points = problem.control.values
        near = (
            rotations.length(points - keyframe.place)
            < KEYFRAME_REACH * np.ptp(points, axis=0).max()
        )
    elif not keyframe.avoid:
        near[keyframe.frame] = True
    return near | keyframe.avoid | (not near.any())


def _changed_frames(old: Control, new: Control, count: int, is_sketch: bool) -> Array:
    if isinstance(old, Signal) and isinstance(new, Signal):
        if old.values.shape != new.values.shape:
            return np.ones(count, bool)
        moved = rotations.length(new.values - old.values) > 1e-6 * np.ptp(old.values, axis=0).max()
        if is_sketch and moved.any():
            # A bump lengthens the stroke, which slides every point along it. That is no edit.
            reshaped = _off_stroke(new.values, old.values) | _off_stroke(old.values, new.values)
            retimed = np.abs(new.values - old.values).max() > 0.5 * np.ptp(old.values, axis=0).max()
            return reshaped if reshaped.any() else np.full(count, retimed)
        return moved
    if isinstance(old, Sound) and isinstance(new, Sound):
        said = [(s.speech, s.dancing, s.correction, len(s.lead_in)) for s in (old, new)]
        same = said[0] == said[1] and np.array_equal(old.samples, new.samples)
        if same:
            return _changed_frames(old.labels, new.labels, count, False)
    elif type(old) is type(new) and hasattr(old, "joints"):
        same = all(map(np.array_equal, vars(old).values(), vars(new).values()))
    else:
        same = old is new
    return np.full(count, not same)


def _off_stroke(points: Array, stroke: Array) -> Array:
    """Which points lie off a stroke."""
    fine = linear(stroke, np.linspace(0, len(stroke) - 1, 3000))
    rows = evenly(len(points), 600)
    middle = stroke.mean(0)
    some, fine = points[rows] - middle, fine - middle
    squares = (some**2).sum(1) + ((fine**2).sum(1) - 2 * some @ fine.T).min(1)
    off = squares > (MOVED * np.ptp(stroke, axis=0).max()) ** 2
    return np.interp(np.arange(len(points)), rows, off) > 0
