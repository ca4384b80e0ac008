import bpy
import numpy as np
import pytest

import quality
import rigs
import stage
from playing import empty_scene, joints


@pytest.fixture(scope="module", params=["human", "basic_quadruped"])
def rig_file(request, addon, tmp_path_factory):
    empty_scene()
    path = tmp_path_factory.mktemp("rigify") / "rig.blend"
    rigs.generate_rigify(request.param, path)
    return path


@pytest.mark.parametrize("mode", ["IK", "FK", "switching"])
def test_a_rigify_rig_comes_back_on_its_controls_with_planted_feet(rig_file, mode):
    bpy.ops.wm.open_mainfile(filepath=str(rig_file))
    rig = bpy.data.objects["rig"]
    rigs.walk_rigify(rig, mode)
    source, keyed = joints(rig), {curve.group.name for curve in stage.fcurves(rig)}
    pose = stage.bone_turns(rig, 100)
    bpy.ops.mamm.add_pin(frame=30, source_frame=100)
    rig.mamm.wave.start_frequency, rig.mamm.wave.end_frequency = 0.8, 1.2
    stage.align(rig, control="WAVE", length=200)

    written = {curve.group.name for curve in stage.fcurves(rig)}
    assert keyed <= written
    assert not any(name.startswith(("DEF", "MCH", "ORG", "VIS")) for name in written)
    result = joints(rig)
    figures = quality.likeness(source, result)
    assert np.ptp(result[..., 1].mean(1)) > 1.3 * np.ptp(source[..., 1].mean(1))
    assert figures["stray"] < 0.4
    assert figures["skate"] < 2
    assert figures["floor"] < 0.5
    assert figures["pop"] < 2
    assert stage.degrees_apart(pose, stage.bone_turns(rig, 30)) < 0.1
    for curve in stage.fcurves(rig):
        if curve.data_path.endswith('["IK_FK"]'):
            assert {curve.evaluate(frame) for frame in np.arange(1, 200, 0.5)} <= {0, 1}
    assert (len(bpy.data.scenes), len(bpy.data.actions)) == (1, 2)
