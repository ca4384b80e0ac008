"""Hands takes on as files: one or all, with meshes or none, with their travel or on the spot."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from bpy.types import Action, Scene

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

    def each(self, scene: Scene, takes: Sequence[Take], out: Path) -> Writers:
        """A writer for each take's file."""
        paths = zip(outputs.take_paths(out, len(takes)), takes, strict=False)
        return {path: partial(self._write, scene, [take]) for path, take in paths}

    def together(self, scene: Scene, takes: Sequence[Take], out: Path) -> Writers:
        """The same, but a glTF file holds them all, as its animations."""
        if out.suffix.lower() == ".glb":
            return {out: partial(self._write, scene, takes)}
        return self.each(scene, takes, out)

    def _write(self, scene: Scene, takes: Sequence[Take], path: Path) -> None:
        rig, files = object_of(takes[0]), []
        for take in takes:
            with ExitStack() as undo:
                if (before := setup_of(rig).active_take) != take:
                    setup_of(rig).play(take)
                    if path.suffix != ".blend":
                        undo.callback(setup_of(rig).play, before)
                name = take.action.name
                if not self.root_motion and path.suffix != ".blend":
                    undo.callback(audition.end)
                    audition.begin(take, partial(_take_travel_out, scene, take))
                writing.write(path, scene, [rig], take.frames, name, self.meshes)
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
