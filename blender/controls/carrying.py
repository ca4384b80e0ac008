"""Gives labels other frames, and carries along what lies in them: markers, layers and facing."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from bpy.types import Object, Scene

from ..access import pin_of, setup_of

if TYPE_CHECKING:
    from .labels import Label


def relay(scene: Scene, rig: Object, labels: Sequence["Label"], spans: Sequence[range]) -> None:
    """Put each label in a span. What is timed to a sound stays with that."""
    setup, pairs = setup_of(rig), zip(labels, spans, strict=True)
    carried = partial(_carried, [(label.frames, span) for label, span in pairs])
    if setup.follows_labels:
        for marker in scene.timeline_markers:
            pin = pin_of(marker)
            is_timed = pin.is_place or pin.is_pin or (pin.is_hit and setup.control == "LABELS")
            if is_timed and pin.rig in (None, rig):
                marker.frame = carried(marker.frame)
        for key in setup.keyframes:
            key.frame = carried(key.frame)
        for layer in (layer for layer in setup.layers if not layer.speech):
            start, length = carried(layer.frame_start), len(layer.frames)
            stop = start + length if layer.kind == "CLIP" else carried(layer.frame_end) + 1
            layer.frames = range(start, stop)
        setup.target_start, setup.target_end = map(carried, (setup.target_start, setup.target_end))
    for label, span in zip(labels, spans, strict=True):
        label.start, label.end = span.start, span.stop - 1


def _carried(moves: list[tuple[range, range]], frame: int) -> int:
    """A frame keeps its distance from its label's start, where there is room. An end stays one."""
    for old, new in moves:
        if frame in old:
            row, scale = frame - old.start, (len(new) - 1) / max(len(old) - 1, 1)
            return new.start + (round(row * scale) if frame == old[-1] or scale < 1 else row)
    return frame
