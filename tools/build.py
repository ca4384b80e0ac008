"""Writes an extension zip to dist/, with the solver inside unless it is the small one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import bpy

import windows_paths
from environments import BLENDERS, ROOT
from mamm.worker import packages
from mamm.worker.packages import unpack
from wheels import fetch

PLATFORMS = {"linux": "linux-x64", "windows": "windows-x64", "macos": "macos-arm64"}
LAST_BLENDER = {"4.5": "5.1.0"}
"""The first Blender whose Python is another."""
FIRST_BLENDER = {"4.5": "4.5.0", "5.2": "5.1.0"}
"""The first that has the same Python."""


def extension_command(*arguments: object) -> None:
    """Run one of Blender's own `extension` commands."""
    script = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    subprocess.run([sys.executable, script, *map(str, arguments)], check=True)


def files_in(folder: Path) -> list[str]:
    """Every file's path inside a folder."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def pack(target: Path, wheels: list[Path], fields: dict[str, object], python: str = "") -> None:
    """Build the zip from a copy of the add-on, with a Python's solver and more in its manifest."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, bare = Path(scratch, "mamm"), Path(scratch, "bare.zip")
        extension_command("build", "--source-dir", ROOT, "--output-filepath", bare)
        shutil.unpack_archive(bare, copy)
        solver = copy / packages.folder_name(python)
        for wheel in wheels:
            sum(unpack(wheel, solver))
        manifest = copy / "blender_manifest.toml"
        lines = [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
        own = [n for n in manifest.read_text().splitlines() if n.split(" =")[0] not in fields]
        manifest.write_text("\n".join([*lines, *own, ""]))
        refused = windows_paths.too_long(windows_paths.ADDON, files_in(copy))
        # The Install button unpacks the same wheels, in a deeper folder.
        refused += windows_paths.too_long(windows_paths.download_folder(), files_in(solver))
        if refused:
            sys.exit(
                f"{len(refused)} paths are too long for Windows, such as {max(refused, key=len)}. "
                "Pin another version, or leave them out in worker/packages.py."
            )
        # Blender's own build would drop the libraries in hidden folders, such as `.dylibs`.
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in files_in(copy):
                archive.write(copy / name, name)
    extension_command("validate", target)
    print(f"Wrote {target}, {target.stat().st_size / 1e6:.1f} MB.")


def main() -> None:
    """Build."""
    parser = argparse.ArgumentParser(prog="dev.py build", description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, default=packages.SYSTEM)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    parser.add_argument("--cuda", action="store_true", help="bundle torch for NVIDIA GPUs")
    parser.add_argument("--small", action="store_true", help="no solver: for any Blender")
    parser.add_argument(
        "--wheels",
        type=Path,
        default=os.environ.get("PIP_FIND_LINKS"),
        help="a folder that holds the torch to bundle, in place of PyTorch's index",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist/")
    options = parser.parse_args()
    if options.cuda and (options.small or options.platform == "macos"):
        parser.error("--cuda is for the Linux and Windows zips with a solver")
    options.out.mkdir(parents=True, exist_ok=True)
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    if options.small:
        pack(options.out / f"mamm-{version}-small.zip", [], {})
        return
    blender, platform = options.blender, PLATFORMS[options.platform]
    fields: dict[str, object] = {
        "platforms": [platform],
        "blender_version_min": FIRST_BLENDER[blender],
    }
    if blender in LAST_BLENDER:
        fields["blender_version_max"] = LAST_BLENDER[blender]
    name = f"mamm-{version}-blender{blender}-{platform}{'-cuda' * options.cuda}.zip"
    python, build = BLENDERS[blender], packages.CUDA_BUILD if options.cuda else "cpu"
    with tempfile.TemporaryDirectory() as folder:
        wheels = fetch(options.platform, python, build, options.wheels, Path(folder))
        pack(options.out / name, wheels, fields, python)


if __name__ == "__main__":
    main()
