import numpy as np
import pytest

import material
from mamm.core.maths import floor, heading, rotations, series

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def random_turns(count, seed=0):
    return rotations.unit(np.random.default_rng(seed).normal(size=(count, 4)))


def same_turns(a, b):
    return np.abs(rotations.near(a, b) - b).max() < 1e-6


def test_matrices_of_any_scale_give_their_rotation_back():
    turns = np.r_[random_turns(200), np.eye(4)]
    matrices = rotations.transform(turns[:, 1:], turns, 0.01 + 5 * np.abs(turns[:, :3]))
    assert same_turns(rotations.from_matrix(matrices), turns)


def test_a_product_turns_by_one_and_then_the_other():
    a, b, points = random_turns(50), random_turns(50, 1), random_turns(50, 2)[:, 1:]
    twice = rotations.rotate(a, rotations.rotate(b, points))
    assert np.allclose(rotations.rotate(rotations.product(a, b), points), twice)


@pytest.mark.parametrize("order", ORDERS)
def test_eulers_keep_the_rotation_even_in_gimbal_lock(order):
    locked = rotations.from_euler(np.pi / 2 * np.eye(3) + 0.3 * (1 - np.eye(3)), order)
    turns = np.r_[random_turns(100), locked]
    assert same_turns(rotations.from_euler(rotations.to_euler(turns, order), order), turns)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("axis", range(3))
def test_a_spin_past_a_full_turn_never_flips(order, axis):
    angles = np.linspace(0, 15, 200)[:, None] * np.eye(3)[axis] + 0.1
    assert np.allclose(rotations.to_euler(rotations.from_euler(angles, order), order), angles)


def test_moves_add_up_to_the_track_that_they_came_from():
    track = np.random.default_rng(0).normal(size=(40, 3)).cumsum(0)
    moves = floor.between(np.roll(track, 1, 0), track)
    assert np.allclose(floor.moved(track[0], floor.track(moves)), track)


def test_splines_and_blurs_keep_a_line_straight_to_its_ends():
    line, at = 3.0 * np.arange(12), np.linspace(0, 11, 50)
    assert np.allclose(series.cubic(line, at), 3 * at)
    assert np.allclose(series.smooth(line, 2), line)


def test_a_spline_reads_nothing_beyond_its_clip():
    two_clips = np.r_[np.arange(5.0), 1000 + np.arange(5.0)]
    assert np.allclose(series.cubic(two_clips, np.array([3.5, 4.7]), 0, np.array(4)), [3.5, 4])


def track_of(joints):
    weights = np.ones(joints.shape[1])
    return heading.root_track(joints, weights, heading.mean_pose(joints, weights), 30)


def test_the_heading_follows_a_turning_body():
    joints = material.joints_of(material.walk(150, travel=False))
    yaw = np.linspace(0, 9, 150)
    turned = rotations.rotate(rotations.about(rotations.UP, yaw)[:, None], joints)
    assert np.ptp(track_of(turned)[:, 2] - track_of(joints)[:, 2] - yaw) < 0.05


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0)], ids=["flip", "cartwheel"])
def test_the_heading_does_not_snap_round_when_the_body_turns_over(axis):
    joints = material.joints_of(material.walk(120, travel=False)) - (0, 0, 1)
    roll = 2 * np.pi * series.ease((np.arange(120) - 45) / 30)
    yaw = track_of(rotations.rotate(rotations.about(np.array(axis), roll)[:, None], joints))[:, 2]
    assert np.abs(np.diff(yaw)).max() < 0.25
    assert abs(floor.wrapped(yaw[-1] - yaw[-1 - 3 * 32])) < 0.2
