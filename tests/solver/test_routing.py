"""The search chooses the gaits, turns and stops that a way needs."""

from dataclasses import replace

import numpy as np
import pytest

import material
from mamm.core.maths import floor
from mamm.core.maths.series import ease
from mamm.core.model.motion import RATE
from mamm.core.model.problem import Problem, Settings
from mamm.core.model.route import Place, Route, Trajectory
from mamm.core.travel import gait, guidance
from mamm.solver.align import align
from mamm.solver.runtime import devices


def clip_of(performance, **changes):
    return replace(material.motion_of(material.joints_of(performance)), **changes)


WALK = clip_of(material.walk(100), period=32 / RATE)
RUN = clip_of(material.walk(80, period=20, stride=1.2), period=20 / RATE)
STAND = clip_of(material.walk(100, stride=0), period=32 / RATE)
PACE = gait.paces((WALK,))[0]
FRONT = float(np.angle(floor.as_complex(WALK.root_motion()).mean()))


def turning(angle):
    """Three seconds of the walk, with a turn in the middle one."""
    steps = WALK.root_motion()[:90]
    steps[:, 2] += angle * np.gradient(ease(np.arange(90) / 30 - 1))
    return replace(WALK, period=0, root=floor.track(steps), joints=WALK.joints[:90],
                   contacts=WALK.contacts[:90], switches=WALK.switches[:90])  # fmt: skip


def solved(clips, frames, points=None, places=()):
    way = Trajectory(
        None if points is None else Route(np.array(points, float)), places, front=FRONT
    )
    settings = Settings(device=devices.choose("auto").type)
    asked = Problem(clips, None, frames, RATE, settings, trajectory=way)
    edit = align(asked).takes[0]
    return edit, guidance.leftover(asked, edit).strain.mean()


@pytest.mark.parametrize("side", [1, -1])
def test_a_corner_gets_the_turn_that_goes_its_way(side):
    points = 4 * PACE * np.array([(0, 0), (1, 0), (1, side)])
    edit, strain = solved((WALK, turning(np.pi / 2), turning(-np.pi / 2)), 235, points)
    assert edit.played()[0][110:125].tolist() == [1 if side == 1 else 2] * 15
    assert strain < solved((WALK,), 235, points)[1] / 2


@pytest.mark.parametrize(("pace", "clip"), [(1, 0), (2.1, 1)])
def test_the_gait_suits_the_speed(pace, clip):
    edit, _ = solved((WALK, RUN), 240, [(0, 0), (8 * PACE * pace, 0)])
    assert set(edit.played()[0]) == {clip}


def test_one_cycle_in_a_hurry_takes_quicker_steps_as_well_as_longer_ones():
    edit, _ = solved((WALK,), 240, [(0, 0), (8 * PACE * 1.4, 0)])
    assert len(edit.moves) == 1
    assert 1.1 < edit.moves[0].speeds(RATE).mean() < 1.3


def test_with_time_to_spare_the_body_stands_at_its_places_and_walks_between():
    places = Place(0, (0, 0), 0), Place(299, (4 * PACE, 0), 0)
    clips = solved((WALK, STAND), 300, places=places)[0].played()[0]
    assert clips[[0, 30, 150, 270, 299]].tolist() == [1, 1, 0, 1, 1]
