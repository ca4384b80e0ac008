"""A rig that takes clips of any skeleton. Plain arrays go in, and tracks come out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..body.flesh import Flesh
from ..body.map import BodyMap, read_body
from ..body.parts import parts_of, posed_parts
from ..errors import MammError
from ..maths import Array, rotations
from ..rig import Layout, Pose, Track
from ..rig.layout import LOCATION, ROTATION
from .actor import MOST_RISE, Actor, actor_of
from .controls import Controls, find_controls, own_controls
from .copying import copied
from .hull import hulls_of
from .keying import key_controls
from .pairing import Corrections, Pairing, pair
from .posing import posed
from .stance import UP, Stance

SAME_BUILD, NEAR_BUILD = 0.01, 0.04
"""In body heights, the mean miss of a clip that is copied: always, and if it cannot be paired."""
CLOSED = 1e-3
"""A clip whose last turns are this near its first is a cycle."""


@dataclass(frozen=True)
class Match:
    """One of a rig's bones, and the clip's bone that it took, if any."""

    bone: str
    part: str
    source: str


@dataclass(frozen=True)
class Retargeted:
    """Some clips of one skeleton, on a rig."""

    tracks: list[list[Track]]
    matches: list[Match]
    captured: list[Array] | None = None
    """For each clip of a person: (frames, 3, 3), its own hips and hands, by which a duet holds."""


@dataclass(frozen=True)
class Character:
    """What retargeting must know of a rig."""

    layout: Layout
    rest: Pose
    """One frame, in which the bones that no clip poses are as the user has them."""
    body: BodyMap | str
    """Its map, or why it has none."""
    controls: Controls | None
    """Those of a control rig."""
    fps: float

    def play(
        self, flesh: Flesh, clips: list[tuple[Pose, Array]], corrections: Corrections
    ) -> Retargeted:
        """Some poses of another rig, each with its world matrices, on this one. Or a refusal."""
        copies = [copied(flesh.skeleton, pose, self.layout.skeleton) for pose, _ in clips]
        miss = max(copy.miss if copy else np.inf for copy in copies)
        is_plain = not (corrections or self.controls or any(c and c.is_tipped for c in copies))
        if not (is_plain and miss < SAME_BUILD):
            try:
                pairing = self._paired(flesh, corrections)
            except MammError:
                if miss > NEAR_BUILD:
                    raise
            else:
                tracks = [self._retargeted(pairing, world) for _, world in clips]
                return Retargeted(tracks, _matches(pairing), _captured(pairing.theirs.body, clips))
        made, names = [copy for copy in copies if copy], self.layout.skeleton.names
        sources = {n: flesh.skeleton.names[other] for n, other in made[0].partners.items()}
        parts = (
            parts_of(self.body) if isinstance(self.body, BodyMap) else dict.fromkeys(sources, "")
        )
        return Retargeted(
            [self._tracks(copy.pose, list(sources), copy.placed) for copy in made],
            [Match(names[node], part, sources.get(node, "")) for node, part in parts.items()],
        )

    def _paired(self, flesh: Flesh, corrections: Corrections) -> Pairing:
        if isinstance(self.body, str):
            raise MammError(self.body)
        try:
            theirs = read_body(flesh)
        except MammError as error:
            raise MammError(f"its skeleton {error}") from error
        return pair(self.body, theirs, corrections)

    def _retargeted(self, pairing: Pairing, world: Array) -> list[Track]:
        actor, ours = actor_of(pairing.theirs, world, self.fps), pairing.ours
        frames = len(actor)
        laps = _lapped(actor)
        puppet = posed(pairing, laps or actor, hulls_of(ours))
        if laps:
            rows = slice(frames - 1, 2 * frames - 1)
            puppet.turns = {node: turns[rows] for node, turns in puppet.turns.items()}
            puppet.hips = puppet.hips[rows]
        controls, pose = self.controls, self.rest[np.zeros(frames, int)]
        controls = controls or own_controls(ours.body, set(puppet.turns))
        _level(ours.body.flesh, controls.carrier or ours.body.spine[0], pose)
        key_controls(puppet, _placing(ours, self.fps), controls, pose)
        return self._tracks(
            pose, *([[], []] if self.controls else [[*controls.follows], [*controls.placed]])
        )

    def _tracks(self, pose: Pose, turned: list[int], placed: list[int]) -> list[Track]:
        rest = self.rest[np.zeros(len(pose), int)]
        pose = replace(pose, extras=rest.extras, switches=rest.switches)
        for name in ("location", "rotation", "scale"):
            getattr(pose, name)[:, 0] = getattr(rest, name)[:, 0]
        keyed = self.layout.keyed.copy()
        keyed[turned, ROTATION], keyed[placed, LOCATION] = True, True
        return replace(self.layout, keyed=keyed).tracks(pose)


def character_of(
    layout: Layout,
    rest: Pose,
    flesh: Flesh,
    sides: dict[int, int],
    free: Array,
    evaluate: Callable[[Pose], Array],
    fps: float,
) -> Character:
    """Read a rig. `free` and `evaluate` are as `find_controls` has them."""
    try:
        body = read_body(flesh, sides)
    except MammError as error:
        return Character(layout, rest, f"the rig {error}", None, fps)
    bones = set(posed_parts(body))
    if not flesh.skeleton.swayed[list(bones)].any():
        return Character(layout, rest, body, None, fps)
    at_rest = rest[np.zeros(1, int)]
    is_free = free.any(1)
    at_rest.location[:, is_free], at_rest.scale[:, is_free] = 0, 1
    at_rest.rotation[:, is_free] = rotations.IDENTITY
    try:
        return Character(
            layout, rest, body, find_controls(body, bones, free, at_rest, evaluate), fps
        )
    except MammError as error:
        return Character(layout, rest, str(error), None, fps)


def _placing(stance: Stance, fps: float) -> Array:
    """Where a rig performs: where it rests or, if that is off the floor, as its own clip does."""
    flesh, placing = stance.body.flesh, stance.to_world.copy()
    unit, origin = rotations.length(placing[:3, 0]), flesh.world[0, 0, :3, 3]
    if not stance.body.stands or placing[2, 2] < unit / 2:
        placing[:3, :3], placing[:3, 3] = unit * np.eye(3), origin
    # A BVH rests with its hips at the origin.
    if len(flesh.world) > 1 and placing[2, 3] < origin[2] - MOST_RISE * unit:
        placing[:3, 3] += (actor_of(stance, flesh.world[1:], fps).floor * unit - placing[2, 3]) * UP
    return placing


def _level(flesh: Flesh, carrier: int, pose: Pose) -> None:
    """Put back a root that is left tilted. One that is moved or turned takes the clip along."""
    skeleton = flesh.skeleton
    for node in np.flatnonzero(skeleton.tree.above(np.array([carrier])))[1:].tolist():
        axis = rotations.rotate(
            rotations.from_matrix(flesh.world[0, node]), pose.rotation[0, node, 1:]
        )
        if rotations.length(axis[:2]) > CLOSED:
            pose.location[:, node], pose.rotation[:, node] = 0, rotations.IDENTITY


def _lapped(actor: Actor) -> Actor | None:
    """Three laps of a cycle, of which the middle one still closes once its feet are planted."""
    turns, at = actor.turns[actor.stance.body.flesh.bones], actor.at
    if (
        len(actor) < 3
        or np.abs(rotations.near(turns[:, 0], turns[:, -1]) - turns[:, -1]).max() > CLOSED
    ):
        return None
    laps, rows = np.divmod(np.arange(3 * len(actor) - 2), len(actor) - 1)
    travel = np.diff(at[actor.stance.body.spine[0], [0, -1]], axis=0)
    return replace(actor, turns=actor.turns[:, rows], at=at[:, rows] + (laps[:, None] - 1) * travel)


def _captured(body: BodyMap, clips: list[tuple[Pose, Array]]) -> list[Array] | None:
    if not body.is_person:
        return None
    joints = [body.spine[0], *(arm.foot[:2][-1] for arm in body.limbs[2:])]
    return [body.flesh.joints_in(world)[:, joints] for _, world in clips]


def _matches(pairing: Pairing) -> list[Match]:
    ours, theirs = pairing.ours.body, pairing.theirs.body.flesh
    links = {node: link for node, link in pairing.links.items() if node not in pairing.left_out}
    sources = {n: theirs.skeleton.names[theirs.bone_at(link.nearest)] for n, link in links.items()}
    return [
        Match(ours.flesh.skeleton.names[node], part, sources.get(node, ""))
        for node, part in parts_of(ours).items()
        if part != "control" or ours.flesh.skeleton.deform[node]
    ]
