"""What Windows does to the command's output, and a render to the panels, on any system."""

import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import stage
from mamm import cli
from mamm.blender import redraw


class Console(io.FileIO):
    """Like a Windows console, it refuses to write once its descriptor is another file's."""

    def write(self, data):
        if not os.path.samestat(os.fstat(self.fileno()), self.name.stat()):
            raise OSError("[WinError 1] Incorrect function")
        return super().write(data)


@pytest.mark.parametrize(("kind", "encoding"), [(Console, "utf-8"), (io.FileIO, "cp1252")])
def test_the_command_says_what_it_wrote_in_a_console_and_in_a_pipe(
    scene, walker, tmp_path, monkeypatch, kind, encoding
):
    source, out, screen = (tmp_path / name for name in ("in.bvh", "舞.bvh", "screen"))
    stage.export(source, walker)
    with io.TextIOWrapper(kind(screen, "w"), encoding, write_through=True) as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        assert cli.main(["align", str(source), "--frames", "40", "-o", str(out)]) == 0
        monkeypatch.undo()
    assert out.exists()
    assert screen.read_text(encoding).startswith("Wrote ")


def test_a_thread_other_than_blenders_own_leaves_the_editors_alone(addon):
    def reads_the_screen():
        names = set()
        sys.settrace(lambda frame, *_: names.update(frame.f_locals) or sys.gettrace())
        redraw.redraw_panels()
        sys.settrace(None)
        return "area" in names

    with ThreadPoolExecutor() as render:
        assert not render.submit(reads_the_screen).result()
    assert reads_the_screen()
