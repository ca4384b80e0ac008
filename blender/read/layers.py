"""Reads what layers need: a rig's upper body, and a clip that is not among its source's."""

from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...core.body.source import Source
from ...core.body.upper import UpperBody, upper_body
from ...core.maths import Array, floor
from ...core.rig import Pairs, Recording, Resting, Table
from ...core.travel.gait import averaged
from ..animation import Curves
from . import bodies
from .entries import Entry
from .evaluator import Evaluator
from .recorder import pieces, record

FACING_SECONDS = 2.0
"""The blur of the way that a layer's clip faces, so that its own twists and glances stay."""


def read_upper_body(
    rig: Object, source: Source, own: tuple[Action, Curves], sides: Pairs, resting: Resting
) -> UpperBody:
    """That of a rig, which plays the clip `own`. With no body map, it has only its nodes."""
    fps = source.anatomy.fps
    found = bodies.character(rig, own, sides, resting, fps)
    if isinstance(found.body, str):
        return UpperBody(source.anatomy.upper)
    follows, moved = {bone: bone for bone in found.body.flesh.bones.tolist()}, set[int]()
    if found.controls:
        follows, moved = found.controls.follows, found.controls.placed
    with Evaluator(rig, found.layout, resting) as evaluator:
        return upper_body(found.body, follows, moved, found.rest, evaluator.world)


def capture_layer(
    rig: Object, source: Source, entry: Entry, upper: Array, resting: Resting
) -> Source:
    """An action's longest unbroken stretch, or its cycle, measured as a source's clips are."""
    anatomy = source.anatomy
    with Evaluator(rig, anatomy.layout, resting) as evaluator:
        whole = record(evaluator, entry, entry.whole_frames)
        parts = [whole]
        if len(whole.pose) > 2:
            parts = [*pieces(evaluator, source.mirror, entry, whole, anatomy.body, anatomy.fps)]
    recording = max(parts, key=lambda part: part.clip.count)
    frames, motion = anatomy.measure(recording, _root(source, recording, upper))
    table = Table([frames], anatomy.fps)
    return replace(source, clips=(recording.clip,), motions=(motion,), table=table)


def _root(source: Source, recording: Recording, upper: Array) -> Array | None:
    """Where a clip stands, and the way that its hips face. One made on the spot has the rig's.

    A fit of the whole body would take a raised arm, or a stance, for a turn.
    """
    anatomy, root = source.anatomy, source.anatomy.root(recording)
    if (source.was_on_the_spot or not source.travels) and not anatomy.travels(recording, root):
        return None
    hips = np.array([limb.hip for limb in anatomy.limbs], int)
    if (is_leg := ~np.isin(hips, upper)).sum() > 1:
        usual = floor.as_complex(source.survey.hips[:, is_leg]).mean(0)
        now = floor.as_complex(recording.world[..., :3, 3][:, hips[is_leg]])
        root[:, 2] = np.unwrap(np.angle(now @ (usual - usual.mean()).conj()))
    return np.c_[root[:, :2], averaged(root[:, 2], FACING_SECONDS * anatomy.fps)]
