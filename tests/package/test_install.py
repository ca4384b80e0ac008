"""The installer, without Blender."""

import shutil
import sys
import time
from importlib.util import find_spec

import pytest

from mamm.core.errors import MammError
from mamm.worker import cards, packages
from mamm.worker.client import Launch
from mamm.worker.downloads import Downloads
from mamm.worker.install import Installation
from mamm.worker.packages import unpack

pytestmark = pytest.mark.usefixtures("no_other_wheels")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="this Python has no torch")


@pytest.fixture
def downloads(tmp_path):
    """With a solver in use."""
    made = Downloads(tmp_path / "home")
    made.use(folder := made.claim())
    (folder / "works").touch()
    return made


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def tried(downloads, wheels, cuda=False):
    wanted = packages.offline(str(wheels))
    installation = Installation(Launch(sys.executable), downloads, wanted, cuda)
    while not installation.is_ready():
        time.sleep(0.05)
    return installation


def test_a_wheel_is_unpacked_with_every_licence_and_without_its_deep_paths(tmp_path, wheel):
    deep = "torch-1+cpu.dist-info/licenses/third_party/" + "nested/" * 20
    members = {f"{deep}a/LICENSE": "Terms of a", f"{deep}b/LICENSE": "Terms of b"}
    members |= dict.fromkeys(["torch/include/x.h", "torch/lib/c.lib", "torch/lib/c.dll"], "")
    members |= {"torch-1+cpu.data/platlib/extra.py": ""}
    sum(unpack(wheel(tmp_path, "torch", "1+cpu", members), tmp_path / "out"))
    info = [f"torch-1+cpu.dist-info/{name}" for name in ("METADATA", "THIRD_PARTY.txt", "WHEEL")]
    assert files(tmp_path / "out") == ["extra.py", *info, "torch/lib/c.dll"]
    joined = (tmp_path / "out" / info[1]).read_text()
    assert "a/LICENSE\nTerms of a" in joined
    assert "b/LICENSE\nTerms of b" in joined


@needs_torch
def test_a_failed_install_says_why_and_leaves_only_the_solver_that_worked(
    downloads, tmp_path, solver_wheels
):
    before = files(tmp_path / "home")
    solver_wheels(tmp_path / "broken", "raise OSError('[WinError 126] c10.dll')")
    damaged = next(solver_wheels(tmp_path / "damaged", "intact").glob("torch*"))
    damaged.write_bytes(damaged.read_bytes().replace(b"intact", b"rotten"))
    causes = {"broken": r"Visual C\+\+", "damaged": "is damaged", "none": "No matching"}
    for folder, cause in causes.items():
        with pytest.raises(MammError, match=f"nothing was changed.*{cause}"):
            tried(downloads, tmp_path / folder)
        assert files(tmp_path / "home") == before


@needs_torch
def test_a_cancelled_install_leaves_nothing(downloads, tmp_path, solver_wheels):
    before = files(tmp_path / "home")
    endless = solver_wheels(tmp_path / "wheels", "import time; time.sleep(9999)")
    for step in ("Downloading", "Testing"):
        wanted = packages.offline(str(endless))
        installation = Installation(Launch(sys.executable), downloads, wanted, cuda=False)
        while installation.step != step:
            assert not installation.is_ready()
            time.sleep(0.01)
        installation.cancel()
        assert files(tmp_path / "home") == before


@needs_torch
def test_a_solver_that_cannot_take_over_leaves_the_one_that_worked(
    downloads, tmp_path, solver_wheels
):
    installation = tried(downloads, solver_wheels(tmp_path / "wheels"))
    Downloads(tmp_path / "home").claim()  # As another Blender does, to begin its own install.
    with pytest.raises(MammError, match="could not take over"):
        installation.commit()
    assert files(downloads.in_use()) == ["works"]


def test_what_an_earlier_install_left_is_used_if_whole_and_then_cleared_away(tmp_path):
    first = tmp_path / "solver-python{}.{}".format(*sys.version_info)
    for folder in (first, first.with_name(f"{first.name}.partial")):
        (folder / "torch").mkdir(parents=True)
    downloads = Downloads(tmp_path)
    abandoned, new = downloads.claim(), downloads.claim()
    assert (downloads.in_use(), abandoned.exists()) == (first, False)
    assert list(tmp_path.glob("solver*")) == [first]
    downloads.use(new)
    downloads.sweep()
    assert (downloads.in_use(), first.exists()) == (new, False)
    downloads.remove()
    assert (downloads.in_use(), new.exists()) == (None, False)


@needs_torch
def test_a_gpu_install_whose_solve_runs_on_the_cpu_is_refused(
    downloads, tmp_path, solver_wheels, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    with pytest.raises(MammError, match=r"did not run on the GPU.*no CUDA device"):
        tried(downloads, solver_wheels(tmp_path / "wheels"), cuda=True)
    assert files(downloads.in_use()) == ["works"]


@needs_torch
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="it needs an NVIDIA card")
def test_a_gpu_install_takes_over_once_a_solve_has_run_on_the_card(
    downloads, tmp_path, solver_wheels
):
    assert cards.build_for(cards.read()).startswith("cu")
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("this torch has no CUDA")
    tried(downloads, solver_wheels(tmp_path / "wheels"), cuda=True).commit()
    assert (downloads.in_use() / "torch/used").exists()
