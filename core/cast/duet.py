"""Makes two bodies that were captured together one clip, under one root between them.

The solver and the transitions see both bodies' joints, so a cut must suit both and their placing.
Each body keeps its own frames, as seen from that root, and so its own feet.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..body.source import Source
from ..errors import MammError
from ..maths import Array, cubic, ease, floor, heading, linear, rotations, smooth
from ..memo import digest
from ..model import RATE, Motion
from ..rig import Frames, Table

TURN_SECONDS = 0.25
"""The blur of the way from one body to the other, which is the way that the pair faces."""
HOLD = (0.1, 0.16)
"""In body heights: hands that are nearer than the first hold, and beyond the second have let go."""
GRIP_SECONDS = 0.1
"""The blur of a hand's way to a hold, on a body of another build."""


@dataclass(frozen=True)
class Dancer:
    """One of a pair."""

    source: Source
    hands: tuple[int, ...]
    """The left one and the right one, among its motions' joints, if it has them."""
    captured: dict[int, Array]
    """By a retargeted action: (frames, 3, 3), its actor's hips and hands, in the actor's world."""


@dataclass(frozen=True)
class _Part:
    """A dancer in some frames of one clip. Lengths are Blender's."""

    frames: Frames
    root: Array
    joints: Array
    """In the world, in each frame."""
    contacts: Array
    captured: Array | None


def paired(lead: Dancer, partner: Dancer, partners: dict[int, int], shortest: int) -> list[Source]:
    """The source of each. `partners` has the partner's action for each of the lead's."""
    pair, height, fps = (lead, partner), lead.source.anatomy.height, lead.source.anatomy.fps
    tables, found = [dancer.source.table.clips() for dancer in pair], []
    for i, a in enumerate(lead.source.clips):
        for j, b in enumerate(partner.source.clips):
            first, last = max(a.first, b.first), min(a.last, b.last)
            if b.action_uid != partners[a.action_uid] or a.mirrored or b.mirrored or last <= first:
                continue
            is_cycle = bool(a.period) and (a.first, a.period) == (b.first, b.period)
            count = min(len(tables[0][i]), len(tables[1][j])) if is_cycle else last + 1 - first
            weight = a.weight * ((count - 1) * RATE / fps >= shortest)
            own, period = last + 1 - first, a.period * is_cycle
            clips = [
                replace(c, first=first, count=own, period=period, weight=weight) for c in (a, b)
            ]
            parts = [
                _part(dancer, number, frames[number], first, count)
                for dancer, number, frames in zip(pair, (i, j), tables, strict=True)
            ]
            found.append((clips, _replaced(parts, pair)))
    if not any(clips[0].weight for clips, _ in found):
        raise MammError(
            "The partners' clips have too few unbroken frames in common. Choose others."
        )
    found.sort(key=lambda clip: not clip[0][0].weight)
    roots = [_root_between(parts, fps) for _, parts in found]
    importance = np.concatenate([d.source.motions[0].importance / _total(d) for d in pair])
    motions, holds = [], []
    for (clips, parts), root in zip(found, roots, strict=True):
        rows = np.arange(0, len(root) - 1 + 1e-6, fps / RATE)
        joints = floor.to_root(root, np.hstack([part.joints for part in parts])) / height
        motions.append(
            Motion(
                cubic(joints, rows).astype(np.float32),
                cubic(floor.between(root[0], root) / (height, height, 1), rows),
                importance,
                linear(np.hstack([part.contacts for part in parts]), rows),
                np.zeros(len(rows), int),
                clips[0].weight,
                clips[0].period / fps,
                partner=parts[0].joints.shape[1],
            )
        )
        holds.append(_holds(parts, pair, root))
    placing = np.linalg.inv(lead.source.anchor) @ partner.source.anchor
    return [
        replace(
            dancer.source,
            clips=tuple(clips[side] for clips, _ in found),
            motions=tuple(motions),
            table=Table([_seen(p[side], r) for (_, p), r in zip(found, roots, strict=True)], fps),
            roots=tuple(roots),
            start=heading.setting_off(roots[0], fps),
            travels=lead.source.travels or partner.source.travels,
            digest=digest(lead.source.digest, partner.source.digest, placing.round(4) + 0, side),
            holds=tuple(both[:, side] for both in holds),
        )
        for side, dancer in enumerate(pair)
    ]


def _total(dancer: Dancer) -> float:
    return float(dancer.source.motions[0].importance.sum())


def _part(dancer: Dancer, number: int, frames: Frames, first: int, count: int) -> _Part:
    source = dancer.source
    clip, motion, anatomy = source.clips[number], source.motions[number], source.anatomy
    rows = first - clip.first + np.arange(count)
    root, samples = source.roots[number][rows], rows * RATE / anatomy.fps
    joints = floor.to_world(root, cubic(motion.joints, samples).astype(float) * anatomy.height)
    captured = dancer.captured.get(clip.action_uid)
    if captured is not None:
        captured = captured.take(
            round(first - clip.version.first) + np.arange(count), 0, mode="clip"
        )
    own = Frames(**{name: values[rows] for name, values in vars(frames).items()})
    return _Part(own, root, joints, linear(motion.contacts, samples), captured)


def _replaced(parts: list[_Part], pair: tuple[Dancer, Dancer]) -> list[_Part]:
    """Retargeted bodies, put back as their actors stood to each other, at one scale.

    Retargeting turns, shifts and scales each clip by itself. A fit of hips and hands finds how.
    """
    fits = []
    for part, dancer in zip(parts, pair, strict=True):
        if part.captured is None or not dancer.hands:
            return [replace(part, captured=None) for part in parts]
        ours = np.c_[floor.as_complex(part.root), floor.as_complex(part.joints[:, dancer.hands])]
        theirs = floor.as_complex(part.captured)
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        fits.append(np.vdot(theirs, ours) / np.vdot(theirs, theirs))
    scale = np.sqrt(abs(fits[0] * fits[1])) * np.exp(1j * np.angle(fits[0]))
    assert parts[0].captured is not None
    origin = (
        floor.as_complex(parts[0].root) - scale * floor.as_complex(parts[0].captured[:, 0])
    ).mean()
    moved = []
    for part, fit, dancer in zip(parts, fits, pair, strict=True):
        assert part.captured is not None
        turn, flat = np.angle(scale / fit), origin + scale * floor.as_complex(part.captured)
        place = floor.as_complex(part.root) * np.exp(1j * turn)
        place += smooth(flat[:, 0] - place, dancer.source.anatomy.fps)
        root = floor.placement(place, part.root[:, 2] + turn)
        joints = floor.to_world(root, floor.to_root(part.root, part.joints))
        captured = np.stack([flat.real, flat.imag, abs(scale) * part.captured[..., 2]], -1)
        moved.append(replace(part, root=root, joints=joints, captured=captured))
    return moved


def _root_between(parts: list[_Part], fps: float) -> Array:
    ours, theirs = (floor.as_complex(part.root) for part in parts)
    facing = np.unwrap(np.angle(smooth(theirs - ours, TURN_SECONDS * fps)))
    return floor.placement((ours + theirs) / 2, facing)


def _seen(part: _Part, root: Array) -> Frames:
    """A body's frames, as seen from the pair's root."""
    move, frames = floor.between(root, part.root), part.frames
    facing = rotations.about(rotations.UP, move[:, 2:])
    return replace(
        frames,
        **{name: floor.to_world(move, getattr(frames, name)) for name in ("at", "points", "hips")},
        turn=rotations.product(facing, frames.turn).astype(frames.turn.dtype),
        slide=floor.to_world(move * (0, 0, 1), frames.slide),
    )


def _holds(parts: list[_Part], pair: tuple[Dancer, Dancer], root: Array) -> Array:
    """(frames, 2 bodies, 2 hands, 4): where each hand belongs, and how firmly it holds another."""
    holds = np.zeros((len(root), 2, 2, 4))
    if not all(dancer.hands for dancer in pair):
        return holds
    anatomy = pair[0].source.anatomy
    hands = np.stack([p.joints[:, d.hands] for p, d in zip(parts, pair, strict=True)], 1)
    truth = [
        own if p.captured is None else p.captured[:, 1:]
        for p, own in zip(parts, hands.swapaxes(0, 1), strict=True)
    ]
    true_gap, gap = (
        truth[1][:, None] - truth[0][:, :, None],
        hands[:, 1, None] - hands[:, 0, :, None],
    )
    grip = 1 - ease(rotations.length(true_gap) / anatomy.height, *HOLD)
    for side, (axis, sign) in enumerate(((2, 0.5), (1, -0.5))):
        firmest = grip.max(axis)
        pull = (grip[..., None] * (gap - true_gap)).sum(axis) / (grip.sum(axis)[..., None] + 1e-9)
        pull = smooth(pull * firmest[..., None], GRIP_SECONDS * anatomy.fps)
        holds[:, side, :, :3] = floor.to_root(root, hands[:, side] + sign * pull)
        holds[:, side, :, 3] = smooth(firmest, GRIP_SECONDS * anatomy.fps).clip(0, 1)
    return holds
