"""Parts of panels, which the controls and the sidebar share."""

from bpy.types import PropertyGroup, UILayout

from .stubs import Context, ListMixin


class Rows(ListMixin):
    """A mix-in for a list that draws each item in one row."""

    def paint(self, row: UILayout, item: PropertyGroup) -> None:
        """Fill a row."""
        raise NotImplementedError

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: object,
        item: PropertyGroup,
        icon: int,
        owner: object,
        index: str,
    ) -> None:
        self.paint(layout.row(align=True), item)


def note(layout: UILayout, *lines: str) -> None:
    """A few lines of quiet explanation."""
    column = layout.column(align=True)
    column.active, column.scale_y = False, 0.8
    for line in lines:
        column.label(text=line, translate=False)


def folded(layout: UILayout, name: str) -> tuple[UILayout, UILayout | None]:
    """The heading of a section that starts closed, and its body while it is open."""
    return layout.panel(name, default_closed=True)
