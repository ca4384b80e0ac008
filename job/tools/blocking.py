"""Blocks a shot from a director's words, and works out how long each walk in it takes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from bpy.types import Action, Object, Scene

from ...blender import names, setup_of
from ...blender.controls.labels import Label
from ...blender.properties import lists, recall, snapshot
from ...core.body.source import Source
from ...core.errors import MammError
from ...core.travel import gait
from ..inputs.directions import directions_of
from ..inputs.obstacles import obstacle
from ..inputs.sources import capture_source
from .labelling import move_label

STEP = re.compile(r"""(?:"[^"]*"|[^,;\n])+""")
FORM = re.compile(
    r"(?P<clip>.+?)(?: to (?P<place>.+)| for (?P<seconds>\d{1,4}(?:\.\d+)?)(?: ?s(?:econds?)?)?"
    r"| (?P<times>\d{1,3}) times)",
    re.IGNORECASE,
)
ANY_WALK = {"go", "walk"}
"""With no clip of such a name, any clip that gets there will do."""
SHORTEST_SECONDS = 0.5
"""A walk to a place that is very near still needs a step."""
TURN_SECONDS = 0.4
"""For each radian by which a body has to turn as it sets off."""
TIMED = "control", "labels", "layers", "keyframes", "target_start", "target_end"
"""The settings that move with labels."""


def block(scene: Scene, rig: Object, text: str) -> None:
    """Replace a rig's labels with one for each step of a text, and follow them."""
    setup = setup_of(rig)
    steps = [re.sub(r"(?i)^(and |then )+", "", step.strip(" .")) for step in STEP.findall(text)]
    if not any(steps):
        raise MammError('There are no steps. Type some, such as "Walk to Mark, PickUp".')
    with _undone_if_refused(scene, rig):
        # With the labels not in force, no marker is carried along as they are laid out.
        setup.control, start = "NONE", scene.frame_start
        lists.resize(setup.labels.ranges, 0)
        for step in filter(None, steps):
            start = _add_step(scene, rig, step, start).end + 1
        markers = [(marker, marker.frame) for marker in scene.timeline_markers]
        others = snapshot(setup, TIMED[2:])
        setup.control, scene.frame_end = "LABELS", start - 1
        _pace(scene, rig)
        recall(setup, others)
        for marker, frame in markers:
            marker.frame = frame


@contextmanager
def paced(scene: Scene, rig: Object) -> Iterator[None]:
    """Fit the labels that end at places to their distances, unless what follows is refused."""
    if not any(label.place for label in setup_of(rig).labels_in_force()) or obstacle(scene, rig):
        yield
        return
    with _undone_if_refused(scene, rig):
        _pace(scene, rig)
        yield


def pace_quietly(scene: Scene, rig: Object) -> None:
    """The same, for an update callback, which cannot show a message. Align does."""
    with suppress(MammError), paced(scene, rig):
        pass


def _pace(scene: Scene, rig: Object) -> None:
    """A label that the user has stretched keeps that stretch as its distance changes."""
    setup = setup_of(rig)
    walks = [(n, label) for n, label in enumerate(setup.labels.ranges) if label.place]
    if not walks or setup.route:
        return
    source = capture_source(scene, rig).travelling
    anatomy = source.anatomy
    for number, label in sorted(walks, key=lambda walk: walk[1].start):
        stops = directions_of(scene, rig).stood(anatomy.height)
        at = np.array([stop.matrix[:2, 3] for stop in stops if stop.frame <= label.end])
        first = max(sum(stop.frame <= label.start for stop in stops) - 1, 0)
        legs = np.r_[np.exp(1j * (source.start[2] + source.front)), np.diff(at @ (1, 1j))][first:]
        seconds = np.abs(legs[1:]).sum() / anatomy.height / _speed(label, source)
        seconds += TURN_SECONDS * np.abs(np.angle(legs[1:] * legs[:-1].conj())).sum()
        needed = round(max(seconds, SHORTEST_SECONDS) * anatomy.fps)
        if label.mode == "FILL" and needed != label.paced:
            length = round(needed * len(label.frames) / label.paced) if label.paced else needed
            move_label(scene, rig, number, range(label.start, label.start + max(length, 2)), True)
            label.paced = needed


def _speed(label: Label, source: Source) -> float:
    """In body heights a second."""
    pairs = zip(source.clips, source.motions, strict=True)
    uid = label.action and label.action.session_uid
    if speed := gait.paces(tuple(m for clip, m in pairs if uid in (None, clip.action_uid)))[0]:
        return speed
    raise MammError(
        f'"{label.name}" takes no steps, so it cannot get to "{label.place.name}". Give it a clip '
        "that walks or runs."
    )


def _add_step(scene: Scene, rig: Object, step: str, start: int) -> Label:
    whole = names.find_action(step.strip('"'), any_case=True)
    said = found.groupdict() if not whole and (found := FORM.fullmatch(step)) else {}
    if not float(said.get("seconds") or said.get("times") or 1):
        raise MammError(f'"{step}" takes no time. Give it some, or leave it out.')
    seconds, render = float(said.get("seconds") or 1), scene.render
    length = max(round(seconds * render.fps / render.fps_base), 1)
    label = setup_of(rig).labels.add(step, start, length)
    label.action = whole or _clip(rig, said.get("clip", step).strip('" '), bool(said.get("place")))
    if place := said.get("place"):
        others = [other for other in scene.objects if other != rig]
        alike = [o for o in others if o.name.casefold() == place.strip('" ').casefold()]
        label.place = alike[0] if len(alike) == 1 else names.named(place, others, "object")
    elif not said.get("seconds"):
        label.repeats, label.mode = int(said.get("times") or 1), "WHOLE"
    return label


def _clip(rig: Object, word: str, goes: bool) -> Action | None:
    """The action that a word names, or else the shortest name that it begins, as Walking_A."""
    if exact := names.find_action(word, any_case=True):
        return exact
    clips = setup_of(rig).possible_clips()
    begun = [a for a in clips if a.name.rpartition("|")[2].casefold().startswith(word.casefold())]
    if begun or (goes and word.casefold() in ANY_WALK):
        return min(begun, key=lambda action: (len(action.name), action.name), default=None)
    return names.named(word, clips, "clip")


@contextmanager
def _undone_if_refused(scene: Scene, rig: Object) -> Iterator[None]:
    before, end = snapshot(setup_of(rig), TIMED), scene.frame_end
    markers = [(marker, marker.frame) for marker in scene.timeline_markers]
    try:
        yield
    except MammError:
        recall(setup_of(rig), before)
        scene.frame_end = end
        for marker, frame in markers:
            marker.frame = frame
        raise
