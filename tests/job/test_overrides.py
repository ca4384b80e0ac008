"""A linked rig that brings clips, labels and a take of its own from its library."""

import bpy
import pytest

import stage
from playing import empty_scene

ops = bpy.ops.mamm


def add_one_of_each(rig):
    rig.mamm.labels.add("A", 1 + 20 * len(rig.mamm.labels.ranges), 20)
    rig.mamm.add_clip(rig.mamm.own_action())
    rig.mamm.clips[-1].weight = len(rig.mamm.clips)
    ops.add_keyframe(frame=len(rig.mamm.clips), source_frame=5)
    stage.align(rig, length=30 + len(rig.mamm.takes))


def listed(rig):
    setup = rig.mamm
    return (
        [label.start for label in setup.labels.ranges],
        [clip.weight for clip in setup.clips],
        [key.frame for key in setup.keyframes],
        [len(take.frames) for take in setup.takes],
        setup.take_index,
    )


@pytest.fixture
def override(walker, tmp_path):
    add_one_of_each(walker)
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {walker})
    scene = empty_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, taken):
        taken.objects = ["Dancer"]
    scene.collection.objects.link(taken.objects[0])
    layer = bpy.context.view_layer
    rig = taken.objects[0].override_hierarchy_create(scene, layer, do_fully_editable=True)
    layer.objects.active = rig
    return rig


REMOVALS = ["remove_label", "remove_clip", "remove_keyframe", "delete_take"]


def test_only_what_was_added_here_can_be_removed(override):
    before = listed(override)
    for removal in REMOVALS:
        with stage.refused('from its library, "library.blend". Remove it in that file'):
            getattr(ops, removal)()
    assert listed(override) == before
    ops.recall_settings()
    assert listed(override) == before
    add_one_of_each(override)
    for removal in REMOVALS:
        getattr(ops, removal)()
    assert listed(override) == before


def test_items_that_share_a_name_are_all_saved(override, tmp_path):
    for _ in range(3):
        add_one_of_each(override)
    bpy.ops.ed.undo_push()
    stage.reopen(tmp_path / "shot.blend")
    assert listed(bpy.context.object) == (
        [1, 21, 41, 61],
        [1, 2, 3, 4],
        [1, 2, 3, 4],
        [30, 31, 32, 33],
        3,
    )
