"""Times the solver beside the POT recipe, in one run, on generated motion and music."""

import argparse
import cProfile
import itertools
import pstats
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import torch

import mamm
import material
import quality
from mamm.core.model.motion import RATE, Motion
from mamm.core.model.problem import Problem, Settings
from mamm.core.model.result import Solution
from mamm.solver import align
from mamm.solver.rhythm.audio import analyse
from mamm.solver.runtime import devices
from mamm.worker.client import Launch, Worker
from recipe import pot_recipe

SOURCE, CONTROL, SONG = 594, 1441, 5400
DEVICE = devices.choose("auto").type
_weights = itertools.count(1)


def clip_of(frames: int) -> Motion:
    """An improvised dance."""
    return material.motion_of(material.joints_of(material.improvisation(frames)))


def to_music(clip: Motion, frames: int, method: str = "sharp") -> Problem:
    """A clip and a song of some length."""
    return Problem(
        (clip,), material.song(frames / RATE), frames, RATE, Settings(method, device=DEVICE)
    )


def unseen(problem: Problem) -> Problem:
    """The same problem, with a clip for which the solver has kept nothing."""
    return replace(problem, clips=(replace(problem.clips[0], weight=next(_weights)),))


def median_seconds(work: Callable[[], object], runs: int) -> float:
    """The median time of some runs."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def follow(problem: Problem, solution: Solution) -> float:
    """How well a solution follows its song."""
    result = material.played(solution.takes[0], problem)
    return quality.follow(result, analyse(problem.control).timbre)


def in_worker(problem: Problem, runs: int) -> tuple[float, float, float]:
    """In a fresh worker: the median seconds, its peak megabytes, and the mean follow."""
    worker, peak, solutions = Worker(Launch(sys.executable)), 0, []
    worker.rehearse().wait()
    # Watching the memory slows a solve, so that run is not timed.
    ticket = worker.solve(problem)
    while not ticket.finished.wait(0.005):
        peak = max(peak, psutil.Process(worker.pid).memory_info().rss)
    for seed in range(runs):
        seeded = replace(problem, settings=replace(problem.settings, seed=seed))
        solutions.append(worker.solve(unseen(seeded)).wait())
    worker.stop()
    follows = [follow(problem, solution) for solution in solutions]
    return statistics.median(s.seconds for s in solutions), peak / 1e6, statistics.mean(follows)


def against_pot(runs: int) -> float:
    """Print both methods' times beside the recipe's, and give the recipe's."""
    clip, device = clip_of(SOURCE), devices.choose("auto")
    features = np.c_[clip.joints.reshape(SOURCE, -1), clip.root_motion()]
    timbre = analyse(to_music(clip, CONTROL).control).timbre[:CONTROL]
    pot_recipe(features[:80], timbre[:80], device)
    pot = median_seconds(lambda: pot_recipe(features, timbre, device).cpu(), min(runs, 3))
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type
    print(f"{SOURCE} by {CONTROL} frames, on {name} with {torch.get_num_threads()} threads")
    print(f"  POT recipe {pot:.2f} s", flush=True)
    for method in ("sharp", "blend"):
        seconds, megabytes, followed = in_worker(to_music(clip, CONTROL, method), runs)
        figures = f"worker {megabytes:.0f} MB, follow {followed:.3f}"
        print(
            f"  {method} {seconds:.3f} s, {pot / seconds:.1f} times faster, {figures}", flush=True
        )
    problem = to_music(clip, CONTROL, "blend")
    with mock.patch.object(align, "blend", partial(align.blend, rank=None)):
        print(f"  blend with no factoring: follow {follow(problem, align.align(problem)):.3f}")
    return pot


def hearing(runs: int) -> None:
    """Print the time that it takes to hear a three-minute song for the first time."""
    song = material.song(SONG / RATE)
    fresh = (replace(song, samples=song.samples * (1 + n / 100)) for n in itertools.count())
    print(f"Hearing three minutes: {median_seconds(lambda: analyse(next(fresh)), runs):.2f} s")


def device_share(source: int, control: int) -> None:
    """Print how much of Sharp's time is in torch, and so on the device, and in the Viterbi loop."""
    problem, profile = to_music(clip_of(source), control), cProfile.Profile()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # The profile sees only its own thread.
    align.align(problem)
    with torch.profiler.profile() as in_torch:
        align.align(unseen(problem))
    seconds = align.align(unseen(problem)).seconds
    profile.runcall(align.align, unseen(problem))
    torch.set_num_threads(threads)
    wide = sum(event.self_cpu_time_total for event in in_torch.key_averages()) / 1e6
    loop = pstats.Stats(profile).get_stats_profile().func_profiles["cheapest_path"].cumtime
    shares = f"{wide / seconds:.0%} in torch, {loop / seconds:.0%} in the Viterbi loop"
    print(f"Sharp, {source:,} by {control:,}, on one thread: {seconds:.2f} s, {shares}", flush=True)


def scaling(runs: int, plot: Path | None) -> None:
    """Print Sharp's time and memory as the source grows, and as the control does."""
    sweeps = {
        f"source frames, by {SONG:,}": {
            n: (n, SONG) for n in (1000, 3000, 10_000, 30_000, 100_000)
        },
        f"control frames, by {SOURCE}": {n: (SOURCE, n) for n in (CONTROL, 4500, 10 * CONTROL)},
    }
    curves = {}
    for title, sizes in sweeps.items():
        print(f"Sharp: {title}")
        rows = {}
        for size, (source, control) in sizes.items():
            rows[size] = seconds, megabytes, followed = in_worker(
                to_music(clip_of(source), control), runs
            )
            print(
                f"  {size:7,}: {seconds:.2f} s, {megabytes:.0f} MB, follow {followed:.3f}",
                flush=True,
            )
        ratios = np.divide(rows[size], rows[size // 10])
        print("  ten times the size: {:.1f} times the time, {:.1f} the memory".format(*ratios))
        curves[title] = {size: row[0] for size, row in rows.items()}
    if plot:
        _plot(curves, plot)


def _plot(curves: dict[str, dict[int, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for title, curve in curves.items():
        axes.loglog(list(curve), list(curve.values()), "o-", label=title)
    axes.set(xlabel="Frames", ylabel="Seconds", title="Sharp's time against size", ylim=(0.1, 20))
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(path)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="the runs whose median is taken")
    parser.add_argument("--quick", action="store_true", help="leave out the large sizes")
    parser.add_argument("--solver-only", action="store_true", help="leave out Blender")
    parser.add_argument("--plot", type=Path, help="save a plot of time against size")
    parser.add_argument("--source", type=Path, help="a clip for the command; default: generated")
    parser.add_argument("--song", type=Path, help="a song for the command; default: generated")
    parser.add_argument("--walks", type=Path, help="a folder of BVH walks; default: generated")
    options = parser.parse_args()
    devices.flush_denormals()  # For the recipe, as for the solver.
    pot = against_pot(options.runs)
    hearing(options.runs)
    if not options.quick:
        for source, control in ((SOURCE, CONTROL), (100_000, SONG)):
            device_share(source, control)
        scaling(min(options.runs, 3), options.plot)
    if not options.solver_only:
        import bench_blender
        import bench_routes

        mamm.register()
        bench_routes.main(pot, options.runs, options.walks)
        mamm.unregister()
        bench_blender.main(pot, options.runs, options.source, options.song)


if __name__ == "__main__":
    main()
