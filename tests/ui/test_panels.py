"""What the panels say. test_drawing.py lays them out, and tools/window.py clicks them."""

import re
from pathlib import Path

import bpy
import numpy as np

import material
import stage
from mamm import operators
from mamm.blender.controls.sound import sound_strips
from mamm.blender.properties import CLASSES
from mamm.blender.properties.scene import rig_of
from mamm.job.background import service
from mamm.job.session import session
from mamm.ui import overlays
from mamm.ui.main import next_step

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"


def test_the_panel_leads_from_an_empty_scene_to_a_result(scene):
    assert next_step(scene, None).startswith("Select an armature")
    bpy.ops.mamm.load_example()
    rig = bpy.context.object
    assert next_step(scene, rig) == "Press Align."
    rig.mamm.control = "LABELS"
    assert "Press + to add" in next_step(scene, rig)
    stage.align(rig, control="SKETCH")
    assert next_step(scene, rig).startswith("Press Space")


def test_the_panel_stays_with_the_rig_that_was_last_aligned(scene):
    bpy.ops.mamm.load_example()
    walker = stage.walker()
    stage.align(walker, length=40)
    bpy.ops.object.camera_add()
    assert rig_of(bpy.context) == walker


def test_a_users_song_takes_over_from_the_examples(scene, tmp_path):
    bpy.ops.mamm.load_example()
    for name in ("a.wav", "b.wav"):
        bpy.ops.mamm.add_sound(filepath=str(stage.wav(tmp_path, name=name)))
    assert {strip.name for strip in sound_strips(scene) if not strip.mute} == {"a.wav", "b.wav"}
    assert scene.sync_mode == "AUDIO_SYNC"


def test_the_source_can_be_shown_after_a_push(dancer):
    stage.align(dancer, length=40)
    bpy.ops.mamm.push_take()
    bpy.ops.mamm.show_source()
    assert dancer.animation_data.action.name == "Dance"


def test_naming_a_working_python_clears_the_error(scene, monkeypatch, solver_python):
    monkeypatch.setenv("MAMM_PYTHON", "no-such-python")
    service.warm()
    assert session.rehearsal.error
    monkeypatch.setenv("MAMM_PYTHON", solver_python)
    service.warm()
    assert session.rehearsal.wait().device


def test_the_dot_runs_along_a_stroke_that_is_tinted_by_the_source(scene, dancer):
    sketch = stage.sketch(dancer)
    played = np.array(stage.align(dancer, length=120).source_frames())
    sketch.location.x = 2
    scene.frame_set(31)
    points, colors, row = overlays.stroke_on_show(bpy.context)
    assert np.allclose(points[row], material.figure_eight(120)[30] + (2, 0, 0), atol=0.03)
    assert np.allclose(
        colors, overlays.tints(played / bpy.data.actions["Dance"].frame_range[1]), atol=0.1
    )
    assert np.ptp(colors[:, :3], axis=0).max() > 0.5
    scene.mamm.show_overlays = False
    assert overlays.stroke_on_show(bpy.context) is None


def test_every_setting_and_button_has_a_tooltip_and_is_in_the_reference(addon):
    named = set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", REFERENCE.read_text()))))
    for operator in operators.CLASSES:
        assert operator.__doc__
        assert operator.bl_idname.removeprefix("mamm.") in named
    for group in CLASSES:
        for prop in group.bl_rna.properties if issubclass(group, bpy.types.PropertyGroup) else ():
            if prop.is_runtime and prop.name != prop.identifier:
                assert prop.description, prop.identifier
                assert prop.identifier in named
