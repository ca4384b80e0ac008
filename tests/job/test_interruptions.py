"""Whatever happens during a solve, the scene is as it was or has the whole result."""

import os
import signal
import subprocess
import sys
import tempfile
import threading

import bpy
import pytest

import mamm
import stage
from mamm.core.errors import MammError
from mamm.job import run, takes
from mamm.job.background import service
from mamm.job.reading import from_panel
from mamm.job.session import session
from playing import empty_scene


def begin(rig):
    rig.mamm.use_range, rig.mamm.length = True, 600
    session.job = run.Job(from_panel(bpy.context.scene, rig))
    return session.job


@pytest.fixture(autouse=True)
def the_next_align_works(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    monkeypatch.undo()
    run.cancel()
    assert not list(tmp_path.iterdir())
    empty_scene()
    assert stage.align(stage.walker(), length=30)


def assert_comes_to_nothing(job, message):
    before = stage.everything()
    with pytest.raises(MammError, match=message):
        job.finish()
    assert stage.everything() == before


def test_cancelling(dancer):
    service.worker().rehearse()
    job = begin(dancer)
    bpy.ops.mamm.cancel()
    assert_comes_to_nothing(job, "Cancelled")


def test_an_undo(dancer):
    bpy.ops.ed.undo_push()
    bpy.ops.object.empty_add()
    bpy.ops.ed.undo_push()
    job = begin(dancer)
    bpy.ops.ed.undo()
    job.finish()
    assert len(bpy.data.objects["Dancer"].mamm.active_take.frames) == 600


@pytest.mark.parametrize("mode", ["POSE", "EDIT"])
def test_a_renamed_rig_in_another_mode(dancer, mode):
    job = begin(dancer)
    dancer.name = "Renamed"
    bpy.ops.object.mode_set(mode=mode)
    job.finish()
    assert (dancer.mode, len(stage.fcurves(dancer))) == (mode, 67)
    assert dancer.mamm.active_take


def test_a_deleted_rig(dancer):
    job = begin(dancer)
    bpy.ops.object.delete()
    assert_comes_to_nothing(job, "deleted during the solve")


def test_a_renamed_bone(dancer):
    job = begin(dancer)
    dancer.data.bones["head"].name = "skull"
    assert_comes_to_nothing(job, "bones changed during the solve")


def test_another_file(dancer):
    job = begin(dancer)
    empty_scene()
    stage.dancer()
    assert session.job is None
    assert_comes_to_nothing(job, "Cancelled|deleted")


def test_a_killed_worker(dancer):
    dancer.mamm.method = "BLEND"
    job = begin(dancer)
    os.kill(service.worker().pid, signal.SIGTERM)
    assert_comes_to_nothing(job, "stopped unexpectedly")


def test_the_add_on_disabled(dancer):
    begin(dancer)
    worker = service.worker()
    mamm.unregister()
    assert (worker.alive, threading.active_count()) == (False, 1)
    mamm.register()
    assert bpy.data.actions.keys() == ["Dance"]


def test_a_script_that_unregisters_can_end():
    script = """import bpy, mamm
mamm.register()
bpy.ops.mamm.load_example(group=True)
bpy.ops.mamm.align()
mamm.unregister()"""
    assert subprocess.run([sys.executable, "-P", "-c", script], timeout=300).returncode == 0


def test_a_bake_that_fails_on_its_second_take(dancer, monkeypatch):
    bake, done = takes.update, []

    def bake_once(*arguments):
        if done:
            raise MammError("No room.")
        done.append(bake(*arguments))
        return done[0]

    monkeypatch.setattr(takes, "update", bake_once)
    dancer.mamm.take_count = 2
    assert_comes_to_nothing(begin(dancer), "No room")
