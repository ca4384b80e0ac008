"""A worker on a machine that lacks something, or has too much."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import venv
from pathlib import Path

import pytest

from mamm.core.errors import MammError
from mamm.core.model import memory
from mamm.worker import boot, failures
from mamm.worker.client import Launch, Ticket, Worker


def failure_of(launch):
    worker = Worker(launch)
    with pytest.raises(MammError) as failure:
        worker.rehearse().wait()
    worker.stop()
    return str(failure.value)


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("OSError('[WinError 126] The module could not be found. Error loading c10.dll')", "C++"),
        ("OSError('[WinError 1114] A DLL initialization routine failed.')", "C++"),
        ("ImportError('DLL load failed while importing _typeconv: Module not found.')", "C++"),
        ("OSError('libgomp.so.1: cannot open shared object file')", "package manager"),
        ("ImportError('libcuda.so.1: cannot open shared object file')", "NVIDIA's driver is"),
        ("RuntimeError('CUDA error: no kernel image is available')", "Use the NVIDIA GPU"),
    ],
)
def test_a_missing_runtime_or_driver_is_named_with_what_to_do(
    solver_python, tmp_path, error, remedy
):
    (tmp_path / "torch.py").write_text(f"raise {error}")
    said = failure_of(Launch(solver_python, (str(tmp_path),)))
    assert remedy in said
    assert error.split("'")[1] in said


def test_a_cause_in_the_middle_of_a_long_message_is_found(tmp_path):
    message = "Numba could not be imported.\nIt was: 'DLL load failed'.\n\nFor help, visit:\nfaq\n"
    (tmp_path / "numba.py").write_text(f"raise ImportError({message!r})")
    (tmp_path / "torch.py").write_text("import numba")
    assert "Visual C++" in failure_of(Launch(sys.executable, (str(tmp_path),)))


def test_the_runtime_is_blamed_for_its_exit_code_and_not_for_other_faults():
    assert "Visual C++" in failures.explain_exit(0xC0000135, "", "python")
    for line in ("", "OSError: [WinError 1260] Blocked", "DLL load failed: The paging file is"):
        assert "Visual C++" not in failures.explain_exit(1, line, "python")


def test_an_isolated_worker_ignores_a_numpy_in_the_users_site_packages(tmp_path, monkeypatch):
    venv.create(tmp_path / "env", system_site_packages=True)
    python = str(tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python")
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    ask = [python, "-c", "import site; print(site.getusersitepackages())"]
    site = Path(subprocess.check_output(ask, text=True).strip())
    site.mkdir(parents=True)
    (site / "numpy.py").write_text("raise SystemExit('the numpy of the user')")
    (tmp_path / "torch.py").write_text("import numpy; raise SystemExit('another numpy')")
    assert "of the user" in failure_of(Launch(python, (str(tmp_path),)))
    assert "of the user" not in failure_of(Launch(python, (str(tmp_path),), isolated=True))


def test_ctrl_c_ends_a_wait_where_no_signal_wakes_it():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    ticket = Ticket(1)
    backstop = threading.Timer(60, ticket.finished.set)
    backstop.start()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        ticket.wait()
    backstop.cancel()
    assert not ticket.finished.is_set()


def test_a_blocked_file_and_a_killed_solver_are_named():
    said = "OSError: [WinError 4551] Blocked\n\nTraceback\n  File\nOSError: no 'llvmlite.dll'"
    assert "Windows blocks" in failures.explain_exit(1, said, "python")
    assert "memory" in failures.explain_exit(-9, "", "python")


def test_free_memory_is_the_less_of_the_machines_and_the_containers(tmp_path):
    assert memory.available(tmp_path) == float("inf")
    for name, text in {
        "proc/meminfo": "MemTotal: 9000 kB\nMemAvailable: 3000 kB\nSwapFree: 1000 kB\n",
        "sys/fs/cgroup/memory.stat": "anon 500000\nfile 900000\n",
        "sys/fs/cgroup/memory.max": "max\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.available(tmp_path) == 4_096_000
    (tmp_path / "sys/fs/cgroup/memory.max").write_text("2000000\n")
    assert memory.available(tmp_path) == 1_500_000


def test_with_no_folder_to_write_to_compiled_code_goes_to_a_temporary_one(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    boot._somewhere_to_cache()
    assert os.environ["NUMBA_CACHE_DIR"] == str(tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: False)
    boot._somewhere_to_cache()
    assert Path(os.environ["NUMBA_CACHE_DIR"]) != tmp_path
    Path(os.environ["NUMBA_CACHE_DIR"]).rmdir()


def test_with_no_user_folder_nothing_is_installed_in_the_current_one(addon, monkeypatch):
    import bpy

    from mamm.job.background import service

    monkeypatch.setattr(service, "ADDON", "bl_ext.user_default.mamm")
    monkeypatch.setattr(service, "chosen_python", str)
    monkeypatch.setattr(bpy.utils, "extension_path_user", lambda *_, **__: "")
    assert service.downloads() is None
    assert service.launch().folders == (str(service.BUNDLED),)
