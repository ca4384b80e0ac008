"""What a rig stores: its settings and its takes."""

import json
from collections.abc import Sequence

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Action

from ..animation import actions, curves
from ..animation.channels import restore
from ..stubs import Owner, object_of
from . import lists
from .settings import Settings
from .take import Take


def _active_index(setup: "Setup") -> int:
    animation = object_of(setup).animation_data
    playing = animation.action if animation else None
    return next((i for i, t in enumerate(setup.takes) if playing and t.action == playing), -1)


def _activate_index(setup: "Setup", index: int) -> None:
    animation = object_of(setup).animation_data
    if index < len(setup.takes) and not (animation and animation.use_tweak_mode):
        setup.play(setup.takes[index] if index >= 0 else None)


class Setup(Settings, bpy.types.PropertyGroup):
    """`Object.mamm`."""

    format_version: IntProperty()
    takes: CollectionProperty(type=Take)
    take_index: IntProperty(
        name="Take",
        description="The take that plays, or -1 for the source",
        get=_active_index,
        set=_activate_index,
    )
    clip_index: IntProperty(name="Active Clip", description="The clip whose settings are shown")
    side_index: IntProperty(name="Active Pair", description="The one that the minus button removes")
    keyframe_index: IntProperty(name="Active Keyframe", description="The one that is shown")
    resting: StringProperty(default="{}")
    seed_is_used: BoolProperty(description="Whether a take has been made since the seed was set")

    @property
    def active_take(self) -> Take | None:
        """The take that plays, or None."""
        return self.takes[self.take_index] if self.take_index >= 0 else None

    def original(self, owner: Owner) -> tuple[Action | None, str]:
        """The user's action on the rig or a companion, and its slot, whatever take plays there."""
        animation = owner.animation_data
        action = animation.action if animation else None
        if action and all(take.action != action for take in self.takes):
            return action, animation.action_slot.identifier if animation.action_slot else ""
        found = next((entry for entry in self.originals if entry.owner == owner), None)
        return (found.action, found.slot) if found else (None, "")

    def own_action(self) -> Action | None:
        return self.original(object_of(self))[0]

    def add_clip(self, action: Action | None) -> None:
        """List a clip, and make it the active one."""
        clip = self.clips.add()
        clip.action, self.clip_index = action, len(self.clips) - 1
        if action:
            clip.start, clip.end = map(round, action.frame_range[:])

    def list_sides(self, pairs: Sequence[tuple[str, str]]) -> None:
        """List these pairs of bones, in place of any others."""
        lists.resize(self.sides, len(pairs))
        for pair, names in zip(self.sides, pairs, strict=True):
            pair.bone, pair.opposite = names
        self.side_index = 0

    def on_seed(self) -> None:
        self.seed_is_used = False

    def remember(self, owner: Owner) -> None:
        """Note the user's action on a data-block, before a take replaces it."""
        action, slot = self.original(owner)
        entry = next((e for e in self.originals if e.owner == owner), None) or self.originals.add()
        entry.owner, entry.action, entry.slot = owner, action, slot

    def play(self, take: Take | None) -> None:
        """Have a take play on the rig and its companions or, with None, the source."""
        owners = [entry.owner for entry in self.originals if entry.owner]
        for owner in owners:
            self.remember(owner)
        restore(object_of(self), json.loads(self.resting))
        for owner in owners:
            slot = actions.slot_written_for(take.action, owner) if take and take.action else None
            if slot:
                actions.assign(owner, take.action, slot)
            else:
                action, name = self.original(owner)
                actions.assign(
                    owner, action, curves.slot_for(action, owner, name) if action else None
                )


CLASSES = (Setup,)
