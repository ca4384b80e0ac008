"""Everything that shapes a take. A rig has one set, and each take keeps a copy."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, PointerProperty
from bpy.types import ID, Action, Object, PropertyGroup

from ...core import limits
from ...core.model import problem
from .. import props
from ..controls.kind import Kind
from ..controls.labels import IS_RECALLED
from ..controls.strokes import DRAWABLE
from ..controls.table import KINDS
from ..stubs import GroupMixin, untyped
from . import lists
from .cast import Cast
from .constraints import SoftKeyframe
from .layers import Layer
from .source import BoneChoice, BonePair, NamedMove, Original, SourceClip

if TYPE_CHECKING:
    from ..controls.labels import Label, LabelsControl
    from ..controls.motion import MotionControl
    from ..controls.sketch import SketchControl
    from ..controls.sound import SoundControl
    from ..controls.wave import WaveControl

DEFAULT = problem.Settings()
SAME_FOR_SOLVER = (
    *("alpha", "evenness", "epsilon", "patch_seconds", "stages", "rounds", "seed"),
    *("continuity", "slowest", "fastest", "beat", "radius", "loop"),
)
BAKE_SETTINGS = (
    *("plant_feet", "feet", "baked", "root", "radius", "ground"),
    *("thin", "tolerance", "layers"),
)
"""Those that a take's moves can be baked again with."""


def _share(name: str, description: str, default: float) -> object:
    return props.real(name, description, default, min=0, max=1, subtype="FACTOR")


class Settings(GroupMixin):
    """The mix-in that holds them."""

    if TYPE_CHECKING:  # At run time, these are added below from the table of kinds.
        sketch: SketchControl
        sound: SoundControl
        labels: LabelsControl
        wave: WaveControl
        motion: MotionControl

    originals: CollectionProperty(type=Original)
    clips: CollectionProperty(type=SourceClip)
    named_moves: CollectionProperty(type=NamedMove)
    mirror: props.flag("Mirror Clips", "Add a copy of the source with left and right swapped")
    sides: CollectionProperty(type=BonePair)
    matched: PointerProperty(type=BoneChoice)
    baked: PointerProperty(type=BoneChoice)
    feet: PointerProperty(type=BoneChoice)

    control: EnumProperty(
        name="Follow",
        description="What the result follows",
        items=[(key, k.label, k.__doc__, k.icon, number) for key, (number, k) in KINDS.items()],
        default="NONE",
        update=lambda settings, _: settings.on_control(),
    )
    use_range: props.flag(
        "Set Length", "Choose the result's frames, rather than take the control's or the scene's"
    )
    frame_start: props.whole("Start", "The result's first frame", 1)
    length: props.whole("Frames", "The result's length", 240, min=2)
    keyframes: CollectionProperty(type=SoftKeyframe)
    layers: CollectionProperty(type=Layer)
    cast: PointerProperty(type=Cast)
    loop: props.flag("Loop", "End where the result begins, without a seam")

    route: props.link(
        "Route",
        "A curve or Grease Pencil object to travel along, from its start to its end",
        Object,
        poll=lambda _, candidate: candidate.type in DRAWABLE,
    )
    target: props.link(
        "Keep Facing",
        "An object that the body stays turned to, such as the camera",
        Object,
        poll=lambda settings, candidate: candidate != settings.id_data,
    )
    use_target_range: props.flag("Some Frames", "Keep facing it only in some frames")
    target_start: props.whole("Start", "The first frame in which the body faces it", 1)
    target_end: props.whole("End", "The last frame in which the body faces it", 60)
    ground: props.link(
        "Ground", "A mesh to stand on", Object, poll=lambda _, candidate: candidate.type == "MESH"
    )
    from_feet: props.flag(
        "Cycles Travel",
        "Let cycles on the spot go where their feet push, as they always do on a route",
    )

    method: EnumProperty(
        name="Method",
        description="How the result is put together",
        items=[
            ("SHARP", "Sharp", "Play real frames, with hidden joins and planted feet", 0),
            ("BLEND", "Blend", "The published method: mix many poses. Softer, and feet slide", 1),
        ],
    )
    continuity: _share(
        "Long Moves",
        "Low follows the control closely; high plays longer unbroken runs of the source",
        DEFAULT.continuity,
    )
    slowest: props.real(
        "Speed Lowest", "The slowest that the source may play", DEFAULT.slowest, min=0.25, max=1
    )
    fastest: props.real(
        "Highest", "The fastest that the source may play", DEFAULT.fastest, min=1, max=3
    )
    beat: _share("On the Beat", "How hard accents are drawn to music's beats", DEFAULT.beat)
    root: EnumProperty(
        name="Travel",
        description="Where the body goes",
        items=[
            ("FREE", "Free", "Go wherever the moves lead", 0),
            ("IN_PLACE", "In Place", "Take the travel out, as games want", 1),
            ("STAY", "Stay Near", "Keep near the start, and facing roughly the same way", 2),
        ],
    )
    radius: props.real(
        "Radius (heights)",
        "How far the body may go, in body heights",
        DEFAULT.radius,
        min=0.25,
        soft_max=10,
    )
    plant_feet: props.flag(
        "Plant Feet",
        "Hold planted feet and hands still through joins and changes of speed",
        default=True,
    )
    thin: props.flag("Thin Keys", "Leave fewer keys, for editing by hand")
    tolerance: props.real(
        "Tolerance",
        "How far a thinned curve may stray. A location may move the body as much",
        0.01,
        subtype="ANGLE",
        min=1e-4,
        max=0.2,
    )

    alpha: _share(
        "Follow Control",
        "\u03b1: more follows the control harder, and less keeps to the source's own order",
        DEFAULT.alpha,
    )
    evenness: props.real(
        "Use All Moves",
        "\u03bb: more spreads the result evenly over the source",
        DEFAULT.evenness,
        min=0,
        max=1,
        precision=3,
    )
    epsilon: props.real(
        "Match Softness",
        "\u03b5: more takes smaller steps, which leaves a softer match",
        DEFAULT.epsilon,
        min=0.25,
        max=20,
    )
    patch_seconds: props.real(
        "Match Window",
        "Patch size: the seconds of motion that are compared at a time",
        DEFAULT.patch_seconds,
        unit="TIME_ABSOLUTE",
        min=0.1,
        max=1.5,
    )
    stages: props.whole(
        "Detail Levels",
        "Stages, from a quarter of the length up to all of it",
        DEFAULT.stages,
        min=1,
        max=12,
    )
    rounds: props.whole(
        "Refinements",
        "Rounds of matching and blending at each stage. More give a sharper match",
        DEFAULT.rounds,
        min=1,
        max=200,
    )
    seed: props.whole(
        "Seed",
        "Another seed gives another take. Pressing Align again goes on to the next",
        min=0,
        update=lambda settings, _: settings.on_seed(),
    )
    take_count: props.whole(
        "Takes",
        "How many different results to make at once",
        1,
        min=1,
        max=limits.TAKES,
        soft_max=8,
    )
    device: EnumProperty(
        name="Device",
        description="Where the solver runs",
        items=[
            ("AUTO", "Auto", "The CPU or the GPU, whichever is faster for the problem", 0),
            ("CPU", "CPU", "The processor", 1),
            ("CUDA", "CUDA", "An NVIDIA GPU", 2),
            ("MPS", "MPS", "An Apple GPU", 3),
        ],
    )

    @property
    def kind(self) -> Kind:
        """The settings of the chosen control."""
        return getattr(self, self.control.lower())

    @property
    def asked_frames(self) -> range | None:
        """The result's frames, where they are set by hand."""
        return range(self.frame_start, self.frame_start + self.length) if self.use_range else None

    @property
    def follows_labels(self) -> bool:
        """Whether the labels are in force: alone, or with a sound."""
        return self.control == "LABELS" or (self.control == "SOUND" and self.sound.use_labels)

    def labels_in_force(self) -> list["Label"]:
        """The labels' ranges, if they are followed."""
        return list(self.labels.ranges) if self.follows_labels else []

    def relations(self) -> set[str]:
        """The ways in which a group relates, somewhere."""
        said = {self.cast.together, *(label.together for label in self.labels_in_force())}
        return said - {"CAST"} if self.cast.group and not self.cast.partner else set()

    def own_action(self) -> Action | None:
        """The rig's own action, which is the source where no clips are listed."""
        return next((e.action for e in self.originals if e.owner == self.id_data), None)

    def chosen_actions(self) -> list[Action | None]:
        """The listed clips' actions, or else the rig's own, unless every label has another.

        A song may outlast its labels, so there the rig's own action stays.
        """
        ranges = self.labels.ranges if self.control == "LABELS" else ()
        if not self.clips and ranges and all(label.action for label in ranges):
            return []
        return [clip.action for clip in self.clips] or [self.own_action()]

    def bound_actions(self) -> list[Action]:
        """The actions that labels add to those."""
        chosen = self.chosen_actions()
        return [a for a in self.labels.actions() if self.follows_labels and a not in chosen]

    def source_actions(self) -> list[Action]:
        """Every action of the source."""
        return [action for action in self.chosen_actions() if action] + self.bound_actions()

    def on_seed(self) -> None:
        """Called when the seed is set."""

    def on_control(self) -> None:
        """Called when the control is chosen."""

    def for_solver(self) -> problem.Settings:
        """The solver's share of these."""
        return problem.Settings(
            method=self.method.lower(),
            travel=self.root.lower().replace("_", "-"),
            takes=self.take_count,
            device=self.device.lower(),
            **{name: getattr(self, name) for name in SAME_FOR_SOLVER},
        )


Settings.__annotations__.update(
    {key.lower(): PointerProperty(type=kind) for key, (_, kind) in KINDS.items()}
)

Snapshot = dict[str, Any]


def snapshot(settings: PropertyGroup, names: Iterable[str] = Settings.__annotations__) -> Snapshot:
    """Settings as plain values, which outlive an undo. Data-blocks become their session ids."""
    return {name: plain(getattr(settings, name)) for name in names}


def length_of(frames: range) -> Snapshot:
    """The settings that ask for some frames."""
    return {"use_range": True, "frame_start": frames.start, "length": len(frames)}


def recall(settings: PropertyGroup, values: Snapshot) -> None:
    """Set settings from a snapshot."""
    was = IS_RECALLED.set(True)
    try:
        _recall(settings, values)
    finally:
        IS_RECALLED.reset(was)


def _recall(settings: PropertyGroup, values: Snapshot) -> None:
    for name, value in values.items():
        if isinstance(value, dict):
            _recall(getattr(settings, name), value)
        elif isinstance(value, list):
            lists.resize(getattr(settings, name), len(value))
            for item, stored in zip(getattr(settings, name), value, strict=True):
                _recall(item, stored)
        elif value and settings.bl_rna.properties[name].type == "POINTER":
            setattr(settings, name, by_uid(value))
        else:
            setattr(settings, name, value)


def by_uid(uid: int) -> ID | None:
    """The data-block with a session id, or None if it has gone."""
    data = bpy.data
    kinds: tuple[Iterable[ID], ...] = (
        data.objects,
        data.actions,
        data.scenes,
        data.armatures,
        data.shape_keys,
        data.collections,
    )
    return next((block for kind in kinds for block in kind if block.session_uid == uid), None)


def plain(value: object) -> object:
    """A property's value, with no reference to Blender's data."""
    if isinstance(value, bpy.types.ID):
        return value.session_uid
    if isinstance(value, bpy.types.PropertyGroup):
        names = (
            prop.identifier for prop in value.bl_rna.properties if prop.identifier != "rna_type"
        )
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, bpy.types.bpy_prop_collection):
        return list(map(plain, value))
    return value if isinstance(value, str | int | float | None) else tuple(untyped(value))
