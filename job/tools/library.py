"""Adds clips of any skeleton to a rig's source: from files, folders and other armatures."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import armature_of, fps_of, setup_of
from ...blender.animation import Curves, addressed, curves
from ...blender.files.importing import IMPORTED, check_present, import_file, scratch_scene, title_of
from ...blender.properties import by_uid
from ...blender.read import bodies
from ...core import limits
from ...core.errors import MammError
from ...core.model import RATE
from ...core.retarget.pairing import Corrections
from .added import Batch, NewClip, Origin, corrections_of, is_listed, key_of, store

UNLIKE = "To move like it all the same, set Follow to Motion, and choose that rig."


@dataclass(frozen=True)
class Correcting:
    """Other corrections for one skeleton, by which its clips are made again."""

    key: str
    corrections: Corrections


class Import:
    """Some clips on their way in. It holds no Blender data, and changes none before `finish`.

    `whole` clips are kept frame for frame, however short they are. Those that are `lent` by a
    cast's lead keep their frames' numbers too, and do not join the rig's own source.
    """

    def __init__(
        self,
        scene: Scene,
        rig: Object,
        origins: list[Origin],
        whole: bool = False,
        correcting: Correcting | None = None,
        lent: bool = False,
    ) -> None:
        setup, self._fps = setup_of(rig), fps_of(scene)
        self.origins, self.done, self.rig_uid, self._rig_name = (
            origins,
            0,
            rig.session_uid,
            rig.name,
        )
        self.skipped: list[str] = []
        """A line on each origin that gave no clips."""
        self._whole, self._correcting, self._batches = whole, correcting, list[Batch]()
        self._lent = lent
        self._shortest = 2 - lent if whole else setup.for_solver().patch * self._fps / RATE + 1
        self._corrections = corrections_of(rig)
        self._corrections |= {correcting.key: correcting.corrections} if correcting else {}
        self._known = set() if whole or correcting else is_listed(rig)
        own = _posing(rig, [action] if (action := setup.own_action()) else [])
        sides = tuple((pair.bone, pair.opposite) for pair in setup.sides)
        self._character = bodies.character(
            rig, next(iter(own.items()), None), sides, setup.rest_values(), self._fps
        )

    @property
    def has_ended(self) -> bool:
        """Whether every origin has been read."""
        return self.done == len(self.origins)

    @property
    def status(self) -> str:
        """How far it is."""
        return f"Reading {min(self.done + 1, len(self.origins))} of {len(self.origins)}"

    def read_next(self) -> None:
        """Read one file or armature. A bad one is noted and skipped."""
        origin = self.origins[self.done]
        try:
            self._read_file(origin) if isinstance(origin, Path) else self._read_armature(origin)
        except MammError as error:
            self.skipped.append(str(error))
        frames = sum(len(clip) for batch in self._batches for clip in batch.clips)
        limits.check(frames, limits.SOURCE_FRAMES, "source frames", "Add fewer files.")
        self.done += 1

    def finish(self, rig: Object) -> list[Action]:
        """Make the actions and list them, or refuse if nothing could be read."""
        if len(self.skipped) == len(self.origins) and self.skipped:
            others = len(self.skipped) - 1
            raise MammError(self.skipped[0] + f" So did {others} more fail." * bool(others))
        if self._correcting:
            return store(rig, self._batches, self._corrections, again=self._correcting.key)
        if self._lent:
            return store(rig, self._batches, self._corrections, lists_them=False)
        setup = setup_of(rig)
        own = None if setup.clips or self._whole else setup.own_action()
        if own and np.ptp(own.frame_range[:]) + 1 >= self._shortest:  # Or it is only a pose.
            setup.add_clip(own)
        return store(rig, self._batches, self._corrections)

    def _read_file(self, path: Path) -> None:
        check_present(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if digest in self._known:
            return
        with scratch_scene(self._fps) as scene:
            import_file(path)
            rigs = [candidate for candidate in scene.objects if candidate.type == "ARMATURE"]
            new = [action for action in bpy.data.actions if action.session_uid > scene.session_uid]
            if not rigs:
                raise MammError(f'"{path.name}" has no armature.')
            other = max(rigs, key=lambda r: (bool(curves.playing(r)), len(armature_of(r).bones)))
            played = _posing(other, new)
            # An FBX's takes are named "Armature|Take", and Blender numbers a name that is in use.
            titles = [re.sub(r"^.*\||\.\d{3}$", "", action.name) for action in played]
            titles = titles if len(titles) > 1 else [title_of(path)]
            self._retarget(other, played, fps_of(scene), path, titles, [digest] * len(played))
        self._known.add(digest)

    def _read_armature(self, uids: tuple[int, ...]) -> None:
        other, *listed = map(by_uid, uids)
        if not isinstance(other, Object):
            raise MammError("An armature that gave clips has been deleted.")
        played = _posing(other, [action for action in listed if isinstance(action, Action)])
        digests = {action: curves.fingerprint(keys.values()) for action, keys in played.items()}
        new = {
            action: keys for action, keys in played.items() if digests[action] not in self._known
        }
        if new or not played:
            titles, origin = (
                [action.name for action in new],
                (uids[0], *(a.session_uid for a in new)),
            )
            self._retarget(
                other, new, self._fps, origin, titles, [digests[action] for action in new]
            )

    def _retarget(
        self,
        other: Object,
        played: dict[Action, Curves],
        rate: float,
        origin: Origin,
        titles: list[str],
        digests: list[str],
    ) -> None:
        name = origin.name if isinstance(origin, Path) else other.name
        giver = bodies.performer(other, played, rate, self._fps, self._whole) if played else None
        # A game's file holds single poses beside its clips.
        kept = [
            n
            for n, (pose, _) in enumerate(giver.clips if giver else ())
            if len(pose) >= self._shortest
        ]
        if not (giver and kept):
            raise MammError(
                f'"{name}" has no motion of {np.ceil(self._shortest):.0f} frames or more.'
            )
        key = key_of(giver.flesh.skeleton)
        try:
            made = self._character.play(
                giver.flesh, [giver.clips[n] for n in kept], self._corrections.get(key, {})
            )
        except MammError as error:
            raise MammError(
                f'"{name}" cannot play on "{self._rig_name}": {error}. {UNLIKE}'
            ) from error
        clips = [
            NewClip(
                titles[n],
                tracks,
                digests[n],
                origin if isinstance(origin, Path) else (origin[0], origin[n + 1]),
                made.captured[number] if made.captured else None,
                round([*played][n].frame_range[0]) if self._lent else 1,
            )
            for number, (n, tracks) in enumerate(zip(kept, made.tracks, strict=True))
        ]
        self._batches.append(Batch(key, giver.flesh.skeleton.names[1:], made.matches, clips))


def clip_files(paths: Iterable[Path]) -> list[Path]:
    """Some files, and those in some folders, each once."""
    kinds, files = ", ".join(IMPORTED), []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path's own raises on a name that is too long.)
            # macOS leaves a hidden twin of each file on a stick or in a zip.
            found = sorted(p for p in path.glob("[!.]*") if _is_clip_file(p))
            if not found:
                raise MammError(f'"{path}" holds no {kinds} file. Choose another folder.')
            files += found
        elif path.suffix.lower() in IMPORTED:
            files.append(path)
        else:
            raise MammError(f'"{path}" is no folder, and no {kinds} file. Choose another.')
    return list(dict.fromkeys(files))


def clips_on(other: Object) -> Origin:
    """An armature, with the action that it plays and those of its NLA strips."""
    animation = other.animation_data
    tracks = animation.nla_tracks if animation else ()
    found = [animation and animation.action, *(s.action for track in tracks for s in track.strips)]
    return other.session_uid, *(action.session_uid for action in dict.fromkeys(found) if action)


def _is_clip_file(path: Path) -> bool:
    return path.suffix.lower() in IMPORTED and not path.is_dir()


def _posing(rig: Object, actions: list[Action]) -> dict[Action, Curves]:
    """Those of some actions that pose a rig's bones, with their curves."""
    slots = (
        (action, curves.slot_for(action, rig, setup_of(rig).original(rig)[1])) for action in actions
    )
    played = {action: addressed(0, action, slot) for action, slot in slots}
    return {
        action: keys
        for action, keys in played.items()
        if any(
            at[1].startswith("pose.") and curves.value_of(rig, *at[1:]) is not None for at in keys
        )
    }
