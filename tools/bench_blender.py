"""The benchmark's rows that need Blender: the Align button, edits, and live mode."""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import bpy
import numpy as np

import bench_cast
import bench_library
import bench_retarget
import bench_start
import mamm
import material
from bench import CONTROL, SOURCE, median_seconds
from mamm.blender.animation import actions, curves
from mamm.core.example import music
from mamm.core.maths import rotations
from mamm.core.model.motion import RATE
from mamm.core.rig.layout import Track
from mamm.job import live
from mamm.job.session import session
from mamm.job.tools.example import add_dancer, add_stroke, key_routine
from playing import empty_scene, forget_source, leave

BONES = 65


def character(frames: int) -> Any:
    """The dancer with keyed fingers, which makes as many bones as a Mixamo rig has."""
    empty_scene()
    rig = add_dancer(bpy.context, material.improvisation(frames))
    time = np.arange(1.0, frames + 1)
    tracks = [
        Track((0, c.data_path, c.array_index), c.group.name, curves.sample(c, time))
        for c in curves.playing(rig)
    ]
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for number in range(BONES - len(bones)):
        bone = bones.new(f"finger{number}")
        bone.parent = bones[f"finger{number - 10}" if number >= 10 else f"hand.{'LR'[number % 2]}"]
        bone.head = bone.parent.tail
        bone.tail = bone.head + 0.025 * bone.parent.vector.normalized()
        turn = rotations.about(np.eye(3)[0], 0.3 * np.sin(time / 9 + number))
        path = f'pose.bones["{bone.name}"].rotation_quaternion'
        tracks += [Track((0, path, index), bone.name, turn[:, index]) for index in range(4)]
    bpy.ops.object.mode_set(mode="OBJECT")
    actions.write(rig.animation_data.action, [rig], tracks, 1)
    return rig


def button(runs: int) -> tuple[float, float]:
    """Seconds from Align to the baked action: when the capture is kept, and when it is not."""
    character(SOURCE)
    with tempfile.TemporaryDirectory() as folder:
        music.write_wav(Path(folder, "song.wav"), material.song(CONTROL / RATE).samples)
        bpy.ops.mamm.add_sound(filepath=str(Path(folder, "song.wav")))
        bpy.ops.mamm.align()
        kept = median_seconds(bpy.ops.mamm.align, runs)
        return kept, median_seconds(lambda: (forget_source(), bpy.ops.mamm.align()), runs)


def edits(runs: int) -> dict[str, float]:
    """Seconds from each edit of a three-minute take to the new motion playing."""
    rig, scene, turns = character(SOURCE), bpy.context.scene, itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        music.write_wav(Path(folder, "song.wav"), material.song(180).samples)
        bpy.ops.mamm.add_sound(filepath=str(Path(folder, "song.wav")))
        bpy.ops.mamm.align()

    def timed(edit: Callable[[int], object]) -> float:
        def once() -> None:
            moves = rig.mamm.active_take.moves
            frame = moves[len(moves) // 3 + next(turns)].frame_start
            edit(frame)
            scene.frame_set(frame)

        return median_seconds(once, runs)

    rig.mamm.add_clip(rig.mamm.own_action())
    wave = key_routine(rig, material.improvisation(90, seed=1), "Wave")
    rig.mamm.take_index = 0
    bpy.ops.mamm.add_layer(action=wave.name, start=100)
    return {
        "move a layer": timed(lambda frame: bpy.ops.mamm.move_layer(start=frame, end=frame + 89)),
        "move a cut": timed(lambda frame: bpy.ops.mamm.move_cut(frame=frame, to=frame + 1)),
        "swap a move": timed(lambda frame: bpy.ops.mamm.swap_move(frame=frame, source_frame=50)),
    }


def live_updates(runs: int) -> tuple[float, float]:
    """Seconds from an edit to the new motion playing: for a sculpted stroke, and for a slider."""
    rig, scene = character(900), bpy.context.scene
    setup, turns = rig.mamm, itertools.count()
    setup.control, setup.sketch.object = (
        "SKETCH",
        add_stroke(scene, material.figure_eight(200, 0.9)),
    )
    setup.use_range, setup.length = True, 300
    bpy.context.window_manager.mamm.live = True

    def settle() -> None:
        bpy.context.view_layer.update()
        live.tick()
        session.live.job.ticket.wait()
        live.tick()
        scene.frame_set(next(turns))

    def sculpt() -> None:
        data = setup.sketch.object.data
        for point in data.layers[0].frames[0].drawing.strokes[0].points[90:100]:
            point.position.z += 0.04
        data.update_tag()
        settle()

    def slide() -> None:
        setup.continuity += 0.01
        settle()

    settle()
    return median_seconds(sculpt, runs), median_seconds(slide, runs)


def main(pot: float, runs: int, source: Path | None, song: Path | None) -> NoReturn:
    """Print the rows beside the recipe's time."""
    mamm.register()
    titles = "warm Align", "Align, capturing again"
    print(f"In Blender, with {BONES} bones")
    for title, seconds in zip(titles, button(runs), strict=True):
        print(f"  {title}: {seconds:.3f} s, {pot / seconds:.1f} times faster than the recipe")
    for title, seconds in edits(runs).items():
        print(f"  {title}, in three minutes: {seconds:.3f} s, {pot / seconds:.0f} times faster")
    for title, seconds in zip(("a sculpted stroke", "a slider"), live_updates(runs), strict=True):
        print(f"  live, {title}, 900 by 300: {seconds:.3f} s")
    bench_retarget.main(pot, runs)
    bench_library.main(pot, min(runs, 3))
    bench_cast.main(min(runs, 3))
    with tempfile.TemporaryDirectory() as folder:
        if not source:
            source = Path(folder, "dance.blend")
            character(900)
            bpy.ops.wm.save_as_mainfile(filepath=str(source))
        bench_start.main(pot, source, song)
    leave()
