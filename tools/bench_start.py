"""The benchmark's rows for the whole command, from its start, with and without compiled code."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import material
from mamm.core.example import music
from mamm.core.model.motion import RATE

COMMAND = sys.executable, "-P", "-c", "from mamm.cli import run; run()", "align"


def main(pot: float, source: Path, song: Path | None) -> None:
    """Print the rows, in units of the recipe's time."""
    with tempfile.TemporaryDirectory() as folder:
        if not song:
            song = Path(folder, "song.wav")
            music.write_wav(song, material.song(1441 / RATE).samples)
        print(f"The whole command, on {source.name}")
        for title, cache, flags in (
            (f"{song.name}, with nothing compiled", "song", ("--audio", song)),
            ("the same again", "song", ("--audio", song)),
            ("labels, with nothing compiled", "labels", ("--labels", "A:90 B:90 A:60 C:90 B:90")),
        ):
            variables, began = (
                os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, cache))},
                time.perf_counter(),
            )
            words = *COMMAND, source, *flags, "-o", Path(folder, "out.blend")
            subprocess.run(words, env=variables, check=True, stdout=subprocess.DEVNULL)
            seconds = time.perf_counter() - began
            print(f"  {title}: {seconds:.1f} s, {seconds / pot:.2f} recipes", flush=True)
