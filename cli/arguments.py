"""The command's options."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from ..blender.controls import song
from ..blender.properties.scene import ENERGY_RANGE
from ..core import limits
from ..core.errors import MammError
from ..core.formats import beats

FORMATS = (".blend", ".bvh", ".fbx", ".glb")
READ = (*FORMATS, ".gltf", ".vrm", ".vrma")
LAST_FRAME = 1_048_574
"""Blender's own limit."""
PLAIN_QUOTES = str.maketrans("\u201c\u201d", '""')
LABEL_RUN = re.compile(
    r"""[\s,;]* (?: (["']) (?P<quoted>.+?) \1 (?P<frame>@-?\d+)? | (?P<bare>[^\s,;].*?) )
    \s* (?P<mark>[:*]) \s* (?P<count>-?\d+) (?:[\s,;]+|$)""",
    re.VERBOSE,
)


class LabelRun(NamedTuple):
    """One part of --labels: NAME:LENGTH, or NAME*REPEATS."""

    name: str
    length: int = 0
    repeats: int = 0
    is_doubtful: bool = False
    """Whether its name has bare spaces, and so may be two, of which one lacks its length."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MammError(f"{message}. See {self.prog} --help.")


def parse(arguments: list[str]) -> argparse.Namespace:
    """The options. One that is not given is None, and leaves the file's own setting in force."""
    parser = _Parser(prog="mamm", description="Metric-Aligning Motion Matching for Blender.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_command(
        commands.add_parser, "retarget", "put clips of any skeleton on a character", "TARGET"
    )
    command = _add_command(
        commands.add_parser, "align", "make a new action from a clip's own moves", "SOURCE"
    )
    add = command.add_argument
    add("--action", type=_text, metavar="NAME", action="append", help="repeatable: the clips")
    control = command.add_mutually_exclusive_group().add_argument
    control("--audio", type=Path, metavar="FILE", help="follow music, or with --speech, speech")
    control("--sketch", metavar="OBJECT", help="follow a Grease Pencil or curve object in SOURCE")
    control("--wave", metavar="OBJECT", help="follow an object's animated channels")
    control("--motion", type=_read_file, metavar="FILE", help="follow another rig's motion")
    control("--block", type=_text, metavar="STEPS", help='such as "Walk to Mark, PickUp"')
    forms = '"A:90 B:60" in frames, ACTION*N whole, or ACTION@FRAME:LENGTH held'
    add("--labels", type=_labels, help=f"follow labels, alone or with --audio: {forms}")
    add("--speech", action="store_true", help="the audio is speech")
    _add_song_options(command)
    _add_cast_options(command)
    add("--frames", type=_whole(2, LAST_FRAME), metavar="N", help="the result's length")
    add("--pin", type=_pin, metavar="FRAME:SOURCE_FRAME", action="append", help="repeatable")
    add("--hit", type=_frame, metavar="FRAME", action="append", help="repeatable: land an accent")
    add("--energy", type=_energy, metavar="X", help='1 is usual; or keys, as "1:0.6 240:1.5"')
    add("--route", metavar="OBJECT", help="travel along a curve or Grease Pencil object in SOURCE")
    add("--place", type=_place, metavar="FRAME:OBJECT", action="append", help="repeatable")
    add("--start-here", action="store_true", help="begin where the rig stands in SOURCE")
    add("--target", metavar="OBJECT", help="keep facing an object")
    add("--target-frames", type=_frames, metavar="FIRST-LAST", help="only in these frames")
    for flag, what, does in (
        ("--layer", "ACTION", "play an action on the upper body"),
        ("--look", "OBJECT", "turn the head to an object"),
        ("--reach", "OBJECT", "put a hand on an object"),
    ):
        add(flag, type=_ranged, metavar=f"{what}:FIRST-LAST", action="append", help=does)
    add("--ground", metavar="OBJECT", help="a mesh to stand on")
    add("--from-feet", action="store_const", const=True, help="let cycles on the spot travel")
    add("--loop", action="store_const", const=True, help="make a seamless loop")
    add("--mirror", action="store_const", const=True, help="add the source's mirror image")
    add("--method", choices=["sharp", "blend"])
    add("--root", choices=["free", "in-place", "stay"], help="where the body goes")
    add("--seed", type=_whole(0, limits.SEEDS - 1), metavar="N")
    add("--takes", type=_whole(1, limits.TAKES), metavar="N", help="how many different results")
    add("--device", choices=["auto", "cpu", "cuda", "mps"])
    add("--armature-only", action="store_true", help="export no meshes")
    add("--no-root-motion", action="store_true", help="export the take on the spot")
    add("--report", type=Path, metavar="FILE", help="write the time, moves and beats as JSON")
    options = parser.parse_args(arguments)
    if options.command == "retarget":
        return options
    if options.speech and not options.audio:
        parser.error("--speech needs --audio")
    for other in ("sketch", "wave", "motion", "block"):
        if options.labels and getattr(options, other) is not None:
            parser.error(f"argument --labels: not allowed with argument --{other}")
    return options


def _add_command(
    add_parser: Callable[..., argparse.ArgumentParser], name: str, does: str, rig_file: str
) -> argparse.ArgumentParser:
    """A command that opens a rig, adds clips to it, and writes a file."""
    command = add_parser(name, help=does, description=f"{does.capitalize()}.", allow_abbrev=False)
    add, clips = command.add_argument, "BVH, FBX, glTF or VRM files of any skeleton, or folders"
    add("source", type=_read_file, metavar=rig_file, help=", ".join(READ))
    add("-o", "--output", type=_scene_file, metavar="OUT", required=True, help=", ".join(FORMATS))
    add("--rig", metavar="NAME", help="default: the active or only armature")
    add(
        "--clips",
        type=Path,
        metavar="PATH",
        nargs="+",
        action="extend",
        default=[],
        required=name == "retarget",
        help=clips,
    )
    return command


def _add_song_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("corrections to the song's beats and the dance's").add_argument
    tempo, scale, shift = _real(*song.TEMPI), song.MOST_SCALE, song.MOST_SHIFT
    add("--beats", type=Path, metavar="FILE", help="a line a beat: its seconds, and its number")
    add("--tempo", type=tempo, metavar="BPM", help="steady beats, in place of those heard")
    add("--tempo-scale", type=_real(1 / scale, scale), metavar="X", help="0.5 halves, 2 doubles")
    add("--metre", type=_whole(1, beats.LONGEST_BAR), metavar="N", help="beats to a bar")
    add("--downbeat", type=_real(0, song.LAST_SECOND), metavar="SECONDS", help="a bar begins here")
    add("--dance-tempo", type=tempo, metavar="BPM", help="the source's own")
    add("--dance-ratio", choices=["auto", *song.RATIOS], help="its beats to one of the song's")
    add("--dance-shift", type=_real(-shift, shift), metavar="BEATS", help="its beat falls later")


def _add_cast_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("a cast").add_argument
    add("--partner", metavar="OBJECT", help="a rig whose action was captured with the first's")
    add("--group", type=_text, metavar="COLLECTION", help="its armatures perform the lead's clips")
    add("--together", choices=["unison", "mirror", "canon", "free"], help="how they relate")
    add("--delay", type=_whole(1, 64), metavar="BEATS", help="a canon's step")
    marks = "repeatable: stand on a mesh's vertices, in a frame or in FIRST-LAST"
    add("--formation", type=_formation, metavar="FRAME:OBJECT", action="append", help=marks)
    add("--part", type=_part, metavar="N/COUNT", help="bake and write only a share of the cast")
    solution = command.add_mutually_exclusive_group().add_argument
    solution("--save-solution", type=Path, metavar="FILE", help="write what was solved, for parts")
    solution("--solution", type=Path, metavar="FILE", help="use that, and solve nothing")


def _formation(text: str) -> tuple[range, str]:
    frames, _, name = _text(text).partition(":")
    if not name:
        raise argparse.ArgumentTypeError(f'"{text}" must be FRAME:OBJECT, such as 120:Wedge')
    is_one = re.fullmatch(r"\s*-?\d+\s*", frames)
    return _frames(f"{frames}-{frames}" if is_one else frames), name


def _part(text: str) -> range:
    """The numbers of the performers that one job has. They are dealt out in turn."""
    number, _, count = text.partition("/")
    jobs = _whole(1, limits.PERFORMERS)(count)
    return range(_whole(1, jobs)(number) - 1, limits.PERFORMERS, jobs)


def _scene_file(text: str, formats: tuple[str, ...] = FORMATS) -> Path:
    if Path(text).suffix.lower() not in formats:
        raise argparse.ArgumentTypeError(f'"{text}" must end in one of {", ".join(formats)}')
    return Path(text).absolute()


def _text(text: str) -> str:
    """Blender takes no name with bytes of another encoding. A file's mark may come with a list."""
    return text.encode(errors="replace").decode("utf-8-sig")


def _read_file(text: str) -> Path:
    return _scene_file(text, READ)


def _whole(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not re.fullmatch(r"-?\d{1,12}", text.strip()) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f'"{text}" must be a whole number from {least} to {most:,}'
            )
        return int(text)

    return number


def _real(least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        with suppress(ValueError):
            if least <= float(text) <= most:
                return float(text)
        raise argparse.ArgumentTypeError(f'"{text}" must be a number from {least:g} to {most:g}')

    return number


def _frame(text: str) -> int:
    return _whole(-LAST_FRAME, LAST_FRAME)(text)


def _frames(text: str) -> range:
    found = re.fullmatch(r"\s*(-?\d+)\s*[-\u2013]\s*(-?\d+)\s*", text)
    if not (found and (frames := range(_frame(found[1]), _frame(found[2]) + 1))):
        raise argparse.ArgumentTypeError(f'"{text}" must be FIRST-LAST, such as 90-210')
    return frames


def _ranged(text: str) -> tuple[str, range]:
    name, _, frames = _text(text).rpartition(":")
    if not name:
        raise argparse.ArgumentTypeError(f'"{text}" must be NAME:FIRST-LAST, such as Wave:90-210')
    return name, _frames(frames)


def _energy(text: str) -> float | dict[int, float]:
    value = _real(*ENERGY_RANGE)
    if ":" not in text:
        return value(text)
    keys = [key.partition(":") for key in text.replace(",", " ").split()]
    return {_frame(frame): value(energy) for frame, _, energy in keys}


def _pin(text: str) -> tuple[int, int]:
    frame, colon, source_frame = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError(f'"{text}" must be FRAME:SOURCE_FRAME, such as 40:112')
    return _frame(frame), _frame(source_frame)


def _place(text: str) -> tuple[int, str]:
    frame, _, name = text.partition(":")
    if not name:
        raise argparse.ArgumentTypeError(f'"{text}" must be FRAME:OBJECT, such as 120:Door')
    return _frame(frame), name


def _labels(text: str) -> list[LabelRun]:
    text, labels, at = _text(text).translate(PLAIN_QUOTES), [], 0
    while found := LABEL_RUN.match(text, at):
        if bare := found["bare"]:
            name, is_doubtful = bare.replace("\\ ", " "), bool(re.search(r"(?<!\\)[\s,]", bare))
        else:
            name, is_doubtful = found["quoted"] + (found["frame"] or ""), False
        if found["mark"] == "*":
            labels.append(LabelRun(name, 0, _whole(1, limits.REPEATS)(found["count"]), is_doubtful))
        else:
            labels.append(LabelRun(name, _whole(1, LAST_FRAME)(found["count"]), 0, is_doubtful))
        at = found.end()
    if not labels or at < len(text):
        raise argparse.ArgumentTypeError(
            f'"{text}" must be names with lengths or repeats, such as "A:90 B:60 Jump*2"'
        )
    _whole(2, LAST_FRAME)(str(sum(run.length + 2 * run.repeats for run in labels)))
    return labels
