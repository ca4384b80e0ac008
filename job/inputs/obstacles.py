"""What stands in the way of an Align, as far as that is plain at a glance."""

from collections.abc import Callable

from bpy.types import Object, Scene

from ...blender import armature_of, setup_of
from ...blender.properties import Settings, Setup, lead_of
from ...blender.properties.version import too_new

NO_RIG = "Select an armature."
NO_TAKE = "Choose a take."

Obstacle = Callable[[Scene, Object], str]
"""Says why something cannot be done with a rig, if it cannot."""


def unless(has: Callable[[Setup], object], reason: str) -> Obstacle:
    """The obstacle that a rig's settings lack something."""
    return lambda _, rig: "" if has(setup_of(rig)) else reason


take_obstacle = unless(lambda setup: setup.active_take, NO_TAKE)
moves_obstacle = unless(
    lambda setup: setup.active_take.moves,
    "A Blend take has no moves. Align with Sharp to get some.",
)
own_take_obstacle = unless(
    lambda setup: setup.active_take.action.is_editable,
    "This take is linked from another file. Bake it again to get one of your own.",
)


def rig_obstacle(rig: Object) -> str:
    """Why a rig cannot be given a take, if it cannot."""
    if not rig.is_editable or (rig.override_library and rig.override_library.is_system_override):
        return f'"{rig.name}" is linked. Make an editable library override of it.'
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        return f'"{rig.name}" is in NLA tweak mode. Leave it with Tab in the NLA editor.'
    return ""


def source_obstacle(scene: Scene, rig: Object) -> str:
    """Why a rig's source cannot be read, if that is plain at a glance."""
    if reason := rig_obstacle(rig) or too_new(rig, scene):
        return reason
    if armature_of(rig).is_editmode:
        return f'"{rig.name}" is in Edit Mode. Leave it with Tab.'
    if not setup_of(rig).source_actions():
        return f'"{rig.name}" has no action. Press Add Files under Source, or assign one.'
    return ""


def follower_obstacle(scene: Scene, rig: Object) -> str:
    """That a rig follows a lead, and so takes no directions of its own."""
    lead = lead_of(rig)
    follows = lead != rig and rig in setup_of(lead).cast.others()
    return f'"{rig.name}" follows "{lead.name}". Select that one to direct the cast.' * follows


def played_obstacle(scene: Scene, rig: Object) -> str:
    """The same of the source that it plays, which in a cast is its lead's."""
    return rig_obstacle(rig) or source_obstacle(scene, lead_of(rig))


def obstacle(scene: Scene, rig: Object | None) -> str:
    """The next thing that the user must do before Align can work, if anything."""
    if not rig:
        return NO_RIG
    return source_obstacle(scene, rig) or control_obstacle(scene, setup_of(rig))


def control_obstacle(scene: Scene, settings: Settings) -> str:
    """What the control of a rig or a take lacks, if anything."""
    has_labels = settings.labels_in_force()
    return settings.kind.missing(scene) or (settings.labels.missing(scene) if has_labels else "")


EDIT_OBSTACLES = take_obstacle, moves_obstacle, own_take_obstacle, played_obstacle
