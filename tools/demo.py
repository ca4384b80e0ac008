"""Aligns the example's dancer to its music, and leaves a .blend and an animated picture."""

import bpy

import mamm
from environments import ROOT
from mamm.core.example import music
from mamm.ui.overlays import tints
from picture import save_animation, waveform
from playing import bones_over, empty_scene, leave

if __name__ == "__main__":
    mamm.register()
    scene, out = empty_scene(), ROOT / "out"
    out.mkdir(exist_ok=True)
    bpy.ops.mamm.load_example()
    print("Aligning. The first time, the solver takes a minute to compile.", flush=True)
    bpy.ops.mamm.align()
    rig = bpy.context.object
    take = rig.mamm.active_take
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "demo.blend"))
    line, colors = waveform(music.compose(), len(take.frames)), tints(take.arrays()["along"])
    save_animation(out / "demo.gif", bones_over(rig, take.frames), line, colors, scene.render.fps)
    print(f"Open {out / 'demo.blend'}, and look at {out / 'demo.gif'}.")
    leave()
