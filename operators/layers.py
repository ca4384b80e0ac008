"""Adds, moves and removes layers, and switches polish on and off."""

import math
from typing import ClassVar

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Event, Object

from ..blender import Context, Outcome, fps_of, modes, props, setup_of, untyped
from ..blender.properties import Layer, Setup, lists
from ..blender.properties.layers import KINDS
from ..blender.redraw import redraw
from ..core.errors import MammError
from ..job.inputs.obstacles import EDIT_OBSTACLES, Obstacle, played_obstacle, take_obstacle, unless
from ..job.tools import layering
from .base import TRANSIENT, RigOperator, named_action, named_object, required_rig

AIMING_SECONDS = 2.0
"""A new look's or reach's length, and that of a pose."""


def _clip_names(rig: Object) -> list[str]:
    return [action.name for action in setup_of(rig).possible_clips()]


class _OnLayers(RigOperator):
    obstacles: ClassVar[tuple[Obstacle, ...]] = (played_obstacle,)

    def change(self, context: Context, setup: Setup) -> None:
        """Change the panel's layers."""

    def perform(self, context: Context, rig: Object) -> None:
        take = setup_of(rig).active_take
        before = take and take.notice
        with layering.changing(context.scene, rig):
            self.change(context, setup_of(rig))
        if take and take.notice and take.notice != before:
            self.report({"WARNING"}, take.notice)
        rig.update_tag(refresh={"TIME"})
        redraw()


class MAMM_OT_add_layer(_OnLayers, bpy.types.Operator):
    """Lay a clip, a look or a reach over some frames"""

    kind: EnumProperty(items=KINDS, options={"HIDDEN", *TRANSIENT})
    action: props.text(
        "Clip",
        "The action that plays on the upper body",
        options=TRANSIENT,
        search=lambda _, context, typed: _clip_names(required_rig(context)),
    )
    target: props.text(
        "Object",
        "What is looked at, or reached",
        options=TRANSIENT,
        search=lambda _, context, typed: context.scene.objects.keys(),
    )
    start: props.whole("Start", "Its first frame; if unset, the playhead's", options=TRANSIENT)
    end: props.whole("End", "Its last frame; if unset, the clip plays once", options=TRANSIENT)

    @classmethod
    def description(cls, context: Context, properties: "MAMM_OT_add_layer") -> str:
        return next(does for kind, _, does, *_ in KINDS if kind == properties.kind)

    def invoke(self, context: Context, event: Event) -> Outcome:
        if self.action or self.target:
            return self.execute(context)
        self.start = self.given("start", context.scene.frame_current)
        return untyped(context.window_manager).invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "action" if self.kind == "CLIP" else "target")
        self.layout.prop(self, "start")

    def change(self, context: Context, setup: Setup) -> None:
        if not (self.action if self.kind == "CLIP" else self.target):
            raise MammError(f"The layer needs {'a clip' if self.kind == 'CLIP' else 'an object'}.")
        layer, setup.layer_index = setup.layers.add(), len(setup.layers) - 1
        layer.kind, layer.action = self.kind, named_action(self.action)
        layer.target = named_object(context.scene, self.target)
        first, last = layer.action.frame_range[:] if layer.action else (0, 0)
        length = math.ceil(last - first) or round(AIMING_SECONDS * fps_of(context.scene))
        start = self.given("start", context.scene.frame_current)
        room = setup.active_take.frames[-1] if setup.active_take else math.inf
        end = max(min(start + length, room), start)
        layer.frames = range(start, self.given("end", int(end)) + 1)


class _OnLayer(_OnLayers):
    index: IntProperty(description="Which layer; if unset, the active one", options=TRANSIENT)

    obstacles = played_obstacle, unless(lambda setup: setup.layers, "There are no layers.")

    def number(self, setup: Setup) -> int:
        """That of the layer which is meant."""
        index = self.given("index", min(setup.layer_index, len(setup.layers) - 1))
        if not 0 <= index < len(setup.layers):
            raise MammError(f"There are {len(setup.layers)} layers, so none has index {index}.")
        return index


class MAMM_OT_move_layer(_OnLayer, bpy.types.Operator):
    """Give a layer other frames"""

    start: IntProperty(description="Its first frame")
    end: IntProperty(description="Its last frame")

    def change(self, context: Context, setup: Setup) -> None:
        layer: Layer = setup.layers[self.number(setup)]
        layer.frames = range(self.start, self.end + 1)


class MAMM_OT_remove_layer(_OnLayer, bpy.types.Operator):
    """Remove the active layer"""

    def change(self, context: Context, setup: Setup) -> None:
        lists.check_removable(setup.layers, index := self.number(setup))
        setup.layers.remove(index)
        setup.layer_index = max(index - 1, 0)


class MAMM_OT_apply_layers(_OnLayers, bpy.types.Operator):
    """Give this take the layers as they are now. Its moves stay"""

    obstacles = EDIT_OBSTACLES


class MAMM_OT_polish(RigOperator, bpy.types.Operator):
    """Key your own corrections on a layer over the take. They stay through every Align and edit"""

    obstacles = played_obstacle, take_obstacle

    def perform(self, context: Context, rig: Object) -> None:
        setup_of(rig).begin_polish()
        if rig.visible_get():
            modes.activate(context, rig)
            modes.set_mode(context, "POSE")
