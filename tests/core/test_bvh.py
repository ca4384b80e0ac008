"""A BVH as people save it reads as the clean one does, or is refused by its line."""

import numpy as np
import pytest

from mamm.core.errors import MammError
from mamm.core.formats.bvh import read_bvh, write_bvh

CLEAN = """HIERARCHY
ROOT Hips
{
	OFFSET 0.0 1.5 0.0
	CHANNELS 4 Yposition Zrotation Xrotation Yrotation
	JOINT Bip01 Tête
	{
		OFFSET 0.0 0.5 -0.25
		CHANNELS 1 Xrotation
		End Site
		{
			OFFSET 0.0 0.125 0.0
		}
	}
}
MOTION
Frames: 3
Frame Time: 0.04
1.5 10.0 20.0 30.0 40.0
1.6 11.0 21.0 31.0 41.0
1.7 12.0 22.0 32.0 -42.5
"""


def read(folder, text):
    (folder / "a.bvh").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_bvh(folder / "a.bvh")


def assert_clean(bvh):
    hips, head = bvh.joints
    assert (hips.name, hips.parent, head.name, head.parent) == ("Hips", -1, "Bip01 Tête", 0)
    assert (*head.offset, *head.end, bvh.fps) == (0, 0.5, -0.25, 0, 0.125, 0, 25)
    assert list(bvh.columns()[0]) == ["Yposition", "Zrotation", "Xrotation", "Yrotation"]
    assert np.array_equal(bvh.columns()[1]["Xrotation"], [40, 41, -42.5])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("HIERARCHY", "\ufeffHIERARCHY"),
        ("HIERARCHY", "# Made by a tool\n\nhierarchy"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n\n"),
        (".", ","),
        ("\n\t{", " {"),
        ("\n\t{", "{"),
        ("End Site", "End site Top"),
        ("rotation", "Rotation"),
        ("Frame Time: 0.04", "FrameTime:\t4e-2"),
        ("Frames: 3\nFrame Time: 0.04", "frame time : .04\nframes : 3"),
        ("Frames: 3\n", ""),
        ("Frames: 3", "Frames: 0"),
        ("Frames: 3", "Frames: 4"),
        ("-42.5\n", "-42.5"),
        ("-42.5\n", "-42.5\n\x1a"),
        ("1.6 ", "// a note\n1.6\u00a0"),
    ],
)
def test_another_spelling_reads_alike(tmp_path, old, new):
    assert old in CLEAN
    assert_clean(read(tmp_path, CLEAN.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" 32.0 -42.5\n", "", "line 21 .* has 3 numbers, and a frame needs 5"),
        ("41.0", "41.0 0", "line 20 .* has 6 numbers"),
        ("41.0", "nan", 'line 20 .* has "nan" where a number'),
        ("41.0", "-1.#IND", 'line 20 .* has "-1.#IND"'),
        ("1.5 10.0", "1.5,10.0", "line 19 .* Part numbers with spaces"),
        ("Frames: 3", "Frames: 300", "cut short: it has 3 of its 300 frames"),
        ("Frame Time: 0.04\n", "", "line 18 .* should give the rate"),
        ("0.04", "25", "line 18 .* a frame's seconds"),
        ("0.04", "0", "line 18 .* a frame's seconds"),
        ("CHANNELS 1", "CHANNELS 3", "line 9 .* 3 different channels"),
        ("1 Xrotation", "1 Wrotation", "line 9 .* channels"),
        ("1 Xrotation", "1 Xscale", "scales the joint"),
        ("\t\tOFFSET 0.0 0.5 -0.25\n", "", "has no OFFSET"),
        ("}\nMOTION", "MOTION", 'line 15 .* before "Hips" ends'),
        ("}\nMOTION", "}\n}\nMOTION", "line 16 .* outside any joint"),
        (CLEAN[CLEAN.index("MOTION") :], "", "ends before its MOTION"),
        (CLEAN[CLEAN.index("1.5 10") :], "", "no frames"),
        (CLEAN, "<html>", "not a BVH"),
    ],
    ids=lambda text: text[:16],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    with pytest.raises(MammError, match=cause):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be"])
def test_another_encoding_is_named(tmp_path, encoding):
    with pytest.raises(MammError, match="not UTF-8"):
        read(tmp_path, CLEAN.encode(encoding))


def test_what_is_written_reads_back(tmp_path):
    write_bvh(tmp_path / "b.bvh", read(tmp_path, CLEAN))
    assert_clean(read_bvh(tmp_path / "b.bvh"))
