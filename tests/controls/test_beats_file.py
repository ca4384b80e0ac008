import pytest

from mamm.core.errors import MammError
from mamm.core.formats.beats import read_beats

TIMES, NUMBERS, NONE = [0.25, 0.75, 1.25], [4, 1, 2], [0, 0, 0]


def read(folder, text, encoding="utf-8"):
    (folder / "song.beats").write_bytes(text.encode(encoding))
    return read_beats(folder / "song.beats")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("0.25\t4\n0.75\t1\n1.25\t2", NUMBERS),
        ("\ufeff0.25,4\r\n0.75,1\r\n1.25,2\r\n", NUMBERS),
        ("0.25, 4\r0.75, 1\r1.25, 2\r", NUMBERS),
        ("My song\n\nZeit;Zählzeit\n0,25;4\n;\n0,75;1\n1,25;2\n", NUMBERS),
        ('"time","beat"\n"0,25","4"\n"0,75","1"\n"1,25","2"\n', NUMBERS),
        ("# 120 bpm\n  0,25   4\n  0,75   1  # the first bar\n  1,25   2\n", NUMBERS),
        ("2.5e-01 4.0e+00\n7.5e-01 1.0e+00\n1.25e+00 2.0e+00\n", NUMBERS),
        ("0.25 4 1\n0.75 1 2\n1.25 2 2\n", NUMBERS),
        ("0.25\t0.25\t4\n\\\t80.0\t900.0\n0.75\t0.75\t1\n1.25\t1.25\t2\n", NUMBERS),
        ("0.25\t0.75\t4\n0.75\t1.25\t1\n1.25\t1.75\t2\n", NUMBERS),
        ("0.25\t0.25\tB\n0.75\t0.75\t1\n1.25\t1.25\t\n", [0, 1, 0]),
        ("0.25,1.4\n0.75,2.1\n1.25,2.2\n", NUMBERS),
        ("0.25\t0.25\t7.4\n0.75\t0.75\t8.1\n1.25\t1.25\t8.2\n", NUMBERS),
        ("time,bar,beat\n0.25,1,4\n0.75,2,1\n1.25,2,2\n", NUMBERS),
        ("0.25\t0.25\t16\n0.75\t0.75\t17\n1.25\t1.25\t18\n", NONE),
        ('0.25,New Point\n0.75,"120 bpm"\n1.25,New Point\n', NONE),
        ("0.25\n0.75\n1.25\n\n", NONE),
        ("0:00.25\n0:00.75\n0:01.25\n", NONE),
    ],
)
def test_the_ways_that_beats_are_saved(tmp_path, text, numbers):
    assert read(tmp_path, text) == (TIMES, numbers)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.25 4\n\nsoon 1\n1.25 2", r'line 3 \("soon 1"\) does not begin with a time'),
        ("O.25 4\n0.75 1\n1.25 2", "line 1 .* does not begin with a time"),
        ("0.25 4\nnan 1\n1.25 2", "line 2 .* does not begin with a time"),
        ("0.25 4\n0.75 1\n0.5 2", "line 3 .* no later than"),
        ("0.25 4\n0.75 one\n1.25 2", "line 2 .* number in the bar"),
        ("0.25 3\n0.75 0\n1.25 1", "line 2 .* number in the bar"),
        ("0,25\n0,75\n1,25", "line 1 .* number in the bar"),
        ("250 4\n750 1\n1250 2", "line 2 .* in seconds"),
        ("la\nla la", "line 1 .* no time in seconds"),
        ("", "fewer than two beats"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(tmp_path, text, message):
    with pytest.raises(MammError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(MammError, match="UTF-8"):
        read(tmp_path, "0.25 4\n0.75 1\n", "utf-16")


@pytest.mark.parametrize(
    "text", ["beat,time\n4,0.5\n1,1.0", ",Seconds,Beat\n0,0.5,4\n1,1.0,1", "My time\n0.5 4\n1.0 1"]
)
def test_a_header_says_which_column_has_the_time(tmp_path, text):
    (tmp_path / "beats.csv").write_text(text)
    assert read_beats(tmp_path / "beats.csv") == ([0.5, 1.0], [4, 1])
