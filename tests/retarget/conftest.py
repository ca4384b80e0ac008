import bpy
import numpy as np
import pytest

from mamm.core.maths import rotations

SEGMENTS = ("thigh", "shin"), ("shin", "foot"), ("arm", "forearm"), ("forearm", "hand")
DANCER = {"arm": "upper_arm", "pelvis": "hips"}


class Played:
    """A rig's joints in the frames of its action, by their true names, in its legs' lengths."""

    def __init__(self, rig, names=None, step=1):
        self.rig, self._names, scene = rig, names, bpy.context.scene
        first, last = map(round, rig.animation_data.action.frame_range)
        rests = [rig.matrix_world @ bone.matrix_local for bone in rig.data.bones]
        poses = []
        for frame in range(first, last + 1, step):
            scene.frame_set(frame)
            poses.append([rig.matrix_world @ rig.pose.bones[b.name].matrix for b in rig.data.bones])
        self._rests, self._poses, self.leg = np.array(rests), np.array(poses), 1
        self.leg = sum(rotations.length(self.span(*s, "L")).mean() for s in SEGMENTS[:2])

    def _index(self, name):
        part, dot, side = name.partition(".")
        known = self._names[name] if self._names else DANCER.get(part, part) + dot + side
        return self.rig.data.bones.find(known)

    def at(self, name):
        return self._poses[:, self._index(name), :3, 3] / self.leg

    def rest(self, name):
        return self._rests[self._index(name), :3, 3] / self.leg

    def turn(self, name):
        rest, posed = self._rests[self._index(name)], self._poses[:, self._index(name)]
        return rotations.between(rotations.from_matrix(rest), rotations.from_matrix(posed))

    def span(self, start, end, side):
        return self.at(f"{end}.{side}") - self.at(f"{start}.{side}")

    def limb_errors(self, other):
        """The mean angle of each limb's segments from another body's, once they face alike."""
        ours, theirs = (
            rotations.unit(np.array([body.span(*s, side) for s in SEGMENTS for side in "LR"]))
            for body in (self, other)
        )
        hips = [(b.at("thigh.L") - b.at("thigh.R")) @ (1, 1j, 0) for b in (self, other)]
        ours = rotations.rotate(rotations.about(rotations.UP, np.angle(np.vdot(*hips))), ours)
        return np.degrees(np.arccos(rotations.dot(ours, theirs).clip(-1, 1))).mean((1, 2))

    def footing(self, other, foot="foot"):
        """While another body's ankles are planted: our mean speed a second, and height off rest."""
        speeds, heights = [], []
        for name in (f"{foot}.L", f"{foot}.R"):
            ours, theirs = self.at(name), other.at(name)
            is_low = theirs[1:, 2] < np.quantile(theirs[:, 2], 0.1) + 0.01
            is_planted = is_low & (rotations.length(np.diff(theirs, axis=0)) < 1e-3)
            assert is_planted.mean() > 0.2
            speeds += [*rotations.length(np.diff(ours[:, :2], axis=0))[is_planted] * 30]
            heights += [*np.abs(ours[1:, 2] - self.rest(name)[2])[is_planted]]
        return np.mean(speeds), np.mean(heights)


@pytest.fixture
def played():
    return Played
