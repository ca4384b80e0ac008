"""Every kind of control. Files store the numbers, so those never change."""

from . import kind, labels, motion, sketch, sound, wave
from .kind import Kind

MODULES = kind, labels, motion, sketch, sound, wave
KINDS: dict[str, tuple[int, type[Kind]]] = {
    "SKETCH": (1, sketch.SketchControl),
    "SOUND": (2, sound.SoundControl),
    "LABELS": (3, labels.LabelsControl),
    "WAVE": (4, wave.WaveControl),
    "MOTION": (5, motion.MotionControl),
    "NONE": (0, kind.NoControl),
}
