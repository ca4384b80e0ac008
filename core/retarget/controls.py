"""Finds the controls that pose a rig's body, and how the rig carries each of them.

Blender alone knows what constraints do, and is slow. So each control is nudged once, and what
answers is noted. From that, any number of frames are keyed with no more help from Blender.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..body.map import BodyMap, Member
from ..errors import MammError
from ..maths import Array, rotations
from ..rig import Pose, Skeleton

TURN, PUSH = 0.1, 0.01
"""The size of a nudge, in radians and as a share of the body's size."""
ASKEW = np.array([0.6, 0.48, 0.64])
"""A direction that no rig is built along."""
WHOLLY, AT_ALL = 0.1, 0.02
"""As shares of a nudge: a bone that misses it by less follows it, and one that moves less stays."""
FOLDS = np.array([0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.87, 0.92, 0.96, 0.98, 0.99, 1, 1.02])
"""The shares of its length at which a limb's stretch is measured."""
FAINTLY = 0.001
"""Likewise, how far a pole that lies a leg's length away swings a knee that is nearly straight."""
HELD = 0.4
"""Likewise, how far the end of a limb may stray while its knee is swung: IK is not exact."""


@dataclass(frozen=True)
class Carrying:
    """How constraints move the space of a bone."""

    base: int
    """The node that carries it."""
    shares: dict[int, float]
    """Of some controls' own turns, which it takes beside its base's."""
    aim: int | None = None
    """The limb at whose end it points instead."""


@dataclass(frozen=True)
class Stretch:
    """The scales that undo the stretch of a limb. Blender's IK shortens one that it bends."""

    limb: int
    reaches: Array
    """From its top to its third joint, rising."""
    scales: Array


@dataclass(frozen=True)
class Controls:
    """The bones to key."""

    follows: dict[int, int]
    """For each control, the bone of the body that it goes with."""
    placed: set[int]
    """Those that are moved, as well as turned."""
    carrier: int = 0
    """The one that carries the trunk, if that is none of the body's own."""
    pelvis: int = 0
    """The one that then holds the pelvis."""
    poles: dict[int, int] = field(default_factory=dict)
    """For each that turns a knee or an elbow about its limb, that limb's number."""
    carrying: dict[int, Carrying] = field(default_factory=dict)
    stretches: dict[int, Stretch] = field(default_factory=dict)
    """For the first bone of each IK chain that stretches."""


@dataclass(frozen=True)
class _Answers:
    """What nudging each of some controls did to every node, in shares of the nudge.

    Arrays are (controls, nodes).
    """

    controls: Array
    turned: Array
    """By its turn, about the same axis."""
    turns_with: Array
    """Whether a node pointed as that turn would have it. Its twist may be another's."""
    moves_with: Array
    """Whether a node took all of its push."""
    swung: Array
    """How far its push turned a node."""
    shifted: Array
    """(2, controls, nodes): how far a node's head was moved by its turn, and by its push."""

    @property
    def carried(self) -> Array:
        """How many nodes each control carries."""
        return self.moves_with.sum(1)


def own_controls(body: BodyMap, bones: set[int]) -> Controls:
    """Those of a rig whose bones go where their keys put them."""
    flesh, skeleton = body.flesh, body.flesh.skeleton
    nodes = {node for bone in bones for node in flesh.above(bone)}
    loose = [n for n in flesh.bones.tolist() if flesh.parent[n] != skeleton.parent[n]]
    placed = {*flesh.bones[:1].tolist(), *loose}
    follows = {node: node for node in nodes | placed}
    # Skin that is weighted to a root would be left behind.
    for root in flesh.roots[flesh.skin.weighted[flesh.roots]].tolist():
        follows[root] = body.spine[0]
        placed.add(root)
    # A connected bone cannot be moved, so its parent takes the travel.
    for node in [node for node in placed if skeleton.connected[node]]:
        while skeleton.connected[node]:
            node = int(skeleton.parent[node])
            follows.setdefault(node, body.spine[0])
        placed.add(node)
    return Controls(follows, placed)


def find_controls(
    body: BodyMap, bones: set[int], free: Array, rest: Pose, evaluate: Callable[[Pose], Array]
) -> Controls:
    """Those of a control rig. `free` (nodes, 6) says how each may be moved and turned by hand."""
    skeleton, answers = body.flesh.skeleton, _nudged(body, free, rest, evaluate)
    controls, follows, poles = answers.controls, dict[int, int](), dict[int, int]()
    bent, targets, chains = set[int](), dict[int, int](), list[int]()
    for number, limb in enumerate(body.limbs):
        if found := _target(body, answers, limb):
            targets[number], end = found
            follows[int(controls[found[0]])] = end
            bent |= set(limb.joints[:2])
            found_poles = [c for c in _poles(skeleton, answers, limb, end) if c not in limb.line]
            poles |= dict.fromkeys(found_poles[:1], number)
            # With no pole, IK bends a knee from where its own keys have it.
            chains += [j for j in limb.joints[:-1] if free[j, 3:].any() and not found_poles]
    placed = {c for c, n in poles.items() if not _lies_on(skeleton, c, body.limbs[n].joints[0])}
    placed |= set(follows)
    follows |= {bone: bone for bone in chains}
    carries = answers.moves_with[:, [body.spine[0], body.spine[-1]]].all(1)
    if not carries.any():
        raise _uncontrolled(skeleton, body.spine[0])
    carrier = int(controls[np.where(carries, answers.carried, np.inf).argmin()])
    may_own = free[controls][:, [3, 5]].any(1) & ~np.isin(controls, [*follows, *poles])
    owners = _owners(body, answers, may_own & (~carries | (controls == carrier)), bones - bent)
    follows |= {c: bone for c, bone in owners.items() if c != carrier or bone == body.spine[0]}
    for bone in {j for limb in body.limbs for j in limb.joints[:2]} - bent - set(follows.values()):
        raise _uncontrolled(skeleton, bone)
    pelvis = max((c for c, bone in follows.items() if bone == body.spine[0]), default=carrier)
    is_keyed = np.isin(controls, [*follows, *poles, carrier])
    # The first bone of an IK chain counts as driven, but its keys still act on it.
    stretches = _stretches(body, answers, targets, rest, evaluate)
    driven = set(np.flatnonzero(skeleton.driven).tolist()) - {*poles, *stretches, *chains}
    carrying = {node: _carrying(skeleton, answers, node, is_keyed, targets) for node in driven}
    return Controls(follows, placed | {carrier}, carrier, pelvis, poles, carrying, stretches)


def _target(body: BodyMap, answers: _Answers, limb: Member) -> tuple[int, int] | None:
    """The row of a limb's IK target, if it is in IK, and the bone that goes with that."""
    top, ends = limb.joints[0], [body.flesh.bone_at(joint) for joint in limb.foot[:3]]
    # A push on it turns the limb, and leaves its top where it is.
    pulls = (answers.swung[:, top] > AT_ALL) & (answers.shifted[1, :, top] < WHOLLY)
    takes = answers.moves_with[:, ends] | (len(limb.foot) < 2)
    if not (reaches := pulls & takes.any(1)).any():
        return None
    row = int(np.where(reaches, answers.carried, -1).argmax())
    return row, ends[int(takes[row].argmax())]


def _poles(skeleton: Skeleton, answers: _Answers, limb: Member, end: int) -> list[int]:
    """The controls that swing a knee about its leg: by a push, and then by a turn at the hip."""
    (top, knee), controls = limb.joints[:2], answers.controls
    swivels = (answers.shifted[:, :, [top, end]] < HELD).all(2) & (
        answers.shifted[:, :, knee] > FAINTLY
    )
    pushed = swivels[1] & (answers.swung[:, knee] > FAINTLY) & ~answers.moves_with[:, knee]
    # A foot's own controls move the knee too, as they roll it.
    pushed &= answers.shifted[0, :, knee] < FAINTLY
    turned = swivels[0] & _lies_on(skeleton, controls, top) & (answers.turned[:, knee] > 0.5)
    return [*controls[pushed].tolist(), *controls[turned].tolist()]


def _uncontrolled(skeleton: Skeleton, bone: int) -> MammError:
    return MammError(
        f'none of the rig\'s controls moves "{skeleton.names[bone]}" by itself, as when a limb is '
        "locked, or between IK and FK"
    )


def _lies_on(skeleton: Skeleton, node: int | Array, other: int) -> Array:
    gap = rotations.length(skeleton.rest[node, :3, 3] - skeleton.rest[other, :3, 3])
    return np.asarray(gap < 1e-3 * skeleton.size)


def _nudged(body: BodyMap, free: Array, rest: Pose, evaluate: Callable[[Pose], Array]) -> _Answers:
    skeleton, nodes = body.flesh.skeleton, np.arange(len(free))
    is_tried = free.any(1)
    for head in body.neck[-1:]:  # A face has many controls, and none of them poses the body.
        is_on = _lies_on(skeleton, nodes, head)
        is_tried &= is_on | ~skeleton.tree.under(nodes[is_on & (nodes > 0)])
    controls, heads = nodes[is_tried], skeleton.rest[:, :3, 3]
    count, rows = len(controls), np.arange(len(controls))
    pose = rest[np.zeros(2 * count + 1, int)]
    pose.rotation[1 + rows, controls] = rotations.about(
        rotations.unit(ASKEW * free[controls, 3:]), np.full(count, TURN)
    )
    # A push toward the body's middle is one that an outstretched limb can follow.
    ways = rotations.unit(heads[list(body.spine)].mean(0) - heads[controls]) + 0.5 * ASKEW
    pushes = np.einsum("nij,ni->nj", skeleton.rest[controls, :3, :3], rotations.unit(ways))
    pushes = np.einsum("ni,nij->nj", pushes, skeleton.location_axes[controls])
    pose.location[1 + count + rows, controls] = PUSH * body.flesh.size * pushes * free[controls, :3]
    world = evaluate(pose).astype(float)
    axes = rotations.from_matrix(world)
    turns = (
        rotations.near(rotations.between(axes[0], axes[1:]), rotations.IDENTITY)[..., 1:] * 2 / TURN
    )
    moves = (world[1:, :, :3, 3] - world[0, :, :3, 3]) / (PUSH * body.flesh.world_size)
    own_turn, own_move = turns[rows, controls, None], moves[count + rows, controls, None]
    is_turned, is_moved = (rotations.length(own) > 0.5 for own in (own_turn, own_move))
    obeys = (is_turned | is_moved)[:, 0]
    misses, along = turns[:count] - own_turn, rotations.unit(world[0, :, :3, 1])
    is_stirred = is_turned & (rotations.length(turns[:count]) > 0.5)
    return _Answers(
        controls[obeys],
        turned=(rotations.dot(turns[:count], rotations.unit(own_turn))[..., 0] * is_turned)[obeys],
        turns_with=((rotations.length(np.cross(misses, along)) < WHOLLY) & is_stirred)[obeys],
        moves_with=((rotations.length(moves[count:] - own_move) < WHOLLY) & is_moved)[obeys],
        swung=rotations.length(turns[count:])[obeys],
        shifted=rotations.length(moves).reshape(2, count, -1)[:, obeys],
    )


def _owners(body: BodyMap, answers: _Answers, rows: Array, among: set[int]) -> dict[int, int]:
    """For each control that turns a bone which no lesser control turns, the nearest such bone."""
    bones, heads, owners = np.array(sorted(among)), body.flesh.skeleton.rest[:, :3, 3], {}
    sets = answers.turns_with[rows][:, bones]
    # A control that cups a hand turns one finger wholly, but the others by a part.
    drags = (np.abs(answers.turned[rows][:, bones]) > 2 * WHOLLY) & ~sets
    drags = drags[:, ~np.isin(bones, [*body.spine, *body.neck])].any(1)
    for control, turned, does_drag in zip(
        answers.controls[rows].tolist(), sets, drags, strict=True
    ):
        is_within = ~(sets & ~turned).any(1)
        is_lesser = is_within & ((sets.sum(1) < turned.sum()) | (does_drag & ~drags))
        if len(own := bones[turned & ~sets[is_lesser].any(0)]):
            owners[control] = int(own[rotations.length(heads[own] - heads[control]).argmin()])
    return owners


def _stretches(
    body: BodyMap,
    answers: _Answers,
    targets: dict[int, int],
    rest: Pose,
    evaluate: Callable[[Pose], Array],
) -> dict[int, Stretch]:
    """Fold each IK limb by steps, and see how long it then is."""
    flesh, skeleton, found = body.flesh, body.flesh.skeleton, {}
    pose, at = rest[np.zeros(len(FOLDS), int)], flesh.joints_in(skeleton.rest)
    for number, row in targets.items():
        places, target = at[list(body.limbs[number].joints[:3])], answers.controls[row]
        chord, length = places[2] - places[0], rotations.length(np.diff(places, axis=0)).sum()
        moves = np.outer(FOLDS * length, rotations.unit(chord)) - chord
        pose.location[:, target] = (
            moves @ skeleton.rest[target, :3, :3] @ skeleton.location_axes[target]
        )
    seen = flesh.joints_in(evaluate(pose)) * flesh.size / flesh.world_size
    for number, row in targets.items():
        joints, controls = list(body.limbs[number].joints[:3]), answers.controls
        lengths = [
            rotations.length(np.diff(j[..., joints, :], axis=-2)).sum(-1) for j in (at, seen)
        ]
        scales, reaches = (
            lengths[0] / lengths[1],
            rotations.length(seen[:, joints[2]] - seen[:, joints[0]]),
        )
        is_first = _lies_on(skeleton, controls, joints[0]) & (answers.swung[row, controls] > AT_ALL)
        for control in controls[is_first & skeleton.driven[controls]][:1].tolist():
            if np.abs(scales - 1).max() > 1e-3:
                found[control] = Stretch(number, reaches * scales, scales)
    return found


def _carrying(
    skeleton: Skeleton, answers: _Answers, node: int, is_keyed: Array, targets: dict[int, int]
) -> Carrying:
    controls, parent = answers.controls, int(skeleton.parent[node])
    for number, row in targets.items():
        if answers.swung[row, node] > AT_ALL > answers.swung[row, parent]:
            return Carrying(parent, {}, number)
    # It rides on the nearest control above it that carries it, or else on the least of any.
    is_other = is_keyed & (controls != node)
    carries = answers.moves_with[:, node] & is_other
    ranks = np.where(skeleton.tree.holds(controls, node), -controls, answers.carried)
    base = int(controls[np.where(carries, ranks, np.inf).argmin()]) if carries.any() else 0
    shares = answers.turned[:, node] - answers.turned[:, base]
    counts = (np.abs(shares) > AT_ALL) & is_other
    return Carrying(
        base, dict(zip(controls[counts].tolist(), shares[counts].tolist(), strict=True))
    )
