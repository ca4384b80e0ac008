"""Blender is imported only by the tests that ask for a scene, so the rest run without it."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import mamm

# On Blender 5.2 the solver runs in another environment, and is tested there.
collect_ignore = [] if find_spec("torch") else ["solver"]
STATUS = pytest.StashKey()


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[STATUS] = exitstatus


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # The bpy wheel can hang on a normal exit.
    if "bpy" in sys.modules and STATUS in config.stash:
        sys.stdout.flush()
        os._exit(config.stash[STATUS])


@pytest.fixture(scope="session")
def addon(tmp_path_factory):
    os.environ["BLENDER_USER_RESOURCES"] = str(tmp_path_factory.mktemp("profile"))
    mamm.register()
    yield
    mamm.unregister()


@pytest.fixture
def scene(addon):
    from playing import empty_scene

    return empty_scene()


@pytest.fixture
def dancer(scene):
    import stage

    return stage.dancer()


@pytest.fixture
def walker(scene):
    import stage

    return stage.walker()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("MAMM_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real clips are not part of the repository; MAMM_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def solver_python():
    return os.environ.get("MAMM_PYTHON", sys.executable)
