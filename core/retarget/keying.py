"""Works out the channels of a rig's controls that give its body a puppet's pose."""

from typing import NamedTuple

import numpy as np

from ..maths import Array, rotations
from ..rig import Pose
from .controls import Carrying, Controls
from .puppet import Puppet

IDLE = 1e-3
"""In radians: a control that others leave less than this to do is not keyed."""
STRAIGHT = 0.05
"""The sine of a bend under which a limb's own hinge says more of its plane than its joints do."""


class _Place(NamedTuple):
    """A node in each frame, in the armature's space: its turn from rest, and its head."""

    turn: Array
    at: Array


def key_controls(puppet: Puppet, placing: Array, controls: Controls, pose: Pose) -> None:
    """Set the controls' channels in a pose. `placing` puts the stance in the world."""
    keying = _Keying(puppet, placing, controls, np.zeros(3))
    if pelvis := controls.pelvis:
        # The trunk may bend about any point, so it is tried once, and moved by what it misses by.
        miss = keying.wanted(pelvis).at - keying.place(pelvis).at
        keying = _Keying(puppet, placing, controls, miss)
    skeleton = puppet.stance.body.flesh.skeleton
    for node in keying.keyed:
        axes, space = rotations.from_matrix(skeleton.rest[node]), keying.space(node)
        own = keying.own_turn(node)
        own = own if np.abs(own[:, 1:]).max() > IDLE / 2 else rotations.IDENTITY
        pose.rotation[:, node] = rotations.product(
            rotations.inverse(axes), rotations.product(own, axes)
        )
        back = rotations.inverse(rotations.product(space.turn, axes))
        moved = rotations.rotate(back, keying.place(node).at - space.at)
        pose.location[:, node] = moved @ skeleton.location_axes[node]
    for node, stretch in controls.stretches.items():
        reach = rotations.length(keying.chord(stretch.limb)[0])
        pose.scale[:, node] = np.interp(reach, stretch.reaches, stretch.scales)[:, None]


class _Keying:
    """The rig, as far as its controls go, with those posed."""

    def __init__(self, puppet: Puppet, placing: Array, controls: Controls, shift: Array) -> None:
        self._puppet, self._controls, self._shift = puppet, controls, shift
        self.keyed = sorted({*controls.follows, *controls.poles, *controls.placed})
        stance = puppet.stance
        self._flesh, self._heads = stance.body.flesh, stance.body.flesh.skeleton.rest[:, :3, 3]
        self._to_rig = np.linalg.inv(self._flesh.world[0, 0].astype(float)) @ placing
        self._facing = rotations.from_matrix(self._to_rig)
        still = _Place(np.tile(rotations.IDENTITY, (len(puppet.hips), 1)), 0 * puppet.hips)
        self._places, self._spaces = {0: still}, dict[int, _Place]()

    def place(self, node: int) -> _Place:
        """Where a node is."""
        if node not in self._places:
            if node in self.keyed:
                turn, at = self.wanted(node)
                at = at + self._shift * (node == self._controls.carrier)
                place = _Place(turn, at if node in self._controls.placed else self.space(node).at)
            elif node in self._controls.carrying and self._flesh.parent[node] >= 0:
                place = self._body(node)
            else:
                place = self.space(node)
            self._places[node] = place
        return self._places[node]

    def space(self, node: int) -> _Place:
        """Where a node would be with no keys of its own."""
        if node not in self._spaces:
            plain = Carrying(int(self._flesh.skeleton.parent[node]), {})
            carrying = self._controls.carrying.get(node, plain)
            turn, at = self._carried(self.place(carrying.base), carrying.base, node)
            # What it takes less of than its base does is undone, the last control first.
            for control, share in sorted(
                carrying.shares.items(), key=lambda s: s[0] * np.sign(s[1])
            ):
                turn = rotations.product(
                    turn, rotations.scaled(self.own_turn(control), np.array(share))
                )
            if carrying.aim is not None:
                chord, rest = self.chord(carrying.aim)
                turn = rotations.product(rotations.arc(rotations.rotate(turn, rest), chord), turn)
            self._spaces[node] = _Place(turn, at)
        return self._spaces[node]

    def own_turn(self, node: int) -> Array:
        """What a control's keys add to its space."""
        return rotations.product(rotations.inverse(self.space(node).turn), self.wanted_turn(node))

    def wanted_turn(self, node: int) -> Array:
        """How a control should be turned."""
        controls, spine = self._controls, self._puppet.stance.body.spine
        if node in controls.poles:
            return self._plane(controls.poles[node])
        if node in controls.follows:
            return self._turn(controls.follows[node])
        return rotations.mixed(self._turn(spine[0]), self._turn(spine[-1]), 0.5)

    def wanted(self, node: int) -> _Place:
        """Where a control should be."""
        controls, body = self._controls, self._puppet.stance.body
        turn = self.wanted_turn(node)
        if node not in controls.placed and node != controls.pelvis:
            return _Place(turn, self._places[0].at)
        bone = controls.follows.get(node, body.spine[0])
        bone = body.limbs[controls.poles[node]].joints[0] if node in controls.poles else bone
        return self._carried(_Place(turn, self._body(bone).at), bone, node)

    def _carried(self, place: _Place, base: int, node: int) -> _Place:
        offset = self._heads[node] - self._heads[base]
        return _Place(place.turn, place.at + rotations.rotate(place.turn, offset))

    def _turn(self, bone: int) -> Array:
        rest = rotations.from_matrix(self._flesh.skeleton.rest[bone])
        stood = rotations.between(rest, self._puppet.stance.axes[bone])
        return rotations.product(self._facing, rotations.product(self._puppet.turn(bone), stood))

    def _body(self, bone: int) -> _Place:
        return _Place(self._turn(bone), rotations.apply(self._to_rig, self._puppet.at(bone)))

    def _segments(self, number: int) -> tuple[Array, Array]:
        """A limb's first two segments, (2, frames, 3) as posed and (2, 3) at rest."""
        stance, joints = self._puppet.stance, self._puppet.stance.body.limbs[number].joints
        spans = np.diff(stance.at[list(joints[:3])], axis=0)
        posed = [
            rotations.rotate(self._puppet.turn(j), s) for j, s in zip(joints, spans, strict=False)
        ]
        rests = np.diff(self._flesh.joints_in(self._flesh.skeleton.rest)[list(joints[:3])], axis=0)
        return np.array(posed) @ self._to_rig[:3, :3].T, rests

    def chord(self, number: int) -> tuple[Array, Array]:
        """From a limb's top to its third joint, as posed and at rest."""
        posed, rest = self._segments(number)
        return posed.sum(0), rest.sum(0)

    def _plane(self, number: int) -> Array:
        """How the plane in which a limb bends has turned from rest."""
        stance, top = self._puppet.stance, self._puppet.stance.body.limbs[number].joints[0]
        posed, rest = self._segments(number)
        hinge = rotations.rotate(self._puppet.turn(top), stance.hinges[number])
        hinge = rotations.rotate(self._facing, hinge)
        normal = np.cross(*rotations.unit(posed))
        # A knee that is bent a little backward must not turn the whole leg round.
        normal = normal * (rotations.dot(normal, hinge) > 0) + STRAIGHT * hinge
        own = rotations.rotate(rotations.inverse(self._turn(top)[0]), hinge[0])
        resting = np.cross(*rotations.unit(rest)) + STRAIGHT / 10 * own
        return rotations.between(
            rotations.basis(rest.sum(0), resting), rotations.basis(posed.sum(0), normal)
        )
