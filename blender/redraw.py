"""Has Blender's editors show the add-on's state as it is now."""

import threading

import bpy


def redraw() -> None:
    """Draw every editor again."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def redraw_panels(*_: object) -> None:
    """Draw the panels alone. A heavy viewport would take the processor from the solver."""
    if threading.get_ident() != threading.main_thread().ident:
        return  # A render changes frame on its own thread, while editors may be closing.
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                is_sidebar = region.type == "UI" and region.active_panel_category == "MAMM"
                if is_sidebar or area.type == "PREFERENCES":
                    region.tag_redraw()


def show_all_frames() -> None:
    """Have the timelines show the whole of the scene's range."""
    window = None if bpy.app.background else bpy.context.window
    for area in window.screen.areas if window and window.scene == bpy.context.scene else ():
        if area.ui_type == "TIMELINE":
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(area=area, region=region):
                bpy.ops.anim.scene_range_frame()
