"""Adds clips to a rig's source from files and folders."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import armature_of, fps_of, setup_of
from ...blender.animation import Curves, actions, addressed, curves, layout_of, read_pose
from ...blender.files.importing import IMPORTED, import_file, scratch_scene, title_of
from ...core import limits
from ...core.errors import MammError
from ...core.maths import linear, rotations
from ...core.model import RATE
from ...core.rig import Pose, Skeleton, Track, continuity
from ...core.rig.retarget import plain_name, retarget


@dataclass(frozen=True)
class FileClip:
    """A clip from a file, as tracks for a rig."""

    name: str
    tracks: list[Track]

    def __len__(self) -> int:
        return len(self.tracks[0].values)


class Import:
    """Some files on their way in. It holds no Blender data, and changes none before `finish`."""

    def __init__(self, scene: Scene, rig: Object, paths: Iterable[Path]) -> None:
        self.files, self.done = clip_files(paths), 0
        self.rig_uid, self._rig_name = rig.session_uid, rig.name
        self._layout, self._fps = layout_of((rig,), [], {}), fps_of(scene)
        self._shortest = setup_of(rig).for_solver().patch * self._fps / RATE + 1
        self._clips: list[FileClip] = []

    @property
    def has_ended(self) -> bool:
        """Whether every file has been read."""
        return self.done == len(self.files)

    @property
    def status(self) -> str:
        """How far it is."""
        return f"Reading file {min(self.done + 1, len(self.files))} of {len(self.files)}"

    def read_next(self) -> None:
        """Read one file."""
        path = self.files[self.done]
        with scratch_scene(self._fps) as scene:
            import_file(path)
            found = list(self._clips_in(scene, path))
        # A game's file holds single poses beside its clips.
        clips = [clip for clip in found if len(clip) >= self._shortest]
        if not clips:
            raise MammError(
                f'"{path.name}" has no motion of {np.ceil(self._shortest):.0f} frames or more. '
                "Leave that file out."
            )
        self._clips += clips
        frames = sum(map(len, self._clips))
        limits.check(frames, limits.SOURCE_FRAMES, "source frames", "Add fewer files.")
        self.done += 1

    def finish(self, rig: Object) -> list[Action]:
        """Make the actions, and list them after the rig's own. One that is listed is left out."""
        setup, made = setup_of(rig), []
        if not setup.clips and (own := setup.own_action()):
            setup.add_clip(own)
        listed = [(c.action.name, np.ptp(c.action.frame_range[:])) for c in setup.clips if c.action]
        for clip in self._clips:
            if not any(name == clip.name and abs(n + 1 - len(clip)) < 2 for name, n in listed):
                made.append(bpy.data.actions.new(clip.name))
                actions.write(made[-1], (rig,), clip.tracks, 1)
                setup.add_clip(made[-1])
        return made

    def _clips_in(self, scene: Scene, path: Path) -> Iterator[FileClip]:
        names = set(map(plain_name, self._layout.skeleton.names))
        rigs = [candidate for candidate in scene.objects if candidate.type == "ARMATURE"]
        if not rigs:
            raise MammError(f'"{path.name}" has no armature. Leave that file out.')
        other = max(
            rigs, key=lambda r: len(names & {plain_name(b.name) for b in armature_of(r).bones})
        )
        new = (action for action in bpy.data.actions if action.session_uid > scene.session_uid)
        played = {action: addressed(0, action, curves.slot_for(action, other)) for action in new}
        played = {a: c for a, c in played.items() if any(at[1].startswith("pose.") for at in c)}
        for action, keys in played.items():
            skeleton, pose = _resampled(other, action, keys, fps_of(scene), self._fps)
            try:
                tracks = retarget(skeleton, pose, self._layout)
            except MammError as error:
                raise MammError(
                    f'"{path.name}" is on another skeleton than "{self._rig_name}": {error}. '
                    "Retarget it first, or leave it out."
                ) from error
            # An FBX's takes are named "Armature|Take", and Blender numbers a name that is in use.
            title = re.sub(r"^.*\||\.\d{3}$", "", action.name)
            yield FileClip(title if len(played) > 1 else title_of(path), tracks)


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


def _is_clip_file(path: Path) -> bool:
    return path.suffix.lower() in IMPORTED and not path.is_dir()


def _resampled(
    rig: Object, action: Action, keys: Curves, rate: float, fps: float
) -> tuple[Skeleton, Pose]:
    """An action of one rate at another, less its T-pose. Its ends stay, so a cycle still closes."""
    first, last = curves.frame_range(action, keys.values())
    frames = (last - first) * max(fps / rate, 1)
    limits.check(frames, limits.SOURCE_FRAMES, "source frames", "Trim the clip.")
    layout = layout_of((rig,), [keys], {})
    pose = read_pose(layout, keys, np.linspace(first, last, round(last - first) + 1))
    # Resampling would blend a T-pose into the frames beside it, where it is harder to find.
    joints = layout.skeleton.world(pose)[:, 1:, :3, 3]
    start = continuity.unbroken(joints, rate)[0][0]
    seconds = (last - first - start) / rate
    at = np.linspace(start, len(pose) - 1, round(seconds * fps) + 1)
    rotation = rotations.unit(linear(rotations.continuous(pose.rotation), at))
    location, scale, none = linear(pose.location, at), linear(pose.scale, at), at[:, None][:, :0]
    return layout.skeleton, Pose(location, rotation, scale, none, none)
