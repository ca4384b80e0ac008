"""What the panels share."""

import textwrap
from typing import Any

import bpy

from ..properties.session import rig_of

PIXELS_PER_LETTER = 6.1


class Sidebar:
    """A mix-in for a panel in the 3D Viewport's MAMM tab that shows a rig's settings."""

    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "MAMM"
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return rig_of(context) is not None

    def paint(self, layout: Any, context: Any, rig: Any) -> None:
        """Fill the panel."""
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.paint(self.layout, context, rig_of(context))


def paragraph(layout: Any, text: str, icon: str = "NONE", least_lines: int = 1) -> None:
    """Text that is wrapped to the region's width."""
    context: Any = bpy.context
    room = context.region.width / context.preferences.system.ui_scale - 85
    column = layout.column(align=True)
    column.scale_y = 0.85
    lines = textwrap.wrap(text, max(int(room / PIXELS_PER_LETTER), 12))
    for line in lines + [""] * (least_lines - len(lines)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def listing(layout: Any, rows: str, owner: Any, items: str, index: str) -> Any:
    """A list, and the column beside it for its buttons."""
    row = layout.row()
    row.template_list(rows, owner.path_from_id(), owner, items, owner, index, rows=3)
    return row.column(align=True)


def stacked(layout: Any, owner: Any, *names: str) -> None:
    """Properties that belong together."""
    column = layout.column(align=True)
    for name in names:
        column.prop(owner, name)
