"""Makes a request an update of a take. Every path that keeps any of a take comes through here."""

from dataclasses import replace

import numpy as np

from ..blender.write.ownership import Channel, HandKeys, Ownership
from ..core.bake.performance import Performance
from ..core.bake.update import Update
from ..core.edit import editing, transitions
from ..core.edit.diff import Remake, diff
from ..core.errors import MammError
from ..core.maths import Array, reframed, runs, widened
from ..core.model import Edit, Move, Pin, cropped
from .earlier import Earlier
from .inputs.clips import Clips
from .inputs.pins import can_reach
from .request import Base, Request

BAKED_FROM = "root", "plants", "keys", "ground", "layers", "actions"
HELD_SECONDS = 0.25
"""On each side of a hand key that places the body, the root stays where it was."""


def changes(request: Request, earlier: Earlier) -> Array:
    """A `Remake` for each of a request's frames, by how its inputs differ from a take's."""
    take, old = earlier.take, earlier.inputs(request.plan)
    new = replace(request.inputs, actions=earlier.versions)
    if not request.is_from_panel:  # What it searches, it asks for itself.
        new = replace(old, **{name: getattr(new, name) for name in BAKED_FROM})
    remake = diff(old, new, earlier.edit, request.problem.fps, take.settings.loop)
    return reframed(remake, take.frames, request.frames, Remake.MOVES)


def updating(
    request: Request, earlier: Earlier, remake: Array, edit: Edit | None = None
) -> Request:
    """The request to make a take's frames again so far, and keep the rest.

    With an `edit`, those are its moves. Otherwise the solver fills the frames whose moves change.
    """
    take, frames, plan = earlier.take, request.frames, request.plan
    locked = reframed(take.locked_frames(), take.frames, frames, False)
    is_afresh = request.into != "base" and not take.keeps_track
    if not take.moves:  # Blend's mixtures are not stored, so they cannot be baked again.
        remake = np.where(remake, Remake.MOVES, Remake.NOTHING)
    elif remake.all() and remake.max() < Remake.MOVES and is_afresh:
        remake = np.full_like(remake, Remake.ROOT)  # As a first bake would have it.
    remake = np.where(locked, np.minimum(remake, Remake.ROOT), remake)
    ownership = _ownership(request, earlier, remake)
    hand_keys = earlier.hand_keys(ownership)
    remake, kept_keys, lost = _around_hand_keys(request, earlier, remake, hand_keys)
    performance = Performance.blank(len(frames) + plan.problem.settings.loop, 0)
    if keeps_root := bool((remake < Remake.ROOT).any()):
        performance = earlier.performance(plan).reframed(take.frames, frames, take.settings.loop)
    notices = tuple(notice.shifted(take.frame_start - frames.start) for notice in take.warnings())
    base = Base(
        action=take.action.session_uid,
        update=Update(performance, notices, remake),
        played=earlier.played.reframed(take.frames, frames),
        locked=locked,
        keeps_track=keeps_root and (take.keeps_track or bool((remake >= Remake.ROOT).any())),
        ownership=ownership,
        hand_keys=hand_keys,
        kept_keys=kept_keys,
        lost=lost,
    )
    request = replace(request, base=base, edit=edit)
    return request if edit else _around_moves(request, earlier, base)


def _around_moves(request: Request, earlier: Earlier, base: Base) -> Request:
    """The request with the moves that stay: as its edit, or as what its problem has decided."""
    plan, problem, stays = request.plan, request.problem, base.update.remake < Remake.MOVES
    clips = Clips(earlier.rig, plan.source, plan.extras)
    by = request.frames.start - earlier.take.frame_start
    kept = editing.shifted(earlier.moves(clips, [(a + by, b + by) for a, b in runs(stays)]), -by)
    if not (stays.all() and request.frames == earlier.take.frames):
        kept = cropped(kept, runs(stays))
    request = replace(request, plan=clips.planned(plan, problem))
    if stays.all():
        return replace(request, edit=transitions.fitted(list(kept), request.problem))
    _check_pins(request, earlier, kept, clips)
    decided = sorted(cropped(problem.decided, runs(~stays)) + kept, key=lambda move: move.start)
    is_partial = bool((base.update.remake < Remake.ROOT).any())
    return request.changed(replace(request.problem, decided=tuple(decided), is_partial=is_partial))


def _check_pins(request: Request, earlier: Earlier, kept: tuple[Move, ...], clips: Clips) -> None:
    """Refuse a new pin in a locked move, or one with no time to get to the moves that stay."""
    assert request.base
    made_with = {pin.frame for pin in earlier.pins}
    for pin, asked in zip(request.problem.pins, request.pins, strict=True):
        name, frame = asked["name"], asked["frame"]
        if request.base.locked[pin.frame :][: pin.length].any() and frame not in made_with:
            raise MammError(
                f"The pin at frame {frame} lies in a locked move. Unlock it, or delete the pin."
            )
        for move in kept if request.base.update.remake[pin.frame] == Remake.MOVES else ():
            first, last = (
                Pin(move.start + n, move.clip, move.times[n]) for n in (0, len(move) - 1)
            )
            a, b = (last, pin) if move.start < pin.frame else (pin, first)
            apart = b.frame - a.frame - a.length + 1
            if apart < request.problem.fps and not can_reach(a, b, apart, clips):
                raise MammError(
                    f'The pin "{name}" is too near the frames that stay, whose pose differs. '
                    "Move it, or widen the range."
                )


def _ownership(request: Request, earlier: Earlier, remake: Array) -> Ownership:
    """What a take owns. Travel on its root bone claims that too, whoever has keyed it."""
    owned, source = earlier.ownership, request.plan.source
    root = source.anatomy.carriers.root
    if not (root and source.was_on_the_spot and (remake >= Remake.ROOT).all()):
        return owned
    cells = source.anatomy.layout.cells
    claimed = {at: Channel(1, 0, None) for at, (node, _) in cells.items() if node == root.node}
    return replace(owned, channels=claimed | owned.channels)


def _around_hand_keys(
    request: Request, earlier: Earlier, remake: Array, hand_keys: HandKeys
) -> tuple[Array, HandKeys, Array]:
    """What is made again, the hand keys that stay, and the frames of those that do not.

    A key stays with its move. One that places the body needs the root to stay there too.
    """
    anatomy, frames, own = request.plan.source.anatomy, request.frames, earlier.ownership.frames
    old, new = earlier.inputs(request.plan), request.inputs
    can_hold = (old.root, old.ground) == (new.root, new.ground)
    can_hold |= not request.is_from_panel and frames != earlier.take.frames
    kept, lost, held = {}, [np.zeros(0, int)], np.zeros(len(frames), bool)
    for address, keyed in hand_keys.items():
        rows = keyed - frames.start
        is_inside = (rows >= 0) & (rows < len(frames) + request.problem.settings.loop)
        rows, node = rows % len(frames), anatomy.layout.cells.get(address, (-1, 0))[0]
        places = node in anatomy.carriers.movers
        most = Remake.MOVES if can_hold or not places else Remake.KEYS
        stays = np.where(is_inside, remake[rows] < most, (keyed < own.start) | (keyed >= own.stop))
        held[rows[stays & is_inside]] |= places
        lost.append(keyed[~stays])
        if stays.any():
            kept[address] = keyed[stays]
    held = widened(held, round(HELD_SECONDS * anatomy.fps)) & (remake == Remake.ROOT)
    return np.where(held, Remake.PLANTS, remake), kept, np.unique(np.concatenate(lost))
