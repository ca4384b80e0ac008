"""What a result is asked to follow."""

from dataclasses import dataclass, field

import numpy as np

from ..maths import Array
from .motion import Motion
from .rhythm import Correction


@dataclass(frozen=True)
class Binding:
    """Ties one channel of the labels to part of a clip, in seconds."""

    channel: int
    clip: int
    start: float
    stop: float


@dataclass(frozen=True)
class Signal:
    """A sketch or a waveform: (frames, channels), a row for each result frame."""

    values: Array


@dataclass(frozen=True)
class Labels(Signal):
    """A channel for each name, which is 1 in that name's frames. Labels keep no time."""

    bindings: tuple[Binding, ...] = ()


@dataclass(frozen=True)
class Dancing:
    """What the user says of the source's own pulse."""

    tempos: tuple[float, ...] = ()
    """Each clip's beats a minute. Where that is 0 or missing, it is found."""
    ratio: float = 0.0
    """The dance's beats, or a cycle's steps, in one of the song's. At 0, the nearest in tempo."""
    shift: float = 0.0
    """How much later than it is found the dance's beat falls, in its beats."""


@dataclass(frozen=True, eq=False)
class Sound:
    """Mono audio that starts at the result's first frame, and may outlast it."""

    samples: Array
    rate: float
    speech: bool = False
    dancing: Dancing = Dancing()
    labels: Labels | None = None
    """Ranges that go with it, such as a clip for the verse and another for the chorus."""
    correction: Correction = field(default_factory=Correction)
    lead_in: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    """The samples before the result, so that a part of a song has the bars of the whole."""


Control = Signal | Sound | Motion | None
"""With None, the result is more of the same motion."""


def labels_of(control: Control) -> Labels | None:
    """A control's labels: the control itself, or those that go with its sound."""
    if isinstance(control, Sound):
        return control.labels
    return control if isinstance(control, Labels) else None


def is_speech(control: Control) -> bool:
    """Whether a control is a voice."""
    return isinstance(control, Sound) and control.speech
