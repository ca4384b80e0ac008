"""Reads how big the moves should be: from the scene's Energy, and from a sound."""

import numpy as np
from bpy.types import FCurve, Scene

from ...blender import fps_of, state_of
from ...blender.animation import curves
from ...blender.controls.kind import Reading
from ...blender.properties.scene import ENERGY_PATH, ENERGY_RANGE
from ...core.maths import Array
from ...core.model import Sound, heard_energy


def energy_curve(scene: Scene) -> FCurve | None:
    """The keys on a scene's Energy, if they play."""
    found = (c for c in curves.playing(scene) if c.data_path == ENERGY_PATH)
    return next((c for c in found if len(c.keyframe_points) and not curves.is_muted(c)), None)


def energy_of(scene: Scene, reading: Reading) -> Array:
    """A value for each frame. Keys overrule a song's loudness, but not a voice's."""
    frames, sound, curve = reading.frames, reading.control, energy_curve(scene)
    energy = np.full(len(frames), state_of(scene).energy)
    if curve:
        energy = curves.sample(curve, np.array(frames, float)).clip(*ENERGY_RANGE)
    if isinstance(sound, Sound) and (sound.speech or not curve):
        energy = energy * heard_energy(sound, len(frames), fps_of(scene))
    return energy.astype(np.float32)


def set_energy(scene: Scene, energy: float | dict[int, float]) -> None:
    """Give a scene one Energy, or a key in each of some frames, in place of those that it has."""
    if curve := energy_curve(scene):
        curve.keyframe_points.clear()
    if not isinstance(energy, dict):
        state_of(scene).energy = energy
        return
    for frame, value in energy.items():
        state_of(scene).energy = value
        scene.keyframe_insert(ENERGY_PATH, frame=frame)
