"""Lays every panel out in a real layout, which a popover lends to a Blender with no window."""

import bpy

import stage
from mamm import ui
from mamm.ui.base import Sidebar


def lay_out_all():
    """The titles of the panels that show, once each has been laid out."""
    manager = bpy.context.window_manager
    window, shown = manager.windows[0], set()
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    with bpy.context.temp_override(window=window, area=area, region=region):
        for panel in (cls for cls in ui.CLASSES if issubclass(cls, bpy.types.Panel)):
            if panel.poll(bpy.context):
                popover = manager.popover_begin__internal(ui_units_x=12, from_active_button=False)
                # Only Blender can make a panel, so its methods go on a plain object.
                methods = {name: f for name, f in vars(panel).items() if not name.startswith("_")}
                stand_in = type("Panel", (Sidebar,), methods | {"layout": popover.layout})()
                stand_in.draw(bpy.context)
                assert popover.layout.introspect()[0]["items"], panel.bl_label
                shown.add(panel.bl_label)
    return shown


def test_every_panel_draws_with_and_without_a_take(scene, capfd, monkeypatch):
    # A popover cannot fold, so its sections stand open.
    for module in ("ui.constraints", "ui.main", "ui.pairs", "ui.song", "blender.controls.labels"):
        monkeypatch.setattr(f"mamm.{module}.folded", lambda at, _: (at.row(), at.column()))
    assert lay_out_all() == {"MAMM"}
    bpy.ops.mamm.load_example()
    rig = bpy.context.object
    other = stage.walker()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.mamm.import_rig(armature=other.name)
    monkeypatch.setattr("mamm.ui.main.session.skipped", ["A file is empty."])
    bare = lay_out_all()
    stage.align(rig, length=120)
    bpy.ops.mamm.add_layer(action="Dance", start=5, end=60)
    other.select_set(True)
    bpy.ops.mamm.make_cast()
    rig.mamm.cast.formations.add()
    bpy.ops.mamm.add_label()
    bpy.ops.mamm.add_pin(frame=5)
    shown = set()
    for control in rig.mamm.bl_rna.properties["control"].enum_items:
        rig.mamm.control = control.identifier
        shown |= lay_out_all()
    assert shown == {cls.bl_label for cls in ui.CLASSES if issubclass(cls, bpy.types.Panel)}
    assert shown - bare == {"Move", "This Take"}
    said = "".join(capfd.readouterr())
    assert not any(
        complaint in said for complaint in ("not found", "unknown operator", "Traceback")
    )
