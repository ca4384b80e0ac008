"""Rotations, series, placements on the floor and hierarchies, as arrays."""

from .banded import solve_chain, solve_series, solve_spline
from .heading import body_height
from .ik import two_bone
from .series import (
    Array,
    coasting,
    cubic,
    ease,
    envelope,
    evenly,
    linear,
    minmod,
    reframed,
    rejoined,
    runs,
    smooth,
    spread,
    standardised,
    straight_on,
    widened,
)
from .tree import Tree
