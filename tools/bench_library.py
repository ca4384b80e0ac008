"""The benchmark's rows for a library: a three-minute song, from up to two hours of clips."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
import psutil

import material
from bench import SONG, median_seconds
from mamm.core.example import music
from mamm.core.model.motion import RATE
from mamm.job.background import service
from mamm.job.tools.example import add_dancer, key_routine
from playing import empty_scene

MINUTES, MINUTE = 120, 60 * RATE


def warm_align(minutes: int, runs: int) -> tuple[float, float, int]:
    """Seconds from Align to the baked action, the worker's peak megabytes, and the clips played."""
    empty_scene()
    service.stop_worker()
    rig = add_dancer(bpy.context, material.improvisation(MINUTE))
    for seed, speed in enumerate(np.random.default_rng(0).uniform(0.75, 1.3, minutes)):
        rig.mamm.add_clip(key_routine(rig, material.improvisation(MINUTE, seed, speed), "Clip"))
    with tempfile.TemporaryDirectory() as folder:
        music.write_wav(Path(folder, "song.wav"), material.song(SONG / RATE).samples)
        bpy.ops.mamm.add_sound(filepath=str(Path(folder, "song.wav")))
        bpy.ops.mamm.align()

        def once() -> None:
            rig.mamm.seed += 1
            bpy.ops.mamm.align()

        seconds = median_seconds(once, runs)
    played = {move.action for take in rig.mamm.takes for move in take.moves}
    return seconds, _peak(service.worker().pid) / 1e6, len(played)


def _peak(pid: int) -> int:
    """The most memory that a process has had or, where the system does not say, what it has."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return psutil.Process(pid).memory_info().rss


def main(pot: float, runs: int) -> None:
    """Print the rows beside the recipe's time."""
    print("A three-minute song from a library")
    rows = [warm_align(minutes, runs) for minutes in (MINUTES // 10, MINUTES)]
    for minutes, (seconds, megabytes, played) in zip((MINUTES // 10, MINUTES), rows, strict=True):
        figures = f"worker {megabytes:.0f} MB, {played} clips played in {runs + 1} takes"
        print(f"  {minutes} minutes: {seconds:.2f} s, {seconds / pot:.2f} of the recipe, {figures}")
    ratios = np.divide(rows[1], rows[0])
    print("  ten times the clips: {:.1f} times the time, {:.1f} the memory".format(*ratios))
