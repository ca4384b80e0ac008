"""Lays out the labels that --labels lists."""

import re
from collections.abc import Callable

from ..blender import names
from ..blender.controls.labels import LabelsControl
from ..blender.properties import lists
from ..core.errors import MammError
from .arguments import LAST_FRAME, LabelRun

BINDING = ("action", "use_source_range", "source_start", "source_end")
HELD = re.compile(r"(.+)@(-?\d{1,7})")


def lay_out(
    runs: list[LabelRun], labels: LabelsControl, start: int, warn: Callable[[str], None]
) -> None:
    """Replace the labels. A name stays bound as the file has it, or else plays its action."""
    known = {label.name for label in labels.ranges}
    bound = {
        label.name: {field: getattr(label, field) for field in BINDING}
        for label in labels.ranges
        if label.mode != "HOLD" and (label.action or label.use_source_range)
    }
    lists.resize(labels.ranges, 0)
    for name, length, repeats, is_doubtful in runs:
        label, held = labels.add(name, start, max(length, 1)), HELD.fullmatch(name)
        if name in bound:
            for field, value in bound[name].items():
                setattr(label, field, value)
        elif repeats or names.find_action(name):
            label.action = names.action(name)
        elif held:
            label.action, label.mode = names.action(held[1]), "HOLD"
            label.source_start = int(held[2])
        elif name not in known:
            _check_unbound(name, is_doubtful, warn)
            known.add(name)
        if repeats:
            label.repeats, label.mode = repeats, "WHOLE"
        start = label.end + 1
        if start > LAST_FRAME:
            raise MammError(f'The labels pass frame {LAST_FRAME:,} at "{name}". Use fewer repeats.')


def _check_unbound(name: str, is_doubtful: bool, warn: Callable[[str], None]) -> None:
    if alike := names.find_action(name, any_case=True):
        warn(f'The label "{name}" plays any clip. To play "{alike.name}", spell it so.')
    elif is_doubtful:
        raise MammError(
            f'In --labels, "{name}" is no action. Give each label its length, as in "A:90 B:60", '
            "or put a name with spaces in quotes."
        )
