"""Rigs other than the dancer: a plain quadruped, and Rigify's own."""

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

import characters
import stage
from mamm.blender.animation import actions
from mamm.core.maths import rotations, two_bone
from mamm.core.maths.series import ease
from mamm.core.rig.layout import Track


def steps(frames, period, phase, stride):
    """How far ahead and how high a walking foot is in each frame."""
    cycles = np.arange(frames) / period + phase
    swing = np.clip((cycles % 1 - 0.6) / 0.4, 0, 1)
    ahead = stride * (cycles // 1 + ease(swing) + 0.3 - phase)
    return ahead, 0.15 * stride * np.sin(np.pi * swing) ** 2


def beast(frames=130, period=30):
    """A walking quadruped, in FK, whose bone names say nothing."""
    rig = bpy.data.objects.new("Beast", bpy.data.armatures.new("Beast"))
    bpy.context.scene.collection.objects.link(rig)
    legs = [(0.12, 0.3, 0), (-0.12, 0.3, 0.5), (0.12, -0.3, 0.25), (-0.12, -0.3, 0.75)]
    with stage.editing(rig) as bones:

        def add(head, tail, parent):
            bone = bones.new(f"b{len(bones)}")
            bone.head, bone.tail, bone.parent = head, tail, parent
            bone.align_roll((0, 1, 1))
            return bone

        body = add((0, 0.3, 0.5), (0, -0.3, 0.5), None)
        add((0, -0.3, 0.5), (0, -0.55, 0.7), body)
        for x, y, _ in legs:
            add((x, y, 0.25), (x, y, 0), add((x, y, 0.5), (x, y, 0.25), body))
    travel = 0.35 * np.arange(frames) / period
    tracks = [Track((0, 'pose.bones["b0"].location', 1), "b0", travel)]
    tracks += [Track((0, 'pose.bones["b0"].location', 2), "b0", np.full(frames, -0.06))]
    for number, (*_, phase) in enumerate(legs):
        ahead, lift = steps(frames, period, phase, 0.35)
        reach = 0.44 - lift + 1j * (travel - ahead)
        bend = np.arccos(np.abs(reach) / 0.5)
        for bone, angle in enumerate((np.angle(reach) - bend, 2 * bend), 2 + 2 * number):
            turn = rotations.about(np.array([1, 0, 0]), angle)
            path = f'pose.bones["b{bone}"].rotation_quaternion'
            tracks += [Track((0, path, i), f"b{bone}", turn[:, i]) for i in range(4)]
    action = bpy.data.actions.new("Prowl")
    actions.write(action, [rig], tracks, 1)
    actions.assign(rig, action, action.slots[0])
    return rig


def generate_rigify(kind, path):
    """Save a generated Rigify rig, with nothing keyed."""
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    bpy.data.objects.remove(metarig)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    addon_utils.disable("rigify", default_set=True)


def walk_rigify(rig, mode, frames=130, period=30):
    """Key a walk on the controls: in IK, in FK, or switching from one to the other."""
    bones = rig.pose.bones
    legs = [("", "L", 0), ("", "R", 0.5)]
    if "front_foot_ik.L" in bones:
        legs += [("front_", "L", 0.25), ("front_", "R", 0.75)]
    hip = bones["DEF-thigh.L"].bone.head_local.z
    stride, arms = 0.6 * hip, [b for b in bones if b.name.startswith("upper_arm_")]
    paths = {leg: steps(frames, period, leg[2], stride) for leg in legs}

    def put(bone, frame, offset):
        bone.location = bone.bone.matrix_local.to_3x3().inverted() @ Vector(offset)
        bone.keyframe_insert("location", frame=frame, group=bone.name)

    for row in range(frames):
        sway = np.sin(2 * np.pi * row / period)
        put(bones["torso"], row + 1, (0.02 * hip * sway, -stride * row / period, -0.08 * hip))
        for (front, side, _), (ahead, lift) in paths.items():
            put(bones[f"{front}foot_ik.{side}"], row + 1, (0, -ahead[row], lift[row]))
        for bone in arms:
            if "parent" in bone.name:
                bone["IK_FK"] = 1.0
            elif "fk" in bone.name:
                swing = 0.5 * sway * (1 if bone.name.endswith("L") else -1)
                bone.rotation_quaternion = Quaternion((1, 0, 0), swing)
                bone.keyframe_insert("rotation_quaternion", frame=row + 1, group=bone.name)
    if mode != "IK":
        _snap_fk(rig, legs, frames, 1 if mode == "FK" else frames // 2)


def _snap_fk(rig, legs, frames, since):
    bones, posed = rig.pose.bones, {}
    links = [f"{f}{link}_fk.{s}" for f, s, _ in legs for link in ("thigh", "shin", "foot")]
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        for name in links:
            bone, above = bones[name], bones[name].parent
            aim = bones["ORG-" + name.replace("_fk", "")].matrix
            base = above.matrix
            if fk := next((b for b in bone.parent_recursive if b.name in links), None):
                copied = bones["ORG-" + fk.name.replace("_fk", "")].matrix
                base = copied @ fk.matrix.inverted() @ above.matrix
            rest = above.bone.matrix_local.inverted() @ bone.bone.matrix_local
            posed[name, frame] = Matrix((base @ rest).inverted() @ aim).to_quaternion()
    for (name, frame), turn in posed.items():
        bones[name].rotation_quaternion = turn
        bones[name].keyframe_insert("rotation_quaternion", frame=frame, group=name)
    for front, side, _ in legs:
        switch = bones[f"{front}thigh_parent.{side}"]
        for frame, switch["IK_FK"] in ((max(since - 1, 1), 0.0), (since, 1.0)):
            switch.keyframe_insert('["IK_FK"]', frame=frame, group=switch.name)


def crawler(legs, seed, period=24):
    """A walk on the spot, keyed as by hand: each foot eases along the floor, by its own stride."""
    random, plan, feet = np.random.default_rng(seed), characters.Plan(), {}
    x, y, z = np.eye(3)
    length, sprawl = 0.3 * legs * random.uniform(0.7, 1), 0.7 * (legs > 4)
    spine = [f"spine{n}" for n in range(legs // 2)]
    joints = list(np.linspace(z + length / 2 * y, z - length / 2 * y, legs // 2))
    plan.chain("", [*spine, "head"], [*joints, joints[-1] - 0.2 * y, joints[-1] - 0.5 * y], 0.1)
    for pair, (parent, at) in enumerate(zip(spine, joints, strict=True)):
        hip, foot = at + 0.15 * x, at * y + (0.15 + sprawl) * x
        knee = (hip + foot) / 2 + (0.3 * (x + z) if sprawl else 0.3 * (-1) ** (pair + 1) * y)
        plan.chain(parent, [f"thigh{pair}.L", f"shin{pair}.L"], [hip, knee, foot], 0.03)
        for side in "LR":
            feet[pair, side] = (pair + (side == "R")) / 2 + random.uniform(-0.06, 0.06)
    plan.mirror()
    rig, names = characters.build(plan, seed, skin=False)
    time, tracks = np.arange(period + 1) / period, []
    for (pair, side), phase in feet.items():
        upper, lower = (rig.data.bones[names[f"{part}{pair}.{side}"]] for part in ("thigh", "shin"))
        unit = upper.length / np.linalg.norm(np.subtract(*plan.bones[f"thigh{pair}.L"][1:3]))
        ahead = np.array(rig.data.bones[names["head"]].matrix_local)[:3, 1] * unit
        up = np.array(rig.matrix_world.inverted().to_3x3().normalized()) @ z * unit
        at, stance, stride = (
            (time + phase) % 1,
            random.uniform(0.55, 0.65),
            0.6 * random.uniform(0.8, 1.2),
        )
        swing = ((at - stance) / (1 - stance)).clip(0)
        along = stride * (0.5 - ease(at / stance) + ease(swing))
        wanted = np.subtract(lower.tail_local, upper.head_local) + np.outer(along, ahead)
        wanted += np.outer(0.15 * np.sin(np.pi * swing), up)
        thigh, shin = (
            np.tile(np.subtract(b.tail_local, b.head_local), (period + 1, 1))
            for b in (upper, lower)
        )
        turns = two_bone(thigh, shin, wanted, rotations.unit(np.cross(thigh, shin)))
        for bone, turn in zip((upper, lower), turns, strict=True):
            axes = rotations.from_matrix(np.array(bone.matrix_local))
            own = rotations.product(rotations.inverse(axes), rotations.product(turn, axes))
            path = f'pose.bones["{bone.name}"].rotation_quaternion'
            tracks += [Track((0, path, i), bone.name, own[:, i]) for i in range(4)]
    action = bpy.data.actions.new("Crawl")
    actions.write(action, [rig], tracks, 1)
    actions.assign(rig, action, action.slots[0])
    return rig, names
