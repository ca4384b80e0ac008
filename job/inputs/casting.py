"""A lead's source as the others of its cast play it: a copy, another character, or a partner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import armature_of, object_of, setup_of
from ...blender.animation import curves, owners_of
from ...blender.animation.armature import skeleton_of
from ...blender.properties import Settings, by_uid
from ...blender.properties.skeletons import AddedClip
from ...blender.properties.take import unpacked
from ...blender.read.capture import Captures, capture
from ...blender.read.entries import Entry, Options
from ...blender.read.layers import read_upper_body
from ...core.body.source import Source
from ...core.body.upper import UpperBody
from ...core.cast import duet
from ...core.errors import MammError
from ...core.maths import Array
from ..session import session
from ..tools.library import Import
from .keyed import curves_of, sides_of

LEVEL = 1e-4
"""A move whose matrix is this near that of a shift and a turn on the floor is one."""


@dataclass(frozen=True)
class CastSources:
    """A lead's settings, and what was captured with them."""

    scene: Scene
    settings: Settings
    source: Source
    entries: list[Entry]
    options: Options

    def of(self, rig: Object) -> Source:
        """The source of one of the cast."""
        if self.settings.cast.partner:
            return self._duet[rig != self._lead]
        if rig == self._lead:
            return self.source
        model = self._model_of(rig)
        if model != rig and (matrix := _move_to(rig, self.of(model))) is not None:
            return self.of(model).moved(matrix)
        if rig not in self._captured:
            self._captured[rig] = self._capture(rig)
        return self._captured[rig]

    def action_for(self, rig: Object, action: Action) -> Action:
        """What one of the cast plays in place of an action of the lead's."""
        if rig != self._lead and self.settings.cast.partner:
            return self._partners_action(rig, action)
        model = self._model_of(rig)
        return action if model == self._lead else _borrowed(self.scene, model, self._lead, action)

    def original_of(self, rig: Object, action: Action) -> Action:
        """The inverse of `action_for`. An action that stands for none is taken to be the lead's."""
        if self.settings.cast.partner:
            own = (entry.action for entry in self.entries)
            return next((a for a in own if self.action_for(rig, a) == action), action)
        records = (r for r in _records(self._model_of(rig)) if r.rig == self._lead and r.original)
        return next((record.original for record in records if record.action == action), action)

    @property
    def _lead(self) -> Object:
        return object_of(self.settings)

    @cached_property
    def _captured(self) -> dict[Object, Source]:
        return {}

    @cached_property
    def _models(self) -> dict[Object, Object]:
        """For each rig, the first that has its bones, and whose actions it can play."""
        firsts: dict[object, Object] = {}
        cast = self._lead, *self.settings.cast.others()
        return {rig: firsts.setdefault(_build_of(rig), rig) for rig in cast}

    def _model_of(self, rig: Object) -> Object:
        return self._models.get(rig, rig)

    def _capture(self, rig: Object) -> Source:
        setup, owners = setup_of(rig), owners_of(rig)
        actions = [self.action_for(rig, entry.action) for entry in self.entries]
        entries = [
            replace(entry, action=action, curves=curves_of(action, owners))
            for entry, action in zip(self.entries, actions, strict=True)
        ]
        own = {"pairs": sides_of(setup), "feet": setup.feet.names(), "resting": setup.rest_values()}
        options = replace(self.options, matched=None, **own)
        return capture(owners, entries, options, session.memos.cast.get(rig.session_uid, Captures))

    def _partners_action(self, partner: Object, action: Action) -> Action:
        listed = next((c.partner_action for c in self.settings.clips if c.action == action), None)
        is_first = action == self.entries[0].action
        if not (found := listed or (setup_of(partner).own_action() if is_first else None)):
            raise MammError(
                f'"{partner.name}" has no clip to go with "{action.name}". Choose one under Clip '
                "Settings, or give the partner an action."
            )
        ours, theirs = (
            curves.frame_range(each, curves_of(each, (rig,)).values())
            for rig, each in ((self._lead, action), (partner, found))
        )
        if np.abs(np.subtract(ours, theirs)).max() > 1:
            raise MammError(
                f'The partners\' clips differ in length: "{action.name}" runs from {ours[0]:.0f} '
                f'to {ours[1]:.0f}, and "{found.name}" from {theirs[0]:.0f} to {theirs[1]:.0f}. '
                "Choose two that were captured together."
            )
        return found

    @cached_property
    def _duet(self) -> list[Source]:
        lead, partner = self._lead, self.settings.cast.partner
        if not partner.users_scene:
            raise MammError(f'The partner "{partner.name}" was deleted. Choose another, or none.')
        sources = self.source, self._capture(partner)
        partners = {
            entry.action.session_uid: self.action_for(partner, entry.action).session_uid
            for entry in self.entries
        }

        def make() -> list[Source]:
            ours, theirs = map(_dancer, (lead, partner), sources)
            return duet.paired(ours, theirs, partners, self.options.shortest)

        inputs = [(s.digest, s.anchor, s.clips, s.anatomy.points) for s in sources]
        return session.memos.duet.get((inputs, self.options.shortest), make)


def upper_body_of(rig: Object, source: Source) -> UpperBody:
    """That of a rig which plays a source."""
    sides, resting = sides_of(setup_of(rig)), setup_of(rig).rest_values()

    def read() -> UpperBody:
        action = by_uid(source.clips[0].action_uid)
        assert isinstance(action, Action)
        return read_upper_body(rig, source, (action, curves_of(action, (rig,))), sides, resting)

    return session.memos.upper.get((source.digest, sides), read)


def _dancer(rig: Object, source: Source) -> duet.Dancer:
    matched, arms = source.anatomy.matched.tolist(), upper_body_of(rig, source).arms
    hands = [matched.index(arm.palm[0]) for arm in arms if arm.palm[0] in matched]
    captured = {r.action.session_uid: unpacked(r.captured) for r in _records(rig) if r.captured}
    return duet.Dancer(source, tuple(hands) if len(hands) == 2 else (), captured)


def _records(rig: Object) -> Iterator[AddedClip]:
    return (clip for each in setup_of(rig).skeletons for clip in each.clips if clip.action)


def _borrowed(scene: Scene, rig: Object, lead: Object, action: Action) -> Action:
    """An action of the lead's on another character. It is retargeted once for each version."""
    version = curves.fingerprint(curves.curves_in(action, curves.slot_for(action, lead)))
    for record in _records(rig):
        if (record.original, record.digest) == (action, version):
            return record.action
    clips = Import(scene, rig, [(lead.session_uid, action.session_uid)], whole=True, lent=True)
    clips.read_next()
    return clips.finish(rig)[0]


def _build_of(rig: Object) -> object:
    bones = armature_of(rig).bones
    rest = np.empty(16 * len(bones), np.float32)
    bones.foreach_get("matrix_local", rest)
    modes = tuple((bone.name, bone.rotation_mode) for bone in rig.pose.bones)
    return modes, (rest.round(5) + 0).tobytes()


def _move_to(rig: Object, source: Source) -> Array | None:
    """The move from a source's rig to a copy of it, if that is all that tells the two apart."""
    layout = source.anatomy.layout
    has_companions = any(extra.address[0] for extra in layout.extras + layout.switches)
    if (
        has_companions
        or layout.skeleton.needs_blender
        or layout.is_carried
        or layout.keyed[0].any()
    ):
        return None
    skeleton = skeleton_of(rig, {})
    matrix = skeleton.offset[0] @ np.linalg.inv(layout.skeleton.offset[0])
    level = np.r_[matrix[2] - (0, 0, 1, 0), np.linalg.det(matrix) - 1]
    return matrix if np.abs(level).max() < LEVEL and not skeleton.needs_blender else None
