"""What the solver needs, for the zips and for the installer."""

import sys

TORCH = "2.13.0"
LIBROSA = "librosa==0.11.0"
TORCH_INDEX = "https://download.pytorch.org/whl/"
CUDA_BUILD = "cu130"
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")

MEGABYTES = {False: (350, 1300), True: (2900, 5500)}
"""The download and the space on disk, roughly, without CUDA and with it."""


def pip_arguments(system: str, cuda: bool, local: bool = False) -> list[str]:
    """What to ask pip for. From a `local` folder, whichever build of torch it holds will do.

    PyPI's torch is the CUDA build on Linux and the small build elsewhere. The others come from
    PyTorch's own index.
    """
    build = {("linux", False): "cpu", ("windows", True): CUDA_BUILD}.get((system, cuda))
    if local or not build:
        return [f"torch{'==' if local else '==='}{TORCH}", LIBROSA]
    return [f"torch=={TORCH}+{build}", LIBROSA, "--extra-index-url", TORCH_INDEX + build]
