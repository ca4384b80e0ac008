"""The top panel, which says what comes next, and those for the source and the control."""

import bpy
from bpy.types import Object, Scene, UILayout

from ..blender import setup_of, state_of, window_state
from ..blender.controls.sketch import is_drawing
from ..blender.properties import SourceClip, lead_of, places_of, rig_of
from ..blender.properties.preferences import ADDON
from ..blender.stubs import Context, Icon, fps_of
from ..blender.widgets import Rows, folded, note
from ..job.background import service
from ..job.cast.delivery import notice_of
from ..job.inputs.obstacles import obstacle
from ..job.session import session
from ..worker import wire
from . import install
from .base import Sidebar, listing, paragraph


def next_step(scene: Scene, rig: Object | None) -> str:
    """One line on what to do now."""
    if (reason := obstacle(scene, rig)) or not rig:
        return reason
    if (lead := lead_of(rig)) != rig:
        return f'This one follows "{lead.name}". Select that to change what the cast is asked.'
    drawing = setup_of(rig).sketch.object if setup_of(rig).control == "SKETCH" else None
    play = "Press Space to play. " * (not session.has_played)
    if setup_of(rig).polish_on_show and not window_state().live:
        return "Pose the rig, and key it. Your keys go into the polish."
    if window_state().live:
        return f"{play}The motion follows your edits."
    if is_drawing(setup_of(rig).route):
        return "Draw the route on the floor, then press Done and Align."
    if is_drawing(drawing):
        return "Draw a stroke in the viewport, then press Done and Align."
    if setup_of(rig).active_take:
        return f"{play}Each press of Align makes a new take."
    if setup_of(rig).control == "NONE" and not (setup_of(rig).route or places_of(scene, rig)):
        return "Choose what to follow under Control, then press Align."
    return "Press Align."


class MAMM_PT_main(Sidebar, bpy.types.Panel):
    """The rig, the next step and Align."""

    bl_label = "MAMM"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True

    def draw(self, context: Context) -> None:
        layout, rig = self.split_layout(), rig_of(context)
        service.warm()
        if service.lacks_solver():
            install.in_place_of_align(layout)
            return
        if rig:
            row = layout.split(factor=0.6)
            row.label(text=rig.name, icon="ARMATURE_DATA", translate=False)
            row.menu("MAMM_MT_examples")
        elif any(candidate.type == "ARMATURE" for candidate in context.scene.objects):
            layout.prop(state_of(context.scene), "rig")
        row = layout.row(align=True)
        row.scale_y, row.use_property_split = 1.5, False
        if job := session.job:
            row.progress(factor=job.ticket.progress, text=job.ticket.status)
            row.operator("mamm.cancel", text="", icon="X")
        else:
            row.operator("mamm.align", icon="PLAY")
            toggle = row.row(align=True)
            toggle.ui_units_x = 3
            toggle.prop(window_state(), "live", toggle=True)
        warming = session.rehearsal
        if warming and not (job or warming.finished.is_set()):
            note(layout, warming.status)
        failure = session.rehearsal.error if session.rehearsal else ""
        take = setup_of(rig).active_take if rig else None
        icon: Icon
        if job:
            first = " It compiles only once." * (job.ticket.doing == wire.COMPILING)
            hint, icon = f"Press Esc to cancel.{first}", "INFO"
        elif failure or session.live.message:
            hint, icon = failure or session.live.message, "ERROR"
        elif rig and take and (notice := notice_of(take)) and not obstacle(context.scene, rig):
            hint, icon = notice, "ERROR"
        else:
            hint, icon = next_step(context.scene, rig), "INFO"
        paragraph(layout, hint, icon, least_lines=2)  # So that the panels below stay put.
        if failure:
            layout.operator("preferences.addon_show", text="Open Preferences").module = ADDON
        if not (rig and setup_of(rig).source_actions()):
            layout.menu_contents("MAMM_MT_examples")


class MAMM_MT_examples(bpy.types.Menu):
    """Scenes that are ready to align"""

    bl_label = "Examples"

    def draw(self, context: Context) -> None:
        layout = self.layout
        assert layout
        layout.operator("mamm.load_example", icon="OUTLINER_OB_ARMATURE")
        layout.operator(
            "mamm.load_example", text="Load Walking Example", icon="CURVE_PATH"
        ).walk = True
        layout.operator(
            "mamm.load_example", text="Load Group Example", icon="COMMUNITY"
        ).group = True


class MAMM_UL_clips(Rows, bpy.types.UIList):
    """A row for each clip of the source."""

    def paint(self, row: UILayout, item: SourceClip) -> None:
        row.label(text="", icon="DOT")
        row.prop(item, "action", text="")


class MAMM_PT_source(Sidebar, bpy.types.Panel):
    """The clips."""

    bl_label = "Source"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        if not setup.clips:
            action = next(iter(setup.chosen_actions()), None)
            title = "The labels' clips" if setup.bound_actions() else "No action"
            row = layout.split(factor=0.64)
            if action:
                first, last = action.frame_range[:]
                title = f"{action.name}, {(last - first) / fps_of(context.scene):.1f} s"
            row.label(text=title, icon="ACTION", translate=False)
            row.operator("mamm.add_clip", text="Edit Clips")
        else:
            buttons = listing(layout, "MAMM_UL_clips", setup, "clips", "clip_index")
            buttons.operator("mamm.add_clip", text="", icon="ADD")
            buttons.operator("mamm.remove_clip", text="", icon="REMOVE")
        if reading := session.importing:
            layout.progress(factor=reading.done / len(reading.origins), text=reading.status)
            note(layout, "Press Esc to cancel.")
        else:
            row = layout.row(align=True)
            row.operator("mamm.import_clips", icon="FILE_FOLDER")
            row.operator("mamm.browse_moves", text="Browse", icon="IMGDISPLAY")
        if session.skipped:
            heading, body = folded(layout, "mamm_skipped")
            heading.label(text=f"Skipped: {len(session.skipped)}", icon="ERROR")
            for line in session.skipped if body else ():
                paragraph(body or layout, line)


class MAMM_PT_control(Sidebar, bpy.types.Panel):
    """What is followed."""

    bl_label = "Control"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        layout.prop(setup, "control")
        setup.kind.draw(layout, context.scene)
        if setup.control == "SOUND" and setup.follows_labels:
            setup.labels.draw(layout, context.scene)
