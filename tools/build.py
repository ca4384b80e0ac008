"""Writes an extension zip to dist/, with the solver's wheels inside unless it is the small one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from email import message_from_bytes
from pathlib import Path

import bpy
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from environments import BLENDERS, ROOT
from mamm.worker import packages

PLATFORMS = {"linux": "linux-x64", "windows": "windows-x64", "macos": "macos-arm64"}
TAGS = {
    "linux": ["manylinux2014_x86_64", *(f"manylinux_2_{n}_x86_64" for n in range(5, 29))],
    "windows": ["win_amd64"],
    "macos": ["macosx_14_0_arm64"],
}
MARKERS = {
    "linux": ("posix", "linux", "Linux", "x86_64"),
    "windows": ("nt", "win32", "Windows", "AMD64"),
    "macos": ("posix", "darwin", "Darwin", "arm64"),
}
FROM_BLENDER = {"numpy", "requests", "certifi", "charset-normalizer", "idna", "urllib3"}
"""Blender ships these, and a wheel would replace them for every add-on."""
NUMPY = {"4.5": "1.26.4", "5.2": "2.3.4"}
LAST_BLENDER = {"4.5": "5.1.0"}
"""The first Blender whose Python is another."""


def needs(wheel: Path, extras: set[str], system: str, python: str) -> Iterator[Requirement]:
    """What a wheel requires on a platform. pip would judge that by the machine that it runs on."""
    with zipfile.ZipFile(wheel) as archive:
        name = min((n for n in archive.namelist() if n.endswith(".dist-info/METADATA")), key=len)
        listed = message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    keys = "os_name", "sys_platform", "platform_system", "platform_machine"
    machine = dict(zip(keys, MARKERS[system], strict=True))
    machine |= {"python_version": python, "python_full_version": f"{python}.9"}
    for need in map(Requirement, listed):
        if not need.marker or any(
            need.marker.evaluate(machine | {"extra": e}) for e in {"", *extras}
        ):
            yield need


def fetch(system: str, blender: str, cuda: bool, source: Path | None, folder: Path) -> None:
    """Download the solver's wheels, at the versions in wheels.txt, and check that they agree."""
    python = BLENDERS[blender]
    torch, librosa, *index = packages.pip_arguments(system, cuda)
    pip = [sys.executable, "-P", "-m", "pip", "download", "--quiet", "--no-deps", "-d", str(folder)]
    pip += ["--only-binary=:all:", "--python-version", python, "-c", str(ROOT / "tools/wheels.txt")]
    pip += [f"--platform={tag}" for tag in TAGS[system]]
    wanted, asked = [Requirement(torch), Requirement(librosa)], set()
    while wanted:
        asked |= {(canonicalize_name(need.name), frozenset(need.extras)) for need in wanted}
        options = ["--find-links", str(source)] if source else index
        names = [f"{need.name}{need.specifier}" for need in wanted]
        if subprocess.call([*pip, *options, *names]):
            sys.exit(f"The wheels for {system} and Python {python} cannot be had. See above.")
        index, wheels = [], {parse_wheel_filename(w.name)[0]: w for w in folder.glob("*.whl")}
        versions = {name: parse_wheel_filename(w.name)[1] for name, w in wheels.items()}
        versions["numpy"] = NUMPY[blender]
        every = [n for name, extras in asked for n in needs(wheels[name], extras, system, python)]
        wanted = []
        for need in every:
            name = canonicalize_name(need.name)
            if name in versions and not need.specifier.contains(versions[name]):
                sys.exit(f"{need} is needed, and {versions[name]} is pinned. Correct wheels.txt.")
            if name not in FROM_BLENDER and (name, frozenset(need.extras)) not in asked:
                wanted.append(need)


def extension_command(*arguments: object) -> None:
    """Run one of Blender's own `extension` commands."""
    script = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    subprocess.run([sys.executable, script, *map(str, arguments)], check=True)


def pack(target: Path, wheels: list[Path], fields: dict[str, object]) -> None:
    """Build the zip from a copy of the add-on, with wheels and more fields in its manifest."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, bare = Path(scratch, "mamm"), Path(scratch, "bare.zip")
        extension_command("build", "--source-dir", ROOT, "--output-filepath", bare)
        shutil.unpack_archive(bare, copy)
        (copy / "wheels").mkdir()
        for wheel in wheels:
            shutil.copy(wheel, copy / "wheels")
        if wheels:
            fields = fields | {"wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
        manifest = copy / "blender_manifest.toml"
        lines = [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
        own = [n for n in manifest.read_text().splitlines() if n.split(" =")[0] not in fields]
        manifest.write_text("\n".join([*lines, *own, ""]))
        extension_command("build", "--source-dir", copy, "--output-filepath", target)
    extension_command("validate", target)


def main() -> None:
    """Build."""
    parser = argparse.ArgumentParser(prog="dev.py build", description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, default=packages.SYSTEM)
    parser.add_argument("--blender", choices=BLENDERS, default="4.5")
    parser.add_argument("--cuda", action="store_true", help="bundle torch for NVIDIA GPUs")
    parser.add_argument("--small", action="store_true", help="no wheels: for any Blender")
    parser.add_argument(
        "--wheels",
        type=Path,
        default=os.environ.get("PIP_FIND_LINKS"),
        help="a folder that holds the torch to bundle, in place of PyTorch's index",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist/")
    options = parser.parse_args()
    if options.cuda and (options.small or options.platform == "macos"):
        parser.error("--cuda is for the Linux and Windows zips with wheels")
    options.out.mkdir(parents=True, exist_ok=True)
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    if options.small:
        pack(options.out / f"mamm-{version}-small.zip", [], {})
        return
    blender, platform = options.blender, PLATFORMS[options.platform]
    fields: dict[str, object] = {"platforms": [platform], "blender_version_min": f"{blender}.0"}
    if blender in LAST_BLENDER:
        fields["blender_version_max"] = LAST_BLENDER[blender]
    name = f"mamm-{version}-blender{blender}-{platform}{'-cuda' * options.cuda}.zip"
    with tempfile.TemporaryDirectory() as folder:
        fetch(options.platform, blender, options.cuda, options.wheels, Path(folder))
        pack(options.out / name, sorted(Path(folder).glob("*.whl")), fields)


if __name__ == "__main__":
    main()
