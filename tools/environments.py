"""Makes the virtual environments. This runs on whatever Python the machine has."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLENDERS = {"4.5": "3.11", "5.2": "3.13"}
"""The Python that each Blender is built for."""
TORCH, PINS = "torch==2.13.0", ROOT / "worker" / "pins.txt"
"""The versions that users get."""


def environment(blender: str) -> Path:
    """The Python of an environment with this Blender. The one for 4.5 has everything else too."""
    if blender == "4.5":
        installs = [[TORCH, "-c", str(PINS), "-e", f"{ROOT}[dev]"]]
    else:
        installs = [[f"bpy=={blender}.*", "pytest", "setuptools"], ["--no-deps", "-e", str(ROOT)]]
    return _made(f"blender-{blender}", BLENDERS[blender], installs)


def solver_environment() -> Path:
    """The Python of an environment with no Blender. It takes this Python's torch, if it has one."""
    package = ["--no-deps", "--ignore-requires-python", "-e", str(ROOT)]
    installs = [["torch", "librosa~=0.11.0", "pot", "psutil", "pytest"], package]
    return _made("solver", "{}.{}".format(*sys.version_info), installs, "--system-site-packages")


def _made(name: str, version: str, installs: list[list[str]], *options: str) -> Path:
    # Wine shares a checkout with its host.
    folder = ROOT / ".venv" / (f"win-{name}" if os.name == "nt" else name)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = hashlib.sha256(repr(installs).encode() + (ROOT / "pyproject.toml").read_bytes())
    wanted.update(PINS.read_bytes())
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != wanted.hexdigest():
        print(f"Setting up {folder}. The first time, this takes a few minutes.", flush=True)
        commands = [[*_interpreter(version), "-m", "venv", *options, str(folder)]]
        commands += [
            [str(python), "-m", "pip", "install", "--quiet", "--no-compile", *more]
            for more in installs
        ]
        if any(map(subprocess.call, commands)):
            sys.exit(f"{folder} could not be set up. The lines above say why.")
        stamp.write_text(wanted.hexdigest())
    return python


def _interpreter(version: str) -> list[str]:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    candidates = [[sys.executable], [f"python{version}"], ["py", f"-{version}"]]
    candidates += [[str(path)] for path in sorted(pyenv.glob(f"{version}.*/bin/python"))]
    for command in candidates:
        if shutil.which(command[0]):
            said = subprocess.run([*command, "--version"], capture_output=True, text=True)
            if said.stdout.startswith(f"Python {version}."):
                return command
    sys.exit(f"This needs Python {version}. Install it, so that python{version} is on PATH.")
