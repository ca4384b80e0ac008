"""Finds a hand's thumb and fingers."""

from dataclasses import dataclass

import numpy as np

from ..maths import rotations
from .flesh import Flesh

PHALANGES = 3
PALM_BONE = 1.3
"""A finger's first bone lies in the palm if it is this many times as long as the next."""
THUMB_APART = np.radians(20)
"""One of two digits is a thumb only if it points this far from the arm's line."""


@dataclass(frozen=True)
class Hand:
    """Each digit's joints, from its knuckle to its tip."""

    thumb: tuple[int, ...] = ()
    fingers: tuple[tuple[int, ...], ...] = ()
    """From the index finger on."""


def wrist_in(flesh: Flesh, line: list[int]) -> int:
    """The place in a line at which the fingers part, or 0."""
    for place, node in enumerate(line[2:-1], 2):
        lengths = flesh.reach[[c for c in flesh.tree.children[node] if flesh.tree.children[c]]]
        if len(lengths) > 1 and np.sort(lengths)[-2] > lengths.max() / 3:
            return place * bool(flesh.reach[node] < flesh.reach[line[0]] / 2)
    return 0


def hand_of(flesh: Flesh, elbow: int, wrist: int) -> Hand:
    """The digits that hang from a wrist."""
    if wrist != flesh.bone_at(wrist):
        return Hand()
    at, digits = flesh.joints[0], _digits(flesh, wrist)
    if not digits:
        return Hand()
    arm = rotations.unit(at[wrist] - at[elbow])
    bases, tips = (at[[digit[end] for digit in digits]] - at[wrist] for end in (0, -1))
    ways = rotations.unit(tips - bases)
    usual = rotations.unit(ways.sum(0)) if len(digits) > 2 else arm
    apart = np.arccos((ways @ usual).clip(-1, 1))
    # A thumb starts nearest to the wrist, and points away from the others.
    thumb = int((apart - 4 * rotations.length(bases) / rotations.length(tips).max()).argmax())
    if len(digits) == 1 or (len(digits) == 2 and apart[thumb] < THUMB_APART):
        # A shorter line is the hand itself, past a wrist that only twists.
        return Hand((), (digits[0],) * (len(digits[0]) > PHALANGES))
    others = [n for n in range(len(digits)) if n != thumb]
    across = tips[thumb] - tips[others].mean(0)
    across -= (across @ usual) * usual
    others.sort(key=lambda n: -bases[n] @ across)
    return Hand(digits[thumb], tuple(digits[n] for n in others))


def _digits(flesh: Flesh, wrist: int) -> list[tuple[int, ...]]:
    at, tree, found = flesh.joints[0], flesh.tree, []
    for leaf in tree.branch(wrist)[1:] if tree.children[wrist] else ():
        if tree.children[leaf] or leaf == wrist:
            continue
        line = flesh.path(wrist, int(leaf))[1:]
        # Bones that two digits share are the palm's.
        forks = [place for place, node in enumerate(line) if len(tree.children[node]) > 1]
        line = line[forks[-1] + 1 :] if forks else line
        is_bare = (
            flesh.skin.weighted[tree.branch(wrist)[1:]].any()
            and not flesh.skin.weighted[line].any()
        )
        if is_bare or (len(line) == 1 and not (flesh.has_skin or flesh.turns[leaf])):
            continue  # It is where a prop is held, or a mark for the hand's end.
        line.append(line[-1] + len(flesh.skeleton))
        gaps = rotations.length(np.diff(at[[wrist, *line]], axis=0))
        in_palm = len(line) > PHALANGES + 1 and gaps[1] > max(gaps[0], PALM_BONE * gaps[2])
        found.append(tuple(line[int(in_palm) :][: PHALANGES + 1]))
    return found
