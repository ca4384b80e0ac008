"""The zips, installed in a Blender with a clean profile."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

import windows_paths
from build import extension_command, files_in
from mamm.job.background import service
from mamm.job.session import session
from mamm.operators.solver import MAMM_OT_self_test

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, sys, threading, time
from pathlib import Path
sys.path.append(sys.argv[2])
import bpy, pytest
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
NAME = "bl_ext.user_default.mamm"
from bl_ext.user_default.mamm.job.background import installer, service
from bl_ext.user_default.mamm.job.session import session
preferences = bpy.context.preferences.addons[NAME].preferences
home = Path(sys.modules[NAME].__file__).parent
"""
LIFE = """
files = lambda: {path for path in home.rglob("*") if "__pycache__" not in path.parts}
before = files()
for _ in range(2):
    bpy.ops.mamm.load_example()
    bpy.ops.mamm.align()
    assert len(bpy.context.object.mamm.active_take.frames) > 500
    worker = session.worker
    bpy.ops.preferences.addon_disable(module=NAME)
    assert not worker.alive and threading.active_count() == 1
    assert not hasattr(bpy.context.scene, "mamm")
    bpy.ops.preferences.addon_enable(module=NAME)
assert files() == before
assert not list(home.parents[1].glob(".local/**/site-packages/*"))
"""
UNINSTALL = """
worker = service.worker()
bpy.ops.extensions.package_uninstall(repo_directory=str(home.parent), pkg_id="mamm")
assert not worker.alive and not home.exists()
"""


def in_blender(folder, archive, script, python=sys.executable, **variables):
    script = PRELUDE + textwrap.dedent(script) + "\nprint('all held', flush=True); os._exit(0)"
    variables |= {"BLENDER_USER_RESOURCES": str(folder)}
    done = subprocess.run(
        [python, "-P", "-c", script, archive, sysconfig.get_path("purelib")],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert "all held" in done.stdout, done.stdout[-1000:] + done.stderr[-3000:]


@pytest.fixture(scope="module")
def small_zip(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "tools/build.py", "--small", "--out", out], check=True)
    return next(out.glob("*.zip"))


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """Shared, because the solver compiles itself anew in each."""
    return tmp_path_factory.mktemp("profile")


@pytest.fixture
def long_profile():
    """As long as the longest real one on Windows. pytest's own folders are longer still."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(f"{folder}{os.sep}Zoë Blender".ljust(len(windows_paths.PROFILE), "x"))
        path.mkdir()
        yield path


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """A Python with what Blender's has, and no solver."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, with_pip=True)
    paths = sysconfig.get_paths("venv", vars={"base": folder})
    for name in ("numpy", "requests", "certifi", "charset_normalizer", "idna", "urllib3"):
        package = distribution(name)
        for top in {file.parts[0] for file in package.files} - {".."}:
            copy = shutil.copytree if package.locate_file(top).is_dir() else shutil.copy
            copy(package.locate_file(top), Path(paths["purelib"], top))
    return Path(paths["scripts"], "python")


def test_the_manifest_is_valid_and_gives_the_pip_package_its_version(tmp_path):
    extension_command("validate", ROOT)
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    command = [sys.executable, "setup.py", "-q", "egg_info", "--egg-base", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert f"\nVersion: {version}\n" in (tmp_path / "mamm.egg-info/PKG-INFO").read_text("utf-8")
    packed = (tmp_path / "mamm.egg-info/SOURCES.txt").read_text().replace("./", "").split()
    layers = [path.parent for path in ROOT.glob("*/__init__.py")]
    modules = {p.relative_to(ROOT).as_posix() for layer in layers for p in layer.rglob("*.py")}
    assert modules <= set(packed)
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


@pytest.mark.skipif(not find_spec("torch"), reason="its small wheels need this Python's torch")
def test_the_solver_is_installed_from_a_folder_and_used(
    small_zip, profile, solver_wheels, nvidia_smi, no_other_wheels
):
    solver_wheels(profile / "wheels")
    nvidia_smi("12.0, 576.88, RTX 5070")
    script = """
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.mamm.install_solver()
    preferences.wheel_folder = str(Path(os.environ["BLENDER_USER_RESOURCES"], "wheels"))
    with pytest.raises(RuntimeError, match="needs NVIDIA's driver 580"):
        bpy.ops.mamm.install_solver(cuda=True)
    assert not list(service.user_folder().glob("py3*"))

    installer.begin_install(cuda=False)
    bpy.ops.wm.read_homefile()
    assert bpy.app.timers.is_registered(installer._look_in)
    while installer._look_in():  # Timers do not fire without a window.
        time.sleep(0.05)
    assert not session.install_failure, session.install_failure
    folder = service.downloads().in_use()
    (folder / "torch/used").unlink()
    assert bpy.ops.mamm.self_test() == {"FINISHED"}
    assert (folder / "torch/used").exists() and session.worker.launch.isolated

    preferences.wheel_folder += "-gone"
    with pytest.raises(RuntimeError, match="nothing was changed"):
        bpy.ops.mamm.install_solver()
    installer.begin_install(cuda=False)
    bpy.ops.mamm.cancel_install()
    assert service.downloads().in_use() == folder and session.worker.alive
    bpy.ops.mamm.remove_solver()
    assert not folder.exists() and not installer.has_download()
    """
    in_blender(profile, small_zip, script, MAMM_PYTHON="")


def test_without_a_solver_the_add_on_knows_it_and_installs_none_that_would_go_unused(
    small_zip, tmp_path, bare_python
):
    script = """
    service.warm()
    session.rehearsal.finished.wait()
    assert service.lacks_solver()
    preferences.wheel_folder = "wheels"
    assert bpy.ops.mamm.install_solver.poll()
    os.environ["MAMM_PYTHON"] = sys.executable
    with pytest.raises(RuntimeError, match="MAMM_PYTHON names your own Python"):
        bpy.ops.mamm.install_solver()
    preferences.python = "no such python"
    with pytest.raises(RuntimeError, match="cannot be started"):
        bpy.ops.mamm.self_test()
    service.warm()
    assert not service.lacks_solver()
    """
    in_blender(tmp_path, small_zip, script, bare_python, MAMM_PYTHON="")


def test_a_self_test_that_is_called_off_is_no_failure_of_the_solver(addon):
    service.stop_worker()
    running = SimpleNamespace()  # The wheel cannot run an operator as modal.
    MAMM_OT_self_test.begin(running, None)
    MAMM_OT_self_test.abandon(running)
    service.warm()
    assert session.rehearsal.wait().device


def test_the_small_zip_installs_aligns_and_leaves_nothing_running(small_zip, profile):
    with zipfile.ZipFile(small_zip) as archive:
        tops = {name.split("/")[0] for name in archive.namelist()}
    assert not tops & {"tests", "tools", "docs", "py311", ".venv", ".git"}
    in_blender(profile, small_zip, LIFE + UNINSTALL)


def check_paths(profile, solver):
    """What a solver that has run leaves on disk, since only Windows itself would refuse it."""
    names = files_in(profile)
    assert list(profile.glob(f"extensions/{solver}/torch/__pycache__/__init__.*.pyc"))
    caches = [name for name in names if name.endswith(".nbc")]
    assert caches
    names += [f"{name}.tmp.{'0' * 16}" for name in caches]  # As numba first writes them.
    assert not windows_paths.too_long(windows_paths.PROFILE, names)


@pytest.mark.skipif("MAMM_ZIP" not in os.environ, reason="`dev.py test-zip` builds the zip for it")
def test_the_real_zip_aligns_offline_in_a_python_that_has_only_blender(long_profile, bare_python):
    archive = os.environ["MAMM_ZIP"]
    in_blender(long_profile, archive, LIFE, bare_python, MAMM_PYTHON="")
    check_paths(long_profile, "user_default/mamm/py3*")
    in_blender(long_profile, archive, UNINSTALL, bare_python, MAMM_PYTHON="")


@pytest.mark.skipif("MAMM_DOWNLOAD" not in os.environ, reason="MAMM_DOWNLOAD lets it fetch 350 MB")
def test_the_real_download_aligns_in_a_python_that_has_only_blender(
    small_zip, long_profile, bare_python
):
    script = """
bpy.context.preferences.system.use_online_access = True
assert bpy.ops.mamm.install_solver() == {"FINISHED"}
"""
    in_blender(long_profile, small_zip, script + LIFE, bare_python, MAMM_PYTHON="")
    check_paths(long_profile, ".user/user_default/mamm/py3*/*")
