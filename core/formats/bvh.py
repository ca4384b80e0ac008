"""The BVH format, as text: a tree of joints, then a row of their channels for each frame."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from .. import limits
from ..errors import MammError
from ..maths import Array

POSITIONS, ROTATIONS, SCALES = (
    tuple(axis + kind for axis in "XYZ") for kind in ("position", "rotation", "scale")
)
FRAME_SECONDS = (0.0005, 1.0)
"""From 2,000 frames a second to one. Outside that, the number is a rate, or in milliseconds."""
LARGEST = 1e12
"""No length or angle is larger, and its square still fits Blender's floats."""

START = re.compile(r"^\s*HIERARCHY\b|^(?=\s*ROOT\b)", re.I | re.M)
STATEMENT = re.compile(
    r"""\s*(?:
        (?:ROOT|JOINT)\b [ \t]* (?P<joint>.*?) \s* \{ (?=\s|OFFSET)
        | (?P<end>End [ \t_]* Site) [^{}]* \{
        | OFFSET (?P<offset>(?:\s+[^\s{}]+){3})
        | CHANNELS \s+ (?P<count>\d{1,3}) (?P<channels>(?:\s+[XYZ](?:position|rotation|scale))*)
        | (?P<close>\})
        | (?P<motion>MOTION\b:?)
        | (?:\#|//).*
    )""",
    re.I | re.X,
)
TIMING = re.compile(
    r"\s*(?:Frames[\s:=]*(?P<frames>\d{1,12})\b|Frame[ \t_]*Time[ \t:=]*(?P<seconds>\S+))", re.I
)


@dataclass(frozen=True)
class Joint:
    """A joint at rest. Y is up."""

    name: str
    parent: int
    """Its parent's place in the list, or -1."""
    offset: Array
    channels: tuple[str, ...] = ()
    end: Array | None = None
    """The offset of its End Site."""


@dataclass(frozen=True)
class Bvh:
    """What a file holds."""

    joints: list[Joint]
    """Depth first, as the file has them."""
    rows: Array
    """(frames, channels), with angles in degrees."""
    fps: float

    def columns(self) -> list[dict[str, Array]]:
        """For each joint, the values of its channels, in their order."""
        columns = iter(self.rows.T)
        return [{channel: next(columns) for channel in joint.channels} for joint in self.joints]


def read_bvh(path: Path) -> Bvh:
    """Read a file. A refusal names the line that is at fault."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MammError(f'"{path}" cannot be read ({error.strerror}). Choose another.') from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text[:100]:
        raise MammError(f'"{path.name}" is not UTF-8 text. Save it again with that encoding.')
    reader = _Reader(path.name, text.rstrip("\0\x1a"))  # Old programs pad a file, or mark its end.
    joints = reader.joints()
    frames, fps = reader.timing()
    bvh = Bvh(joints, reader.rows(frames, joints), fps)
    for joint, columns in zip(joints, bvh.columns(), strict=True):
        if any(np.ptp(columns[scale]) > 1e-3 for scale in SCALES if scale in columns):
            raise MammError(
                f'"{path.name}" scales the joint "{joint.name}", which a standard BVH cannot. '
                "Export it without scale channels, or as FBX."
            )
    return bvh


def write_bvh(path: Path, bvh: Bvh) -> None:
    """Write a file."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        _write_joints(file, bvh.joints)
        file.write(f"MOTION\nFrames: {len(bvh.rows)}\nFrame Time: {1 / bvh.fps:.8f}\n")
        np.savetxt(file, bvh.rows, "%.6f")


def _write_joints(file: IO[str], joints: list[Joint]) -> None:
    within: list[int] = []

    def put(*lines: str) -> None:
        file.writelines("\t" * len(within) + line + "\n" for line in lines)

    def close(down_to: int) -> None:
        while within and within[-1] != down_to:
            within.pop()
            put("}")

    put("HIERARCHY")
    offset = "OFFSET {:.6f} {:.6f} {:.6f}".format
    for number, joint in enumerate(joints):
        close(joint.parent)
        put(("JOINT " if within else "ROOT ") + " ".join(joint.name.splitlines()), "{")
        within.append(number)
        put(offset(*joint.offset), " ".join([f"CHANNELS {len(joint.channels)}", *joint.channels]))
        if joint.end is not None:
            put("End Site", "{", "\t" + offset(*joint.end), "}")
    close(-1)


class _Reader:
    """Reads a file's three parts in turn."""

    def __init__(self, name: str, text: str) -> None:
        start = START.search(text)
        if not start:
            raise MammError(f'"{name}" has no HIERARCHY, so it is not a BVH. Export it again.')
        self.name, self.text, self.at = name, text, start.end()

    def joints(self) -> list[Joint]:
        joints, within, is_in_end = list[Joint](), [-1], False
        while (found := STATEMENT.match(self.text, self.at)) and not found["motion"]:
            number = within[-1]
            if found["joint"] is not None and not is_in_end:
                within.append(len(joints))
                joints.append(Joint(found["joint"] or "Joint", number, np.full(3, np.nan)))
                limits.check(len(joints), limits.BONES, "bones", "Export a simpler skeleton.")
            elif found.lastgroup and (number < 0 or found["joint"] is not None):
                raise self._fault("is outside any joint. Check the braces before it")
            elif found["end"]:
                is_in_end = True
            elif found["offset"]:
                offset = self._numbers(found["offset"])
                changed = {"end" if is_in_end else "offset": offset}
                joints[number] = replace(joints[number], **changed)  # type: ignore[arg-type]
            elif found["count"]:
                channels = tuple(map(str.capitalize, found["channels"].split()))
                if not int(found["count"]) == len(channels) == len(set(channels)):
                    raise self._fault(
                        f"does not list {found['count']} different channels, such as Xrotation. "
                        "Correct it"
                    )
                joints[number] = replace(joints[number], channels=channels)
            elif found["close"] and is_in_end:
                is_in_end = False
            elif found["close"] and np.isnan(joints[within.pop()].offset).any():
                raise self._fault(f'ends "{joints[number].name}", which has no OFFSET. Add one')
            self.at = found.end()
        if not found and not self.text[self.at :].strip():
            raise MammError(f'"{self.name}" ends before its MOTION. Export it again, with frames.')
        if not found:
            raise self._fault("is no JOINT, OFFSET, CHANNELS, End Site or MOTION. Correct it")
        if within[1:]:
            raise self._fault(f'comes before "{joints[within[-1]].name}" ends. Add its "}}"')
        if not any(joint.channels for joint in joints):
            raise self._fault("comes before any joint with channels. Add the skeleton")
        self.at = found.end()
        return joints

    def timing(self) -> tuple[int, float]:
        """The frames that the file promises, and their rate."""
        frames, fps = 0, 0.0
        while found := TIMING.match(self.text, self.at):
            if written := found["seconds"]:
                seconds = float(self._numbers(written)[0])
                if not FRAME_SECONDS[0] <= seconds <= FRAME_SECONDS[1]:
                    raise self._fault("must give a frame's seconds, such as 0.0333333. Correct it")
                fps = 1 / seconds
            else:
                frames = int(found["frames"])
            self.at = found.end()
        if not fps:
            raise self._fault('should give the rate, such as "Frame Time: 0.0333333". Add that')
        return frames, fps

    def rows(self, promised: int, joints: list[Joint]) -> Array:
        width = sum(len(joint.channels) for joint in joints)
        lines = list(filter(_is_row, self.text[self.at :].split("\n")))
        limits.check(len(lines), limits.SOURCE_FRAMES, "source frames", "Trim the clip.")
        size = len(lines) * len(joints)
        limits.check(size, limits.BONE_FRAMES, "bones times frames", "Trim the clip.")
        if not lines:
            raise MammError(f'"{self.name}" has a skeleton and no frames. Choose another file.')
        try:
            rows = np.loadtxt((line.replace(",", ".") for line in lines), comments=None, ndmin=2)
        except ValueError:
            rows = np.empty((0, 0))
        if rows.shape[1] != width or not (np.abs(rows) < LARGEST).all():
            rows = self._rows_one_by_one(width)
        if len(rows) < promised - 1:  # Some exporters count one frame too many.
            raise MammError(
                f'"{self.name}" is cut short: it has {len(rows):,} of its {promised:,} frames. '
                'Export it again, or correct its "Frames:" line.'
            )
        return rows

    def _rows_one_by_one(self, width: int) -> Array:
        """The slow way, which knows the line of a fault."""
        rows = []
        for line in self.text[self.at :].split("\n"):
            if _is_row(line):
                rows.append(self._numbers(line))
                if len(rows[-1]) != width:
                    raise self._fault(
                        f"has {len(rows[-1])} numbers, and a frame needs {width}. Mend that row"
                    )
            self.at += len(line) + 1
        return np.array(rows)

    def _numbers(self, text: str) -> Array:
        """Spaces part the numbers, so a comma can only be a decimal point."""
        numbers = []
        for word in text.split():
            try:
                numbers.append(float(word.replace(",", ".")))
            except ValueError:
                numbers.append(np.nan)
            if not abs(numbers[-1]) < LARGEST:
                advice = "Part numbers with spaces" if set(word) & set(",;") else "Correct it"
                raise self._fault(f'has "{word[:20]}" where a number belongs. {advice}')
        return np.array(numbers)

    def _fault(self, fault: str) -> MammError:
        rest = self.text[self.at :].lstrip()
        number = self.text.count("\n", 0, len(self.text) - len(rest)) + 1
        shown = " ".join(rest[:30].partition("\n")[0].split())
        return MammError(
            f'In "{self.name}", line {number} ("{shown}") {fault}, or export the file again.'
        )


def _is_row(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))
