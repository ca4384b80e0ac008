from dataclasses import replace

import bpy
import numpy as np
import pytest

import quality
import rigs
import stage
from mamm.core.maths import rotations
from mamm.core.rig.sides import find_sides
from mamm.core.travel.ground import Ground
from playing import bones_over, empty_scene, joints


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
    assert not rig.mamm.active_take.notice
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


@pytest.mark.parametrize("mode", ["IK", "FK"])
def test_a_rigify_rig_walks_a_route_up_a_slope_with_no_stretched_leg(rig_file, send, mode):
    bpy.ops.wm.open_mainfile(filepath=str(rig_file))
    rig = bpy.data.objects["rig"]
    if mode == "FK" and "front_foot_ik.L" in rig.pose.bones:
        pytest.skip("snapped to FK, the quadruped's own paws do not keep still")
    rigs.walk_rigify(rig, mode, frames=31)
    bones = [bone for bone in rig.pose.bones if bone.bone.use_deform]
    toe, shin = ([bone.name for bone in bones].index(name) for name in ("DEF-toe.L", "DEF-shin.L"))
    flat, size = bones_over(rig, range(1, 31)), rig.data.bones["DEF-thigh.L"].head_local.z
    slope = Ground(np.array([[(-30, -30, -9), (30, -30, 9), (0, 30, 0)]], float))
    send(rig, 90, route=size * np.array([(0, 0, 0), (1, 0, 0), (2, 0.4, 0)]), ground=slope)
    seen = bones_over(rig, range(1, 91))
    tips = seen[:, toe, 1] / size
    above = tips[:, 2] - 0.3 * tips[:, 0] - flat[:, toe, 1, 2].min() / size
    is_planted = (np.abs(above[1:]) < 0.01) & (rotations.length(np.diff(tips, axis=0)) < 0.002)
    assert is_planted.mean() > 0.5
    assert above.min() > -0.01
    lengths = [rotations.length(np.diff(ends[:, shin], axis=1)).max() for ends in (seen, flat)]
    assert lengths[0] < 1.01 * lengths[1]


def test_a_rigify_rig_is_mirrored_with_its_bones_only_numbered(rig_file):
    bpy.ops.wm.open_mainfile(filepath=str(rig_file))
    rig = bpy.data.objects["rig"]
    rigs.walk_rigify(rig, "IK", frames=20)
    rig.mamm.mirror = True
    source = stage.captured(rig)
    skeleton = source.anatomy.layout.skeleton
    numbered = replace(skeleton, names=tuple(map(str, range(len(skeleton)))))
    found = [skeleton.names[node] for node in find_sides(numbered, {})[0]]
    assert found == list(map(bpy.utils.flip_name, skeleton.names))
    assert [(clip.mirrored, clip.strays) for clip in source.clips] == [(False, ()), (True, ())]


@pytest.mark.parametrize("mode", ["IK", "FK", "poles"])
def test_a_clip_is_keyed_on_the_controls_that_are_in_use(rig_file, mode):
    bpy.ops.wm.open_mainfile(filepath=str(rig_file))
    rig = bpy.data.objects["rig"]
    is_person = "front_foot_ik.L" not in rig.pose.bones
    for bone in (bone for bone in rig.pose.bones if "IK_FK" in bone):
        bone["IK_FK"], bone["pole_vector"] = float(mode == "FK"), mode == "poles"
    rig.update_tag()
    giver = stage.walker(40) if is_person else rigs.beast(40)
    shin = giver.pose.bones["shin.L" if is_person else "b3"]
    bpy.context.view_layer.objects.active = rig
    bpy.ops.mamm.import_rig(armature=giver.name)
    written = {curve.group.name for curve in stage.fcurves(rig)}
    assert not any(name.startswith(("DEF", "MCH", "ORG")) or "tweak" in name for name in written)
    used = {
        "foot_ik.L": mode != "FK",
        "shin_fk.L": mode == "FK",
        "thigh_ik_target.L": mode == "poles",
    }
    assert {name: name in written for name in used} == used
    assert "root" not in written
    ours, theirs, bones = (
        [],
        [],
        ["DEF-thigh.L", "DEF-shin.L", "DEF-foot.L" if is_person else "DEF-toe.L"],
    )
    for frame in range(1, 41):
        bpy.context.scene.frame_set(frame)
        ours.append([rig.pose.bones[name].head.copy() for name in bones])
        theirs.append(
            [
                shin.tail.copy(),
                *(giver.pose.bones[n].head.copy() for n in ("thigh.L", "shin.L") * is_person),
            ]
        )
    ours, theirs, rest = np.array(ours), np.array(theirs), rig.data.bones[bones[-1]].head_local
    is_planted = rotations.length(np.diff(theirs[:, 0], axis=0)) < 1e-4
    assert rotations.length(np.diff(ours[:, 2], axis=0))[is_planted].mean() * 30 < 0.03
    assert ours[1:][is_planted, 2, 2] == pytest.approx(rest.z, abs=0.01)
    if is_person:
        thighs = (
            rotations.unit(ours[:, 1] - ours[:, 0]),
            rotations.unit(theirs[:, 2] - theirs[:, 1]),
        )
        assert rotations.dot(*thighs).mean() > np.cos(np.radians(4))
