"""Where each of a group stands and goes: its mark, its formations, or the lead's own way."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Object, Scene, TimelineMarker

from ...blender import object_of, pin_of
from ...blender.properties import Settings
from ...blender.properties.cast import Formation
from ...blender.read.trajectory import matrices_of, vertices_of
from ...core import limits
from ...core.body.source import Source
from ...core.cast import formation
from ...core.cast.sharing import Role, Section, Together, roles_of
from ...core.errors import MammError
from ...core.maths import floor, rotations, runs
from ...core.travel import gait
from ...core.travel.timetable import LONGEST_STRIDE
from ..inputs.directions import Directions, Home, Stop
from ..inputs.obstacles import rig_obstacle

SIGHTING_SECONDS = 1.0
"""How often a formation is looked at while it is held, since it may move."""


@dataclass(frozen=True)
class Staging:
    """For each of a cast, with the lead first."""

    directions: list[Directions]
    roles: list[Role]


def staged(
    scene: Scene, settings: Settings, source: Source, frames: range, own: Directions
) -> Staging:
    """A cast in some frames, whose lead has its `own` directions."""
    rigs, height = [object_of(settings), *settings.cast.others()], source.anatomy.height
    _check(scene, settings, rigs)
    if len(rigs) == 1 or settings.cast.partner:
        return Staging([own] * len(rigs), [Role()] * len(rigs))
    origins = np.array([rig.matrix_world.translation for rig in rigs])
    turns = np.array([_yaw_of(rig) for rig in rigs])
    facing = _facing(source, turns[0])
    roles = roles_of(floor.as_complex(origins) / height, facing)
    shapes = [_formation(each, frames, source.anatomy.fps) for each in settings.cast.formations]
    if shapes and (own.route is not None or own.stops):
        raise MammError(
            "A group follows formations, or else the lead's route and places. Drop one."
        )
    if own.route is not None or own.stops:  # Each goes the same way, beside the lead.
        shifts = rotations.transform(origins - origins[0], rotations.IDENTITY)
        beside = (replace(_unnamed(own).moved(shift), target=own.target) for shift in shifts[1:])
        return Staging([own, *beside], roles)
    if settings.root == "IN_PLACE" and not shapes:
        return Staging([own] * len(rigs), roles)

    pace = LONGEST_STRIDE * gait.paces(source.motions)[1] * height / source.anatomy.fps
    if shapes and not pace:
        raise MammError(
            "The source takes no steps, so it cannot reach a formation. Add a clip that does."
        )
    at, places = formation.paths(origins, frames.start, shapes, pace)
    radius, found = formation.radius_for(places, height), []
    is_exact = np.isin(at, [frames.start, *(end for s in shapes for end in s.frames[[0, -1]])])
    walks = all(gait.walks(motion) for motion in source.motions if motion.weight)
    if settings.loop and shapes and not walks:
        at, places = np.r_[at, frames.stop], np.hstack([places, places[:, :1]])
    for points, turn in zip(places, facing + turns - turns[0], strict=True):
        front = rotations.about(rotations.UP, np.array(turn + np.pi / 2))
        stops = tuple(
            Stop(int(at[n]), rotations.transform(points[n], front), "", walks and not n)
            for n in np.flatnonzero(is_exact)
        )
        home = None if walks else Home(at, points, float(turn), radius)
        found.append(replace(own, stops=stops, home=home))
    return Staging(found, roles)


def squared(
    own: Directions, rig: Object, source: Source, lead: Object, leads: Source
) -> Directions:
    """A rig's staged directions, for a body that an importer has turned within its object."""
    within = (source.rest_facing - _yaw_of(rig)) - (leads.rest_facing - _yaw_of(lead))
    turn = float(np.rint(floor.wrapped(np.array(within)) / (np.pi / 2)) * np.pi / 2)
    if own.home:
        return replace(own, home=replace(own.home, facing=own.home.facing + turn))
    return own


def sections_of(settings: Settings, frames: range) -> list[Section]:
    """How a cast relates in each stretch of some frames, which are counted from 0."""
    said = np.full(len(frames), "UNISON" if settings.cast.partner else settings.cast.together, "U6")
    for label in settings.labels_in_force() if settings.relations() else ():
        if label.together != "CAST":
            said[np.isin(frames, label.frames)] = label.together
    found = [
        (*run, cast("Together", way.lower())) for way in set(said) for run in runs(said == way)
    ]
    return sorted(found)


def _check(scene: Scene, settings: Settings, rigs: list[Object]) -> None:
    if settings.cast.partner and settings.cast.group:
        raise MammError("A lead has a partner or a group, and not both. Drop one under Cast.")
    if settings.cast.formations and not settings.cast.group:
        raise MammError(
            "A formation needs a group. Choose one under Cast, or remove the formation."
        )
    limits.check(len(rigs), limits.PERFORMERS, "performers", "Make several groups of them.")
    if len(rigs) > 1 and settings.method != "SHARP":
        raise MammError("A cast shares whole moves, which Blend has not. Set Method to Sharp.")
    for rig in rigs[1:]:
        if reason := rig_obstacle(rig):
            raise MammError(reason)
        if marker := next((m for m in scene.timeline_markers if _directs(m, rig)), None):
            raise MammError(
                f'The marker "{marker.name}" directs "{rig.name}", which follows its lead. Delete '
                f'the marker, or give it to "{rigs[0].name}".'
            )
        if scene not in rig.users_scene or rig.mode == "EDIT":
            where = "in Edit Mode" if rig.mode == "EDIT" else "not in this scene"
            raise MammError(f'"{rig.name}" is {where}, so it cannot perform. Put that right.')


def _directs(marker: TimelineMarker, rig: Object) -> bool:
    pin = pin_of(marker)
    return bool(pin.rig == rig and (pin.is_pin or pin.is_place or pin.is_hit))


def _yaw_of(rig: Object) -> float:
    return float(np.arctan2(rig.matrix_world[1][0], rig.matrix_world[0][0]))


def _facing(source: Source, turn: float) -> float:
    """The way that the clips face as a rule, squared to the lead's object as a stage is."""
    mean = np.angle(np.exp(1j * source.roots[0][:, 2]).sum())
    quarters = np.rint((mean + source.front - turn) / (np.pi / 2))
    return float(turn + quarters * np.pi / 2)


def _unnamed(directions: Directions) -> Directions:
    """Directions that are not to be checked against the objects that they came from."""
    stops = tuple(replace(stop, name="") for stop in directions.stops)
    return replace(directions, stops=stops, is_drawn=False)


def _formation(stored: Formation, frames: range, fps: float) -> formation.Formation:
    shape, first = stored.object, stored.frame_start
    if not (shape and shape.users_scene and shape.type == "MESH"):
        raise MammError(f"The formation at frame {first} has no mesh in the scene. Choose one.")
    last = max(stored.frame_end, first)
    if first not in frames or last not in frames:
        raise MammError(
            f'The formation "{shape.name}" at frame {first} lies outside the result, frames '
            f"{frames[0]} to {frames[-1]}. Move it, or remove it."
        )
    at = np.unique(np.r_[first : last : round(SIGHTING_SECONDS * fps), last])
    marks = rotations.apply(matrices_of(shape, at.tolist())[:, None], vertices_of(shape))
    return formation.Formation(shape.name, at, marks)
