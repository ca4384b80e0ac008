"""A rig's settings to its captured Source."""

import re
from dataclasses import replace

from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import curves, layout_of, owners_of
from ...blender.properties import Settings, SourceClip
from ...blender.read.capture import capture
from ...blender.read.entries import Entry, Options
from ...blender.stubs import Owners, fps_of
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.rig import Layout
from ..session import session
from .casting import CastSources
from .keyed import curves_of, sides_of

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

    With a lead's settings, it is that source as another of its cast plays it. To `find_feet`, their
    list is ignored. To `find_sides`, nothing is mirrored, as that may fail.
    """
    settings = settings or setup_of(rig)
    return CastSources(
        scene, settings, *_lead_source(scene, settings, find_feet, find_sides, baking)
    ).of(rig)


def cast_sources(scene: Scene, settings: Settings, baking: Settings) -> CastSources:
    """The same for several of a cast, with the lead's clips read once."""
    return CastSources(scene, settings, *_lead_source(scene, settings, False, False, baking))


def _lead_source(
    scene: Scene, settings: Settings, find_feet: bool, find_sides: bool, baking: Settings | None
) -> tuple[Source, list[Entry], Options]:
    setup, owners = setup_of(object_of(settings)), owners_of(object_of(settings))
    is_mirrored = (
        settings.mirror and not settings.cast.partner
    ) or "MIRROR" in settings.relations()
    options = Options(
        fps_of(scene),
        shortest=settings.for_solver().patch + 1,
        mirror=is_mirrored and not find_sides,
        plays_images=settings.mirror,
        pairs=sides_of(settings),
        matched=settings.matched.names(),
        feet=None if find_feet else (baking or settings).feet.names(),
        resting=setup.rest_values(),
    )
    entries = _entries(settings, owners)
    return capture(owners, entries, options, session.memos.source), entries, options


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
