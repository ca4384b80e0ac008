"""Changes a rig's layers, and gives them to the take that plays, with no solve."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Object, Scene

from ...blender import setup_of
from ...blender.properties import Layer, Setup, Snapshot, recall, snapshot
from ...core.errors import MammError
from ...core.model import Solution
from .. import asking, takes
from ..inputs.obstacles import EDIT_OBSTACLES


@contextmanager
def changing(scene: Scene, rig: Object) -> Iterator[None]:
    """Apply what is done to the layers meanwhile. If that is refused, they are as they were.

    Where no take can be edited, they wait for the next Align.
    """
    setup = setup_of(rig)
    before = snapshot(setup, ["layers", "layer_index"])
    try:
        yield
        take = setup.active_take
        if take and not any(obstacle(scene, rig) for obstacle in EDIT_OBSTACLES):
            request = asking.layered(scene, take)
            assert request.edit
            takes.deliver(request, Solution((request.edit,), "cpu", 0.0))
    except MammError:
        recall(setup, before)
        raise


def is_applied(setup: Setup) -> bool:
    """Whether the take that plays has the panel's layers, or none plays."""

    def said(layer: Layer) -> Snapshot:
        return snapshot(layer, Layer.__annotations__.keys() - {"edit"})

    take = setup.active_take
    return not take or [*map(said, setup.layers)] == [*map(said, take.settings.layers)]
