"""Borrows the playhead, to show what is on trial on a rig, and gives it back."""

import bpy
from bpy.types import Window

from ..blender import fps_of
from ..blender.redraw import redraw
from ..job.tools import audition

LEAD_SECONDS = 0.3
"""Played on each side of a move, so that its joins show."""
BORROWED = "use_preview_range", "frame_preview_start", "frame_preview_end", "frame_current"


class Trial:
    """From the first thing that it shows, until `end`."""

    def __init__(self) -> None:
        self._window: Window | None = None
        self._before: dict[str, int] = {}
        self._was_playing = False

    def hold(self, window: Window, frame: int) -> None:
        """Show one frame, unless the user is playing the scene."""
        self._borrow(window)
        if not self._was_playing:
            window.scene.frame_current = frame

    def loop(self, window: Window, frames: range) -> None:
        """Play some frames again and again."""
        self._borrow(window)
        scene, lead = window.scene, round(LEAD_SECONDS * fps_of(window.scene))
        values = True, frames[0] - lead, frames[-1] + lead, frames[0]
        for name, value in zip(BORROWED, values, strict=True):
            setattr(scene, name, value)
        if not window.screen.is_animation_playing:
            with bpy.context.temp_override(window=window):
                bpy.ops.screen.animation_play()

    def end(self) -> None:
        """Have the rig, the playhead and playback as they were."""
        audition.end()
        window, self._window = self._window, None
        if not window:
            return
        if window.screen.is_animation_playing and not self._was_playing:
            with bpy.context.temp_override(window=window):
                bpy.ops.screen.animation_cancel(restore_frame=False)
        for name, value in reversed(self._before.items()):
            if not (self._was_playing and name == "frame_current"):
                setattr(window.scene, name, value)
        redraw()

    def _borrow(self, window: Window) -> None:
        if not self._window:
            self._window, self._was_playing = window, window.screen.is_animation_playing
            self._before = {name: getattr(window.scene, name) for name in BORROWED}
