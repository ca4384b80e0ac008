"""What a name says of its side and its part of the body. It is only ever a hint."""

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
PARTS = {
    "hind": re.compile(r"^(?!.*(front|fore)).*(thigh|leg|knee|calf|shin|foot|足|ひざ)"),
    "fore": re.compile(r"arm|shldr|elbow|hand|wrist|front|fore|腕|ひじ"),
    "head": re.compile(r"(head|頭)(?![\W_]*(top|end|nub|leaf|tip|先))"),
    "wing": re.compile(r"(?<![a-z])wing"),
    "dress": re.compile(
        r"hair|skirt|cape|cloak|coat|cloth|(?<![a-z])wing|tail|(?<![a-z])ear|髪|スカート"
    ),
}


def opposite(name: str, among: Container[str]) -> str | None:
    """The name among some others that differs from this one only in its side."""
    one_swapped = (
        name[: side.start()] + OTHER[side[0]] + name[side.end() :] for side in SIDE.finditer(name)
    )
    tried = SIDE.sub(lambda side: OTHER[side[0]], name), *one_swapped
    return next((other for other in tried if other != name and other in among), None)


def is_left(name: str, other: str) -> bool:
    """Whether a name is the left one of which another is the right."""
    rights = dict(PAIRS)
    return name != other and SIDE.sub(lambda side: rights.get(side[0], side[0]), name) == other


def has_side(name: str) -> bool:
    """Whether a name speaks of a side. The L of an acronym does not."""
    beside = (
        (side[0], name[: side.start()][-1:], name[side.end() :][:1]) for side in SIDE.finditer(name)
    )
    return any(
        len(side) > 1 or not (before.isupper() or after.isupper()) for side, before, after in beside
    )


def is_part(name: str, part: str) -> bool:
    """Whether a name speaks of one of the `PARTS`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition(":")[2]).lower()
    return bool(PARTS[part].search(words))


def plain_name(bone: str) -> str:
    """A bone's name without its namespace or spaces, which change from one export to the next."""
    return bone.rpartition(":")[2].replace(" ", "_")
