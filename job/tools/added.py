"""Stores clips that have been retargeted: their actions, where they came from, and their pairs."""

import json
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import bpy
import numpy as np
from bpy.types import Action, Object

from ...blender import setup_of
from ...blender.animation import actions, addressed, curves
from ...blender.properties import by_uid, lists
from ...blender.properties.skeletons import AddedClip, ClipSkeleton
from ...blender.properties.take import packed
from ...core.maths import Array
from ...core.memo import digest
from ...core.retarget.character import Match
from ...core.retarget.pairing import Corrections
from ...core.rig import Skeleton, Track
from ...core.rig.names import plain_name

Origin = Path | tuple[int, ...]
"""A file, or the session ids of an armature and of some of its actions."""
SAME_CLIP = 0.05
"""In a channel's `unit`: a clip of the user's own import whose keys differ less is the same one."""


@dataclass(frozen=True)
class NewClip:
    """A clip, as tracks for a rig."""

    title: str
    tracks: list[Track]
    digest: str
    origin: Origin
    captured: Array | None = None
    start: int = 1

    def __len__(self) -> int:
        return len(self.tracks[0].values)


@dataclass(frozen=True)
class Batch:
    """The clips of one file or armature."""

    key: str
    bones: tuple[str, ...]
    matches: list[Match]
    clips: list[NewClip]


def key_of(skeleton: Skeleton) -> str:
    """What all the clips of one skeleton have in common, whoever was captured."""
    names = [plain_name(name) for name in skeleton.names]
    return digest(sorted(zip(names[1:], (names[up] for up in skeleton.parent[1:]), strict=True)))


def corrections_of(rig: Object) -> dict[str, Corrections]:
    """The user's corrections, by their skeletons' keys."""
    setup, renamed = setup_of(rig), setup_of(rig).new_names()
    return {
        skeleton.key: {
            renamed.get(p.name, p.name): p.source for p in skeleton.pairs if p.is_corrected
        }
        for skeleton in setup.skeletons
    }


def is_listed(rig: Object) -> set[str]:
    """The digests of the origins whose clips are all in a rig's source."""
    listed = {clip.action for clip in setup_of(rig).clips} - {None}
    added = [clip for skeleton in setup_of(rig).skeletons for clip in skeleton.clips]
    return {clip.digest for clip in added} - {c.digest for c in added if c.action not in listed}


def origins_of(skeleton: ClipSkeleton) -> list[Origin]:
    """Where the clips of a skeleton came from."""
    found: list[Origin] = []
    for clip in (clip for clip in skeleton.clips if clip.action):
        uids = tuple(block.session_uid if block else 0 for block in (clip.rig, clip.original))
        found.append(_located(clip.path) if clip.path else uids)
    return list(dict.fromkeys(found))


def store(
    rig: Object,
    batches: list[Batch],
    corrections: dict[str, Corrections],
    again: str = "",
    lists_them: bool = True,
) -> list[Action]:
    """Give some clips actions, and list them. The skeleton `again` replaces its old ones."""
    setup, made = setup_of(rig), list[Action]()
    for batch in (batch for batch in batches if again in {"", batch.key}):
        skeleton = next((s for s in setup.skeletons if s.key == batch.key), None)
        if not skeleton:
            skeleton = setup.skeletons.add()
            skeleton.name, skeleton.key = batch.clips[0].title, batch.key
        setup.skeleton_index = list(setup.skeletons).index(skeleton)
        _note_pairs(skeleton, batch, corrections.get(batch.key, {}))
        for clip in batch.clips:
            keep = _replace if again else _add if lists_them else _new
            made += filter(None, [keep(rig, skeleton, clip)])
    setup.note_bones()
    if made and lists_them and not (rig.animation_data and rig.animation_data.action):
        actions.assign(rig, made[0], made[0].slots[0])
    return made


def _located(path: str) -> Path:
    """A clip's file: where it was or, if it has moved with the .blend, beside that."""
    parts, folder = PureWindowsPath(path).parts, Path(bpy.data.filepath).parent
    moved = (
        base.joinpath(*parts[n:]) for n in range(1, len(parts)) for base in (folder, folder.parent)
    )
    return next((file for file in (Path(path), *moved) if file.is_file()), Path(path))


def _note_pairs(skeleton: ClipSkeleton, batch: Batch, corrections: Corrections) -> None:
    skeleton.bones = json.dumps(batch.bones)
    lists.resize(skeleton.pairs, len(batch.matches))
    for pair, match in zip(skeleton.pairs, batch.matches, strict=True):
        pair.name, pair.part, pair.source = match.bone, match.part, match.source
        pair.is_corrected = match.bone in corrections


def _add(rig: Object, skeleton: ClipSkeleton, clip: NewClip) -> Action | None:
    setup = setup_of(rig)
    listed = {listed.action for listed in setup.clips} - {None}
    added = {record.action: record for each in setup.skeletons for record in each.clips}
    for action in listed:
        record = added.get(action)
        is_same = record and (record.digest, record.name) == (clip.digest, clip.title)
        if is_same or (not record and action.name == clip.title and _plays(rig, action, clip)):
            return None
    setup.add_clip(action := _new(rig, skeleton, clip))
    return action


def _new(rig: Object, skeleton: ClipSkeleton, clip: NewClip) -> Action:
    return _write(rig, skeleton.clips.add(), clip, bpy.data.actions.new(clip.title))


def _replace(rig: Object, skeleton: ClipSkeleton, clip: NewClip) -> Action | None:
    """Key a clip's action anew. One that has been changed by hand stays, and gives up its place."""
    for record in (record for record in skeleton.clips if record.action):
        if isinstance(clip.origin, Path):
            is_same = (_located(record.path), record.name) == (clip.origin, clip.title)
        else:
            is_same = record.original == by_uid(clip.origin[1])
        if not is_same:
            continue
        old = action = record.action
        if record.written != _keys_digest(rig, old) or not old.is_editable:
            old.use_fake_user, action = True, bpy.data.actions.new(old.name)
        _write(rig, record, replace(clip, start=round(old.frame_range[0])), action)
        for listed in (listed for listed in setup_of(rig).clips if listed.action == old):
            listed.action = action
        if setup_of(rig).played_on(rig) == old:
            actions.assign(rig, action, action.slots[0])
        return action
    return None


def _write(rig: Object, record: AddedClip, clip: NewClip, action: Action) -> Action:
    actions.write(action, (rig,), clip.tracks, clip.start)
    record.captured = "" if clip.captured is None else packed(clip.captured)
    record.name, record.action, record.digest = clip.title, action, clip.digest
    record.written = _keys_digest(rig, action)
    if isinstance(clip.origin, Path):
        record.path = str(clip.origin)
    else:
        record.rig, record.original = map(by_uid, clip.origin)
    return action


def _keys_digest(rig: Object, action: Action) -> str:
    return curves.fingerprint(actions.curves_for(action, (rig,)).values())


def _plays(rig: Object, action: Action, clip: NewClip) -> bool:
    """Whether an action is a clip, as Blender's own importer has read it."""
    keys, (first, last) = addressed(0, action, curves.slot_for(action, rig)), action.frame_range[:]
    frames = np.linspace(last - len(clip) + 1, last, len(clip))
    turns = [
        t
        for t in clip.tracks
        if t.address in keys and "rotation" in t.address[1] and np.ptp(t.values) > SAME_CLIP
    ]
    gaps = [np.abs(curves.sample(keys[t.address], frames) - t.values) for t in turns]
    return abs(last - first + 1 - len(clip)) < 3 and bool(gaps) and np.median(gaps) < SAME_CLIP
