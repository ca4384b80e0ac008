"""Lays clips, looks and reaches over a finished pose, each on some bones and for some frames.

They come after the feet are planted, and by default touch nothing that moves a leg. A rig's
constraints have their say, so each step asks where the bones then are.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..body.source import Source
from ..body.upper import Evaluate, UpperBody
from ..maths import Array, cubic, ease, envelope, floor, rotations, runs, smooth
from ..model import Samples
from ..rig import Pose
from . import aiming, placing
from .aiming import Posing
from .notices import Notice

STRIDE_SECONDS = 0.25
"""The blur that takes a stride's swing out of the way that a clip faces."""
LET_GO = (0.1, 0.2)
"""In body heights: a hand whose two moves have it this far from their mean lets go meanwhile.
A straight line from one to the other might pass through its own shoulder."""


@dataclass(frozen=True)
class Layer:
    """What every kind has."""

    name: str
    frames: range
    """On the timeline."""
    weight: Array
    """For each of those, with its fades."""


@dataclass(frozen=True)
class ClipLayer(Layer):
    """A clip that plays on some nodes."""

    clip: Source
    samples: Samples
    nodes: Array


@dataclass(frozen=True)
class Reach(Layer):
    """A hand goes to a point in each frame."""

    points: Array
    arm: int | None
    """Its number, or None for the one that is nearer."""


@dataclass(frozen=True)
class Hold(Layer):
    """A hand keeps to a partner's, by its end, and with no lean."""

    points: Array
    arm: int


@dataclass(frozen=True)
class Look(Layer):
    """The head turns to a point in each frame."""

    points: Array


@dataclass(frozen=True)
class Layers:
    """A take's layers, and the body that they work on."""

    layers: tuple[Layer, ...]
    body: UpperBody
    evaluate: Evaluate


def weights(count: int, fade_in: int, fade_out: int, weight: float) -> Array:
    """For each of a layer's frames. Fades that would meet are shortened in proportion."""
    share, rows = min(count / max(fade_in + fade_out, 1), 1), np.arange(1, count + 1)
    rising, falling = (ease(rows / (share * fade + 1)) for fade in (fade_in, fade_out))
    return weight * np.minimum(rising, falling[::-1])


def holding(
    source: Source, body: UpperBody, samples: Samples, root: Array, rise: Array, start: int
) -> list[Hold]:
    """A duet's holds in some frames. Mixed rotations would part hands, and mixed places do not."""
    if not (source.is_duet and body.arms):
        return []
    anatomy, each = source.anatomy, np.zeros((*samples.clip.shape, 2, 4))
    for number in np.unique(samples.clip):
        here = samples.clip == number
        each[here] = cubic(source.holds[number], samples.time[here] * anatomy.fps)
    mixed, share = np.einsum("fs,fshc->fhc", samples.weight, each), samples.weight[..., None]
    strays = (rotations.length(each[..., :3] - mixed[:, None, :, :3]) * share).sum(1)
    for arm, loose in enumerate(ease(strays / anatomy.height, *LET_GO).T):
        mixed[:, arm, 3] *= 1 - envelope(loose, STRIDE_SECONDS * anatomy.fps, 0.5)
    points = floor.to_world(root, mixed[..., :3]) + rise[:, None, None] * rotations.UP
    return [
        Hold("", range(start + a, start + b), mixed[a:b, arm, 3].clip(0, 1), points[a:b, arm], arm)
        for arm in range(2)
        for a, b in runs(mixed[:, arm, 3] > 1e-3)
    ]


def lay_over(source: Source, over: Layers, pose: Pose, root: Array, start: int) -> list[Notice]:
    """Change a pose in place. Its first frame is `start`. Gives what could not be done."""
    root = np.c_[root[:, :2], smooth(root[:, 2], STRIDE_SECONDS * source.anatomy.fps)]
    kinds, found = [Hold, ClipLayer, Reach, Look], []
    # A lean moves the head, so looks come last.
    for layer in sorted(over.layers, key=lambda layer: kinds.index(type(layer))):
        first, stop = max(layer.frames.start, start), min(layer.frames.stop, start + len(pose))
        if first >= stop:
            continue
        rows, own = (slice(first - at, stop - at) for at in (start, layer.frames.start))
        posing = Posing(source.anatomy.layout.skeleton, pose[rows], over.evaluate)
        weight, missed, what = layer.weight[own], np.zeros(0, bool), ("", "")
        if isinstance(layer, ClipLayer):
            _play(posing, over.body, layer, layer.samples[own], root[rows], weight)
        elif isinstance(layer, Hold):
            arm = over.body.arms[layer.arm]
            end = arm.palm[0], posing.skeleton.length[arm.palm[0]] * np.array([0, 1, 0])
            aiming.put_hand(posing, replace(arm, palm=end), layer.points[own], weight)
        elif isinstance(layer, Reach):
            missed = aiming.reach(
                posing, over.body, layer.arm, layer.points[own], weight, source.anatomy.height
            )
            what = f'The hand cannot get to "{layer.name}"', "Bring the body nearer to it."
        elif isinstance(layer, Look):
            missed = aiming.look(posing, over.body, layer.points[own], weight)
            what = f'The head cannot turn to "{layer.name}"', "Turn the body with Keep Facing."
        found += [Notice(*what, tuple(runs(missed))).shifted(rows.start)] * bool(missed.any())
    return found


def _play(
    posing: Posing, body: UpperBody, layer: ClipLayer, samples: Samples, root: Array, weight: Array
) -> None:
    """Mix a clip in. Its chest faces as the clip has it, whatever the pelvis does under it."""
    clip, pose, nodes = layer.clip, posing.pose, layer.nodes
    own = placing.placed(clip, clip.table.mix(samples), root, np.zeros(len(root)), False)
    theirs, under = posing.evaluate(own).astype(float), posing.world
    layout, share = clip.anatomy.layout, weight[:, None, None]
    carriers = np.intersect1d(nodes, clip.anatomy.carriers.nodes)
    local = np.setdiff1d(nodes, carriers)
    for ours, given in ((pose.location, own.location), (pose.scale, own.scale)):
        ours[:, local] += share * (given[:, local] - ours[:, local])
    pose.rotation[:, local] = _toward(pose.rotation[:, local], own.rotation[:, local], weight)
    extras, switches = (
        np.isin([c.node for c in cs], nodes) for cs in (layout.extras, layout.switches)
    )
    pose.extras[:, extras] += weight[:, None] * (own.extras - pose.extras)[:, extras]
    pose.switches[:] = np.where(switches & (weight[:, None] > 0.5), own.switches, pose.switches)
    posing.changed()

    anchor = body.chest or int(clip.anatomy.body[0])
    if spine := [control for control in body.spine if control in local]:
        wanted = _turned(under[:, [anchor]], theirs[:, [anchor]], weight)[:, 0]
        for _ in range(posing.rounds):
            now = rotations.from_matrix(posing.world[:, anchor])
            posing.bend(spine, rotations.between(now, wanted))
    if len(carriers):  # IK targets stand on the floor, and have to go with the chest.
        theirs[..., :3, 3] += (posing.world - theirs)[:, [anchor]][..., :3, 3]
        under, theirs = under[:, carriers], theirs[:, carriers]
        at = under[..., :3, 3] + share * (theirs - under)[..., :3, 3]
        posing.place(carriers, at, _turned(under, theirs, weight))


def _turned(ours: Array, theirs: Array, weight: Array) -> Array:
    return _toward(rotations.from_matrix(ours), rotations.from_matrix(theirs), weight)


def _toward(ours: Array, theirs: Array, weight: Array) -> Array:
    """Rotations (frames, nodes, 4), a share of the way to others. The way round never changes."""
    change = rotations.continuous(rotations.between(ours, theirs))
    turn = rotations.to_axis_angle(change * np.copysign(1, change[..., :1].sum(0)))
    return rotations.product(rotations.about(turn[..., 1:], turn[..., 0] * weight[:, None]), ours)
