"""Generated characters, whose names, rolls, rests and proportions say as little as they can."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix, Vector

CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
FACES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
X, Y, Z = np.eye(3)


@dataclass
class Plan:
    """Bones by their true names: each one's parent, head, tail and girth."""

    bones: dict[str, tuple[str, np.ndarray, np.ndarray, float]] = field(default_factory=dict)

    def chain(self, parent: str, names: list[str], joints: list[np.ndarray], girth: float) -> str:
        """Add a line of bones, and give its last."""
        for name, head, tail in zip(names, joints, joints[1:], strict=False):
            self.bones[name], parent = (parent, head, tail, girth), name
        return parent

    def segment(
        self, parent: str, name: str, ends: list[np.ndarray], twist: str, girth: float
    ) -> str:
        """Add a part of a limb, with a twist bone in its line or beside it."""
        middle, other = (ends[0] + ends[1]) / 2, f"twist {name}"
        if twist == "within":
            return self.chain(parent, [name, other], [ends[0], middle, ends[1]], girth)
        self.chain(parent, [name], ends, girth)
        if twist == "beside":
            self.chain(name, [other], [middle, (middle + ends[1]) / 2], girth)
        return name

    def mirror(self) -> None:
        """Add the right side."""
        for name, (parent, head, tail, girth) in list(self.bones.items()):
            if name.endswith(".L"):
                sides = name[:-1] + "R", parent.replace(".L", ".R")
                self.bones[sides[0]] = sides[1], head * (-1, 1, 1), tail * (-1, 1, 1), girth


def person(seed: int, belly: float = 0, fingers: int | None = None) -> Plan:
    """A body on two legs, which are about one long."""
    random, plan = np.random.default_rng(seed), Plan()
    between, one_of = random.uniform, random.choice
    root = plan.chain("", ["root"] * one_of(2), [0 * Z, 0.3 * Y], 0)
    thigh, ankle, hip, spread = (
        between(0.45, 0.58),
        between(0.06, 0.2),
        between(0.08, 0.2),
        between(0, 0.12),
    )
    trunk, twist = between(0.5, 1.3), one_of(["none", "within", "beside"])
    top, spine = (
        np.array([0, 0, ankle + np.cos(spread)]),
        ["pelvis", *(f"spine{n}" for n in range(random.integers(1, 5)))],
    )
    girth = belly or hip
    chest = plan.chain(root, spine, list(np.linspace(top, top + trunk * Z, len(spine) + 1)), girth)
    neck = [f"neck{n}" for n in range(one_of(3))]
    skull = top + (trunk + 0.06 * len(neck)) * Z
    above = plan.chain(chest, neck, list(np.linspace(top + trunk * Z, skull, len(neck) + 1)), 0.04)
    size = between(0.22, 0.4)
    plan.chain(above, ["head"], [skull, skull + size * Z], size / 2.5)
    down, start = np.array([np.sin(spread), 0, -np.cos(spread)]), top + hip * X
    knee, heel = start + thigh * down - between(0, 0.03) * Y, start + down
    last = plan.segment("pelvis", "thigh.L", [start, knee], twist, 0.06)
    last = plan.segment(last, "shin.L", [knee, heel], "none", 0.05)
    ball = heel * (1, 1, 0) + (0, -between(0.12, 0.25), 0.02)
    plan.chain(last, ["foot.L", "toes.L"][: 1 + one_of(2)], [heel, ball, ball - 0.07 * Y], 0.02)
    droop, bend, arm = one_of([0, 0.7, 1.3]), one_of([0, 0.3]), between(0.55, 0.6) * (0.6 + trunk)
    out, start = (
        np.array([np.cos(droop), 0, -np.sin(droop)]),
        top + 0.9 * trunk * Z + (girth + 0.08) * X,
    )
    last = plan.chain(chest, ["collar.L"] * one_of(2), [start * (0.2, 1, 1), start], 0.03)
    elbow, onward = start + 0.53 * arm * out, np.cos(bend) * out - np.sin(bend) * Y
    wrist = elbow + 0.47 * arm * onward
    last = plan.segment(last, "arm.L", [start, elbow], twist, 0.04)
    last = plan.segment(last, "forearm.L", [elbow, wrist], twist, 0.035)
    plan.chain(last, ["hand.L"], [wrist, wrist + 0.1 * onward], 0.025)
    across = np.cos(bend) * Y + np.sin(bend) * out
    for number in range(count := one_of([0, 2, 4]) if fingers is None else fingers):
        knuckle = wrist + 0.1 * onward + 0.022 * (number - (count - 1) / 2) * across
        plan.chain(
            "hand.L",
            [f"finger{number}{n}.L" for n in range(3)],
            [knuckle + 0.03 * n * onward for n in range(4)],
            0.008,
        )
    joints = [wrist + (0.03 + 0.025 * n) * (onward - across) / 1.2 for n in range(4)]
    plan.chain("hand.L", [f"thumb{n}.L" for n in range(3)] * bool(count), joints, 0.008)
    extra = one_of(["none", "hair", "skirt", "target"])
    if extra == "hair":
        plan.chain(
            "head",
            [f"hair{n}.L" for n in range(5)],
            [skull + np.array([0.15, 0.15, size - 0.25 * n]) for n in range(6)],
            0.01,
        )
    elif extra == "skirt":
        plan.chain(
            "pelvis",
            [f"skirt{n}.L" for n in range(3)],
            [top + np.array([hip + 0.06 * n, -0.1, -0.22 * n]) for n in range(4)],
            0.01,
        )
    elif extra == "target":
        plan.chain(
            plan.chain(root, ["target.L"], [heel, heel + 0.2 * Y], 0),
            ["pole.L"],
            [knee - 0.6 * Y, knee - 0.7 * Y],
            0,
        )
    plan.mirror()
    return plan


def animal(seed: int) -> Plan:
    """A body on four legs, which are about one high."""
    random, plan = np.random.default_rng(seed), Plan()
    between, rump = random.uniform, np.array([0, 0.6, 1.0])
    spine = ["pelvis", *(f"spine{n}" for n in range(random.integers(1, 4)))]
    withers = rump - between(1, 1.7) * Y + between(-0.1, 0.1) * Z
    chest = plan.chain("", spine, list(np.linspace(rump, withers, len(spine) + 1)), 0.2)
    skull = withers - 0.3 * Y + between(0.1, 0.6) * Z
    plan.chain(chest, ["neck", "head"], [withers, skull, skull - 0.4 * Y], 0.12)
    plan.chain(
        "pelvis",
        [f"tail{n}" for n in range(4)],
        [rump + 0.2 * n * Y + 0.05 * Y for n in range(5)],
        0.03,
    )
    for parent, at, names, way in (
        ("pelvis", rump, ["thigh", "shin", "foot"], -1),
        (chest, withers, ["arm", "forearm", "hand"], 1),
    ):
        top = at + between(0.12, 0.25) * X - 0.05 * Z
        knee, paw = top * (1, 1, 0.52) + way * between(0.1, 0.2) * Y, top * (1, 1, 0) + 0.08 * Z
        plan.chain(
            parent,
            [f"{name}.L" for name in names],
            [top, knee, paw, paw - 0.12 * Y - 0.06 * Z],
            0.02,
        )
    plan.mirror()
    return plan


def build(
    plan: Plan, seed: int, skin: bool = True, lying: bool = False
) -> tuple[bpy.types.Object, dict[str, str]]:
    """A plan as a rig, at any size, heading and rolls. Gives it, and its bones' names there."""
    random = np.random.default_rng(seed)
    names = dict(
        zip(plan.bones, (f"b{n}" for n in random.permutation(len(plan.bones))), strict=True)
    )
    rig = bpy.data.objects.new("Figure", bpy.data.armatures.new("Figure"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    unit, heading = random.choice([1, 100]), Matrix.Rotation(np.pi / 2 * random.integers(4), 3, "Z")
    # Its object turns it upright, as an importer's does for a file in which Y is up.
    tipped = Matrix.Rotation(-np.pi / 2 * (random.integers(2) or lying), 3, "X")
    into = tipped @ heading * float(unit)
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail, _) in plan.bones.items():
        bone = rig.data.edit_bones.new(names[name])
        bone.head, bone.tail, bone.roll = (
            into @ Vector(head),
            into @ Vector(tail),
            random.uniform(-3, 3),
        )
        bone.parent = rig.data.edit_bones.get(names.get(parent, ""))
    bpy.ops.object.mode_set(mode="OBJECT")
    if skin:
        _add_skin(
            rig, {names[name]: unit * bone[3] for name, bone in plan.bones.items() if bone[3]}
        )
    rig.matrix_world = (
        (Matrix.Identity(3) if lying else tipped.inverted()) * float(random.uniform(0.5, 2) / unit)
    ).to_4x4()
    bpy.context.view_layer.update()
    return rig, names


def _add_skin(rig: bpy.types.Object, girths: dict[str, float]) -> None:
    """A box around each bone."""
    points, faces = [], []
    for number, (name, girth) in enumerate(girths.items()):
        bone = rig.data.bones[name]
        corners = CORNERS * (girth * 0.7, bone.length / 2, girth * 0.7) + bone.length / 2 * Y
        points += [bone.matrix_local @ Vector(corner) for corner in corners]
        faces += [[8 * number + corner for corner in face] for face in FACES]
    skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata(points, [], faces)
    for number, name in enumerate(girths):
        skin.vertex_groups.new(name=name).add(range(8 * number, 8 * number + 8), 1, "REPLACE")
    skin.parent, skin.modifiers.new("Rig", "ARMATURE").object = rig, rig
    bpy.context.scene.collection.objects.link(skin)
