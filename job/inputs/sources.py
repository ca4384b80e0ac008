"""A rig's settings to its captured Source."""

import re
from dataclasses import replace

from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import Curves, addressed, curves, layout_of, owners_of
from ...blender.properties import Settings, SourceClip
from ...blender.read.capture import capture
from ...blender.read.entries import Entry, Options
from ...blender.stubs import Owners, fps_of
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.rig import Layout, Pairs, renamed
from ..session import session

STRETCH = re.compile(r"(-?\d+)(?:\s*(?:[-\u2013:]|\.\.|to)\s*(-?\d+))?")


def capture_source(
    scene: Scene,
    rig: Object,
    find_feet: bool = False,
    settings: Settings | None = None,
    find_sides: bool = False,
    baking: Settings | None = None,
) -> Source:
    """Capture the source that a rig's settings name, or a take's, with the feet of `baking`.

    To `find_feet`, their list is ignored. To `find_sides`, nothing is mirrored, as that may fail.
    """
    setup, owners = setup_of(rig), owners_of(rig)
    settings = settings or setup
    options = Options(
        fps_of(scene),
        shortest=settings.for_solver().patch + 1,
        mirror=settings.mirror and not find_sides,
        pairs=sides_of(settings),
        matched=settings.matched.names(),
        feet=None if find_feet else (baking or settings).feet.names(),
        resting=setup.rest_values(),
    )
    return capture(owners, _entries(settings, owners), options, session.memos.source)


def sides_of(settings: Settings) -> Pairs:
    """The pairs of bones that the user has listed, by their present names."""
    names = setup_of(object_of(settings)).new_names()
    return tuple(
        (names.get(p.bone, p.bone), names.get(p.opposite, p.opposite)) for p in settings.sides
    )


def layout_for(rig: Object, settings: Settings) -> Layout:
    """The channels of the source that some settings name, with no capture."""
    owners = owners_of(rig)
    clips = [entry.curves for entry in _entries(settings, owners)]
    return layout_of(owners, clips, setup_of(rig).rest_values())


def _entries(settings: Settings, owners: Owners) -> list[Entry]:
    labels = settings.labels_in_force()
    bound, entries = {label.action for label in labels}, list[Entry]()
    for number, action in enumerate(settings.chosen_actions()):
        if action:
            clip = settings.clips[number] if settings.clips else None
            entries.append(_entry(action, clip, owners, leads=not entries))
        elif settings.clips or not settings.bound_actions():
            raise MammError(f"Clip {number + 1} of the source has no action. Choose one for it.")
    # An action that labels only play whole, or hold, is not for the solver to choose from.
    filling = {label.action for label in labels if label.mode == "FILL"}
    is_enough = bool(entries or filling - {None})
    for action in settings.bound_actions():
        entry = _entry(action, None, owners, leads=not entries)
        entries.append(replace(entry, weight=float(action in filling or not is_enough)))
    entries = [_with_bans(replace(e, may_be_short=e.action in bound), settings) for e in entries]
    if not any(entry.weight for entry in entries):
        raise MammError("Every move is banned. Allow some in the browser.")
    return entries


def _with_bans(entry: Entry, settings: Settings) -> Entry:
    banned = [
        (m.start, m.end) for m in settings.named_moves if m.banned and m.action == entry.action
    ]
    if not banned:
        return entry
    left = set(entry.whole_frames.tolist()).difference(*(range(a, b + 1) for a, b in banned))
    weight = entry.weight * (len(left) > settings.for_solver().patch)
    return replace(entry, left_out=(*entry.left_out, *banned), weight=weight, may_be_short=True)


def _entry(action: Action, clip: SourceClip | None, owners: Owners, leads: bool) -> Entry:
    played = curves_of(action, owners, leads)
    first, last = curves.frame_range(action, (c for at, c in played.items() if at[0] == 0))
    if not clip:
        return Entry(action, played, (first, last))
    if clip.use_range:
        if clip.end <= clip.start:
            raise MammError(f'The range of "{action.name}" is empty. Move its end later.')
        first, last = clip.start, clip.end
    return Entry(action, played, (first, last), left_out(clip), clip.weight)


def curves_of(action: Action, owners: Owners, leads: bool = False) -> Curves:
    """What an action plays on a rig and its companions.

    Companions that have an action of their own play it beside the clip that `leads`.
    """
    rig, found = owners[0], {}
    for number, owner in enumerate(owners):
        original, preferred = setup_of(rig).original(owner)
        slot = curves.slot_for(action, owner, preferred if number or original == action else "")
        if slot:
            found.update(addressed(number, action, slot))
        elif number and leads and original:
            found.update(addressed(number, original, curves.slot_for(original, owner, preferred)))
    if paths := setup_of(rig).new_paths():
        found = {(owner, renamed(path, paths), n): c for (owner, path, n), c in found.items()}
    if not any(at[0] == 0 and curves.value_of(rig, *at[1:]) is not None for at in found):
        raise MammError(f'"{action.name}" has no keys for "{rig.name}". Choose another action.')
    return found


def left_out(clip: SourceClip) -> tuple[tuple[int, int], ...]:
    """The first and last frames of each stretch that a listed clip never plays."""
    found = []
    for part in filter(None, map(str.strip, re.split("[,;]", clip.left_out))):
        match = STRETCH.fullmatch(part)
        if not match:
            raise MammError(
                f'"{part}" is not a range of frames to leave out of "{clip.action.name}". '
                "Write them like this: 40-80, 200-215."
            )
        ends = int(match[1]), int(match[2] or match[1])
        found.append((min(ends), max(ends)))
    return tuple(found)
