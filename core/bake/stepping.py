"""Has a foot take a step where a transition, or steering, would drag it along the floor."""

import numpy as np

from ..maths import Array, ease, runs

LEAST_STEP = 0.08
"""In body heights. A leg hides a shorter shift."""
STEP_SECONDS = 0.33
"""The time of a quick, small step."""
WAIT_SECONDS = 0.6
"""A foot that is lifted anyway, this soon before or after, makes the shift up then."""
LIFT_SHARE, HIGHEST_LIFT = 0.3, 0.035
"""A step's height, as a share of its length, and at most in body heights."""


class Steps:
    """The steps that are added to some frames. `slip` and `grip` are (frames, feet)."""

    def __init__(self, slip: Array, grip: Array, held: Array, height: float, fps: float) -> None:
        self._drag, self._grip, self._held, self._height = slip * grip, grip, held, height
        self._wait, self._length = round(WAIT_SECONDS * fps), max(round(STEP_SECONDS * fps), 3)
        self.kept = np.ones(grip.shape)
        """How much of its grip each foot keeps."""
        self.lift: Array = np.zeros(grip.shape)

    def add_in_transitions(self, fading: Array) -> None:
        """Step where a fade would drag a foot. Feet that step in one transition take turns."""
        wait, length = self._wait, self._length
        for start, stop in runs(fading):
            shift = np.abs(self._drag[start:stop].sum(0))
            stays_down = self._grip[max(start - wait, 0) : stop + wait].min(0) > 0.5
            feet = np.flatnonzero(stays_down & (shift > LEAST_STEP * self._height))
            # With more than two, they step in pairs, so that the body always stands on some.
            turns = min(len(feet), 2)
            for order, foot in enumerate(feet[np.argsort(-shift[feet])]):
                first = (start + stop - turns * length) // 2 + order % 2 * length
                self._add(foot, first, shift[foot])

    def add_while_standing(self, steered: Array) -> None:
        """Shuffle where a body that stands is steered away from its feet."""
        is_down, length = self._grip * self.kept > 0.5, self._length
        dragged, feet = np.cumsum(self._drag, 0), is_down.shape[1]
        # Only a foot that is not about to lift, and has not just landed, needs a step of its own.
        may_step, since = np.zeros_like(is_down), np.zeros(is_down.shape, int)
        for foot in range(feet):
            for start, stop in runs(is_down[:, foot]):
                may_step[start + self._wait : max(stop - self._wait - length, 0), foot] = True
                since[start:stop, foot] = start
        stepped = np.zeros(feet, int)
        for frame in np.flatnonzero(may_step.any(1) & steered)[:: max(length // 3, 1)].tolist():
            during = slice(frame, frame + length)
            shift = np.abs(dragged[frame] - dragged[np.maximum(since[frame], stepped), range(feet)])
            shift *= may_step[frame] & is_down[frame]
            foot = int(shift.argmax())
            stands_on = is_down[during].all(0).sum() - 1
            if shift[foot] > LEAST_STEP * self._height and stands_on >= feet / 2:
                self._add(foot, frame, shift[foot])
                is_down[during, foot], stepped[foot] = False, frame + length // 2

    def _add(self, foot: int, first: int, shift: float) -> None:
        frames = np.arange(first, first + self._length)
        if first >= 0 and frames[-1] < len(self._held) and not self._held[frames].any():
            arc = np.sin(np.pi * (np.arange(self._length) + 0.5) / self._length) ** 2
            self.kept[frames, foot] *= (1 - ease(2 * arc)) ** 4
            self.lift[frames, foot] += arc * min(LIFT_SHARE * shift, HIGHEST_LIFT * self._height)
