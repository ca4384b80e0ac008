"""What the solver needs, and how a wheel is unpacked, for the zips and for the installer."""

import re
import sys
import zipfile
from collections.abc import Generator
from pathlib import Path

TORCH = "2.13.0"
LIBROSA = "librosa==0.11.0"
PINS = Path(__file__).with_name("pins.txt")
TORCH_INDEX = "https://download.pytorch.org/whl/"
CUDA_BUILD = "cu130"
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
ON_PYPI = {"linux": CUDA_BUILD, "windows": "cpu", "macos": "cpu"}
"""The build of torch that PyPI has. The others come from PyTorch's own index."""

MEGABYTES = {False: (350, 1300), True: (2900, 5500)}
"""The download and the space on disk, roughly, without CUDA and with it."""
UNUSED = re.compile(r"torch/include/|torch/lib/.*\.lib$|sklearn/.*/tests/")
"""What only a C++ compiler or a package's own tests read. It holds the longest paths."""
NESTED_LICENCE = re.compile(r"([\w.+-]+\.dist-info)/licenses/(third_party/.*)")
"""torch keeps these up to 167 characters deep, so they are joined into one file."""
LIBRARY = re.compile(r"^[^/]+\.data/(pure|plat)lib/")


def folder_name(python: str) -> str:
    """The folder for a Python's packages. It is short, since Windows counts every character."""
    return f"py{python.replace('.', '')}"


def online(system: str, build: str) -> list[str]:
    """What to ask pip for: torch, librosa, and then any options."""
    if build == ON_PYPI[system]:
        return [f"torch==={TORCH}", LIBROSA]
    return [f"torch=={TORCH}+{build}", LIBROSA, "--extra-index-url", TORCH_INDEX + build]


def offline(folder: str) -> list[str]:
    """The same from a folder of wheels, where whichever build of torch it holds will do."""
    return [f"torch=={TORCH}", LIBROSA, "--no-index", "--find-links", folder]


def unpack(wheel: Path, folder: Path) -> Generator[int, None, None]:
    """Write a wheel's files into a folder, and yield each one's packed size in bytes."""
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            if licence := NESTED_LICENCE.match(member.filename):
                (folder / licence[1]).mkdir(parents=True, exist_ok=True)
                with (folder / licence[1] / "THIRD_PARTY.txt").open("ab") as joined:
                    joined.write(f"\n==> {licence[2]}\n".encode() + archive.read(member))
            elif not (member.is_dir() or UNUSED.match(member.filename)):
                member.filename = LIBRARY.sub("", member.filename)
                archive.extract(member, folder)
            yield member.compress_size
