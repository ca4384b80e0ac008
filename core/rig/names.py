"""What a name says of its side. It is only ever a hint."""

import re
from collections.abc import Container

PAIRS = [("Left", "Right"), ("left", "right"), ("LEFT", "RIGHT"), ("左", "右"), ("Lf", "Rt")]
PAIRS += [("L", "R"), ("l", "r")]
OTHER = dict(PAIRS) | {right: left for left, right in PAIRS}
SIDE = re.compile(
    r"[Ll]eft|[Rr]ight|LEFT|RIGHT|左|右"
    r"|(?:Lf|Rt|[LR])(?![a-z])"  # hand.L, Bip01 L Arm, LHipJoint
    r"|(?<![A-Za-z])[lr](?![a-z])"  # hand_l, lCollar
)


def opposite(name: str, among: Container[str]) -> str | None:
    """The name among some others that differs from this one only in its side."""
    one_swapped = (
        name[: side.start()] + OTHER[side[0]] + name[side.end() :] for side in SIDE.finditer(name)
    )
    tried = SIDE.sub(lambda side: OTHER[side[0]], name), *one_swapped
    return next((other for other in tried if other != name and other in among), None)


def has_side(name: str) -> bool:
    """Whether a name speaks of a side. The L of an acronym does not."""
    beside = (
        (side[0], name[: side.start()][-1:], name[side.end() :][:1]) for side in SIDE.finditer(name)
    )
    return any(
        len(side) > 1 or not (before.isupper() or after.isupper()) for side, before, after in beside
    )
