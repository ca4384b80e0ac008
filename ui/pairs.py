"""The panel that shows which of the clips' bones each of the rig's has taken."""

import bpy
from bpy.types import Object, UILayout

from ..blender import setup_of
from ..blender.properties import rig_of
from ..blender.properties.skeletons import BoneMatch, ClipSkeleton
from ..blender.stubs import Context, Icon
from ..blender.widgets import Rows, folded
from .base import Sidebar, paragraph


class MAMM_UL_skeletons(Rows, bpy.types.UIList):
    """A row for each skeleton that has given clips."""

    def paint(self, row: UILayout, item: ClipSkeleton) -> None:
        others = len(item.clips) - 1
        title = item.name + f" and {others} more" * (others > 0)
        row.label(text=title, icon="ARMATURE_DATA", translate=False)


class MAMM_UL_matches(Rows, bpy.types.UIList):
    """A row for each of the rig's bones."""

    def paint(self, row: UILayout, item: BoneMatch) -> None:
        mark: Icon = "GREASEPENCIL" if item.is_corrected else "BONE_DATA"
        row = row.split(factor=0.55)
        row.active = bool(item.source)
        row.label(text=item.name, icon=mark, translate=False)
        row.label(text=item.source or f"({item.part or 'left out'})", translate=False)


class MAMM_PT_pairs(Sidebar, bpy.types.Panel):
    """The pairs of bones, for each skeleton."""

    bl_label, bl_options = "Bone Pairs", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool((rig := rig_of(context)) and setup_of(rig).skeletons)

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        setup = setup_of(rig)
        if len(setup.skeletons) > 1:
            layout.template_list(
                "MAMM_UL_skeletons", "", setup, "skeletons", setup, "skeleton_index", rows=2
            )
        skeleton = setup.skeletons[min(setup.skeleton_index, len(setup.skeletons) - 1)]
        heading = layout.split(factor=0.55)
        heading.label(text="The rig's bone")
        heading.label(text="Follows")
        layout.template_list(
            "MAMM_UL_matches", "", skeleton, "pairs", skeleton, "pair_index", rows=8
        )
        for pair in skeleton.pairs[skeleton.pair_index : skeleton.pair_index + 1]:
            row = layout.row(align=True)
            row.label(text=pair.part.capitalize())
            row.operator("mamm.correct_pair", text="Correct")
            if pair.is_corrected:
                row.operator("mamm.correct_pair", text="", icon="LOOP_BACK").automatic = True
        if left_out := skeleton.left_out():
            title, body = folded(layout, "mamm_left_out")
            title.label(text=f"Left out of the clips: {len(left_out)}")
            if body:
                paragraph(body, ", ".join(left_out))
