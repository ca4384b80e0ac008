"""Changes a rig's layers, and gives them to the take that plays, with no solve."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Object, Scene

from ...blender import object_of, setup_of
from ...blender.properties import Layer, Settings, Setup, Snapshot, Take, recall, snapshot
from ...blender.stubs import current_context
from ...core.errors import MammError
from ...core.model import Solution
from .. import asking, takes
from ..inputs.obstacles import EDIT_OBSTACLES

AIMING_ROUNDS = 2
"""A lean towards an object moves it, if a body carries it. The second round makes up for that."""


@contextmanager
def changing(scene: Scene, rig: Object) -> Iterator[None]:
    """Apply what is done to the layers meanwhile. If that is refused, they are as they were.

    Where no take can be edited, they wait for the next Align. A layer can always be removed, or
    two that are at fault would keep each other.
    """
    setup, count = setup_of(rig), len(setup_of(rig).layers)
    before = snapshot(setup, ["layers", "layer_index"])
    try:
        yield
        if (take := setup.active_take) and _can_edit(scene, rig):
            _apply(scene, take, setup)
    except MammError:
        if len(setup.layers) >= count:
            recall(setup, before)
            raise


def aim_again(cast: list[Take]) -> None:
    """Bake again the looks and reaches at what a cast carries, now that its takes play."""
    rigs, scene = [object_of(take) for take in cast], current_context().scene
    for take, rig in [*zip(cast, rigs, strict=True)] * AIMING_ROUNDS:
        targets = (layer.target for layer in take.settings.layers if not layer.mute)
        if any(_is_carried(target, rigs) for target in targets) and _can_edit(scene, rig):
            setup_of(rig).play(take)
            _apply(scene, take, take.settings)


def _is_carried(target: Object | None, rigs: list[Object]) -> bool:
    """Whether an object may move with some rigs."""
    return bool(
        target and (target in rigs or target.constraints or _is_carried(target.parent, rigs))
    )


def _can_edit(scene: Scene, rig: Object) -> bool:
    return not any(obstacle(scene, rig) for obstacle in EDIT_OBSTACLES)


def _apply(scene: Scene, take: Take, layering: Settings) -> None:
    request, earlier = asking.layered(scene, take, layering)
    assert request.edit
    takes.deliver(request, Solution((request.edit,), "cpu", 0.0), earlier.cache)


def is_applied(setup: Setup) -> bool:
    """Whether the take that plays has the panel's layers, or none plays."""

    def said(layer: Layer) -> Snapshot:
        return snapshot(layer, Layer.__annotations__.keys() - {"edit"})

    take = setup.active_take
    return not take or [*map(said, setup.layers)] == [*map(said, take.settings.layers)]
