"""The benchmark's rows for a cast: one free dancer, 24 and 240."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy
import psutil

import material
from bench import median_seconds
from mamm.core.example import music
from mamm.job import asking
from mamm.job.run import Job
from mamm.job.tools.casting import group_of
from mamm.job.tools.example import add_dancer
from playing import empty_scene

SIZES, FRAMES, SPACING = (1, 24, 240), 600, 2.4


def crowd(size: int, song: Path) -> None:
    """A lead with 30 s of dance, and copies of it in rows of 16."""
    scene = empty_scene()
    lead = add_dancer(bpy.context, material.improvisation(900))
    others = [bpy.data.objects.new("Extra", lead.data) for _ in range(size - 1)]
    for number, rig in enumerate(others, 1):
        rig.location.xy = [SPACING * place for place in divmod(number, 16)]
    lead.mamm.cast.group, lead.mamm.cast.together = group_of(scene, lead, others), "FREE"
    bpy.context.view_layer.update()
    bpy.ops.mamm.add_sound(filepath=str(song))
    lead.mamm.use_range, lead.mamm.length = True, FRAMES


def command(source: Path) -> tuple[float, float]:
    """The whole command's seconds, and the peak megabytes of it and its solver together."""
    words = [Path(sys.executable).with_name("mamm"), "align", source, "-o", source.with_stem("out")]
    began, peak = time.perf_counter(), 0
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            family = psutil.process_iter(["ppid", "memory_info"])
            own = (p.info for p in family if process.pid in (p.pid, p.info["ppid"]))
            peak = max(peak, sum(info["memory_info"].rss for info in own))
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - began, peak / 1e6


def warm_align() -> None:
    """Make another take."""
    bpy.context.object.mamm.seed += 1
    bpy.ops.mamm.align()


def main(runs: int) -> None:
    """Print each size's figures, and their ratios to those of the size before."""
    print(f"Free dancers, {FRAMES} frames: the whole command; its memory; a warm Align; its solve")
    before = None
    with tempfile.TemporaryDirectory() as folder:
        song, source = Path(folder, "song.wav"), Path(folder, "crowd.blend")
        music.write_wav(song, material.song(FRAMES / 30).samples)
        for size in SIZES:
            crowd(size, song)
            bpy.ops.wm.save_as_mainfile(filepath=str(source), copy=True)
            whole, megabytes = command(source)
            job = Job(asking.align(bpy.context.scene, bpy.context.object))
            job.finish()
            warm = median_seconds(warm_align, runs if size < SIZES[-1] else 1)
            solve = median_seconds(lambda: Job(job.request).ticket.wait(), runs)  # noqa: B023
            now = whole, megabytes, warm, solve
            ratios = (f"{a / b:.1f}" for a, b in zip(now, before or now, strict=True))
            figures = f"{whole:.1f} s; {megabytes:.0f} MB; {warm:.2f} s; {solve:.2f} s"
            print(f"  {size:3}: {figures}, or times {'; '.join(ratios)}", flush=True)
            before = now
