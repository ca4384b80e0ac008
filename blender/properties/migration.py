"""Brings older takes up to date. What they stored is added to, and never changed.

Format 1 had only the record of source frames. Format 2 added moves, checksums, a trail and a line
of notice. What format 3 adds needs the source, so a take gets that with its first update.
"""

import base64
import json
import re
from contextlib import ExitStack
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Action

from ...core.bake.notices import Notice
from ...core.bake.performance import Performance
from ...core.edit.diff import Remake
from ...core.maths import Array, smooth
from ...core.model import UNBROKEN, Transition
from ...core.rig import Layout, Resting
from ..access import setup_of
from ..animation import Curves, is_muted
from ..registering import add_handler, start_timer, stop_timer
from ..write.ownership import Channel, Ownership, salt_of
from .take import Take, packed

FADE = Transition(4, 4)
"""Format 1 kept no transitions. This is about what its usual cross-fade was."""
SMOOTHING_FRAMES = 2.0
"""Format 1 kept whole frames, and their rounding would play as a shudder."""
FRAMED = re.compile(r"(The [^.]+?) in frames ([-\d, to]+(?: and later)?)\. (.+?\.)(?= The |$)")
"""A notice of format 2: what is wrong, where, and what to do."""


def upgrade_takes(*_: object) -> None:
    """Upgrade every take in the open file that needs it."""
    for rig in bpy.data.objects:
        if rig.type == "ARMATURE" and (rig.is_property_set("mamm") or rig.override_library):
            for take in setup_of(rig).takes:
                if not take.sides and take.arrays():
                    _find_moves(take)
                if take.notice and not take.notices:
                    take.notices = json.dumps([vars(n) for n in _notices(take)])
                if take.trail and not take.performance:
                    take.performance = packed(_performance(take).table)
            if setup_of(rig).takes and setup_of(rig).bones == "{}":
                setup_of(rig).note_bones()


def ownership(take: Take, found: Curves, layout: Layout | None, resting: Resting) -> Ownership:
    """What an older take owns: its source's channels, and any that a bake has added.

    With no `layout` of that source, it owns all its curves.
    """
    bones, loop = take.settings.baked.names(), take.settings.loop
    others = {e.address: e.node for e in layout.extras + layout.switches} if layout else {}
    channels = {}
    for address, curve in found.items():
        _, path, index = address
        rest, salt = resting.get(path, {}).get(str(index)), 0
        if layout:
            node, column = layout.cells.get(address, (others.get(address, 0), None))
            name = layout.skeleton.names[node]
            is_keyed = address in others if column is None else layout.keyed[node, column]
            if not (is_keyed or rest is not None) or (node and bones and name not in bones):
                continue
            if is_keyed and not is_muted(curve):
                rest = None
                salt = salt_of(f"{path}{index}" if column is None else f"{name}{column}")
        channels[address] = Channel(salt, 0, rest)
    sums = np.frombuffer(base64.b64decode(take.checksums if layout else ""), np.uint32)
    sums = sums.reshape(-1, len(take.frames)).sum(0, np.uint32)[: len(sums)]
    return Ownership(range(take.frames.start, take.frames.stop + loop), channels, sums, {})


def _notices(take: Take) -> list[Notice]:
    """The parts of a line of notice that name frames. The next update finds the others afresh."""
    found = []
    for what, where, advice in FRAMED.findall(take.notice):
        edges = np.array(re.findall(r"-?\d+", where), int).reshape(-1, 2) - take.frame_start
        edges[-1, 1] = len(take.frames) - 1 if where.endswith("later") else edges[-1, 1]
        spans = tuple((first, last + 1) for first, last in edges.tolist())
        found.append(Notice(what, advice, spans, Remake.KEYS if "ground" in what else Remake.ROOT))
    return found


def _performance(take: Take) -> Performance:
    """As much as a trail says: enough for the overlay."""
    trail = {name: np.array(values) for name, values in json.loads(take.trail).items()}
    feet, path = trail["feet"].astype(int), trail["path"]
    known = Performance.blank(len(path) + take.settings.loop, feet.max(initial=-1) + 1)
    path = np.resize(path, (len(known), 3))
    known.root[:, :2], known.level[:] = path[:, :2], path[:, 2]
    known.soles[trail["frames"].astype(int), feet] = trail["footfalls"].reshape(-1, 3)
    return known


def _find_moves(take: Take) -> None:
    record = take.arrays()
    clips = record["clips"].copy()
    frames = record["frames"].astype(float)
    along = record["along"].copy()
    for action in _actions(take):
        take.clips.add().action = action
    # Mirror images made up the second half of the source. Frames from outside it have -1.
    mirrored = (along >= 0.5) & take.settings.mirror
    if take.settings.method == "SHARP":
        for row in _single_poses(clips, along):
            pin = take.pins.add()
            pin.frame, pin.source_frame = take.frame_start + row, int(frames[row])
            pin.action = take.clips[clips[row]].action
            # The move that the pose interrupts plays on underneath it.
            beside = row - 1 if row else 1
            clips[row] = clips[beside]
            along[row] = along[beside]
            frames[row] = frames[beside] + row - beside
        for start, stop in pairwise(_cuts(take, clips, frames, along)):
            mirrored[start:stop] = take.settings.mirror and along[start:stop].mean() >= 0.5
            move, played = take.moves.add(), frames[start:stop]
            move.name = str(record["actions"][clips[start]])
            move.action = take.clips[clips[start]].action
            move.mirrored = bool(mirrored[start])
            way_in = FADE if start or take.settings.loop else UNBROKEN
            move.set_timing(
                take.frame_start + start, smooth(played, SMOOTHING_FRAMES), played, way_in
            )
    take.sides = "".join(map(str, mirrored.astype(int)))


def _single_poses(clips: Array, along: Array) -> list[int]:
    """The rows at which a pin held one frame from outside the source."""
    alone = (np.diff(clips, prepend=-1) != 0) & (np.diff(clips, append=-1) != 0)
    return np.flatnonzero(alone & (along < 0)).tolist()


def _cuts(take: Take, clips: Array, frames: Array, along: Array) -> list[int]:
    """The first row of each move, and the number of rows."""
    step, fastest = np.diff(frames), take.settings.fastest
    # A clip's mirror image lies half of the source further along.
    changes_side = take.settings.mirror & (np.abs(np.diff(along)) > 0.4)
    cut = (np.diff(clips) != 0) | (step < 0) | (step > np.ceil(fastest) + 1) | changes_side
    return [0, *(np.flatnonzero(cut) + 1).tolist(), len(clips)]


def _actions(take: Take) -> list[Action | None]:
    """The actions that the record names. One that was renamed is found among the take's source."""
    record, source = take.arrays(), take.settings.source_actions()
    names = record["actions"].tolist()
    by_name = {action.name: action for action in (*bpy.data.actions, *source)}
    found = [by_name.get(name) for name in names]
    # `along` runs through the source's clips in order, so it says which one a name stood for.
    lengths = np.cumsum([0, *(_length(take, action) for action in source)])
    for number in (n for n, action in enumerate(found) if source and action not in source):
        along = record["along"][record["clips"] == number]
        if along.min() >= 0:
            place = np.median(along * (1 + take.settings.mirror) % 1) * lengths[-1]
            likely = source[min(int(np.searchsorted(lengths, place, "right")), len(source)) - 1]
            found[number] = found[number] or likely
    return found


def _length(take: Take, action: Action) -> float:
    part = next((c for c in take.settings.clips if c.action == action and c.use_range), None)
    first, last = (part.start, part.end) if part else action.frame_range[:]
    return float(last - first + 1)


def register(undo: ExitStack) -> None:
    """Upgrade what is open now, and whatever is opened, appended or linked later."""
    add_handler(undo, upgrade_takes, "load_post", "blend_import_post")
    if hasattr(bpy.data, "objects"):
        upgrade_takes()
    else:  # Blender hides the file's data while it enables an add-on.
        start_timer(upgrade_takes)
        undo.callback(stop_timer, upgrade_takes)
