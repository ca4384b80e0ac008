"""Plays actions on a rig, and cuts what it sees into unbroken pieces."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.maths import Array, runs
from ...core.rig import Clip, Mirror, Pose, Recording, continuity
from .entries import Entry
from .evaluator import Evaluator

SEAM_SECONDS = 1.6
"""How far a cycle is read past its seam, beyond one more period if that is short."""


def record(evaluator: Evaluator, entry: Entry, frames: Array) -> Recording:
    """The rig at some frames of an action."""
    pose, action = evaluator.read(entry.curves, frames), entry.action
    clip = Clip(
        action.name, action.session_uid, entry.version, int(frames[0]), len(frames), 0, entry.weight
    )
    return Recording(clip, *evaluator.settled(pose))


def mirrored(evaluator: Evaluator, mirror: Mirror, plain: Recording) -> Recording:
    """A recording's mirror image."""
    pose = mirror.image(plain.pose)
    strays = mirror.strays(plain.pose, evaluator.world)
    # One that is known to be wrong is never chosen.
    clip = replace(
        plain.clip, mirrored=True, strays=strays, weight=plain.clip.weight * (not strays)
    )
    return Recording(clip, *evaluator.settled(pose))


def pieces(
    evaluator: Evaluator, mirror: Mirror, entry: Entry, whole: Recording, bones: Array, fps: float
) -> Iterator[Recording]:
    """The unbroken stretches of a recording, or for a cycle, itself and its continuation."""
    skeleton, clip = mirror.layout.skeleton, whole.clip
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
        pose = evaluator.read(entry.curves, np.r_[frames[0], at])
        pose = (mirror.image(pose) if clip.mirrored else pose)[1:]
        return Recording(clip, *evaluator.settled(pose))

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
            powers = [np.linalg.matrix_power(travel, int(lap)) for lap in laps]
            world = np.concatenate(
                [whole.world, np.array(powers, np.float32)[:, None] @ more.world]
            )
            pose = Pose.joined([whole.pose, more.pose])
            yield Recording(replace(clip, period=period), pose, world)
            return
    for start, stop in stretches:
        piece = replace(clip, first=clip.first + start, count=stop - start)
        yield Recording(piece, whole.pose[start:stop], whole.world[start:stop])
