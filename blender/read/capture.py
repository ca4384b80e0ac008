"""Actions to a Source."""

import math
from dataclasses import replace
from itertools import cycle

import numpy as np
from bpy.types import Object

from ...core import limits
from ...core.body import body
from ...core.body.anatomy import Anatomy
from ...core.body.carriers import find_carriers
from ...core.body.feet import find_feet
from ...core.body.limbs import Survey
from ...core.body.soles import with_soles
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.maths import Array, evenly, heading, rotations
from ...core.memo import Memo, digest
from ...core.model import RATE, memory
from ...core.rig import Layout, Mirror, Pose, Recording, Resting, Table, continuity
from ..animation import by_path, layout_of, mechanisms_of
from ..stubs import Owners
from . import influences, recorder
from .entries import Entry, Options
from .evaluator import Evaluator
from .fingerprint import fingerprint
from .recorder import pieces, record
from .skin import skin_of

SURVEY_FRAMES = 96
"""Frames sampled to find carriers and limbs, which keeps that quick on a long source."""
OPENING_SECONDS = 3.0
"""Enough of an action's start to see past a T-pose, and which way it sets off."""


def capture(owners: Owners, entries: list[Entry], options: Options, memo: Memo[Source]) -> Source:
    """Capture a rig (the first owner), or recall it if nothing that it came from has changed."""
    frames = sum(entry.frames[1] - entry.frames[0] + 1 for entry in entries) * (1 + options.mirror)
    advice = "Shorten the source's range."
    limits.check(frames * max(1, 24 / options.fps), limits.SOURCE_FRAMES, "source frames", advice)
    size = frames * len(owners[0].data.bones)
    limits.check(size, limits.BONE_FRAMES, "bones times frames", advice)
    memory.check(memory.CAPTURED * size, advice)
    layout = layout_of(owners, [entry.curves for entry in entries], options.resting)

    def make() -> Source:
        with Evaluator(owners[0], layout, options.resting) as evaluator:
            return _capture(evaluator, layout, entries, options)

    return memo.get(fingerprint(owners[0], layout, entries, options), make)


def _capture(
    evaluator: Evaluator, layout: Layout, entries: list[Entry], options: Options
) -> Source:
    skeleton = layout.skeleton
    wholes = [record(evaluator, layout, entry, entry.whole_frames) for entry in entries]
    found = mechanisms_of(evaluator.rig, by_path([entry.curves for entry in entries]))
    carried = influences.check_timing(evaluator, found, wholes)
    mirror = Mirror(layout, options.pairs, _survey(wholes)[0])
    if options.mirror:
        wholes += [recorder.mirrored(evaluator, mirror, whole) for whole in wholes]
    pose, world = _survey(wholes)
    carriers = find_carriers(skeleton, pose, world, evaluator.world)
    bones = body.body_bones(skeleton, carriers.stage)
    recordings = []
    for entry, whole in zip(cycle(entries), wholes):
        parts = list(pieces(evaluator, mirror, entry, whole, bones, options.fps))
        long_enough = [
            p for p in parts if (len(p.pose) - 1) * RATE / options.fps >= options.shortest - 1
        ]
        if not (long_enough or entry.may_be_short):
            raise _too_short(entry, options)
        recordings += long_enough or [replace(p, clip=replace(p.clip, weight=0)) for p in parts]
    recordings.sort(key=lambda recording: not recording.clip.weight)  # As Problem has them.
    if not recordings[0].clip.weight:
        raise _too_short(next(entry for entry in entries if entry.weight), options)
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
    spots = (track.mean(0) for track, root in zip(tracks, roots, strict=True) if root is None)
    spot = next(spots, np.zeros(3))
    survey = Survey(skeleton, carriers, bones, pose, world, anatomy.height)
    limbs = find_feet(survey, recordings, roots, options.feet, options.fps)
    if any(root is None for root in roots):  # Only a run on the spot needs them.
        limbs = with_soles(skin_of(evaluator.rig, survey), survey, limbs)
    anatomy = replace(anatomy, spot=spot, limbs=limbs)
    frames, motions = zip(*map(anatomy.measure, recordings, roots), strict=True)
    opening, start = recordings[0], spot
    if roots[0] is not None:
        entry = next(e for e in entries if e.action.session_uid == opening.clip.action_uid)
        opening = _opening(evaluator, anatomy, entry) or opening
        start = heading.setting_off(anatomy.root(opening), options.fps)
    travels = any(root is not None for root in roots)
    return Source(
        anatomy,
        tuple(recording.clip for recording in recordings),
        motions,
        Table(list(frames), options.fps),
        mirror,
        start=start,
        first_world=opening.world[0, carriers.nodes],
        travels=travels,
        digest=digest([(w.pose, w.clip.weight) for w in wholes], skeleton.rest, matched),
        carried=carried,
        tied=influences.check_placing(evaluator, found, carriers, bones, (pose, world), travels),
    )


def _opening(evaluator: Evaluator, anatomy: Anatomy, entry: Entry) -> Recording | None:
    """The first moments of an action whose start is trimmed off: takes still set off from there."""
    first = entry.version.first
    if first >= entry.frames[0] and not entry.left_out:
        return None
    last = min(first + OPENING_SECONDS * anatomy.fps, entry.frames[1])
    frames = replace(entry, frames=(min(first, entry.frames[0]), last)).whole_frames
    whole = record(evaluator, anatomy.layout, entry, frames)
    joints = anatomy.layout.skeleton.tails(whole.world, anatomy.body)
    start, stop = continuity.unbroken(joints, anatomy.fps)[0]
    return Recording(whole.clip, whole.pose[start:stop], whole.world[start:stop])


def _too_short(entry: Entry, options: Options) -> MammError:
    frames = math.ceil((options.shortest - 1) * options.fps / RATE) + 1
    return MammError(
        f'"{entry.action.name}" is too short: a clip needs {frames} unbroken frames. '
        "Use a longer one, or a shorter Match Window."
    )


def capture_extra(
    rig: Object, source: Source, entry: Entry, mirrored: bool, resting: Resting
) -> Source:
    """Frames of any action, measured as the source's are, for a pin or a stored move to play."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        recording = record(evaluator, anatomy.layout, replace(entry, weight=0), entry.whole_frames)
        if mirrored:
            recording = recorder.mirrored(evaluator, source.mirror, recording)
    root = anatomy.root(recording) if source.travels else None
    frames, motion = anatomy.measure(recording, root)
    table = Table([frames], anatomy.fps)
    return replace(source, clips=(recording.clip,), motions=(motion,), table=table)


def hips_of(rig: Object, source: Source, entry: Entry, resting: Resting) -> Array:
    """`Performance.hips`, as an action plays them."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        world = record(evaluator, anatomy.layout, entry, entry.whole_frames).world
    hips = world[:, anatomy.carriers.nodes[anatomy.hips]]
    return np.c_[hips[:, :3, 3], rotations.from_matrix(hips)]


def _survey(recordings: list[Recording]) -> tuple[Pose, Array]:
    total = sum(len(recording.pose) for recording in recordings)
    rows = [evenly(len(r.pose), 8 + SURVEY_FRAMES * len(r.pose) // total) for r in recordings]
    pairs = list(zip(recordings, rows, strict=True))
    world = np.concatenate([r.world[sampled] for r, sampled in pairs])
    return Pose.joined([r.pose[sampled] for r, sampled in pairs]), world
