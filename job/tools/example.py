"""Builds the example in a scene."""

import math
import tempfile
from pathlib import Path

import bmesh
import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix, Vector

from ...blender import Context, armature_of, fps_of, modes, setup_of, state_of, untyped
from ...blender.animation import actions
from ...blender.controls.sketch import new_drawing
from ...blender.controls.sound import add_strip
from ...core.example import music
from ...core.example.dance import BONES, Routine, dance, stepping, walk
from ...core.maths import Array, rotations
from ...core.rig import Track
from .casting import group_of, new_marks

GIRTH = {"hips": 0.15, "spine": 0.12, "chest": 0.17, "head": 0.1, "thigh": 0.075, "shin": 0.055}
THIN = 0.045
ROUTE = ((0, 0), (-0.6, -2.2), (-2, -4), (0, -5.4), (2.4, -3.6), (3.4, -1))
ROW, BACKING = (-4.4, -2.2, 2.2, 4.4), (0.3, 0.5, 0.8, 1)
MUSIC_NAME = "Example Music.wav"


def add_example(context: Context, routine: Routine | None = None) -> Object:
    """Add the dancer, her music and a sketch, and leave her active and set to follow the music."""
    scene = context.scene
    rig = add_dancer(context, routine)
    _add_body(scene, rig)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, MUSIC_NAME)
        music.write_wav(path, music.compose())
        strip = add_strip(scene, path)
        strip.sound.pack()
    strip.sound.filepath = f"//{path.name}"
    turn = np.linspace(0, 4 * np.pi, 240)
    figure_eight = np.c_[0.6 * np.sin(turn), 0 * turn, 0.3 * np.sin(2 * turn) * (1 - turn / 60)]
    setup = setup_of(rig)
    setup.sketch.object = add_stroke(scene, figure_eight + np.array([-1.7, 0, 1.2]))
    setup.control, setup.sound.strip, setup.root = "SOUND", strip.name, "STAY"
    state_of(scene).rig = rig
    last = scene.frame_start + int(music.SECONDS * fps_of(scene)) - 1
    scene.frame_end = max(scene.frame_end, last)
    scene.sync_mode = "AUDIO_SYNC"
    _step_aside(scene, rig, setup.sketch.object)
    context.view_layer.update()
    setup.sketch.object.hide_set(True)  # It shows when it is followed.
    return rig


def add_group_example(context: Context) -> Object:
    """Add the dancer with four more in a row, who mirror each other and make a wedge."""
    scene, lead = context.scene, add_example(context, dance(fps_of(context.scene), stepping()))
    others = list[Object]()
    for x in ROW:
        others.append(rig := bpy.data.objects.new("Backing Dancer", lead.data))
        scene.collection.objects.link(rig)
        rig.location = lead.location + Vector((x, 0, 0))
        _add_body(scene, rig).data.materials[0].diffuse_color = BACKING
    cast, formation = setup_of(lead).cast, setup_of(lead).cast.formations.add()
    cast.group, cast.together = group_of(scene, lead, others), "MIRROR"
    wedge = [(0.8 * x, 0.5 * abs(x) - 1.2, 0) for x in (0, *ROW)]
    formation.object = new_marks(scene, "Wedge", wedge)
    formation.object.location = lead.location
    halfway = scene.frame_start + round(music.SECONDS * fps_of(scene) / 2)
    formation.frame_start = formation.frame_end = halfway
    context.view_layer.update()
    return lead


def add_walking_example(context: Context) -> Object:
    """Add the dancer with one cycle of a walk, and a route, and leave her active."""
    scene = context.scene
    rig = add_dancer(context, walk(fps_of(scene)), "Walk")
    _add_body(scene, rig)
    curve = bpy.data.curves.new("Route", "CURVE")
    curve.dimensions, spline = "3D", curve.splines.new("BEZIER")
    spline.bezier_points.add(len(ROUTE) - 1)
    for point, (x, y) in zip(spline.bezier_points, ROUTE, strict=True):
        point.co, point.handle_left_type, point.handle_right_type = (x, y, 0), "AUTO", "AUTO"
    route = setup_of(rig).route = bpy.data.objects.new("Route", curve)
    scene.collection.objects.link(route)
    state_of(scene).rig = rig
    _step_aside(scene, rig, route)
    context.view_layer.update()
    return rig


def _step_aside(scene: Scene, *objects: Object) -> None:
    """The startup file's cube would hide her."""
    if scene.objects.get("Cube") and not bpy.data.filepath:
        for moved in objects:
            moved.location.y = -3


def add_dancer(context: Context, routine: Routine | None = None, title: str = "Dance") -> Object:
    """An armature with its dance, at the scene's frame rate, selected and active."""
    armature = bpy.data.armatures.new("Dancer")
    armature.display_type = "STICK"
    rig = bpy.data.objects.new("Dancer", armature)
    context.scene.collection.objects.link(rig)
    modes.activate(context, rig)
    modes.set_mode(context, "EDIT")
    for name, (parent, head, tail) in BONES.items():
        bone = armature.edit_bones.new(name)
        bone.head, bone.tail = head, tail
        if parent:
            bone.parent, bone.use_connect = armature.edit_bones[parent], BONES[parent][2] == head
    modes.set_mode(context, "OBJECT")
    key_routine(rig, routine or dance(fps_of(context.scene)), title)
    return rig


def key_routine(rig: Object, routine: Routine, title: str) -> Action:
    """Give the dancer a new action."""
    hips, turns, tracks = routine.hips, routine.turns, []
    for name, (parent, head, _) in BONES.items():
        rest = np.array(armature_of(rig).bones[name].matrix_local.to_quaternion())
        above = turns[parent] if parent else rotations.IDENTITY
        turn = rotations.product(rotations.inverse(above), turns[name])
        local = rotations.product(rotations.inverse(rest), rotations.product(turn, rest))
        channels = {"rotation_quaternion": rotations.continuous(local)}
        if not parent:
            channels["location"] = rotations.rotate(rotations.inverse(rest), hips - head)
        for channel, values in channels.items():
            path = rig.pose.bones[name].path_from_id(channel)
            tracks += [Track((0, path, n), name, column) for n, column in enumerate(values.T)]
    action = bpy.data.actions.new(title)
    actions.write(action, (rig,), tracks, 1)
    actions.assign(rig, action, action.slots[0])
    return action


def add_stroke(scene: Scene, points: Array) -> Object:
    """A Grease Pencil object with one stroke through some points."""
    sketch = new_drawing(scene)
    drawing = sketch.data.layers[0].frames[0].drawing
    drawing.add_strokes([len(points)])
    for point, position in zip(drawing.strokes[0].points, points.tolist(), strict=True):
        point.position, point.radius = position, 0.006
    return sketch


def _add_body(scene: Scene, rig: Object) -> Object:
    """A wooden mannequin: an egg on every bone."""
    data = bpy.data.meshes.new("Dancer Body")
    body = bpy.data.objects.new("Dancer Body", data)
    mesh = bmesh.new()
    weights = mesh.verts.layers.deform.verify()
    for bone in armature_of(rig).bones:
        group = body.vertex_groups.new(name=bone.name)
        girth = GIRTH.get(bone.basename.split(".")[0], THIN)
        shape = Matrix.Diagonal((girth, 0.58 * bone.length, min(girth, 0.11), 1))
        matrix = bone.matrix_local @ Matrix.Translation((0, bone.length / 2, 0)) @ shape
        matrix @= Matrix.Rotation(math.pi / 2, 4, "X")
        egg = bmesh.ops.create_uvsphere(mesh, u_segments=16, v_segments=10, radius=1, matrix=matrix)
        for vertex in egg["verts"]:
            vertex[weights][group.index] = 1
    mesh.to_mesh(data)
    mesh.free()
    data.shade_smooth()
    data.materials.append(bpy.data.materials.new("Dancer"))
    data.materials[0].diffuse_color = 0.8, 0.5, 0.25, 1
    body.parent = untyped(body.modifiers.new("Armature", "ARMATURE")).object = rig
    scene.collection.objects.link(body)
    return body
