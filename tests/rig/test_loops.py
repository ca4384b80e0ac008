"""A loop's later cycles, in every rotation mode."""

import bpy
import numpy as np
import pytest

import stage
from mamm.core.maths import rotations
from mamm.core.model.edit import Move


def degrees(a, b):
    return np.degrees(2 * np.arccos(np.abs(rotations.dot(a, b)).clip(max=1))).max()


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_closed_rotations_give_closed_angles_that_hold_between_frames(order):
    random, time = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 121)[:, None, None]
    waves = sum(np.cos(n * time + 7 * random.random((400, 4))) / n for n in (1, 2))
    turns = rotations.unit(waves + 1.5 * rotations.unit(random.normal(size=(400, 4))))
    turns = turns[:, np.abs(rotations.dot(turns[1:], turns[:-1])).min(0)[:, 0] > 0.995]
    open_ended, angles = (rotations.to_euler(turns, order, closed) for closed in (False, True))
    flipped = np.cos(open_ended[-1] - open_ended[0]).min(-1) < 0.99
    assert flipped.sum() > 3
    assert np.allclose(np.cos(angles[-1] - angles[0]), 1)
    assert degrees(rotations.from_euler(angles, order), turns) < 0.01
    halfway = rotations.from_euler((angles[1:] + angles[:-1]) / 2, order)
    assert degrees(halfway, rotations.unit(turns[1:] + turns[:-1])) < 12


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "AXIS_ANGLE"])
def test_a_loops_second_cycle_has_the_poses_of_its_first(scene, send, mode):
    rig, time = stage.walker(97, travel=False), (np.arange(97) + 0.5) * 2 * np.pi / 32
    hand, order = rig.pose.bones["hand.L"], mode if len(mode) == 3 else "XYZ"
    outer, middle = (np.eye(3)["XYZ".index(axis)] for axis in order[:0:-1])
    # The hand passes close by gimbal lock one way, and well clear of it the other.
    lock = rotations.about(middle, np.pi / 2 + 0.9 * np.cos(time))
    aside = rotations.about(np.cross(outer, middle), 0.48 + 0.5 * np.sin(time))
    turns, hand.rotation_mode = rotations.product(aside, lock), mode
    if mode == "AXIS_ANGLE":
        stage.key(rig, hand.path_from_id("rotation_axis_angle"), rotations.to_axis_angle(turns))
    else:
        stage.key(rig, hand.path_from_id("rotation_euler"), rotations.to_euler(turns, mode))
    send(rig, 32, moves=[Move(0, 0, np.arange(32) / 30)], settings={"loop": True})
    played = []
    for frame in range(1, 97):
        bpy.context.scene.frame_set(frame)
        played.append(hand.matrix_basis.to_quaternion())
    assert degrees(np.array(played), turns[:96]) < 1
