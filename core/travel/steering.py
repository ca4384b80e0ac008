"""Bends the track that some moves make, as little as it can, until it goes where it is told.

The unknowns, at a knot every few frames, are the body's position, the turn that is added to its
own, and its distance along the course. They minimise, over time,

    (stride added / ALONG)^2 + (sidestep added / ACROSS)^2 + (turning added / TURN)^2, over mobility
    + (distance from the course / its slack)^2 + (facing missed / its slack)^2

with places met exactly. Gauss-Newton solves that, and each of its steps is a banded system.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Array, floor, linear, smooth, solve_chain, spread
from ..model import Place
from .course import Course
from .gait import DANCER_PACE, SLOWEST_WALK, STRIDE_SECONDS, Gait, averaged

ALONG, ACROSS = 0.15, 0.07
"""In body heights a second, at a mobility of 1. A longer stride shows less than a sidestep."""
TURN = 0.8
"""In radians a second, likewise: a walk bears about this much before its legs cross."""
LONG_BODY = 0.3
"""In body heights, of `Gait.girth`: from here up, it is the feet's sweep that limits a turn.
Such a body also rounds a route's bends more."""
PROGRESS_TOLERANCE = 0.4
"""In body heights a second, likewise: how freely progress along the course leaves its plan."""
WALKER_SLACK, DANCER_SLACK = 0.06, 0.2
"""In body heights, from a route. A dance has its own to and fro, which should stay."""
WIDEST = 0.45
"""In body heights: the slack is taken in wherever a body would stray further from its route."""
LOOSE_SLACK = 2.0
"""The same between places, where the course is only a first guess."""
WALKER_FACING, DANCER_FACING = 0.35, 0.2
"""In radians, from a facing that is asked for. A walk must give way, or it would go crabwise."""
HOME_SLACK = 2.0
"""In body heights, from the spot that a body stays near, until it would leave its radius."""
INNER, OUTER = 0.7, 0.85
"""Shares of that radius: the pull tightens beyond one until all is within the other."""
KNOT_SECONDS = 0.2
"""Under half a step: finer steering could not be told from sway."""
SWAY_SECONDS = 0.25
"""What the body does faster than this is sway, and no departure from its course."""
SPIN_SECONDS = 1.5
"""The blur with which a dancer's facing is judged, so that her own turns and spins stay."""
EXACT, TIGHTEST = 1e9, 1e5
"""The weight of what must hold, and the one at which a pull tightens no further."""
ROUNDS, SETTLED = 14, 0.02
"""The most steps, and the change in body heights or radians at which they stop sooner."""
LONGEST_TURN = 0.7
"""In radians: the most that one step turns, since it takes a turn for a straight line."""


@dataclass(frozen=True)
class Aims:
    """What steering is asked for. Facings here are the root's own yaw."""

    marks: tuple[Place, ...] = ()
    course: Course | None = None
    is_route: bool = False
    """Whether the body keeps to the course, or only sets out by it."""
    target: Array | None = None
    """Complex: a point to face in each frame."""
    front: float = 0.0
    yaw: float | None = None
    """A yaw to hold."""
    radius: float | None = None
    """How far it may go from its home."""
    home: Array | None = None
    """Complex, in each frame. If there is none, it is the first mark."""
    closed: bool = False
    """Whether its last frame is its first again."""


@dataclass(frozen=True)
class Steered:
    """A steered track."""

    track: Array
    """(frames, 3)."""
    course: Course | None
    along: Array
    """The distance along the course in each frame."""
    strain: Array
    """What steering costs in each frame, a second. At 1 it is about to show."""


def steer(own: Array, gait: Gait, aims: Aims, fps: float) -> Steered:
    """The track `own`, which the gait's steps make, bent to some aims."""
    chain = _Chain(own, gait, aims, fps)
    state, share = chain.first_guess(), 1.0
    change = np.zeros_like(state)
    for _ in range(ROUNDS):
        last, change = change, chain.step(state)
        # A walk with distance to spare can bow either way, and whole steps would swing between.
        swings = np.vdot(last, change) < -0.5 * np.vdot(last, last)
        share = share / 2 if swings else min(1.2 * share, 1)
        change *= share / max(np.abs(change[:, 2]).max() / LONGEST_TURN, 1)
        state += change
        if aims.course:
            state[:, 3] = state[:, 3].clip(0, aims.course.length)
        if not chain.tighten(state) and np.abs(change).max() < SETTLED:
            break
    knots, exact = chain.knots, chain.is_exact
    turn = _spread_out(state[:, 2], knots, exact, gait.mobility, fps)
    steps = np.diff(floor.as_complex(own)) * np.exp(1j * turn[:-1])
    position = np.r_[0, np.cumsum(steps)]
    missing = floor.as_complex(state) - position[knots]
    position += _spread_out(missing, knots, exact, gait.mobility, fps)
    frames = np.arange(len(own))
    strain = (chain.links(state)[0][:, :3] ** 2 * chain.stiffness[:, :3]).sum(1)
    strain = (strain * fps / np.diff(knots))[np.searchsorted(knots, frames).clip(1) - 1]
    track = floor.placement(position, own[:, 2] + turn)
    return Steered(track, aims.course, np.interp(frames, knots, state[:, 3]), strain)


def gains(own: Array, gait: Gait, fps: float) -> Array:
    """How far along a course each frame would go: a walk its own way, a dance a steady drift."""
    steady = smooth(floor.as_complex(own), SWAY_SECONDS * fps)
    walked = np.abs(np.diff(steady, prepend=steady[0]))
    gained = gait.walking * walked + (1 - gait.walking) * DANCER_PACE * gait.mobility / fps
    return np.r_[0, gained[1:]]


class _Chain:
    """The least-squares problem on the knots. A state has x, y, turn and along for each."""

    def __init__(self, own: Array, gait: Gait, aims: Aims, fps: float) -> None:
        self.aims, last, course = aims, len(own) - 1, aims.course
        marked = [mark.frame for mark in aims.marks]
        regular = np.arange(0, last, max(round(KNOT_SECONDS * fps), 1))
        self.knots = knots = np.unique(np.r_[regular, marked, last].astype(int))
        self.seconds = np.gradient(knots) / fps
        self.own, self.walking = own[knots], gait.walking[knots]
        position = floor.as_complex(own)
        steady = smooth(position, SWAY_SECONDS * fps)
        self.sway, self.velocity = (position - steady)[knots], np.gradient(steady)[knots] * fps
        facing, blurs = np.exp(1j * own[:, 2]), (STRIDE_SECONDS, SPIN_SECONDS)
        walked, danced = (averaged(facing, blur * fps)[knots] for blur in blurs)
        self.heading = danced + (walked - danced) * self.walking
        self.strides = np.diff(position[knots])
        give = np.diff(np.cumsum(gait.mobility)[knots]) / fps
        along = ACROSS + (ALONG - ACROSS) * self.walking[1:]
        length = np.hypot(1, gait.girth / LONG_BODY)
        sizes = np.stack(np.broadcast_arrays(along, ACROSS, TURN / length, PROGRESS_TOLERANCE), 1)
        self.stiffness = 1 / (sizes**2 * give[:, None])

        # What each unknown is drawn to, and how hard.
        self.wanted, self.pull = np.zeros((2, len(knots), 4))
        self.planned, self.keeping = np.zeros((2, len(knots)))
        if aims.radius and not course:
            self.wanted[:, :2] = (
                aims.marks[0].position if aims.home is None else _parts(aims.home[knots])
            )
            self.pull[:, :2] = self.seconds[:, None] / HOME_SLACK**2
        if course:
            self.planned = self.wanted[:, 3] = course.progress(gains(own, gait, fps))[knots]
            self.pull[np.isin(knots, course.frames), 3] = EXACT
            slack = DANCER_SLACK + (WALKER_SLACK * length - DANCER_SLACK) * self.walking
            is_on = (knots >= course.frames[0]) & (knots <= course.frames[-1])
            self.keeping = is_on * self.seconds / (slack if aims.is_route else LOOSE_SLACK) ** 2
        for row, mark in zip(np.searchsorted(knots, marked), aims.marks, strict=True):
            self.wanted[row, :2], self.pull[row, :2] = mark.position, EXACT
            if mark.facing is not None:
                self.wanted[row, 2], self.pull[row, 2] = mark.facing - self.own[row, 2], EXACT
        self.is_exact = self.pull[:, 0] == EXACT

    def first_guess(self) -> Array:
        """A state on the course, in which a walker is turned along it."""
        course, knots = self.aims.course, self.knots
        if course:
            position = course.at(self.planned)
        elif self.aims.radius:
            position = floor.as_complex(self.wanted)
        else:
            position = floor.as_complex(self.own)
        turn, known = np.zeros(len(knots)), np.zeros(len(knots), bool)
        if (facing := self._facing(position)) is not None:
            steadied = spread(facing, SPIN_SECONDS / KNOT_SECONDS)
            turn, known = -np.angle(steadied), facing != 0
        if course:
            goes = (self.walking > 0.5) & (np.abs(self.velocity) > SLOWEST_WALK)
            goes &= self.keeping > 0
            turn = np.where(goes, course.direction(self.planned) - np.angle(self.velocity), turn)
            known |= goes
        is_set = self.pull[:, 2] > 0
        rows = known if known.any() else is_set
        if rows.any():
            turn = np.where(known, turn, self.wanted[:, 2])
            turn = np.interp(knots, knots[rows], np.unwrap(turn[rows]))
        if self.aims.closed:
            first = self.wanted[0, 2] if is_set[0] else turn[0]
            self.wanted[[0, -1], 2] = first, first + self.own[0, 2] - self.own[-1, 2]
            self.pull[[0, -1], 2] = EXACT
        self.wanted[:, 2] = turn + floor.wrapped(self.wanted[:, 2] - turn)
        return np.c_[position.real, position.imag, turn, self.planned]

    def links(self, state: Array) -> tuple[Array, Array]:
        """What is added between each knot and the next, and its derivatives by both of them."""
        turn = (state[1:, 2] + state[:-1, 2]) / 2
        back = np.exp(-1j * (turn + np.angle(self.strides)))
        stride = np.diff(floor.as_complex(state)) * back
        added = np.diff(state, axis=0)
        added[:, 0], added[:, 1] = stride.real - np.abs(self.strides), stride.imag
        added[:, 3] -= np.diff(self.planned)
        after = np.tile(np.eye(4), (len(back), 1, 1))
        after[:, :2, 0], after[:, :2, 1] = _parts(back), _parts(1j * back)
        slopes = np.concatenate([-after, after], 2)
        # Turning a dancer would help her on her way too, but she is not to be turned for that.
        slopes[:, :2, 2] = slopes[:, :2, 6] = _parts(-0.5j * stride * self.walking[1:])
        return added, slopes

    def step(self, state: Array) -> Array:
        """Gauss-Newton's change to a state."""
        added, slopes = self.links(state)
        weighted = slopes.swapaxes(1, 2) * self.stiffness[:, None]
        curvature, gradient = weighted @ slopes, (weighted @ added[..., None])[..., 0]
        # A little damping settles whatever nothing else decides.
        diagonal = (self.pull + 0.01 * self.seconds[:, None])[..., None] * np.eye(4)
        right = self.pull * (self.wanted - state)
        diagonal[:-1] += curvature[:, :4, :4]
        diagonal[1:] += curvature[:, 4:, 4:]
        right[:-1] -= gradient[:, :4]
        right[1:] -= gradient[:, 4:]
        position = floor.as_complex(state)
        if course := self.aims.course:
            off = position - self.sway * np.exp(1j * state[:, 2]) - course.at(state[:, 3])
            by = np.tile(np.eye(2, 4), (len(state), 1, 1))
            by[..., 3] = -_parts(np.exp(1j * course.direction(state[:, 3])))
            weighted = by.swapaxes(1, 2) * self.keeping[:, None, None]
            diagonal += weighted @ by
            right -= (weighted @ _parts(off)[..., None])[..., 0]
        if (facing := self._facing(position)) is not None:
            missed = np.angle(facing * np.exp(1j * state[:, 2]))
            # A facing that is far out cannot be had, and pulls no harder than a near one.
            slack = DANCER_FACING + (WALKER_FACING - DANCER_FACING) * self.walking
            weight = (
                self.seconds * np.abs(facing / slack) ** 2 / (1 + (missed / WALKER_FACING) ** 2)
            )
            diagonal[:, 2, 2] += weight
            right[:, 2] -= weight * missed
        return solve_chain(diagonal, curvature[:, :4, 4:], right)

    def tighten(self, state: Array) -> bool:
        """Pull harder where a body strays too far from its route or home. Says whether it does."""
        aims = self.aims
        if aims.course and aims.is_route:
            off = np.abs(floor.as_complex(state) - aims.course.at(state[:, 3]))
            reach = off / min(WIDEST / OUTER, (aims.radius or np.inf) / 5)
            pull = self.keeping[:, None]
        elif aims.radius:
            reach = np.abs(floor.as_complex(state - self.wanted)) / aims.radius
            pull = self.pull[:, :2]
        else:
            return False
        reach[self.is_exact] = 0
        if reach.max() < OUTER:
            return False
        pull *= np.where(pull < TIGHTEST, np.clip((reach / INNER) ** 4, 1, 30)[:, None], 1)
        return True

    def _facing(self, position: Array) -> Array | None:
        """The body's own heading over the one that it should have."""
        aims = self.aims
        held = None if aims.yaw is None else self.heading * np.exp(-1j * aims.yaw)
        if aims.target is None:
            return held
        toward = linear(aims.target, self.knots) - position
        is_faced, toward = ~np.isnan(toward), np.nan_to_num(toward)
        # A target that is all but overhead gives no direction.
        toward /= np.hypot(np.abs(toward), DANCER_SLACK)
        faced = self.heading * np.exp(1j * aims.front) * toward.conj()
        return np.where(is_faced, faced, 0 if held is None else held)


def _parts(values: Array) -> Array:
    return np.stack([values.real, values.imag], -1)


def _spread_out(values: Array, knots: Array, exact: Array, mobility: Array, fps: float) -> Array:
    """Values at the knots as a smooth series, which changes in proportion to mobility."""
    moved, blur = np.cumsum(mobility), KNOT_SECONDS * fps / 2
    changes = np.diff(np.interp(moved, moved[knots], values))
    changes = mobility[1:] * spread(changes / spread(mobility[1:], blur), blur)
    series = values[0] + np.r_[0, np.cumsum(changes)]
    if exact.any():
        series += np.interp(moved, moved[knots[exact]], (values - series[knots])[exact])
    return series
