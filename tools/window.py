"""Drives a real Blender window through the add-on, and takes the manual's screenshots."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from build import pack
from environments import ROOT

PROFILE = ROOT / ".venv" / "window-profile"
"""Kept between runs, for the compiled solver in it."""
PARTS = "cast", "character", "cutscene", "editing", "shot", "walkthrough"
"""The scripts in tests/window, each of which gets a Blender of its own."""


def main() -> None:
    """Install the small zip in a profile of its own, walk through it, and try the command."""
    parser = argparse.ArgumentParser(prog="dev.py test-window", description=__doc__)
    blender = os.environ.get("MAMM_BLENDER", shutil.which("blender"))
    parser.add_argument("--blender", default=blender, help="default: $MAMM_BLENDER, or on PATH")
    parser.add_argument("--shots", type=Path, default=ROOT / "out/shots", help="their folder")
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this script")
    options = parser.parse_args()
    if not options.blender:
        sys.exit("There is no blender on PATH. Name one with --blender.")
    for made in (options.shots, PROFILE):
        made.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / ".venv") as scratch:
        folder = Path(scratch)
        variables = {"BLENDER_USER_RESOURCES": str(PROFILE), "MAMM_PYTHON": sys.executable}

        def run(*arguments: object) -> None:
            command = [options.blender, *map(str, arguments)]
            if subprocess.call(command, env=os.environ | variables):
                sys.exit("The window test failed. The lines above say where.")

        pack(folder / "mamm.zip", [], {})
        run(
            "--command",
            "extension",
            "install-file",
            "-e",
            "-r",
            "user_default",
            folder / "mamm.zip",
        )
        window = "--enable-event-simulate", "--window-geometry", 0, 0, 1600, 1000
        for part in options.only or PARTS:
            script = ROOT / "tests" / "window" / f"{part}.py"
            run(*window, "--python", script, "--", options.shots.absolute(), folder)
            if part == "walkthrough":
                out = folder / "out.glb"
                run("--command", "mamm", "align", folder / "saved.blend", "-o", out)
                if not out.exists():
                    sys.exit("blender --command mamm wrote nothing.")
    print(f"The window test passed. Its screenshots are in {options.shots}.")


if __name__ == "__main__":
    main()
