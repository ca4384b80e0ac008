"""Saves format_N.blend with every kind of setting, pin and take, and format_N.json beside it.

Run it once for each new format version. The older files stay, and must go on opening.
"""

import json
import math
from pathlib import Path

import bpy

import mamm
import material
import stage
from mamm.blender.properties.version import FORMAT_VERSION
from playing import empty_scene, leave


def stored(value):
    """What a property holds, with data-blocks by name."""
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bpy.types.PropertyGroup):
        names = set(value.bl_rna.properties.keys()) - {"rna_type"}
        return {name: stored(getattr(value, name)) for name in sorted(names)}
    if isinstance(value, float):
        return round(value, 4)
    return value if isinstance(value, str | int | None) else list(map(stored, value))


def contents():
    scene = bpy.context.scene
    pins = {marker.name: stored(marker.mamm) for marker in scene.timeline_markers}
    return {"rig": stored(bpy.data.objects["Dancer"].mamm), "scene": stored(scene.mamm), **pins}


def build():
    scene = empty_scene()
    rig, other = stage.dancer(material.improvisation(70)), stage.walker(24, period=20)
    setup, scene.mamm.rig, bpy.context.view_layer.objects.active = rig.mamm, rig, rig
    bpy.ops.mamm.add_clip()
    clip = setup.clips[0]
    clip.weight, clip.use_range, clip.start, clip.end, clip.left_out = 2, True, 2, 68, "66-68"
    stage.sketch(rig, material.figure_eight(20))
    setup.use_range, setup.length, setup.sketch.timing = True, 40, "EVEN"
    bpy.ops.mamm.add_keyframe(source_frame=20, frame=10)
    bpy.ops.mamm.add_keyframe(source_frame=50)
    setup.keyframes[1].avoid, setup.keyframes[1].strength = True, 0.5
    bpy.ops.mamm.add_pin(frame=30, hand_made=True)
    bpy.ops.mamm.add_pin(frame=5, source_frame=12)
    scene.timeline_markers["Pin 2"].mamm.length = 3
    label = setup.labels.add("Step", 1, 20)
    label.action, label.use_source_range = clip.action, True
    setup.labels.add("Rest", 21, 12)
    held, whole = setup.labels.add("Held", 33, 4), setup.labels.add("Whole", 37, 4)
    held.mode, held.source_start = "HOLD", 30
    whole.use_source_range, whole.source_start, whole.source_end = True, 31, 32
    whole.mode, whole.repeats = "WHOLE", 2
    setup.wave.shape, setup.wave.object = "CHANNEL", other
    setup.wave.channel, setup.wave.end_frequency = 'pose.bones["hips"].location[2]', 2
    setup.motion.rig, setup.sound.strip, setup.sound.speech = other, "Talk", True
    rig.data.collections.new("All").assign(rig.data.bones["hand.L"])
    setup.matched.mode, setup.matched.collection = "COLLECTION", "All"
    setup.feet.choose(["foot.L"])
    stage.align(rig, method="BLEND", alpha=0.7, stages=2, rounds=3, root="IN_PLACE", epsilon=2)
    settings = {"mirror": True, "loop": True, "thin": True, "tolerance": math.radians(2), "seed": 5}
    settings |= {"continuity": 0.3, "slowest": 0.8, "fastest": 1.2, "beat": 0.9, "radius": 3}
    settings |= {"evenness": 0.1, "patch_seconds": 0.3, "device": "CPU", "plant_feet": False}
    stage.align(rig, control="LABELS", method="SHARP", root="STAY", **settings)
    stage.curve(rig, 'pose.bones["head"].rotation_quaternion', 1).keyframe_points[0].co.y += 0.1
    bpy.ops.mamm.bake_again()
    scene.mamm.redo_start, scene.mamm.redo_end, scene.mamm.show_overlays = 10, 20, False


if __name__ == "__main__":
    mamm.register()
    build()
    path = Path(__file__).absolute().parent / "properties" / f"format_{FORMAT_VERSION}.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
    path.with_suffix(".json").write_text(json.dumps(contents(), separators=(",", ":")) + "\n")
    leave()
