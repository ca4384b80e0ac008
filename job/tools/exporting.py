"""Hands takes on as files: one or all, with meshes or none, with their travel or on the spot."""

from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import actions, curves, owners_of
from ...blender.files import outputs, writing
from ...blender.properties import Take
from ...blender.read.evaluator import Evaluator
from ...core.bake import placing
from ...core.bake.keys import keys_of
from ...core.formats import glb
from .. import asking
from . import audition

Writers = dict[Path, Callable[[Path], object]]


@dataclass(frozen=True)
class Export:
    """What the files hold."""

    meshes: bool = True
    root_motion: bool = True
    part: Container[int] | None = None
    """Which of a cast, by their numbers, if not all."""

    def each(self, scene: Scene, takes: Sequence[Take], out: Path) -> Writers:
        """A writer for each take's file. A BVH holds one rig, so a cast gets a file each."""
        writers: Writers = {}
        for path, take in zip(outputs.take_paths(out, len(takes)), takes, strict=False):
            rigs = self._rigs(take)
            if out.suffix.lower() != ".bvh":
                writers[path] = partial(self._write, scene, [take], rigs)
                continue
            for rig in rigs:
                name = f"_{bpy.path.clean_name(rig.name)}" * (rig != object_of(take))
                own = path.with_stem(path.stem + name)
                own = own.with_stem(f"{own.stem}_{len(writers)}") if own in writers else own
                writers[own] = partial(self._write, scene, [take], [rig])
        return writers

    def together(self, scene: Scene, takes: Sequence[Take], out: Path) -> Writers:
        """The same, but a glTF file holds them all, as its animations."""
        if out.suffix.lower() == ".glb":
            rigs = list(dict.fromkeys(rig for take in takes for rig in self._rigs(take)))
            return {out: partial(self._write, scene, takes, rigs)}
        return self.each(scene, takes, out)

    def _rigs(self, take: Take) -> list[Object]:
        rigs = [object_of(own) for own in take.cast()]
        return rigs if self.part is None or 0 in self.part else rigs[1:]

    def _write(self, scene: Scene, takes: Sequence[Take], rigs: list[Object], path: Path) -> None:
        setup, files = setup_of(object_of(takes[0])), []
        for take in takes:
            with ExitStack() as undo:
                if (before := setup.active_take) != take:
                    setup.play(take)
                    if path.suffix != ".blend":
                        undo.callback(setup.play, before)
                name = take.action.name
                if not self.root_motion and path.suffix != ".blend":
                    undo.callback(audition.end)
                    for own in (own for own in take.cast() if object_of(own) in rigs):
                        audition.begin(own, partial(_take_travel_out, scene, own))
                writing.write(path, scene, rigs, take.frames, name, self.meshes)
            files += [path.read_bytes()] if len(takes) > 1 else []
        if files:
            path.write_bytes(glb.merged(files))


def _take_travel_out(scene: Scene, take: Take, copy: Action) -> None:
    """Key a copy of a take on the spot. Its layers and the user's own keys stay as they look."""
    request, earlier = asking.as_it_is(scene, take)
    rig, source = earlier.rig, earlier.source
    if not source.travels and not earlier.directions:
        return
    layout, loop = source.anatomy.layout, take.settings.loop
    performance = earlier.performance(request.plan)
    found = actions.curves_for(copy, owners_of(rig))
    with Evaluator(rig, layout, setup_of(rig).rest_values()) as evaluator:
        pose = evaluator.read(found, np.arange(take.frames.start, take.frames.stop + loop))
        world = evaluator.world(pose, take.frame_start)
    placing.hold_in_place(source, pose, world, performance.root, performance.level - source.floor)
    movers = source.anatomy.carriers.movers
    tracks = [
        t for t in layout.tracks(pose, loop) if t.node in movers and t.address in layout.cells
    ]
    for track, keys in zip(tracks, keys_of(tracks, take.frame_start), strict=True):
        curve = found.get(track.address) or actions.new_curve(actions.bag_of(copy, rig), track)
        curve.keyframe_points.clear()
        curves.add_keys(curve, keys)
