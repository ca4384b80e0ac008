"""Finds what moves a rig and cannot be re-cut with it, by trying it rather than by its presence.

A take plays the source's poses at other times, and in other places. So some poses are played at
other times, and some in another place, and whatever then differs is named.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import ID, Object

from ...core.body.carriers import Carriers
from ...core.errors import MammError, listed
from ...core.maths import Array, evenly, rotations
from ...core.rig import Pose, Recording, Skeleton
from ..animation import Mechanism, mechanisms
from .evaluator import Evaluator

MOST_TIMES = 200
"""Frames that are tried, of a clip and of the keys of what it depends on."""
LONG_AGO = -500_009
"""A shift of frames to before anything is keyed."""
MOST_PLACED = 12
"""Poses that are tried in another place, unless some constraint is keyed on and off."""
TURN, SHIFT = 0.01, 0.003
"""In radians, and as a share of the rig's size: a bone that differs by less is not seen to."""
TIED = 4
"""How many times as much it may differ when the body is elsewhere, where IK solves it anew."""


def check_timing(evaluator: Evaluator, found: list[Mechanism], wholes: list[Recording]) -> None:
    """Refuse a rig whose bones hang on the scene's time."""
    rig, skeleton = evaluator.rig, evaluator.layout.skeleton
    on_object = [m for m in found if m.bones == ("",)]
    carrying = mechanisms.sources_of(filter(None, [rig.parent, *_reads(on_object)]), rig)
    outside = mechanisms.sources_of(_reads(found), rig) + carrying
    if not (on_object or any(m.reads_time for m in found) or _animated(outside)):
        return
    for pose, frames in _trials(wholes, _animated(outside)):
        posed, earlier = (evaluator.stage.play(pose, frames + shift)[1] for shift in (0, LONG_AGO))
        differs = np.r_[False, _differs(posed, earlier, skeleton.size)] & _seen(skeleton)
        if differs.any():
            raise _untimed(rig, skeleton, found, differs, carrying)


def check_placing(
    evaluator: Evaluator,
    found: list[Mechanism],
    carriers: Carriers,
    bones: Array,
    survey: tuple[Pose, Array],
    travels: bool,
) -> str:
    """A line on those `bones` that stay behind when the body goes elsewhere, or a refusal."""
    layout, skeleton = evaluator.layout, evaluator.layout.skeleton
    if not skeleton.needs_blender:
        return ""
    is_switched = any(extra.structural for extra in layout.switches) or _reads(found)
    rows = evenly(len(survey[0]), MOST_TIMES if is_switched else MOST_PLACED)
    pose, world = survey[0][rows], survey[1][rows].astype(float)
    size = skeleton.size * float(np.linalg.norm(world[0, 0, :3, 0]))
    away = rotations.transform(
        size * np.array([2, 1, 0.0]), rotations.about(rotations.UP, np.ones(()))
    )
    carriers.put(skeleton, pose, away @ world[:, carriers.nodes])
    differs = _differs(evaluator.world(pose), away @ world, size, TIED)
    differs &= np.isin(np.arange(len(skeleton)), bones)
    if not differs.any():
        return ""
    blamed = _blamed(skeleton, found, differs)
    for mechanism in blamed:
        fixed = [b for b in mechanism.reads if not mechanisms.rides_on(b, evaluator.rig)]
        if fixed and mechanism.kind == "other" and mechanism.bones and travels:
            raise MammError(
                f'Bone "{mechanism.bones[0]}" follows the object {listed(_names(fixed))}, which '
                f"cannot travel with it. {_BAKE}"
            )
    names = listed(skeleton.names[node] for node in _topmost(skeleton, differs))
    if targets := listed(_names(_reads(blamed))):
        return f"{names} will keep to {targets} wherever the body goes, and differ from the source."
    cause = blamed[0].what if blamed else "Inherit Rotation being off"
    return f"{names} cannot go and turn with the body, because of {cause}. {_BAKE}"


_BAKE = "Bake that first, with Pose > Animation > Bake Action, or switch it off."


def _trials(wholes: list[Recording], animated: list[ID]) -> Iterable[tuple[Pose, Array]]:
    """Poses, and frames to try them in: their own, and those in which other things are keyed."""
    for whole in wholes:
        rows = evenly(len(whole.pose), max(MOST_TIMES // len(wholes), MOST_PLACED))
        yield whole.pose[rows], whole.clip.first + rows
    spans = [span for block in animated for span in mechanisms.keyed_spans(block)]
    if spans:
        frames = np.unique(np.rint([np.linspace(*span, MOST_TIMES) for span in spans]).astype(int))
        frames = frames[evenly(len(frames), MOST_TIMES)]
        # A few poses take turns, so that each state of a switch is tried at many times.
        poses = Pose.joined([w.pose[evenly(len(w.pose), MOST_PLACED)] for w in wholes])
        yield poses[np.arange(len(frames)) % len(poses)], frames


def _untimed(
    rig: Object, skeleton: Skeleton, found: list[Mechanism], differs: Array, carrying: list[ID]
) -> MammError:
    def movers(mechanism: Mechanism) -> list[ID]:
        return _animated(mechanisms.sources_of(mechanism.reads, rig))

    suspects = [m for m in found if m.bones != ("",) and (m.reads_time or movers(m))]
    suspects = suspects or [m for m in found if m.bones != ("",) and m.reads] or found
    mechanism = (_blamed(skeleton, suspects, differs) or suspects)[0]
    targets = _names([*mechanism.reads, *(movers(mechanism) or _animated(carrying))])
    follows = listed(targets) if targets and not mechanism.reads_time else "the frame number"
    return MammError(
        f'Bone "{skeleton.names[_topmost(skeleton, differs)[0]]}" follows {follows}, through '
        f"{mechanism.what}, and that cannot be retimed with it. {_BAKE}"
    )


def _blamed(skeleton: Skeleton, found: list[Mechanism], differs: Array) -> list[Mechanism]:
    """The mechanisms that may be why some bones differ: on them, or else above them, or any."""
    tops = _topmost(skeleton, differs)
    for suspects in (np.isin(np.arange(len(skeleton)), tops), skeleton.tree.above(tops)):
        if blamed := [m for m in found if suspects[skeleton.nodes(m.bones)].any()]:
            return blamed + [m for m in found if m.reads and m not in blamed] * (not _reads(blamed))
    return [m for m in found if m.reads]


def _differs(one: Array, other: Array, size: float, slack: float = 1) -> Array:
    """For each node of some matrices (frames, nodes, 4, 4), whether it is ever seen to differ."""
    change = np.abs(one - other)
    scale = np.abs(one[..., :3, :3]).max((0, 2, 3))
    is_turned = change[..., :3, :3].max((0, 2, 3)) > slack * TURN * scale
    return np.asarray(is_turned | (change[..., :3, 3].max((0, 2)) > slack * SHIFT * size))


def _seen(skeleton: Skeleton) -> Array:
    return skeleton.deform | ~skeleton.deform.any()


def _topmost(skeleton: Skeleton, flags: Array) -> Array:
    below = skeleton.tree.under(np.flatnonzero(flags))[skeleton.parent.clip(0)]
    return np.flatnonzero(flags & ~below)


def _reads(found: list[Mechanism]) -> list[ID]:
    return [block for mechanism in found for block in mechanism.reads]


def _animated(blocks: list[ID]) -> list[ID]:
    return [b for b in blocks if mechanisms.is_animated(b) or b.id_type == "SCENE"]


def _names(blocks: list[ID]) -> list[str]:
    return [block.name for block in blocks]
