"""A waveform as a control."""

import math

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import FCurve, Object, Scene, UILayout

from ...core.errors import MammError
from ...core.maths import Array
from ...core.model import Signal
from .. import props
from ..animation import curves
from ..stubs import Context
from .kind import ControlContext, Kind, Reading
from .strokes import DRAWABLE, strokes_of


def _channel_name(curve: FCurve) -> str:
    return f"{curve.data_path}[{curve.array_index}]"


def _channel_names(wave: "WaveControl", context: Context, typed: str) -> list[str]:
    return list(map(_channel_name, curves.playing(wave.object))) if wave.object else []


def _frequency(name: str, default: float) -> object:
    return props.real(name, "Cycles a second", default, min=0, max=10)


class WaveControl(Kind, bpy.types.PropertyGroup):
    """A rhythm: an object's animation, a drawn graph or a sine"""

    label, icon = "Waveform", "FORCE_HARMONIC"

    shape: EnumProperty(
        name="From",
        description="Where the waveform comes from",
        items=[
            ("SINE", "Sine", "A sine whose frequency changes steadily", 0),
            ("OBJECT", "Object", "All of an object's animated channels", 1),
            ("CHANNEL", "F-Curve", "One of an object's F-curves", 2),
            ("GRAPH", "Graph", "A stroke, with time running along it and the value across it", 3),
        ],
    )
    object: props.link(
        "Object",
        "The animated object, or the drawing of the graph",
        Object,
        poll=lambda wave, candidate: wave.shape != "GRAPH" or candidate.type in DRAWABLE,
    )
    channel: props.text(
        "F-Curve", "Its data path and index, such as location[2]", search=_channel_names
    )
    start_frequency: _frequency("Frequency Start", 0.7)
    end_frequency: _frequency("End", 1.1)

    def missing(self, scene: Scene) -> str:
        if self.shape != "SINE" and not self.object:
            return "Choose the object that holds the waveform."
        return "Choose an F-curve." if self.shape == "CHANNEL" and not self.channel else ""

    def read(self, context: ControlContext) -> Reading:
        if self.shape == "SINE":
            frames = context.frames()
            hertz = np.linspace(self.start_frequency, self.end_frequency, len(frames))
            values = np.sin(2 * np.pi * hertz.cumsum() / context.fps)[:, None]
        elif self.shape == "GRAPH":
            frames = context.frames()
            values = _graph(self.object, context.scene.frame_current, len(frames))[:, None]
        else:
            frames, values = self._animated(context)
        if np.ptp(values, axis=0).max() <= 1e-6 * max(1, np.abs(values).max()):
            raise MammError(
                f"The waveform is constant from frame {frames[0]} to {frames[-1]}, so there is "
                "nothing to follow. Make it vary."
            )
        return Reading(Signal(values), frames, "sine" if self.shape == "SINE" else self.object.name)

    def draw(self, layout: UILayout, scene: Scene) -> None:
        layout.prop(self, "shape")
        if self.shape == "SINE":
            column = layout.column(align=True)
            column.prop(self, "start_frequency")
            column.prop(self, "end_frequency")
            return
        layout.prop(self, "object")
        if self.shape == "CHANNEL":
            layout.prop(self, "channel")

    def _animated(self, context: ControlContext) -> tuple[range, Array]:
        name, chosen = self.object.name, curves.playing(self.object)
        if not chosen:
            raise MammError(f'"{name}" has no action. Key it, or choose another object.')
        if self.shape == "CHANNEL":
            chosen = [curve for curve in chosen if _channel_name(curve) == self.channel]
            if not chosen:
                raise MammError(f'"{name}" has no F-curve {self.channel}. Choose another.')
        first, last = curves.frame_range(self.object.animation_data.action, chosen)
        first = math.ceil(first)
        frames = context.frames(range(first, max(math.floor(last), first + 1) + 1))
        values = np.stack([curves.sample(c, np.array(frames, float)) for c in chosen], 1)
        # Metres and radians do not compare, so each property is scaled to the same variance.
        paths = np.array([curve.data_path for curve in chosen])
        for path in set(paths):
            channels = values[:, paths == path].astype(float)
            size = np.sqrt(channels.var(0).sum())
            values[:, paths == path] = (channels - channels.mean(0)) / size if size > 1e-6 else 0
        return frames, values


def _graph(drawn: Object, frame: int, count: int) -> Array:
    """Time is the level direction in which the drawing runs, and the value lies across it."""
    points = np.concatenate([stroke.points for stroke in strokes_of(drawn, frame)])
    points = points - points.mean(0)
    run = np.linalg.svd(points[:, :2], full_matrices=False)[2][0]
    across = points[:, :2] @ (-run[1], run[0])
    value = points[:, 2]
    if np.ptp(across) > np.ptp(value):  # Drawn from above, where time runs along X or Y.
        axis = np.ptp(points[:, :2], axis=0).argmax()
        run, value = np.eye(2)[axis], points[:, 1 - axis]
    time = points[:, :2] @ run
    time = np.maximum.accumulate(time if time[-1] >= time[0] else -time)
    return np.interp(np.linspace(time[0], time[-1], count), time, value)
