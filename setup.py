"""The pip package is this folder, with the version that the add-on's manifest gives."""

import tomllib
from pathlib import Path

from setuptools import find_packages, setup

setup(
    version=tomllib.loads(Path("blender_manifest.toml").read_text())["version"],
    package_dir={"mamm": "."},
    packages=["mamm", *(f"mamm.{name}" for name in find_packages())],
)
