import bpy
import pytest

import material
import stage


@pytest.fixture
def cast(scene):
    """A lead and three copies with no action, in a row."""
    lead = stage.dancer(material.improvisation(500))
    rigs = [lead, *(lead.copy() for _ in range(3))]
    for number, rig in enumerate(rigs):
        rig.location.x = 2.4 * number
        if number:
            rig.animation_data_clear()
            scene.collection.objects.link(rig)
            rig.select_set(True)
    bpy.context.view_layer.update()
    bpy.ops.mamm.make_cast()
    return rigs
