"""A BVH's joints to an armature and its action, and back.

Blender's own importer and exporter work a key at a time, and so take seconds on a long clip.
"""

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ...core.errors import MammError
from ...core.formats.bvh import POSITIONS, ROTATIONS, Bvh, Joint
from ...core.maths import Array, rotations
from ...core.rig import Track
from .. import modes
from ..animation import actions, curves
from ..stubs import Context, armature_of

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
"""From a BVH's axes to Blender's."""
NO_LENGTH, STUB = 0.001, np.array([0, 0.1, 0])
"""Blender drops a bone with no length, so it gets the stub that Blender's importer gives it."""
STILL = 1e-4
"""The share of a skeleton's size by which a joint may stray, and need no position channels."""
CHUNK = 256
"""Frames whose matrices are held at once."""


def add_rig(context: Context, bvh: Bvh, name: str) -> Object:
    """Add the armature that Blender's importer would, and give the scene the file's frame rate."""
    render = context.scene.render
    render.fps = round(bvh.fps)
    render.fps_base = render.fps / bvh.fps
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    context.scene.collection.objects.link(rig)
    modes.activate(context, rig)
    modes.set_mode(context, "EDIT")
    names = _add_bones(rig, bvh.joints)
    modes.set_mode(context, "OBJECT")
    if len(rig.pose.bones) < len(names):  # Single precision has left some with no length.
        raise MammError(f'The skeleton "{name}" lies too far from the origin. Export it nearer.')
    tracks = []
    for joint, columns, bone in zip(bvh.joints, bvh.columns(), names, strict=True):
        tracks += _tracks(rig.pose.bones[bone], joint, columns)
    armature_of(rig).transform(Matrix(Y_UP.tolist()))
    action = bpy.data.actions.new(name)
    actions.write(action, (rig,), tracks, 1)
    actions.assign(rig, action, next(iter(action.slots), None))
    for curve in curves.playing(rig):
        keys = curve.keyframe_points
        keys.foreach_set("interpolation", np.full(len(keys), curves.LINEAR, np.uint8))
    context.view_layer.update()
    return rig


def _add_bones(rig: Object, joints: list[Joint]) -> list[str]:
    """Gives their names, which Blender cuts short and makes unique."""
    children: list[list[Array]] = [[] for _ in joints]
    for joint in joints:
        if joint.parent >= 0:
            children[joint.parent].append(joint.offset)
    bones, heads, reaches = list[bpy.types.EditBone](), list[Array](), list[Array]()
    for joint, offsets in zip(joints, children, strict=True):
        reach = joint.end if joint.end is not None else np.mean(offsets or [np.zeros(3)], 0)
        reaches.append(reach + STUB * (np.linalg.norm(reach) <= NO_LENGTH))
        heads.append(joint.offset + (heads[joint.parent] if joint.parent >= 0 else 0))
        bone = armature_of(rig).edit_bones.new(joint.name)
        bone.head, bone.tail = heads[-1].tolist(), (heads[-1] + reaches[-1]).tolist()
        if joint.parent >= 0:
            bone.parent = bones[joint.parent]
            # As in Blender's importer, so that a file aligns alike whichever has read it.
            slides = set(joint.channels) & set(POSITIONS) or joints[joint.parent].offset.any()
            bone.use_connect = not slides and bool((reaches[joint.parent] == joint.offset).all())
        bones.append(bone)
    return [bone.name for bone in bones]


def _tracks(bone: PoseBone, joint: Joint, columns: dict[str, Array]) -> list[Track]:
    """A joint's channels, in its bone's own axes. The bone takes their order as its mode."""
    axes, keyed = np.array(bone.bone.matrix_local)[:3, :3], {}
    if moved := [channel for channel in columns if channel in POSITIONS]:
        shift = np.zeros((len(columns[moved[0]]), 3))
        # A position replaces the offset, but some exporters fill those that they lack with zeros.
        if joint.parent < 0 or any(columns[channel].any() for channel in moved):
            for axis in map(POSITIONS.index, moved):
                shift[:, axis] = columns[POSITIONS[axis]] - joint.offset[axis]
        keyed["location"] = shift @ axes
    turned = [channel for channel in columns if channel in ROTATIONS]
    order = "".join(dict.fromkeys([channel[0] for channel in turned] + list("XYZ")))
    bone.rotation_mode = order  # type: ignore[assignment]
    if turned:
        angles = [columns.get(channel, 0 * columns[turned[0]]) for channel in ROTATIONS]
        turns = rotations.from_euler(np.radians(np.stack(angles, 1)), order[::-1])
        turns[:, 1:] = turns[:, 1:] @ axes
        keyed["rotation_euler"] = rotations.to_euler(turns, order)
    parts = [((0, bone.path_from_id(p), n), keyed[p][:, n]) for p in keyed for n in range(3)]
    return [Track(address, bone.name, values) for address, values in parts]


def record(scene: Scene, rig: Object, frames: range, metres: float) -> Bvh:
    """What a rig plays, in the world, of which one unit is so many `metres`."""
    bones, parents = _depth_first(rig)
    to_file = np.diag([metres, metres, metres, 1]) @ Y_UP.T
    scene.frame_set(frames[0])
    placed = to_file @ np.array(rig.matrix_world.to_3x3().to_4x4())
    rest = placed @ np.array([bone.bone.matrix_local for bone in bones])
    heads, turns = _played(scene, rig, bones, frames, to_file)
    turns = rotations.product(turns, rotations.inverse(rotations.from_matrix(rest)))
    size = np.ptp(rest[:, :3, 3], axis=0).max()
    is_euler = all(len(bone.rotation_mode) == 3 for bone in bones)
    joints, columns, inner = list[Joint](), list[Array](), set(parents)
    if parents.count(-1) > 1:  # Most programs read only one root.
        name = rig.name + " root" * (rig.name in rig.pose.bones)
        joints.append(Joint(name, -1, np.zeros(3), POSITIONS + _channels("ZXY")))
        columns.append(np.zeros((len(frames), 6), np.float32))
    added = len(joints)
    for number, (bone, parent) in enumerate(zip(bones, parents, strict=True)):
        offset, position, turn = rest[number, :3, 3], heads[:, number], turns[:, number]
        if parent >= 0:
            back = rotations.inverse(turns[:, parent])
            offset = offset - rest[parent, :3, 3]
            position = rotations.rotate(back, position - heads[:, parent])
            turn = rotations.product(back, turn)
        order = bone.rotation_mode if is_euler else "ZXY"
        angles = np.degrees(rotations.to_euler(turn, order[::-1]))
        channels, values = _channels(order), angles[:, list(map("XYZ".index, order))]
        if parent < 0 or np.abs(position - offset).max() > STILL * size:
            channels, values = POSITIONS + channels, np.c_[position, values]
        end = None if number in inner else rest[number, :3, 1] * bone.bone.length
        joints.append(Joint(bone.name, parent + added, offset, channels, end))
        columns.append(values.astype(np.float32))
    return Bvh(joints, np.hstack(columns), scene.render.fps / scene.render.fps_base)


def _channels(order: str) -> tuple[str, ...]:
    return tuple(axis + "rotation" for axis in order)


def _depth_first(rig: Object) -> tuple[list[PoseBone], list[int]]:
    """The bones in the order of a file, and where each one's parent is."""
    bones, parents = list[PoseBone](), list[int]()
    waiting = [(bone, -1) for bone in armature_of(rig).bones if not bone.parent][::-1]
    while waiting:
        bone, parent = waiting.pop()
        waiting += [(child, len(bones)) for child in bone.children][::-1]
        bones.append(rig.pose.bones[bone.name])
        parents.append(parent)
    return bones, parents


def _played(
    scene: Scene, rig: Object, bones: list[PoseBone], frames: range, to_file: Array
) -> tuple[Array, Array]:
    """Each bone's head and rotation in each frame, with constraints and all."""
    numbers = {bone.name: number for number, bone in enumerate(rig.pose.bones)}
    order = [numbers[bone.name] for bone in bones]
    heads, turns = np.empty((len(frames), len(bones), 3)), np.empty((len(frames), len(bones), 4))
    for first in range(0, len(frames), CHUNK):
        part = slice(first, first + CHUNK)
        posed, placed = np.empty((len(frames[part]), len(bones), 4, 4), np.float32), []
        for frame, matrices in zip(frames[part], posed, strict=True):
            scene.frame_set(frame)
            rig.pose.bones.foreach_get("matrix", matrices.ravel())
            placed.append(to_file @ np.array(rig.matrix_world))
        world = np.array(placed)[:, None] @ posed[:, order].swapaxes(2, 3)
        heads[part], turns[part] = world[..., :3, 3], rotations.from_matrix(world)
    return heads, turns
