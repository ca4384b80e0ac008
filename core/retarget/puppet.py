"""The body that is being posed, in its stance's terms."""

from itertools import pairwise

import numpy as np

from ..body.map import Member
from ..maths import Array, ease, rotations, smooth, two_bone
from .stance import Stance

SHRUG, MOST_SHRUG = 0.5, 0.45
"""The share of a hand's shift that its collarbone takes, and the most that it turns, in radians."""
FAR = (0.5, 1.0)
"""In legs: a hand that is sent this far goes another way round, and takes longer over it."""
FOLDED = (0.08, 0.3)
"""Of its length: a limb that is folded this short would swing right round for a small shift."""
STEADY = 0.1
"""Keeps an arm that is nearly straight from being rolled for the sake of its elbow."""


class Puppet:
    """How far some bones have turned from the stance. Any other goes with its parent."""

    def __init__(self, stance: Stance, turns: dict[int, Array], hips: Array) -> None:
        self.stance, self.turns = stance, turns
        self.hips = hips
        """Between the tops of its legs, in each frame."""
        self._flesh, self._pelvis = stance.body.flesh, stance.body.spine[0]

    def turn(self, joint: int) -> Array:
        """How far a joint's bone has turned."""
        above = self._flesh.above(self._flesh.bone_at(joint))
        return self.turns[next((node for node in above if node in self.turns), self._pelvis)]

    def at(self, joint: int) -> Array:
        """Where a joint is."""
        legs = self.stance.body.limbs[:2]
        return self.hips + sum(self.span(leg.joints[0], joint) for leg in legs) / 2

    def span(self, start: int, end: int) -> Array:
        """From one joint to another."""
        flesh, at = self._flesh, self.stance.at
        line = [start, *flesh.path(flesh.bone_at(start), flesh.bone_at(end)), end]
        span = np.zeros_like(self.hips)
        for one, other in pairwise(line):
            if (step := at[other] - at[one]).any():
                is_down = other >= len(flesh.parent) or flesh.parent[other] == one
                span += rotations.rotate(self.turn(one if is_down else other), step)
        return span

    def swing(self, start: int, end: int, by: Array) -> None:
        """Turn the bones from one joint to another."""
        flesh = self._flesh
        line = flesh.path(start, flesh.bone_at(end))[: -1 if end == flesh.bone_at(end) else None]
        for node in line:
            if node in self.turns:
                self.turns[node] = rotations.product(by, self.turns[node])

    def reach(self, number: int, shift: Array, blur: float = 0) -> None:
        """Move the end of a limb, as far as it can go. Its hand or foot keeps its turn.

        The change is blurred over some frames, since a folded limb answers a small shift wildly.
        """
        before = dict(self.turns)
        limb = self.stance.body.limbs[number]
        top, knee, *lower, end = limb.joints
        shift = self._shrug(limb, shift) if number >= self.stance.body.legs else shift
        whole = self.stance.length(limb)
        shift = shift * ease(rotations.length(self.span(top, end)) / whole, *FOLDED)[:, None]
        wanted = self.span(top, end) + shift
        hinge = rotations.rotate(self.turn(top), self.stance.hinges[number])
        for hock in lower:  # It takes half of the change in length, and bends the other way.
            shank = self.span(knee, end)
            change = rotations.length(wanted) - rotations.length(wanted - shift)
            half = shank + rotations.unit(shank) * change[:, None] / 2
            self._bend(knee, hock, end, half, -hinge)
        upper = self.span(top, knee)
        self._bend(top, knee, end, wanted, hinge)
        if number >= self.stance.body.legs:  # An elbow stays as near as it can to where it was.
            axis, moved = rotations.unit(wanted), self.span(top, knee)
            sine = rotations.dot(np.cross(moved, upper), axis)
            level: Array = moved - axis * rotations.dot(moved, axis)
            cosine = rotations.dot(level, upper)
            swivel = np.arctan2(sine, np.abs(cosine) + STEADY * rotations.dot(upper, upper))
            self.swing(top, end, rotations.about(axis, swivel[:, 0]))
        is_far = ease(smooth(rotations.length(shift), 2 * blur), *FAR)[:, None] if blur else 0
        for node, was in before.items() if blur else ():
            if self.turns[node] is not was:
                change = rotations.continuous(rotations.between(was, self.turns[node]))
                change = (1 - is_far) * smooth(change, blur) + is_far * smooth(change, 2.5 * blur)
                self.turns[node] = rotations.product(rotations.unit(change), was)

    def _shrug(self, limb: Member, shift: Array) -> Array:
        """Move a shoulder some of the way by its collarbone, and give what is left of the shift."""
        for collar in (node for node in limb.girdle[-1:] if node in self.turns):
            span = self.span(collar, limb.joints[0])
            size = rotations.length(span)[:, None] + 1e-9
            moves = (
                SHRUG
                * shift
                / np.hypot(1, SHRUG * rotations.length(shift)[:, None] / size / MOST_SHRUG)
            )
            turn = rotations.arc(span, span + moves)
            self.turns[collar] = rotations.product(turn, self.turns[collar])
            return shift - rotations.rotate(turn, span) + span
        return shift

    def _bend(self, top: int, knee: int, end: int, wanted: Array, hinge: Array) -> None:
        swing, bend = two_bone(self.span(top, knee), self.span(knee, end), wanted, hinge)
        self.swing(knee, end, bend)
        self.swing(top, end, swing)
