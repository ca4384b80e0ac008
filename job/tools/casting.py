"""Makes what a cast is set up with: its collection, and meshes of marks."""

from collections.abc import Sequence

import bpy
from bpy.types import Collection, Object, Scene


def group_of(scene: Scene, lead: Object, others: list[Object]) -> Collection:
    """A new collection of some rigs. They stay in their other collections too."""
    group = bpy.data.collections.new(f"{lead.name[:56]} Cast")
    scene.collection.children.link(group)
    for rig in (lead, *others):
        group.objects.link(rig)
    return group


def new_marks(scene: Scene, name: str, points: Sequence[Sequence[float]]) -> Object:
    """A mesh of loose vertices, which no render shows."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], [])
    marks = bpy.data.objects.new(name, mesh)
    scene.collection.objects.link(marks)
    return marks
