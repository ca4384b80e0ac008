"""What the panels share."""

import textwrap

from bpy.types import Object, PropertyGroup, UILayout

from ..blender.properties import rig_of
from ..blender.properties.source import BoneChoice
from ..blender.stubs import Context, Icon, PanelMixin, current_context

PIXELS_PER_LETTER = 6.1


class Sidebar(PanelMixin):
    """A mix-in for a panel in the 3D Viewport's MAMM tab that shows a rig's settings."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "MAMM"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return rig_of(context) is not None

    def paint(self, layout: UILayout, context: Context, rig: Object) -> None:
        """Fill the panel."""
        raise NotImplementedError

    def draw(self, context: Context) -> None:
        if rig := rig_of(context):
            self.paint(self.split_layout(), context, rig)

    def split_layout(self) -> UILayout:
        """The panel's layout, with names on the left and values on the right."""
        layout = self.layout
        assert layout
        layout.use_property_split, layout.use_property_decorate = True, False
        return layout


def paragraph(layout: UILayout, text: str, icon: Icon = "NONE", least_lines: int = 1) -> None:
    """Text that is wrapped to the region's width."""
    context = current_context()
    scale = context.preferences.system.ui_scale or 1  # It is 0 where there is no window.
    room = context.region.width / scale - 85
    column = layout.column(align=True)
    column.scale_y = 0.85
    lines = textwrap.wrap(text, max(int(room / PIXELS_PER_LETTER), 12))
    for line in lines + [""] * (least_lines - len(lines)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def listing(layout: UILayout, rows: str, owner: PropertyGroup, items: str, index: str) -> UILayout:
    """A list, and the column beside it for its buttons."""
    row = layout.row()
    row.template_list(rows, owner.path_from_id(), owner, items, owner, index, rows=3)
    return row.column(align=True)


def bone_choice(layout: UILayout, choice: BoneChoice, role: str, title: str) -> None:
    """How some bones are chosen, and which they are."""
    layout.prop(choice, "mode", text=title)
    if choice.mode == "COLLECTION":
        layout.prop(choice, "collection")
    elif choice.mode == "LIST":
        buttons = listing(layout, "MAMM_UL_bones", choice, "bones", "index")
        buttons.operator("mamm.add_bones", text="", icon="ADD").role = role
        buttons.operator("mamm.remove_bone", text="", icon="REMOVE").role = role


def stacked(layout: UILayout, owner: PropertyGroup, *names: str) -> None:
    """Properties that belong together."""
    column = layout.column(align=True)
    for name in names:
        column.prop(owner, name)


def beside(layout: UILayout, enabled: bool = True) -> UILayout:
    """A row for buttons, under the values and clear of their names."""
    split = layout.split(factor=0.4, align=True)
    split.label()
    row = split.row(align=True)
    row.enabled = enabled
    return row
