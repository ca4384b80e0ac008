"""Moves and stretches labels."""

from bpy.types import Object, Scene

from ...blender import setup_of
from ...blender.controls import carrying
from ...core.errors import MammError


def move_label(scene: Scene, rig: Object, index: int, frames: range, ripple: bool) -> None:
    """Give a label other frames. Later ones ripple, or else those in its way are trimmed."""
    labels = list(setup_of(rig).labels.ranges)
    if index >= len(labels):
        raise MammError(f"There are {len(labels)} labels, so none has index {index}. Name another.")
    if not frames:
        raise MammError("A label cannot end before it starts. Give it a later end.")
    moved, last = labels[index], max(label.end for label in labels)
    spans = []
    for label in labels:
        span = label.frames
        if label == moved:
            span = frames
        elif ripple and label.start > moved.start:
            span = range(span.start + frames[-1] - moved.end, span.stop + frames[-1] - moved.end)
        elif span.start < frames.stop and frames.start < span.stop:
            is_later = label.start > moved.start
            span = range(frames.stop, span.stop) if is_later else range(span.start, frames.start)
            if not span:
                raise MammError(f'That would cover the label "{label.name}". Stop short of it.')
        if label.mode == "WHOLE" and len(span) != len(label.frames):
            raise MammError(
                f'The label "{label.name}" plays its clip whole, which sets its length. Change '
                "its Times instead."
            )
        spans.append(span)
    carrying.relay(scene, rig, labels, spans)
    end = max(label.end for label in labels)
    scene.frame_end = end if scene.frame_end == last else max(scene.frame_end, end)
