"""Makes what a cast is set up with: its collection, and meshes of marks."""

from collections.abc import Sequence

import bpy
from bpy.types import Collection, Object, Scene

from ...blender import setup_of
from ...blender.properties import lists


def group_of(scene: Scene, lead: Object, others: list[Object]) -> Collection:
    """A new collection of some rigs. They stay in their other collections too."""
    group = bpy.data.collections.new(f"{lead.name[:56]} Cast")
    scene.collection.children.link(group)
    for rig in (lead, *others):
        group.objects.link(rig)
    return group


def pair_clips(lead: Object, partner: Object) -> None:
    """Pair the listed clips whose frames are the same. If any are, the lead lists only those."""
    clips, free = setup_of(lead).clips, list(setup_of(partner).source_actions())
    for clip in (clip for clip in clips if clip.action and not clip.partner_action):
        frames = clip.action.frame_range
        if twin := next((a for a in free if (a.frame_range - frames).length <= 1), None):
            clip.partner_action = twin
            free.remove(twin)
    if any(clip.partner_action for clip in clips):
        for number in reversed([n for n, clip in enumerate(clips) if not clip.partner_action]):
            lists.check_removable(clips, number)
            clips.remove(number)
        setup_of(lead).clip_index = 0


def new_marks(scene: Scene, name: str, points: Sequence[Sequence[float]]) -> Object:
    """A mesh of loose vertices, which no render shows."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], [])
    marks = bpy.data.objects.new(name, mesh)
    scene.collection.objects.link(marks)
    return marks
