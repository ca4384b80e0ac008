"""Names the part of a body that each bone is."""

import numpy as np

from ..maths import rotations
from .flesh import Flesh
from .map import BodyMap

ON_SEGMENT = 0.1
"""In a segment's lengths: a bone that lies this near its line is a twist bone."""
LEG, ARM = ("hip", "thigh", "shin", "shank", "foot"), ("collar", "arm", "forearm", "shank", "hand")


def twist_bones(flesh: Flesh, start: int, end: int) -> dict[int, float]:
    """The bones that lie within a segment of a limb, and how far along it each one is."""
    at, below = flesh.joints[0], flesh.tree.branch(start)
    below = below[(below != start) & ~flesh.tree.holds(flesh.bone_at(end), below)]
    span = at[end] - at[start]
    shares = (at[below] - at[start]) @ span / (span @ span)
    aside = rotations.length(at[below] - at[start] - shares[:, None] * span)
    is_on = (aside < ON_SEGMENT * rotations.length(span)) & (shares > ON_SEGMENT) & (shares < 1)
    return dict(zip(below[is_on].tolist(), shares[is_on].tolist(), strict=True))


def posed_parts(body: BodyMap) -> dict[int, str]:
    """The bones that a clip can pose, from the pelvis outward, and what each one is."""
    parts = dict.fromkeys(body.spine, "spine") | {body.spine[0]: "pelvis"}
    parts |= dict.fromkeys(body.neck, "neck") | dict.fromkeys(body.neck[-1:], "head")
    parts |= dict.fromkeys(body.tail, "tail")
    for number, limb in enumerate(body.limbs):
        words = ARM if number >= body.legs else LEG
        own = dict.fromkeys(limb.girdle[-1:], words[0]) | dict(
            zip(limb.joints, words[1:], strict=False)
        )
        own[limb.joints[-1]] = words[-1]
        own |= dict.fromkeys(limb.foot[1:2] if words is LEG else (), "toes")
        own |= dict.fromkeys(limb.hand.thumb, "thumb")
        own |= {node: "finger" for finger in limb.hand.fingers for node in finger}
        side = ("left ", "right ")[number % 2] + "front " * (2 <= number < body.legs)
        parts |= {node: side + word for node, word in own.items()}
    return {node: part for node, part in parts.items() if node == body.flesh.bone_at(node)}


def parts_of(body: BodyMap) -> dict[int, str]:
    """`posed_parts`, and then every other bone: a twist, a prop or an extra, or a control."""
    flesh, parts = body.flesh, posed_parts(body)
    for limb in body.limbs:
        for start, end in zip(limb.joints, limb.joints[1:], strict=False):
            parts |= {n: "twist" for n in twist_bones(flesh, start, end) if n not in parts}
    hands = [flesh.bone_at(limb.joints[-1]) for limb in body.limbs[body.legs :]]
    in_hand = flesh.tree.under(np.array(hands, int))
    for node in flesh.bones.tolist():
        is_tip = parts.get(flesh.parent[node], "").endswith(("finger", "thumb"))
        parts.setdefault(node, "prop" if in_hand[node] and not is_tip else "extra")
    parts |= dict.fromkeys(flesh.roots.tolist(), "root")
    return parts | {node: "control" for node in range(1, len(flesh.parent)) if node not in parts}
