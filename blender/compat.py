"""Every difference between the supported Blender versions."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import MetaStrip, PoseBone, Scene, SoundStrip

if TYPE_CHECKING:
    from bpy.types import BlendDataGreasePencilsV3

SINCE_5 = bpy.app.version >= (5, 0)
SINCE_5_1 = bpy.app.version >= (5, 1)


def _in_5(data: object) -> Any:
    """The stubs are 4.5's, and lack what is new in 5."""
    return data


def is_selected(bone: PoseBone) -> bool:
    """Whether a pose bone is selected."""
    return bool(_in_5(bone).select if SINCE_5 else bone.bone.select)


def grease_pencils() -> "BlendDataGreasePencilsV3":
    """The collection that holds Grease Pencil data."""
    return getattr(bpy.data, "grease_pencils" if SINCE_5 else "grease_pencils_v3")


def strip_frames(strip: SoundStrip | MetaStrip) -> tuple[float, int, int, int]:
    """Where a strip's content starts, its two handles, and the frames cut off its content."""
    if SINCE_5_1:
        new = _in_5(strip)
        return new.content_start, new.left_handle, new.right_handle, new.content_trim_start
    shown = strip.frame_final_start, strip.frame_final_end
    return strip.frame_start, *shown, strip.animation_offset_start


def sequencer_scene(scene: Scene) -> Scene:
    """The scene whose strips are meant: this one, unless only the workspace's has any."""
    if scene.sequence_editor and scene.sequence_editor.strips_all:
        return scene
    return getattr(_workspace_of(scene), "sequencer_scene", None) or scene


def show_strips(scene: Scene) -> None:
    """Have the Sequencer show this scene, if it shows none."""
    workspace = _in_5(_workspace_of(scene))
    if SINCE_5 and workspace and not workspace.sequencer_scene:
        workspace.sequencer_scene = scene


def _workspace_of(scene: Scene) -> bpy.types.WorkSpace | None:
    """The workspace says nothing about a scene that a script works on behind the window's back."""
    window = bpy.context.window
    return bpy.context.workspace if not window or window.scene == scene else None
