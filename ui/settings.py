"""The closed panels: length, clips, motion, bones and the solver's own settings."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of, state_of
from ..blender.properties.source import BoneName, BonePair
from ..blender.stubs import Context, Icon
from ..blender.widgets import Rows
from .base import Sidebar, bone_choice, listing, paragraph, stacked


class _Closed(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


class MAMM_PT_length(_Closed, bpy.types.Panel):
    """How long the result is, and how big."""

    bl_label = "Length and Energy"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        layout.prop(state_of(context.scene), "energy")
        stacked(layout, setup, "loop", "use_range")
        if setup.use_range:
            stacked(layout, setup, "frame_start", "length")


class MAMM_PT_clips(_Closed, bpy.types.Panel):
    """The active clip's settings, and the source's."""

    bl_label = "Clip Settings"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        if 0 <= setup.clip_index < len(setup.clips):
            clip = setup.clips[setup.clip_index]
            if setup.cast.partner:
                layout.prop(clip, "partner_action")
            layout.prop(clip, "weight")
            if setup.control == "SOUND" and not setup.sound.speech:
                layout.prop(clip, "tempo")
            layout.prop(clip, "left_out", placeholder="40-80, 200-215")
            layout.prop(clip, "use_range")
            if clip.use_range:
                stacked(layout, clip, "start", "end")
        if bound := setup.bound_actions():
            paragraph(layout, "From labels: " + ", ".join(action.name for action in bound), "NLA")
        layout.prop(setup, "mirror")
        layout.operator("mamm.import_rig", icon="ARMATURE_DATA")


class MAMM_PT_motion(_Closed, bpy.types.Panel):
    """How the result moves."""

    bl_label = "Motion"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        layout.row().prop(setup, "method", expand=True)
        if setup.method == "SHARP":
            layout.prop(setup, "continuity")
            if setup.control == "SOUND" and not setup.sound.speech:
                layout.prop(setup, "beat")
            stacked(layout, setup, "slowest", "fastest")
            layout.prop(setup, "plant_feet")
        layout.prop(setup, "root")
        if setup.root == "STAY":
            layout.prop(setup, "radius")
        layout.prop(setup, "thin")
        if setup.thin:
            layout.prop(setup, "tolerance")


class MAMM_UL_bones(Rows, bpy.types.UIList):
    """A row for each listed bone."""

    def paint(self, row: UILayout, item: BoneName) -> None:
        mark: Icon = "BONE_DATA" if item.name in item.id_data.data.bones else "ERROR"
        row.label(text=item.name, icon=mark, translate=False)


class MAMM_UL_sides(Rows, bpy.types.UIList):
    """A row for each pair of bones."""

    def paint(self, row: UILayout, item: BonePair) -> None:
        is_sound = all(name in item.id_data.data.bones for name in (item.bone, item.opposite))
        other = "(alone)" if item.opposite == item.bone else item.opposite or "(none found)"
        row = row.split(factor=0.55)
        row.label(text=item.bone, icon="BONE_DATA" if is_sound else "ERROR", translate=False)
        row.label(text=other, translate=False)


class MAMM_PT_bones(_Closed, bpy.types.Panel):
    """Which bones are matched, baked, planted and paired."""

    bl_label = "Bones"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        for role, title in (("matched", "Match"), ("baked", "Bake"), ("feet", "Feet")):
            bone_choice(layout, getattr(setup_of(rig), role), role, title)
        layout.operator("mamm.find_feet", icon="VIEWZOOM")
        layout.label(text="Sides" if setup_of(rig).sides else "Sides: by the rig's shape")
        if setup_of(rig).sides:
            buttons = listing(layout, "MAMM_UL_sides", setup_of(rig), "sides", "side_index")
            buttons.operator("mamm.pair_bones", text="", icon="ADD")
            buttons.operator("mamm.remove_pair", text="", icon="REMOVE")
            buttons.operator("mamm.remove_pair", text="", icon="X").all = True
        else:
            layout.operator("mamm.pair_bones", icon="ADD")
        layout.operator("mamm.find_sides", icon="MOD_MIRROR")


class MAMM_PT_advanced(_Closed, bpy.types.Panel):
    """The paper's settings."""

    bl_label = "Advanced"

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        for name in ("evenness", "epsilon", "patch_seconds", "device"):
            layout.prop(setup, name)
        column = layout.column()
        column.active = setup.method == "BLEND"
        column.label(text="For Blend only")
        for name in ("alpha", "stages", "rounds"):
            column.prop(setup, name)
