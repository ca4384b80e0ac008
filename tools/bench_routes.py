"""The benchmark's rows for routes: a warm Align, bake included, at two lengths."""

from pathlib import Path

import bpy
import numpy as np

import material
from bench import median_seconds
from mamm.cli import arguments, command
from mamm.core.model.motion import RATE
from mamm.job.tools.example import add_dancer, add_stroke
from playing import empty_scene

SECONDS = 20


def walker(walks: Path | None) -> bpy.types.Object:
    """A rig whose source is the BVH files of a folder, or else one generated walk."""
    if not walks:
        empty_scene()
        return add_dancer(bpy.context, material.walk(130))
    first = str(min(walks.glob("*.bvh")))
    return command.set_up(
        arguments.parse(["align", first, "--clips", str(walks), "-o", "a.blend"])
    )[1]


def winding(length: float, height: float) -> np.ndarray:
    """A line on the floor that turns a right angle, left or right, every few body heights."""
    along = np.linspace(0, length, round(10 * length / height))
    steps = np.exp(1j * np.pi / 4 * np.tanh(6 * np.sin(along / height))) * along[1]
    return np.c_[steps.real, steps.imag, 0 * along].cumsum(0)


def main(pot: float, runs: int, walks: Path | None) -> None:
    """Print the rows beside the recipe's time."""
    rig = walker(walks)
    setup, height = rig.mamm, max(rig.dimensions)

    def frames_for(length: float) -> int:
        setup.route = add_stroke(bpy.context.scene, winding(length, height))
        bpy.context.view_layer.objects.active = rig
        bpy.ops.mamm.align()
        return len(setup.takes[-1].frames)

    length, times = 10 * height * SECONDS * RATE / frames_for(10 * height), []
    print(f"Routes, with {max(len(setup.clips), 1)} clips")
    for scale in (1, 10):
        frames = frames_for(scale * length)
        times.append(median_seconds(bpy.ops.mamm.align, runs))
        print(f"  warm Align, {frames / RATE:.0f} s: {times[-1]:.3f} s", end=", ")
        print(f"{pot / times[-1]:.1f} times faster than the recipe", flush=True)
    print(f"  ten times the route: {times[1] / times[0]:.1f} times the time")
