import io
import os
import signal
import subprocess
import sys
import time
import venv
from dataclasses import replace

import numpy as np
import pytest

import material
from mamm.core.errors import MammError
from mamm.core.model.control import Binding, Labels
from mamm.core.model.problem import Keyframe, Pin, Problem, Settings
from mamm.worker import client, wire
from mamm.worker.client import Launch, Worker

WALK = material.motion_of(material.joints_of(material.walk(200)))
QUICK = Problem((WALK,), None, 60, 30.0)
ENDLESS = Problem((WALK,), None, 5000, 30.0, Settings(method="blend", rounds=200, takes=64))


@pytest.fixture(scope="module")
def worker(solver_python):
    running = Worker(Launch(solver_python))
    yield running
    running.stop()


def under_way(ticket):
    while not (ticket.progress or ticket.finished.wait(0.01)):
        pass
    return ticket


def test_a_problem_crosses_the_pipe_whole():
    labels = Labels(np.eye(3)[::-1], (Binding(1, 0, 0.5, 2.0),))
    sent = replace(QUICK, control=labels, pins=(Pin(np.int64(3), 0, 0.1),))
    pipe = io.BytesIO()
    wire.send(pipe, {"problem": replace(sent, keyframes=(Keyframe(0, 1.0, place=np.ones(3)),))})
    got = wire.receive(io.BytesIO(pipe.getvalue()))["problem"]
    assert (got.pins, got.settings) == (sent.pins, sent.settings)
    assert got.control.bindings == labels.bindings
    assert np.array_equal(got.control.values, labels.values)
    assert np.array_equal(got.clips[0].joints, WALK.joints)
    with pytest.raises(EOFError):
        wire.receive(io.BytesIO(pipe.getvalue()[:-1]))


def test_a_cancelled_solve_makes_way_for_the_next(worker):
    endless = under_way(worker.solve(ENDLESS))
    worker.cancel(endless)
    assert len(worker.solve(QUICK).wait().takes[0]) == 60
    assert endless.solution is None


def test_warming_up_gives_way_and_then_finishes(worker):
    # The warm-up is asked for first, but both are waiting by the time that the worker is free.
    endless = under_way(worker.solve(ENDLESS))
    warming, asked = worker.rehearse(in_background=True), worker.solve(ENDLESS)
    worker.cancel(endless)
    under_way(asked)
    assert not warming.finished.is_set()
    worker.cancel(asked)
    assert warming.wait().takes


def test_a_fault_is_one_line_and_the_worker_lives_on(worker):
    with pytest.raises(MammError, match=r"^The solver failed \([^\n]*\)\. Try another[^\n]*$"):
        worker.solve(replace(QUICK, pins=(Pin(0, 7, 0.0),))).wait()
    assert worker.solve(QUICK).wait().takes


def test_a_killed_worker_says_so(solver_python):
    worker = Worker(Launch(solver_python))
    ticket = worker.solve(ENDLESS)
    os.kill(worker.pid, signal.SIGTERM)
    with pytest.raises(MammError, match="stopped unexpectedly"):
        ticket.wait()
    assert not worker.alive
    worker.stop()


def test_a_crashed_worker_gives_its_own_exit_code(solver_python, tmp_path):
    dying = "import os, time; os.closerange(1, 20); time.sleep(0.1); os._exit(7)"
    (tmp_path / "numpy.py").write_text(dying)
    worker = Worker(Launch(solver_python, (str(tmp_path),)))
    with pytest.raises(MammError, match=r"exit code 7\)"):
        worker.solve(QUICK).wait()
    worker.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says that a process is stopped")
def test_a_stopped_worker_is_not_waited_for(solver_python):
    worker = Worker(Launch(solver_python))
    os.kill(worker.pid, signal.SIGSTOP)
    with pytest.raises(MammError, match="stopped by another program"):
        worker.solve(QUICK).wait()
    assert not worker.alive
    worker.stop()


def test_a_silent_worker_is_not_waited_for(solver_python, tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(client, "SILENT_SECONDS", 0.5)
    worker = Worker(Launch(solver_python, (str(tmp_path),)))
    with pytest.raises(MammError, match="stopped answering"):
        worker.solve(QUICK).wait()
    worker.stop()


@pytest.mark.parametrize("ending", ["stopped answering", "was stopped"])
def test_a_child_that_holds_the_pipes_is_not_waited_for(
    solver_python, tmp_path, monkeypatch, ending
):
    # As when Windows's launcher of a virtual environment is killed while it starts the real Python.
    holder = tmp_path / "holder.py"
    holder.write_text(
        "import os, time\nopen(__file__ + '.up', 'w')\n"
        "while os.path.exists(__file__): time.sleep(0.05)"
    )
    (tmp_path / "numpy.py").write_text(
        f"import subprocess, sys; subprocess.call([sys.executable, '-I', {str(holder)!r}])"
    )
    monkeypatch.setattr(client, "CLOSING_SECONDS", 0.1)
    worker = Worker(Launch(solver_python, (str(tmp_path),)))
    try:
        ticket = worker.solve(QUICK)
        while not (tmp_path / "holder.py.up").exists():
            assert not ticket.finished.wait(0.02)
        if ending == "was stopped":
            worker.stop()
        else:
            monkeypatch.setattr(client, "SILENT_SECONDS", 0.5)
        with pytest.raises(MammError, match=ending):
            ticket.wait()
        worker.stop()
    finally:
        holder.unlink()


def test_a_python_without_the_solver_says_so(tmp_path):
    venv.create(tmp_path)
    worker = Worker(Launch(str(tmp_path / ("Scripts" if os.name == "nt" else "bin") / "python")))
    with pytest.raises(MammError, match="The solver is not installed"):
        worker.solve(QUICK).wait()
    worker.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the process in /proc")
def test_the_worker_dies_with_its_parent(solver_python):
    script = "import os, sys; from mamm.worker.client import *\n"
    script += "print(Worker(Launch(sys.argv[1])).pid, flush=True); os._exit(0)"
    pid = int(subprocess.check_output([sys.executable, "-P", "-c", script, solver_python]))

    def is_running():
        try:
            return bool(os.readlink(f"/proc/{pid}/exe"))  # noqa: PTH115
        except OSError:
            return False

    for _ in range(600):
        time.sleep(0.1 * is_running())
    assert not is_running()


def test_a_job_with_no_sound_never_waits_for_librosa(solver_python, tmp_path):
    # This librosa never finishes loading.
    (tmp_path / "librosa.py").write_text(
        "import os, time\nwhile os.path.exists(__file__): time.sleep(0.05)"
    )
    worker = Worker(Launch(solver_python, (str(tmp_path),)))
    warming = worker.rehearse(in_background=True)
    try:
        assert warming.status == wire.LOADING
        while warming.status != wire.LOADING_SOUND:
            assert not warming.finished.wait(0.02)
        assert worker.solve(QUICK).wait().takes
        assert not warming.finished.is_set()
    finally:
        worker.stop()
        (tmp_path / "librosa.py").unlink()
