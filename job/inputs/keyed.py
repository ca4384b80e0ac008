"""What an action keys on a rig, and which bones are paired, by the bones' present names."""

from bpy.types import Action

from ...blender import object_of, setup_of
from ...blender.animation import Curves, addressed, curves
from ...blender.properties import Settings
from ...blender.stubs import Owners
from ...core.errors import MammError
from ...core.rig import Pairs, renamed


def curves_of(action: Action, owners: Owners, leads: bool = False) -> Curves:
    """What an action plays on a rig and its companions.

    Companions that have an action of their own play it beside the clip that `leads`.
    """
    rig, found = owners[0], {}
    for number, owner in enumerate(owners):
        original, preferred = setup_of(rig).original(owner)
        slot = curves.slot_for(action, owner, preferred if number or original == action else "")
        if slot:
            found.update(addressed(number, action, slot))
        elif number and leads and original:
            found.update(addressed(number, original, curves.slot_for(original, owner, preferred)))
    if paths := setup_of(rig).new_paths():
        found = {(owner, renamed(path, paths), n): c for (owner, path, n), c in found.items()}
    if not any(at[0] == 0 and curves.value_of(rig, *at[1:]) is not None for at in found):
        raise MammError(f'"{action.name}" has no keys for "{rig.name}". Choose another action.')
    return found


def sides_of(settings: Settings) -> Pairs:
    """The pairs of bones that the user has listed, by their present names."""
    names = setup_of(object_of(settings)).new_names()
    return tuple(
        (names.get(p.bone, p.bone), names.get(p.opposite, p.opposite)) for p in settings.sides
    )
