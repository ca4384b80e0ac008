"""Time and memory at the usual size and at ten times that, for all that a user can have many of.

The time is the CPU's, in Blender and the solver together. The memory is the peak of Blender's
Python and arrays, plus what a solver gains over its size after warming up.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import bpy
import numpy as np
import psutil

import mamm
import material
from mamm.blender.files import writing
from mamm.core.model import memory
from mamm.core.model.result import Solution
from mamm.job.background import service
from mamm.job.tools.example import add_dancer, add_stroke
from mamm.worker.client import Ticket
from playing import empty_scene, forget_source, leave

Jobs = dict[str, Callable[[], object]]
ops = bpy.ops.mamm


def dancer(frames: int = 300) -> bpy.types.Object:
    """A rig with 20 seconds of dance, set to make a result of some frames."""
    empty_scene()
    rig = add_dancer(bpy.context, material.improvisation(600))
    rig.mamm.use_range, rig.mamm.length = True, frames
    return rig


def align() -> None:
    """Align, with the source read afresh."""
    forget_source()
    ops.align()


def bones(count: int, folder: Path) -> Jobs:
    """The dancer with tassels."""
    rig, random = dancer(), np.random.default_rng(0)
    bpy.ops.object.mode_set(mode="EDIT")
    body, bone = list(rig.data.edit_bones), None
    for number in range(count - len(body)):
        parent = bone if number % 5 else body[number // 5 % len(body)]
        bone = rig.data.edit_bones.new(f"tassel {number}")
        bone.parent, bone.head = parent, parent.tail
        bone.tail = np.array(parent.tail) + 0.05 * random.random(3)
    bpy.ops.object.mode_set(mode="OBJECT")
    return {"Align": align, "to BVH": lambda: ops.export_take(filepath=str(folder / "a.bvh"))}


def clips(count: int, folder: Path) -> Jobs:
    """Files of three seconds each."""
    scene = empty_scene()
    rig = add_dancer(bpy.context, material.improvisation(90 * count))
    for number in range(count):
        frames = range(90 * number + 1, 90 * number + 91)
        writing.write(folder / f"{number}.bvh", scene, [rig], frames, "")
    rig = dancer()

    def add_files() -> None:
        rig.mamm.clips.clear()
        ops.import_clips(directory=str(folder))

    return {"Add Files": add_files, "Align": align}


def labels(count: int, folder: Path) -> Jobs:
    """Ranges of a second each, of which every fourth plays some frames whole."""
    setup = dancer().mamm
    setup.control, setup.use_range = "LABELS", False

    def add() -> None:
        setup.labels.ranges.clear()
        for number in range(count):
            label = setup.labels.add("ABCD"[number % 4], 30 * number + 1, 30)
            if label.name == "D":
                label.source_start, label.source_end, label.use_source_range = 101, 130, True
                label.mode = "WHOLE"

    return {"adding them": add, "Align": align}


def pins(count: int, folder: Path) -> Jobs:
    """One a second."""
    dancer(30 * count)
    for number in range(count):
        ops.add_pin(frame=30 * number + 1, source_frame=1 + 97 * number % 500)
    return {"Align": align, "Bake Again": ops.bake_again}


def moves(count: int, folder: Path) -> Jobs:
    """A sketch, with about a move every second and a half."""
    setup = dancer(45 * count).mamm
    setup.control, setup.continuity = "SKETCH", 0.2
    setup.sketch.object = add_stroke(
        bpy.context.scene, material.figure_eight(45 * count, count / 4)
    )

    def slip() -> None:
        middle = setup.active_take.moves[len(setup.active_take.moves) // 2]
        ops.swap_move(frame=middle.frame_start, source_frame=round(middle.source_start) % 200 + 9)

    def to_strips() -> None:
        setup.take_index = len(setup.takes) - 1
        ops.take_to_strips()

    return {"Align": align, "one edit": slip, "Bake Again": ops.bake_again, "to NLA": to_strips}


def takes(count: int, folder: Path) -> Jobs:
    """Asked for at once."""
    setup = dancer().mamm

    def so_many(number: int) -> None:
        setup.take_count = number
        align()

    return {"Align": lambda: so_many(count), "one more": lambda: so_many(1)}


def route(metres: int, folder: Path) -> Jobs:
    """A walk along a winding line."""
    scene = empty_scene()
    rig, along = add_dancer(bpy.context, material.walk(130)), np.arange(0, metres, 0.1)
    rig.mamm.route = add_stroke(scene, np.c_[np.sin(along / 2), -along, 0 * along])
    return {"Align": align}


USUAL = {bones: 65, clips: 20, labels: 20, pins: 20, moves: 40, takes: 6, route: 20}


def seconds_of(work: Callable[[], object]) -> float:
    """The CPU time of some work."""
    solver = psutil.Process(service.worker().pid)
    began = time.process_time() + sum(solver.cpu_times()[:2])
    work()
    return time.process_time() + sum(solver.cpu_times()[:2]) - began


def megabytes_of(work: Callable[[], object], warm: int) -> float:
    """The peak memory of some work. Watching slows it, so this run is not timed."""
    solver, sizes, wait = psutil.Process(service.worker().pid), [warm], Ticket.wait

    def watching(ticket: Ticket) -> Solution:
        while not ticket.finished.wait(0.002):
            sizes.append(solver.memory_info().rss)
        return wait(ticket)

    tracemalloc.start()
    # The check of memory reserves more than the job takes, and never touches it.
    with mock.patch.object(Ticket, "wait", watching), mock.patch.object(memory, "check"):
        work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak + max(sizes) - warm) / 1e6


def rows(build: Callable[[int, Path], Jobs], runs: int) -> Iterator[str]:
    """A line for each job on one kind of thing."""
    service.stop_worker()
    service.worker().rehearse().wait()
    warm, figures = psutil.Process(service.worker().pid).memory_info().rss, {}
    for count in (USUAL[build], 10 * USUAL[build]):
        with tempfile.TemporaryDirectory() as folder:
            for title, work in build(count, Path(folder)).items():
                megabytes = megabytes_of(work, warm)
                seconds = min(seconds_of(work) for _ in range(runs))
                figures.setdefault(title, []).append((seconds, megabytes))
    for title, ((time_1, size_1), (time_10, size_10)) in figures.items():
        yield (
            f"  {USUAL[build]} {build.__name__}, {title}: {time_1:.3f} s and {size_1:.1f} MB; ten "
            f"times take {time_10 / time_1:.1f} times the time, {size_10 / size_1:.1f} the memory"
        )


def main(runs: int, kinds: list[str] | None = None) -> None:
    """Print the rows. The add-on is registered."""
    print("Growth")
    for build in USUAL:
        if not kinds or build.__name__ in kinds:
            print(*rows(build, runs), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="the runs whose least time is taken")
    parser.add_argument("--only", nargs="+", choices=[build.__name__ for build in USUAL])
    options = parser.parse_args()
    mamm.register()
    try:
        main(options.runs, options.only)
    except BaseException:
        mamm.unregister()
        raise
    leave()
