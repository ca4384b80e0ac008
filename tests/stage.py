"""Builds small scenes in Blender, and looks at what became of them."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest

import material
from mamm.blender import compat
from mamm.blender.animation import actions, curves
from mamm.blender.files import writing
from mamm.blender.write.ownership import Ownership
from mamm.blender.write.splice import Splice, splice
from mamm.core.edit.diff import Remake
from mamm.core.example import music
from mamm.core.maths import floor, rotations
from mamm.job import live, reading
from mamm.job.inputs.sources import capture_source
from mamm.job.session import session
from mamm.job.tools.example import add_dancer, add_stroke, key_routine
from playing import joints

HEIGHT = 1.7
MOVES = {"groove": 17, "punch": 107, "reach": 197, "kick": 301, "squat": 421, "star": 631}
"""A frame of the dancer's routine, at 30 frames a second, at which each move is at its height."""


def dancer(performance=None):
    return add_dancer(bpy.context, performance)


def walker(frames=120, **gait):
    return dancer(material.walk(frames, **gait))


def sketch(rig, points=None):
    points = material.figure_eight(120) if points is None else points
    rig.mamm.control, rig.mamm.sketch.object = "SKETCH", add_stroke(bpy.context.scene, points)
    return rig.mamm.sketch.object


def wav(folder, samples=None, name="song.wav"):
    music.write_wav(folder / name, music.compose() if samples is None else samples)
    return folder / name


def place(strip, content, left, right):
    names = ("frame_start", "frame_final_start", "frame_final_end")
    names = ("content_start", "left_handle", "right_handle") if compat.SINCE_5_1 else names
    for name, value in zip(names, (content, left, right), strict=True):
        setattr(strip, name, value)


def align(rig, **settings):
    """Align with some settings, and give the take."""
    for name, value in settings.items():
        setattr(rig.mamm, name, value)
    rig.mamm.use_range |= "length" in settings
    bpy.context.view_layer.objects.active = rig
    bpy.context.view_layer.update()
    assert bpy.ops.mamm.align() == {"FINISHED"}
    return rig.mamm.active_take


def settle():
    """Let live mode catch up. Timers never fire in the wheel, so this ticks by hand."""
    bpy.context.view_layer.update()
    live.tick()
    while session.live.job:
        session.live.job.ticket.finished.wait()
        live.tick()


def captured(rig):
    bpy.context.view_layer.update()
    return capture_source(bpy.context.scene, rig)


def fcurves(owner):
    return curves.playing(owner)


def curve(owner, path, index=0):
    return next(c for c in fcurves(owner) if (c.data_path, c.array_index) == (path, index))


def all_curves(action):
    return [c for slot in action.slots for c in curves.curves_in(action, slot)]


def keys_of(action):
    return [
        (c.data_path, c.array_index, curves.key_values(c).tobytes()) for c in all_curves(action)
    ]


def key(owner, path, values, frames=None):
    """Key a property at each frame, to each of some values."""
    holder, _, name = path.rpartition(".")
    for frame, value in zip(frames or range(1, len(values) + 1), values, strict=True):
        setattr(owner.path_resolve(holder) if holder else owner, name, value)
        owner.keyframe_insert(path, frame=frame)


def write(action, owners, tracks, loop=False, changed=slice(None)):
    """Splice tracks, which start at frame 1, into an action that owns all its curves."""
    frames = range(1, 1 + len(tracks[0].values))
    remake, cache = np.zeros(len(frames), int), curves.KeyCache()
    remake[changed] = Remake.MOVES
    found = actions.curves_for(action, owners)
    owned = Ownership.of(found, dict.fromkeys(found), frames, {}, cache)
    new = Splice(tracks, 1, np.zeros(len(frames), bool), frames, loop, remake, 30, None)
    splice(action, owners, new, owned, {}, cache)


def hand_keyed(take):
    """The frames of a take that count as keyed by hand."""
    earlier = reading.opened(bpy.context.scene, take)
    return sorted(
        {f for keyed in earlier.hand_keys(earlier.ownership).values() for f in keyed.tolist()}
    )


def everything():
    """What a refusal must leave as it was."""
    data, scene = bpy.data, bpy.context.scene
    blocks = data.objects, data.actions, data.scenes, data.armatures, data.sounds
    return {
        "blocks": [sorted(kind.keys()) for kind in blocks],
        "keys": [keys_of(action) for action in data.actions],
        "playing": [o.animation_data and o.animation_data.action for o in data.objects],
        "takes": [len(o.mamm.takes) for o in data.objects],
        "selected": [(o.select_get(), o.mode) for o in scene.objects],
        "markers": [(marker.name, marker.frame) for marker in scene.timeline_markers],
        "frame": scene.frame_current,
    }


@contextmanager
def refused(message):
    """Expect one line that matches, and a scene that is as it was."""
    before = everything()
    with pytest.raises(RuntimeError, match=message) as caught:
        yield
    assert "\n" not in str(caught.value).strip()
    assert everything() == before


def bone_turns(rig, frame):
    """Every bone's rotation in the world."""
    bpy.context.scene.frame_set(frame)
    matrices = [rig.matrix_world @ bone.matrix for bone in rig.pose.bones if bone.bone.use_deform]
    return rotations.from_matrix(np.array(matrices))


def degrees_apart(a, b):
    """The largest angle between two sets of bones, once the bodies face the same way."""
    change = rotations.product(b, rotations.inverse(a))
    heading = rotations.unit(change[0] * (1, 0, 0, 1))
    left = rotations.product(rotations.inverse(heading), change)
    return np.degrees(2 * np.arcsin(rotations.length(left[:, 1:]).clip(max=1))).max()


def pose_gap(a, b):
    """For each frame, the mean distance between two bodies' joints, laid over each other."""
    x, y = (floor.as_complex(m) - floor.as_complex(m).mean(-1, keepdims=True) for m in (a, b))
    y = y * np.exp(1j * np.angle((x * y.conj()).sum(-1, keepdims=True)))
    return np.hypot(np.abs(x - y), a[..., 2] - b[..., 2]).mean(-1)


def track_gap(a, b):
    """The mean distance between two whole motions, laid over each other on the floor."""
    return pose_gap(a.reshape(-1, 3), b.reshape(-1, 3))


def centre(rig, frames=None):
    return floor.as_complex(joints(rig, frames)).mean(1)


def export(path, rig, frames=None):
    """Write what a rig plays, in some frames or the scene's."""
    scene = bpy.context.scene
    frames = frames or range(scene.frame_start, scene.frame_end + 1)
    writing.write(path, scene, [rig], frames, path.stem)


def empty(name, location):
    made = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(made)
    made.location = location
    bpy.context.view_layer.update()
    return made


def extra_clip(rig, routine, name):
    """Give the dancer another action, which does not play."""
    own, slot = rig.animation_data.action, rig.animation_data.action_slot
    made = key_routine(rig, routine, name)
    actions.assign(rig, own, slot)
    return made


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


@contextmanager
def editing(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    yield rig.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")
