"""Actions to a Source."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ..model import floor, heading, limits
from ..model.errors import MammError
from ..model.motion import RATE
from ..model.series import Array, evenly, runs
from . import body, continuity, curves
from .carriers import find_carriers
from .channels import Curves, Layout, Resting
from .evaluator import Evaluator
from .limbs import HIGHEST_ANKLE, LEAST_CONTACT, Limb, Survey, clearance, planted
from .mirror import mirrored
from .skeleton import Pose
from .source import Anatomy, Clip, Recording, Source
from .table import Table

SURVEY_FRAMES = 96
SEAM_SECONDS = 1.6
"""How far a cycle is read past its seam, beyond one more period if that is short."""


@dataclass(frozen=True)
class Entry:
    """An action, or part of one, to be captured."""

    action: bpy.types.Action
    curves: Curves
    frames: tuple[float, float]
    left_out: tuple[tuple[int, int], ...] = ()
    weight: float = 1.0

    @property
    def whole_frames(self) -> Array:
        """The frames that are read."""
        first = math.ceil(self.frames[0] - 1e-3)
        return np.arange(first, max(first, math.floor(self.frames[1] + 1e-3)) + 1, dtype=float)


@dataclass(frozen=True)
class Options:
    """How a source is read."""

    fps: float
    shortest: int = 12
    """The fewest samples that are of any use to the solver."""
    mirror: bool = False
    matched: tuple[str, ...] | None = None
    feet: tuple[str, ...] | None = None
    resting: Resting = field(default_factory=dict)


_kept: dict[str, tuple[bytes, Source]] = {}


def capture(
    owners: list[Any], entries: list[Entry], options: Options, role: str = "source"
) -> Source:
    """Capture a rig (the first owner), or recall it if nothing that it came from has changed."""
    frames = sum(entry.frames[1] - entry.frames[0] + 1 for entry in entries) * (1 + options.mirror)
    advice = "Shorten the source's range."
    limits.check(frames * max(1, 24 / options.fps), limits.SOURCE_FRAMES, "source frames", advice)
    limits.check(
        frames * len(owners[0].data.bones), limits.BONE_FRAMES, "bones times frames", advice
    )
    layout = Layout.of(owners, [entry.curves for entry in entries], options.resting)
    key = _fingerprint(owners[0], layout, entries, options)
    if role not in _kept or _kept[role][0] != key:
        _kept.pop(role, None)
        with Evaluator(owners[0], layout, options.resting) as evaluator:
            _kept[role] = key, _capture(evaluator, layout, entries, options)
    return _kept[role][1]


def forget() -> None:
    """Let go of every capture."""
    _kept.clear()


def _fingerprint(rig: Any, layout: Layout, entries: list[Entry], options: Options) -> bytes:
    parts: list[object] = [
        replace(options, resting={}),
        layout.extras,
        layout.switches,
        layout.groups,
    ]
    parts += [np.asarray(value).tobytes() for value in vars(layout.skeleton).values()]
    parts += [layout.unkeyed.tobytes(), layout.keyed.tobytes()]
    for entry in entries:
        parts += [entry.action.name_full, entry.frames, entry.left_out, entry.weight]
        parts += [curves.fingerprint(entry.curves.values())]
    if layout.skeleton.driven.any():
        parts += _mechanism(rig, layout)
    return repr(parts).encode()


def _mechanism(rig: Any, layout: Layout) -> Iterator[object]:
    """The constraints, drivers and unkeyed properties that decide where driven bones go."""
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    animated = {extra.address[1] for extra in layout.extras + layout.switches}
    animated |= {curve.data_path for curve in drivers}
    for curve in drivers:
        yield curve.data_path, curve.mute, curve.driver.expression
    for bone in (rig, *rig.pose.bones):
        path = "" if bone == rig else bone.path_from_id()
        for name, value in bone.items():
            if (
                isinstance(value, int | float)
                and f'{path}["{bpy.utils.escape_identifier(name)}"]' not in animated
            ):
                yield name, value
        for constraint in bone.constraints:
            path = constraint.path_from_id()
            for prop in constraint.bl_rna.properties:
                name = prop.identifier
                if not prop.is_readonly and f"{path}.{name}" not in animated and name != "enabled":
                    value = getattr(constraint, name)
                    yield np.array(value).tolist() if getattr(prop, "is_array", False) else value


def _capture(
    evaluator: Evaluator, layout: Layout, entries: list[Entry], options: Options
) -> Source:
    skeleton = layout.skeleton
    takes = [
        (entry, flip, _record(evaluator, layout, entry, entry.whole_frames, flip))
        for flip in (False, True)[: 1 + options.mirror]
        for entry in entries
    ]
    pose, world = _survey([recording for *_, recording in takes])
    carriers = find_carriers(skeleton, pose, world, evaluator.world)
    bones = body.body_bones(skeleton, carriers.stage)
    recordings = []
    for entry, _, whole in takes:
        pieces = list(_pieces(evaluator, layout, entry, whole, bones, options.fps))
        long_enough = [
            p for p in pieces if (len(p.pose) - 1) * RATE / options.fps >= options.shortest - 1
        ]
        if not long_enough:
            raise MammError(
                f'"{entry.action.name}" is too short: a clip needs '
                f"{math.ceil((options.shortest - 1) * options.fps / RATE) + 1} unbroken frames. "
                "Use a longer one, or a shorter patch."
            )
        recordings += long_enough
    pose, world = _survey(recordings)
    joints = np.concatenate([skeleton.tails(recording.world, bones) for recording in recordings])
    height, weights = heading.body_height(joints), body.importance(skeleton, bones)
    if np.ptp(joints, axis=0).max() <= 1e-5 * height:
        raise MammError(f'"{entries[0].action.name}" does not move the rig. Choose another action.')
    matched = bones if options.matched is None else skeleton.nodes(options.matched)
    if not len(matched):
        raise MammError("No bones are chosen for matching. Choose some, or match the whole body.")
    anatomy = Anatomy(
        layout=layout,
        carriers=carriers,
        body=bones,
        body_importance=weights,
        matched=matched,
        importance=body.importance(skeleton, matched),
        height=height,
        reference=heading.mean_pose(joints, weights),
        spot=np.zeros(3),
        limbs=(),
        fps=options.fps,
    )
    tracks = [anatomy.root(recording) for recording in recordings]
    roots = [
        root if heading.travels(root[: recording.clip.count], anatomy.height) else None
        for root, recording in zip(tracks, recordings, strict=True)
    ]
    spot = next(
        (track[0] for track, root in zip(tracks, roots, strict=True) if root is None), np.zeros(3)
    )
    survey = Survey(skeleton, carriers, bones, pose, world, anatomy.height)
    anatomy = replace(anatomy, spot=spot, limbs=_limbs(survey, recordings, roots, options))
    frames, motions = zip(*map(anatomy.measure, recordings, roots), strict=True)
    return Source(
        anatomy,
        tuple(recording.clip for recording in recordings),
        motions,
        Table(list(frames), options.fps),
        start=spot if roots[0] is None else heading.setting_off(roots[0], options.fps),
        first_world=recordings[0].world[0, carriers.nodes],
        travels=any(root is not None for root in roots),
    )


def capture_pose(
    rig: Any, source: Source, entry: Entry, resting: Resting, in_place: bool
) -> Source:
    """Frames of any action, measured as the source's are, for a pin to hold."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        recording = _record(
            evaluator, anatomy.layout, replace(entry, weight=0), entry.whole_frames, False
        )
    root = anatomy.root(recording) if source.travels else None
    if root is not None and in_place:
        # Frames of a take that is in place already are measured from where that take stands.
        away = np.abs(floor.as_complex(root - source.start)).max()
        root = np.tile(source.start, (len(root), 1)) if away < anatomy.height / 4 else root
    frames, motion = anatomy.measure(recording, root)
    return replace(
        source,
        clips=(recording.clip,),
        motions=(motion,),
        table=Table([frames], anatomy.fps),
        start=anatomy.spot if root is None else root[0],
    )


def _record(
    evaluator: Evaluator, layout: Layout, entry: Entry, frames: Array, flip: bool
) -> Recording:
    pose = layout.read(entry.curves, frames)
    pose = mirrored(layout, pose) if flip else pose
    clip = Clip(entry.action.name, int(frames[0]), len(frames), 0, entry.weight, flip)
    return Recording(clip, pose, evaluator.world(pose))


def _survey(recordings: list[Recording]) -> tuple[Pose, Array]:
    total = sum(len(recording.pose) for recording in recordings)
    rows = [evenly(len(r.pose), 8 + SURVEY_FRAMES * len(r.pose) // total) for r in recordings]
    pairs = list(zip(recordings, rows, strict=True))
    return Pose.joined([r.pose[own] for r, own in pairs]), np.concatenate(
        [r.world[own] for r, own in pairs]
    )


def _pieces(
    evaluator: Evaluator, layout: Layout, entry: Entry, whole: Recording, bones: Array, fps: float
) -> Iterator[Recording]:
    """The unbroken stretches of a recording, or for a cycle, itself and its continuation."""
    skeleton, clip = layout.skeleton, whole.clip
    joints, frames = skeleton.tails(whole.world, bones), entry.whole_frames
    wanted = np.ones(len(frames), bool)
    for first, last in entry.left_out:
        wanted &= (frames < first) | (frames > last)
    stretches = [
        (offset + start, offset + stop)
        for offset, end in runs(wanted)
        for start, stop in continuity.unbroken(joints[offset:end], fps)
    ]

    def again(at: Array) -> Recording:
        # The first frame leads, since mirroring is about the object's first placing.
        read = _record(evaluator, layout, entry, np.r_[frames[0], at], clip.mirrored)
        return Recording(clip, read.pose[1:], read.world[1:])

    if stretches == [(0, len(frames))]:
        begins, span = entry.frames[0], entry.frames[1] - entry.frames[0]
        ends = again(np.array(entry.frames))
        if cycle := continuity.cycle(joints, skeleton.tails(ends.world, bones), span, fps):
            period, travel = cycle
            beyond = frames[-1] + 1 + np.arange(round(min(period, 2 * fps) + SEAM_SECONDS * fps))
            laps, phase = np.divmod(beyond - begins, period)
            more, in_gap = again(begins + phase), phase > span + 1e-3
            if in_gap.any():
                share = (phase[in_gap] - span) / (period - span)
                continuity.bridge(more.pose, in_gap, ends.pose, share)
                more.world[in_gap] = evaluator.world(more.pose[in_gap])
            carried = np.array(
                [np.linalg.matrix_power(travel, int(lap)) for lap in laps], np.float32
            )
            world = np.concatenate([whole.world, carried[:, None] @ more.world])
            yield Recording(
                replace(clip, period=period), Pose.joined([whole.pose, more.pose]), world
            )
            return
    for start, stop in stretches:
        piece = replace(clip, first=clip.first + start, count=stop - start)
        yield Recording(piece, whole.pose[start:stop], whole.world[start:stop])


def _limbs(
    survey: Survey, recordings: list[Recording], roots: list[Array | None], options: Options
) -> tuple[Limb, ...]:
    """The limbs that the user lists, or else all that are planted at some time."""
    skeleton = survey.skeleton
    if options.feet is not None:
        for name in options.feet:
            if not survey.limbs(skeleton.nodes((name,))):
                raise MammError(
                    f'"{name}" is not at the end of a limb that bends. Take it off the feet.'
                )
        return tuple(survey.limbs(skeleton.nodes(options.feet)))
    limbs = survey.limbs(survey.tips())
    points = np.array([point for limb in limbs for point in limb.points], int)
    contacts = []
    for recording, root in zip(recordings, roots, strict=True):
        world, body, height = recording.world, survey.body, survey.height
        tails = skeleton.tails(world, points)
        down = clearance(world, body, points) < HIGHEST_ANKLE * height
        contacts.append(
            down * planted(world, tails, body, points, height, options.fps, root is None)
        )
    used = points[
        np.concatenate(contacts).sum(0) > min(LEAST_CONTACT * sum(map(len, contacts)), options.fps)
    ]
    return tuple(limb for limb in limbs if np.isin(limb.points, used).any())
