"""What a rig stores: its settings and its takes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Action

from ...core.rig import Resting, Track, bone_path, renamed
from .. import props
from ..access import setup_of, window_state
from ..animation import actions, curves, owners_of, posing, renames
from ..animation import polish as polishing
from ..stubs import Owner, object_of
from . import lists
from .layers import Layer
from .settings import Settings
from .skeletons import ClipSkeleton
from .take import Take


def _active_index(setup: "Setup") -> int:
    playing = setup.played_on(object_of(setup))
    return next((i for i, t in enumerate(setup.takes) if playing and t.action == playing), -1)


def _activate_index(setup: "Setup", index: int) -> None:
    animation = object_of(setup).animation_data
    if index < len(setup.takes) and not (animation and animation.use_tweak_mode):
        setup.play(setup.takes[index] if index >= 0 else None)


def _replay(setup: "Setup", _: object) -> None:
    _activate_index(setup, setup.take_index)


def _path_of(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


class Setup(Settings, bpy.types.PropertyGroup):
    """`Object.mamm`."""

    format_version: IntProperty()
    takes: CollectionProperty(type=Take)
    take_index: props.whole(
        "Take", "The take that plays, or -1 for the source", get=_active_index, set=_activate_index
    )
    clip_index: props.whole("Active Clip", "The clip whose settings are shown")
    side_index: props.whole("Active Pair", "The one that the minus button removes")
    keyframe_index: props.whole("Active Keyframe", "The one that is shown")
    layer_index: props.whole("Active Layer", "The one whose settings are shown", min=0)
    skeletons: CollectionProperty(type=ClipSkeleton)
    skeleton_index: props.whole("Active Skeleton", "The one whose pairs are shown", min=0)
    resting: StringProperty(default="{}")
    bones: StringProperty(default="{}", description="JSON: each name that a bone has had")
    polish: props.link("Polish", "Your own corrections, which are added to every take", Action)
    use_polish: props.flag("Polish", "Play your corrections, and key more", update=_replay)
    unpolished: StringProperty(default="{}", description="JSON: the pose that no take keys")
    seed_is_used: BoolProperty(description="Whether a take has been made since the seed was set")

    @property
    def active_take(self) -> Take | None:
        """The take that plays, or None."""
        return self.takes[self.take_index] if self.take_index >= 0 else None

    @property
    def active_layer(self) -> Layer | None:
        """The one whose settings are shown."""
        return self.layers[min(self.layer_index, len(self.layers) - 1)] if self.layers else None

    @property
    def polish_on_show(self) -> Action | None:
        """The polish, while it plays over a take."""
        return self.polish if polishing.take_strip(object_of(self)) else None

    def played_on(self, owner: Owner) -> Action | None:
        """The active action of the rig or a companion or, under polish, the take's."""
        action = owner.animation_data.action if owner.animation_data else None
        if action in (None, self.polish):
            return strip.action if (strip := polishing.take_strip(owner)) else None
        return action

    def original(self, owner: Owner) -> tuple[Action | None, str]:
        """The user's action on the rig or a companion, and its slot, whatever take plays there."""
        animation, action = owner.animation_data, self.played_on(owner)
        if action and all(take.action != action for take in self.takes):
            return action, animation.action_slot.identifier if animation.action_slot else ""
        found = next((entry for entry in self.originals if entry.owner == owner), None)
        return (found.action, found.slot) if found else (None, "")

    def own_action(self) -> Action | None:
        return self.original(object_of(self))[0]

    def possible_clips(self) -> list[Action]:
        """The file's actions, less those that the add-on has made for this rig."""
        made = {self.polish, *(take.action for take in self.takes)}
        return [action for action in bpy.data.actions if action not in made]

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

    def crop_layers(self, frames: range) -> None:
        """Shorten the layers that reach past some frames, and mute those that lie outside."""
        for layer in self.layers:
            own = range(max(layer.frames.start, frames.start), min(layer.frames.stop, frames.stop))
            layer.frames, layer.mute = own or layer.frames, layer.mute or not own

    def on_seed(self) -> None:
        self.seed_is_used = False

    def on_control(self) -> None:
        drawing = self.sketch.object if self.control == "SKETCH" else None
        if drawing and drawing.name in bpy.context.view_layer.objects:
            drawing.hide_set(False)

    def remember(self, owner: Owner) -> None:
        """Note the user's action on a data-block, before a take replaces it."""
        action, slot = self.original(owner)
        entry = next((e for e in self.originals if e.owner == owner), None) or self.originals.add()
        entry.owner, entry.action, entry.slot = owner, action, slot

    def new_names(self) -> dict[str, str]:
        """The present name of each bone that has had another."""
        return renames.new_names(object_of(self), json.loads(self.bones))

    def new_paths(self) -> dict[str, str]:
        """The same, as data paths."""
        return {_path_of(old): _path_of(new) for old, new in self.new_names().items()}

    def note_bones(self) -> None:
        """Remember the bones' names, so that a renaming can be followed."""
        self.bones = json.dumps(renames.known_bones(object_of(self), json.loads(self.bones)))

    def follow_renames(self, take: Take) -> None:
        """Give a take's curves their bones' present names. Blender does so only while it plays."""
        rig, paths = object_of(self), self.new_paths()
        found = actions.curves_for(take.action, (rig,)) if paths and take.action.is_editable else {}
        if any(bone_path(path) in paths for _, path, _ in found):
            self.unshare(take)
            for curve in actions.curves_for(take.action, (rig,)).values():
                curve.data_path = renamed(curve.data_path, paths)

    def unshare(self, take: Take) -> None:
        """Give a take an action of its own, if another rig uses it too, as a duplicate does."""
        rig, users = object_of(self), bpy.data.user_map(subset=[take.action])[take.action]
        if any(user != rig and getattr(user, "type", "") == "ARMATURE" for user in users):
            self.exchange(take, actions.copied(take.action, owners_of(rig)))
            take.action.use_fake_user = True

    def exchange(self, take: Take, action: Action) -> None:
        """Put an action in the place of a take's, of which it is a copy or the original."""
        with self.bare():
            for owner in owners_of(object_of(self)):
                if owner.animation_data and owner.animation_data.action == take.action:
                    actions.assign(owner, action, actions.slot_written_for(action, owner))
            take.action = action

    @contextmanager
    def bare(self) -> Iterator[None]:
        """Have the take that plays be the active action meanwhile, with no polish over it."""
        rig = object_of(self)
        if polish := self.polish_on_show:
            self.put_back()
        polishing.lift(rig, self.polish)
        try:
            yield
        finally:
            if self.use_polish and self.polish and (take := self.active_take):
                if not polish:
                    self.unpolished = json.dumps(posing.unplayed(rig))
                polishing.lay_over(rig, self.polish, take.frames, take.settings.loop)

    def begin_polish(self) -> None:
        """Have keys go into the polish, which is made if there is none."""
        self.polish = self.polish or bpy.data.actions.new(f"{object_of(self).name[:56]} Polish")
        self.use_polish = True

    def _added_by_takes(self) -> Resting:
        """What the channels that takes add hold without them, with the user's later changes."""
        rig, paths, resting = object_of(self), self.new_paths(), Resting()
        for path, values in json.loads(self.resting).items():
            resting[renamed(path, paths)] = values
        takes = [(take.action, take.frames) for take in self.takes] if resting else []
        return posing.with_changes(rig, resting, takes)

    def rest_values(self) -> Resting:
        """What the channels that takes and polish add hold without them."""
        resting, rig, take = self._added_by_takes(), object_of(self), self.active_take
        if polish := self.polish_on_show:
            played = actions.curves_for(take.action, (rig,)) if take else ()
            before = json.loads(self.unpolished)
            for path, values in posing.under(rig, polish, before, played).items():
                resting[path] = values | resting.get(path, {})
        return resting

    def note_added(self, tracks: list[Track]) -> None:
        """Remember what the channels held that some tracks key and the source does not."""
        resting = json.loads(self.resting)
        for track in (track for track in tracks if track.added is not None):
            resting.setdefault(track.address[1], {}).setdefault(str(track.address[2]), track.added)
        self.resting = json.dumps(resting)

    def put_back(self) -> None:
        """Give those channels their `rest_values`."""
        self.resting = json.dumps(self._added_by_takes())
        posing.restore(object_of(self), self.rest_values())

    def play(self, take: Take | None) -> None:
        """Play a take on the rig and its companions, with its cast. With None, the sources do."""
        if (before := self.active_take) and before != take:
            window_state().last_take = before.action.session_uid
        shot = take or before
        for own in shot.cast() if shot else (None,):
            setup = setup_of(object_of(own)) if own else self
            with setup.bare():
                setup._play(own if take else None)

    def _play(self, take: Take | None) -> None:
        owners = [entry.owner for entry in self.originals if entry.owner]
        for owner in owners:
            self.remember(owner)
        self.put_back()
        if take and take.action:
            self.follow_renames(take)
        for owner in owners:
            slot = actions.slot_written_for(take.action, owner) if take and take.action else None
            if slot:
                for track in actions.starred(owner):
                    track.is_solo = False
                actions.assign(owner, take.action, slot)
            else:
                action, name = self.original(owner)
                actions.assign(
                    owner, action, curves.slot_for(action, owner, name) if action else None
                )
