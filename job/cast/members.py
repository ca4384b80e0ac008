"""Gives a lead's request one for each of the others of its cast."""

import json
from dataclasses import replace

import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import object_of, setup_of
from ...blender.animation import owners_of
from ...blender.properties import Settings, Snapshot, Take, by_uid, snapshot
from ...blender.read.carriage import undoing
from ...core.cast.sharing import Role, Share, roles_of
from ...core.edit.diff import Remake
from ...core.maths import Array, floor, reframed
from ...core.model import memory
from ...core.rig import Clip
from .. import digests, reading
from ..earlier import Earlier
from ..inputs.casting import CastSources
from ..inputs.clips import Clips
from ..inputs.directions import Directions
from ..inputs.layers import LayerReader
from ..inputs.sources import cast_sources
from ..request import Cast, Member, Request
from ..update import changes, updating
from .staging import sections_of, squared

OWN = "originals", "sides", "matched", "baked", "feet", "layers"
"""The settings that each of a cast has for itself."""
LEADS_ALONE: Snapshot = {"keyframes": [], "route": None, "cast": {"partner": None, "group": None}}


def with_cast(scene: Scene, request: Request, settings: Settings, baking: Settings) -> Request:
    """A lead's request, which was read with some settings, for its whole cast."""
    lead = object_of(settings)
    uid = request.base and request.base.action
    base = next((t for t in setup_of(lead).takes if t.action and t.action.session_uid == uid), None)
    olds = {object_of(take): take for take in base.cast()[1:]} if base else {}
    rigs = settings.cast.others() if request.staging else list(olds)
    if not rigs:
        return request
    frames, problem = request.frames, request.problem
    layout = request.plan.source.anatomy.layout
    needed = len(rigs) * memory.KEY * int(layout.keyed.sum()) * len(frames) * problem.settings.takes
    memory.check(needed, "Ask for fewer performers or frames, or split them with --part.")
    sources, sections = cast_sources(scene, settings, baking), sections_of(settings, frames)
    flips = (False, True) if any(way == "mirror" for *_, way in sections) else (False,)
    roles = request.staging.roles if request.staging else _roles(request, list(olds.values()))
    members = []
    for rig, role, number in zip(rigs, roles[1:], range(1, len(roles)), strict=True):
        directions = request.staging.directions[number] if request.staging else None
        members.append(
            _member(scene, request, sources, rig, role, directions, olds.get(rig), flips)
        )
    lines = 1 + len(rigs) * any(way == "free" for *_, way in sections)
    cast = Cast(lead.name, members, sections, settings.cast.delay, bool(settings.cast.partner))
    return replace(request.changed(replace(problem, lines=lines)), cast=cast)


def shares_of(take: Take) -> list[Share]:
    """Which line a take plays in which of its frames."""
    return [Share(*share) for share in json.loads(take.shares)]


def recast(clip: Clip, action: Action, flipped: bool, clips: Clips) -> tuple[int, float]:
    """Another performer's clip with a clip's frames, and the seconds to add to its times."""
    return clips.locate(action, clip.first, clip.last, clip.mirrored != flipped)


def _roles(request: Request, takes: list[Take]) -> list[Role]:
    """Those that a cast had, by where its takes began."""
    if request.plan.source.is_duet:
        return [Role(), Role()]
    home, height = request.directions.home, request.plan.source.anatomy.height
    starts = [request.base.update.performance.root[0]] if request.base else []
    starts += [take.performed().root[0] for take in takes]
    return roles_of(floor.as_complex(np.nan_to_num(starts)) / height, home.facing if home else 0)


def _member(
    scene: Scene,
    lead: Request,
    sources: CastSources,
    rig: Object,
    role: Role,
    directions: Directions | None,
    old: Take | None,
    flips: tuple[bool, ...],
) -> Member:
    setup, frames = setup_of(rig), lead.frames
    source = reading.travelling(sources.of(rig), sources.settings, lead.directions)
    earlier = Earlier(old, source) if old else None
    if directions is None:
        assert earlier
        directions = earlier.directions.reframed(earlier.take.frames, frames)
        directions = replace(directions, has_left=lead.directions.has_left)
    else:
        directions = squared(directions, rig, source, object_of(sources.settings), lead.plan.source)
    clips, own = Clips(rig, source), {}
    for number, clip in enumerate(lead.plan.clips):
        original = by_uid(clip.action_uid)
        assert isinstance(original, Action)
        action = sources.action_for(rig, original)
        for flipped in flips[: 1 + role.is_across]:
            own[number, flipped] = recast(clip, action, flipped, clips)
    way = directions.trajectory(source, frames.start)
    problem = replace(lead.problem, pins=(), decided=(), trajectory=way, is_partial=False)
    layering = setup if lead.is_from_panel or not old else old.settings
    layers = LayerReader(scene, layering, source, frames, problem.settings.loop)
    plan = replace(
        lead.plan,
        source=source,
        bones=None,
        undoing=undoing(rig, source.anatomy.layout, frames, setup.rest_values()),
        layers=layers.read(),
    )
    plan = clips.planned(plan, problem)
    settings = lead.settings | snapshot(setup, OWN[:-1]) | layers.snapshot() | LEADS_ALONE
    settings["baked"] = settings["baked"] | {"mode": "AUTO"}
    request = Request(
        owners=tuple(owner.session_uid for owner in owners_of(rig)),
        plan=plan,
        frames=frames,
        name=rig.name,
        settings=settings,
        pins=[],
        directions=directions,
        inputs=digests.with_scene(earlier.inputs(plan) if earlier else lead.inputs, plan),
        into=lead.into,
        is_cast=True,
    )
    if not (old and earlier):
        return Member(rig.name, request, role, own, [])
    remake = np.maximum(changes(request, earlier), _remake(lead, old))
    if directions.stored() != earlier.directions.stored() and frames == old.frames:
        remake = np.maximum(remake, Remake.ROOT)
    request = updating(request, earlier, remake)
    return Member(rig.name, request, role, own, shares_of(old), old.shares_edits)


def _remake(lead: Request, take: Take) -> Array:
    """How much of each frame a take makes again as its lead does: at once, and after its lag."""
    assert lead.base
    remake, by = lead.base.update.remake.copy(), take.frame_start - lead.frames.start
    for share in shares_of(take):
        rows = np.arange(share.start + by, share.stop + by).clip(0, len(remake) - 1)
        remake[rows] = np.maximum(remake[rows], lead.base.update.remake[(rows - share.lag).clip(0)])
    if not (take.shares_edits or (remake == Remake.MOVES).all()):
        is_own = reframed(np.ones(len(take.frames), bool), take.frames, lead.frames, False)
        remake[is_own] = Remake.NOTHING
    return remake
