"""A rig's or a take's layers, as the bake wants them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import frame_range, owners_of
from ...blender.controls.sound import placement_of, sound_strips, voice_in
from ...blender.properties import Layer, Settings, Snapshot, by_uid, snapshot
from ...blender.properties.take import TakeSettings
from ...blender.read.entries import Entry
from ...blender.read.evaluator import Evaluator
from ...blender.read.layers import capture_layer
from ...blender.read.trajectory import matrices_of
from ...core import model
from ...core.bake import layers
from ...core.body.source import Source
from ...core.body.upper import UpperBody
from ...core.edit import transitions
from ...core.edit.playback import play
from ...core.errors import MammError
from ...core.maths import Array
from ...core.memo import digest
from ...core.model import Edit, Move, Problem
from ...core.rig import Layout, Pose, Resting
from ..background import service
from ..session import session
from .casting import upper_body_of
from .keyed import curves_of

HANDS = {"AUTO": None, "LEFT": 0, "RIGHT": 1}


@dataclass
class LayerReader:
    """Reads the layers of some settings, for a result in some frames."""

    scene: Scene
    settings: Settings
    source: Source
    frames: range
    loop: bool
    _edits: dict[int, str] = field(default_factory=dict)
    """By a layer's number, the moves that it plays to a voice, for the take to keep."""

    def read(self) -> layers.Layers | None:
        """Those that are not muted. A duet needs the body too. A shortened take loses some."""
        found = [
            self._layer(number, layer)
            for number, layer in enumerate(self.settings.layers)
            if not layer.mute and self._check_frames(layer)
        ]
        layout, uid = self.source.anatomy.layout, self._rig.session_uid
        evaluate = partial(_evaluate, uid, layout, self._resting)
        return (
            layers.Layers(tuple(found), self._body, evaluate)
            if found or self.source.is_duet
            else None
        )

    def snapshot(self) -> Snapshot:
        """The layers that were read, for a take to keep."""
        layers = snapshot(self.settings, ["layers"])["layers"]
        return {
            "layers": [layer | {"edit": self._edits.get(n, "")} for n, layer in enumerate(layers)]
        }

    @property
    def _rig(self) -> Object:
        return object_of(self.settings)

    @cached_property
    def _resting(self) -> Resting:
        return setup_of(self._rig).rest_values()

    @cached_property
    def _body(self) -> UpperBody:
        return upper_body_of(self._rig, self.source)

    def _entry(self, action: Action) -> Entry:
        played = curves_of(action, owners_of(self._rig))
        return Entry(
            action, played, frame_range(action, (c for at, c in played.items() if not at[0]))
        )

    def _check_frames(self, layer: Layer) -> bool:
        own, frames = layer.frames, self.frames
        if not own:
            raise MammError(f'The layer "{layer.title}" ends before it starts. Move its end later.')
        if isinstance(self.settings, TakeSettings):
            return own.start < frames.stop and frames.start < own.stop
        if own.start < frames.start or own.stop > frames.stop:
            raise MammError(
                f'The layer "{layer.title}", in frames {own[0]} to {own[-1]}, lies outside the '
                f"take, frames {frames[0]} to {frames[-1]}. Move it, or shorten it."
            )
        return True

    def _layer(self, number: int, layer: Layer) -> layers.Layer:
        frames = layer.frames
        # At an end of the take there is nothing to fade from, unless it loops into other frames.
        ends = np.array([frames.start <= self.frames.start, frames.stop >= self.frames.stop])
        if self.loop:  # A clip comes round to its start, but the way to an object may not.
            ends[:] = ends.all() and layer.kind == "CLIP"
        fades = np.array([layer.fade_in, layer.fade_out]) * ~ends
        weight = layers.weights(len(frames), int(fades[0]), int(fades[1]), layer.weight)
        if layer.kind == "CLIP":
            clip, nodes = self._clip(layer)
            edit = (
                self._voiced(number, layer, clip) if layer.speech else self._repeated(layer, clip)
            )
            samples = play(edit, clip.motions, clip.anatomy.fps)
            return layers.ClipLayer(clip.digest, frames, weight, clip, samples, nodes)

        target = layer.target
        if not (target and target.users_scene):
            raise MammError(f'The layer "{layer.title}" has no object in the scene. Choose one.')
        points = matrices_of(target, list(frames))[:, :3, 3]
        if layer.kind == "LOOK" and self._body.gaze:
            return layers.Look(target.name, frames, weight, points)
        if layer.kind == "REACH" and self._body.arms:
            return layers.Reach(target.name, frames, weight, points, HANDS[layer.hand])
        part = "head" if layer.kind == "LOOK" else "arm"
        raise MammError(
            f'No {part} was found on "{self._rig.name}", so "{layer.title}" cannot be done. '
            "Remove that layer."
        )

    def _clip(self, layer: Layer) -> tuple[Source, Array]:
        """A layer's clip, and the nodes that it plays on: the chosen ones that it keys."""
        if not layer.action:
            raise MammError(f"The layer at frame {layer.frame_start} has no clip. Choose one.")
        entry, source, names = self._entry(layer.action), self.source, layer.bones.names()
        layout = source.anatomy.layout
        owned = {extra.address: extra.node for extra in layout.extras + layout.switches}
        keyed = {layout.cells.get(at, (owned.get(at, 0),))[0] for at in entry.curves} - {0}
        chosen = self._body.nodes if names is None else layout.skeleton.nodes(names)
        if not len(nodes := np.intersect1d(chosen, list(keyed))):
            raise MammError(
                f'"{layer.action.name}" keys none of the bones of its layer. Choose other bones.'
            )
        key = digest(entry.version, [*entry.curves], source.digest, source.travels, source.anchor)
        capture = partial(capture_layer, self._rig, source, entry, self._body.nodes, self._resting)
        clip = session.memos.layers.get(key, capture)
        return replace(clip, digest=entry.version.digest), nodes

    def _repeated(self, layer: Layer, clip: Source) -> Edit:
        """A clip at its own speed, again and again. In a whole loop, its laps come out even."""
        count, fps, own = len(layer.frames), clip.anatomy.fps, clip.clips[0]
        lap, loop = own.period or own.count, self.loop and layer.frames == self.frames
        laps = max(round(count / lap), 1)
        rows = np.arange(count) * (laps * lap / count if loop else 1)
        edges = np.flatnonzero(np.diff(rows // lap) * (not own.period and lap > 2)) + 1
        rows = rows if own.period else rows % lap * (lap > 2)
        moves = [
            Move(0, int(start), part / fps)
            for start, part in zip([0, *edges], np.split(rows, edges), strict=True)
        ]
        problem = Problem(clip.motions, None, count, fps, model.Settings(loop=loop))
        return transitions.fitted(moves, problem)

    def _voiced(self, number: int, layer: Layer, clip: Source) -> Edit:
        """A clip's moves to a voice. The solver is waited for, unless a take has them already."""
        strip = next((s for s in sound_strips(self.scene) if s.name == layer.speech), None)
        if not strip:
            raise MammError(f'There is no sound strip named "{layer.speech}". Choose another.')
        count, fps = len(layer.frames), clip.anatomy.fps
        voice = voice_in(layer.frames, placement_of(strip, fps), fps, session.memos)
        problem = Problem(
            clip.motions, voice, count, fps, energy=model.heard_energy(voice, count, fps)
        )
        key = digest(clip.digest, voice.samples, count, fps)
        moves = next((found for stored, found in self._stored() if stored == key), None)
        if not moves:
            (edit,) = service.worker().solve(problem).wait().takes
            assert isinstance(edit, Edit)
            moves = [(move.start, move.times.round(4).tolist()) for move in edit.moves]
        self._edits[number] = json.dumps([key, moves], separators=(",", ":"))
        return transitions.fitted([Move(0, at, np.array(times)) for at, times in moves], problem)

    def _stored(self) -> Iterator[tuple[str, list[tuple[int, list[float]]]]]:
        takes = setup_of(self._rig).takes
        return (json.loads(layer.edit) for t in takes for layer in t.settings.layers if layer.edit)


def _evaluate(uid: int, layout: Layout, resting: Resting, pose: Pose) -> Array:
    rig = by_uid(uid)
    assert isinstance(rig, Object)
    with Evaluator(rig, layout, resting) as evaluator:
        return evaluator.world(pose)
