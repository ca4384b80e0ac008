"""Prints the quality figures of both methods and of the looped clip, for a source and a control.

It takes the options of `mamm align`, less -o and --method, and --picture FILE.gif.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import mamm
import quality
from mamm.cli.arguments import parse
from mamm.cli.command import set_up
from mamm.core.body.source import Source
from mamm.core.errors import MammError
from mamm.core.maths import floor, heading
from mamm.core.maths.series import Array, linear
from mamm.core.model.control import Signal, Sound
from mamm.core.model.motion import RATE, Motion
from mamm.core.model.problem import Problem
from mamm.job.reading import from_panel
from mamm.job.run import Job
from mamm.solver.rhythm.audio import analyse
from mamm.ui.overlays import tints
from picture import save_animation, waveform
from playing import bones_over, joints, leave


def source_joints(rig: Any, source: Source) -> Array:
    """The joints of every clip of the source, as Blender plays them. A short cycle is repeated."""
    parts, step = [], source.anatomy.fps / RATE
    for clip in (clip for clip in source.clips if not clip.mirrored):
        rig.animation_data.action = bpy.data.actions[clip.action]
        if not rig.animation_data.action_slot:
            rig.animation_data.action_slot = rig.animation_data.action_suitable_slots[0]
        rows = np.arange(0, clip.count - 1, step)
        if clip.period and not source.travels:
            rows = np.arange(0, 3 * clip.period, step) % clip.period
        parts.append(joints(rig, clip.first + rows))
    return np.concatenate(parts)


def looped(source: Array, count: int) -> Array:
    """The source over and over, carrying on from where it got to."""
    importance = np.ones(source.shape[1])
    root = heading.root_track(source, importance, heading.mean_pose(source, importance), RATE)
    rows = np.arange(count) % len(source)
    moves = floor.between(root[np.maximum(rows - 1, 0)], root[rows])
    return floor.to_world(floor.track(moves), floor.to_root(root, source)[rows])


def figures(source: Array, result: Array, problem: Problem) -> dict[str, float]:
    """All the figures that apply to a problem's control."""
    control, row, rows = problem.control, {}, np.arange(len(result))
    if isinstance(control, Signal):
        row["follow"] = quality.follow(result, linear(control.values, rows * problem.fps / RATE))
    elif isinstance(control, Motion):
        row["follow"] = quality.follow(result, linear(control.world(), rows))
    elif isinstance(control, Sound):
        row["follow"] = quality.follow(result, linear(analyse(control).timbre, rows))
    row |= quality.likeness(source, result)
    if isinstance(control, Sound) and len(analyse(control).beats):
        row["beat"] = quality.beat(result, analyse(control).beats)
    return row


def draw(path: Path, rig: Any, problem: Problem) -> None:
    """Save a picture of the take that plays, beside its sound or its sketch."""
    control, take = problem.control, rig.mamm.active_take
    line = np.c_[np.arange(problem.frames), np.zeros(problem.frames)]
    if isinstance(control, Sound):
        heard = control.samples[: round(problem.frames / problem.fps * control.rate)]
        line = waveform(heard, problem.frames)
    elif len(stroke := take.arrays()["stroke"]):
        line = np.delete(stroke, np.ptp(stroke, axis=0).argmin(), 1)
    save_animation(
        path, bones_over(rig, take.frames), line, tints(take.arrays()["along"]), problem.fps
    )


def main() -> None:
    """Measure."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--picture", type=Path)
    own, rest = parser.parse_known_args()
    scene, rig = set_up(parse(["align", *rest, "-o", "unused.blend"]))
    request = from_panel(scene, rig)
    source, rows = source_joints(rig, request.plan.source), {}
    for method in ("Blend", "Sharp"):
        rig.mamm.method = method.upper()
        Job(from_panel(scene, rig)).finish()
        result = joints(rig)
        rows[method] = figures(source, result, request.problem)
    rows["Looped"] = figures(source, looped(source, len(result)), request.problem)
    for name, row in rows.items():
        print(f"{name:7}", "  ".join(f"{figure} {value:.2f}" for figure, value in row.items()))
    if own.picture:
        draw(own.picture, rig, request.problem)


if __name__ == "__main__":
    mamm.register()
    try:
        main()
    except MammError as error:
        print(error, file=sys.stderr)
        leave(2)
    leave()
