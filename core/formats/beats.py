"""Reads a file of beats: a line each, with its seconds and perhaps its number in the bar."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from pathlib import Path
from statistics import median

from ..errors import MammError

LONGEST_BAR = 16
"""Beats. A higher number counts the song's beats, not the bar's."""
BEAT_SECONDS = (0.1, 4.0)
"""From 600 to 15 beats a minute. Outside that, the times are in some other unit."""
MOST_BYTES = 10_000_000
"""Hours of beats. A larger file is the song itself, chosen by mistake."""
NUMBER = re.compile(r"(?:(\d{1,4}):)?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d\d?)?)")
"""With a point or a comma, and perhaps minutes before it."""
SEPARATOR = re.compile(
    r'[\t;|]| *,(?!\d+(?:["\t;|]| +\w)) *|(?<=\d) +(?=[^\s,;|])(?![^"]*\w"(?:[,;\t|]|$))'
)
"""A comma is a decimal point where its digits are followed by another kind of mark."""
BAR_AND_BEAT = re.compile(r"(\d+)[.:](1[0-6]|[1-9])")
COMMENT = re.compile(r"#(?![A-Z/0]{3,}\b).*")
"""A spreadsheet's error, such as #N/A, is none."""
TIME_HEADING = re.compile(r"(beat[ _])?(time|sec|start)", re.IGNORECASE)
NUMBER_HEADING = re.compile(r"(beat|number|position|label)(?![ _](time|sec|start))", re.IGNORECASE)
INDEX_HEADING = re.compile(r"|index|id|no\.?", re.IGNORECASE)
FORM = 'Write each beat as its seconds and its number in the bar, such as "1.25 3".'


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    cells: list[str]

    def value(self, column: int) -> float | None:
        match = NUMBER.fullmatch(self.cells[column]) if column < len(self.cells) else None
        return 60 * int(match[1] or 0) + float(match[2].replace(",", ".")) if match else None


def read_beats(path: Path) -> tuple[list[float], list[int]]:
    """Each beat's seconds, and its number in the bar or 0. Audacity's labels are read too."""
    lines = _lines(path)
    numbers, times = _numbers(path, lines), list[float]()
    for line in lines:
        time = line.value(0)
        if time is None or time < 0:
            raise _bad(path, line, f"does not begin with a time in seconds. {FORM}")
        if times and time <= times[-1]:
            raise _bad(
                path, line, f"is no later than the beat before it, at {times[-1]:g} s. {FORM}"
            )
        times.append(time)
    gap = median(later - time for time, later in pairwise(times))
    if not BEAT_SECONDS[0] <= gap <= BEAT_SECONDS[1]:
        raise _bad(
            path, lines[1], f"and the rest are about {gap:g} s apart. Give times in seconds."
        )
    return times, numbers


def _numbers(path: Path, lines: list[_Line]) -> list[int]:
    """What the lines' labels say of their places in the bar. A count or a word says nothing."""
    # Audacity writes a label's start, its end and its text.
    spans = [(line.value(0), line.value(1)) for line in lines]
    ends = [(start, end) for start, end in spans if start is not None and end is not None]
    is_labels = bool(ends) and all(end >= start for start, end in ends)
    is_labels &= all(end == start for start, end in ends) or any(end % 1 for _, end in ends)
    if numbers := _after_bars(lines, 1) or _after_bars(lines, 2):
        return numbers
    labels = [line.value(1 + is_labels) for line in lines]
    is_count = all(a is not None and b == a + 1 for a, b in pairwise(labels))
    if (is_count and (labels[-1] or 0) > LONGEST_BAR) or not any(labels):
        return [0] * len(lines)
    for line, label in zip(lines, labels, strict=True):
        is_word = label is None and not is_labels and any(line.cells[1:2])
        if is_word or label not in (None, *range(1, LONGEST_BAR + 1)):
            raise _bad(path, line, f"needs a number in the bar from 1 to {LONGEST_BAR}. {FORM}")
    return [int(label or 0) for label in labels]


def _after_bars(lines: list[_Line], column: int) -> list[int]:
    """The beats of a column that counts 1.1, 1.2 and on to 2.1, as Sonic Visualiser does."""
    found = [BAR_AND_BEAT.fullmatch("".join(line.cells[column : column + 1])) for line in lines]
    counts = [(int(match[1]), int(match[2])) for match in found if match]
    goes_on = (new in {(bar, beat + 1), (bar + 1, 1)} for (bar, beat), new in pairwise(counts))
    return [beat for _, beat in counts] if all(found) and all(goes_on) else []


def _lines(path: Path) -> list[_Line]:
    """The lines from the first beat on, less comments and empty rows."""
    if not path.is_file():
        raise MammError(f'The beats file "{path}" is missing. Put it back, or choose another.')
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MOST_BYTES)
    except OSError as error:
        raise MammError(f'"{path}" cannot be read ({error.strerror}). Choose another.') from error
    if "\0" in text or len(text) == MOST_BYTES:
        raise MammError(f'"{path.name}" is not plain text. Save the beats as UTF-8 text or CSV.')
    lines = [_Line(n, line.strip(), _cells(line)) for n, line in enumerate(text.split("\n"), 1)]
    # A backslash begins the line on which Audacity keeps a label's frequencies.
    lines = [line for line in lines if any(line.cells) and line.cells[0] != "\\"]
    body = list(dropwhile(_is_title, lines))
    if titles := lines[: len(lines) - len(body)]:
        body = _time_first(titles[-1], body)
    if len(lines) > 1 and not body:
        raise _bad(path, lines[0], f"and the rest have no time in seconds. {FORM}")
    if len(body) < 2:
        raise MammError(f'"{path.name}" has fewer than two beats. {FORM}')
    return body


def _time_first(heading: _Line, body: list[_Line]) -> list[_Line]:
    """The time and the number of each line, where a heading names their columns."""
    names = heading.cells if len(heading.cells) > 1 else heading.cells[0].split()
    times = [n for n, name in enumerate(names) if TIME_HEADING.match(name)]
    numbers = [n for n, name in enumerate(names) if NUMBER_HEADING.match(name)]
    rows = [_cells(line.text, len(names)) for line in body]
    is_table = (numbers or INDEX_HEADING.fullmatch(names[0])) and {*map(len, rows)} == {len(names)}
    if not (times and is_table):
        return body
    picked = ([row[n] for n in (times[0], *numbers[-1:])] for row in rows)
    return [replace(line, cells=cells) for line, cells in zip(body, picked, strict=True)]


def _is_title(line: _Line) -> bool:
    """A first beat whose time is mistyped is no title: it still has its number."""
    is_beat = len(line.cells) > 1 and line.value(len(line.cells) - 1) in range(1, LONGEST_BAR + 1)
    return line.value(0) is None and not is_beat


def _cells(line: str, most: int = 0) -> list[str]:
    line = re.sub(r"[^\S\t]+", " ", COMMENT.sub("", line[:1000])).strip(" ")
    return [cell.strip(' "') for cell in SEPARATOR.split(line, max(most - 1, 0))]


def _bad(path: Path, line: _Line, fault: str) -> MammError:
    return MammError(f'In "{path.name}", line {line.number} ("{line.text[:40]}") {fault}')
