"""All that a solve and its bake need. It holds no Blender data, so an undo does it no harm."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ..blender.properties import Snapshot
from ..blender.write.ownership import HandKeys, Ownership
from ..core.bake.bake import BakePlan
from ..core.bake.update import Update
from ..core.cast.sharing import Role, Section, Share
from ..core.edit.diff import Inputs, Remake
from ..core.edit.played import Played
from ..core.errors import MammError
from ..core.maths import Array
from ..core.model import Edit, Problem
from .cast.staging import Staging
from .inputs.directions import Directions


@dataclass(frozen=True)
class Base:
    """The take that a request updates, in the request's frames."""

    action: int
    """Its action's session id."""
    update: Update
    played: Played
    locked: Array
    """A flag for each frame that a locked move has."""
    keeps_track: bool
    ownership: Ownership
    hand_keys: HandKeys
    kept_keys: HandKeys
    """Those of them that the result has too."""
    lost: Array
    """The frames of the others."""


@dataclass(frozen=True)
class Request:
    """One Align, redo, bake or edit."""

    owners: tuple[int, ...]
    """The session ids of the rig and its companions."""
    plan: BakePlan
    frames: range
    name: str
    settings: Snapshot
    pins: list[Snapshot]
    directions: Directions
    inputs: Inputs = field(default_factory=Inputs)
    stroke: Array | None = None
    """For a sketch, its point in each frame, in the drawing's own space."""
    is_from_panel: bool = False
    """Or else its settings are a take's own."""
    base: Base | None = None
    edit: Edit | None = None
    """Its moves, where there are none to search for."""
    remarks: tuple[str, ...] = ()
    """What the user should know of inputs that have changed."""
    searched: range | None = None
    """From the first frame that it searches to the last, where that is only a part."""
    staging: Staging | None = None
    """Where the panel has its cast stand."""
    version: int = 0
    """Which of the takes that are made at once its first is."""
    is_cast: bool = False
    """Whether it is for one of another rig's cast."""
    cast: "Cast | None" = None
    """The others of its shot, if there are any."""
    into: Literal["new", "preview", "base"] = "new"

    @property
    def problem(self) -> Problem:
        """Its plan's."""
        return self.plan.problem

    @property
    def search(self) -> Problem:
        """What the worker is sent: that, with a way through the root motion that stays."""
        kept = self.base and self.base.update.kept(self.plan)
        return self.plan.rejoining(kept.root) if kept else self.problem

    @property
    def is_whole(self) -> bool:
        """Whether it keeps no frame of its base where it was."""
        return not self.base or bool((self.base.update.remake >= Remake.ROOT).all())

    def changed(self, problem: Problem) -> "Request":
        """The same request, for another problem with the same clips."""
        return replace(self, plan=replace(self.plan, problem=problem))

    def with_seed(self, seed: int) -> "Request":
        """The same request, as if the panel had another seed."""
        problem = replace(self.problem, settings=replace(self.problem.settings, seed=seed))
        settings, inputs = self.settings | {"seed": seed}, replace(self.inputs, seed=seed)
        return replace(self.changed(problem), settings=settings, inputs=inputs)

    def lost_keys(self) -> "HandKeysError | None":
        """The question to ask first, if the result would lack keys that were made by hand."""
        requests = self, *(member.request for member in (self.cast.members if self.cast else ()))
        return next((HandKeysError(r) for r in requests if r.base and len(r.base.lost)), None)


@dataclass(frozen=True)
class Member:
    """One of a cast, beside its lead."""

    name: str
    request: Request
    role: Role
    clips: dict[tuple[int, bool], tuple[int, float]]
    """For each of the lead's clips, as it is and flipped: its own, and the seconds to add."""
    shares: list[Share]
    """Those of the take that it updates, if any."""
    shares_edits: bool = True


@dataclass(frozen=True)
class Cast:
    """What makes a lead's solution a take for each of the others."""

    name: str
    members: list[Member]
    sections: list[Section]
    delay: int
    is_duet: bool


class HandKeysError(MammError):
    """A request would replace keys that were made by hand, or make a take without them."""

    def __init__(self, request: Request) -> None:
        assert request.base
        first, last = request.base.lost[[0, -1]]
        where = f"frame {first}" if first == last else f"frames {first} to {last}"
        does = "This replaces" if request.into == "base" else "A new take leaves out"
        self.warning = f"{does} the keys that you made in {where}."
        super().__init__(f"{self.warning} To go ahead, turn on replace_keys.")
