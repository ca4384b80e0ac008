"""The closed panels: motion, bones and the solver's own settings."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of
from ..blender.properties.source import BoneName, BonePair
from ..blender.stubs import Context, Icon
from ..blender.widgets import Rows
from .base import Sidebar, listing, stacked


class _Closed(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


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
            choice = getattr(setup_of(rig), role)
            layout.prop(choice, "mode", text=title)
            if choice.mode == "COLLECTION":
                layout.prop(choice, "collection")
            elif choice.mode == "LIST":
                buttons = listing(layout, "MAMM_UL_bones", choice, "bones", "index")
                buttons.operator("mamm.add_bones", text="", icon="ADD").role = role
                buttons.operator("mamm.remove_bone", text="", icon="REMOVE").role = role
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
        layout.operator("mamm.load_example")
        layout.operator("mamm.load_example", text="Load Walking Example").walk = True
