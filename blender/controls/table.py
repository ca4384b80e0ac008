"""Every kind of control. Files store the numbers, so those never change."""

from .kind import Kind
from .labels import LabelsControl
from .motion import MotionControl
from .none import NoControl
from .sketch import SketchControl
from .sound import SoundControl
from .wave import WaveControl

KINDS: dict[str, tuple[int, type[Kind]]] = {
    "SKETCH": (1, SketchControl),
    "SOUND": (2, SoundControl),
    "LABELS": (3, LabelsControl),
    "WAVE": (4, WaveControl),
    "MOTION": (5, MotionControl),
    "NONE": (0, NoControl),
}

CLASSES = tuple(cls for _, kind in KINDS.values() for cls in (*kind.parts, kind))
