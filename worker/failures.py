"""Turns what a failing worker said into a line that names the cause and says what to do."""

import re
from itertools import takewhile

NOT_INSTALLED = "The solver is not installed"
SUSPENDED = "The solver was stopped by another program. Align again to restart it."
STOPPED = "The solver was stopped. Align again to restart it."
SILENT = "The solver has stopped answering. Align again to restart it."
RUNTIME = (
    "The solver needs Microsoft's Visual C++ runtime, 14.44 or later. Install "
    "https://aka.ms/vc14/vc_redist.x64.exe, and start Blender again."
)
RUNTIME_CODES = {0xC0000135, 0xC0000139, 0xC0000142}
"""Windows's exit codes for a DLL that is missing, lacks a function, or fails to start."""
KILLED = (
    "The system ended the solver, most likely for want of memory. Close other programs, or use "
    "fewer frames."
)
BLOCKED = r"WinError (225|1260|4551)\b|Application Control|blocked by group policy"
REMEDIES = {
    BLOCKED: (
        "Windows blocks one of the solver's files. Allow the add-on's folder in Windows Security, "
        "or ask your administrator to."
    ),
    # Python gives the same words for a DLL that Windows blocks, or has no memory for.
    r"WinError 1(26|27|114)\b|DLL load failed(?!.*(policy|paging file))|llvmlite\.dll": RUNTIME,
    r"no NVIDIA driver|driver on your system is too old|driver version is insufficient"
    r"|libcuda\.so": "NVIDIA's driver is missing or too old. Update it, or set the device to CPU.",
    r"no kernel image is available": (
        "This torch was not built for this NVIDIA card. Press Use the NVIDIA GPU in the add-on's "
        "preferences, or set the device to CPU."
    ),
    r"cannot open shared object file": (
        "A library that the solver needs is missing. Install it with the system's package manager."
    ),
}


def explain_error(text: str, python: str) -> str:
    """An error's text as it is, unless its cause is something missing from this machine."""
    for signs, remedy in REMEDIES.items():
        if re.search(signs, text):
            return f"{remedy} ({text[:200]})"
    if missing := re.search(r"\b(?:ModuleNotFound|Import)Error: (.*)", text):
        return (
            f'{NOT_INSTALLED} for "{python}" ({missing[1]}). Install it, or name another Python, '
            "in the add-on's preferences."
        )
    if failed := re.fullmatch(r"The solver failed with \w+: (.*)", text):
        return (
            f"The solver failed ({failed[1] or 'it gave no reason'}). Try another seed or device, "
            "and if that fails too, report it."
        )
    return text


def explain_exit(code: int, last_words: str, python: str) -> str:
    """Why a worker ended."""
    if code in RUNTIME_CODES:
        return f"{RUNTIME} (exit code 0x{code:X})"
    if code == -9:
        return KILLED
    # llvmlite words every failure alike, and the cause is in an earlier traceback.
    if blocked := re.search(f".*(?:{BLOCKED}).*", last_words):
        return explain_error(blocked[0], python)
    # An error's message follows its indented traceback, and may give the cause on any line.
    message = list(takewhile(lambda line: line[:1] != " ", reversed(last_words.splitlines())))
    for line in message:
        if (explained := explain_error(line, python)) != line:
            return explained
    detail = f": {message[0][:200]}" if message else ""
    return f"The solver stopped unexpectedly (exit code {code}{detail}). Align again to restart it."
