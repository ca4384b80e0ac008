"""What crosses to the solver and back: a problem, its parts, and a result."""

from .control import Binding, Control, Dancing, Labels, Signal, Sound, is_speech, labels_of
from .edit import UNBROKEN, Edit, Move, Transition, cropped, runs_of
from .energy import heard_energy
from .motion import RATE, Motion
from .problem import Keyframe, Pin, Problem, Settings
from .pulse import Pulse, pulse_of
from .result import Convergence, Result, Samples, Solution
from .rhythm import Correction, Grid, Section, recounted, told_grid
from .route import Place, Route, Trajectory
