"""Opens a take for an update, beside its source and its rig as they are now."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from bpy.types import Action

from ..blender import object_of, setup_of
from ..blender.animation import KeyCache, actions, owners_of
from ..blender.properties import Take, migration
from ..blender.read.capture import hips_of
from ..blender.read.entries import Entry
from ..blender.write.ownership import HandKeys, Ownership
from ..core.bake.bake import BakePlan, bake
from ..core.bake.performance import Performance
from ..core.body.source import Source
from ..core.edit import transitions
from ..core.edit.diff import Inputs, Version
from ..core.edit.played import Used
from ..core.errors import MammError
from ..core.maths import Array, smooth
from ..core.model import Edit, Move, Transition
from . import digests, record
from .inputs.clips import Clips
from .inputs.directions import Directions
from .inputs.keyed import curves_of
from .inputs.pins import Pinned, stored_pins
from .inputs.sources import layout_for

PATH_SECONDS = 0.5
"""The blur that makes a take's own path a route, with no sway in it."""
UNMOVED = 1e-5
"""Of a matrix's largest entry: a rig that has moved by less has only been rounded."""


class Earlier:
    """A take as it now plays. It moves with its rig, and follows a clip whose keys have slid."""

    def __init__(self, take: Take, source: Source) -> None:
        self.take, self.source, self.rig = take, source, object_of(take)
        self.cache, self._stored = KeyCache(), record.stored_inputs(take)
        played = record.stored_played(take)
        self._actions: list[Action | None] = [clip.action for clip in take.clips]
        self.versions = tuple(map(self._version, self._actions, played.actions))
        pairs = zip(played.actions, self.versions, strict=True)
        self._was = tuple(used.version if used.version.digest else now for used, now in pairs)
        both = zip(self._was, self.versions, strict=True)
        self._slides = np.array([round(b.first - a.first) * _lasts_as(a, b) for a, b in both])
        used = tuple(Used(*u[:2], v) for u, v in zip(played.actions, self.versions, strict=True))
        frames = played.frame + self._slides[played.action]
        self.played = replace(played, actions=used, frame=frames)

    def _version(self, action: Action | None, used: Used) -> Version:
        if known := next((c for c in self.source.clips if c.action_uid == used.uid), None):
            return known.version
        with suppress(MammError):
            if action:
                return Entry(action, curves_of(action, owners_of(self.rig)), (0, 0)).version
        return used.version

    def slide(self, action: Action | None) -> int:
        """How many frames later an action's keys lie than when the take was made."""
        return int(self._slides[self._actions.index(action)]) if action in self._actions else 0

    def changed_actions(self) -> list[tuple[str, bool]]:
        """The name of each action that is not as it was, and whether it lasts as long."""
        pairs = zip(self.played.actions, self._was, strict=True)
        changed = ((u.name, old, u.version) for u, old in pairs if old.digest != u.version.digest)
        return [(name, _lasts_as(old, new)) for name, old, new in changed]

    @cached_property
    def displacement(self) -> Array | None:
        """The matrix by which the rig has been moved since, if it has."""
        now = self.source.anchor
        if not self._stored or np.abs(self._stored[1] - now).max() < UNMOVED * np.abs(now).max():
            return None
        return np.asarray(now @ np.linalg.inv(self._stored[1]))

    @cached_property
    def first_directions(self) -> Directions:
        """Its route, places and target. If it has left its route, its own path stands for one."""
        directions = Directions.of_stored(self.take.directions)
        if not directions.has_left:
            return directions
        route = smooth(self.take.performed().path, PATH_SECONDS * self.source.anatomy.fps)
        return replace(directions, route=route, has_left=False, is_drawn=False)

    @cached_property
    def directions(self) -> Directions:
        """Those, moved with its rig."""
        directions = self.first_directions
        return directions if self.displacement is None else directions.moved(self.displacement)

    @cached_property
    def pins(self) -> list[Pinned]:
        """Those that it was made with."""
        pins = stored_pins(self.take)
        return [replace(p, source_frame=p.source_frame + self.slide(p.action)) for p in pins]

    def energy(self, frames: range) -> Array:
        """What it was asked to have in some frames. Beyond its ends, what it has there."""
        stored = self._stored[0].energy if self._stored else ()
        energy = stored if len(stored) else np.ones(1, np.float32)
        return np.take(energy, np.array(frames) - self.take.frame_start, mode="clip")

    def inputs(self, plan: BakePlan) -> Inputs:
        """What it was made from. Where an older take did not say, that is taken to be a plan's."""
        take, inputs = self.take, self._stored[0] if self._stored else None
        if not inputs:
            ground = plan.ground if take.settings.ground else None
            inputs = digests.with_scene(Inputs(), replace(plan, ground=ground, layers=None))
        if inputs.ground and self.displacement is not None:
            inputs = replace(inputs, ground="under the rig's old place")
        inputs = replace(inputs, actions=self._was)
        return digests.with_baking(
            inputs, take.settings, take.settings, self.directions, take.frames
        )

    @cached_property
    def edit(self) -> Edit:
        """Its moves, whose clips are numbers in `played.actions`, and whose times are frames."""
        moves = []
        for stored in self.take.moves:
            number = self._actions.index(stored.action) if stored.action in self._actions else 0
            times = np.array(json.loads(stored.timing)) + self._slides[number]
            way_in = Transition(stored.fade_before, stored.fade_after)
            moves.append(Move(number, stored.frame_start - self.take.frame_start, times, way_in))
        return Edit(tuple(moves or self.played.runs()))

    def moves(self, clips: Clips, spans: list[tuple[int, int]]) -> tuple[Move, ...]:
        """Its moves that reach into some spans of its frames, for a problem with some clips."""
        moves, stored = [], list(self.take.moves)
        for number, move in enumerate(self.edit.moves):
            if not any(move.start < stop and move.stop > start for start, stop in spans):
                continue
            action, mirrored = self._actions[move.clip], bool(self.played.mirrored[move.start])
            name = self.played.actions[move.clip].name
            (first, last) = move.times[[0, -1]].astype(int)
            if stored:
                own = stored[number]
                action, mirrored, name = own.action, own.mirrored, own.name
                first, last = np.add((own.source_start, own.source_end), self.slide(action))
            if not action:
                raise MammError(
                    f'This take plays "{name}", which has been deleted. Align again instead.'
                )
            try:
                clip, time = clips.around(action, int(first), int(max(first, last)), mirrored)
            except MammError as error:
                raise MammError(
                    f'This take plays frames that "{name}" no longer has. Align again instead.'
                ) from error
            times = time + (move.times - first) / self.source.anatomy.fps
            moves.append(replace(move, clip=clip, times=times))
        return tuple(moves)

    def performance(self, plan: BakePlan) -> Performance:
        """Its root motion and its foot plants. An older take gets them from its keys."""
        take, stored = self.take, self.take.performed()
        if self._stored:
            return stored if self.displacement is None else stored.moved(self.displacement)
        found = actions.curves_for(take.action, (self.rig,))
        owned = {at: curve for at, curve in found.items() if at in self.ownership.channels}
        entry = Entry(take.action, owned, (self.ownership.frames[0], self.ownership.frames[-1]))
        known = Performance.blank(len(stored), len(self.source.anatomy.limbs))
        known.hips[:] = hips_of(self.rig, self.source, entry, setup_of(self.rig).rest_values())
        clips, count = Clips(self.rig, self.source), len(take.frames)
        moves = list(self.moves(clips, [(0, count)]))
        settings = replace(plan.problem.settings, loop=take.settings.loop)
        problem = replace(
            plan.problem,
            frames=count,
            settings=settings,
            pins=(),
            decided=(),
            trajectory=None,
            energy=None,
        )
        plan = clips.planned(replace(plan, layers=None), problem)
        return bake(plan, transitions.fitted(moves, plan.problem), known).performance

    @cached_property
    def ownership(self) -> Ownership:
        """The channels that it owns."""
        if self.take.channels:
            return record.stored_ownership(self.take)
        layout, found = None, actions.curves_for(self.take.action, owners_of(self.rig))
        with suppress(MammError):
            layout = layout_for(self.rig, self.take.settings)
        return migration.ownership(self.take, found, layout, setup_of(self.rig).rest_values())

    def hand_keys(self, ownership: Ownership) -> HandKeys:
        """The user's keys on some channels."""
        found = actions.curves_for(self.take.action, owners_of(self.rig))
        return ownership.hand_keys(found, self.cache)


def _lasts_as(old: Version, new: Version) -> bool:
    return abs((new.last - new.first) - (old.last - old.first)) < 0.01
