import io
import re
from dataclasses import replace

import numpy as np
import pytest

import material
from mamm.core.edit.playback import samples_of
from mamm.core.errors import MammError
from mamm.core.maths import banded, floor, series
from mamm.core.model.edit import UNBROKEN, Edit, Move
from mamm.core.model.problem import Pin, Problem, Settings
from mamm.core.model.route import Place, Route, Trajectory
from mamm.core.travel import guidance, timetable, travel
from mamm.core.travel.ground import Ground
from mamm.worker import wire

WALK = material.motion_of(material.joints_of(material.walk(200)))
STRIDE = floor.as_complex(WALK.root_motion()).mean()
PACE, FRONT = 30 * abs(STRIDE), np.angle(STRIDE)


def test_a_way_crosses_the_pipe():
    places = (Place(30, (1.0, 2.0), 0.5, "Door"), Place(40, (0.0, 0.0)))
    way = Trajectory(
        Route(np.eye(2), True), places, places[1], np.ones((1, 2)), 1.0, (1.0, 2.0, 3.0)
    )
    pipe = io.BytesIO()
    wire.send(pipe, {"problem": replace(Problem((WALK,), None, 60, 30.0), trajectory=way)})
    got = wire.receive(io.BytesIO(pipe.getvalue()))["problem"].trajectory
    assert (got.marks, got.origin, got.route.closed) == (way.marks, way.origin, True)
    assert np.array_equal(got.route.points, way.route.points)


def straight(frames):
    """A walk that goes on for as long as is asked."""
    return material.motion_of(material.joints_of(material.walk(frames + 1)))


def asked(clip, frames, way=None, pins=(), **settings):
    return Problem((clip,), None, frames, 30.0, Settings(**settings), pins, trajectory=way)


def played(problem):
    return Edit((Move(0, 0, np.arange(problem.frames) / 30, UNBROKEN),))


def steered(problem):
    own = travel.gait_of(samples_of(played(problem), problem), problem)
    return travel.root_motion_of(own, problem).steering.track


def test_a_chain_is_solved_as_its_full_matrix_is():
    random = np.random.default_rng(0)
    for rows in (1, 2, 7, 16):
        links = random.normal(size=(rows - 1, 3, 6))
        full = np.eye(3 * rows)
        for row, link in enumerate(links):
            full[3 * row : 3 * row + 6, 3 * row : 3 * row + 6] += link.T @ link
        blocks, right = full.reshape(rows, 3, rows, 3).swapaxes(1, 2), random.normal(size=(rows, 3))
        at = np.arange(rows)
        found = banded.solve_chain(blocks[at, at], blocks[at[:-1], at[1:]], right)
        assert np.allclose(full @ found.ravel(), right.ravel())


@pytest.mark.parametrize("rows", [1, 2, 3, 8, 15])
def test_a_spline_is_solved_as_its_full_matrix_would_be(rows):
    random, each = np.random.default_rng(rows), np.eye(rows)
    stiffness, weight = random.uniform(0.1, 9, rows - 1), random.uniform(0.1, 9, rows)
    right = random.normal(size=(rows, 2)) @ (1, 1j)
    first, second = np.diff(each, axis=0), np.diff(each, 2, axis=0)
    rigidity = random.uniform(0, 9, len(second))
    full = second.T * rigidity @ second + first.T * stiffness @ first + np.diag(weight)
    assert np.allclose(full @ banded.solve_spline(rigidity, stiffness, weight, right), right)


def test_the_ground_gives_every_surface_over_a_point():
    random = np.random.default_rng(0)
    triangles = random.normal(size=(300, 1, 3)) * 3 + random.normal(size=(300, 3, 3)) * (1, 1, 0)
    normals = np.cross(*np.diff(triangles, axis=1).swapaxes(0, 1))
    triangles = triangles[normals[:, 2] > 0]
    points = floor.as_complex(random.normal(size=(200, 2)) * 3)
    corners = floor.as_complex(triangles) - points[:, None, None]
    inside = ((corners.conj() * np.roll(corners, -1, 2)).imag > 0).all(2)
    expected = np.sort(np.where(inside, triangles[:, 0, 2], np.nan))[:, : inside.sum(1).max()]
    assert np.allclose(Ground(triangles).levels(points), expected, equal_nan=True)


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (3, 0), (0, 0)],
        [(0, 0), (2, 0), (2, 1), (1, 1), (1, -2)],
        [(0, 0), (0, 0), (1, 0.1), (0.9, 0.1), (2, 0), (2, 0), (4, 3)],
    ],
    ids=["there and back", "crossing itself", "scribbled"],
)
def test_a_walker_faces_where_it_goes_on_any_route(points):
    way = Trajectory(Route(np.array(points, float)), front=FRONT)
    frames = timetable.natural_frames(way, (WALK,), 30)
    track = steered(asked(straight(frames), frames, way))
    position = floor.as_complex(track)
    assert np.abs(position[:, None] - floor.as_complex(way.route.points)).min(0).max() < 0.45
    going = np.angle(np.diff(position) / np.exp(1j * (track[1:, 2] + FRONT)))
    assert np.abs(going).max() < 0.6
    assert np.abs(np.diff(track[:, 2])).max() * 30 < 5


def test_a_route_swerves_to_a_place_beside_it_and_keeps_its_time():
    way = Trajectory(Route(np.array([(0, 0), (6, 0)])), (Place(150, (3.0, 0.5)),), front=FRONT)
    frames = timetable.natural_frames(way, (WALK,), 30)
    assert frames == pytest.approx(150 + 3.1 / PACE * 30, abs=8)
    track = steered(asked(straight(frames), frames, way))
    assert track[150, :2] == pytest.approx((3, 0.5), abs=1e-4)
    assert np.abs(track[np.r_[:50, -50:0], 1]).max() < 0.05


def test_a_walker_with_time_to_spare_takes_a_detour():
    places = (Place(0, (0.0, 0.0), 0.0), Place(400, (0.5, 0.0), 0.0))
    problem = asked(straight(401), 401, Trajectory(places=places, front=FRONT))
    assert np.abs(guidance.leftover(problem, played(problem)).velocity).mean() < 0.1 * PACE


def test_a_dancer_crosses_the_stage_unturned_and_only_as_she_steps():
    joints = material.joints_of(material.improvisation(600))
    joints[200:] = joints[200:].copy()[np.r_[np.zeros(100, int), :300]]
    dance = material.motion_of(joints)
    track = steered(asked(dance, 600, Trajectory(Route(np.array([(0, 0), (0.5, 1.5)])))))
    assert track[-1, :2] == pytest.approx((0.5, 1.5), abs=1e-4)
    assert np.ptp(track[:, 2] - dance.root[:, 2]) < 0.01
    assert np.ptp(track[225:275, :2], axis=0).max() < 0.005


def test_a_dancer_keeps_facing_a_target_that_moves():
    dance, around = material.motion_of(material.joints_of(material.improvisation(600))), 3.0
    turn = np.linspace(1, 1 + around, 600)
    track = steered(
        asked(dance, 600, Trajectory(target=9 * np.c_[np.cos(turn), np.sin(turn)], front=0.5))
    )
    assert np.abs(series.smooth(floor.wrapped(track[:, 2] + 0.5 - turn), 30))[60:-60].max() < 0.3


def test_steering_keeps_out_of_pinned_ranges_and_brings_the_body_back_to_a_track():
    clip, pins = straight(400), (Pin(0, 0, 0.0, 100), Pin(250, 0, 250 / 30, 150))
    old = clip.root[:400].copy()
    old[250:] = floor.moved(clip.root[250] + (0.2, 0.1, 0.4), floor.between(old[250], old[250:]))
    places = tuple(Place(f, tuple(old[f, :2]), old[f, 2] + FRONT) for f in (99, 250))
    track = steered(asked(clip, 400, Trajectory(places=places, front=FRONT), pins))
    assert np.abs(track - old)[np.r_[:100, 250:400]].max() < 1e-4
    assert np.abs(np.diff(track - clip.root[:400], 2, axis=0))[:249].max() < 2e-3


def test_staying_near_holds_the_facing_of_a_dance_that_drifts_round():
    dance = material.motion_of(material.joints_of(material.improvisation(1800)))
    dance = replace(dance, root=floor.track(dance.root_motion() + np.array([0.002, 0, 0.003])))
    track = steered(asked(dance, 1800, travel="stay", radius=0.5))
    assert np.abs(floor.as_complex(track - track[0])).max() < 0.5
    assert np.abs(series.smooth(track[:, 2], 30))[30:-30].max() < 0.2


def test_the_search_is_asked_for_the_turn_where_an_edit_reaches_it():
    way = Trajectory(Route(np.array([(0, 0), (3, 0), (3, 3)])), front=FRONT)
    problem = asked(straight(500), 360, way)
    steady = guidance.wanted(problem)
    assert steady.velocity[50] == pytest.approx(0.5 * np.exp(1j * FRONT), abs=0.02)
    assert steady.turn.sum() / 30 == pytest.approx(np.pi / 2, abs=0.02)
    assert steady.turn.argmax() == pytest.approx(180, abs=3)
    hasty = Edit((Move(0, 0, np.cumsum(np.repeat([1.3, 0.7], 180)) / 30, UNBROKEN),))
    assert guidance.wanted(
        problem, guidance.leftover(problem, hasty)
    ).turn.argmax() == pytest.approx(180 / 1.3, abs=8)


def test_an_edit_that_turns_with_the_route_leaves_less_to_steer():
    way = Trajectory(Route(np.array([(0, 0), (3, 0), (3, 3)])), front=FRONT)
    ahead, strains = straight(350), []
    for turn in (1, 0, -1):
        turning = np.diff(series.ease((np.arange(-1, len(ahead)) - 160) / 30)) * turn * np.pi / 2
        clip = replace(ahead, root=floor.track(ahead.root_motion() + turning[:, None] * (0, 0, 1)))
        problem = asked(clip, 350, way)
        strains.append(guidance.leftover(problem, played(problem)).strain.sum())
    assert 3 * strains[0] < strains[1] < strains[2] / 2


def test_a_place_that_is_too_far_is_refused_with_frames_that_will_do():
    def problem(frame):
        places = (Place(0, (0.0, 0.0), 0.0), Place(frame, (5.0, 0.0), 0.0, "Door"))
        return asked(WALK, frame + 1, Trajectory(places=places, front=FRONT))

    with pytest.raises(MammError, match=r'"Door" at frame 70 is too far: from frame 10 ') as caught:
        timetable.check_way(problem(60), 10)
    advised = int(re.search(r"Move it to frame (\d+)", str(caught.value))[1]) - 10
    assert advised == pytest.approx(5 / PACE * 30, rel=0.05)
    timetable.check_way(problem(advised), 10)


OPEN = Trajectory(Route(np.array([(0, 0), (3, 0)])))
STILL = material.motion_of(np.repeat(material.joints_of(material.walk(2))[:1], 60, 0))


@pytest.mark.parametrize(
    ("problem", "line"),
    [
        (asked(STILL, 200, OPEN), "takes no steps.*Add a clip that walks"),
        (asked(WALK, 50, OPEN), "route's end is too far.*Set a length of 1[78]"),
        (asked(WALK, 200, OPEN, loop=True), "Close the route"),
        (asked(WALK, 200, OPEN, travel="in-place"), "In Place"),
        (asked(WALK, 200, Trajectory(places=(Place(200, (0, 0)),))), "outside the result"),
        (asked(WALK, 200, Trajectory(places=(Place(5, (0, 0)), Place(5, (1, 0))))), "Two places"),
    ],
)
def test_what_cannot_be_done_is_refused(problem, line):
    with pytest.raises(MammError, match=line):
        timetable.check_way(problem, 1)
